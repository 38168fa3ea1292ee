//! The network operator's part: it turns Proxy's spec, which users edit, into its status, which the render reads.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::diagnosis::{Finding, Severity};
use common::json::Json;
use mco::kind::{Kind, ObjectRef};
use mco::no_proxy::{self, entries};
use mco::release::Release;
use mco::render::{Doubt, Objects, Why};

const FIELDS: [&str; 3] = ["httpProxy", "httpsProxy", "noProxy"];

#[derive(Default)]
pub struct Followed {
    pub doubt: Option<Doubt>,
    pub finding: Option<Finding>,
}

/// Brings the status of the Proxy in `after` up to date with its spec.
pub fn follow(before: &Objects, after: &mut Objects, release: Release) -> Followed {
    let old = before.only(Kind::PROXY).unwrap_or(&Value::Null);
    let Some(mut new) = after.only(Kind::PROXY).cloned() else {
        return Followed::default();
    };
    let is_same = |field: &&str| old["spec"].text(field) == new["spec"].text(field);
    if FIELDS.iter().all(is_same) {
        return Followed::default();
    }
    if let Some(why) = no_proxy::refusal(&new["spec"]) {
        let finding = Finding::new(
            Severity::Error,
            "proxy",
            ObjectRef::to(Kind::PROXY, &new),
            format!("The network operator refuses it, and degrades: {why}."),
            "Fix the Proxy's spec. Until then the nodes keep the old settings.",
        );
        return Followed {
            doubt: None,
            finding: Some(finding),
        };
    }
    let (status, doubt) = status(old, &new["spec"], after, release);
    new["status"] = status;
    after.put(Kind::PROXY, new);
    Followed {
        doubt: doubt.map(|reason| Doubt {
            why: Why::Substituted,
            inputs: vec![Kind::PROXY],
            reason: reason.to_owned(),
        }),
        finding: None,
    }
}

/// The new status, and why its `noProxy` may not be exact. What the operator added to the old list is the best
/// witness of what it adds to the new one.
fn status(
    old: &Value,
    spec: &Value,
    objects: &Objects,
    release: Release,
) -> (Value, Option<&'static str>) {
    let computed = no_proxy::status(spec, objects, release);
    let had_list = !matches!(old.text("status.noProxy"), "" | "*");
    if let Some(status) = &computed
        && (!had_list || matches!(status.text("noProxy"), "" | "*"))
    {
        return (status.clone(), None);
    }
    let implied = no_proxy::implied(objects, release);
    let wanted: BTreeSet<&str> = entries(spec.text("noProxy")).collect();
    let dropped: BTreeSet<&str> = entries(old.text("spec.noProxy"))
        .filter(|entry| !wanted.contains(entry))
        .filter(|entry| implied.as_ref().is_none_or(|all| !all.contains(*entry)))
        .collect();
    let mut list: BTreeSet<&str> = entries(old.text("status.noProxy"))
        .filter(|entry| !dropped.contains(entry))
        .collect();
    list.extend(wanted);

    let mut status = serde_json::json!({"noProxy": Vec::from_iter(list).join(",")});
    for field in ["httpProxy", "httpsProxy"] {
        if !spec.text(field).is_empty() {
            status[field] = spec[field].clone();
        }
    }
    let is_exact = had_list && (dropped.is_empty() || implied.is_some());
    let doubt = "what the network operator adds to NO_PROXY needs Infrastructure, Network and the ConfigMap cluster-config-v1";
    (status, (!is_exact).then_some(doubt))
}
