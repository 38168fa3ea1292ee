use std::path::PathBuf;

use anyhow::Result;

use super::Exit;
use super::output;
use crate::new_file::NewFile;
use crate::share;
use crate::share::in_place::{self, Scrubbed, Writer};
use common::words::{count, visible};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift redact must-gather.tar.gz log-bundle-20261225110000.tar.gz -o case.tar.gz
  bootdrift redact --in-place ./log-bundle-20261225110000")]
pub struct Args {
    /// Bundles, archives, folders and files, as for `diff`
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Where to write the bundle [default: bootdrift-TIME.tar.gz]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Replace the output file if it exists
    #[arg(long)]
    force: bool,
    /// Write no bundle. Remove the secrets from these folders, files and archives, and keep the rest
    #[arg(long, conflicts_with_all = ["output", "force"])]
    in_place: bool,
    #[command(flatten)]
    strict: super::secrets::Strict,
}

pub fn run(args: Args) -> Result<Exit> {
    if args.in_place {
        return in_place(&args);
    }
    let file = args
        .output
        .map(|path| NewFile::create(&path, args.force))
        .transpose()?;
    let (bundle, evidence) = share::convert(&args.inputs, args.strict.secrecy())?;
    output::warn_of_unread(&evidence);
    let file = file.map_or_else(
        || NewFile::create(format!("{}.tar.gz", bundle.name()).as_ref(), args.force),
        Ok,
    )?;
    let path = file.finish(|out| bundle.write(out))?;
    output::print(&format!(
        "Wrote {}: {}, redacted.\n",
        visible(&path.to_string_lossy()),
        count(bundle.items.len(), "item")
    ))?;
    Ok(Exit::Success)
}

fn in_place(args: &Args) -> Result<Exit> {
    let scrubbed = in_place::scrub(&args.inputs, args.strict.secrecy())?;
    print_problems(&scrubbed);
    let inputs: Vec<_> = args
        .inputs
        .iter()
        .map(|input| input.to_string_lossy())
        .collect();
    let mut summary = format!(
        "Redacted {} in {}.\n",
        count(scrubbed.changed, "file"),
        visible(&inputs.join(", "))
    );
    let unfinished = scrubbed.failures.len() + scrubbed.stopped.map_or(0, |(_, files)| files);
    if unfinished > 0 {
        summary += &format!(
            "Could not finish {}. Do not share the result yet.\n",
            count(unfinished, "file")
        );
    }
    if !scrubbed.unread.is_empty() {
        summary += &format!(
            "Could not read {} as text. Such files may still hold secrets: check or remove them before you share.\n",
            count(scrubbed.unread.len(), "file")
        );
    }
    output::print(&summary)?;
    Ok(if unfinished > 0 {
        Exit::CouldNotRun
    } else {
        Exit::Success
    })
}

fn print_problems(scrubbed: &Scrubbed) {
    for path in &scrubbed.cut_short {
        output::warn(&format!(
            "{}: cut short; all that could be read is kept",
            path.display()
        ));
    }
    for (path, writer) in &scrubbed.in_use {
        let detail = match writer {
            Writer::Undisturbed => {
                "is writing it; its secrets were replaced with asterisks, but new lines are NOT REDACTED"
            }
            Writer::CutOff => {
                "opened it just as it was replaced; restart that program, or its next lines are lost"
            }
        };
        output::warn(&format!("{}: another program {detail}", path.display()));
    }
    for file in &scrubbed.unread {
        output::warn(&format!(
            "may still hold secrets, because it is not text: {file}"
        ));
    }
    for failure in &scrubbed.failures {
        output::log(
            "error",
            &format!("NOT REDACTED, and left as it was: {failure}"),
        );
    }
    if let Some((reason, _)) = scrubbed.stopped {
        output::log("error", &format!("{reason}; run the same command again"));
    }
}
