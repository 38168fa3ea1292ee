//! Puts the facts of all inputs together, keeping the best copy of each thing.

use std::collections::BTreeSet;
use std::collections::btree_map::Entry;

use jiff::Timestamp;

use super::damage::DamagedPaths;
use super::facts::{FileFact, ParsedFile};
use super::layouts::{self, Role};
use super::walk::Member;
use super::{bundles, copies, disks, identity, layered, lists, objects, templates};
use crate::evidence::{Config, Evidence, Input, Object, Origin, Provenance, Settled, Side};
use crate::paste::Paste;
use gather::bundle::{self, Content, Item, Manifest};
use mco::api::Resource;
use mco::kind::Kind;
use mco::name;

#[derive(Default)]
pub struct Assembly {
    evidence: Evidence,
    settled: Vec<Settled>,
    /// When collectors say that they ran.
    stated_times: Vec<Timestamp>,
    /// The files that came in a bundle, by their shown paths.
    bundled: BTreeSet<String>,
    /// The input that is being added is one file, which a bundle keeps under its plain name.
    is_lone_file: bool,
    /// The layered images that nodes got at first boot.
    layered_images: BTreeSet<String>,
    kept: Vec<Item>,
}

impl Assembly {
    pub fn add(&mut self, path: String, is_folder: bool, mut parsed: Vec<ParsedFile>) {
        self.is_lone_file =
            matches!(parsed.as_slice(), [only] if layouts::folder_of(&only.member.path).is_empty());
        lists::join_own_files(&mut parsed);
        let check = bundles::check(&parsed);
        let mut damaged = check.damaged;
        let mut input = Input {
            path,
            is_folder,
            layouts: check.layouts,
            warnings: check.warnings,
            ..Input::default()
        };
        self.evidence.not_collected.extend(check.not_collected);
        parsed.extend(check.links.into_iter().map(|member| ParsedFile {
            member,
            sha256: None,
            facts: Vec::new(),
            warning: None,
        }));
        let on_disks = disks::collect(&mut parsed, &mut damaged, &mut input, &mut self.evidence);
        let of_templates = templates::collect(&parsed, &damaged, &mut input, &mut self.evidence);
        self.evidence
            .lists
            .extend(lists::in_input(&parsed, &damaged));
        self.note_damage(&damaged, &input);

        let mut facts = parsed.iter().flat_map(|parsed| &parsed.facts);
        let obfuscated = facts.any(|fact| matches!(fact, FileFact::Obfuscated));
        if obfuscated {
            input.layouts.push("obfuscated by must-gather-clean".into());
        }
        for ParsedFile {
            member,
            facts,
            warning,
            ..
        } in parsed
        {
            if let Some(warning) = warning {
                input.warnings.push(format!("{}: {warning}", member.shown));
            }
            if !facts.is_empty() {
                input.layouts.extend(member.claim.layout.map(str::to_owned));
            }
            if check.roots.iter().any(|root| member.path.starts_with(root)) {
                self.bundled.insert(member.shown.clone());
            }
            let is_evidence =
                |fact: &FileFact| !matches!(fact, FileFact::Manifest(_) | FileFact::Settled(_));
            let is_managed = on_disks.contains(&member.path);
            let was_used =
                is_managed || of_templates.contains(&member.path) || facts.iter().any(is_evidence);
            for fact in facts {
                // A node's files are counted together, as its disk.
                if !matches!(member.claim.role, Role::Host { .. }) {
                    count(&fact, &mut input);
                }
                if !obfuscated {
                    self.identify(&fact, &member);
                }
                self.fact(fact, &member.shown);
            }
            if was_used {
                self.keep(member, is_managed, &input);
            }
        }
        input.layouts.sort();
        input.layouts.dedup();
        self.evidence.inputs.push(input);
    }

    /// A bundle records each damaged path as a failed item, so that an incomplete list is still known to be incomplete.
    fn note_damage(&mut self, damaged: &DamagedPaths, input: &Input) {
        for file in damaged.iter() {
            self.evidence.damage.push(file.damage());
            let content = Content::Failed("it could not be read to its end".into());
            self.keep_item(&file.path, content, false, input);
        }
    }

    fn keep(&mut self, member: Member, managed: bool, input: &Input) {
        if !matches!(member.content, Content::File { .. } | Content::Link(_)) {
            return;
        }
        // Nobody names a file inside a bundle, so its path must give it the same role as before.
        let changes_role = layouts::claim(&member.path, false).role != member.claim.role;
        let path = if member.named && changes_role {
            "/saved.txt".to_owned()
        } else {
            member.path
        };
        self.keep_item(&path, member.content, managed, input);
    }

    fn keep_item(&mut self, path: &str, content: Content, managed: bool, input: &Input) {
        let number = self.evidence.inputs.len() + 1;
        let path = if self.is_lone_file {
            layouts::file_name(path)
        } else {
            path
        };
        self.kept.push(Item {
            path: format!("{}{number}/{}", bundles::INPUTS, bundle::confined(path)),
            source: layouts::file_name(input.path.trim_end_matches('/')).to_owned(),
            managed,
            content,
        });
    }

