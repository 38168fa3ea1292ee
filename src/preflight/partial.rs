//! A folder with only the user's manifests: an agent install's, or a repository's.

use super::findings::{Fault, Findings};
use super::view::{Fixed, Seen, View};
use crate::mco::kind::Kind;

const FEATURE_GATE_FILE: &str = "99_feature-gate.yaml";

/// Takes out the objects of which the installer will write its own. Without those, neither view of them is known.
pub fn set_aside(bootstrap: &mut View, cluster: &mut View, findings: &mut Findings) {
    let mut aside = Vec::new();
    for seen in cluster.iter() {
        let Some(file) = installers_file(seen) else {
            continue;
        };
        if seen.place.path.rsplit('/').next() == Some(file) {
            continue;
        }
        let summary = format!(
            "The installer writes {} too, as {file}, and bootstrap and the cluster may then each take another.",
            seen.id
        );
        let remedy = "Make this setting in install-config.yaml, and delete the file.";
        findings.doubt(Fault::new("doubled-name", &seen.place, summary, remedy));
        aside.push(seen.id.clone());
    }
    bootstrap.retain(|seen| !aside.contains(&seen.id));
    cluster.retain(|seen| !aside.contains(&seen.id));
}

fn installers_file(seen: &Seen) -> Option<&'static str> {
    if seen.id.kind == Kind::FEATURE_GATE && seen.id.name == "cluster" {
        return Some(FEATURE_GATE_FILE);
    }
    Fixed::find(&seen.id).map(|fixed| fixed.file)
}
