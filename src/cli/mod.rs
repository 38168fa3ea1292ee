//! One file per subcommand: flags in, exit code out.

mod artifacts;
mod build;
mod compare;
mod diff;
mod exit;
mod gather;
mod history;
mod manual;
mod output;
mod payload;
mod preflight;
mod preview;
mod redact;
mod render;
mod restore;
mod secrets;
mod show;
mod source;
mod triage;
mod watch;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use exit::Exit;

/// Finds out why the nodes of an OpenShift install wait for a rendered config that does not exist
#[derive(Parser)]
#[command(
    name = "bootdrift",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  bootdrift gather --dir ./install         collect from bootstrap and cluster; print the verdict
  bootdrift diff bootdrift-*.tar.gz        show the cause, the remedy and every change
  bootdrift diff must-gather.tar.gz log-bundle-*.tar.gz

Exit codes: 0 clean, 1 drift or an error found, 2 could not run, 3 inconclusive."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Check an install directory, and predict whether the install will succeed
    Preflight(preflight::Args),
    /// Run during an install: save the bootstrap host's files, and stop if there is drift
    Watch(Box<watch::Args>),
    /// Collect a redacted bundle from the bootstrap host, nodes and cluster, and print the verdict
    Gather(Box<gather::Args>),
    /// Say whether an install drifted, what differs, what caused it and how to fix it
    Diff(diff::Args),
    /// Show what a change would do to each pool: the next config, and whether nodes reboot
    Preview(preview::Args),
    /// Print the name of the config that each pool renders to, with the release's own templates
    Render(render::Args),
    /// Show what each past change did to the nodes, and which object made it
    History(history::Args),
    /// Diagnose many installs, and group them by cause
    Triage(triage::Args),
    /// Compare two configs, or the same pool in two inputs
    Compare(compare::Args),
    /// List the configs in the input, or list, print or extract the files of one config
    Show(show::Args),
    /// Write a missing rendered config as a manifest for `oc create -f`; nothing is applied
    Restore(restore::Args),
    /// Turn any inputs into one small bundle that is safe to share
    Redact(redact::Args),
    /// Print the JSON Schema of the JSON report
    Schema,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// Print the man page, or write one for each subcommand into a folder
    Man { folder: Option<std::path::PathBuf> },
}

/// Runs the command line that the process was started with.
pub fn run() -> ExitCode {
    // `oc bootdrift` starts a binary named `oc-bootdrift`. Its help should read as what the user typed.
    let program = std::env::args_os()
        .next()
        .map(std::path::PathBuf::from)
        .unwrap_or_default();
    let plugin_of = program
        .file_name()
        .and_then(|name| name.to_str()?.strip_suffix("-bootdrift"));
    let name = plugin_of
        .filter(|host| matches!(*host, "oc" | "kubectl"))
        .map_or("bootdrift".into(), |host| format!("{host} bootdrift"));
    let cli = Cli::from_arg_matches(&Cli::command().bin_name(name).get_matches())
        .unwrap_or_else(|error| error.exit());
    let result = match cli.command {
        Command::Gather(args) => gather::run(*args),
        Command::Preflight(args) => preflight::run(args),
        Command::Watch(args) => watch::run(*args),
        Command::Preview(args) => preview::run(args),
        Command::Render(args) => render::run(args),
        Command::History(args) => history::run(args),
        Command::Triage(args) => triage::run(args),
        Command::Diff(args) => diff::run(args),
        Command::Compare(args) => compare::run(args),
        Command::Show(args) => show::run(args),
        Command::Restore(args) => restore::run(args),
        Command::Redact(args) => redact::run(args),
        Command::Schema => manual::schema(),
        Command::Completions { shell } => manual::completions(Cli::command(), shell),
        Command::Man { folder } => manual::man(Cli::command(), folder),
    };
    ExitCode::from(result.unwrap_or_else(|error| {
        output::log("error", &format!("{error:#}"));
        Exit::CouldNotRun
    }) as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn flags_do_not_replace_a_subcommands_description() {
        let mut built = Cli::command();
        built.build();
        for listed in Cli::command().get_subcommands() {
            let own = built.find_subcommand(listed.get_name()).unwrap();
            assert!(listed.get_about().is_some(), "{listed}");
            assert_eq!(own.get_about(), listed.get_about());
        }
    }
}
