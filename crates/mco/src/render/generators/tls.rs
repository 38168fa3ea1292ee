//! TLS security profiles with the kubelet's names for ciphers, and how the templates use them.
//!
//! Follows `GetSecurityProfileCiphers` in pkg/controller/common/helpers.go.

use serde_json::Value;

use super::source::{KUBELET_CONF, strings};
use crate::data_url::DataUrl;
use crate::ignition;
use crate::kind::Kind;
use crate::release::{Release, fact};
use crate::render::Objects;
use common::json::Json;

const METRICS_PROXY: &str = "/etc/kubernetes/manifests/criometricsproxy.yaml";

/// The ciphers that Go has, by OpenSSL's name and by IANA's, in the order of the profile Old. The other profiles are
/// the first few of these. The rest of a profile's ciphers are dropped.
const CIPHERS: [(&str, &str); 21] = [
    ("TLS_AES_128_GCM_SHA256", "TLS_AES_128_GCM_SHA256"),
    ("TLS_AES_256_GCM_SHA384", "TLS_AES_256_GCM_SHA384"),
    (
        "TLS_CHACHA20_POLY1305_SHA256",
        "TLS_CHACHA20_POLY1305_SHA256",
    ),
    (
        "ECDHE-ECDSA-AES128-GCM-SHA256",
        "TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256",
    ),
    (
        "ECDHE-RSA-AES128-GCM-SHA256",
        "TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256",
    ),
    (
        "ECDHE-ECDSA-AES256-GCM-SHA384",
        "TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384",
    ),
    (
        "ECDHE-RSA-AES256-GCM-SHA384",
        "TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384",
    ),
    (
        "ECDHE-ECDSA-CHACHA20-POLY1305",
        "TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256",
    ),
    (
        "ECDHE-RSA-CHACHA20-POLY1305",
        "TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256",
    ),
    (
        "ECDHE-ECDSA-AES128-SHA256",
        "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA256",
    ),
    (
        "ECDHE-RSA-AES128-SHA256",
        "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA256",
    ),
    (
        "ECDHE-ECDSA-AES128-SHA",
        "TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA",
    ),
    ("ECDHE-RSA-AES128-SHA", "TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA"),
    (
        "ECDHE-ECDSA-AES256-SHA",
        "TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA",
    ),
    ("ECDHE-RSA-AES256-SHA", "TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA"),
    ("AES128-GCM-SHA256", "TLS_RSA_WITH_AES_128_GCM_SHA256"),
    ("AES256-GCM-SHA384", "TLS_RSA_WITH_AES_256_GCM_SHA384"),
    ("AES128-SHA256", "TLS_RSA_WITH_AES_128_CBC_SHA256"),
    ("AES128-SHA", "TLS_RSA_WITH_AES_128_CBC_SHA"),
    ("AES256-SHA", "TLS_RSA_WITH_AES_256_CBC_SHA"),
    ("DES-CBC3-SHA", "TLS_RSA_WITH_3DES_EDE_CBC_SHA"),
];
const MODERN: usize = 3;
const INTERMEDIATE: usize = 9;
/// In no profile, and known from 4.22.
const LATE_CIPHER: (&str, &str) = (
    "ECDHE-RSA-DES-CBC3-SHA",
    "TLS_ECDHE_RSA_WITH_3DES_EDE_CBC_SHA",
);

/// The ciphers that a build of the operator can name.
#[derive(Clone, Copy)]
pub struct Ciphers {
    release: Release,
    /// Whether it has those of TLS 1.3, which a patch release of 4.18 added.
    tls13: bool,
}

#[derive(Debug, PartialEq)]
pub struct Settings<'a> {
    pub min_version: &'a str,
    pub ciphers: Vec<&'static str>,
}

impl Ciphers {
    pub fn of(release: Release) -> Self {
        Self {
            release,
            tls13: release.has(fact::TLS_13_CIPHERS),
        }
    }

    /// Corrects the list, from the text of a template that was filled from `profile`.
    pub fn corrected_by(self, text: &str, profile: &Value) -> Self {
        let all = Self {
            tls13: true,
            ..self
        }
        .settings(profile)
        .ciphers;
        match all.iter().find(|cipher| is_tls13(cipher)) {
            Some(cipher) if self.release.has(fact::TLS_PROFILE_IN_TEMPLATES) => Self {
                tls13: text.contains(cipher),
                ..self
            },
            _ => self,
        }
    }

