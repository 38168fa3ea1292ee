//! MachineOSConfig. A pre-built image in its annotation becomes `10-prebuiltimage-osimageurl-<pool>`.

use crate::kind::Kind;
use crate::release::fact;
use crate::render::Input;

pub static INPUT: Input = Input {
    about: "a pool's layered OS image",
    upstream: "pkg/controller/bootstrap/bootstrap.go",
    fields: &["spec.machineConfigPool", "metadata.annotations"],
    at_bootstrap: fact::BOOTSTRAP_READS_MACHINE_OS_CONFIG,
    feeds: &["field:osImageURL"],
    remedy: "Give it the pre-built-image annotation among the install's manifests, or create it after the install.",
    ..Input::of(Kind::MACHINE_OS_CONFIG)
};
