//! A folder with only the user's manifests: an agent install's, or a repository's.

use regex::regex;

use super::findings::{Fault, Findings};
use super::folder::{Folder, Stage};
use super::view::{Fixed, Seen, View};
use mco::kind::Kind;

/// Takes out the objects of which the installer will write its own. Without those, neither view of them is known.
pub fn set_aside(
    folder: &Folder,
    bootstrap: &mut View,
    cluster: &mut View,
    findings: &mut Findings,
) {
    let mut aside = Vec::new();
    for seen in cluster.iter() {
        let Some(file) = installers_file(seen, folder.stage) else {
            continue;
        };
        let namesake = folder.manifests.get(&file);
        if namesake.is_some_and(|manifest| manifest.path == seen.place.path) {
            continue;
        }
        let mut summary = format!(
            "The installer may write {} too, as {file}, and bootstrap and the cluster may then each take another.",
            seen.id
        );
        if folder.stage == Stage::Agent {
            summary += " The agent-based installer adds a number to each of your files' names, so none replaces one of its own.";
        }
        let remedy = "Make this setting in install-config.yaml, and delete the file.";
        findings.doubt(Fault::new("doubled-name", &seen.place, summary, remedy));
        aside.push(seen.id.clone());
    }
    bootstrap.retain(|seen| !aside.contains(&seen.id));
    cluster.retain(|seen| !aside.contains(&seen.id));
}

/// A repository may keep the installer's own configs, under any name. An agent install gets them anew in any case.
fn installers_file(seen: &Seen, stage: Stage) -> Option<String> {
    let its_configs = regex!(r"\A99-(master|worker|arbiter)-(ssh|fips|disable-hyperthreading)\z");
    let file = match (seen.id.kind, seen.id.name.as_str(), stage) {
        (Kind::MACHINE_CONFIG, name, Stage::Agent) if its_configs.is_match(name) => {
            return Some(format!("99_openshift-machineconfig_{name}.yaml"));
        }
        (Kind::IMAGE_DIGEST_MIRROR_SET, "image-digest-mirror", Stage::Agent) => {
            "image-digest-mirror-set.yaml"
        }
        (Kind::FEATURE_GATE, "cluster", _) => "99_feature-gate.yaml",
        (Kind::OS_IMAGE_STREAM, "cluster", _) => "99_osimagestream.yaml",
        _ => Fixed::find(&seen.id)?.file,
    };
    Some(file.to_owned())
}
