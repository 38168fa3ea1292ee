//! The flags that say where a release's templates come from.

use std::path::PathBuf;

use anyhow::Result;

use super::output;
use crate::payload::{Login, Request};
use mco::template::Payload;

#[derive(clap::Args)]
pub struct PayloadFlag {
    /// A release image, which `oc` reads, or a folder with its templates/ and image-references
    #[arg(long, value_name = "IMAGE|DIR")]
    payload: Option<PathBuf>,
    /// The pull secret for that image [default: that of `oc`, then the install directory's]
    #[arg(long, value_name = "FILE", requires = "payload")]
    registry_config: Option<PathBuf>,
    /// Allow plain HTTP and any certificate for that image's registry
    #[arg(long, requires = "payload")]
    insecure_registry: bool,
}

impl PayloadFlag {
    pub fn request(&self) -> Option<Request<'_>> {
        Some(Request {
            location: self.payload.as_deref()?,
            login: Login {
                registry_config: self.registry_config.as_deref(),
                insecure: self.insecure_registry,
            },
            note: |message| output::log("note", message),
        })
    }

    /// If one of `inputs` is an install directory, its pull secret and mirrors help to get an image.
    pub fn load(&self, inputs: &[PathBuf]) -> Result<Option<Payload>> {
        self.request().map(|it| it.load(inputs)).transpose()
    }
}
