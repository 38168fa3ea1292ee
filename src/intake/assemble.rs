//! Puts the facts of all inputs together, keeping the best copy of each thing.

use std::collections::btree_map::Entry;

use jiff::Timestamp;

use super::layouts::Role;
use super::parse::{Fact, Parsed};
use super::{bundles, disks, mentions};
use crate::bundle::{self, Content, Item};
use crate::evidence::{Config, Evidence, Input, Object, Origin, Settled, Side, Standing};
use crate::json::Json;
use crate::mco::kind::Kind;
use crate::mco::masks;

#[derive(Default)]
pub struct Assembly {
    evidence: Evidence,
    settled: Vec<Settled>,
    /// When collectors say that they ran.
    stated_times: Vec<Timestamp>,
    kept: Vec<Item>,
}

impl Assembly {
    pub fn add(&mut self, path: String, mut parsed: Vec<Parsed>) {
        let mut input = Input {
            path,
            ..Input::default()
        };
        bundles::check(&mut parsed, &mut input, &mut self.evidence);
        bundles::put_last(&mut parsed);
        let used = disks::collect(&mut parsed, &mut input, &mut self.evidence);
        let obfuscated = parsed
            .iter()
            .flat_map(|parsed| &parsed.facts)
            .any(|fact| matches!(fact, Fact::Obfuscated));
        input
            .layouts
            .extend(obfuscated.then(|| "obfuscated by must-gather-clean".to_owned()));
        for Parsed {
            member,
            facts,
            warning,
            ..
        } in parsed
        {
            input
                .warnings
                .extend(warning.map(|warning| format!("{}: {warning}", member.shown)));
            if let Some(layout) = member.claim.layout.filter(|_| !facts.is_empty()) {
                input.layouts.push(layout.to_owned());
            }
            let own_record = facts
                .iter()
                .any(|fact| matches!(fact, Fact::Manifest(_) | Fact::Settled(_)));
            let mattered = (!facts.is_empty() && !own_record) || used.contains(&member.path);
            for fact in facts {
                let on_node = matches!(member.claim.role, Role::Host { .. });
                if let Some(what) = self
                    .fact(fact, &member.shown, obfuscated)
                    .filter(|_| !on_node)
                {
                    *input.found.entry(what).or_default() += 1;
                }
            }
            if mattered && matches!(member.content, Content::File { .. } | Content::Link(_)) {
                let path = format!(
                    "inputs/{}/{}",
                    self.evidence.inputs.len() + 1,
                    bundle::confined(&member.path)
                );
                let source = super::layouts::file_name(input.path.trim_end_matches('/')).to_owned();
                self.kept.push(Item {
                    path,
                    source,
                    managed: used.contains(&member.path),
                    content: member.content,
                });
            }
        }
        input.layouts.sort();
        input.layouts.dedup();
        self.evidence.inputs.push(input);
    }

    /// Files a fact, and says what to count it as.
    fn fact(&mut self, fact: Fact, file: &str, obfuscated: bool) -> Option<String> {
        let evidence = &mut self.evidence;
        match fact {
            Fact::Object(object) => {
                let what = format!(
                    "{} ({})",
                    object.kind,
                    if object.side == Side::Cluster {
                        "cluster"
                    } else {
                        "bootstrap"
                    }
                );
                if !obfuscated {
                    self.identify(&object);
                }
                self.object(object);
                return Some(what);
            }
            Fact::Config(config) => {
                let what = format!(
                    "rendered config ({})",
                    if config.origin == Origin::Cluster {
                        "cluster"
                    } else {
                        "bootstrap"
                    }
                );
                evidence.configs.push(config);
                return Some(what);
            }
            Fact::Token(token) => {
                evidence.tokens.push(token);
                return Some("NodePool config".into());
            }
            Fact::Ignition(config) => {
                evidence.ignitions.push((file.to_owned(), config));
                return Some("Ignition config".into());
            }
            Fact::Pointer(config) => {
                evidence.pointers.push((file.to_owned(), config));
                return Some("pointer config".into());
            }
            Fact::Mention(mention) => {
                evidence.mentions.push(mention);
                return Some("rendered name in text".into());
            }
            Fact::Settled(settled) => self.settled.push(settled),
            Fact::Gathered(time) => self.stated_times.push(time),
            Fact::Manifest(manifest) => {
                let times = manifest.converted.map_or_else(
                    || vec![manifest.created],
                    |converted| converted.gathered.to_vec(),
                );
                self.stated_times.extend(
                    times
                        .iter()
                        .filter_map(|time| time.parse::<Timestamp>().ok()),
                );
            }
            Fact::Node(_) | Fact::Obfuscated => {}
        }
        None
    }

