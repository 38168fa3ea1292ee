//! The small Ignition configs that send a new machine to the config server.

use regex::regex;
use serde_json::Value;

use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnosis::{Finding, Severity};
use crate::evidence::{Evidence, Object, Side};
use crate::json::{Json, leaves};
use crate::mco::certs::{self, Certificate};
use crate::mco::kind::Kind;
use crate::mco::view::{self, Body};
use crate::mco::{data_url, masks};
use crate::words::some_of;

const RENEW: &str = "Copy userData from the pool's -user-data-managed Secret, or point the MachineSet at that Secret.";

struct Pointer<'a> {
    /// The Secret's name, or the file.
    name: &'a str,
    spec: String,
    urls: Vec<String>,
    authorities: Vec<Certificate>,
    used_by: Vec<&'a str>,
}

fn secret_of(machine_set: &Object) -> &str {
    machine_set
        .value
        .text("spec.template.spec.providerSpec.value.userDataSecret.name")
}

impl<'a> Pointer<'a> {
    fn new(name: &'a str, config: &Value, evidence: &'a Evidence) -> Option<Self> {
        let sources = ["merge", "append"]
            .iter()
            .flat_map(|list| config["ignition"]["config"].list(list));
        let bundles = config
            .list("ignition.security.tls.certificateAuthorities")
            .iter()
            .map(view::contents);
        Some(Self {
            name,
            spec: config.at("ignition.version").as_str()?.to_owned(),
            urls: sources
                .map(|source| source.text("source").to_owned())
                .filter(|url| url.contains(":22623/") || url.contains("/config/"))
                .collect(),
            authorities: bundles
                .flat_map(|body| {
                    if let Body::Bytes(pem) = body {
                        certs::parse(&pem)
                    } else {
                        Vec::new()
                    }
                })
                .collect(),
            used_by: evidence
                .all(Side::Cluster, Kind::MACHINE_SET)
                .filter(|set| secret_of(set) == name)
                .map(Object::name)
                .collect(),
        })
    }
}

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    let in_api = |side| {
        evidence
            .all(side, Kind::SECRET)
            .filter(|secret| secret.namespace() == "openshift-machine-api")
            .collect::<Vec<_>>()
    };
    let secrets = Some(in_api(Side::Cluster))
        .filter(|secrets| !secrets.is_empty())
        .unwrap_or_else(|| in_api(Side::Bootstrap));
    let from_secret =
        |secret: &&'_ Object| serde_json::from_str::<Value>(&secret.data_text("userData")?).ok();
    let mut pointers: Vec<_> = secrets
        .iter()
        .filter_map(|secret| Pointer::new(secret.name(), &from_secret(secret)?, evidence))
        .collect();
    pointers.extend(
        evidence
            .pointers
            .iter()
            .filter_map(|(file, config)| Pointer::new(file, config, evidence)),
    );
    let mut findings = missing_secrets(evidence, &secrets);
    needs(
        !pointers.is_empty() || !findings.is_empty(),
        "no pointer config is at hand; must-gather removes their contents",
    )?;

    let server = evidence
        .bootstrap_files
        .get("/etc/ssl/mcs/tls.crt")
        .and_then(|pem| certs::parse(pem).into_iter().next());
    findings.extend(
        server
            .iter()
            .filter_map(|server| out_of_date(evidence, server))
            .map(|fault| {
                finding(
                    Severity::Error,
                    "/etc/ssl/mcs/tls.crt",
                    format!("The config server's certificate {fault}."),
                    "Check the clocks, and install again from a fresh directory.",
                )
            }),
    );
    let sets_known = evidence.is_whole(Side::Cluster, Kind::MACHINE_SET);
    for pointer in &pointers {
        let mut faults = Vec::from_iter(spec_fault(evidence, &pointer.spec));
        faults.extend(
            pointer
                .urls
                .iter()
                .flat_map(|url| url_faults(evidence, pools, url)),
        );
        faults.extend(authority_faults(evidence, pointer, server.as_ref()));
        faults.extend(disagreement(pointer, &pointers));
        // Nothing boots from a Secret that no MachineSet names, except for control-plane machines.
        let idle = sets_known
            && pointer.used_by.is_empty()
            && !pointer.name.contains("master")
            && !pointer.name.ends_with(".ign");
        let users = if pointer.used_by.is_empty() {
            String::new()
        } else {
            format!(
                " It is used by MachineSet {}.",
                some_of(&pointer.used_by, 3)
            )
        };
        let report = |(severity, fault): (Severity, String)| {
            finding(
                if idle {
                    severity.max(Severity::Warning)
                } else {
                    severity
                },
                pointer.name,
                format!("{fault}.{users}"),
                RENEW,
            )
        };
        findings.extend(faults.into_iter().map(report));
    }
    Ok(findings)
}

