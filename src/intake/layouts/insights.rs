//! An Insights archive. Its objects may have no `kind` and no `uid`.

use super::{LayoutClaim, Role, claimed};
use crate::evidence::{Provenance, Side};
use mco::kind::Kind;

pub fn claim(path: &str) -> Option<LayoutClaim> {
    let (folder, _) = path.strip_suffix(".json")?.rsplit_once('/')?;
    let kinds = [
        ("/config/machineconfigs", Kind::MACHINE_CONFIG),
        ("/config/machineconfigpools", Kind::POOL),
        ("/config/node", Kind::NODE),
    ];
    let (_, kind) = kinds.into_iter().find(|(end, _)| folder.ends_with(end))?;
    claimed(
        "Insights",
        Role::Objects {
            side: Side::Cluster,
            provenance: Provenance::Read,
            kind: Some(kind),
        },
    )
}
