//! A file from which no object was taken.

use std::path::PathBuf;

use mco::draft::Draft;
use mco::reach::Scope;

pub struct OtherFile {
    pub path: PathBuf,
    pub contents: Contents,
}

pub enum Contents {
    /// It is not a manifest.
    Read(Vec<u8>),
    /// It is empty, or its name says what it is.
    Unrelated,
    /// Why it was not read, as a clause that follows its name.
    Unread(Draft),
    /// It looks like a manifest, and `oc` cannot parse it. The error quotes nothing of the file.
    Unparsable { bytes: Vec<u8>, error: String },
    /// A document in it lacks what every object has, as a patch does.
    Incomplete { bytes: Vec<u8>, why: Draft },
    /// It is beside a kustomization that does not use it.
    Unlisted(Vec<u8>),
    /// It looks like values for a chart, and the chart was built without any.
    UnusedValues,
    /// It is a kustomization, a chart or a Butane config, and its program gave no manifests.
    Unbuilt(BuildFailure),
}

pub struct BuildFailure {
    /// A clause that follows the file's name.
    pub reason: Draft,
    /// What the program said, or "". It is not redacted yet.
    pub message: String,
    pub remedy: Draft,
    pub scope: Scope,
}

impl BuildFailure {
    pub fn new(reason: impl Into<Draft>, remedy: impl Into<Draft>) -> Self {
        Self {
            reason: reason.into(),
            message: String::new(),
            remedy: remedy.into(),
            scope: Scope::All,
        }
    }
}
