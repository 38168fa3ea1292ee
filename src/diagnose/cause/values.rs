//! The values that templates are filled with: ControllerConfig's spec, the objects that it copies, and the pull secret.

use std::collections::BTreeSet;

use regex::regex;
use serde_json::Value;

use super::Half;
use super::blame::{Blame, Difference, How};
use super::swap::Swap;
use crate::diagnose::cause::inputs::Inputs;
use crate::diagnose::cause::sources::Render;
use crate::diagnosis::Labels;
use crate::diff::Trust;
use crate::evidence::Object;
use crate::json::{Json, leaves, plain};
use crate::mco::entries::Entries;
use crate::mco::kind::Kind;
use crate::mco::view::View;
use crate::mco::{data_url, masks};

pub const PULL_SECRET: &str = "pullSecret";
/// Shorter values stand in files for too many other reasons to be traced.
const SHORTEST: usize = 6;
const BASE64: [&str; 6] = [
    "additionalTrustBundle",
    "cloudProviderCAData",
    "rootCAData",
    "kubeAPIServerServingCAData",
    "etcdCAData",
    "etcdMetricCAData",
];

/// Where a path in ControllerConfig's spec is copied from.
struct Upstream {
    kind: Kind,
    name: String,
    field: String,
    /// The value is derived from the field, not copied.
    derived: bool,
}

fn upstream(path: &str, inputs: [&Inputs; 2]) -> Option<Upstream> {
    let from = |kind, name: &str, field: &str| {
        Some(Upstream {
            kind,
            name: name.into(),
            field: field.into(),
            derived: false,
        })
    };
    let reference = |kind, field, default| {
        let named = inputs
            .iter()
            .filter_map(|side| side.all(kind).next())
            .map(|object| object.value.text(field));
        named
            .into_iter()
            .find(|name| !name.is_empty())
            .unwrap_or(default)
    };
    match path.split_once('.').unwrap_or((path, "")) {
        ("proxy", field) => from(Kind::PROXY, "cluster", &format!("status.{field}")),
        ("infra", field) => from(Kind::INFRASTRUCTURE, "cluster", field),
        ("dns", field) => from(Kind::DNS, "cluster", field),
        ("etcdDiscoveryDomain", _) => from(
            Kind::INFRASTRUCTURE,
            "cluster",
            "status.etcdDiscoveryDomain",
        ),
        ("networkType", _) => from(Kind::NETWORK, "cluster", "spec.networkType"),
        ("clusterDNSIP" | "ipFamilies" | "kubeletIPv6", _) => Some(Upstream {
            derived: true,
            ..from(Kind::NETWORK, "cluster", "spec.serviceNetwork")?
        }),
        ("cloudProviderConfig", _) => from(
            Kind::CONFIG_MAP,
            reference(
                Kind::INFRASTRUCTURE,
                "spec.cloudConfig.name",
                "cloud-provider-config",
            ),
            "data.config",
        ),
        ("cloudProviderCAData", _) => from(
            Kind::CONFIG_MAP,
            reference(
                Kind::INFRASTRUCTURE,
                "spec.cloudConfig.name",
                "cloud-provider-config",
            ),
            "data.ca-bundle.pem",
        ),
        ("additionalTrustBundle", _) => from(
            Kind::CONFIG_MAP,
            reference(Kind::PROXY, "spec.trustedCA.name", "user-ca-bundle"),
            "data.ca-bundle.crt",
        ),
        (PULL_SECRET, "") => from(Kind::SECRET, "pull-secret", "data..dockerconfigjson"),
        _ => None,
    }
}

fn leaf(value: &Value, path: &str) -> String {
    let pointer = format!("/{}", path.replace(['.', '['], "/").replace(']', ""));
    value
        .pointer(&pointer)
        .filter(|leaf| !leaf.is_null())
        .map(plain)
        .unwrap_or_default()
}

