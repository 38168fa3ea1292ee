//! What the walk hands to the parsers.

use std::fs::File;
use std::io;

use super::place::{Member, Place};
use crate::intake::mentions;
use gather::bundle::Content;

pub enum Job {
    Read(Member),
    /// A plain log on disk. Any thread can search it, while the walk goes on.
    Log(Log),
}

pub struct Log {
    pub(super) place: Place,
    pub(super) file: File,
}

impl Job {
    pub fn into_member(self) -> Member {
        match self {
            Self::Read(member) => member,
            Self::Log(Log { place, mut file }) => {
                let mode = place.mode;
                place.member(match mentions::excerpts(&mut file) {
                    Ok(bytes) => Content::File { bytes, mode },
                    Err(error) => failure(&error),
                })
            }
        }
    }
}

pub fn failure(error: &io::Error) -> Content {
    let is_cut = error.kind() == io::ErrorKind::UnexpectedEof
        || error.to_string().contains("unexpected EOF");
    Content::Failed(if is_cut {
        "cut short".into()
    } else {
        error.to_string()
    })
}
