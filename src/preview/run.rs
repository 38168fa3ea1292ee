//! The steps of a preview: render, redact, conclude.

use anyhow::Result;

use super::conclude::conclude;
use super::forecast::forecast;
use super::{Preview, Request};
use crate::evidence::Evidence;
use crate::redact::{self, Secrecy};
use mco::effect::Effect;

pub fn run(
    clear: Evidence,
    request: &Request,
    limit: Option<Effect>,
    secrecy: Secrecy,
) -> Result<Preview> {
    let forecast = forecast(&clear, request)?;
    let manifests: Vec<_> = request.apply.iter().map(|it| &it.object).collect();
    let [evidence] = redact::hide_with([clear], &manifests, secrecy)?;
    Ok(conclude(&evidence, forecast, limit))
}
