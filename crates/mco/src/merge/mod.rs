//! The operator's merge of a pool's source configs into one rendered spec.

mod layers;
pub mod pieces;

use std::ops::Deref;

use serde_json::{Value, json};

use super::ignition;
use crate::api::{ConfigSpec, MachineConfig};
use crate::release::{Fact, Release, Spec, fact};
use common::json::Json;
use layers::Layers;

const EXTENSIONS_IMAGE: &str = "baseOSExtensionsContainerImage";
const IMAGES: [&str; 2] = ["osImageURL", EXTENSIONS_IMAGE];

/// The rules of a range of releases, named after the fact of the release table that is new in them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Era {
    /// Ignition 2: lists are appended.
    Ignition2,
    Ignition3,
    OsImagesInSources,
    IgnitionKernelArguments,
    RepeatedKernelArguments,
    WorkerSourcesFirst,
    OverrideDropsCompression,
    OsImagesOnlyFromUsers,
}

impl Era {
    #[rustfmt::skip]
    const ALL: [(Era, Fact); 7] = [
        (Era::Ignition3, fact::IGNITION_3),
        (Era::OsImagesInSources, fact::OS_IMAGES_IN_SOURCES),
        (Era::IgnitionKernelArguments, fact::IGNITION_KERNEL_ARGUMENTS),
        (Era::RepeatedKernelArguments, fact::REPEATED_KERNEL_ARGUMENTS),
        (Era::WorkerSourcesFirst, fact::WORKER_SOURCES_FIRST),
        (Era::OverrideDropsCompression, fact::OVERRIDE_DROPS_COMPRESSION),
        (Era::OsImagesOnlyFromUsers, fact::OS_IMAGES_ONLY_FROM_USERS),
    ];

    fn drops_repeated_arguments(self) -> bool {
        matches!(self, Era::OsImagesInSources | Era::IgnitionKernelArguments)
    }

    /// The eras that could have rendered `spec`, likeliest first. Fixes are backported, so `release` only orders them.
    pub fn candidates(spec: &Value, release: Option<Release>) -> Vec<Era> {
        if ignition::is_spec2(&spec["config"]) {
            return vec![Era::Ignition2];
        }
        let firsts: Vec<_> = Self::ALL.iter().filter_map(|era| era.1.first()).collect();
        let likeliest = release
            .unwrap_or_else(|| likely_release(spec))
            .likeliest(&firsts);
        let era = |first| Some(Self::ALL.iter().find(|era| era.1.first() == Some(first))?.0);
        likeliest.into_iter().filter_map(era).collect()
    }
}

/// The release that a rendered spec's shape suggests. It is used when the input names none.
pub fn likely_release(spec: &Value) -> Release {
    let version = Spec::parse(ConfigSpec(spec).ignition_version());
    Release::assumed(version, spec.get(EXTENSIONS_IMAGE).is_some())
}

/// Ignition's own merge of configs of spec 3, in this order.
pub(crate) fn ignition_configs(configs: &[Value], release: Release) -> Value {
    let version = json!({"ignition": {"version": release.row().renders.to_string()}});
    let mut layers = Layers::default();
    for config in configs.iter().chain([&version]) {
        layers.add(config, "", Era::Ignition3);
    }
    layers.into_value()
}

/// A source MachineConfig, parsed and ready to merge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    pub name: String,
    pub spec: Value,
    /// Whether the operator made it from its templates and inputs.
    pub generated: bool,
    worker_role: bool,
}

impl Source {
    pub fn new(config: &Value, era: Era) -> Self {
        let view = MachineConfig(config);
        let fields = config.members("spec").filter(|(name, _)| *name != "config");
        let mut spec = Value::from_iter(fields.map(|(name, value)| (name, value.clone())));
        spec["config"] = ignition::parsed(view.spec().ignition(), era == Era::Ignition2);
        if era >= Era::RepeatedKernelArguments && ignition::predates_special_bits(&spec["config"]) {
            ignition::drop_special_bits(&mut spec["config"]);
        }
        Self {
            name: view.name().to_owned(),
            spec,
            generated: view.is_generated(),
            worker_role: view.role() == Some("worker"),
        }
    }
}

