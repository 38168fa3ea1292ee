//! Proxy: its status goes into `/etc/mco/proxy.env`, and before 4.7 into many units.

use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::Value;

use crate::entries::{Entries, Id};
use crate::kind::Kind;
use crate::no_proxy;
use crate::release::Release;
use crate::render::rewrite::{SHORTEST, replace_words, rewrite};
use crate::render::supplied::{Changed, Field, Supplied};
use crate::render::{HowToChange, Input, Objects};
use crate::view::EntryView;
use common::json::Json;

pub static INPUT: Input = Input {
    about: "the cluster-wide proxy",
    upstream: "pkg/operator/render.go",
    only_named: Some("cluster"),
    fields: &["status", "spec.trustedCA"],
    feeds: &["/etc/mco/proxy.env", "resolv-prepender", "unit:", "dropin:"],
    supplies: Some(supplies),
    variants,
    change: HowToChange::Through(with_spec_for),
    remedy: "Set the proxy in install-config.yaml only, with every noProxy entry from both sides. Do not change Proxy until the install is done.",
    ..Input::of(Kind::PROXY)
};

/// Each field of the status, and its variable.
pub const VARIABLES: [(&str, &str); 3] = [
    ("httpProxy", "HTTP_PROXY"),
    ("httpsProxy", "HTTPS_PROXY"),
    ("noProxy", "NO_PROXY"),
];

fn supplies(objects: &Objects) -> Vec<Supplied> {
    let proxy = objects.only(Kind::PROXY);
    proxy.map_or(Vec::new(), |proxy| {
        Supplied::all_of(Kind::PROXY, proxy, "status", "proxy")
    })
}

/// NO_PROXY without each of its items.
fn variants(proxy: &Value) -> Vec<Value> {
    let items: Vec<_> = proxy.text("status.noProxy").split(',').collect();
    let without = |at: usize| {
        let mut object = proxy.clone();
        object["status"]["noProxy"] = [&items[..at], &items[at + 1..]].concat().join(",").into();
        object
    };
    (0..items.len())
        .filter(|_| items.len() > 1)
        .map(without)
        .collect()
}

/// The value that a rendered config gives a variable.
pub fn rendered(entries: &Entries, variable: &str) -> Option<String> {
    let is_the_operators = |id: &&Id| match id {
        Id::File(path) => path == "/etc/mco/proxy.env",
        Id::Dropin(_, name) => name.ends_with("default-env.conf"),
        _ => false,
    };
    let mut texts = entries
        .ids()
        .filter(is_the_operators)
        .map(|id| EntryView::of(id, entries.get(id)).text());
    texts.find_map(|text| {
        text.lines()
            .find_map(|line| assigned(line, variable))
            .map(str::to_owned)
    })
}

/// The Proxy with the spec from which the network operator computes the status of `wanted`.
fn with_spec_for(cluster: &Objects, wanted: &Value, release: Release) -> Option<Value> {
    let current = cluster.only(Kind::PROXY)?;
    let set = |proxy, field| BTreeSet::from_iter(no_proxy::entries(Value::text(proxy, field)));
    let (listed, needed) = (
        set(current, "status.noProxy"),
        set(wanted, "status.noProxy"),
    );
    // Only the user's own entries can be removed.
    if !(&listed - &needed).is_subset(&set(current, "spec.noProxy")) {
        return None;
    }
    let own = no_proxy::entries(current.text("spec.noProxy"));
    let kept = own.filter(|entry| needed.contains(entry));
    let list = kept.chain(needed.difference(&listed).copied()).join(",");
    let mut proxy = wanted.clone();
    for field in no_proxy::FIELDS {
        let value = if field == "noProxy" {
            &list
        } else {
            wanted["status"].text(field)
        };
        Field::Path(format!("spec.{field}")).set(&mut proxy, value);
    }

    let gives_its_status = |proxy: &Value| {
        no_proxy::status(&proxy["spec"], current, cluster, release).is_ok_and(|status| {
            (status.is_exact || listed.is_empty())
                && status.value.text("noProxy") == proxy.text("status.noProxy")
        })
    };
    (gives_its_status(current) && gives_its_status(&proxy)).then_some(proxy)
}

/// The value that a line gives a variable: `NO_PROXY=…`, alone or after `export` or `Environment=`.
fn assigned<'a>(line: &'a str, variable: &str) -> Option<&'a str> {
    let (before, value) = line.split_once(variable)?;
    let is_assignment = matches!(
        before.trim_start(),
        "" | "export " | "Environment=" | "Environment=\""
    );
    Some(value.strip_prefix('=')?.trim_end_matches(['\n', '"'])).filter(|_| is_assignment)
}

/// Gives each variable its new value wherever it is set to the old one.
pub(in crate::render) fn fill(specs: &mut [&mut Value], values: &[&Changed]) -> Result<(), String> {
    for value in values {
        let field = value.path.trim_start_matches("proxy.");
        let known = VARIABLES.iter().find(|(known, _)| *known == field);
        let (_, variable) = known.ok_or_else(|| {
            format!(
                "bootdrift does not know how the templates use {}",
                value.path
            )
        })?;
        // A script may use the value without naming the variable.
        let old = value.old.as_deref().filter(|old| old.len() >= SHORTEST);
        let elsewhere = Vec::from_iter(old.map(|old| (old, value.new.as_str())));
        let mut found = false;
        let mut edit = |text: &str| {
            let mut lines = String::new();
            for line in text.split_inclusive('\n') {
                let is_old = |set: &&str| value.old.as_deref().is_none_or(|old| old == *set);
                if let Some(old) = assigned(line, variable).filter(is_old) {
                    found = true;
                    if !value.new.is_empty() {
                        let [old, new] = [old, &value.new].map(|it| format!("{variable}={it}"));
                        lines += &line.replacen(&old, &new, 1);
                    }
                } else if VARIABLES.iter().any(|it| assigned(line, it.1).is_some()) {
                    lines += line;
                } else {
                    lines += &replace_words(line, &elsewhere);
                }
            }
            lines
        };
        specs.iter_mut().for_each(|spec| rewrite(spec, &mut edit));
        if !found {
            return Err(format!(
                "the cluster's configs do not show where the templates put {variable}"
            ));
        }
    }
    let is_unset = |value: &&Changed| value.path == "proxy.noProxy" && value.new.is_empty();
    if values.iter().any(is_unset) {
        return Err("the templates write several units differently when there is no proxy".into());
    }
    Ok(())
}