    fn fact(&mut self, fact: FileFact, file: &str) {
        let evidence = &mut self.evidence;
        match fact {
            FileFact::Object(object) => self.object(object),
            FileFact::Config(config) => evidence.configs.push(config),
            FileFact::Token(token) => evidence.tokens.push(token),
            FileFact::Ignition(config) => evidence.ignitions.push((file.to_owned(), config)),
            FileFact::Pointer(config) => evidence.pointers.push((file.to_owned(), config)),
            FileFact::Pasted(paste) => self.pasted(paste, file),
            FileFact::Settled(settled) => self.settled.push(settled),
            FileFact::Gathered(time) => self.stated_times.push(time),
            FileFact::Manifest(manifest) => self.stated_times.extend(times_of(manifest)),
            FileFact::LayeredImage(image) => drop(self.layered_images.insert(image)),
            FileFact::List(_)
            | FileFact::InOwnFiles(_)
            | FileFact::Node(_)
            | FileFact::Obfuscated => {}
        }
    }

    fn pasted(&mut self, paste: Paste, file: &str) {
        self.evidence.messages.extend(paste.messages);
        let of_file = |line| (file.to_owned(), line);
        let boot_lines = paste.boot_lines.into_iter().map(of_file);
        self.evidence.boot_lines.extend(boot_lines);
        self.evidence.listings.extend(paste.listings);
        for value in paste.objects {
            if let Some(object) = objects::pasted(value, file) {
                self.object(object);
            }
        }
    }

    fn identify(&mut self, fact: &FileFact, member: &Member) {
        for (what, value) in identity::of(fact, &member.claim.role) {
            let values = self.evidence.identities.entry(what).or_default();
            values
                .entry(value.to_owned())
                .or_insert(member.shown.clone());
        }
    }

    fn object(&mut self, object: Object) {
        let key = (object.namespace().to_owned(), object.name().to_owned());
        let of_kind = self.evidence.objects.entry((object.kind, object.side));
        match of_kind.or_default().entry(key) {
            Entry::Vacant(entry) => {
                entry.insert(object);
            }
            Entry::Occupied(entry) => copies::keep_best(entry.into_mut(), object, &self.bundled),
        }
    }

    pub fn finish(mut self) -> (Evidence, Vec<Item>) {
        let evidence = &mut self.evidence;
        // Trust the files that the render read: other copies of the manifests may have changed since.
        if evidence
            .all(Side::Bootstrap, Kind::MACHINE_CONFIG)
            .any(|source| source.provenance == Provenance::Read)
        {
            let sources = evidence
                .objects
                .entry((Kind::MACHINE_CONFIG, Side::Bootstrap))
                .or_default();
            sources.retain(|_, source| source.provenance != Provenance::Manifest);
        }
        let verified: Vec<_> = self
            .settled
            .into_iter()
            .flat_map(|settled| bundles::apply(settled, evidence))
            .collect();
        layered::put_own_images_back(evidence, &verified, &self.layered_images);
        evidence
            .configs
            .sort_by(|a, b| (&a.name, a.origin, a.rank()).cmp(&(&b.name, b.origin, b.rank())));
        evidence.configs.dedup_by(|a: &mut Config, b| {
            (&a.name, a.origin, a.redacted) == (&b.name, b.origin, b.redacted)
        });
        evidence.messages.sort();
        evidence.messages.dedup();
        let now = Timestamp::now();
        let created = evidence
            .objects
            .values()
            .flatten()
            .filter_map(|(_, object)| object.value.created().parse().ok());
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

fn times_of(manifest: Manifest) -> impl Iterator<Item = Timestamp> {
    let times = match manifest.converted {
        Some(converted) => converted.gathered.to_vec(),
        None => vec![manifest.created],
    };
    times.into_iter().filter_map(|time| time.parse().ok())
}

/// Adds a fact to what the report says was found in an input.
fn count(fact: &FileFact, input: &mut Input) {
    let side = |is_cluster| if is_cluster { "cluster" } else { "bootstrap" };
    let mut add = |what: &str, number: usize| {
        if number > 0 {
            *input.found.entry(what.to_owned()).or_default() += number;
        }
    };
    match fact {
        FileFact::Object(object) => {
            let side = side(object.side == Side::Cluster);
            // Two kinds are called Node, and two Network.
            let kind = match object.kind {
                Kind::NODE_CONFIG => "NodeConfig",
                Kind::NETWORK_OPERATOR => "NetworkOperator",
                other => other.name,
            };
            add(&format!("{kind} ({side})"), 1);
        }
        FileFact::Config(config) => {
            let side = side(config.origin == Origin::Cluster);
            add(&format!("rendered config ({side})"), 1);
        }
        FileFact::Token(_) => add("NodePool config", 1),
        FileFact::Ignition(_) => add("Ignition config", 1),
        FileFact::Pointer(_) => add("pointer config", 1),
        FileFact::Pasted(paste) => {
            let in_messages = paste
                .messages
                .iter()
                .filter_map(|found| found.message.config());
            let rows = paste.listings.iter().flat_map(|table| &table.configs);
            let names = in_messages.chain(rows.map(|row| row.name.as_str()));
            let rendered: BTreeSet<_> =
                names.filter(|name| name::pool_of(name).is_some()).collect();
            add("rendered name in text", rendered.len());
            add("message in text", paste.messages.len());
            add("object in text", paste.objects.len());
            add("table of configs", paste.listings.len());
        }
        _ => {}
    }
}
