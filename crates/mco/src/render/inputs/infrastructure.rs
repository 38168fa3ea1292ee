//! Infrastructure: the platform, its addresses and the API's names. ControllerConfig has a copy of it.

use crate::kind::Kind;
use crate::render::supplied::Supplied;
use crate::render::{HowToChange, Input, Objects};

pub static INPUT: Input = Input {
    about: "the platform and its addresses",
    upstream: "pkg/operator/render.go",
    only_named: Some("cluster"),
    fields: &["spec", "status"],
    feeds: &["file:", "unit:", "dropin:"],
    supplies: Some(supplies),
    change: HowToChange::Never,
    remedy: "Set addresses and the platform in install-config.yaml only. Do not change Infrastructure until the install is done.",
    ..Input::of(Kind::INFRASTRUCTURE)
};

fn supplies(objects: &Objects) -> Vec<Supplied> {
    let Some(object) = objects.only(Kind::INFRASTRUCTURE) else {
        return Vec::new();
    };
    let part =
        |part: &str| Supplied::all_of(Kind::INFRASTRUCTURE, object, part, &format!("infra.{part}"));
    let mut values = [part("spec"), part("status")].concat();
    let domain = values
        .iter()
        .find(|value| value.path == "infra.status.etcdDiscoveryDomain")
        .cloned();
    values.extend(domain.map(|domain| Supplied {
        path: "etcdDiscoveryDomain".into(),
        ..domain
    }));
    values
}
