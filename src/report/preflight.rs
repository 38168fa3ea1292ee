//! The report of `preflight`.

use itertools::Itertools;

use super::outline::{Block, Case, Outline, Report, Section, Tone};
use super::parts;
use super::phrase::Phrase;
use crate::diagnosis::Mode;
use crate::preflight::{InstallOutcome, Preflight};
use mco::reach::Judgement;

impl Report for Preflight {
    fn outline(&self) -> Outline {
        let tone = match self.outcome {
            InstallOutcome::Installs => Tone::Good,
            InstallOutcome::Unknown => Tone::Doubtful,
            InstallOutcome::Drifts
            | InstallOutcome::CreationFails
            | InstallOutcome::RenderFails => Tone::Bad,
        };
        let sides = Mode::Install.labels();
        let mut outline = Outline::new(tone, self.outcome, &self.summary);
        outline.cluster = self.cluster.clone();
        outline.lead.extend(parts::findings(&self.findings, sides));
        outline.lead.extend(self.names());
        outline.body.extend(self.changes());
        outline.body.push(self.read());
        let case = parts::findings_case("preflight", &self.findings, sides);
        outline.cases.push(match self.outcome {
            InstallOutcome::Unknown => Case {
                tone,
                message: self.summary.clone(),
                ..case
            },
            _ => case,
        });
        outline.annotations = self.findings.clone();
        outline
    }
}

impl Preflight {
    fn names(&self) -> Option<Section> {
        let name = |name: &Option<String>| name.as_ref().map_or("unknown".into(), Phrase::name);
        let facts = self.pools.iter().flat_map(|pool| {
            let sides = [("bootstrap", &pool.bootstrap), ("cluster", &pool.cluster)];
            sides.map(|(side, named)| (format!("{}, {side}", pool.name), name(&named.name)))
        });
        let section = Section::new("Rendered configs").with(Block::facts(facts));
        section.unless_empty()
    }

    fn changes(&self) -> impl Iterator<Item = Section> {
        let sides = Mode::Install.labels();
        self.pools.iter().filter_map(move |pool| {
            let changes = pool.changes.iter().map(|it| parts::change(it, sides, None));
            let section = Section::new("Changes").subject(&pool.name);
            section.with(Block::Items(changes.collect())).unless_empty()
        })
    }

    /// Objects are counted by kind. Each file or object with a reason gets a row.
    fn read(&self) -> Section {
        let source = self.release_from.as_deref().unwrap_or_default();
        let facts = [
            ("manifests", Phrase::words(self.manifests)),
            ("release from", Phrase::name(source)),
        ];
        let judgements = [
            Judgement::Judged,
            Judgement::Unrelated,
            Judgement::NotJudged,
        ];
        let kinds = judgements.map(|judgement| (judgement, Phrase::words(self.kinds(judgement))));
        let rows = self.files.iter().filter_map(|entry| {
            let reason = Phrase::words(entry.reason.as_ref()?);
            Some(vec![
                Phrase::name(&entry.file),
                Phrase::words(entry.judgement),
                reason,
            ])
        });
        Section::new("Read")
            .folded()
            .with(Block::facts(facts))
            .with(Block::facts(kinds))
            .with(Block::table(&["file", "judgement", "reason"], rows))
    }

    /// "Proxy (1), Secret (3)".
    fn kinds(&self, judgement: Judgement) -> String {
        let entries = self
            .files
            .iter()
            .filter(|entry| entry.judgement == judgement);
        let kinds = entries.filter_map(|entry| Some(entry.object.as_deref()?.split_once('/')?.0));
        let counted = kinds.sorted().dedup_with_count();
        counted
            .map(|(count, kind)| format!("{kind} ({count})"))
            .join(", ")
    }
}
