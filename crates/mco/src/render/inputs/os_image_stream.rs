//! OSImageStream. `os_streams` takes a pool's OS images from its status. The operator writes that status from a registry,
//! so the effect of a change to the object itself is not known.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::{HowToChange, Input};

pub static INPUT: Input = Input {
    about: "the choice among the release's operating systems",
    upstream: "pkg/controller/bootstrap/bootstrap.go",
    fields: &["spec", "status"],
    at_bootstrap: fact::BOOTSTRAP_READS_OS_IMAGE_STREAM,
    feeds: &["field:osImageURL", "field:baseOSExtensionsContainerImage"],
    change: HowToChange::Never,
    remedy: "Choose the OS stream in install-config.yaml, and change it only after the install.",
    ..Input::of(Kind::OS_IMAGE_STREAM)
};
