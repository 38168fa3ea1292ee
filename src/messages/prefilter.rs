//! A fast test that fails for nearly every line of a log.

use std::sync::LazyLock;

use aho_corasick::AhoCorasick;

/// Each phrase that counts outside a reason contains one of these, and so does each table.
#[rustfmt::skip]
const KEYWORDS: &[&str] = &[
    "rendered-", "egraded", "cilable", "iliation failed", "mismatch for", "machine-config", "achineconfig", "MachineConfig", "on-disk",
    "o drain", "drain exceeded", "drain complete", "drain took", "Drain failed", "Draining", " cordon", "uncordon",
    "evicting", "is reporting", "upgrade failure", "not stat file", "expected ",
    "validation: ", "section contains", "FIPS flag", "KubeletConfig", "elet config", "invalid ", "g for req",
    "Ignition config", "extension", "OS image", "date OS", "rpm-ostree", "for pool", "is not valid", "ControllerConfigTo",
    "manage node", "bootstrap mode", "bootstrap manifests", "MCC[BOOTSTRAP]", "bootkube", "some manifests", "initiating reboot",
    "ctrcfg key", "run pivot", "custom roles", "is paused and", "g. Status", "not progressed", "not fetch config",
    "completion annotation", "desired config", "Completing ", "Install complete", "refusing to serve", "GET result", "DEGRADED", "SchedulingDisabled",
];

/// It misses a phrase that was wrapped.
pub fn may_matter(text: &[u8]) -> bool {
    static SEARCH: LazyLock<AhoCorasick> =
        LazyLock::new(|| AhoCorasick::new(KEYWORDS).expect("the keywords are few and short"));
    SEARCH.is_match(text)
}