impl Upstream {
    fn read(&self, inputs: &Inputs) -> Option<String> {
        let object = inputs.named(self.kind, &self.name)?;
        match self.field.strip_prefix("data.") {
            // The operator compacts the pull secret.
            Some(key) if self.kind == Kind::SECRET => {
                Some(object.data_text(key)?.split_whitespace().collect())
            }
            Some(key) => Some(object.data_text(key).unwrap_or_default()),
            // Bootstrap reads the network type from the spec, and the cluster from the status.
            None if self.field == "spec.networkType" => ["status.networkType", "spec.networkType"]
                .iter()
                .map(|path| leaf(&object.value, path))
                .find(|v| !v.is_empty()),
            None => Some(leaf(&object.value, &self.field)),
        }
    }
}

fn controller<'a>(inputs: &Inputs<'a>) -> Option<&'a Object> {
    inputs.all(Kind::CONTROLLER_CONFIG).last()
}

/// One side's value at `path`, from its ControllerConfig, or else from upstream, or else from its rendered config.
fn read(half: &Half, path: &str, upstream: Option<&Upstream>) -> Option<String> {
    let Some(controller) = controller(&half.inputs).filter(|_| path != PULL_SECRET) else {
        return upstream
            .filter(|upstream| !upstream.derived)?
            .read(&half.inputs)
            .or_else(|| proxy_in(half.spec, path));
    };
    let stored = leaf(&controller.value["spec"], path);
    let decoded = || String::from_utf8(data_url::from_base64(stored.as_bytes())?).ok();
    Some(
        BASE64
            .contains(&path)
            .then(decoded)
            .flatten()
            .unwrap_or(stored),
    )
}

fn proxy_in(spec: &Value, path: &str) -> Option<String> {
    let variable = [
        ("proxy.noProxy", "NO_PROXY="),
        ("proxy.httpProxy", "HTTP_PROXY="),
        ("proxy.httpsProxy", "HTTPS_PROXY="),
    ];
    let (_, variable) = variable.into_iter().find(|(known, _)| *known == path)?;
    let entries = Entries::of(spec);
    let mut texts = entries
        .ids()
        .filter(|id| regex!(r"proxy\.env|default-env\.conf").is_match(&id.to_string()))
        .map(|id| View::of(id, entries.get(id)).text());
    texts.find_map(|text| {
        Some(
            text.split_once(variable)?
                .1
                .split(['\n', '"'])
                .next()?
                .replace("%%", "%"),
        )
    })
}

/// Every path that either side has a value for, but those that differ in every install and reach no file.
fn paths(sides: [&Inputs; 2]) -> BTreeSet<String> {
    let mut paths = BTreeSet::from(
        [
            "additionalTrustBundle",
            "cloudProviderConfig",
            "networkType",
        ]
        .map(str::to_owned),
    );
    for inputs in sides {
        let copies = [
            (Kind::CONTROLLER_CONFIG, "spec", ""),
            (Kind::INFRASTRUCTURE, "", "infra"),
            (Kind::DNS, "", "dns"),
            (Kind::PROXY, "status", "proxy"),
        ];
        for (kind, part, prefix) in copies {
            paths.extend(
                inputs
                    .all(kind)
                    .flat_map(|object| leaves(prefix, object.value.at(part)))
                    .map(|(path, _)| path),
            );
        }
    }
    paths.retain(|path| {
        !regex!(
            r"\A(pullSecret|internalRegistryPullSecret|(infra|dns)\.(metadata|kind|apiVersion))"
        )
        .is_match(path)
    });
    paths.insert(PULL_SECRET.into());
    paths
}

