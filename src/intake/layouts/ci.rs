//! OpenShift CI's `gather-extra`, and the lists with the same names in the installer's log bundle.

use super::{LayoutClaim, Role, claimed, file_name};

pub fn claim(path: &str) -> Option<LayoutClaim> {
    let (folder, _) = path.rsplit_once('/')?;
    let lists = [
        "machineconfigs.json",
        "machineconfigpools.json",
        "nodes.json",
        "config-resources.json",
    ];
    let layout = match file_name(folder) {
        "resources" => "installer log bundle",
        _ if folder.contains("/gather-extra") => "CI gather-extra",
        _ => return None,
    };
    if lists.contains(&file_name(path)) {
        claimed(layout, Role::CLUSTER)
    } else {
        None
    }
}
