//! What an install directory says about how to get images: its pull secret and its mirrors.

use std::path::PathBuf;

use itertools::Itertools;
use serde_json::Value;

use super::image::Image;
use common::json::Json;
use gather::install_dir::Directory;
use mco::api::Resource;
use mco::{data_url, document};

#[derive(Default)]
pub struct Site {
    pub pull_secret: Option<Vec<u8>>,
    /// Each source, with one of its mirrors.
    mirrors: Vec<(String, String)>,
}

impl Site {
    /// Inputs that are not install directories add nothing. The command itself reports those that it cannot read.
    pub fn of(inputs: &[PathBuf]) -> Self {
        let directories = inputs.iter().filter_map(|path| Directory::read(path).ok());
        let mut site = Self::default();
        for file in directories.flat_map(|directory| directory.files) {
            let documents = document::parse(&document::decode(&file.bytes));
            documents.iter().flatten().for_each(|it| site.add(it));
        }
        site
    }

    fn add(&mut self, object: &Value) {
        let rules = match object.kind_name() {
            "ImageDigestMirrorSet" => object.list("spec.imageDigestMirrors"),
            "ImageContentSourcePolicy" => object.list("spec.repositoryDigestMirrors"),
            "Secret"
                if (object.namespace(), object.name()) == ("openshift-config", "pull-secret") =>
            {
                let encoded = object["data"][".dockerconfigjson"].as_str();
                self.pull_secret = encoded.and_then(|it| data_url::from_base64(it.as_bytes()));
                return;
            }
            _ => return,
        };
        for rule in rules {
            for mirror in rule.list("mirrors").iter().filter_map(Value::as_str) {
                self.mirrors
                    .push((rule.text("source").into(), mirror.into()));
            }
        }
    }

    /// Where to look for an image. Mirrors come first: without a route, a request to the source takes minutes to fail.
    pub fn places_of(&self, image: &Image) -> Vec<Image> {
        let mirrored = self.mirrors.iter().filter_map(|(source, mirror)| {
            let rest = image.repository.strip_prefix(source)?;
            let is_below = rest.is_empty() || rest.starts_with('/');
            image
                .copy_in(&format!("{mirror}{rest}"))
                .filter(|_| is_below)
        });
        mirrored.chain([image.clone()]).unique().collect()
    }

    /// The same for a component of `release`. A release image in a mirror still names the original registry.
    pub fn places_of_component(&self, component: &Image, release: &Image) -> Vec<Image> {
        // `oc adm release mirror` uses one repository. oc-mirror uses `release-images` and `release`.
        let beside = [
            release.repository.strip_suffix("-images"),
            Some(&release.repository),
        ];
        let is_mirrored = component.registry() != release.registry();
        let beside = beside.into_iter().flatten().filter(|_| is_mirrored);
        let beside = beside.filter_map(|repository| component.copy_in(repository));
        beside.chain(self.places_of(component)).unique().collect()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn image(repository: &str) -> Image {
        Image::parse(&format!("{repository}@sha256:{}", "0".repeat(64))).unwrap()
    }

    fn repositories(images: Vec<Image>) -> Vec<String> {
        images.into_iter().map(|image| image.repository).collect()
    }

    #[test]
    fn a_mirror_covers_whole_path_segments_and_only_digests() {
        let mut site = Site::default();
        site.add(
            &json!({"kind": "ImageDigestMirrorSet", "spec": {"imageDigestMirrors": [
                {"source": "a.example/ocp", "mirrors": ["m.example/x", "--bad"]},
                {"source": "a.example/oc", "mirrors": ["m.example/y"]},
            ]}}),
        );
        assert_eq!(
            repositories(site.places_of(&image("a.example/ocp/art"))),
            ["m.example/x/art", "a.example/ocp/art"]
        );
        let by_tag = Image::parse("a.example/ocp/art:v1").unwrap();
        assert_eq!(site.places_of(&by_tag), [by_tag]);
    }

    #[test]
    fn a_component_is_looked_for_beside_a_mirrored_release() {
        let places = |release| {
            repositories(
                Site::default().places_of_component(&image("a.example/art"), &image(release)),
            )
        };
        assert_eq!(places("a.example/release"), ["a.example/art"]);
        assert_eq!(
            places("m.example/release-images"),
            [
                "m.example/release",
                "m.example/release-images",
                "a.example/art"
            ]
        );
    }
}
