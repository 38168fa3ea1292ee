//! How the kubelet controller applies the cluster-wide node settings. Follows kubelet_config_nodes.go.

use serde_json::Value;

use super::super::gates;
use super::super::source::{self, strings};
use super::CONF;
use super::conf::Conf;
use crate::kind::{Kind, ObjectRef};
use crate::release::fact;
use crate::render::generator::{Context, Failure};
use common::json::Json;

pub const FREQUENCY: &str = "nodeStatusUpdateFrequency";
const USUAL: &str = "10s";
const SLOWEST: &str = "1m0s";

const V1: [&str; 2] = [
    "systemd.unified_cgroup_hierarchy=0",
    "systemd.legacy_systemd_cgroup_controller=1",
];
const V2: [&str; 2] = ["systemd.unified_cgroup_hierarchy=1", "cgroup_no_v1=\"all\""];

pub struct NodeConfig<'a> {
    context: Context<'a>,
    /// How often a worker reports, if a latency profile says so.
    frequency: Option<&'static str>,
    /// The kernel arguments of the cgroup mode, if this release acts on one.
    cgroup: Vec<&'static str>,
}

fn refused(why: String) -> Failure {
    Failure::Refused(ObjectRef::new(Kind::NODE_CONFIG, "cluster"), why)
}

impl<'a> NodeConfig<'a> {
    /// Without an object the defaults apply: the release creates an empty one.
    pub fn read(context: &Context<'a>) -> Result<Self, Failure> {
        let object = context.objects.named(Kind::NODE_CONFIG, "cluster");
        let spec = object
            .filter(|_| context.has(fact::NODE_SETTINGS))
            .map_or(&Value::Null, |object| &object["spec"]);
        let frequency = match spec.text("workerLatencyProfile") {
            "" => None,
            "Default" => Some(USUAL),
            "MediumUpdateAverageReaction" => Some("20s"),
            "LowUpdateSlowReaction" => Some(SLOWEST),
            other => return Err(refused(format!("there is no workerLatencyProfile {other}"))),
        };
        let node = Self {
            context: *context,
            frequency,
            cgroup: cgroup_arguments(context, spec.text("cgroupMode"))?,
        };
        node.check_step()?;
        Ok(node)
    }

    /// A running cluster does not go between the default profile and the slowest in one step.
    fn check_step(&self) -> Result<(), Failure> {
        let context = &self.context;
        let far_end = match self.frequency.unwrap_or(USUAL) {
            USUAL => SLOWEST,
            SLOWEST => USUAL,
            _ => return Ok(()),
        };
        if context.at_bootstrap() || context.role() != "worker" || context.observed.is_empty() {
            return Ok(());
        }
        let present = match observed_97(context).and_then(|source| source::text_of(source, CONF)) {
            Some(text) => frequency_in(&text),
            None => Some(USUAL),
        };
        if present == Some(far_end) {
            return Err(refused(
                "workerLatencyProfile cannot change between Default and LowUpdateSlowReaction in one step: set \
                 MediumUpdateAverageReaction first"
                    .to_owned(),
            ));
        }
        Ok(())
    }

    pub fn set_latency(&self, conf: &mut Conf) {
        if let Some(frequency) = self.frequency {
            conf.insert(FREQUENCY.to_owned(), frequency.into());
        }
    }

    /// Whether the pool gets a `97-`. Before 4.13 it does only where something is asked for.
    pub fn has_source(&self) -> Result<bool, Failure> {
        let context = &self.context;
        let takes_latency = if context.has(fact::LATENCY_IN_CUSTOM_POOLS) {
            context.role() != "master"
        } else {
            context.role() == "worker"
        };
        let has_source = context.has(fact::NODE_SOURCE_ALWAYS)
            || !self.cgroup.is_empty()
            || (self.frequency.is_some() && takes_latency);
        if !has_source && !context.at_bootstrap() && observed_97(context).is_some() {
            return Err(Failure::Unknown(format!(
                "{} the controller keeps its last MachineConfig when the node settings are removed",
                fact::NODE_SOURCE_ALWAYS.earlier()
            )));
        }
        Ok(has_source)
    }

    /// From 4.14 a cluster's custom pools have them from the worker pool's source alone.
    pub fn kernel_arguments_of_97(&self) -> Vec<&'static str> {
        let context = &self.context;
        self.cgroup_if(
            context.at_bootstrap()
                || !context.has(fact::CGROUP_ONLY_IN_NODE_SOURCE)
                || context.is_built_in_pool(),
        )
    }

    pub fn kernel_arguments_of_98(&self) -> Vec<&'static str> {
        self.cgroup_if(self.context.has(fact::GATES_SOURCE_HAS_CGROUP))
    }

    pub fn kernel_arguments_of_99(&self) -> Vec<&'static str> {
        self.cgroup_if(
            self.context.at_bootstrap() && !self.context.has(fact::CGROUP_ONLY_IN_NODE_SOURCE),
        )
    }

    fn cgroup_if(&self, condition: bool) -> Vec<&'static str> {
        if condition {
            self.cgroup.clone()
        } else {
            Vec::new()
        }
    }
}

fn observed_97<'a>(context: &Context<'a>) -> Option<&'a Value> {
    context.observed_named(&source::name(context, "97", "kubelet"))
}

/// Which of the two extreme frequencies a generated kubelet.conf has.
fn frequency_in(text: &str) -> Option<&'static str> {
    let line = text.lines().find(|line| line.contains(FREQUENCY))?;
    [USUAL, SLOWEST]
        .into_iter()
        .find(|frequency| line.contains(frequency))
}

fn cgroup_arguments(context: &Context, mode: &str) -> Result<Vec<&'static str>, Failure> {
    let is_preview = context.has(fact::CGROUP_MODE_AS_PREVIEW)
        && gates::feature_set(context.objects) == gates::TECH_PREVIEW;
    if !context.has(fact::CGROUP_MODE) && !is_preview {
        return Ok(Vec::new());
    }
    let mode = match mode {
        "" if context.has(fact::CGROUP_V2_BY_DEFAULT) => "v2",
        "" if context.has(fact::CGROUP_MODE) => "v1",
        mode => mode,
    };
    match mode {
        "" => Ok(Vec::new()),
        "v1" if !context.release.has(fact::CGROUP_V1_REMOVED) => Ok(V1.to_vec()),
        "v2" => Ok(V2.into_iter().chain(pressure_argument(context)).collect()),
        other => Err(refused(format!(
            "{} has no cgroupMode {other}",
            context.release
        ))),
    }
}

/// `psi=` has changed within releases, so it is read from the cluster if that uses cgroup v2.
fn pressure_argument(context: &Context) -> Option<&'static str> {
    let present = observed_97(context).map_or_else(Vec::new, |source| {
        strings(source.at("spec.kernelArguments"))
    });
    if present.contains(&V2[0]) {
        return ["psi=0", "psi=1"]
            .into_iter()
            .find(|argument| present.contains(argument));
    }
    if context.has(fact::PSI_UNSET) {
        return None;
    }
    Some(if context.has(fact::PSI_OFF) {
        "psi=0"
    } else {
        "psi=1"
    })
}
