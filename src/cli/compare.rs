use std::path::{Path, PathBuf};

use anyhow::Result;

use super::{Exit, output};
use crate::diagnose::{self, ChosenConfig};
use crate::load::Inputs;
use crate::redact::Redacted;
use crate::report::Format;
use crate::show::select;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift compare old.yaml new.yaml
  bootdrift compare good-run/ bad-run/ --pool worker
  bootdrift compare rendered-master-1a2b rendered-master-9f8e --in must-gather.tar.gz
  bootdrift compare good.tar.gz:99-master-ssh bad.tar.gz:99-master-ssh")]
pub struct Args {
    /// An input, or INPUT:NAME for one config in it, or a NAME with --in. A prefix of a name is enough
    a: PathBuf,
    /// The same, for the other side
    b: PathBuf,
    /// Look both names up in this input
    #[arg(long = "in", value_name = "INPUT")]
    within: Vec<PathBuf>,
    /// If no name is given, compare this pool's current config [default: master]
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    #[command(flatten)]
    secrets: super::secrets::Secrets,
}

/// The inputs that an operand refers to, and the config name in it.
fn operand(given: &Path, within: &[PathBuf]) -> (Vec<PathBuf>, Option<String>) {
    let text = given.to_string_lossy();
    match text.rsplit_once(':') {
        _ if given.exists() || text == "-" => (vec![given.to_owned()], None),
        Some((input, name)) => (vec![input.into()], Some(name.to_owned())),
        None if within.is_empty() => (vec![given.to_owned()], None),
        None => (within.to_vec(), Some(text.into_owned())),
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let [(inputs_a, name_a), (inputs_b, name_b)] =
        [&args.a, &args.b].map(|given| operand(given, &args.within));
    let secrecy = args.secrets.secrecy();
    let all = Inputs::files(&inputs_a).for_comparison(Inputs::files(&inputs_b), secrecy)?;
    all.iter()
        .for_each(|evidence| output::warn_of_unread(evidence));
    let (first, second) = (&all[0], &all[all.len() - 1]);
    let pick = |evidence: &Redacted, name: Option<String>| {
        name.map_or_else(
            || select::by_pool(evidence, args.pool.as_deref()),
            |name| select::by_name(evidence, &name),
        )
    };
    let (a, b) = (pick(first, name_a)?, pick(second, name_b)?);
    let [a, b] =
        [(first, &a), (second, &b)].map(|(evidence, config)| ChosenConfig { evidence, config });
    output::conclude(&diagnose::compare(&a, &b), args.format)
}
