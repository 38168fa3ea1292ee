//! The cluster's objects that could not be read.

use crate::evidence::{Damage, Evidence, LostContents, Side};
use common::json::Json;
use mco::api::Pool;
use mco::draft::{self, Draft, ToDraft, draft, quote};
use mco::kind::Kind;
use mco::reach;

/// The name of the API server among the sources of a bundle.
const API: &str = "cluster";

pub struct UnreadKind {
    pub kind: Kind,
    /// A file, or a request to the API server.
    pub source_path: String,
    pub why: Draft,
}

impl ToDraft for UnreadKind {
    fn to_draft(&self) -> Draft {
        let (resource, file) = (quote(self.kind.resource()), draft::path(&self.source_path));
        draft!(
            "the cluster's {} could not be read ({}: {})",
            resource,
            file,
            self.why
        )
    }
}

/// Why objects of this kind may be missing from the evidence, or cut short in it.
pub fn of(evidence: &Evidence, kind: Kind) -> Option<UnreadKind> {
    if is_complete(evidence, kind) {
        return None;
    }
    let mut refused = evidence.not_collected.iter();
    let refused =
        refused.find(|(source_path, _)| source_path == API || is_bundled_as(source_path, kind));
    let (source_path, why) = refused.cloned().or_else(|| {
        let mut damage = evidence.damage.iter();
        let damage = damage.find(|it| may_have_held(evidence, it, kind))?;
        Some((damage.file.clone(), cause(evidence, damage)))
    })?;
    Some(UnreadKind {
        kind,
        source_path,
        why: why.into(),
    })
}

/// Whether something that was not read is named after this kind. Any other damaged file only might have contained it.
pub fn is_named(evidence: &Evidence, kind: Kind) -> bool {
    evidence
        .not_collected
        .iter()
        .any(|(source_path, _)| is_bundled_as(source_path, kind))
        || evidence
            .damage
            .iter()
            .any(|it| it.contents == LostContents::ClusterObjects(kind))
}

/// Whether some undamaged file has all that the operator reads of this kind.
fn is_complete(evidence: &Evidence, kind: Kind) -> bool {
    match reach::only_name(kind) {
        Some(name) if let Some(object) = evidence.named(Side::Cluster, kind, name) => {
            !evidence.damage.iter().any(|it| it.file == object.file)
        }
        _ if [Kind::CONFIG_MAP, Kind::SECRET].contains(&kind) => {
            evidence.has_complete_list_in(kind, "openshift-config")
        }
        _ => evidence.has_complete_list(Side::Cluster, kind),
    }
}

/// Whether `path` is where a bundle keeps this kind: `cluster/GROUP/[NAMESPACE/]PLURAL[/NAME].json`.
fn is_bundled_as(path: &str, kind: Kind) -> bool {
    let folder = match kind.group {
        "" if kind == Kind::NODE => "core",
        "" => "core/openshift-config",
        group => group,
    };
    let rest = path.strip_prefix(&format!("{API}/{folder}/{}", kind.plural));
    rest.is_some_and(|rest| rest.starts_with(['.', '/']))
}

fn may_have_held(evidence: &Evidence, damage: &Damage, kind: Kind) -> bool {
    let file = damage.file.as_str();
    let name = file.rsplit('/').next().unwrap_or_default();
    let is_of_other_namespace =
        file.contains("/namespaces/") && !file.contains("/namespaces/openshift-config/");
    // The render of a pool shows whether one of these is missing.
    let is_one_known_config = name.starts_with("rendered-") || is_listed_source(evidence, name);
    match damage.contents {
        _ if is_one_known_config => false,
        // Two kinds may have one plural.
        LostContents::ClusterObjects(lost) => {
            lost.plural == kind.plural && (kind == Kind::IMAGE_POLICY || !is_of_other_namespace)
        }
        LostContents::Unknown => {
            let is_in_must_gather =
                file.contains("/namespaces/") || file.contains("/cluster-scoped-resources/");
            !is_in_must_gather && !name.ends_with(".log")
        }
        LostContents::BootstrapManifests | LostContents::HostFile => false,
    }
}

fn is_listed_source(evidence: &Evidence, file_name: &str) -> bool {
    let stem = file_name
        .rsplit_once('.')
        .map_or(file_name, |(stem, _)| stem);
    let pools = evidence.all(Side::Cluster, Kind::POOL);
    let mut sources = pools.flat_map(|pool| Pool(&pool.value).target_sources());
    sources.any(|source| source.text("name") == stem)
}

fn cause(evidence: &Evidence, damage: &Damage) -> String {
    let mut warnings = evidence.inputs.iter().flat_map(|input| &input.warnings);
    let stated = warnings.find_map(|warning| warning.strip_prefix(&format!("{}: ", damage.file)));
    stated
        .unwrap_or("it could not be read to its end")
        .to_owned()
}