fn missing_secrets(evidence: &Evidence, secrets: &[&Object]) -> Vec<Finding> {
    let listed = evidence.is_whole_in(Kind::SECRET, "openshift-machine-api");
    let lacks = |set: &&Object| {
        listed
            && !secret_of(set).is_empty()
            && secrets.iter().all(|secret| secret.name() != secret_of(set))
    };
    let report = |set: &Object| {
        finding(
            Severity::Error,
            secret_of(set),
            format!(
                "MachineSet {} names this Secret, which does not exist.",
                set.name()
            ),
            RENEW,
        )
    };
    evidence
        .all(Side::Cluster, Kind::MACHINE_SET)
        .filter(lacks)
        .map(report)
        .collect()
}

fn spec_fault(evidence: &Evidence, spec: &str) -> Option<(Severity, String)> {
    let release = evidence.release()?;
    let (oldest, newest) = match if release.major == 4 {
        release.minor
    } else {
        u32::MAX
    } {
        ..=5 => ("2.0", "2.4"),
        6 => ("3.0", "3.1"),
        7..=8 => ("3.0", "3.2"),
        9..=12 => ("3.0", "3.3"),
        13..=17 => ("3.0", "3.4"),
        18..=20 => ("3.0", "3.5"),
        _ => ("3.0", "3.9"),
    };
    // An upgraded cluster keeps the boot images that it was born with until someone replaces them.
    let upgraded = super::pods::upgraded(evidence);
    let fault = format!("It has Ignition spec {spec}, which the boot images of {release} reject");
    (!(oldest..=newest).contains(&spec.get(..3)?)).then_some((
        if upgraded {
            Severity::Warning
        } else {
            Severity::Error
        },
        fault,
    ))
}

fn url_faults(evidence: &Evidence, pools: &[PoolFacts], url: &str) -> Vec<(Severity, String)> {
    let parts = |url: &str| {
        let found = regex!(
            r"\Ahttps?://(?:[^/@]*@)?(?:\[([^\]]+)\]|([^/:]+))(?::[0-9]+)?(?:/config/([^/?]+))?"
        )
        .captures(url)?;
        Some((
            found.get(1).or(found.get(2))?.as_str().to_lowercase(),
            found.get(3).map(|pool| pool.as_str().to_owned()),
        ))
    };
    let Some((host, pool)) = parts(url).filter(|_| !masks::has_foreign_mask(url)) else {
        return Vec::new();
    };
    let mut faults = Vec::new();
    let copy = || {
        Some(
            evidence
                .either(Kind::CONTROLLER_CONFIG)?
                .value
                .at("spec.infra"),
        )
    };
    let status = evidence
        .either(Kind::INFRASTRUCTURE)
        .map(|infrastructure| &infrastructure.value)
        .or_else(copy)
        .map(|infrastructure| &infrastructure["status"]);
    if let Some((status, (internal, _))) =
        status.and_then(|status| Some((status, parts(status.text("apiServerInternalURI"))?)))
    {
        // Where DNS is not there at first boot, the pointer holds the API's address.
        let by_address = leaves("", &status["platformStatus"])
            .iter()
            .any(|(path, address)| !path.contains("ingress") && **address == host);
        if host != internal && !by_address && !masks::has_foreign_mask(&internal) {
            faults.push((
                Severity::Error,
                format!("It points at {host}, but the config server is at {internal}"),
            ));
        }
    }
    let exists = |name: &str| {
        pools
            .iter()
            .any(|pool| pool.name == name && pool.object.is_some())
    };
    if let Some(pool) = pool.filter(|pool| {
        exists("master")
            && exists("worker")
            && !exists(pool)
            && evidence.is_whole(Side::Cluster, Kind::POOL)
    }) {
        faults.push((
            Severity::Error,
            format!("It asks for the pool {pool}, which does not exist"),
        ));
    }
    faults
}

