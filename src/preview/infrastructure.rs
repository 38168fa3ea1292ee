//! Users edit the addresses in Infrastructure's spec, and the render reads its status.

use crate::finding::Severity;
use crate::redact::DraftFinding;
use mco::draft::draft;
use mco::kind::{Kind, ObjectRef};
use mco::release::Release;
use mco::render::Objects;
use mco::vips;

/// Brings the status in `after` up to date. The finding says why the network operator would not.
pub fn follow(before: &Objects, after: &mut Objects, release: Release) -> Option<DraftFinding> {
    let kind = Kind::INFRASTRUCTURE;
    match vips::follow(before.only(kind)?, after.only(kind)?, release)? {
        Ok(followed) => {
            after.put(kind, followed);
            None
        }
        Err(why) => Some(DraftFinding::new(
            Severity::Error,
            "invalid",
            ObjectRef::new(kind, "cluster"),
            draft!("The network operator refuses the new addresses: {}.", why),
            "Keep the first entry of each list. Add only an address of the other IP family, and its machine network.",
        )),
    }
}
