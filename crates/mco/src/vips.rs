//! How the network operator copies the API and ingress addresses from Infrastructure's spec to its status.
//!
//! Follows pkg/controller/infrastructureconfig of the cluster-network-operator.

use std::net::IpAddr;

use ipnet::IpNet;
use serde_json::Value;

use crate::release::{Release, fact};
use common::json::Json;

const LISTS: [&str; 3] = ["apiServerInternalIPs", "ingressIPs", "machineNetworks"];

/// `new` with the status that follows from its spec. None if its addresses are those of `old`, or nothing copies them.
/// The error says why the operator refuses them.
pub fn follow(old: &Value, new: &Value, release: Release) -> Option<Result<Value, &'static str>> {
    let platform = new.text("status.platformStatus.type").to_lowercase();
    let is_copied = release.has(fact::ADDRESSES_FROM_SPEC)
        && ["baremetal", "openstack", "vsphere"].contains(&platform.as_str());
    let status = &new["status"]["platformStatus"][&platform];
    let [before, spec] = [old, new].map(|it| &it["spec"]["platformSpec"][&platform]);
    let is_same = LISTS
        .iter()
        .all(|list| before.list(list) == spec.list(list));
    if !is_copied || status.is_null() || is_same {
        return None;
    }
    Some(check(spec, status).map(|()| {
        let mut followed = new.clone();
        for list in LISTS.into_iter().filter(|list| !spec.list(list).is_empty()) {
            let path = ["status", "platformStatus", &platform, list];
            common::json::set(&mut followed, &path, Some(spec[list].clone()));
        }
        followed
    }))
}

fn check(spec: &Value, status: &Value) -> Result<(), &'static str> {
    let [api, ingress, networks] = LISTS.map(|list| spec.list(list));
    if networks.is_empty() && !status.list("machineNetworks").is_empty() {
        return Err("the machine networks cannot be removed");
    }
    let changes_first = |list: &&str| {
        let firsts = spec.list(list).first().zip(status.list(list).first());
        firsts.is_some_and(|(new, old)| new != old)
    };
    if LISTS.iter().any(changes_first) {
        return Err("the first address or machine network of a list cannot be changed");
    }
    let shares = api.iter().zip(ingress).any(|(api, ingress)| api == ingress);
    if shares && status.text("loadBalancer.type") != "UserManaged" {
        return Err("the API and the ingress cannot have the same address");
    }
    let networks: Vec<IpNet> = parsed(networks)?;
    for list in [api, ingress] {
        let addresses: Vec<IpAddr> = parsed(list)?;
        let is_one_of_each = match addresses.as_slice() {
            [first, second] => first.is_ipv4() != second.is_ipv4(),
            other => other.len() < 2,
        };
        if !is_one_of_each || api.len() != ingress.len() {
            return Err("the API and the ingress each need one address, or one of each IP family");
        }
        let is_inside = |address| networks.iter().any(|network| network.contains(address));
        if !networks.is_empty() && !addresses.iter().all(is_inside) {
            return Err("an address is in none of the machine networks");
        }
    }
    Ok(())
}

fn parsed<T: std::str::FromStr>(list: &[Value]) -> Result<Vec<T>, &'static str> {
    let all = list.iter().map(|item| item.text("").parse().ok());
    all.collect::<Option<_>>()
        .ok_or("an address or a network is not valid")
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn infrastructure(api: &[&str], ingress: &[&str]) -> Value {
        let networks = ["192.0.2.0/24", "2001:db8::/64"];
        let spec = json!({"apiServerInternalIPs": api, "ingressIPs": ingress, "machineNetworks": networks});
        let status = json!({"apiServerInternalIPs": ["192.0.2.5"], "ingressIPs": ["192.0.2.4"]});
        json!({
            "spec": {"platformSpec": {"baremetal": spec}},
            "status": {"platformStatus": {"type": "BareMetal", "baremetal": status}},
        })
    }

    #[test]
    fn only_a_second_address_of_the_other_family_is_copied() {
        let old = infrastructure(&["192.0.2.5"], &["192.0.2.4"]);
        let after = |api: &[&str], ingress: &[&str]| {
            follow(&old, &infrastructure(api, ingress), Release::v4(16))
        };
        let ingress = ["192.0.2.4", "2001:db8::4"];
        let dual = after(&["192.0.2.5", "2001:db8::5"], &ingress)
            .unwrap()
            .unwrap();
        assert_eq!(
            dual.at("status.platformStatus.baremetal.ingressIPs"),
            &json!(ingress)
        );
        assert_eq!(after(&["192.0.2.5"], &["192.0.2.4"]), None);
        for (api, cause) in [
            (["192.0.2.6", "2001:db8::5"], "first"),
            (["192.0.2.5", "192.0.2.6"], "each IP family"),
            (["192.0.2.5", "2001:db8::4"], "same address"),
            (["192.0.2.5", "2001:db9::5"], "none of the machine networks"),
        ] {
            assert!(
                after(&api, &ingress).unwrap().unwrap_err().contains(cause),
                "{cause}"
            );
        }
    }
}
