//! What a diagnosis opens with: the verdict on drift, or else the worst finding.

use crate::diagnosis::{Diagnosis, Finding, Mode, Pool, Severity, Verdict};
use crate::messages::Fault;

/// Every install that is stuck on drift shows these. The verdict says more than they do.
const SIGNS_OF_DRIFT: [Fault; 4] = [
    Fault::MissingConfig,
    Fault::ConfigServer,
    Fault::PoolDegraded,
    Fault::Operator,
];

/// The finding that opens the report. Without one, the verdict does.
pub fn finding(diagnosis: &Diagnosis) -> Option<&Finding> {
    if diagnosis.verdict == Verdict::Drift {
        return None;
    }
    let pools = || diagnosis.pools.iter();
    if diagnosis.has_error() {
        let mut errors = diagnosis.errors();
        return errors.find(|error| !pools().any(|pool| may_be_drift_of(error, pool)));
    }
    if pools().any(|pool| is_in_question(pool) || pool.mode == Mode::Compare) {
        return None;
    }
    let mut findings = diagnosis.findings.iter();
    findings.find(|finding| finding.severity == Severity::Warning)
}

fn may_be_drift_of(error: &Finding, pool: &Pool) -> bool {
    let is_a_sign = SIGNS_OF_DRIFT
        .iter()
        .any(|sign| sign.class() == error.class);
    let mut words = error.subject.split([' ', ',', ')']);
    let names_the_pool = words.any(|word| word == pool.name);
    is_a_sign && ((names_the_pool && is_undecided(pool)) || is_in_question(pool))
}

fn is_undecided(pool: &Pool) -> bool {
    pool.decisive && pool.verdict == Verdict::Inconclusive
}

/// Whether the input suggests drift for a pool, but is not enough for a verdict.
pub fn is_in_question(pool: &Pool) -> bool {
    is_undecided(pool) && (pool.bootstrap.name.is_some() || !pool.stuck_nodes().is_empty())
}
