//! Decides from a name or a text whether it is about a kind that bootdrift reads.

use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use mco::kind::Kind;

/// The ConfigMaps outside `openshift-config` that the render and NO_PROXY come from, by namespace and name.
pub const OTHER_CONFIG_MAPS: [(&str, &str); 2] = [
    ("openshift-config-managed", "kube-cloud-config"),
    ("kube-system", "cluster-config-v1"),
];

/// Every kind that is read from a cluster.
pub fn all() -> impl Iterator<Item = Kind> {
    Kind::all().chain(Kind::activity())
}

pub fn is_plural(group: Option<&str>, plural: &str) -> bool {
    all().any(|kind| kind.plural == plural && group.is_none_or(|group| kind.group == group))
}

pub fn is_group(group: &str) -> bool {
    Kind::all().any(|kind| kind.group == group)
}

pub fn is_platform_namespace(namespace: &str) -> bool {
    namespace.starts_with("openshift") || namespace.starts_with("kube-")
}

/// Whether a long text starts like saved objects, and not like a log.
pub fn opens_with_objects(start: &str) -> bool {
    start.lines().take(20).any(opens_objects)
}

/// Whether a line can be the first of a YAML or JSON document of objects.
pub fn opens_objects(line: &str) -> bool {
    let line = line.trim_end();
    let keys = ["apiVersion:", "kind:", "items:", "metadata:"];
    let starts = |text: &str| keys.iter().any(|key| text.starts_with(key));
    starts(line.strip_prefix("- ").unwrap_or(line))
        || ["---", "["].contains(&line)
        || line.starts_with('{')
        || line.starts_with("[{")
}

/// Whether a text is worth parsing.
pub fn mentioned_in(text: &str) -> bool {
    static MARK: LazyLock<Regex> = LazyLock::new(|| {
        let kinds = Kind::all().join("|");
        let pattern = format!(
            r#"(?m-u)kind["']? *: *["']?({kinds})(List)?\b|"ignition" *:|^ *ignition:|"{}"|"searches":"#,
            gather::bundle::FORMAT
        );
        Regex::new(&pattern).expect("a built-in pattern")
    });
    // Many manifests are pods. Only a cluster's own copies matter.
    static ACTIVITY: LazyLock<Regex> = LazyLock::new(|| {
        let kinds = Kind::activity().join("|");
        Regex::new(&format!(r#"(?-u)kind"? *: *"?({kinds})(List)?\b"#)).expect("a built-in pattern")
    });
    MARK.is_match(text) || (ACTIVITY.is_match(text) && text.contains("resourceVersion"))
}
