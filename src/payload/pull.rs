//! From a release image to its payload: the release names the operator's image, which has the templates.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};

use super::image::{Digest, Image};
use super::oc::{Answer, Login, Oc};
use super::site::Site;
use super::{Note, cache};
use common::json::Json;
use mco::template::{ImageReferences, Payload};

const OPERATOR: &str = "machine-config-operator";

pub fn payload(release: &Image, login: Login, inputs: &[PathBuf], note: Note) -> Result<Payload> {
    let image = |digest: &Digest| Some(release.with_digest(digest).to_string());
    let cached = |digest: &Digest| {
        cache::get(digest).map(|payload| Payload {
            image: image(digest),
            ..payload
        })
    };
    if let Some(payload) = release.digest().and_then(cached) {
        return Ok(payload);
    }

    let site = Site::of(inputs);
    let oc = Oc {
        login,
        pull_secret: site.pull_secret.as_deref(),
    };
    let (found_at, info) = first_answer(site.places_of(release), |place| {
        note(&format!("reading the release image {place}"));
        oc.release_info(place)
    })?;
    // A release for several architectures is known by the digest of its list.
    let stated = ["listDigest", "digest"].map(|key| Digest::parse(info.text(key)));
    let digest = release.digest().or(stated.iter().flatten().next());
    let digest = digest.context("`oc adm release info` gave no digest")?;
    if let Some(payload) = cached(digest) {
        return Ok(payload);
    }

    let stream = &info["references"];
    let references = ImageReferences::parse(stream).map_err(anyhow::Error::msg);
    let references = references.context("reading its image-references")?;
    let operator = references.image(OPERATOR).and_then(Image::parse);
    let operator = operator.with_context(|| format!("it names no valid {OPERATOR} image"))?;
    let (_, templates) = first_answer(site.places_of_component(&operator, &found_at), |place| {
        note(&format!("downloading {place}, which has the templates"));
        oc.templates(place)
    })?;
    let (_, gates) = first_answer(vec![found_at.with_digest(digest)], |place| oc.gates(place))?;
    let payload = Payload {
        templates,
        references: Some(references),
        image: image(digest),
        gates,
    };
    match cache::put(digest, &payload, stream) {
        Ok(folder) => note(&format!("saved the templates in {}", folder.display())),
        Err(error) => note(&format!("the templates are not cached: {error:#}")),
    }
    Ok(payload)
}

/// The first place for which `oc` succeeds, and its answer.
fn first_answer<T>(
    places: Vec<Image>,
    ask: impl Fn(&Image) -> Result<Answer<T>>,
) -> Result<(Image, T)> {
    let mut failures = Vec::new();
    for place in places {
        match ask(&place)? {
            Ok(answer) => return Ok((place, answer)),
            Err(message) => failures.push(format!("for {}: {message}", place.repository)),
        }
    }
    bail!(
        "`oc` failed {}. If the registry needs a pull secret, pass --registry-config FILE. Without access to it, give --payload a folder",
        failures.join("; and ")
    )
}
