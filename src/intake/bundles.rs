//! Checks a bundle against its manifest, and reads the results that were recorded before redaction.

use std::collections::HashMap;

use super::damage::DamagedPaths;
use super::facts::{FileFact, ParsedFile};
use super::layouts::{self, Role};
use super::walk::Member;
use crate::evidence::{Config, Evidence, Origin, Settled, Verified};
use gather::bundle::{self, Content, Manifest, ManifestItem};
use mco::name::Checksum;
use mco::template::Templates;

/// The folder under which a bundle that was made from other inputs keeps their files.
pub const INPUTS: &str = "inputs/";

/// The result of checking an input against the bundle manifests in it.
#[derive(Default)]
pub struct BundleCheck {
    /// The folders that are bundles.
    pub roots: Vec<String>,
    pub layouts: Vec<String>,
    pub warnings: Vec<String>,
    pub damaged: DamagedPaths,
    pub not_collected: Vec<(String, String)>,
    /// A bundle records symbolic links in its manifest only.
    pub links: Vec<Member>,
}

/// Checks the members against every manifest among them.
pub fn check(parsed: &[ParsedFile]) -> BundleCheck {
    let digests: HashMap<_, _> = parsed
        .iter()
        .map(|parsed| (parsed.member.path.as_str(), parsed.sha256.as_deref()))
        .collect();
    let mut check = BundleCheck::default();
    for ParsedFile { member, facts, .. } in parsed {
        for fact in facts {
            if let FileFact::Manifest(manifest) = fact {
                check.manifest(manifest, member);
                for item in &manifest.items {
                    check.item(item, manifest, member, &digests);
                }
            }
        }
    }
    check
}

/// The path and the shown path of something in the bundle whose manifest is `holder`.
fn beside(holder: &Member, item: &str) -> (String, String) {
    let shown_folder = holder
        .shown
        .rsplit_once('/')
        .map_or(".", |(folder, _)| folder);
    (
        format!("{}/{item}", layouts::folder_of(&holder.path)),
        format!("{shown_folder}/{item}"),
    )
}

impl BundleCheck {
    fn manifest(&mut self, manifest: &Manifest, holder: &Member) {
        let (root, shown_root) = beside(holder, "");
        self.layouts.push(if manifest.redacted {
            "bootdrift bundle".into()
        } else {
            "bootdrift bundle, with secrets".into()
        });
        if let Some(converted) = &manifest.converted {
            self.warnings.extend(converted.unreadable.iter().cloned());
            // Old bundles say that files were unreadable, but not where they were.
            let has_path = |item: &ManifestItem| item.failed && item.path.starts_with(INPUTS);
            if !converted.unreadable.is_empty() && !manifest.items.iter().any(has_path) {
                self.damaged.add(&root, &shown_root);
            }
        }
        self.roots.push(root);

        for source in &manifest.sources {
            if let Some(error) = &source.error {
                self.not_collected
                    .push((source.name.clone(), error.clone()));
            }
            let is_host = source.name == "bootstrap" || source.name.starts_with("nodes/");
            let mut files = manifest
                .items
                .iter()
                .filter(|item| item.source == source.name && !item.path.contains("/commands/"));
            let has_failed = source.error.is_some() || files.clone().any(|item| item.failed);
            if is_host && has_failed && files.any(|item| item.size.is_some()) {
                let (path, shown) = beside(holder, &source.name);
                self.warnings
                    .push(format!("{shown}: it was read only in part"));
                self.damaged.add(&path, &shown);
            }
        }
    }

    fn item(
        &mut self,
        item: &ManifestItem,
        manifest: &Manifest,
        holder: &Member,
        digests: &HashMap<&str, Option<&str>>,
    ) {
        let (path, shown) = beside(holder, &item.path);
        let claim = layouts::claim(&path, false);
        let would_be_read = claim.role.is_expected()
            || (claim.role == Role::Unknown && layouts::is_manifest_name(&path));
        let problem = match (item.sha256.as_deref(), digests.get(path.as_str())) {
            (Some(_), None) if would_be_read => Some("in the manifest, but not in the bundle"),
            (Some(stated), Some(Some(actual))) if stated != *actual => {
                Some("changed since it was gathered")
            }
            _ => None,
        };
        if let Some(problem) = problem {
            self.warnings.push(format!("{shown}: {problem}"));
            self.damaged.add(&path, &shown);
        }

        if item.failed && item.path.starts_with(INPUTS) {
            self.damaged.add(&path, &shown);
        } else if item.failed && !item.path.ends_with(Templates::FOLDER) {
            // No verdict needs the templates, and many users may not read them.
            let mut sources = manifest.sources.iter();
            let with_its_source =
                sources.any(|source| source.name == item.source && source.error == item.absent);
            if !with_its_source {
                let why = item.absent.clone().unwrap_or_default();
                self.not_collected.push((item.path.clone(), why));
            }
        }

        if let Some(target) = &item.link {
            self.links.push(Member {
                path,
                shown,
                claim,
                named: false,
                content: Content::Link(target.clone()),
            });
        }
    }
}

pub fn spec_digest(config: &Config) -> String {
    let mut spec = config.spec().clone();
    spec.sort_all_objects();
    bundle::sha256(spec.to_string().as_bytes())
}

/// What a bundle has to record of evidence that has just been redacted.
pub fn settled(evidence: &Evidence) -> Settled {
    let verified = |config: &Config| Verified {
        name: config.name.clone(),
        spec_sha256: spec_digest(config),
        checksum: config.checksum,
    };
    let recovered = evidence
        .configs
        .iter()
        .filter(|config| config.origin == Origin::Recovered);
    Settled {
        checksums: evidence.configs.iter().map(verified).collect(),
        searches: evidence.searches.clone(),
        recovered: recovered.map(|config| config.object.clone()).collect(),
    }
}

/// Adds a bundle's recorded results to the evidence. Returns its recorded checksums.
pub fn apply(settled: Settled, evidence: &mut Evidence) -> Vec<Verified> {
    let recovered = settled
        .recovered
        .into_iter()
        .map(|object| Config::new(object, Origin::Recovered, bundle::SETTLED));
    evidence.configs.extend(recovered);
    for config in evidence
        .configs
        .iter_mut()
        .filter(|config| config.checksum == Checksum::Unknown)
    {
        let digest = spec_digest(config);
        if let Some(verified) = settled
            .checksums
            .iter()
            .find(|verified| verified.name == config.name && verified.spec_sha256 == digest)
        {
            config.checksum = verified.checksum;
        }
    }
    evidence.searches.extend(settled.searches);
    settled.checksums
}