fn authority_faults(
    evidence: &Evidence,
    pointer: &Pointer,
    server: Option<&Certificate>,
) -> Vec<(Severity, String)> {
    let own = &pointer.authorities;
    if own.is_empty() || pointer.urls.is_empty() {
        return Vec::new();
    }
    let subjects = some_of(
        &own.iter().map(|ca| ca.subject.as_str()).collect::<Vec<_>>(),
        3,
    );
    let roots = evidence
        .either(Kind::CONTROLLER_CONFIG)
        .and_then(|config| data_url::from_base64(config.value.text("spec.rootCAData").as_bytes()));
    let roots = certs::parse(&roots.unwrap_or_default());
    let mut faults = Vec::new();
    if server.is_some_and(|server| !own.iter().any(|ca| ca.signed(server))) {
        faults.push(format!(
            "Its CA ({subjects}) did not sign the config server's certificate"
        ));
    } else if !roots.is_empty() && !own.iter().any(|ca| roots.contains(ca)) {
        faults.push(format!("Its CA ({subjects}) is not the cluster's root CA"));
    }
    // After a rotation the bundle keeps the old CA beside the new.
    let stale: Option<Vec<_>> = own
        .iter()
        .map(|ca| {
            Some(format!(
                "Its CA {} {}",
                ca.subject,
                out_of_date(evidence, ca)?
            ))
        })
        .collect();
    faults.extend(stale.into_iter().flatten());
    faults
        .into_iter()
        .map(|fault| (Severity::Error, fault))
        .collect()
}

fn out_of_date(evidence: &Evidence, certificate: &Certificate) -> Option<String> {
    let (earliest, latest) = evidence.gathered;
    match () {
        () if certificate.not_after < earliest => {
            Some(format!("expired at {}", certificate.not_after))
        }
        () if certificate.not_before > latest => {
            Some(format!("is not valid until {}", certificate.not_before))
        }
        () => None,
    }
}

fn disagreement(pointer: &Pointer, all: &[Pointer]) -> Option<(Severity, String)> {
    let managed = all
        .iter()
        .find(|other| other.name.strip_suffix("-managed") == Some(pointer.name))?;
    let paths = |pointer: &Pointer| {
        pointer
            .urls
            .iter()
            .map(|url| url.rsplit('/').next().unwrap_or_default().to_owned())
            .collect::<Vec<_>>()
    };
    let what = match () {
        () if !pointer.authorities.is_empty()
            && !pointer
                .authorities
                .iter()
                .any(|ca| managed.authorities.contains(ca)) =>
        {
            "the CA"
        }
        () if paths(pointer) != paths(managed) => "the pool",
        // One may name the API by its address and the other by its name.
        () if pointer.urls != managed.urls
            && !pointer
                .urls
                .iter()
                .chain(&managed.urls)
                .any(|url| regex!(r"//(\[|[0-9.]+:)").is_match(url)) =>
        {
            "the URL"
        }
        () => return None,
    };
    Some((
        Severity::Warning,
        format!("It disagrees with {} on {what}", managed.name),
    ))
}