    fn identify(&mut self, object: &Object) {
        let (what, path) = match object.kind {
            Kind::INFRASTRUCTURE => ("infrastructure name", "status.infrastructureName"),
            Kind::CONTROLLER_CONFIG => (
                "infrastructure name",
                "spec.infra.status.infrastructureName",
            ),
            Kind::CLUSTER_VERSION => ("cluster ID", "spec.clusterID"),
            Kind::POOL if object.name() == "master" => ("UID of the master pool", "metadata.uid"),
            _ => return,
        };
        let value = object.value.text(path);
        if !value.is_empty()
            && !masks::has_foreign_mask(value)
            && !masks::stand_in_pattern().is_match(value)
        {
            self.evidence
                .identities
                .entry(what)
                .or_default()
                .entry(value.to_owned())
                .or_insert_with(|| object.file.clone());
        }
    }

    fn object(&mut self, object: Object) {
        let key = (object.namespace().to_owned(), object.name().to_owned());
        match self
            .evidence
            .objects
            .entry((object.kind, object.side))
            .or_default()
            .entry(key)
        {
            Entry::Vacant(place) => drop(place.insert(object)),
            Entry::Occupied(mut place) => {
                let listed = object.listed || place.get().listed;
                if merit(&object) >= merit(place.get()) {
                    place.insert(object);
                }
                place.get_mut().listed = listed;
            }
        }
    }

    pub fn finish(mut self) -> (Evidence, Vec<Item>) {
        let evidence = &mut self.evidence;
        // What the render read settles what it read: other copies of the manifests may have changed since.
        if evidence
            .all(Side::Bootstrap, Kind::MACHINE_CONFIG)
            .any(|source| source.standing == Standing::Read)
        {
            let sources = evidence
                .objects
                .entry((Kind::MACHINE_CONFIG, Side::Bootstrap))
                .or_default();
            sources.retain(|_, source| source.standing != Standing::Manifest);
        }
        for settled in self.settled {
            bundles::apply(settled, evidence);
        }
        evidence
            .configs
            .sort_by(|a, b| (&a.name, a.origin, a.rank()).cmp(&(&b.name, b.origin, b.rank())));
        evidence.configs.dedup_by(|a: &mut Config, b| {
            (&a.name, a.origin, a.redacted) == (&b.name, b.origin, b.redacted)
        });
        evidence.mentions.sort();
        evidence.mentions.dedup();
        // Nodes, pools and the ClusterOperator are read for the error's wording here, so that checks deal in names.
        for object in evidence
            .objects
            .values_mut()
            .flat_map(|objects| objects.values_mut())
        {
            let conditions = object
                .value
                .list("status.conditions")
                .iter()
                .filter(|condition| condition["status"] == "True");
            let said: Vec<_> = conditions
                .map(|condition| condition.text("message"))
                .chain([object.annotation("reason")])
                .collect();
            object.complaints = mentions::in_text(&said.join("\n")).into_iter().collect();
        }
        let now = Timestamp::now();
        let created = evidence
            .objects
            .values()
            .flatten()
            .filter_map(|(_, object)| object.value.text("metadata.creationTimestamp").parse().ok());
        evidence.gathered = match self
            .stated_times
            .iter()
            .min()
            .zip(self.stated_times.iter().max())
        {
            Some((earliest, latest)) => (*earliest, *latest),
            None => (created.max().unwrap_or(now), now),
        };
        (self.evidence, self.kept)
    }
}

/// Orders copies of one object: what the render read, then the newer, then the less redacted.
fn merit(object: &Object) -> (Standing, u64, u8) {
    let text = object.value.to_string();
    let withheld = object
        .value
        .members("data")
        .any(|(key, _)| object.data_text(key).is_none());
    let clarity = match () {
        () if withheld
            || text.contains(masks::SANITIZED)
            || text.contains("\"files\":null")
            || masks::has_foreign_mask(&text) =>
        {
            0
        }
        () if masks::stand_in_pattern().is_match(&text) => 1,
        () => 2,
    };
    (
        object.standing,
        object
            .value
            .text("metadata.resourceVersion")
            .parse()
            .unwrap_or(0),
        clarity,
    )
}
