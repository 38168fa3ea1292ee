//! bootdrift's own bundles: the manifest is checked, and what was settled before redaction is taken over.

use std::collections::HashMap;

use super::layouts::{self, Role};
use super::parse::{Fact, Parsed};
use super::walk::Member;
use crate::bundle::{self, Content};
use crate::evidence::{Config, Evidence, Input, Origin, Settled, Verified};
use crate::mco::name::Checksum;

/// Checks the members against every manifest among them, and adds the links that manifests record.
pub fn check(parsed: &mut Vec<Parsed>, input: &mut Input, evidence: &mut Evidence) {
    let seen: HashMap<_, _> = parsed
        .iter()
        .map(|parsed| (parsed.member.path.as_str(), parsed))
        .collect();
    let mut links = Vec::new();
    for (holder, fact) in parsed
        .iter()
        .flat_map(|parsed| parsed.facts.iter().map(move |fact| (&parsed.member, fact)))
    {
        let Fact::Manifest(manifest) = fact else {
            continue;
        };
        input.layouts.push(
            if manifest.redacted {
                "bootdrift bundle"
            } else {
                "bootdrift bundle, with secrets"
            }
            .into(),
        );
        let beside = |own: &str, item: &str| {
            format!(
                "{}/{item}",
                own.rsplit_once('/').map_or(".", |(folder, _)| folder)
            )
        };
        input.warnings.extend(
            manifest
                .converted
                .iter()
                .flat_map(|converted| converted.unreadable.clone()),
        );
        for source in &manifest.sources {
            evidence.not_collected.extend(
                source
                    .error
                    .clone()
                    .map(|error| (source.name.clone(), error)),
            );
            // On a host that was read in part, a file that is not here may exist all the same.
            let items = || {
                manifest
                    .items
                    .iter()
                    .filter(|item| item.source == source.name && !item.path.contains("/commands/"))
            };
            let is_host = source.name == "bootstrap" || source.name.starts_with("nodes/");
            if is_host
                && items().any(|item| item.size.is_some())
                && (source.error.is_some() || items().any(|item| item.failed))
            {
                input.warnings.push(format!(
                    "{}: it was read only in part",
                    beside(&holder.shown, &source.name)
                ));
            }
        }
        for item in &manifest.items {
            let (path, shown) = (
                beside(&holder.path, &item.path),
                beside(&holder.shown, &item.path),
            );
            let claim = layouts::claim(&path, false);
            let source_failed = manifest
                .sources
                .iter()
                .any(|source| source.name == item.source && source.error == item.absent);
            match (&item.sha256, seen.get(path.as_str())) {
                (Some(_), None)
                    if claim.role.is_expected()
                        || layouts::is_manifest_name(&path) && claim.role == Role::Unknown =>
                {
                    input
                        .warnings
                        .push(format!("{shown}: in the manifest, but not in the bundle"));
                }
                (Some(stated), Some(found))
                    if found.sha256.as_ref().is_some_and(|actual| actual != stated) =>
                {
                    input
                        .warnings
                        .push(format!("{shown}: changed since it was gathered"));
                }
                (None, _) if item.failed && !source_failed => {
                    evidence
                        .not_collected
                        .push((item.path.clone(), item.absent.clone().unwrap_or_default()));
                }
                _ => {}
            }
            links.extend(item.link.clone().map(|target| Member {
                path,
                shown,
                claim,
                named: false,
                content: Content::Link(target),
            }));
        }
    }
    parsed.extend(links.into_iter().map(|member| Parsed {
        member,
        sha256: None,
        facts: Vec::new(),
        warning: None,
    }));
}

/// Of two equal copies of an object the later one is kept. A bundle's stand-ins compare only with each other.
pub fn put_last(parsed: &mut [Parsed]) {
    let manifests = parsed.iter().filter(|parsed| {
        parsed
            .facts
            .iter()
            .any(|fact| matches!(fact, Fact::Manifest(_)))
    });
    let roots: Vec<_> = manifests
        .map(|parsed| {
            parsed
                .member
                .path
                .trim_end_matches(bundle::MANIFEST)
                .to_owned()
        })
        .collect();
    parsed.sort_by_key(|parsed| {
        roots
            .iter()
            .any(|root| parsed.member.path.starts_with(root))
    });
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

pub fn apply(settled: Settled, evidence: &mut Evidence) {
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
}
