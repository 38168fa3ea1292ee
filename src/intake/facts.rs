//! What one member of an input can tell.

use jiff::Timestamp;
use serde_json::Value;

use super::walk::Member;
use crate::evidence::{Config, Object, Settled, Token, WholeList};
use crate::paste::Paste;
use gather::bundle::{Manifest, Survey};

pub enum Fact {
    Object(Object),
    Config(Config),
    /// The member holds a list, from its first item to its last.
    List(WholeList),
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
    Born(String),
    /// The name, and whether the config is whole.
    Current(String, bool),
    Forced,
    Cmdline(String),
    Hostname(String),
    OsImage(String),
    Survey(Survey),
    Selective,
}

pub struct Parsed {
    /// Its contents are emptied unless they are needed later.
    pub member: Member,
    /// Of the contents as stored, for a bundle's manifest to be checked against.
    pub sha256: Option<String>,
    /// Those found before a fault still count.
    pub facts: Vec<Fact>,
    pub warning: Option<String>,
}
