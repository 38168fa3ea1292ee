//! The registry of inputs. Intake, gather, causes and the manual take their kinds from it.

#[cfg(test)]
mod tests;
mod variants;

/// rustfmt does not look into a macro for modules, so `.ci/run` names this folder's files to it.
macro_rules! registry {
    ($($file:ident,)*) => {
        $(pub mod $file;)*
        pub static INPUTS: &[&super::Input] = &[$(&$file::INPUT),*];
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
