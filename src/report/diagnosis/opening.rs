//! What a diagnosis opens with: the verdict on drift, or else the worst finding.

use crate::diagnosis::{Diagnosis, Finding, Mode, Pool, Severity, Verdict};
use crate::messages::Fault;

/// What every install that is stuck on drift shows. These say less than the verdict does.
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
    let of = |severity| {
        let findings = diagnosis.findings.iter();
        findings.filter(move |finding| finding.severity == severity)
    };
    let has = |is_so: fn(&Pool) -> bool| diagnosis.pools.iter().any(is_so);
    if diagnosis.has_error() {
        let may_be_drift = |error| {
            diagnosis
                .pools
                .iter()
                .any(|pool| may_be_drift_of(error, pool))
        };
        return of(Severity::Error).find(|error| !may_be_drift(*error));
    }
    let is_the_question = has(is_in_question) || has(|pool| pool.mode == Mode::Compare);
    of(Severity::Warning).next().filter(|_| !is_the_question)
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

/// Whether the evidence raises the question of drift for a pool, and does not answer it.
pub fn is_in_question(pool: &Pool) -> bool {
    is_undecided(pool) && (pool.bootstrap.name.is_some() || !pool.stuck_nodes().is_empty())
}
