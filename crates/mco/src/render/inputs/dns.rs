//! DNS: the cluster's domain, for the on-premise static pods. ControllerConfig has a copy of it.

use crate::kind::Kind;
use crate::render::supplied::Supplied;
use crate::render::{HowToChange, Input, Objects};

pub static INPUT: Input = Input {
    about: "the cluster's domain",
    upstream: "pkg/operator/render.go",
    only_named: Some("cluster"),
    feeds: &["coredns", "keepalived", "haproxy", "resolv-prepender"],
    supplies: Some(supplies),
    change: HowToChange::Never,
    remedy: "Set the domain in install-config.yaml only. Do not change DNS until the install is done.",
    ..Input::of(Kind::DNS)
};

fn supplies(objects: &Objects) -> Vec<Supplied> {
    let dns = objects.only(Kind::DNS);
    dns.map_or(Vec::new(), |dns| {
        Supplied::all_of(Kind::DNS, dns, "spec", "dns.spec")
    })
}
