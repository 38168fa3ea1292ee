mod args;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

pub use args::Args;

use super::output;
use super::{Exit, artifacts};
use crate::bundle::{Bundle, Item};
use crate::pipeline::new_file::NewFile;
use crate::pipeline::seal;
use crate::words::shell_word;
use crate::{diagnose, gather, intake, report};

/// What an install directory has of the bootstrap side. Its other files are keys, logs and earlier bundles.
const INSTALLERS_FILES: [&str; 5] = [
    "bootstrap.ign",
    "master.ign",
    "worker.ign",
    "manifests",
    "openshift",
];

pub fn run(args: Args) -> Result<Exit> {
    if args.print_script {
        return output::print(&gather::script(&args.profile()?, &args.root))
            .map(|()| Exit::Success);
    }
    let plan = args.plan()?;
    let mut bundle = Bundle {
        created: jiff::Timestamp::now(),
        redacted: false,
        sources: Vec::new(),
        items: Vec::new(),
        converted: None,
    };
    let named = args
        .artifacts
        .as_deref()
        .map(artifacts::prepare)
        .transpose()?
        .or(args.output);
    let installers = args
        .dir
        .as_deref()
        .map(installers_files)
        .unwrap_or_default();
    let file = NewFile::create(
        &named.unwrap_or_else(|| format!("{}.tar.gz", bundle.name()).into()),
        args.force,
    )?;
    (bundle.sources, bundle.items) = gather::run(plan)?;
    let anything = bundle
        .items
        .iter()
        .any(|item| item.content.bytes().is_some());
    bundle.items.extend(installers);

    let mut evidence = intake::read_bundle(&bundle)?;
    // What is printed is redacted even where the bundle is not.
    let clear = args.keep_secrets.then(|| bundle.clone());
    diagnose::recover(&mut evidence, &|| false);
    let evidence = seal::seal(&mut bundle, evidence)?;
    let path = anything
        .then(|| file.finish(|out| clear.as_ref().unwrap_or(&bundle).write(out)))
        .transpose()?;
    let diagnosis = diagnose::diagnose(&evidence, None)?;
    if let Some(folder) = &args.artifacts {
        artifacts::write_reports(folder, &diagnosis)?;
    }
    output::print(&report::receipt(&bundle))?;
    ensure!(anything, "nothing could be gathered");
    let path = shell_word(&path.unwrap_or_default().to_string_lossy());
    let state = if args.keep_secrets {
        "It is NOT REDACTED: do not share it"
    } else {
        "Its secrets are redacted"
    };
    output::print(&format!(
        "\n{}\nWrote {path}. {state}.\nFor the whole report: bootdrift diff {path}\n",
        report::headline(&diagnosis)
    ))?;
    Ok(Exit::Success)
}

fn installers_files(folder: &Path) -> Vec<Item> {
    let paths: Vec<PathBuf> = INSTALLERS_FILES
        .iter()
        .map(|name| folder.join(name))
        .filter(|path| path.exists())
        .collect();
    match (!paths.is_empty()).then(|| intake::read_keeping(&paths, true)) {
        Some(Ok((evidence, items))) => {
            output::warn_of_unread(&evidence);
            items
        }
        Some(Err(error)) => {
            output::complain("warning", &format!("{error:#}"));
            Vec::new()
        }
        None => Vec::new(),
    }
}
