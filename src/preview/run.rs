//! The steps of a preview: predict, redact, conclude.

use std::cell::RefCell;

use anyhow::{Result, bail};

use super::conclude::conclude;
use super::predict::{NoRenderedConfig, predict};
use super::request::Request;
use super::result::Preview;
use super::sources::why_configs_are_missing;
use crate::evidence::Evidence;
use crate::redact::{self, DraftFinding, Redacted, Secrecy};
use mco::draft::Draft;
use mco::effect::Effect;

pub fn run(
    clear: Evidence,
    request: Request,
    limit: Option<Effect>,
    secrecy: Secrecy,
) -> Result<Preview> {
    let predicted = predict(&clear, &request);
    let manifests: Vec<_> = request.apply.iter().map(|it| &it.object).collect();
    let [evidence] = redact::hide_with([clear], &manifests, secrecy)?;
    let (forecast, findings) = match predicted {
        // The reason can quote a file, so it is taken from the redacted input.
        Err(error) if error.is::<NoRenderedConfig>() => {
            bail!(
                "{error}; {}",
                why_configs_are_missing(&evidence).unredacted()
            )
        }
        predicted => predicted?,
    };
    let request = evidence.also(request);
    let wording = request.wording(|request| all_drafts(&evidence, request));
    let redactor = evidence.redactor();
    let forecast = forecast.redact(&|draft| wording.text(&draft), &|spec| redactor.value(spec));
    let findings = findings.iter().map(|finding| wording.finding(finding));
    let preview = conclude(&evidence, forecast, findings.collect(), limit);
    Ok(super::lines::add_to(preview))
}

fn all_drafts(evidence: &Redacted, request: &Request) -> Vec<Draft> {
    let Ok((forecast, findings)) = predict(evidence, request) else {
        return Vec::new();
    };
    let drafts = RefCell::new(Vec::from_iter(
        findings.into_iter().flat_map(DraftFinding::drafts),
    ));
    let collect = |draft| {
        drafts.borrow_mut().push(draft);
        String::new()
    };
    forecast.redact(&collect, &|_| {});
    drafts.into_inner()
}
