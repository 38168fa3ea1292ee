//! A folder with only the user's manifests: an agent install's, or a repository's.

use regex::regex;

use super::findings::{Findings, Issue};
use super::folder::{Folder, FolderKind};
use super::view::{FixedFile, Seen, View};
use mco::draft::{draft, quote};
use mco::kind::Kind;

/// Removes the objects that the installer will also write. Without its copies, neither view of them is known.
pub fn remove_installers_objects(
    folder: &Folder,
    bootstrap: &mut View,
    cluster: &mut View,
    findings: &mut Findings,
) {
    let mut removed = Vec::new();
    for seen in cluster.iter() {
        let Some(file) = installers_file(seen, folder.kind) else {
            continue;
        };
        let same_name = folder.manifests.get(&file);
        if same_name.is_some_and(|manifest| manifest.path == seen.location.path) {
            continue;
        }
        let summary = draft!(
            "The installer may also write {}, as {}. Bootstrap and the cluster may then use different ones.",
            seen.id,
            quote(file)
        );
        let remedy = "Make this setting in install-config.yaml, and delete the file.";
        let mut issue = Issue::new("doubled-name", &seen.location, summary, remedy);
        if folder.kind == FolderKind::Agent {
            issue = issue.with_sentence("The Agent-based Installer adds a number to your file names, so your files never replace its own.".into());
        }
        findings.doubt(issue);
        removed.push(seen.id.clone());
    }
    bootstrap.retain(|seen| !removed.contains(&seen.id));
    cluster.retain(|seen| !removed.contains(&seen.id));
}

/// A repository may keep the installer's own configs, under any name. An agent install always gets new ones.
fn installers_file(seen: &Seen, kind: FolderKind) -> Option<String> {
    let its_configs = regex!(r"\A99-(master|worker|arbiter)-(ssh|fips|disable-hyperthreading)\z");
    let file = match (seen.id.kind, seen.id.name.as_str(), kind) {
        (Kind::MACHINE_CONFIG, name, FolderKind::Agent | FolderKind::Assisted)
            if its_configs.is_match(name) =>
        {
            return Some(format!("99_openshift-machineconfig_{name}.yaml"));
        }
        (Kind::IMAGE_DIGEST_MIRROR_SET, "image-digest-mirror", FolderKind::Agent) => {
            "image-digest-mirror-set.yaml"
        }
        (Kind::FEATURE_GATE, "cluster", _) => "99_feature-gate.yaml",
        (Kind::OS_IMAGE_STREAM, "cluster", _) => "99_osimagestream.yaml",
        _ => FixedFile::find(&seen.id)?.file,
    };
    Some(file.to_owned())
}
