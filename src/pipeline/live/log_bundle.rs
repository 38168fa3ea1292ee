//! The installer's log bundle, which a single node keeps of the time when it was its own bootstrap host.

use crate::bundle::{Bundle, Content, Item};
use crate::{gather, intake};

const NAME: &str = "/log-bundle-bootstrap.tar.gz";
/// Where it has bootstrap's side. The rest is journals, and lists from before the cluster rendered anything.
const FOLDERS: [&str; 2] = ["/rendered-assets/", "/mcs/"];

/// Replaces each such archive with the files in it that a diagnosis reads. One that gives none is left as it is.
pub fn unpack(bundle: &mut Bundle) {
    let mut unpacked = Vec::new();
    for archive in &mut bundle.items {
        if !archive.path.ends_with(NAME) || archive.content.bytes().is_none() {
            continue;
        }
        let members = members_of(archive);
        if !members.is_empty() {
            archive.content = Content::NotThere("bootstrap's side of it is unpacked here".into());
            unpacked.extend(members);
        }
    }
    bundle.items.extend(unpacked);
}

fn members_of(archive: &Item) -> Vec<Item> {
    let alone = Bundle {
        items: vec![archive.clone()],
        ..gather::nothing()
    };
    let Ok((_, kept)) = intake::read_with(&[], Some(&alone), true) else {
        return Vec::new();
    };
    let folder = archive.path.trim_end_matches(".tar.gz");
    let moved = |member: Item| {
        let (_, inside) = member.path.split_once(NAME)?;
        FOLDERS.iter().find(|wanted| inside.contains(*wanted))?;
        Some(Item {
            path: format!("{folder}{inside}"),
            source: archive.source.clone(),
            ..member
        })
    };
    kept.into_iter().filter_map(moved).collect()
}