pub fn differences(first: &Half, second: &Half, labels: Labels) -> Vec<Difference> {
    let sides = [&first.inputs, &second.inputs];
    let mut differences = Vec::new();
    for path in paths(sides) {
        let upstream = upstream(&path, sides);
        // A value that is only read back from a rendered config is no evidence of its own.
        let has_input = sides.iter().any(|side| {
            controller(side).is_some()
                || upstream.as_ref().is_some_and(|up| up.read(side).is_some())
        });
        let values = [first, second]
            .map(|half| read(half, &path, upstream.as_ref()).map(|value| value.trim().to_owned()));
        let how = match &values {
            [Some(a), Some(b)] if a == b => continue,
            [Some(a), Some(b)] if has_input && !masks::may_be_equal(a, b, true) => How::Differs,
            [None, None] if path != PULL_SECRET => continue,
            _ => How::Uncompared,
        };
        let blame = blame(&path, upstream.as_ref(), &values, how, sides, labels);
        let [a, b] = values.map(|value| value.filter(|value| value.len() >= SHORTEST));
        let title = format!(
            "{} {}",
            blame.object,
            blame.field.as_deref().unwrap_or_default()
        );
        let swap = a
            .clone()
            .zip(b.clone())
            .filter(|_| how == How::Differs)
            .map(|(first, second)| Swap {
                title,
                first,
                second,
                key: None,
            });
        differences.push(Difference {
            blame,
            input: path,
            values: [a, b].map(Vec::from_iter),
            keys: Vec::new(),
            swaps: Vec::from_iter(swap),
        });
    }
    differences
}

/// The most upstream object at hand that accounts for the value.
fn blame(
    path: &str,
    upstream: Option<&Upstream>,
    values: &[Option<String>; 2],
    how: How,
    sides: [&Inputs; 2],
    labels: Labels,
) -> Blame {
    let without_index =
        |field: &str| Some(regex!(r"\[[0-9]+\]").replace_all(field, "").into_owned());
    let accounts = |upstream: &&Upstream| match sides.map(|side| upstream.read(side)) {
        _ if how == How::Uncompared => true,
        [Some(a), Some(b)] => a != b,
        [None, None] => false,
        // ControllerConfig holds these as they are, and so stands in for the copy that is not at hand.
        _ if matches!(
            upstream.kind,
            Kind::PROXY | Kind::INFRASTRUCTURE | Kind::DNS
        ) =>
        {
            true
        }
        // It stands on one side only. That accounts for the value unless the other side got one from elsewhere.
        [first, _] => {
            let other = usize::from(first.is_some());
            values[other].as_deref() == Some("") || controller(sides[other]).is_none()
        }
    };
    match upstream.filter(accounts) {
        Some(upstream) => {
            let field = without_index(&upstream.field).filter(|_| upstream.kind != Kind::SECRET);
            Blame::new(
                format!("{}/{}", upstream.kind, upstream.name),
                field,
                how,
                labels,
                sides[1].named(upstream.kind, &upstream.name),
            )
        }
        None => {
            let title = sides.into_iter().find_map(controller).map_or(
                "ControllerConfig/machine-config-controller".into(),
                Object::title,
            );
            Blame::new(
                title,
                without_index(&format!("spec.{path}")),
                how,
                labels,
                None,
            )
        }
    }
}

/// The swaps that would change something in `render`, for a search in which the first side's config is unknown.
pub fn value_swaps(
    first: &Inputs,
    second: &Inputs,
    rendered: &Value,
    render: &Render,
) -> Vec<Swap> {
    let first = Half {
        spec: &Value::Null,
        inputs: first.clone(),
        trust: Trust::Unverified,
    };
    let second = Half {
        spec: rendered,
        inputs: second.clone(),
        trust: Trust::Verified,
    };
    let mut swaps: Vec<Swap> = Vec::new();
    let all =
        differences(&first, &second, ["", ""])
            .into_iter()
            .chain(super::settings::differences(
                &first.inputs,
                &second.inputs,
                ["", ""],
            ));
    for swap in all.flat_map(|difference| difference.swaps) {
        let generated = render
            .sources
            .iter()
            .filter(|source| source.generated)
            .map(|source| &source.spec);
        let acts = generated.chain([&render.renderer.blank]).any(|spec| {
            let mut rewritten = spec.clone();
            Swap::rewrite(&[&swap], &mut rewritten);
            rewritten != *spec
        });
        if acts
            && swaps
                .iter()
                .all(|other| (&other.first, &other.second) != (&swap.first, &swap.second))
        {
            swaps.push(swap);
        }
    }
    swaps
}
