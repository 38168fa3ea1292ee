//! The kubelet controller. Each of its sources has a complete kubelet.conf, and the last one wins.
//!
//! | source | is the template with |
//! |---|---|
//! | `97-<pool>-generated-kubelet` | the gates and the latency profile; it also has the cgroup mode's kernel arguments |
//! | `98-<pool>-generated-kubelet` | the gates and the latency profile |
//! | `99-<pool>-generated-kubelet[-N]` | those, a TLS profile and one KubeletConfig |

mod conf;
mod node;
mod schema;
mod user;

#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::collections::HashSet;

use serde_json::Value;

use super::gates::{self, Gates};
use super::source::{self, unknown_template};
use crate::api::{MachineConfig, Resource};
use crate::document;
use crate::kind::Kind;
use crate::release::fact;
use crate::render::generator::{Context, Failure, Generated, Generator};
use conf::{Codec, Conf};
use node::NodeConfig;

pub const CONF: &str = source::KUBELET_CONF;
const GATES: &str = "featureGates";

pub static GENERATOR: Generator = Generator {
    name: "the kubelet controller",
    owns,
    checked_on_clusters: false,
    generate,
};

fn owns(name: &str, pool: &str) -> bool {
    let is_named = |prefix| source::is_named(name, prefix, pool, "kubelet");
    is_named("97") || is_named("98") || user::KUBELET_CONFIGS.owns(name, pool)
}

fn generate(context: &Context) -> Result<Vec<Generated>, Failure> {
    let node = NodeConfig::read(context)?;
    let defaults = Defaults {
        context,
        gates: gates::for_kubelet(context)?,
        template: OnceCell::new(),
    };
    let source = |prefix, has_latency: bool, arguments| {
        let mut conf = defaults.conf()?;
        if has_latency {
            node.set_latency(&mut conf);
        }
        let files = [(CONF.to_owned(), codec(context).encode(&conf))];
        let mut source = source::make(
            context,
            &source::name(context, prefix, "kubelet"),
            &files,
            None,
        );
        set_kernel_arguments(&mut source, arguments);
        Ok(source)
    };
    let mut made = Vec::new();
    let is_worker = context.role() == "worker";
    if node.has_source()? {
        made.push(source("97", is_worker, node.kernel_arguments_of_97())?);
    }
    if defaults.has_gates_source()? {
        // Some releases do not check the role here.
        let has_latency = is_worker || context.has(fact::GATES_SOURCE_HAS_LATENCY);
        made.push(source("98", has_latency, node.kernel_arguments_of_98())?);
    }
    for mut source in user::generate(context, &node, &defaults)? {
        set_kernel_arguments(&mut source, node.kernel_arguments_of_99());
        made.push(source);
    }
    Ok(made)
}

/// What each source starts from: the template's kubelet.conf, with the cluster's feature gates.
struct Defaults<'a> {
    context: &'a Context<'a>,
    gates: Gates<'a>,
    /// Read when it is first needed. Before 4.13 most clusters do not need it.
    template: OnceCell<Result<Conf, Failure>>,
}

impl Defaults<'_> {
    fn template(&self) -> Result<&Conf, Failure> {
        let context = self.context;
        if !context.has(fact::KUBELET_SETTINGS_KNOWN) {
            return Err(Failure::Unknown(format!(
                "the kubelet's settings {} are not known",
                fact::KUBELET_SETTINGS_KNOWN.earlier()
            )));
        }
        let decoded = || {
            read(context, &source::template(context, CONF)?).ok_or_else(|| unknown_template(CONF))
        };
        self.template
            .get_or_init(decoded)
            .as_ref()
            .map_err(Failure::clone)
    }

    fn conf(&self) -> Result<Conf, Failure> {
        let mut conf = self.template()?.clone();
        let all = conf
            .entry(GATES)
            .or_insert_with(|| Value::Object(Conf::new()));
        for (name, enabled) in &self.gates {
            all[*name] = (*enabled).into();
        }
        Ok(conf)
    }

    /// Until 4.15 there is no `98-` where the gates are the release's defaults.
    fn has_gates_source(&self) -> Result<bool, Failure> {
        let context = self.context;
        if context.has(fact::GATES_SOURCE_ALWAYS) {
            return Ok(true);
        }
        if context.has(fact::GATES_IN_STATUS) {
            // bootdrift does not know the default gates. `97-` has the same file, so `98-` matters only if a
            // MachineConfig between the two overrides that file.
            let [first, last] = ["97", "98"].map(|prefix| source::name(context, prefix, "kubelet"));
            let overrides = |config: &&Value| {
                let files = MachineConfig(config).spec().files();
                (*first < *config.name() && *config.name() < *last)
                    && files.iter().any(|file| file["path"] == CONF)
            };
            return match context.objects.all(Kind::MACHINE_CONFIG).find(overrides) {
                Some(config) if context.observed.is_empty() => Err(Failure::Unknown(format!(
                    "bootdrift does not know whether {last} exists and overrides {}",
                    config.name()
                ))),
                _ => Ok(context.observed_named(&last).is_some()),
            };
        }
        Ok(!self.gates.is_empty() && self.conf()?.get(GATES) != self.template()?.get(GATES))
    }
}

fn set_kernel_arguments(source: &mut Generated, arguments: Vec<&str>) {
    if !arguments.is_empty() {
        source.config["spec"]["kernelArguments"] = arguments.into();
    }
}

fn codec(context: &Context) -> Codec {
    Codec {
        rules: context.rules,
        release: context.release,
    }
}

/// Decodes a kubelet.conf of either form.
fn read(context: &Context, text: &str) -> Option<Conf> {
    // 4.13's template has one gate twice, which Go accepts.
    let is_gate = |line: &str| line.trim_start().starts_with(char::is_uppercase);
    let mut seen = HashSet::new();
    let lines = text.split_inclusive('\n');
    let text: String = lines
        .filter(|line| !is_gate(line) || seen.insert(*line))
        .collect();
    codec(context).decode(&document::first(&text).ok()?).ok()
}
