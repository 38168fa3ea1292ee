//! Signs, in any text, of something that can reach a node. The text need not parse: it may be a template or a script.

use regex::regex;
use serde_json::Value;

use super::answer::{Influence, NotJudged, Reach};
use super::kinds;
use crate::data_url;
use crate::document;
use crate::draft::{Draft, draft};
use common::json::Json;

/// How many times its own size a text may grow to, over all its layers of base64 and gzip.
const MOST_GROWTH: usize = 100;
/// Layers of encoding inside each other.
const MOST_LAYERS: usize = 8;
/// No shorter text contains a sign.
const SHORTEST: usize = 6;
/// The first bytes of zip, xz, zstd and bzip2.
const ARCHIVES: [&[u8]; 4] = [
    b"PK\x03\x04",
    b"\xfd7zXZ\0",
    b"\x28\xb5\x2f\xfd",
    b"BZh91AY",
];

pub fn is_butane(document: &Value) -> bool {
    let variant = document.text("variant");
    ["openshift", "rhcos", "fcos"].contains(&variant) && !document["version"].is_null()
}

pub fn is_archive(bytes: &[u8]) -> bool {
    ARCHIVES.iter().any(|magic| bytes.starts_with(magic))
}

/// `parse` gives what the objects in a text reach. A text that `is_nested` in another one may grow less.
pub fn search(
    bytes: &[u8],
    may_run: bool,
    is_nested: bool,
    parse: &dyn Fn(&str) -> Option<Reach>,
) -> Option<NotJudged> {
    let growth = if is_nested { MOST_LAYERS } else { MOST_GROWTH };
    let mut search = Search {
        may_run,
        parse,
        bytes_left: growth * bytes.len(),
    };
    search.layer(bytes, 0)
}

struct Search<'a> {
    may_run: bool,
    parse: &'a dyn Fn(&str) -> Option<Reach>,
    /// The bytes that may still be decoded.
    bytes_left: usize,
}

impl Search<'_> {
    fn layer(&mut self, bytes: &[u8], depth: usize) -> Option<NotJudged> {
        let packed = || {
            Some(NotJudged::anywhere(
                Influence::Contains,
                "contains packed data that bootdrift does not open",
            ))
        };
        if bytes.len() < SHORTEST {
            return None;
        }
        if is_archive(bytes) || depth > MOST_LAYERS || bytes.len() > self.bytes_left {
            return packed();
        }
        self.bytes_left -= bytes.len();
        if data_url::is_gzip(bytes) {
            let fits = data_url::inflated_size(bytes) <= self.bytes_left;
            return match fits.then(|| data_url::inflate(bytes)) {
                Some(Ok(plain)) => self.layer(&plain, depth + 1),
                _ => packed(),
            };
        }
        let text = document::decode(bytes);
        if let Some(reason) = sign(&text, self.may_run) {
            return match (self.parse)(&text) {
                Some(Reach::NotJudged(found)) => Some(found),
                _ => Some(NotJudged::anywhere(Influence::Contains, reason)),
            };
        }
        let encoded =
            regex!(r"[A-Za-z0-9+/]{24,}(?:\r?\n[ \t]*[A-Za-z0-9+/]+)*={0,2}").find_iter(&text);
        let mut inner: Vec<_> = encoded
            .filter_map(|run| from_base64(run.as_str()))
            .collect();
        if regex!("%(20|22|3[Aa])").is_match(&text) {
            inner.push(percent_encoding::percent_decode_str(&text).collect());
        }
        let found = inner.iter().filter_map(|it| self.layer(it, depth + 1));
        found.reduce(NotJudged::and)
    }
}

/// A run may have taken in the first word of the next line, so its end need not decode.
fn from_base64(run: &str) -> Option<Vec<u8>> {
    data_url::from_base64(run.as_bytes()).or_else(|| {
        let mut symbols: Vec<u8> = run
            .bytes()
            .filter(|it| !it.is_ascii_whitespace() && *it != b'=')
            .collect();
        symbols.truncate(symbols.len() / 4 * 4);
        data_url::from_base64(&symbols)
    })
}

/// A clause that says what the text contains.
fn sign(text: &str, may_run: bool) -> Option<Draft> {
    let stated = regex!(r#"(?i)kind[\\"']*\s*[:=][\s\\"']*([a-z]+)"#).captures_iter(text);
    let stated: Vec<&str> = stated
        .filter_map(|found| Some(found.get(1)?.as_str()))
        .collect();
    if let Some(kind) = stated.iter().find_map(|kind| kinds::distinctive(kind)) {
        return Some(draft!("contains an object of kind {}", kind));
    }
    let has_group = regex!(
        r#"(machineconfiguration|config|operator|performance|tuned|sriovnetwork)\.openshift\.io/v[0-9]([^/a-z0-9]|alpha|beta|$)"#
    );
    let is_input = |kind: &&str| match *kind {
        "Node" => text.contains("node-role.kubernetes.io/"),
        "ConfigMap" | "Secret" => regex!(r"openshift-config([^-a-z]|$)").is_match(text),
        "Application" | "ApplicationSet" => text.contains("argoproj.io/"),
        "Kustomization" | "HelmRelease" | "PolicyGenerator" | "PolicyGenTemplate" => true,
        _ => false,
    };
    let what = if regex!(r#"variant[\\"']*\s*:[\s\\"']*(openshift|rhcos|fcos)\b"#).is_match(text) {
        "a Butane config"
    } else if has_group.is_match(text) && text.contains("apiVersion") || stated.iter().any(is_input)
    {
        "an object that may reach the nodes"
    } else if regex!(r#"ignition[\\"']*\s*:"#).is_match(text)
        && regex!(r#"(files|units|kernelArguments|sshAuthorizedKeys)[\\"']*\s*:"#).is_match(text)
    {
        "an Ignition config"
    } else if may_run && changes_nodes(text) {
        "a command that may change the nodes"
    } else {
        return None;
    };
    Some(draft!("contains {}", what))
}

fn changes_nodes(text: &str) -> bool {
    let client = regex!(r"\b(?:oc|kubectl)[ \t]((?:[^\n;|&\\]|\\\r?\n|\\)*)");
    let applies = regex!(
        r"(?s)\b(apply|create|replace|delete|patch)\b.*\s(-[fk]|--filename|--kustomize)|\b(debug|drain|upgrade|reboot-machine-config-pool)(\s|$)"
    );
    let edits = regex!(
        r"(?si)\b(patch|label|annotate|edit|delete|set|scale|taint)\b.*[\s,](mcp?|machine[a-z]*|no|nodes?|kubeletconfigs?|containerruntimeconfigs?|ctrcfg|icsp|idms|itms|image(content|digest|tag)[a-z]+|prox(y|ies)|featuregates?|apiservers?|clusterversions?|performanceprofiles?|tuneds?|[a-z]+\.(config|operator)|(secret/)?pull-secret|openshift-config)([\s/.]|$)"
    );
    let mut commands = client.find_iter(text).map(|command| command.as_str());
    commands.any(|command| applies.is_match(command) || edits.is_match(command))
        || regex!(r"\b(helm\s+(install|upgrade)|systemctl\s+(reboot|poweroff)|chroot\s+/(host|rootfs)|nsenter\s|rpm-ostree\s)").is_match(text)
}
