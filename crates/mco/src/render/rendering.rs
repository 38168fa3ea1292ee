//! The render of one pool: its sources, and their merge.

use std::sync::Arc;

use itertools::Itertools;
use serde_json::Value;

use super::{Doubt, pools};
use crate::merge::{Renderer, Source};

/// The first step of a render.
#[derive(Clone)]
pub struct Sources {
    pub sources: Vec<Arc<Source>>,
    /// It has the OS images that the inputs ask for.
    pub renderer: Renderer,
    /// Why the real controllers might give other bytes. Without any, the result is exact.
    pub doubts: Vec<Doubt>,
}

#[derive(Clone)]
pub struct Rendering {
    pub spec: Value,
    /// In the order of merging.
    pub sources: Vec<Arc<Source>>,
    pub doubts: Vec<Doubt>,
}

impl Sources {
    /// The configs that `pool` selects.
    pub fn select<'a>(
        configs: impl Iterator<Item = &'a Value>,
        pool: &Value,
        renderer: Renderer,
    ) -> Self {
        let era = renderer.era;
        Self::select_with(configs, pool, renderer, |config| {
            Arc::new(Source::new(config, era))
        })
    }

    /// The same, for a caller that has parsed some of the configs before.
    pub(super) fn select_with<'a>(
        configs: impl Iterator<Item = &'a Value>,
        pool: &Value,
        renderer: Renderer,
        parse: impl Fn(&Value) -> Arc<Source>,
    ) -> Self {
        let selected = pools::sources(configs, pool);
        Self {
            sources: selected.into_iter().map(parse).collect(),
            renderer,
            doubts: Vec::new(),
        }
    }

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
