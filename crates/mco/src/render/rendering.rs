//! What a render gives: sources, and their merge.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::Doubt;
use crate::merge::{Renderer, Source};

/// The first step of a render.
#[derive(Clone)]
pub struct Sources {
    pub sources: Vec<Arc<Source>>,
    /// The cluster's, with the OS images that the inputs ask for.
    pub renderer: Renderer,
    /// Why the real controllers might give other bytes. Without any, the result is exact.
    pub doubts: Vec<Doubt>,
}

pub struct Rendering {
    pub spec: Value,
    /// In the order of merging.
    pub sources: Vec<Arc<Source>>,
    pub doubts: Vec<Doubt>,
}

impl Sources {
    pub fn merge(mut self) -> Rendering {
        self.renderer.sort(&mut self.sources);
        let sources = self.sources.iter().map(|source| &**source).collect_vec();
        Rendering {
            spec: self.renderer.render(&sources),
            sources: self.sources,
            doubts: self.doubts,
        }
    }
}