/// Everything but the sources that decides a merge's result.
#[derive(Clone, Debug)]
pub struct Renderer {
    pub era: Era,
    /// The result for no sources: the release's fields, its Ignition version and its OS images.
    pub blank: Value,
    empty_structs: bool,
}

impl Renderer {
    /// The renderer of a release. Without a ControllerConfig, the default OS images are empty.
    pub fn of(release: Release, controller_config: Option<&Value>) -> Self {
        let image = |field| controller_config.map_or("", |config| config["spec"].text(field));
        let mut shape = json!({
            "config": {"ignition": {"version": release.row().renders.to_string()}},
            "extensions": [],
            "fips": false,
            "kernelArguments": [],
            "kernelType": "",
            "osImageURL": image("osImageURL"),
        });
        if release.has(fact::OS_IMAGES_IN_SOURCES) {
            shape["osImageURL"] = image("baseOSContainerImage").into();
            shape[EXTENSIONS_IMAGE] = image(EXTENSIONS_IMAGE).into();
        }
        Self::like(&shape, Era::candidates(&shape, Some(release))[0])
    }

    /// A renderer whose results have the shape of `rendered`.
    pub fn like(rendered: &Value, era: Era) -> Self {
        let mut blank =
            json!({"config": {"ignition": {"version": ConfigSpec(rendered).ignition_version()}}});
        let fields = [
            ("fips", json!(false)),
            ("kernelType", json!("default")),
            ("kernelArguments", json!([])),
            ("extensions", json!([])),
        ];
        for (field, value) in fields
            .into_iter()
            .chain(IMAGES.map(|image| (image, json!(rendered.text(image)))))
        {
            if rendered.get(field).is_some() {
                blank[field] = value;
            }
        }
        Self {
            era,
            blank,
            empty_structs: era == Era::Ignition2 && rendered["config"].get("networkd").is_some(),
        }
    }

    /// Puts sources in the order of merging: a later one overrides an earlier one.
    pub fn sort(&self, sources: &mut [impl Deref<Target = Source>]) {
        let comes_late =
            |source: &Source| self.era >= Era::WorkerSourcesFirst && !source.worker_role;
        sources.sort_by(|a, b| (comes_late(a), &a.name).cmp(&(comes_late(b), &b.name)));
    }

    pub fn render(&self, sources: &[&Source]) -> Value {
        let mut sources = sources.to_vec();
        self.sort(&mut sources);
        let mut spec = self.blank.clone();
        spec["config"] = self.ignition(&sources);
        let all = |path| {
            sources
                .iter()
                .flat_map(move |source| source.spec.list(path))
                .cloned()
        };
        let mut arguments: Vec<Value> = all("kernelArguments").collect();
        if self.era == Era::IgnitionKernelArguments {
            arguments.extend(all("config.kernelArguments.shouldExist"));
        }
        if self.era.drops_repeated_arguments() {
            let mut seen = std::collections::HashSet::new();
            arguments.retain(|argument| seen.insert(argument.to_string()));
        }
        let mut set = |field: &str, value: Value| spec.get_mut(field).map(|slot| *slot = value);
        set("kernelArguments", Value::Array(arguments));
        set("extensions", all("extensions").collect());
        for source in &sources {
            if source.spec["fips"] == true {
                set("fips", json!(true));
            }
            if let kernel @ ("realtime" | "64k-pages") = ConfigSpec(&source.spec).kernel_type() {
                set("kernelType", json!(kernel));
            }
            let sets_images = self.era >= Era::OsImagesInSources
                && !(self.era >= Era::OsImagesOnlyFromUsers && source.generated);
            for image in IMAGES
                .iter()
                .filter(|image| sets_images && !source.spec.text(image).is_empty())
            {
                set(image, source.spec[image].clone());
            }
        }
        spec
    }

