//! What can be wrong with one pointer config.

use std::net::IpAddr;

use http::Uri;
use serde_json::Value;

use super::Pointer;
use crate::diagnose::checks::pods;
use crate::diagnose::pools::PoolFacts;
use crate::diagnosis::Severity;
use crate::evidence::{Evidence, Origin, Side};
use common::json::{Json, leaves};
use common::words::some_of;
use mco::certs::{self, Certificate};
use mco::kind::Kind;
use mco::release::{Release, Spec};
use mco::{data_url, masks};

const NEW_BOOT_IMAGE: &str = "Leave it as it is while its MachineSets boot the images that it was made for. \
    Otherwise change each MachineSet's boot image and its userDataSecret together.";
const NEW_URL: &str = "Correct the URL in its userData, and keep its Ignition version.";
const NEW_AUTHORITY: &str = "Replace the CA in its userData with the one in the pool's -user-data-managed Secret, \
    and keep its Ignition version.";

pub struct Fault {
    pub class: &'static str,
    pub severity: Severity,
    /// A sentence without its full stop.
    pub summary: String,
    pub remedy: &'static str,
}

fn error(class: &'static str, summary: String, remedy: &'static str) -> Fault {
    Fault {
        class,
        severity: Severity::Error,
        summary,
        remedy,
    }
}

pub fn of_spec(evidence: &Evidence, spec: &str) -> Option<Fault> {
    let (whose, release) = match evidence.release() {
        Some(release) => (release.to_string(), release),
        None if renders_spec_3(evidence) => ("this release".to_owned(), Release::NEWEST),
        None => return None,
    };
    if release.row().can_boot(Spec::parse(spec)?) {
        return None;
    }
    let summary = format!("It has Ignition spec {spec}, which the boot images of {whose} reject");
    let mut fault = error("ignition-spec", summary, NEW_BOOT_IMAGE);
    // An upgraded cluster keeps the boot images that it was born with until someone replaces them.
    if pods::upgraded(evidence) {
        fault.severity = Severity::Warning;
    }
    Some(fault)
}

/// A cluster renders spec 3 from the release on whose boot images read nothing else.
fn renders_spec_3(evidence: &Evidence) -> bool {
    evidence.configs.iter().any(|config| {
        let version = config.spec().text("config.ignition.version");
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

pub fn of_url(evidence: &Evidence, pools: &[PoolFacts], url: &str) -> Vec<Fault> {
    if masks::has_foreign_mask(url) {
        return Vec::new();
    }
    let faults = [wrong_host(evidence, url), wrong_pool(evidence, pools, url)];
    faults.into_iter().flatten().collect()
}

fn wrong_host(evidence: &Evidence, url: &str) -> Option<Fault> {
    let infrastructure = match evidence.either(Kind::INFRASTRUCTURE) {
        Some(object) => &object.value,
        None => evidence
            .either(Kind::CONTROLLER_CONFIG)?
            .value
            .at("spec.infra"),
    };
    let host = host_of(url)?;
    let internal = host_of(infrastructure.text("status.apiServerInternalURI"))?;
    // Where DNS is not there at first boot, the pointer holds an address.
    let is_right = match host.parse() {
        Ok(address) => may_serve_the_api(infrastructure.at("status.platformStatus"), address),
        Err(_) => host == internal || masks::has_foreign_mask(&internal),
    };
    let summary = format!("It points at {host}, but the config server is at {internal}");
    (!is_right).then(|| error("wrong-host", summary, NEW_URL))
}

/// Only a platform that balances the API itself states its addresses. Elsewhere any may be a load balancer's.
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

fn wrong_pool(evidence: &Evidence, pools: &[PoolFacts], url: &str) -> Option<Fault> {
    let wanted = pool_of(url)?;
    let exists = |name: &str| {
        pools
            .iter()
            .any(|it| it.name == name && it.object.is_some())
    };
    let all_at_hand =
        evidence.is_whole(Side::Cluster, Kind::POOL) && exists("master") && exists("worker");
    let summary = format!("It asks for the pool {wanted}, which does not exist");
    (all_at_hand && !exists(&wanted)).then(|| error("no-such-pool", summary, NEW_URL))
}

pub fn of_authorities(
    evidence: &Evidence,
    pointer: &Pointer,
    server: Option<&Certificate>,
) -> Vec<Fault> {
    let own = &pointer.authorities;
    if own.is_empty() || pointer.urls.is_empty() {
        return Vec::new();
    }
    let subjects: Vec<_> = own.iter().map(|ca| ca.subject.as_str()).collect();
    let subjects = some_of(&subjects, 3);
    let roots = root_authorities(evidence);
    let mut faults = Vec::new();
    if server.is_some_and(|server| !own.iter().any(|ca| ca.signed(server))) {
        let summary = format!("Its CA ({subjects}) did not sign the config server's certificate");
        faults.push(error("wrong-ca", summary, NEW_AUTHORITY));
    } else if !roots.is_empty() && !own.iter().any(|ca| roots.contains(ca)) {
        let summary = format!("Its CA ({subjects}) is not the cluster's root CA");
        faults.push(error("wrong-ca", summary, NEW_AUTHORITY));
    }
    // After a rotation the bundle keeps the old CA beside the new, so one that is valid is enough.
    let stale = |ca: &Certificate| {
        let summary = format!("Its CA {} {}", ca.subject, out_of_date(evidence, ca)?);
        Some(error("stale-ca", summary, NEW_AUTHORITY))
    };
    let all_stale: Option<Vec<_>> = own.iter().map(stale).collect();
    faults.extend(all_stale.unwrap_or_default());
    faults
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

/// The operator keeps `<name>-managed` up to date, so where the two disagree the other is stale.
pub fn against_managed(pointer: &Pointer, all: &[Pointer]) -> Option<Fault> {
    let is_twin = |other: &&Pointer| other.name.strip_suffix("-managed") == Some(pointer.name);
    let managed = all.iter().find(is_twin)?;
    let parts = |pointer: &Pointer, part: fn(&str) -> Option<String>| -> Vec<String> {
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
    Some(Fault {
        class: "unlike-managed",
        severity: Severity::Warning,
        summary: format!("It disagrees with {} on {what}", managed.name),
        remedy,
    })
}
