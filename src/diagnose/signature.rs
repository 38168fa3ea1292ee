//! One line that names a kind of failure.

use crate::diagnosis::Diagnosis;

pub fn signed(diagnosis: Diagnosis) -> Diagnosis {
    Diagnosis {
        signature: diagnosis.verdict.to_string(),
        ..diagnosis
    }
}
