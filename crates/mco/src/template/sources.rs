//! Fills the templates, and puts their output together into MachineConfigs.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use super::failure::Failure;
use super::files::Templates;
use super::filling::Filling;
use super::functions::Budget;
use super::platform::Platform;
use super::run::Interpreter;
use super::walk::{self, Plan};
use super::{data, transpile};
use crate::api::ROLE_LABEL;
use crate::kind::Kind;
use crate::merge;
use crate::release::{Release, fact};
use common::limits::TEMPLATE_SECONDS;

const CGROUP_V1: [&str; 2] = [
    "systemd.unified_cgroup_hierarchy=0",
    "systemd.legacy_systemd_cgroup_controller=1",
];

/// The sources of every role.
pub fn sources(templates: &Templates, filling: &Filling) -> Result<Vec<Value>, Failure> {
    within(templates, filling, Duration::from_secs(TEMPLATE_SECONDS))
}

pub(super) fn within(
    templates: &Templates,
    filling: &Filling,
    limit: Duration,
) -> Result<Vec<Value>, Failure> {
    let release = filling.release;
    if !release.has(fact::TEMPLATES_KNOWN) {
        let reason = format!("bootdrift cannot run the templates of {release}");
        return Err(Failure::Unknown(reason));
    }
    let platform = Platform::of(filling)?;
    let plans = walk::plans(templates, &platform, release);
    let paths = plans.iter().flat_map(Plan::paths).unique();
    let paths = paths.filter(|path| !templates.file(path).is_empty());
    let budget = Arc::new(Budget::full());
    let interpreter = Interpreter::new(data::root(filling), platform.functions(), budget.clone());
    let outputs = Outputs {
        by_path: interpreter.run_all(templates, paths.map(String::from).collect(), limit)?,
        budget,
        release,
    };
    plans.iter().map(|plan| outputs.source(plan)).collect()
}

struct Outputs {
    /// An empty template has none.
    by_path: BTreeMap<String, String>,
    budget: Arc<Budget>,
    release: Release,
}

impl Outputs {
    fn source(&self, plan: &Plan) -> Result<Value, Failure> {
        let mut configs = self.transpiled(&plan.files, transpile::file)?;
        configs.extend(self.transpiled(&plan.units, transpile::unit)?);
        let extensions = self.chosen(&plan.extensions).into_keys().collect_vec();
        let has_cgroup_arguments = self.release.has(fact::TEMPLATES_SET_CGROUP)
            && plan.name == format!("01-{}-kubelet", plan.role);
        let mut source = json!({
            "apiVersion": Kind::MACHINE_CONFIG.api_version(),
            "kind": Kind::MACHINE_CONFIG.name,
            "metadata": {"name": plan.name, "labels": {ROLE_LABEL: plan.role}},
            "spec": {
                "extensions": (!extensions.is_empty()).then_some(extensions),
                "fips": false,
                "kernelArguments": has_cgroup_arguments.then_some(CGROUP_V1),
                "kernelType": "",
                "osImageURL": "",
            },
        });
        source["spec"]["config"] = merge::ignition_configs(&configs, self.release);
        Ok(source)
    }

    fn transpiled(
        &self,
        paths: &[&str],
        transpile: fn(&str) -> Result<Value, Failure>,
    ) -> Result<Vec<Value>, Failure> {
        let config = |path: &str| {
            // Many sources can have one output.
            let output = &self.by_path[path];
            let config = (self.budget.spend(output.len())).and_then(|()| transpile(output));
            config.map_err(|failure| failure.in_template(path))
        };
        self.chosen(paths).into_values().map(config).collect()
    }

    /// For each file name, the last template that prints something. An empty template removes the earlier ones.
    fn chosen<'a>(&self, paths: &[&'a str]) -> BTreeMap<&'a str, &'a str> {
        let mut chosen = BTreeMap::new();
        for path in paths {
            let name = path.rsplit('/').next().unwrap_or(path);
            match self.by_path.get(*path) {
                None => drop(chosen.remove(name)),
                Some(output) if self.is_nothing(output) => {}
                Some(_) => drop(chosen.insert(name, *path)),
            }
        }
        chosen
    }

    fn is_nothing(&self, output: &str) -> bool {
        output.is_empty()
            || (self.release.has(fact::TEMPLATES_SKIP_BLANK_OUTPUT) && output.trim().is_empty())
    }
}
