//! The container runtime controller's `99-<pool>-generated-registries`: Image, the mirrors and the image policies.
//!
//! Follows `syncImageConfig`, `RunImageBootstrap` and `registriesConfigIgnition`.

mod access;
mod conf;
mod mirrors;
mod policy;
mod scope;
mod signatures;

#[cfg(test)]
mod tests;

use serde_json::Value;

use super::source::{self, File, strings};
use crate::kind::{Kind, ObjectRef};
use crate::release::fact;
use crate::render::generator::{Context, Failure, Generated, Generator};
use access::Access;
use common::json::Json;
use conf::Registries;
use signatures::Signatures;

const ATTACHMENTS: &str = "/etc/containers/registries.d/sigstore-registries.yaml";
const SEARCH: &str = "/etc/containers/registries.conf.d/01-image-searchRegistries.conf";

/// The entries that Image and the digest mirrors feed: registries.conf and the signature policies.
pub const CONF_AND_POLICIES: &[&str] = &[
    "file:/etc/containers/registries.conf",
    "file:/etc/containers/policy.json",
    "file:/etc/containers/registries.d/",
    "file:/etc/crio/policies/",
];

pub static GENERATOR: Generator = Generator {
    name: "the registries controller",
    owns: |name, pool| source::is_named(name, "99", pool, "registries"),
    checked_on_clusters: true,
    generate,
};

fn generate(context: &Context) -> Result<Vec<Generated>, Failure> {
    // In a cluster, a custom pool has the worker pool's.
    if !context.at_bootstrap() && !context.is_built_in_pool() {
        return Ok(Vec::new());
    }
    let image = context.objects.only(Kind::IMAGE);
    let name = source::name(context, "99", "registries");
    let files = files(context, image.unwrap_or(&Value::Null))?;
    if image.is_none() && files.is_empty() && context.observed_named(&name).is_none() {
        return Ok(Vec::new());
    }
    Ok(vec![source::make(context, &name, &files, None)])
}

fn files(context: &Context, image: &Value) -> Result<Vec<File>, Failure> {
    let refuse = |why| Err(Failure::Refused(ObjectRef::to(Kind::IMAGE, image), why));
    let sources = image.at("spec.registrySources");
    let insecure = strings(&sources["insecureRegistries"]);
    let mirrors = mirrors::read(context)?;
    let sets = mirrors.as_deref().unwrap_or_default();
    let access = Access::new(context, sources, sets)?;
    let mut scopes = insecure
        .iter()
        .chain(&access.blocked)
        .chain(&access.allowed);
    if context.has(fact::WILDCARD_REGISTRIES) && !scopes.all(|scope| scope::is_valid(scope)) {
        return refuse(
            "an entry of registrySources is not a registry, a repository or *.domain".to_owned(),
        );
    }
    if access.is_contradictory(context) {
        return refuse("only one of allowedRegistries and blockedRegistries may be set".to_owned());
    }
    let registries = Registries::new(context, sets, &insecure, &access.blocked)?;
    let signatures = Signatures::read(context, &access)?;

    let mut files = Vec::new();
    // An empty list, or an object without mirrors, is enough to have the file rewritten.
    if sources["insecureRegistries"].is_array() || !access.blocked.is_empty() || mirrors.is_some() {
        files.push((conf::PATH.to_owned(), registries.text(context)?));
    }
    if access.edits_policy || !signatures.is_empty() {
        let (of_cluster, of_namespaces) = policy::files(context, &access, &signatures)?;
        files.push(of_cluster);
        if !signatures.is_empty() {
            files.push((
                ATTACHMENTS.to_owned(),
                signatures.attachments(context, &registries)?,
            ));
        }
        files.extend(of_namespaces);
    }
    let search = &sources["containerRuntimeSearchRegistries"];
    if search.is_array() && context.has(fact::SEARCH_REGISTRIES) {
        files.push((SEARCH.to_owned(), conf::head(context, search, "").finish()));
    }
    Ok(files)
}
