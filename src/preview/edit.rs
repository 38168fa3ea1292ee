//! What happens to each object and file of a request.

use serde::Serialize;

use mco::draft::Draft;
use mco::reach::Judgement;

/// One object of the request, and what happens to it.
#[derive(Serialize)]
pub struct Edit<T = String> {
    /// `Kind/name`.
    pub object: T,
    pub outcome: EditOutcome,
    pub file: Option<T>,
    /// Where the object starts in that file.
    pub line: Option<usize>,
    pub judgement: Judgement,
    /// Why it is not judged, as a clause that follows its name.
    pub reason: Option<T>,
}

impl Edit<Draft> {
    pub fn redact(self, text: &dyn Fn(Draft) -> String) -> Edit {
        Edit {
            object: text(self.object),
            outcome: self.outcome,
            file: self.file.map(text),
            line: self.line,
            judgement: self.judgement,
            reason: self.reason.map(text),
        }
    }
}

#[derive(Serialize)]
pub struct FileOutcome<T = String> {
    pub file: T,
    pub judgement: Judgement,
    pub reason: Option<T>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum EditOutcome {
    Created,
    Configured,
    Unchanged,
    Deleted,
    /// The API server refuses it.
    Rejected,
    /// A controller owns it, and reverts the change.
    Reverted,
    /// It is known not to reach a node.
    Unrelated,
    /// It may generate MachineConfigs in a way that bootdrift cannot predict.
    Indirect,
    /// It could reach a node in some other way.
    NotJudged,
}

impl EditOutcome {
    pub(super) fn judgement(self) -> Judgement {
        match self {
            Self::Unrelated => Judgement::Unrelated,
            Self::Indirect | Self::NotJudged => Judgement::NotJudged,
            _ => Judgement::Judged,
        }
    }
}
