//! What can be wrong with one pointer config.

use std::net::IpAddr;

use http::Uri;
use serde_json::Value;

use super::ID;
use super::pointer::PointerConfig;
use crate::diagnose::checks::pods;
use crate::diagnose::pools::PoolFacts;
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Evidence, Origin, Side};
use common::json::{Json, leaves};
use common::words::some_of;
use mco::api::ConfigSpec;
use mco::certs::{self, Certificate};
use mco::kind::Kind;
use mco::release::{Release, Spec};
use mco::{data_url, masks};

const NEW_BOOT_IMAGE: &str = "Keep it while its MachineSets use the boot images that it was made for. \
    Otherwise change each MachineSet's boot image and its userDataSecret together.";
const NEW_URL: &str = "Correct the URL in its userData, and keep its Ignition version.";
const NEW_AUTHORITY: &str = "Replace the CA in its userData with the one in the pool's -user-data-managed Secret, \
    and keep its Ignition version.";

pub fn ignition_spec(evidence: &Evidence, pointer: &PointerConfig) -> Option<Finding> {
    let spec = &pointer.spec;
    let (whose, release) = match evidence.release() {
        Some(release) => (release.to_string(), release),
        None if renders_spec_3(evidence) => ("this release".to_owned(), Release::NEWEST),
        None => return None,
    };
    if release.row().can_boot(Spec::parse(spec)?) {
        return None;
    }
    let summary = format!("It has Ignition spec {spec}, which the boot images of {whose} reject.");
    // An upgraded cluster keeps its original boot images until someone replaces them.
    let severity = if pods::upgraded(evidence) {
        Severity::Warning
    } else {
        Severity::Error
    };
    let finding = Finding::new(severity, ID, pointer.name, summary, NEW_BOOT_IMAGE);
    Some(finding.with_class("ignition-spec"))
}

/// If a cluster renders spec 3, the boot images of its release read only spec 3.
fn renders_spec_3(evidence: &Evidence) -> bool {
    evidence.configs.iter().any(|config| {
        let version = ConfigSpec(config.spec()).ignition_version();
        config.origin == Origin::Cluster && version.starts_with("3.")
    })
}

fn host_of(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    Some(uri.host()?.trim_matches(['[', ']']).to_lowercase())
}

fn pool_of(url: &str) -> Option<String> {
    let uri: Uri = url.parse().ok()?;
    let pool = uri.path().strip_prefix("/config/")?;
    Some(pool.trim_end_matches('/').to_owned())
}

fn is_address(host: &str) -> bool {
    host.parse::<IpAddr>().is_ok()
}

pub fn urls(evidence: &Evidence, pools: &[PoolFacts], pointer: &PointerConfig) -> Vec<Finding> {
    let error = |summary| Finding::new(Severity::Error, ID, pointer.name, summary, NEW_URL);
    let mut findings = Vec::new();
    let urls = pointer.urls.iter();
    for url in urls.filter(|url| !masks::has_foreign_mask(url)) {
        let (host, pool) = (wrong_host(evidence, url), wrong_pool(evidence, pools, url));
        findings.extend(host.map(|summary| error(summary).with_class("wrong-host")));
        findings.extend(pool.map(|summary| error(summary).with_class("no-such-pool")));
    }
    findings
}

fn wrong_host(evidence: &Evidence, url: &str) -> Option<String> {
    let infrastructure = match evidence.either(Kind::INFRASTRUCTURE) {
        Some(object) => &object.value,
        None => evidence
            .either(Kind::CONTROLLER_CONFIG)?
            .value
            .at("spec.infra"),
    };
    let host = host_of(url)?;
    let internal = host_of(infrastructure.text("status.apiServerInternalURI"))?;
    // On platforms without DNS at first boot, the URL has an IP address.
    let is_right = match host.parse() {
        Ok(address) => may_serve_the_api(infrastructure.at("status.platformStatus"), address),
        Err(_) => host == internal || masks::has_foreign_mask(&internal),
    };
    (!is_right).then(|| format!("It points at {host}, but the config server is at {internal}."))
}

/// Only a platform with its own API load balancer lists its addresses. On other platforms, any address may be right.
fn may_serve_the_api(platform: &Value, address: IpAddr) -> bool {
    let fields = leaves("", platform);
    let has_own_balancer = fields
        .iter()
        .any(|(path, value)| path.ends_with("loadBalancer.type") && *value == "UserManaged");
    let stated: Vec<IpAddr> = fields
        .iter()
        .filter(|(path, _)| path.contains("apiServerInternalIP"))
        .filter_map(|(_, value)| value.as_str()?.parse().ok())
        .collect();
    has_own_balancer || stated.is_empty() || stated.contains(&address)
}