    /// The settings of a `tlsSecurityProfile`. A missing or unknown profile means Intermediate.
    pub fn settings(self, profile: &Value) -> Settings<'_> {
        let first = |count: usize| {
            CIPHERS[..count]
                .iter()
                .map(|cipher| cipher.1)
                .collect::<Vec<_>>()
        };
        let (min_version, mut ciphers) = match profile.text("type") {
            "Old" => ("VersionTLS10", first(CIPHERS.len())),
            "Modern" => ("VersionTLS13", first(MODERN)),
            "Custom" if profile["custom"].is_object() => {
                let named = strings(profile.at("custom.ciphers"));
                let ciphers = named.into_iter().filter_map(|name| self.iana_name(name));
                (profile.text("custom.minTLSVersion"), ciphers.collect())
            }
            _ => ("VersionTLS12", first(INTERMEDIATE)),
        };
        ciphers.retain(|cipher| self.tls13 || !is_tls13(cipher));
        Settings {
            min_version,
            ciphers,
        }
    }

    fn iana_name(self, openssl_name: &str) -> Option<&'static str> {
        let late = (self.release.has(fact::TLS_EXTRA_CIPHER)).then_some(LATE_CIPHER);
        let mut all = CIPHERS.into_iter().chain(late);
        all.find(|cipher| cipher.0 == openssl_name)
            .map(|cipher| cipher.1)
    }
}

fn is_tls13(cipher: &str) -> bool {
    !cipher.contains("_WITH_")
}

/// APIServer's profile, or null.
pub fn cluster_profile(objects: &Objects) -> &Value {
    let api_server = objects.named(Kind::API_SERVER, "cluster");
    api_server.map_or(&Value::Null, |object| object.at("spec.tlsSecurityProfile"))
}

/// APIServer's `Refill`.
pub fn refill(
    spec: &mut Value,
    from: &Objects,
    to: &Objects,
    release: Release,
) -> Result<(), String> {
    if !release.has(fact::TLS_PROFILE_IN_TEMPLATES) {
        return Ok(());
    }
    let (from, to) = (cluster_profile(from), cluster_profile(to));
    for file in ignition::items_mut(spec, "/config/storage/files") {
        let (path, fragments): (_, fn(&Settings) -> Vec<String>) =
            match file.get("path").and_then(Value::as_str) {
                Some(KUBELET_CONF) => (KUBELET_CONF, kubelet_fragments),
                Some(METRICS_PROXY) => (METRICS_PROXY, proxy_fragments),
                _ => continue,
            };
        let not_found =
            || format!("{path} in the templates does not have the TLS profile of APIServer");
        let slot = file
            .get_mut("contents")
            .and_then(|contents| contents.get_mut("source"))
            .ok_or_else(not_found)?;
        let url = DataUrl::parse(slot.text("")).ok_or_else(not_found)?;
        let mut text = String::from_utf8(url.bytes()?).map_err(|_| not_found())?;
        let known = Ciphers::of(release).corrected_by(&text, from);
        for (old, new) in fragments(&known.settings(from))
            .iter()
            .zip(fragments(&known.settings(to)))
        {
            text = replace_value(&text, old, &new).ok_or_else(not_found)?;
        }
        *slot = url.with(text.as_bytes()).into();
    }
    Ok(())
}

const LIST_ITEM: &str = "\n    - TLS";

fn kubelet_fragments(settings: &Settings) -> Vec<String> {
    let list: String = settings
        .ciphers
        .iter()
        .map(|cipher| format!("\n    - {cipher}"))
        .collect();
    vec![
        format!("tlsMinVersion: {}", settings.min_version),
        format!("tlsCipherSuites:{list}"),
    ]
}

fn proxy_fragments(settings: &Settings) -> Vec<String> {
    vec![
        format!("--tls-min-version={}", settings.min_version),
        format!("--tls-cipher-suites={}", settings.ciphers.join(",")),
    ]
}

/// `None` if `old` is missing, or is only the start of a longer value or list.
fn replace_value(text: &str, old: &str, new: &str) -> Option<String> {
    let (before, after) = text.split_once(old)?;
    let goes_on = after.starts_with(|c: char| !c.is_whitespace()) || after.starts_with(LIST_ITEM);
    (!goes_on).then(|| format!("{before}{new}{after}"))
}
