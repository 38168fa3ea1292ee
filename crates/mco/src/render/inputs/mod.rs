//! The list of the render's inputs. A new input needs a file here, a line in the list, and a line in `kind.rs`.

#[cfg(test)]
mod tests;
mod variants;

use super::{Input, Objects, Side};
use crate::kind::Kind;
use crate::release::Release;

/// rustfmt does not look into a macro for modules, so `.ci/run` names this folder's files to it.
macro_rules! registry {
    ($($file:ident,)*) => {
        $(pub mod $file;)*
        pub static INPUTS: &[&Input] = &[$(&$file::INPUT),*];
    };
}

registry! {
    kubelet_config,
    container_runtime_config,
    feature_gate,
    node_config,
    api_server,
    image,
    image_content_source_policy,
    image_digest_mirror_set,
    image_tag_mirror_set,
    cluster_image_policy,
    image_policy,
    os_image_stream,
    internal_release_image,
    crio_credential_provider_config,
    machine_os_config,
    controller_config,
    proxy,
    infrastructure,
    dns,
    network,
    config_map,
    secret,
}

impl Input {
    pub fn find(kind: Kind) -> Option<&'static Input> {
        INPUTS.iter().copied().find(|input| input.kind == kind)
    }
}

/// `objects` without the inputs that this side does not read in this release.
pub fn read_by(objects: &Objects, side: Side, release: Release) -> Objects {
    let mut read = objects.clone();
    read.retain(|reference, object| {
        Input::find(reference.kind).is_none_or(|input| input.is_read(object, side, release))
    });
    read
}
