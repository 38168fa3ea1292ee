//! What to collect. `docs/gather.md` describes the format.

mod objects;

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::Deserialize;

pub use objects::{Objects, Pattern};

use crate::bundle;
use crate::hosted::HostedCluster;
use mco::document;
use mco::render::INPUTS;

const BUILT_IN: [(&str, &str); 3] = [
    ("default", include_str!("../../profiles/default.toml")),
    ("node-disk", include_str!("../../profiles/node-disk.toml")),
    ("hypershift", include_str!("../../profiles/hypershift.toml")),
];
const MAX_EXTENSIONS: usize = 8;

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    extends: Vec<String>,
    pub bootstrap: OnHost,
    pub node: OnHost,
    pub cluster: InApi,
    pub guest: InApi,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct OnHost {
    /// Absolute paths of files and folders. `*` is a wildcard.
    pub(crate) files: Vec<String>,
    pub(crate) exclude: Vec<String>,
    /// Shell commands, by the name of the file that takes their output.
    pub commands: BTreeMap<String, String>,
    /// Compare the disk with the node's config.
    pub(crate) survey: bool,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct InApi {
    /// Every kind that feeds the render, except Secrets and ConfigMaps, which have to be named.
    render_inputs: bool,
    pub objects: Vec<Objects>,
    pub(crate) logs: Vec<Logs>,
    /// The pods of the nodes that are being drained, and their disruption budgets.
    pub drains: bool,
    /// The events and MachineConfigNodes that tell of reboots.
    pub reboots: bool,
    /// Copy the operator's templates from one of its pods.
    pub templates: bool,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Logs {
    pub namespace: String,
    pub containers: Option<Pattern>,
    /// Only the pods on this node.
    pub node: Option<String>,
}

impl Profile {
    /// All that these built-in profiles and files ask for.
    pub fn load(names: &[String], hosted: Option<&HostedCluster>) -> Result<Self> {
        let mut profile = Self::default();
        names
            .iter()
            .try_for_each(|name| profile.include(name, Path::new(""), hosted, 0))?;
        Ok(profile)
    }

    fn include(
        &mut self,
        name: &str,
        folder: &Path,
        hosted: Option<&HostedCluster>,
        depth: usize,
    ) -> Result<()> {
        ensure!(
            depth <= MAX_EXTENSIONS,
            "profiles extend each other in a loop, through {name}"
        );
        let path = folder.join(name);
        let text = match BUILT_IN.iter().find(|(known, _)| *known == name) {
            Some((_, text)) => text.to_string(),
            None => {
                let known = BUILT_IN.map(|(name, _)| name).join(", ");
                let reading = || {
                    format!(
                        "reading the profile {} (built-in profiles: {known})",
                        path.display()
                    )
                };
                document::decode(&std::fs::read(&path).with_context(reading)?).into_owned()
            }
        };
        let own = Self::parse(&text, hosted)
            .with_context(|| format!("reading the profile {}", path.display()))?;
        for base in &own.extends {
            self.include(base, path.parent().unwrap_or(folder), hosted, depth + 1)?;
        }
        self.bootstrap.extend(own.bootstrap);
        self.node.extend(own.node);
        self.cluster.extend(own.cluster);
        self.guest.extend(own.guest);
        Ok(())
    }

    fn parse(text: &str, hosted: Option<&HostedCluster>) -> Result<Self> {
        let mut text = text.to_owned();
        if let Some(hosted) = hosted {
            let values = [
                ("$NAMESPACE", &hosted.namespace),
                ("$NAME", &hosted.name),
                ("$CONTROL_PLANE", &hosted.control_plane()),
            ];
            text = values.iter().fold(text, |text, (variable, value)| {
                text.replace(variable, value)
            });
        }
        let profile: Self = toml::from_str(&text).map_err(|error| {
            let line = error
                .span()
                .map_or(1, |span| text[..span.start].split('\n').count());
            anyhow::anyhow!("line {line}: {}", error.message())
        })?;
        for host in [&profile.bootstrap, &profile.node] {
            for path in &host.files {
                ensure!(
                    path.starts_with('/') && !path.contains("/../") && !path.contains('\0'),
                    "{path} is not a plain absolute path"
                );
            }
            for name in host.commands.keys() {
                ensure!(
                    !name.is_empty() && bundle::confined(name) == *name,
                    "a command's output cannot be named {name}"
                );
            }
        }
        let mut namespaces = profile
            .cluster
            .objects
            .iter()
            .flat_map(|objects| &objects.namespace);
        ensure!(
            !namespaces.any(|namespace| namespace.contains('$')),
            "it needs --hosted-cluster NAMESPACE/NAME"
        );
        Ok(profile)
    }
}

impl OnHost {
    /// The least that a comparison of a node's disk with its config needs.
    pub fn for_survey() -> Self {
        let files = mco::CURRENT_CONFIG
            .into_iter()
            .chain([mco::disk::FORCE_FILE]);
        Self {
            files: files.map(str::to_owned).collect(),
            survey: true,
            ..Self::default()
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.commands.is_empty() && !self.survey
    }

    fn extend(&mut self, more: Self) {
        self.files = self.files.drain(..).chain(more.files).unique().collect();
        self.exclude.extend(more.exclude);
        // An empty command removes an inherited one.
        self.commands.extend(more.commands);
        self.commands.retain(|_, command| !command.is_empty());
        self.survey |= more.survey;
    }
}

impl InApi {
    pub(crate) fn is_empty(&self) -> bool {
        self.objects.is_empty()
            && self.logs.is_empty()
            && !self.drains
            && !self.reboots
            && !self.templates
    }

    /// Adds every record of reboots, with the daemon's log of one node or of all.
    pub fn add_reboots(&mut self, node: Option<&str>) {
        self.reboots = true;
        self.logs.push(Logs {
            namespace: mco::OPERATOR_NAMESPACE.into(),
            containers: "machine-config-daemon".to_owned().try_into().ok(),
            node: node.map(str::to_owned),
        });
    }

    /// A later entry replaces an earlier one that would be saved in the same file.
    pub fn add(&mut self, objects: Objects) {
        self.objects
            .retain(|earlier| earlier.file() != objects.file());
        self.objects.push(objects);
    }

    fn extend(&mut self, more: Self) {
        let inputs = INPUTS
            .iter()
            .filter(|input| more.render_inputs && !input.kind.group.is_empty())
            .map(|input| Objects::of(input.kind));
        for objects in inputs.chain(more.objects) {
            self.add(objects);
        }
        self.templates |= more.templates;
        self.drains |= more.drains;
        self.reboots |= more.reboots;
        for logs in more.logs {
            self.logs
                .retain(|earlier| earlier.namespace != logs.namespace);
            self.logs.push(logs);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(text: &str) -> Result<Profile> {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("own.toml");
        std::fs::write(&path, text).unwrap();
        Profile::load(&[path.display().to_string()], None)
    }

    #[test]
    fn a_file_extends_a_built_in_profile() {
        let text = "\u{feff}extends = ['node-disk']\r\n[node]\r\nfiles = ['/etc/own']\r\ncommands = { cmdline = '' }\r\n";
        let node = load(text).unwrap().node;
        assert!(
            node.survey
                && node.commands.contains_key("hostname")
                && !node.commands.contains_key("cmdline")
        );
        assert_eq!(node.files.first().unwrap(), mco::SERVED_CONFIG);
        assert_eq!(node.files.last().unwrap(), "/etc/own");
    }

    #[test]
    fn the_default_takes_every_input_but_only_named_secrets_and_config_maps() {
        let objects = load("extends = ['default']").unwrap().cluster.objects;
        for input in INPUTS {
            let asked: Vec<_> = objects.iter().filter(|each| each.are(input.kind)).collect();
            let is_core = input.kind.group.is_empty();
            assert!(!asked.is_empty(), "{}", input.kind);
            assert!(asked.iter().all(|each| each.namespace.is_some() == is_core));
        }
        assert!(load("[cluster]").unwrap().cluster.is_empty());
    }

    #[test]
    fn mistakes_are_named() {
        for (text, cause) in [
            ("\n[node]\nfile = []", "line 3: unknown field `file`"),
            (
                "[node]\nfiles = ['etc']",
                "etc is not a plain absolute path",
            ),
            ("[node.commands]\n'../x' = 'true'", "cannot be named ../x"),
            ("extends = ['own.toml']", "in a loop"),
            ("extends = ['hypershift']", "needs --hosted-cluster"),
            ("extends = ['defualt']", "built-in profiles: default"),
        ] {
            let error = format!("{:#}", load(text).err().unwrap());
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn a_hosted_cluster_fills_in_its_names() {
        let profile = Profile::load(
            &["hypershift".into()],
            Some(&"clusters/a.b".parse().unwrap()),
        )
        .unwrap();
        let urls: Vec<_> = profile
            .cluster
            .objects
            .iter()
            .flat_map(Objects::urls)
            .collect();
        assert_eq!(
            urls[1],
            "/apis/hypershift.openshift.io/v1alpha1/namespaces/clusters/hostedclusters/a.b"
        );
        assert!(urls.contains(&"/api/v1/namespaces/clusters-a-b/secrets".into()));
    }
}