    fn ignition(&self, sources: &[&Source]) -> Value {
        let mut layers = Layers::default();
        for spec in sources
            .iter()
            .map(|source| &source.spec)
            .chain([&self.blank])
        {
            layers.add(&spec["config"], "", self.era);
        }
        let mut config = layers.into_value();
        for file in ignition::items_mut(&mut config, "/storage/files") {
            if self.era >= Era::OsImagesInSources && !file.contains_key("overwrite") {
                file.insert("overwrite".into(), json!(true));
            }
            if let (true, Some(Value::Object(contents))) = (
                self.era >= Era::OverrideDropsCompression,
                file.get_mut("contents"),
            ) {
                contents.retain(|key, value| key != "compression" || value != "");
                if contents.is_empty() {
                    file.remove("contents");
                }
            }
        }
        if self.empty_structs {
            ignition::add_empty_structs(&mut config);
        }
        config
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render(era: Era, specs: &[Value]) -> Value {
        let shape = json!({"config": {"ignition": {"version": "x"}}, "kernelArguments": [], "osImageURL": "base", "fips": false});
        let config = |(i, spec)| {
            Source::new(
                &json!({"metadata": {"name": format!("{i}")}, "spec": spec}),
                era,
            )
        };
        let sources: Vec<_> = specs.iter().enumerate().map(config).collect();
        Renderer::like(&shape, era).render(&sources.iter().rev().collect::<Vec<_>>())
    }

    fn files(version: &str, files: Value) -> Value {
        json!({"config": {"ignition": {"version": version}, "storage": {"files": files}}})
    }

    #[test]
    fn an_override_inherits_compression_until_4_20() {
        let sources = [
            files(
                "3.2.0",
                json!([{"path": "/a", "mode": 384, "contents": {"source": "1", "compression": "gzip"}}]),
            ),
            files(
                "3.2.0",
                json!([{"path": "/a", "filesystem": "root", "contents": {"source": "2"}}]),
            ),
        ];
        let merged = |era| render(era, &sources).at("config.storage.files").clone();
        assert_eq!(
            merged(Era::Ignition3),
            json!([{"path": "/a", "mode": 384, "contents": {"source": "2", "compression": "gzip"}}])
        );
        assert_eq!(
            merged(Era::OverrideDropsCompression),
            json!([{"path": "/a", "mode": 384, "overwrite": true, "contents": {"source": "2"}}])
        );
    }

    #[test]
    fn spec_2_appends_and_is_reversed_when_translated() {
        let file = |path| json!({"path": path, "filesystem": "root", "contents": {"source": "s"}});
        let sources = [
            files("2.2.0", json!([file("/a"), file("/b")])),
            files("2.2.0", json!([file("/a")])),
        ];
        let paths = |era| {
            render(era, &sources)
                .list("config.storage.files")
                .iter()
                .map(|f| f.text("path"))
                .collect::<String>()
        };
        assert_eq!(paths(Era::Ignition2), "/a/b/a");
        assert_eq!(paths(Era::Ignition3), "/b/a");
    }

    #[test]
    fn an_older_spec_loses_its_special_bits_from_4_14() {
        let mode = |era, version| {
            render(era, &[files(version, json!([{"path": "/a", "mode": 644}]))])
                .list("config.storage.files")[0]["mode"]
                .clone()
        };
        assert_eq!(
            [
                mode(Era::OsImagesInSources, "3.2.0"),
                mode(Era::OverrideDropsCompression, "3.2.0"),
                mode(Era::OverrideDropsCompression, "3.4.0")
            ],
            [644, 132, 644]
        );
    }

    #[test]
    fn a_link_replaces_a_file() {
        let link = json!({"config": {"storage": {"links": [{"path": "/a", "target": "/b"}]}}});
        let merged = render(
            Era::WorkerSourcesFirst,
            &[files("3.2.0", json!([{"path": "/a"}])), link.clone()],
        );
        assert_eq!(merged.at("config.storage"), link.at("config.storage"));
    }

    #[test]
    fn fields_follow_the_era() {
        let sources = [
            json!({"kernelArguments": ["a"], "fips": true}),
            json!({"kernelArguments": ["a"], "osImageURL": "own"}),
        ];
        let fields = |era| {
            ["kernelArguments", "osImageURL", "fips"]
                .map(|field| render(era, &sources)[field].clone())
        };
        assert_eq!(
            fields(Era::Ignition3),
            [json!(["a", "a"]), json!("base"), json!(true)]
        );
        assert_eq!(
            fields(Era::OsImagesInSources),
            [json!(["a"]), json!("own"), json!(true)]
        );
        assert_eq!(
            fields(Era::RepeatedKernelArguments),
            [json!(["a", "a"]), json!("own"), json!(true)]
        );
    }
}
