//! The installer's log bundle, its install directory, and their copy under `/opt/openshift`.

use super::{HostFile, LayoutClaim, Role, after, claimed, file_name, is_manifest_name, unclaimed};
use crate::evidence::{Provenance, Side};
use gather::install_dir::state;

pub fn claim(path: &str) -> Option<LayoutClaim> {
    let layout = if path.contains("/rendered-assets/") {
        "installer log bundle"
    } else {
        "installer manifests"
    };
    if let Some(rest) =
        after(path, "/rendered-assets/openshift/").or_else(|| after(path, "/opt/openshift/"))
    {
        let host = |file: String| Role::Host {
            root: String::new(),
            file: HostFile::Bootstrap(file),
        };
        let role = match rest.split('/').collect::<Vec<_>>().as_slice() {
            ["manifests" | "openshift", _]
            | ["mco-bootstrap", "manifests", _]
            | ["mco-bootstrap", "bootstrap", "manifests", _]
                if is_manifest_name(path) =>
            {
                Role::objects(Side::Bootstrap, Provenance::Manifest)
            }
            ["mco-bootstrap", _, below @ ..]
                if matches!(below, ["manifests" | "static-pod-resources", _, ..]) =>
            {
                host(format!("/etc/kubernetes/{}", below.join("/")))
            }
            ["tls", "machine-config-server.crt"] => host("/etc/ssl/mcs/tls.crt".into()),
            _ if file_name(path) == "image-references" => Role::Unknown,
            [first, ..]
                if path.contains("/rendered-assets/")
                    || first.ends_with("-bootstrap")
                    || matches!(*first, "tls" | "auth") =>
            {
                Role::Skip
            }
            _ => return None,
        };
        return claimed(layout, role);
    }
    if file_name(path) == state::NAME {
        return claimed(layout, Role::Unknown);
    }
    // Cluster API's objects repeat the manifests, and contain every key of the install.
    let folders = ["/.clusterapi_output/", "/cluster-api/"];
    let private = folders.iter().any(|folder| path.contains(folder));
    private.then(|| unclaimed(Role::Skip))
}
