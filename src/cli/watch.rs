use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::gather::{Flags, after_writing, seconds, where_it_is};
use super::output::warn;
use super::{Exit, artifacts, output};
use crate::live::NOT_SAVED;
use crate::report::View;
use crate::watch::{self, End, ProgressLog, Timing};

#[derive(clap::Args)]
#[command(after_help = "\
It waits for the install directory, the hosts and the API, and changes nothing on them. At the end
it writes a bundle and prints the same report as diff.

Exit codes: 0 the master pool finished its rollout, 1 drift or an error found,
2 the bundle could not be saved, 3 interrupted or timed out.

Examples:
  bootdrift watch --dir ./install & openshift-install create cluster --dir ./install
  bootdrift watch --dir ./install --bootstrap 192.0.2.10 --artifacts out")]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
    /// Stop after this long, and keep what was gathered
    #[arg(long, value_name = "SECONDS", default_value_t = 7200, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Pause this long between two polls [default: 10, or a twentieth of --timeout if that is less]
    #[arg(long, value_name = "SECONDS", value_parser = interval)]
    interval: Option<Duration>,
    #[command(flatten)]
    view: View,
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    match text.parse() {
        Ok(seconds @ 0.1..=3600.0) => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("expected a number from 0.1 to 3600"),
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let started = Instant::now();
    let progress = |line: &str| {
        let elapsed = started.elapsed().as_secs();
        let label = format!("watch {}m{:02}s", elapsed / 60, elapsed % 60);
        output::log(&label, line);
    };
    let timing = Timing {
        timeout: seconds(args.timeout),
        interval: args.interval,
    };
    let (request, destination) = (args.flags.request()?, args.flags.destination()?);
    let log = ProgressLog::new(&progress, &warn);
    let result = watch::watch(&request, destination, &timing, &log)?;
    if let Some(folder) = &args.flags.artifacts {
        after_writing(artifacts::write_reports(folder, &result.diagnosis));
    }
    after_writing(output::report(&result.diagnosis, args.view));
    match &result.redacted.path {
        Some(path) => progress(&where_it_is(path, &args.flags)),
        None if result.is_empty => warn("nothing could be gathered, so there is no bundle"),
        None => {
            if let Some(path) = &result.earlier {
                warn(&format!(
                    "{} has only what was gathered earlier",
                    path.display()
                ));
            }
            bail!("{NOT_SAVED}");
        }
    }
    Ok(match result.end {
        End::Completed => Exit::Success,
        End::Found => {
            output::signature(&result.diagnosis);
            Exit::Found
        }
        End::Stopped => Exit::Inconclusive,
    })
}
