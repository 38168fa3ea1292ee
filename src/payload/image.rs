//! The name of an image in a registry.

use std::fmt;

use regex::regex;

/// It has no character that `oc` would read as a flag, a file or a choice of layers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Image {
    /// `REGISTRY/NAME`.
    pub repository: String,
    version: Version,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Version {
    Tag(String),
    Digest(Digest),
}

/// `sha256:` and 64 hexadecimal digits.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Digest(String);

impl Digest {
    pub fn parse(text: &str) -> Option<Self> {
        regex!(r"\Asha256:[0-9a-f]{64}\z")
            .is_match(text)
            .then(|| Self(text.to_owned()))
    }

    pub fn file_name(&self) -> String {
        self.0.replace(':', "-")
    }
}

impl Image {
    /// It must name its registry. Otherwise a mistyped folder would be looked for on Docker Hub.
    pub fn parse(text: &str) -> Option<Self> {
        let parts = regex!(
            r"(?x-u)\A(?:docker://)?
            (?<repository>
                (?: localhost | [[:alnum:]][[:alnum:]-]* (?: (?:\.[[:alnum:]-]+)+ | (?:\.[[:alnum:]-]+)*:\d+ ) )
                (?:/[a-z0-9][a-z0-9._-]*)+
            )
            (?::(?<tag>\w[\w.-]*))?
            (?:@(?<digest>[a-z0-9:]+))?\z"
        )
        .captures(text)?;
        let version = match parts.name("digest") {
            Some(digest) => Version::Digest(Digest::parse(digest.as_str())?),
            None => Version::Tag(parts.name("tag")?.as_str().to_owned()),
        };
        Some(Self {
            repository: parts["repository"].to_owned(),
            version,
        })
    }

    pub fn registry(&self) -> &str {
        self.repository.split('/').next().unwrap_or_default()
    }

    pub fn digest(&self) -> Option<&Digest> {
        match &self.version {
            Version::Digest(digest) => Some(digest),
            Version::Tag(_) => None,
        }
    }

    pub fn with_digest(&self, digest: &Digest) -> Self {
        Self {
            repository: self.repository.clone(),
            version: Version::Digest(digest.clone()),
        }
    }

    /// The same image in another repository. None for a tag, which may name another image there.
    pub fn copy_in(&self, repository: &str) -> Option<Self> {
        Self::parse(&format!("{repository}@{}", self.digest()?.0))
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match &self.version {
            Version::Tag(tag) => write!(f, "{}:{tag}", self.repository),
            Version::Digest(digest) => write!(f, "{}@{}", self.repository, digest.0),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_image_names_a_registry_and_a_tag_or_digest() {
        let digest = format!("sha256:{}", "a".repeat(64));
        let read = |text: &str| Image::parse(text).map(|image| image.to_string());
        for text in [
            "registry.example/ocp/release:1.2.3-x86_64",
            "mirror:5000/release:v1",
            "localhost/release:v1",
            &format!("192.0.2.1:5000/a/b/c@{digest}"),
        ] {
            assert_eq!(read(text).as_deref(), Some(text));
        }
        assert_eq!(
            read(&format!("docker://r.example/a:v1@{digest}")),
            Some(format!("r.example/a@{digest}"))
        );
        for text in [
            "1.2.3",
            "payload/templates",
            "payload/templates:v1",
            "r.example/a",
            "-r.example/a:v1",
            "--dir=r.example/a:v1",
            "file://r.example/a:v1",
            "r.example/a:v1[-1]",
            "r.example/a:v1\n",
            "r.example/a@sha256:abc",
            "r.example/../a:v1",
        ] {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
