use std::path::{Path, PathBuf};

use anyhow::Result;
use regex::regex;

use super::payload::PayloadFlag;
use super::{Exit, output, source};
use crate::diagnose::{self, ChosenConfig};
use crate::redact::Redacted;
use crate::report::View;
use crate::show::select;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  bootdrift compare old.yaml new.yaml
  bootdrift compare good-run/ bad-run/ --pool worker
  bootdrift compare rendered-master-1a2b rendered-master-9f8e
  bootdrift compare rendered-master-1a2b rendered-master-9f8e --in must-gather.tar.gz
  bootdrift compare good.tar.gz:99-master-ssh bad.tar.gz:99-master-ssh")]
pub struct Args {
    /// An input, or INPUT:NAME for one config in it, or a NAME. A prefix of a name is enough
    a: PathBuf,
    /// The same, for the other side
    b: PathBuf,
    /// Look names up in this input [default: the cluster that `oc` uses]
    #[arg(long = "in", value_name = "INPUT")]
    within: Vec<PathBuf>,
    /// Look names up in the cluster of this kubeconfig
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    #[command(flatten)]
    payload: PayloadFlag,
    /// If no name is given, compare this pool's current config [default: master]
    #[arg(long, value_name = "NAME")]
    pool: Option<String>,
    #[command(flatten)]
    view: View,
    #[command(flatten)]
    secrets: super::secrets::Secrets,
}

struct Operand<'a> {
    paths: Vec<PathBuf>,
    kubeconfig: Option<&'a Path>,
    /// The config in those inputs.
    name: Option<String>,
}

fn operand<'a>(given: &Path, args: &'a Args) -> Operand<'a> {
    let text = given.to_string_lossy();
    let file = |path: &Path, name: Option<&str>| Operand {
        paths: vec![path.to_owned()],
        kubeconfig: None,
        name: name.map(str::to_owned),
    };
    let is_told_where = !args.within.is_empty() || args.kubeconfig.is_some();
    // A mistyped file should be reported as one, and not be looked for in a cluster.
    let is_like_a_file = regex!(r"/|\.[a-z]+\z").is_match(&text);
    match text.rsplit_once(':') {
        _ if given.exists() || text == "-" => file(given, None),
        Some((input, name)) => file(Path::new(input), Some(name)),
        None if is_like_a_file && !is_told_where => file(given, None),
        None => Operand {
            paths: args.within.clone(),
            kubeconfig: args.kubeconfig.as_deref(),
            name: Some(text.into_owned()),
        },
    }
}

pub fn run(args: Args) -> Result<Exit> {
    let [a, b] = [&args.a, &args.b].map(|given| operand(given, &args));
    let [inputs_a, inputs_b] = [&a, &b].map(|operand| {
        source::inputs(&operand.paths, operand.kubeconfig).with_payload(args.payload.request())
    });
    let all = inputs_a.for_comparison(inputs_b, args.secrets.secrecy())?;
    all.iter()
        .for_each(|evidence| output::warn_of_unread(evidence));
    let (first, second) = (&all[0], &all[all.len() - 1]);
    let pick = |evidence: &Redacted, name: Option<String>| {
        name.map_or_else(
            || select::by_pool(evidence, args.pool.as_deref()),
            |name| select::by_name(evidence, &name),
        )
    };
    let (a, b) = (pick(first, a.name)?, pick(second, b.name)?);
    let [a, b] =
        [(first, &a), (second, &b)].map(|(evidence, config)| ChosenConfig { evidence, config });
    output::conclude(&diagnose::compare(&a, &b), args.view)
}
