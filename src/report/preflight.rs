//! The report of `preflight`.

use super::outline::{Block, Case, Outline, Report, Section, Tone};
use super::parts;
use super::phrase::Phrase;
use crate::diagnosis::Mode;
use crate::preflight::{Forecast, Outcome};

impl Report for Forecast {
    fn outline(&self) -> Outline {
        let tone = match self.outcome {
            Outcome::Installs => Tone::Good,
            Outcome::Unknown => Tone::Doubtful,
            Outcome::Drifts | Outcome::CreationFails | Outcome::RenderFails => Tone::Bad,
        };
        let sides = Mode::Install.labels();
        let mut outline = Outline::new(tone, self.outcome, &self.summary);
        outline.cluster = self.cluster.clone();
        outline.lead.extend(parts::findings(&self.findings, sides));
        let source = self.release_from.as_deref().unwrap_or_default();
        let facts = [
            ("manifests", Phrase::words(self.manifests)),
            ("release from", Phrase::name(source)),
        ];
        outline
            .body
            .push(Section::new("Read").folded().with(Block::facts(facts)));
        let case = parts::findings_case("preflight", &self.findings, sides);
        outline.cases.push(match self.outcome {
            Outcome::Unknown => Case {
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
