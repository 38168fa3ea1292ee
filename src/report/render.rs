//! The report of `render`.

use super::outline::{Block, Outline, Report, Section, Tone};
use super::parts;
use super::phrase::Phrase;
use crate::diagnosis::Mode;
use crate::render::{Render, RenderOutcome};

impl Report for Render {
    fn outline(&self) -> Outline {
        let tone = match self.outcome {
            RenderOutcome::Renders => Tone::Good,
            RenderOutcome::Unknown => Tone::Doubtful,
            RenderOutcome::RenderFails => Tone::Bad,
        };
        let mut outline = Outline::new(tone, self.outcome, &self.summary);
        outline.cluster = self.cluster.clone();
        if self.outcome != RenderOutcome::RenderFails {
            let rows = self.pools.iter().map(|pool| {
                let config = pool.config.as_ref();
                let config = config.map_or(Phrase::words("unknown"), Phrase::name);
                vec![Phrase::name(&pool.name), config]
            });
            let table = Block::table(&["pool", "config"], rows);
            outline.lead.push(Section::new("Pools").with(table));
        }
        let findings = parts::findings(&self.findings, Mode::Install.labels());
        outline.lead.extend(findings);
        outline.annotations = self.findings.clone();
        outline
    }
}
