use anyhow::Result;

use super::secrets::Secrets;
use super::source::Source;
use super::{Exit, output};
use crate::history::{self, Scope, Since};
use crate::report::View;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift history --kubeconfig ~/.kube/config --pool worker
  bootdrift history --node worker-0 --since 7d
  bootdrift history must-gather.tar.gz --format html > history.html")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Report on this pool only
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    /// Report on this node's reboots and its pool only
    #[arg(long, value_name = "NAME")]
    node: Option<String>,
    /// Leave out what is older than a duration (2h, 7d), a date (2026-01-15) or a time (2026-01-15T10:00:00Z)
    #[arg(long, value_name = "WHEN")]
    since: Option<Since>,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    secrets: Secrets,
}

pub fn run(args: Args) -> Result<Exit> {
    let scope = Scope {
        pool: args.pool.as_deref(),
        node: args.node.as_deref(),
        since: args.since,
    };
    let evidence = args
        .source
        .named()
        .history_of(scope.node, args.secrets.secrecy())?;
    output::warn_of_unread(&evidence);
    let history = history::history(&evidence, scope)?;
    output::report(&history, args.view)?;
    Ok(Exit::Success)
}
