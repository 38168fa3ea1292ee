//! policy.json, and each namespace's copy of it. Follows `updatePolicyJSON` and `updateNamespacedPolicyJSONs`.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::super::go::json::{self, Ordered};
use super::super::source::{self, File, unknown_template};
use super::access::Access;
use super::signatures::{Scopes, Signatures};
use crate::release::fact;
use crate::render::generator::{Context, Failure};
use common::json::Json;

const PATH: &str = "/etc/containers/policy.json";
const ACCEPT: &str = "insecureAcceptAnything";
const REJECT: &str = "reject";

#[derive(Clone, Serialize)]
struct Policy<'a> {
    default: Vec<Ordered>,
    transports: BTreeMap<&'a str, Scopes<'a>>,
}

/// The cluster's file, and then the namespaces'.
pub fn files(
    context: &Context,
    access: &Access,
    signatures: &Signatures,
) -> Result<(File, Vec<File>), Failure> {
    let mut text = source::template(context, PATH)?;
    let template: Value = serde_json::from_str(&text).map_err(|_| unknown_template(PATH))?;
    let mut policy = Policy::read(&template).ok_or_else(|| unknown_template(PATH))?;
    if access.edits_policy || !signatures.of_cluster.is_empty() {
        policy.edit(context, access, &signatures.of_cluster);
        text = json::write(
            &policy,
            if context.has(fact::POLICY_INDENTED) {
                "  "
            } else {
                ""
            },
        );
    }
    let of_namespace = |(namespace, scopes): (&&str, &Scopes)| {
        let mut own = policy.clone();
        own.add(context, scopes);
        (
            format!("/etc/crio/policies/{namespace}.json"),
            json::write(
                &own,
                if context.has(fact::NAMESPACE_POLICIES_INDENTED) {
                    "  "
                } else {
                    " "
                },
            ),
        )
    };
    Ok((
        (PATH.to_owned(), text),
        signatures.by_namespace.iter().map(of_namespace).collect(),
    ))
}

fn only(kind: &str) -> Vec<Ordered> {
    vec![Ordered::Struct(vec![("type", kind.into())])]
}

impl<'a> Policy<'a> {
    /// `None` if a requirement has more than a type, as Go would then order its fields.
    fn read(template: &'a Value) -> Option<Self> {
        let requirements = |list: &Value| match list.list("") {
            [sole] if sole.members("").count() == 1 => Some(only(sole["type"].as_str()?)),
            _ => None,
        };
        let mut transports = BTreeMap::new();
        for (transport, scopes) in template["transports"].as_object()? {
            let scopes = scopes
                .members("")
                .map(|(scope, list)| Some((scope.as_str(), requirements(list)?)));
            transports.insert(transport.as_str(), scopes.collect::<Option<_>>()?);
        }
        Some(Self {
            default: requirements(&template["default"])?,
            transports,
        })
    }

    fn edit(&mut self, context: &Context, access: &Access<'a>, signed: &Scopes<'a>) {
        let mut scopes = Scopes::new();
        for scope in &access.allowed {
            self.default = only(REJECT);
            scopes.insert(scope, only(ACCEPT));
        }
        for scope in &access.rejected {
            self.default = only(ACCEPT);
            scopes.insert(scope, only(REJECT));
        }
        scopes.extend(signed.clone());
        self.transports
            .retain(|transport, _| !matches!(*transport, "docker" | "atomic"));
        self.add(context, &scopes);
    }

    fn add(&mut self, context: &Context, scopes: &Scopes<'a>) {
        for transport in ["docker", "atomic"] {
            let present = self.transports.entry(transport).or_default();
            for (scope, requirements) in scopes {
                let is_too_deep = transport == "atomic"
                    && context.has(fact::POLICY_SKIPS_DEEP_SCOPES)
                    && scope.matches('/').count() >= 3;
                if !is_too_deep {
                    present
                        .entry(scope)
                        .or_default()
                        .extend_from_slice(requirements);
                }
            }
        }
    }
}
