//! ClusterImagePolicies and ImagePolicies as requirements of policy.json, by scope.
//!
//! Follows `getValidScopePolicies`, `policyItemFromSpec` and `generateSigstoreRegistriesdConfig`.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::super::gates;
use super::super::go::json::Ordered;
use super::super::source::strings;
use super::access::{Access, release_image};
use super::conf::Registries;
use super::scope;
use crate::api::Resource;
use crate::goyaml::{self, Folding};
use crate::kind::{Kind, ObjectRef};
use crate::release::fact;
use crate::render::generator::{Context, Failure};
use common::json::Json;

const GATE: &str = "SigstoreImageVerification";

pub type Scopes<'a> = BTreeMap<&'a str, Vec<Ordered>>;

#[derive(Default)]
pub struct Signatures<'a> {
    pub of_cluster: Scopes<'a>,
    pub by_namespace: BTreeMap<&'a str, Scopes<'a>>,
    /// For each scope, the first policy that has it.
    first_policies: BTreeMap<&'a str, ObjectRef>,
}

impl<'a> Signatures<'a> {
    pub fn read(context: &Context<'a>, access: &Access) -> Result<Self, Failure> {
        let objects = |kind, since| {
            context
                .objects
                .all(kind)
                .filter(move |_| context.has(since))
        };
        let policies: Vec<_> = (objects(Kind::CLUSTER_IMAGE_POLICY, fact::CLUSTER_IMAGE_POLICY)
            .map(|object| (Kind::CLUSTER_IMAGE_POLICY, object)))
        .chain(
            objects(Kind::IMAGE_POLICY, fact::NAMESPACE_POLICIES)
                .map(|object| (Kind::IMAGE_POLICY, object)),
        )
        .collect();
        let mut all = Self::default();
        if policies.is_empty()
            || gates::listed(context.objects, context.release)?.get(GATE) != Some(&true)
        {
            return Ok(all);
        }
        for (kind, object) in policies {
            let refuse = |why| Failure::Refused(ObjectRef::to(kind, object), why);
            let requirement = requirement(context, object.at("spec.policy")).map_err(refuse)?;
            for scope in strings(object.at("spec.scopes")) {
                let scopes = if kind == Kind::IMAGE_POLICY {
                    if all
                        .of_cluster
                        .keys()
                        .any(|outer| scope::is_within(scope, outer))
                    {
                        continue;
                    }
                    all.by_namespace.entry(object.namespace()).or_default()
                } else {
                    if !context.has(fact::SIGNATURES_FOR_RELEASE)
                        && scope::is_within(scope::repository(release_image(context)?), scope)
                    {
                        continue;
                    }
                    &mut all.of_cluster
                };
                check_access(scope, access).map_err(refuse)?;
                let requirements = scopes.entry(scope).or_default();
                if requirements.iter().any(|other| *other != requirement) {
                    return Err(random_order(&format!("the policies for {scope}")));
                }
                requirements.push(requirement.clone());
                let first = all.first_policies.entry(scope);
                first.or_insert_with(|| ObjectRef::to(kind, object));
            }
        }
        if all.by_namespace.len() > 1 && !context.has(fact::NAMESPACE_POLICIES_SORTED) {
            return Err(random_order("the namespaces' policy files"));
        }
        Ok(all)
    }

    pub fn is_empty(&self) -> bool {
        self.of_cluster.is_empty() && self.by_namespace.is_empty()
    }

    /// The file that makes CRI-O look for signatures in each scope, and from 4.17 at its mirrors.
    pub fn attachments(
        &self,
        context: &Context,
        registries: &Registries,
    ) -> Result<String, Failure> {
        let mut locations = Vec::new();
        for (scope, policy) in &self.first_policies {
            locations.push(scope.to_string());
            if !context.has(fact::SIGNATURES_FROM_MIRRORS) {
                continue;
            }
            let entries = registries.entries.iter().map(|entry| entry.scope);
            let nested = entries.filter(|inner| scope::is_within(inner, scope));
            for inner in nested.chain([*scope]) {
                let refuse = |location| {
                    let why = format!(
                        "its scope {scope} is pulled from {location}, which is not a full repository name"
                    );
                    Failure::Refused(policy.clone(), why)
                };
                locations.extend(locations_of(inner, registries).map_err(refuse)?);
            }
        }
        let with_attachments = |location| (location, json!({"use-sigstore-attachments": true}));
        let docker: Map<_, _> = locations.into_iter().map(with_attachments).collect();
        Ok(goyaml::emit(&json!({"docker": docker}), Folding::At80))
    }
}