fn wrong_pool(evidence: &Evidence, pools: &[PoolFacts], url: &str) -> Option<String> {
    let wanted = pool_of(url)?;
    let exists = |name: &str| {
        pools
            .iter()
            .any(|it| it.name == name && it.object.is_some())
    };
    let has_all_pools = evidence.has_complete_list(Side::Cluster, Kind::POOL)
        && exists("master")
        && exists("worker");
    (has_all_pools && !exists(&wanted))
        .then(|| format!("It asks for the pool {wanted}, which does not exist."))
}

pub fn authorities(
    evidence: &Evidence,
    pointer: &PointerConfig,
    server: Option<&Certificate>,
) -> Vec<Finding> {
    let own = &pointer.authorities;
    if own.is_empty() || pointer.urls.is_empty() {
        return Vec::new();
    }
    let subjects: Vec<_> = own.iter().map(|ca| ca.subject.as_str()).collect();
    let subjects = some_of(&subjects, 3);
    let roots = root_authorities(evidence);
    let error = |summary| Finding::new(Severity::Error, ID, pointer.name, summary, NEW_AUTHORITY);
    let mut findings = Vec::new();
    if server.is_some_and(|server| !own.iter().any(|ca| ca.signed(server))) {
        let summary = format!("Its CA ({subjects}) did not sign the config server's certificate.");
        findings.push(error(summary).with_class("wrong-ca"));
    } else if !roots.is_empty() && !own.iter().any(|ca| roots.contains(ca)) {
        let summary = format!("Its CA ({subjects}) is not the cluster's root CA.");
        findings.push(error(summary).with_class("wrong-ca"));
    }
    // After a rotation the bundle has both the old and the new CA, so one valid CA is enough.
    let stale = |ca: &Certificate| {
        let summary = format!("Its CA {} {}.", ca.subject, out_of_date(evidence, ca)?);
        Some(error(summary).with_class("stale-ca"))
    };
    let all_stale: Option<Vec<_>> = own.iter().map(stale).collect();
    findings.extend(all_stale.unwrap_or_default());
    findings
}

fn root_authorities(evidence: &Evidence) -> Vec<Certificate> {
    let config = evidence.either(Kind::CONTROLLER_CONFIG);
    let encoded = config.map_or("", |config| config.value.text("spec.rootCAData"));
    certs::parse(&data_url::from_base64(encoded.as_bytes()).unwrap_or_default())
}

pub fn out_of_date(evidence: &Evidence, certificate: &Certificate) -> Option<String> {
    let (earliest, latest) = evidence.gathered;
    if certificate.not_after < earliest {
        Some(format!("expired at {}", certificate.not_after))
    } else if certificate.not_before > latest {
        Some(format!("is not valid until {}", certificate.not_before))
    } else {
        None
    }
}

/// The operator keeps `<name>-managed` up to date, so if the two disagree, `<name>` is out of date.
pub fn same_as_managed(pointer: &PointerConfig, all: &[PointerConfig]) -> Option<Finding> {
    let is_managed =
        |other: &&PointerConfig| other.name.strip_suffix("-managed") == Some(pointer.name);
    let managed = all.iter().find(is_managed)?;
    let parts = |pointer: &PointerConfig, part: fn(&str) -> Option<String>| -> Vec<String> {
        pointer.urls.iter().filter_map(|url| part(url)).collect()
    };
    let own = &pointer.authorities;
    let hosts = [parts(pointer, host_of), parts(managed, host_of)];
    // One may name the API by its address and the other by its name.
    let by_name = !hosts.iter().flatten().any(|host| is_address(host));

    let (what, remedy) =
        if !own.is_empty() && !own.iter().any(|ca| managed.authorities.contains(ca)) {
            ("the CA", NEW_AUTHORITY)
        } else if parts(pointer, pool_of) != parts(managed, pool_of) {
            ("the pool", NEW_URL)
        } else if by_name && pointer.urls != managed.urls {
            ("the URL", NEW_URL)
        } else {
            return None;
        };
    let summary = format!("It disagrees with {} on {what}.", managed.name);
    let finding = Finding::new(Severity::Warning, ID, pointer.name, summary, remedy);
    Some(finding.with_class("unlike-managed"))
}
