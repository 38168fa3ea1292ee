//! The facts that can be read from one member of an input.

use jiff::Timestamp;
use serde_json::Value;

use super::walk::Member;
use crate::evidence::{CompleteList, Config, Object, Settled, Token};
use crate::paste::Paste;
use gather::bundle::{Manifest, Survey};

pub enum FileFact {
    Object(Object),
    Config(Config),
    /// The member contains a list, from its first item to its last.
    List(CompleteList),
    /// These rendered configs belong to that list, and are in other members.
    InOwnFiles(Vec<String>),
    Token(Token),
    Ignition(Value),
    Pointer(Value),
    Pasted(Paste),
    /// About the node whose folder is the member's root.
    Node(NodeFact),
    /// The config server told a node to boot this image in place of its config's own.
    LayeredImage(String),
    Manifest(Manifest),
    Settled(Settled),
    Gathered(Timestamp),
    Obfuscated,
}

pub enum NodeFact {
    FirstConfig(String),
    /// The name, and whether the config is complete.
    Current(String, bool),
    Forced,
    Cmdline(String),
    Hostname(String),
    OsImage(String),
    Survey(Survey),
    Selective,
}

pub struct ParsedFile {
    /// Its contents are emptied unless they are needed later.
    pub member: Member,
    /// The checksum of the contents as stored, to compare with a bundle's manifest.
    pub sha256: Option<String>,
    /// Facts that were found before an error still count.
    pub facts: Vec<FileFact>,
    pub warning: Option<String>,
}
