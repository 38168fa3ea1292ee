//! One view, rendered on the release's own templates. The names are then the real ones.

use super::base;
use super::findings::{Findings, InstallOutcome, Issue};
use super::folder::Folder;
use super::location::Location;
use super::view::{self, Seen};
use common::json::Json;
use gather::install_dir::{Directory, File, KUBE_CA};
use mco::api::Resource;
use mco::draft::{Draft, draft};
use mco::kind::Kind;
use mco::release::{Checked, Release};
use mco::render::with_templates::controller_config::{self, Certificates};
use mco::render::with_templates::gates;
use mco::render::{self, Objects, RenderedPools, Side};
use mco::template::{Failure, Payload};

const CHECK: &str = "templates";
const TUNING_KINDS: [&str; 2] = ["PerformanceProfile", "Tuned"];

/// What a render needs, and the manifests do not have.
#[derive(Clone, Copy)]
pub struct Supplies<'a> {
    pub payload: &'a Payload,
    /// From the bootstrap host's Ignition config, if the installer has written it.
    pub certificates: &'a [File],
    /// The folder is the bootstrap host's, so it has the ControllerConfig and the feature gates already.
    pub is_on_host: bool,
}

impl<'a> Supplies<'a> {
    pub fn of(directory: &'a Directory, payload: &'a Payload) -> Self {
        Self {
            payload,
            certificates: &directory.certificates,
            is_on_host: false,
        }
    }

    /// Warns if the payload is of another release than the one that the manifests name in this file.
    pub fn check_release(&self, stated: Option<(Release, &str)>, findings: &mut Findings) {
        if let Some(((stated, file), given)) = stated.zip(self.payload.release())
            && stated != given
        {
            let summary = draft!(
                "The payload is of {}, but this file is for {}.",
                given,
                stated
            );
            let remedy = "Use the release image that `openshift-install version` prints.";
            findings.warn(Issue::new(CHECK, &Location::file(file), summary, remedy));
        }
    }
}

pub struct Exact<'a> {
    pub supplies: Supplies<'a>,
    pub folder: &'a Folder,
    pub release: Release,
}

/// The result of one side.
pub struct ExactSide {
    pub rendered: RenderedPools,
    /// Without it, the result is only the best guess.
    pub is_certain: bool,
}

impl Exact<'_> {
    pub fn render(&self, view: &[Seen], side: Side) -> Result<RenderedPools, Failure> {
        let mut objects = view::objects(view);
        if !self.supplies.is_on_host {
            self.add_what_the_host_makes(&mut objects, side)?;
        }
        let templates = &self.supplies.payload.templates;
        render::render_with(&objects, templates, side, self.release)
    }

    /// Renders, and reports why there is no result or no certain one.
    pub fn check(&self, view: &[Seen], side: Side, findings: &mut Findings) -> Option<ExactSide> {
        // The files that fail the install are no longer in the view.
        if findings.outcome > InstallOutcome::Drifts {
            return None;
        }
        let location = Location::file("");
        let (rendered, doubt) = match self.render(view, side) {
            Ok(rendered) => {
                let doubt = self.doubt(&rendered);
                (Some(rendered), doubt)
            }
            Err(Failure::Refused(reason)) if side == Side::Bootstrap => {
                let summary = draft!("The bootstrap render fails: {}.", Draft::from(reason));
                let remedy = "Restore the manifests that `openshift-install create manifests` wrote, and check that the payload is of this release.";
                findings.fail_render(Issue::new(CHECK, &location, summary, remedy));
                return None;
            }
            Err(failure) => (None, Some(failure.reason().to_owned().into())),
        };
        let is_certain = doubt.is_none() && !findings.has_doubts();
        if let Some(reason) = doubt {
            let summary = draft!("The rendered names are not known: {}.", reason);
            findings.warn(Issue::new(CHECK, &location, summary, ""));
        }
        rendered.map(|rendered| ExactSide {
            rendered,
            is_certain,
        })
    }

    fn add_what_the_host_makes(&self, objects: &mut Objects, side: Side) -> Result<(), Failure> {
        let unknown = |reason: &str| Err(Failure::Unknown(reason.into()));
        let payload = self.supplies.payload;
        let Some(references) = &payload.references else {
            return unknown("the payload does not include image-references");
        };
        if !self.folder.is_complete() {
            return unknown("the directory does not include the installer's own manifests");
        }
        if objects.only(Kind::CONTROLLER_CONFIG).is_some() {
            return unknown("a manifest has a ControllerConfig, which the operator makes itself");
        }
        if let Some(gate) = gates::at_bootstrap(objects, &payload.gates, self.release) {
            objects.put(Kind::FEATURE_GATE, gate);
        }
        let certificates = self.certificates();
        let mut config =
            controller_config::of_install(objects, references, &certificates, side, self.release)?;
        config["spec"]["releaseImage"] = match &payload.image {
            Some(image) => image.as_str().into(),
            None => base::cluster_version(objects)
                .at("status.desired.image")
                .clone(),
        };
        objects.push(Kind::CONTROLLER_CONFIG, config);
        Ok(())
    }

    fn certificates(&self) -> Certificates {
        let root = self.folder.objects().find(|object| {
            let place = (object.namespace(), object.name());
            Kind::of(object) == Some(Kind::CONFIG_MAP) && place == ("kube-system", "root-ca")
        });
        let mut files = self.supplies.certificates.iter();
        let kube_ca = files.find(|file| file.path == KUBE_CA);
        Certificates {
            root: root.and_then(|map| Some(map["data"]["ca.crt"].as_str()?.to_owned())),
            kube_api_server: kube_ca.map(|file| String::from_utf8_lossy(&file.bytes).into_owned()),
        }
    }

    /// Why the real render may give other names.
    fn doubt(&self, rendered: &RenderedPools) -> Option<Draft> {
        if self.release.checked() != Checked::Recorded {
            return Some(draft!(
                "bootdrift was not compared with the real render of {}",
                self.release
            ));
        }
        if !self.supplies.is_on_host && self.has_tuning() {
            return Some("the Node Tuning Operator adds MachineConfigs to this install".into());
        }
        if rendered.pools.values().any(|it| has_mask(&it.spec)) {
            return Some("a secret in the input is redacted".into());
        }
        rendered.unknown.values().next().cloned().map(Draft::from)
    }

    fn has_tuning(&self) -> bool {
        self.folder.objects().any(|object| {
            TUNING_KINDS.contains(&object.kind_name())
                || object.text("status.cpuPartitioning") == "AllNodes"
        })
    }
}

/// Whether a rendered spec has a redaction marker in place of a secret.
pub fn has_mask(spec: &serde_json::Value) -> bool {
    let texts = common::json::leaves("", spec).into_iter();
    let mut texts = texts.filter_map(|(_, value)| value.as_str());
    texts.any(mco::masks::has_marker)
}
