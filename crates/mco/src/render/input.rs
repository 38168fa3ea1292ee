//! The description of one kind of input.

use serde_json::Value;

use super::generator::Generator;
use super::supplied::Supplied;
use super::{Objects, Side};
use crate::api::Resource;
use crate::entries::Id;
use crate::kind::Kind;
use crate::release::{Fact, Release, fact};
use common::json::Json;

pub struct Input {
    pub kind: Kind,
    /// What it is, in words that fit no other kind: "the cluster-wide node settings".
    pub about: &'static str,
    /// The operator's Go file that reads it.
    pub upstream: &'static str,
    /// The cluster's controller reads only the object of this name.
    pub only_named: Option<&'static str>,
    /// The dotted paths that a render reads.
    pub fields: &'static [&'static str],
    /// The releases whose bootstrap render reads it.
    pub at_bootstrap: Fact,
    /// The entries that it can change: those whose id holds one of these.
    pub feeds: &'static [&'static str],
    /// The generators that turn it into sources of their own.
    pub generators: &'static [&'static Generator],
    /// The template values that the operator copies from it into ControllerConfig.
    pub supplies: Option<fn(&Objects) -> Vec<Supplied>>,
    /// How to put it into the template sources, if templates are filled with it.
    pub refill: Option<Refill>,
    /// Other forms that the object may have had. Recovery tries them, as well as the default and shorter lists.
    pub variants: fn(&Value) -> Vec<Value>,
    /// How a user can change it in a running cluster.
    pub change: HowToChange,
    /// How to keep it from differing in the next install.
    pub remedy: &'static str,
}

/// Rewrites the spec of a template source that was filled from `from` as if it had been filled from `to`.
/// The error says why that cannot be done exactly.
pub type Refill =
    fn(spec: &mut Value, from: &Objects, to: &Objects, release: Release) -> Result<(), String>;

#[derive(Clone, Copy)]
pub enum HowToChange {
    Directly,
    /// An operator writes the fields that matter. Given the cluster's objects and the wanted object, this gives
    /// the object that makes it write them, if there is one.
    Through(fn(&Objects, &Value, Release) -> Option<Value>),
    /// It is fixed at install time, or an operator would overwrite the change.
    Never,
}

impl Input {
    /// The defaults, which each file under `inputs/` overrides.
    pub const fn of(kind: Kind) -> Self {
        Self {
            kind,
            about: "",
            upstream: "",
            only_named: None,
            fields: &["spec"],
            at_bootstrap: fact::ALWAYS,
            feeds: &[],
            generators: &[],
            supplies: None,
            refill: None,
            variants: |_| Vec::new(),
            change: HowToChange::Directly,
            remedy: "",
        }
    }

    pub fn is_read_by(&self, generator: &Generator) -> bool {
        self.generators.iter().any(|own| own.name == generator.name)
    }

    pub fn can_change(&self, id: &Id) -> bool {
        let id = id.to_string();
        self.feeds.iter().any(|part| id.contains(part))
    }

    /// Whether a cluster may have any number of them, rather than exactly one.
    pub fn is_one_of_many(&self) -> bool {
        self.only_named.is_none() && self.supplies.is_none()
    }

    /// What a render reads of `object`.
    pub fn read<'a>(&self, object: &'a Value) -> Vec<&'a Value> {
        self.fields.iter().map(|field| object.at(field)).collect()
    }

    /// Whether a render reads different objects of this kind in `a` and `b`.
    pub fn differs(&self, a: &Objects, b: &Objects) -> bool {
        let read = |object| (Value::name(object), self.read(object));
        a.all(self.kind).map(read).ne(b.all(self.kind).map(read))
    }

    /// Whether this side's render, in this release, reads `object`.
    pub fn is_read(&self, object: &Value, side: Side, release: Release) -> bool {
        let named = self.only_named.is_none_or(|name| object.name() == name);
        match side {
            Side::Cluster => named,
            // Bootstrap takes the last Image, whatever its name.
            Side::Bootstrap => {
                release.has(self.at_bootstrap) && (named || self.kind == Kind::IMAGE)
            }
        }
    }
}
