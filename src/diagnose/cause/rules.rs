//! Which inputs feed which entries, and how an input's hand shows in the changed lines.

use std::sync::LazyLock;

use regex::Regex;

use super::Changed;
use super::blame::{Difference, How};
use super::swap::{bare, places};
use super::values::PULL_SECRET;

enum Sign {
    /// The entry is the input, copied.
    Always,
    /// A differing value stands in the changed lines.
    Values,
    /// The name of a differing setting does.
    Keys,
    /// A setting of this name differs, and the changed lines match this pattern.
    Words(&'static str, &'static str),
}

const KUBELET: &str = r"kubelet\.conf$|kubelet\.service|node-sizing|/etc/openshift/kubelet";
const REGISTRIES: &str = r"^file:/etc/(containers|crio/policies)/|policy-for-old-podman";
const MIRRORS: &str = "ImageContentSourcePolicy|ImageDigestMirrorSet|ImageTagMirrorSet|Image|ClusterImagePolicy|ImagePolicy";

/// The input, the ids of the entries that it feeds, and its sign.
const TABLE: [(&str, &str, Sign); 24] = [
    (
        PULL_SECRET,
        r"^file:/var/lib/kubelet/config\.json$",
        Sign::Always,
    ),
    (
        "additionalTrustBundle",
        r"openshift-config-user-ca-bundle\.crt$",
        Sign::Always,
    ),
    (
        "cloudProviderConfig",
        r"^file:/etc/kubernetes/cloud\.conf$",
        Sign::Always,
    ),
    (
        "cloudProviderConfig",
        KUBELET,
        Sign::Words("", "cloud-config"),
    ),
    (
        "cloudProviderCAData",
        r"cloud-config/ca-bundle\.pem$",
        Sign::Always,
    ),
    (
        "kubeAPIServerServingCAData",
        r"^file:/etc/kubernetes/kubelet-ca\.crt$",
        Sign::Always,
    ),
    (
        "rootCAData",
        r"^file:/etc/kubernetes/ca\.crt$",
        Sign::Always,
    ),
    (
        "networkType",
        "ovs|openvswitch|sdn|ovn|nodeip|NetworkManager|ofport|mtu-migration|br-ex",
        Sign::Always,
    ),
    (
        "ipFamilies|kubeletIPv6",
        "kubelet|nodeip|NetworkManager",
        Sign::Words("", "(?i)node.?ips?|ipv6"),
    ),
    (
        r"platform|infra\.status\.platformStatus\.type",
        KUBELET,
        Sign::Words("", "cloud-provider"),
    ),
    (MIRRORS, REGISTRIES, Sign::Values),
    (
        "ClusterImagePolicy|ImagePolicy",
        r"registries\.d/|/etc/crio/policies/",
        Sign::Always,
    ),
    ("KubeletConfig", KUBELET, Sign::Keys),
    (
        "KubeletConfig",
        KUBELET,
        Sign::Words("loglevel", "KUBELET_LOG_LEVEL"),
    ),
    (
        "KubeletConfig",
        KUBELET,
        Sign::Words(
            "autosizingreserved|memory|cpu|ephemeralstorage",
            "NODE_SIZING|SYSTEM_RESERVED",
        ),
    ),
    (
        "KubeletConfig",
        KUBELET,
        Sign::Words("type|ciphers|mintlsversion", "(?i)tls"),
    ),
    (
        "ContainerRuntimeConfig",
        r"/etc/crio/|/etc/containers/storage\.conf",
        Sign::Keys,
    ),
    (
        "ContainerRuntimeConfig",
        r"/etc/containers/storage\.conf",
        Sign::Words("overlaysize", "size"),
    ),
    ("FeatureGate", KUBELET, Sign::Keys),
    (
        "FeatureGate",
        KUBELET,
        Sign::Words(
            "featureset|enabled|disabled",
            r#"(?m)^\s*"?[A-Z]\w+"?: (true|false)|cloud-provider"#,
        ),
    ),
    (
        "FeatureGate",
        KUBELET,
        Sign::Words("externalcloudprovider.*", "cloud-provider"),
    ),
    (
        "NodeConfig",
        "^field:kernelArguments$",
        Sign::Words("cgroupmode", "cgroup|psi="),
    ),
    (
        "NodeConfig",
        KUBELET,
        Sign::Words("workerlatencyprofile", "nodeStatusUpdateFrequency"),
    ),
    (
        "APIServer",
        "^file:/etc/(kubernetes|crio)/",
        Sign::Words("", "(?i)tls.?(min|cipher)|TLS_"),
    ),
];

