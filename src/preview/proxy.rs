//! Users edit Proxy's spec, and the render reads its status. The network operator computes one from the other.

use serde_json::Value;

use super::warnings;
use crate::redact::DraftFinding;
use common::json::Json;
use mco::kind::{Kind, ObjectRef};
use mco::lint;
use mco::no_proxy::{self, FIELDS};
use mco::release::Release;
use mco::render::{Doubt, DoubtKind, Objects};

#[derive(Default)]
pub struct Followed {
    pub doubt: Option<Doubt>,
    pub finding: Option<DraftFinding>,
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
    let status = match no_proxy::status(&new["spec"], old, after, release) {
        Ok(status) => status,
        Err(invalid) => {
            let finding = warnings::of_lint(
                ObjectRef::to(Kind::PROXY, &new),
                lint::invalid_proxy(invalid),
            );
            return Followed {
                doubt: None,
                finding: Some(finding),
            };
        }
    };
    new["status"] = status.value;
    after.put(Kind::PROXY, new);
    let doubt = Doubt {
        why: DoubtKind::Substituted,
        inputs: vec![Kind::PROXY],
        reason: "to compute NO_PROXY, the input must include Infrastructure, Network and the ConfigMap cluster-config-v1".into(),
    };
    Followed {
        doubt: (!status.is_exact).then_some(doubt),
        finding: None,
    }
}
