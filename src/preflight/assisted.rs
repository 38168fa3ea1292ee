//! What the assisted installer's service refuses to take (`internal/manifests` of assisted-service). An agent install
//! runs that service on the rendezvous host, and registers each manifest with it.

use super::findings::{Fault, Findings, Outcome};
use super::folder::{Folder, Stage};
use common::limits::MIB;

pub fn check(folder: &Folder, findings: &mut Findings) {
    for (name, manifest) in &folder.manifests {
        let (why, remedy) = if name.contains(' ') {
            ("its name has a space", "Rename it.")
        } else if name.starts_with('.') {
            ("its name starts with a dot", "Rename it, or delete it.")
        } else if manifest.size > MIB {
            (
                "it is larger than 1 MiB",
                "Compress its files with gzip, or deliver the large ones in an image.",
            )
        } else {
            continue;
        };
        let fault = |summary| Fault::new("refused-file", &manifest.place(0), summary, remedy);
        match folder.stage {
            Stage::Agent => findings.fail(
                Outcome::CreationFails,
                fault(format!(
                    "The rendezvous host refuses this manifest, and the install never starts: {why}."
                )),
            ),
            Stage::Repository => findings.warn(fault(format!(
                "The assisted and the agent-based installer refuse this manifest: {why}."
            ))),
            Stage::Whole | Stage::Consumed => {}
        }
    }
}