/// Where the images of a scope are pulled from, as far as registries.conf has an entry for it.
/// The error is a location that the controller refuses.
fn locations_of(scope: &str, registries: &Registries) -> Result<Vec<String>, String> {
    let name = match scope::wildcard_domain(scope) {
        Some(domain) => format!("matched{domain}"),
        None if scope.contains('/') => scope::repository(scope).to_owned(),
        None => scope.to_owned(),
    };
    let mut locations: Vec<_> = registries
        .mirrors_of(&name)
        .into_iter()
        .map(|(location, _)| location)
        .collect();
    if registries
        .entry_for(&name)
        .is_some_and(|(entry, _)| scope::wildcard_domain(entry.scope).is_none())
    {
        locations.push(name);
    }
    // For a scope without a path, the controller checks a repository inside it.
    let path = if scope.contains('/') { "" } else { "/a" };
    let is_refused = |location: &&String| !scope::is_canonical(&format!("{location}{path}"));
    match locations.iter().find(is_refused) {
        Some(location) => Err(location.clone()),
        None => Ok(locations),
    }
}

fn random_order(what: &str) -> Failure {
    Failure::Unknown(format!(
        "the controller writes {what} in an order that changes from run to run"
    ))
}

fn check_access(scope: &str, access: &Access) -> Result<(), String> {
    let is_among = |scopes: &[&str]| scopes.iter().any(|outer| scope::is_within(scope, outer));
    if !access.allowed.is_empty() && !is_among(&access.allowed) {
        return Err(format!(
            "its scope {scope} is outside Image's allowedRegistries"
        ));
    }
    if is_among(&access.rejected) {
        return Err(format!(
            "its scope {scope} is within Image's blockedRegistries"
        ));
    }
    Ok(())
}

/// Those of `(name in policy.json, path in the object)` that are set. Keys are base64 in both.
fn copied(from: &Value, fields: &[(&'static str, &str)]) -> Vec<(&'static str, Ordered)> {
    let set = fields
        .iter()
        .filter(|(_, path)| !from.text(path).is_empty());
    set.map(|(name, path)| (*name, from.text(path).into()))
        .collect()
}

fn requirement(context: &Context, policy: &Value) -> Result<Ordered, String> {
    let root = &policy["rootOfTrust"];
    let mut fields = vec![("type", "sigstoreSigned".into())];
    match root.text("policyType") {
        "PublicKey" if !root.text("publicKey.keyData").is_empty() => {
            fields.extend(copied(
                &root["publicKey"],
                &[
                    ("keyData", "keyData"),
                    ("rekorPublicKeyData", "rekorKeyData"),
                ],
            ));
        }
        "FulcioCAWithRekor" if root["fulcioCAWithRekor"].is_object() => {
            let fulcio = [
                ("caData", "fulcioCAData"),
                ("oidcIssuer", "fulcioSubject.oidcIssuer"),
                ("subjectEmail", "fulcioSubject.signedEmail"),
            ];
            fields.push((
                "fulcio",
                Ordered::Struct(copied(&root["fulcioCAWithRekor"], &fulcio)),
            ));
            fields.extend(copied(
                &root["fulcioCAWithRekor"],
                &[("rekorPublicKeyData", "rekorKeyData")],
            ));
        }
        "PKI" if context.has(fact::SIGNATURES_BY_PKI) && root["pki"].is_object() => {
            let pki = [
                ("caRootsData", "caRootsData"),
                ("caIntermediatesData", "caIntermediatesData"),
                ("subjectEmail", "pkiCertificateSubject.email"),
                ("subjectHostname", "pkiCertificateSubject.hostname"),
            ];
            fields.push(("pki", Ordered::Struct(copied(&root["pki"], &pki))));
        }
        _ => {
            return Err(
                "its rootOfTrust does not have the fields that its policyType needs".to_owned(),
            );
        }
    }
    fields.push(("signedIdentity", identity(&policy["signedIdentity"])?));
    Ok(Ordered::Struct(fields))
}

fn identity(given: &Value) -> Result<Ordered, String> {
    let (kind, details): (_, &[_]) = match given.text("matchPolicy") {
        "" | "MatchRepoDigestOrExact" => ("matchRepoDigestOrExact", &[]),
        "MatchRepository" => ("matchRepository", &[]),
        "ExactRepository" => (
            "exactRepository",
            &[("dockerRepository", "exactRepository.repository")],
        ),
        "RemapIdentity" => (
            "remapIdentity",
            &[
                ("prefix", "remapIdentity.prefix"),
                ("signedPrefix", "remapIdentity.signedPrefix"),
            ],
        ),
        other => return Err(format!("there is no matchPolicy {other}")),
    };
    let mut fields = vec![("type", kind.into())];
    fields.extend(copied(given, details));
    Ok(Ordered::Struct(fields))
}
