//! Reads the files of a change, and previews it.

mod files;

use anyhow::Result;

pub use files::read_files;

use crate::day2::preview::{self, Preview, Request};
use crate::evidence::Evidence;
use crate::mco::effect::Effect;
use crate::redact::{self, Secrecy};

pub fn run(
    clear: Evidence,
    request: &Request,
    limit: Option<Effect>,
    secrecy: Secrecy,
) -> Result<Preview> {
    let forecast = preview::forecast(&clear, request)?;
    let manifests: Vec<_> = request.apply.iter().map(|it| &it.object).collect();
    let [evidence] = redact::hide_with([clear], &manifests, secrecy)?;
    Ok(preview::conclude(&evidence, forecast, limit))
}
