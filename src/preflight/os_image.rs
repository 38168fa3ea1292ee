//! What the bootstrap render refuses about a pool's OS image: layered images and OS streams.

use regex::regex;
use serde_json::Value;

use super::findings::{Findings, InstallOutcome, Issue};
use super::location::Location;
use super::render::Rendered;
use super::view::{self, Seen, View};
use common::json::Json;
use mco::api::{Annotation, ConfigSpec, MachineConfig, Pool, Resource};
use mco::draft::{Draft, draft, quote};
use mco::kind::Kind;
use mco::release::{Release, fact};
use mco::render::os_streams::{CENTOS_10, RHEL_9, RHEL_10, Runtime, default_runtime};
use mco::render::pools;
use mco::validate::served::group_and_version;

const CHECK: &str = "refused-input";

/// Whether the bootstrap render takes the default stream from this OSImageStream. Each release reads one version.
pub fn reads_stream(stream: &Value, release: Release) -> bool {
    match group_and_version(stream).1 {
        "v1alpha1" => release.has(fact::OS_STREAM_V1ALPHA1),
        version => version == "v1" && release.has(fact::OS_STREAMS_BY_DEFAULT),
    }
}

/// A MachineOSConfig among the manifests must name an image that is built already.
pub fn check_layering(view: &View, release: Release, findings: &mut Findings) {
    for seen in view::of_kind(view, Kind::MACHINE_OS_CONFIG) {
        let is_read = release.has(fact::BOOTSTRAP_READS_MACHINE_OS_CONFIG)
            && group_and_version(&seen.object).1 == "v1";
        if let Some((why, remedy)) = layering_refusal(&seen.object, view).filter(|_| is_read) {
            let summary = draft!("The bootstrap render refuses {}: {}.", seen.id, why);
            let issue = Issue::new(CHECK, &seen.location, summary, remedy);
            findings.fail_render(issue);
        }
    }
}

fn layering_refusal(config: &Value, view: &View) -> Option<(&'static str, Draft)> {
    let key = Annotation::PreBuiltImage.key();
    let image = config.annotation(Annotation::PreBuiltImage);
    let pool = config.text("spec.machineConfigPool.name");
    let by_digest = regex!(
        r"(?x)\A (localhost | [-A-Za-z0-9]+(\.[-A-Za-z0-9]+)+ | [-A-Za-z0-9.]+:[0-9]+ | \[[0-9a-fA-F:]+\](:[0-9]+)?)
          (/[a-z0-9]+((\.|__?|-+)[a-z0-9]+)*)+ (:[-.\w]+)? @sha256:[0-9a-f]{64} \z"
    );
    if image.is_empty() {
        let was_built = config.has_condition("Seeded")
            || !config.annotation(Annotation::CurrentBuild).is_empty();
        let remedy = draft!(
            "Move the file out of the folder, and apply it after the install. Or build the image first, and put its digest in the annotation `{}`.",
            key
        );
        (!was_built).then_some(("it names no pre-built image", remedy))
    } else if !view::of_kind(view, Kind::POOL).any(|seen| seen.id.name == pool) {
        let remedy = "Correct `spec.machineConfigPool.name`, or add that MachineConfigPool.";
        Some(("its pool does not exist", remedy.into()))
    } else if !by_digest.is_match(image) {
        let remedy = draft!("Write `{}` as REGISTRY/REPOSITORY@sha256:DIGEST.", key);
        Some(("its pre-built image is not named by digest", remedy))
    } else {
        None
    }
}

/// The OS streams of the pools in a view.
pub struct Streams<'a> {
    pub view: &'a View,
    pub release: Release,
    /// Without the installer's manifests, install-config.yaml may choose another default.
    pub is_complete: bool,
}