struct Rule {
    input: Regex,
    feeds: Regex,
    sign: &'static Sign,
    words: Option<(Regex, Regex)>,
}

static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| {
    let compile = |pattern: &str| Regex::new(pattern).expect("a built-in pattern");
    let whole = |pattern: &str| {
        compile(&format!(
            "^({})$",
            if pattern.is_empty() { ".*" } else { pattern }
        ))
    };
    let rule = |(input, feeds, sign): &'static (&str, &str, Sign)| Rule {
        input: whole(input),
        feeds: compile(feeds),
        sign,
        words: if let Sign::Words(key, words) = sign {
            Some((whole(key), compile(words)))
        } else {
            None
        },
    };
    TABLE.iter().map(rule).collect()
});

fn rules_for<'a>(
    difference: &'a Difference,
    change: &Changed,
) -> impl Iterator<Item = &'static Rule> + 'a {
    let id = change.id.to_string();
    RULES
        .iter()
        .filter(move |rule| rule.input.is_match(&difference.input) && rule.feeds.is_match(&id))
}

pub fn feeds(difference: &Difference, change: &Changed) -> bool {
    rules_for(difference, change).next().is_some()
}

/// Whether an input shows in a change's lines, by a rule or by its very value.
pub fn reaches(difference: &Difference, change: &Changed) -> bool {
    let lines = change.lines.concat();
    let count = |side: usize, value: &str| places(&change.lines[side], value).count();
    let by_value = || {
        (0..2).any(|side| {
            difference.values[side]
                .iter()
                .any(|value| value.len() > 3 && count(side, value) > count(1 - side, value))
        })
    };
    let is_template_value = difference.keys.is_empty();
    let known = difference.blame.how.is_known();
    let by_rule = rules_for(difference, change).any(|rule| match (rule.sign, &rule.words) {
        // A value that one side lacks is suspect only where a whole file is made of it.
        _ if is_template_value
            && !known
            && !(matches!(rule.sign, Sign::Always) && difference.input != "networkType") =>
        {
            false
        }
        (Sign::Values, _) => {
            by_value()
                || (difference.blame.how == How::Differs
                    && change.on_both_sides
                    && named_in(difference, &lines))
        }
        (Sign::Keys, _) => named_in(difference, &lines),
        (_, Some((key, words))) => {
            (is_template_value || difference.keys.iter().any(|name| key.is_match(name)))
                && words.is_match(&lines)
        }
        _ => true,
    });
    by_rule
        || (is_template_value
            && if known {
                by_value()
            } else {
                fills_the_gap(difference, change)
            })
}

/// Whether a changed line sets one of the differing settings.
fn named_in(difference: &Difference, lines: &str) -> bool {
    let mut names = lines
        .lines()
        .filter_map(|line| Some(bare(line.split_once([':', '='])?.0)));
    names.any(|name| difference.keys.contains(&name))
}

/// Whether a changed line is its twin on the other side but for this value.
fn fills_the_gap(difference: &Difference, change: &Changed) -> bool {
    let fills = |side: usize, value: &str| {
        change.lines[side].lines().any(|line| {
            let twin = |at| {
                change.lines[1 - side].lines().any(|other| {
                    !other.contains(value)
                        && other.starts_with(&line[..at])
                        && other.ends_with(&line[at + value.len()..])
                })
            };
            places(line, value).any(twin)
        })
    };
    change.on_both_sides
        && (0..2).any(|side| {
            difference.values[side]
                .iter()
                .any(|value| fills(side, value))
        })
}
