mod flags;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, bail};

pub use flags::Flags;

use super::output::warn;
use super::{Exit, artifacts, output};
use crate::diagnose;
use crate::live::{self, RedactedBundle};
use crate::report;
use common::words::shell_word;

#[derive(clap::Args)]
#[command(after_help = "\
Nothing is written or changed on a host or in a cluster.

Exit codes: 0 a bundle was written, even a partial one; 2 nothing could be gathered, or the bundle
could not be saved.

Examples:
  bootdrift gather --dir ./install
  bootdrift gather --bootstrap 192.0.2.10 --key ~/.ssh/cluster
  bootdrift gather --kubeconfig ./install/auth/kubeconfig --profile node-disk
  bootdrift gather --hosted-cluster clusters/example
  sudo bootdrift gather --local")]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
    /// Stop after this long, and keep what was gathered
    #[arg(long, value_name = "SECONDS", default_value_t = live::TIMEOUT_SECONDS, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Gather nothing, and print the profile as a shell script to run on a host
    #[arg(long)]
    print_script: bool,
}

pub fn run(args: Args) -> Result<Exit> {
    let flags = &args.flags;
    if args.print_script {
        output::print(&gather::script(&flags.profile()?, &flags.root))?;
        return Ok(Exit::Success);
    }
    let (request, destination) = (flags.request()?, flags.destination()?);
    let redacted = live::gather(&request, destination, seconds(args.timeout), &warn)?;
    let reported = report_on(&redacted, flags);
    let Some(path) = &redacted.path else {
        after_writing(reported);
        bail!("nothing could be gathered");
    };
    if let Err(error) = reported {
        warn(&format!("{error:#}. {}", where_it_is(path, flags)));
    }
    Ok(Exit::Success)
}

fn report_on(redacted: &RedactedBundle, flags: &Flags) -> Result<()> {
    let diagnosis = diagnose::diagnose(&redacted.evidence, None)?;
    if let Some(folder) = &flags.artifacts {
        after_writing(artifacts::write_reports(folder, &diagnosis));
    }
    let mut text = report::receipt(&redacted.bundle);
    let Some(path) = &redacted.path else {
        return output::print(&text);
    };
    let written = where_it_is(path, flags);
    text += &format!(
        "\n{}\n{written}\nFor the full report: bootdrift diff {}\n",
        report::headline(&diagnosis),
        shell_word(&path.to_string_lossy())
    );
    if let Err(error) = output::print(&text) {
        warn(&format!("{error:#}. {written}"));
    }
    output::signature(&diagnosis);
    Ok(())
}

pub fn where_it_is(path: &Path, flags: &Flags) -> String {
    let state = if flags.keep_secrets {
        "It is NOT REDACTED: do not share it"
    } else {
        "Its secrets are redacted"
    };
    format!("Wrote {}. {state}.", shell_word(&path.to_string_lossy()))
}

/// After the bundle is saved, a report that fails does not change the exit code.
pub fn after_writing(result: Result<()>) {
    if let Err(error) = result {
        warn(&format!("{error:#}"));
    }
}

pub fn seconds(seconds: u32) -> Duration {
    Duration::from_secs(seconds.into())
}