impl Streams<'_> {
    /// `rendered` is bootstrap's render of the view.
    pub fn check(&self, rendered: &Rendered, findings: &mut Findings) {
        if self.are_on() {
            self.check_names(findings);
        }
        for pool in view::of_kind(self.view, Kind::POOL) {
            let Some(spec) = rendered.pools.get(&pool.id.name) else {
                continue;
            };
            let has_own_image = !ConfigSpec(spec).os_image().is_empty();
            if has_own_image
                && !own_stream(pool).is_empty()
                && self.release.has(fact::OS_STREAM_EXCLUDES_OWN_IMAGE)
            {
                let summary = draft!(
                    "The bootstrap render refuses {}: it sets an OS stream, and one of its MachineConfigs sets `osImageURL`.",
                    pool.id
                );
                let issue = Issue::new(CHECK, &pool.location, summary, "Remove one of the two.");
                findings.fail_render(issue);
            } else if self.release.has(fact::OS_STREAMS_BY_DEFAULT) {
                self.check_runtime(pool, spec, has_own_image, findings);
            }
        }
    }

    fn are_on(&self) -> bool {
        let gates =
            view::of_kind(self.view, Kind::FEATURE_GATE).rfind(|it| it.id.name == "cluster");
        let spec = gates.map_or(&Value::Null, |gates| &gates.object["spec"]);
        let is_listed = |list| {
            spec["customNoUpgrade"]
                .list(list)
                .contains(&"OSStreams".into())
        };
        let is_asked = spec.text("featureSet").contains("Preview") || is_listed("enabled");
        (self.release.has(fact::OS_STREAMS_BY_DEFAULT) && !is_listed("disabled"))
            || (self.release.has(fact::OS_IMAGE_STREAM) && is_asked)
    }

    fn default_setter(&self) -> Option<&Seen> {
        let mut all = view::of_kind(self.view, Kind::OS_IMAGE_STREAM);
        let last = all.rfind(|seen| reads_stream(&seen.object, self.release));
        last.filter(|seen| !chosen_default(seen).is_empty())
    }

    fn check_names(&self, findings: &mut Findings) {
        let of_pools = view::of_kind(self.view, Kind::POOL).map(|pool| (pool, own_stream(pool)));
        let default = self
            .default_setter()
            .map(|seen| (seen, chosen_default(seen)));
        for (seen, name) in of_pools.chain(default) {
            let issue = |summary| {
                let remedy = draft!("Use {} or {}.", RHEL_9, RHEL_10);
                Issue::new(CHECK, &seen.location, summary, remedy)
            };
            match name {
                "" | RHEL_9 | RHEL_10 => {}
                CENTOS_10 => findings.doubt(issue(draft!("{} sets the OS stream {}. The bootstrap render refuses that, unless the release is OKD.", seen.id, CENTOS_10))),
                _ => findings.fail_render(issue(draft!("The bootstrap render refuses {}: the release has no OS stream {}.", seen.id, quote(name))),
                ),
            }
        }
    }

    /// A custom pool follows the workers. None if the manifests do not say.
    fn stream_of<'a>(&'a self, pool: &'a Seen) -> Option<&'a str> {
        let role = pools::template_role(&pool.id.name);
        let parent = view::of_kind(self.view, Kind::POOL).find(|it| it.id.name == role);
        let named = [
            Some(own_stream(pool)),
            parent.map(own_stream),
            self.default_setter().map(chosen_default),
        ];
        let built_in = if !self.release.has(fact::RHEL_10_BY_DEFAULT) {
            RHEL_9
        } else {
            RHEL_10
        };
        let named = named.into_iter().flatten().find(|name| !name.is_empty());
        named.or((self.is_complete || built_in == RHEL_9).then_some(built_in))
    }

    /// RHEL 10 has no runc. To look for it, the render parses every drop-in of CRI-O.
    fn check_runtime(
        &self,
        pool: &Seen,
        spec: &Value,
        has_own_image: bool,
        findings: &mut Findings,
    ) {
        let stream = self.stream_of(pool);
        if !has_own_image && (!self.are_on() || stream == Some(RHEL_9)) {
            return;
        }
        let (path, why, remedy, is_certain) = match default_runtime(spec) {
            Runtime::Other => return,
            Runtime::Runc(path) => (
                path,
                "its default runtime is runc, which RHEL 10 does not have",
                "Remove the setting, or make it crun.",
                !has_own_image && stream.is_some(),
            ),
            Runtime::Unreadable(path) => (
                path,
                "one of its drop-ins for CRI-O is not valid TOML",
                "Fix the syntax of that file.",
                has_own_image || stream.is_some(),
            ),
        };
        let (location, name) = (self.writer_of(path, pool), quote(&pool.id.name));
        let (outcome, lead) = match is_certain {
            true => (
                InstallOutcome::RenderFails,
                draft!("The bootstrap render refuses the {} pool", name),
            ),
            false => (
                InstallOutcome::Unknown,
                draft!(
                    "If the {} pool runs RHEL 10, the bootstrap render refuses it",
                    name
                ),
            ),
        };
        let summary = draft!("{}: {} ({}).", lead, why, quote(path));
        findings.add(outcome, Issue::new(CHECK, &location, summary, remedy));
    }

    /// The pool's MachineConfig with that file, or else the ContainerRuntimeConfig that asks for runc.
    fn writer_of(&self, path: &str, pool: &Seen) -> Location {
        let has_file = |seen: &&Seen| {
            let mut files = MachineConfig(&seen.object).spec().files().iter();
            files.any(|file| file["path"] == path) && pools::selects(&pool.object, &seen.object)
        };
        let asks = |seen: &&Seen| {
            seen.object
                .text("spec.containerRuntimeConfig.defaultRuntime")
                == "runc"
        };
        let selects = |seen: &&Seen| {
            let selector = seen.object.at("spec.machineConfigPoolSelector");
            Pool(&pool.object).is_selected_by(selector)
        };
        let writer = (self.view.iter().rfind(has_file))
            .or_else(|| self.view.iter().filter(asks).max_by_key(selects));
        writer.unwrap_or(pool).location.clone()
    }
}

fn own_stream(pool: &Seen) -> &str {
    pool.object.text("spec.osImageStream.name")
}

fn chosen_default(stream: &Seen) -> &str {
    stream.object.text("spec.defaultStream")
}
