use anyhow::Result;

use super::secrets::Secrets;
use super::source::Source;
use super::{Exit, output};
use crate::history;
use crate::report::Format;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift history --kubeconfig ~/.kube/config --pool worker
  bootdrift history must-gather.tar.gz --format html > history.html")]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// Report on this pool only
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    secrets: Secrets,
}

pub fn run(args: Args) -> Result<Exit> {
    let evidence = args.source.named().for_history(args.secrets.secrecy())?;
    output::warn_of_unread(&evidence);
    let history = history::history(&evidence, args.pool.as_deref())?;
    output::report(&history, args.format)?;
    Ok(Exit::Success)
}
