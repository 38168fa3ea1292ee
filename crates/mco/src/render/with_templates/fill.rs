//! Fills templates from a side's objects, as the template controller does.

use serde_json::Value;

use crate::api::{ConfigSpec, Resource};
use crate::kind::Kind;
use crate::merge::{Renderer, Source};
use crate::release::{Release, fact};
use crate::render::all_pools::template_source;
use crate::render::generators::source::{self, KUBELET_CONF};
use crate::render::generators::tls::{self, Ciphers};
use crate::render::inputs::{controller_config, secret};
use crate::render::values::Values;
use crate::render::{Objects, Side, pools, read_by};
use crate::template::{self, Failure, Filling, Templates};
use common::json::{Json, is_blank};

impl Templates {
    /// The sources `00-*` and `01-*` of every role.
    pub fn fill(
        &self,
        objects: &Objects,
        side: Side,
        release: Release,
    ) -> Result<Vec<Value>, Failure> {
        let objects = &read_by(objects, side, release);
        let Some(config) = objects.only(Kind::CONTROLLER_CONFIG) else {
            let reason = "the input does not include the ControllerConfig";
            return Err(Failure::Unknown(reason.into()));
        };
        let pull_secret = pull_secret(objects);
        let tls = ciphers(objects, release).settings(tls::cluster_profile(objects));
        let filling = Filling {
            release,
            spec: &config["spec"],
            pull_secret: pull_secret.as_deref(),
            internal_pull_secret: match side {
                Side::Bootstrap => "",
                Side::Cluster => config.text("spec.internalRegistryPullSecret"),
            },
            tls_min_version: tls.min_version,
            tls_ciphers: &tls.ciphers,
            gates: super::gates::enabled(objects, release),
        };
        let renderer = Renderer::of(release, Some(config));
        let sources = template::sources(self, &filling)?.into_iter();
        Ok(sources
            .map(|source| template_source(source, &renderer, release))
            .collect())
    }

    /// Ok if `objects` has sources `00-*` and `01-*`, and these templates give the same. The error says what differs.
    pub fn reproduce(&self, objects: &Objects, side: Side, release: Release) -> Result<(), String> {
        let mut own = template_sources(objects).peekable();
        if own.peek().is_none() {
            return Err("the input does not include the MachineConfigs 00-* and 01-*".into());
        }
        let filled = self.fill(objects, side, release);
        let filled = filled.map_err(|failure| failure.reason().to_owned())?;
        let renderer = Renderer::of(release, None);
        let merged = |config: &Value| {
            let mut source = Source::new(config, renderer.era);
            // The OS image does not come from a template.
            source.spec["osImageURL"] = Value::Null;
            renderer.render(&[&source])
        };
        for source in own {
            let ours = filled.iter().find(|ours| ours.name() == source.name());
            if ours.is_none_or(|ours| merged(ours) != merged(source)) {
                return Err(format!("the templates do not reproduce {}", source.name()));
            }
        }
        Ok(())
    }
}

fn template_sources(objects: &Objects) -> impl Iterator<Item = &Value> {
    let has_config = |config: &&Value| !is_blank(ConfigSpec(&config["spec"]).ignition());
    let all = objects.all(Kind::MACHINE_CONFIG);
    // Other operators also make sources whose names start like these.
    let is_the_controllers = |config: &&Value| {
        let role = pools::role(config);
        let rest = config.name().get("00-".len()..).unwrap_or_default();
        pools::is_template(config) && !role.is_empty() && rest.starts_with(role)
    };
    all.filter(is_the_controllers).filter(has_config)
}

fn file_in_sources(objects: &Objects, path: &str) -> Option<String> {
    template_sources(objects).find_map(|source| source::text_of(source, path))
}

/// Collectors often leave the Secret out. The sources that were filled from it have its text.
fn pull_secret(objects: &Objects) -> Option<String> {
    let mut values = Values::of(objects);
    let supplied = values.upstream.remove(secret::PULL_SECRET);
    supplied.map(|supplied| supplied.value).or_else(|| {
        let file = file_in_sources(objects, controller_config::file_of(secret::PULL_SECRET)?)?;
        Some(file.trim_end().to_owned())
    })
}

/// A patch release added the ciphers of TLS 1.3. A cluster's sources show whether it has them.
fn ciphers(objects: &Objects, release: Release) -> Ciphers {
    let usual = Ciphers::of(release);
    if fact::TLS_13_CIPHERS.first() != Some(release) {
        return usual;
    }
    let seen = file_in_sources(objects, KUBELET_CONF);
    match seen.filter(|text| text.contains("TLS_")) {
        Some(text) => usual.corrected_by(&text, tls::cluster_profile(objects)),
        None => usual,
    }
}
