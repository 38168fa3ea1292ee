//! Gets a release's templates and `image-references` from a folder or a release image.
//!
//! `folder` reads a folder. For an image, `pull` has `oc` fill such a folder, and `cache` keeps it.

mod cache;
mod folder;
mod image;
mod oc;
mod pull;
mod site;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub use oc::Login;

use common::words::shell_word;
use image::Image;
use mco::template::Payload;

/// Takes a line for standard error.
pub type Note = fn(&str);

/// What the user gave as `--payload`.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// A folder, or the name of an image.
    pub location: &'a Path,
    pub login: Login<'a>,
    pub note: Note,
}

impl Request<'_> {
    /// If one of `inputs` is an install directory, its pull secret and mirrors help to get an image.
    pub fn load(&self, inputs: &[PathBuf]) -> Result<Payload> {
        if self.location.exists() {
            return folder::read(self.location)
                .with_context(|| format!("reading the payload in {}", self.location.display()));
        }
        let image = self.location.to_str().and_then(Image::parse).with_context(|| {
            format!(
                "--payload {} is not a folder, and not an image of the form REGISTRY/NAME:TAG or REGISTRY/NAME@sha256:DIGEST",
                self.location.display()
            )
        })?;
        pull::payload(&image, self.login, inputs, self.note)
            .with_context(|| format!("getting the templates of {image}"))
    }

    /// The words that give a command the same `payload`. An image is named by digest, because a tag can move.
    pub fn arguments(&self, payload: &Payload) -> Vec<String> {
        let flag = |name: &str, value: &str| match value.starts_with('-') {
            true => format!("--{name} {}", shell_word(&format!("./{value}"))),
            false => format!("--{name} {}", shell_word(value)),
        };
        let location = self.location.to_string_lossy();
        let image = payload.image.as_deref().filter(|_| !self.location.exists());
        let mut words = vec![flag("payload", image.unwrap_or(&location))];
        if let Some(file) = self.login.registry_config {
            words.push(flag("registry-config", &file.to_string_lossy()));
        }
        if self.login.insecure {
            words.push("--insecure-registry".into());
        }
        words
    }
}
