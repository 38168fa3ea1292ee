//! What a render needs of a release image.

use std::collections::BTreeMap;

use serde_json::Value;

use super::files::Templates;
use crate::api::Resource;
use crate::release::Release;
use common::json::Json;

#[derive(Clone, Debug)]
pub struct Payload {
    pub templates: Templates,
    pub references: Option<ImageReferences>,
    /// The release image, by digest.
    pub image: Option<String>,
    /// FeatureGates whose status lists the gates of a feature set. A release image has one for each set.
    pub gates: Vec<Value>,
}

impl Payload {
    pub fn release(&self) -> Option<Release> {
        Release::parse(self.references.as_ref()?.version())
    }
}

/// The file `image-references` of a release image: the image of each component.
#[derive(Clone, Debug, PartialEq)]
pub struct ImageReferences {
    version: String,
    images: BTreeMap<String, String>,
}

impl ImageReferences {
    pub fn parse(stream: &Value) -> Result<Self, String> {
        if stream.kind_name() != "ImageStream" {
            return Err("it is not an ImageStream".into());
        }
        let mut images = BTreeMap::new();
        for tag in stream.list("spec.tags") {
            if tag.text("from.kind") == "DockerImage" {
                // The operator takes the first tag of a name.
                let image = images.entry(tag.text("name").to_owned());
                image.or_insert_with(|| tag.text("from.name").to_owned());
            }
        }
        Ok(Self {
            version: stream.name().to_owned(),
            images,
        })
    }

    /// The release's full version, such as `X.Y.Z`.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn image(&self, tag: &str) -> Option<&str> {
        self.images.get(tag).map(String::as_str)
    }
}
