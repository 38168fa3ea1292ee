//! The contents of a report, independent of its format. A result builds an `Outline`, and a file in `formats/` prints it.
//!
//! Nothing here is escaped, cut or wrapped: the formats do that.

use serde::Serialize;

use super::phrase::Phrase;
use crate::diagnosis::{Cluster, Finding, Labels, Line};

/// The result of a subcommand. Its JSON is the serialized type; every other format comes from its outline.
pub trait Report: Serialize {
    fn outline(&self) -> Outline;
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub enum Tone {
    Good,
    Doubtful,
    Bad,
    #[default]
    Plain,
}

#[derive(Default)]
pub struct Outline {
    /// Opens the report, as far as it is known.
    pub cluster: Cluster,
    /// The answer in a word or a few, in lower case: "drift", "render fails".
    pub title: String,
    pub tone: Tone,
    /// The answer in a sentence or two.
    pub summary: Phrase,
    /// The most important part: why, and what to do.
    pub lead: Vec<Section>,
    pub body: Vec<Section>,
    /// For JUnit. Without any, the report is one case, whose outcome follows `tone`.
    pub cases: Vec<Case>,
    /// For GitHub and GitLab, which show each on its `file`: a path from the folder where bootdrift ran.
    pub annotations: Vec<Finding>,
}

impl Outline {
    pub fn new(tone: Tone, title: impl ToString, summary: impl Into<Phrase>) -> Self {
        Self {
            tone,
            title: title.to_string(),
            summary: summary.into(),
            ..Self::default()
        }
    }

    /// Without the sections that need `--verbose`, unless it was given.
    pub fn shown(mut self, verbose: bool) -> Self {
        for sections in [&mut self.lead, &mut self.body] {
            sections.retain(|section| verbose || !section.verbose);
        }
        self
    }

    /// "Cluster demo: OpenShift 4.20.3 on AWS", or as much of it as is known.
    pub fn cluster_line(&self) -> Option<String> {
        let Cluster {
            name,
            version,
            platform,
            ..
        } = &self.cluster;
        let software = match (version, platform) {
            (Some(version), Some(platform)) => {
                Some(format!("OpenShift {version}, platform {platform}"))
            }
            (Some(version), None) => Some(format!("OpenShift {version}")),
            (None, Some(platform)) => Some(format!("platform {platform}")),
            (None, None) => None,
        };
        match (name, software) {
            (Some(name), Some(software)) => Some(format!("Cluster {name}: {software}")),
            (Some(name), None) => Some(format!("Cluster {name}")),
            (None, Some(software)) => Some(format!("Cluster: {software}")),
            (None, None) => None,
        }
    }
}

/// A heading and the blocks under it. The heading reads `label: subject (aside)`; any of the three may be empty.
#[derive(Clone, Default)]
pub struct Section {
    pub label: String,
    /// The label's colour.
    pub tone: Tone,
    /// A name, a path or the like, shown as it is.
    pub subject: String,
    pub aside: String,
    /// It is for reference. A format that can collapse it does so.
    pub folded: bool,
    /// It is shown only with `--verbose`. Only for a section of `Outline::lead` or `Outline::body`.
    pub verbose: bool,
    pub blocks: Vec<Block>,
}

impl Section {
    pub fn new(label: impl ToString) -> Self {
        Self {
            label: label.to_string(),
            ..Self::default()
        }
    }

    pub fn tone(self, tone: Tone) -> Self {
        Self { tone, ..self }
    }

    pub fn subject(self, subject: impl ToString) -> Self {
        let subject = subject.to_string();
        Self { subject, ..self }
    }

    pub fn aside(self, aside: impl ToString) -> Self {
        let aside = aside.to_string();
        Self { aside, ..self }
    }

    pub fn folded(self) -> Self {
        Self {
            folded: true,
            ..self
        }
    }

    pub fn verbose(self) -> Self {
        Self {
            verbose: true,
            ..self
        }
    }

    /// Adds the block, unless it is empty. Facts that follow facts join them.
    pub fn with(mut self, block: Block) -> Self {
        match (self.blocks.last_mut(), block) {
            (_, block) if block.is_empty() => {}
            (Some(Block::Facts(facts)), Block::Facts(more)) => facts.extend(more),
            (_, block) => self.blocks.push(block),
        }
        self
    }

    /// None if it has no blocks.
    pub fn unless_empty(self) -> Option<Self> {
        (!self.blocks.is_empty()).then_some(self)
    }
}

#[derive(Clone)]
pub enum Block {
    Paragraph(Phrase),
    List(Vec<Phrase>),
    /// Values, each with a label of a word or two.
    Facts(Vec<(String, Phrase)>),
    Table {
        header: Vec<&'static str>,
        rows: Vec<Vec<Phrase>>,
    },
    Diff {
        sides: Labels,
        lines: Vec<Line>,
    },
    /// To paste into a shell, so never wrapped, indented or cut. One may span several lines.
    Commands(Vec<String>),
    /// Sections of one kind, such as changes or findings. The HTML page filters them.
    Items(Vec<Section>),
    /// Events in order. Each one's label is its time.
    Timeline(Vec<Section>),
    /// Labelled steps from a cause to its effect. Only the HTML page draws it: it repeats what is said elsewhere.
    Chain(Vec<(&'static str, String)>),
}

impl Block {
    pub fn paragraph(text: impl Into<Phrase>) -> Self {
        Self::Paragraph(text.into())
    }

    pub fn list(items: impl IntoIterator<Item = impl Into<Phrase>>) -> Self {
        Self::List(items.into_iter().map(Into::into).collect())
    }

    /// Facts with an empty value are left out.
    pub fn facts(facts: impl IntoIterator<Item = (impl ToString, impl Into<Phrase>)>) -> Self {
        let facts = facts
            .into_iter()
            .map(|(label, value)| (label.to_string(), value.into()));
        Self::Facts(facts.filter(|(_, value)| !value.is_empty()).collect())
    }

    /// The header is in lower case.
    pub fn table(header: &[&'static str], rows: impl IntoIterator<Item = Vec<Phrase>>) -> Self {
        Self::Table {
            header: header.to_vec(),
            rows: rows.into_iter().collect(),
        }
    }

    pub fn diff(sides: Labels, lines: &[Line]) -> Self {
        let lines = lines.to_vec();
        Self::Diff { sides, lines }
    }

    fn is_empty(&self) -> bool {
        match self {
            Self::Paragraph(text) => text.is_empty(),
            Self::List(items) => items.is_empty(),
            Self::Facts(facts) => facts.is_empty(),
            Self::Table { rows, .. } => rows.is_empty(),
            Self::Diff { lines, .. } => lines.is_empty(),
            Self::Commands(commands) => commands.is_empty(),
            Self::Items(sections) | Self::Timeline(sections) => sections.is_empty(),
            Self::Chain(links) => links.is_empty(),
        }
    }
}

/// A JUnit test case. `Bad` fails, `Doubtful` is skipped, and the other tones pass.
pub struct Case {
    pub name: String,
    pub tone: Tone,
    /// One line.
    pub message: String,
    pub details: Vec<Section>,
}
