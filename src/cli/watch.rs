use std::time::{Duration, Instant};

use anyhow::{Result, bail};

use super::gather::{Flags, after_writing, seconds, warn, where_it_is};
use super::{Exit, artifacts, output};
use crate::live::NO_PLACE;
use crate::report::Format;
use crate::watch::{self, End, Pace, Voice};

#[derive(clap::Args)]
#[command(after_help = "\
It waits for the directory, the hosts and the API, and changes nothing on them. It ends with a
bundle and the report of diff. The exit code is 0 when the control plane has completed, 1 for drift
or an error, 2 when no place took the bundle, and 3 when it was interrupted or ran out of time.

Examples:
  bootdrift watch --dir ./install & openshift-install create cluster --dir ./install
  bootdrift watch --dir ./install --bootstrap 192.0.2.10 --artifacts out")]
pub struct Args {
    #[command(flatten)]
    flags: Flags,
    /// Stop after this long, and keep what has arrived
    #[arg(long, value_name = "SECONDS", default_value_t = 7200, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
    /// Pause this long between two glances [default: 10, or a twentieth of --timeout if that is less]
    #[arg(long, value_name = "SECONDS", value_parser = interval)]
    interval: Option<Duration>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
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
        output::complain(
            &format!("watch {}m{:02}s", elapsed / 60, elapsed % 60),
            line,
        );
    };
    let pace = Pace {
        timeout: seconds(args.timeout),
        interval: args.interval,
    };
    let (request, destination) = (args.flags.request()?, args.flags.destination()?);
    let outcome = watch::watch(&request, destination, &pace, &Voice::new(&progress, &warn))?;
    if let Some(folder) = &args.flags.artifacts {
        after_writing(artifacts::write_reports(folder, &outcome.diagnosis));
    }
    after_writing(output::report(&outcome.diagnosis, args.format));
    match &outcome.sealed.path {
        Some(path) => progress(&where_it_is(path, &args.flags)),
        None if outcome.is_empty => warn("nothing could be gathered, so there is no bundle"),
        None => {
            if let Some(path) = &outcome.earlier {
                warn(&format!(
                    "{} has only what was gathered earlier",
                    path.display()
                ));
            }
            bail!("{NO_PLACE}");
        }
    }
    Ok(match outcome.end {
        End::Completed => Exit::Success,
        End::Found => {
            output::signature(&outcome.diagnosis);
            Exit::Found
        }
        End::Stopped => Exit::Inconclusive,
    })
}
