//! The kubelet controller. Each of its sources holds a whole kubelet.conf, and the last one wins.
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

use serde_json::Value;

use super::gates::{self, Gates};
use super::source::{self, strange_template};
use crate::document;
use crate::mco::release::Release;
use crate::mco::render::generator::{Context, Failure, Generated, Generator};
use conf::{Codec, Conf};
use node::NodeConfig;

pub const CONF: &str = "/etc/kubernetes/kubelet.conf";

pub static GENERATOR: Generator = Generator {
    name: "the kubelet controller",
    owns,
    // Nearly every release brings the kubelet a field.
    dialects: &{
        let mut every = [Release::v4(0); 19];
        let mut at = 0;
        while at < every.len() {
            every[at] = Release::v4(5 + at as u32);
            at += 1;
        }
        every
    },
    tested: &[Release::v4(16), Release::v4(20)],
    generate,
};

fn owns(name: &str, pool: &str) -> bool {
    let is_named = |prefix| source::is_named(name, prefix, pool, "kubelet");
    is_named("97") || is_named("98") || user::KUBELET_CONFIGS.owns(name, pool)
}

fn generate(context: &Context) -> Result<Vec<Generated>, Failure> {
    let node = NodeConfig::read(context)?;
    let gates = gates::for_kubelet(context)?;
    let mut made = Vec::new();
    let mut add = |prefix, is_slowed: bool, arguments: Vec<&str>| {
        let mut conf = with_gates(context, &gates)?;
        if is_slowed {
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
        made.push(source);
        Ok(())
    };
    let is_worker = context.role() == "worker";
    if node.has_source()? {
        add("97", is_worker, node.kernel_arguments_of_97())?;
    }
    if has_gates_source(context, &gates)? {
        // 4.12 and 4.13 forget to ask for the role here.
        let is_slowed = is_worker || (context.since(12) && !context.since(14));
        add("98", is_slowed, node.kernel_arguments_of_98())?;
    }
    for mut source in user::generate(context, &node, &gates)? {
        set_kernel_arguments(&mut source, node.kernel_arguments_of_99());
        made.push(source);
    }
    Ok(made)
}

/// Until 4.15 there is no `98-` where the gates are the release's defaults.
fn has_gates_source(context: &Context, gates: &Gates) -> Result<bool, Failure> {
    if context.since(16) {
        return Ok(true);
    }
    if context.since(14) {
        // The defaults are not carried here. `97-` has the same file, so the render is the same either way.
        return Ok(context
            .observed_named(&source::name(context, "98", "kubelet"))
            .is_some());
    }
    Ok(!gates.is_empty() && with_gates(context, gates)? != with_gates(context, &Gates::new())?)
}

fn set_kernel_arguments(source: &mut Generated, arguments: Vec<&str>) {
    if !arguments.is_empty() {
        source.config["spec"]["kernelArguments"] = arguments.into();
    }
}

fn codec(context: &Context) -> Codec {
    Codec {
        dialect: context.dialect,
        release: context.release,
    }
}

/// Decodes a kubelet.conf of either form.
fn read(context: &Context, text: &str) -> Option<Conf> {
    // 4.13's template has one gate twice, which Go does not mind.
    let mut gates_seen = Vec::new();
    let is_new = |line: &&str| {
        let is_gate = line.starts_with("  ")
            && line.trim_start().starts_with(char::is_uppercase)
            && line.contains(": ");
        let is_repeat = is_gate && gates_seen.contains(&line.to_string());
        if is_gate {
            gates_seen.push(line.to_string());
        }
        !is_repeat
    };
    let text: String = text.split_inclusive('\n').filter(is_new).collect();
    codec(context).decode(&document::first(&text).ok()?).ok()
}

/// The template's kubelet.conf with the feature gates laid over its own.
fn with_gates(context: &Context, gates: &Gates) -> Result<Conf, Failure> {
    if !context.since(6) {
        return Err(Failure::Unknown(
            "the kubelet's settings before 4.6 are not known".to_owned(),
        ));
    }
    let mut conf =
        read(context, &source::template(context, CONF)?).ok_or_else(|| strange_template(CONF))?;
    let all = conf
        .entry("featureGates")
        .or_insert_with(|| Value::Object(Conf::new()));
    for (name, enabled) in gates {
        all[*name] = (*enabled).into();
    }
    Ok(conf)
}
