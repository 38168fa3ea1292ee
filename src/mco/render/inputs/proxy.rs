//! Proxy: its status goes into `/etc/mco/proxy.env`, and before 4.7 into many units.

use serde_json::Value;

use crate::json::Json;
use crate::mco::kind::{CONFIG_GROUP, Kind};
use crate::mco::render::fill::rewrite;
use crate::mco::render::values::{Changed, Supplied};
use crate::mco::render::{Input, Objects, Variant};

impl Kind {
    pub const PROXY: Kind = Kind::new(CONFIG_GROUP, "Proxy", "proxies");
}

pub static INPUT: Input = Input {
    about: "the cluster-wide proxy",
    upstream: "pkg/operator/render.go",
    only_named: Some("cluster"),
    fields: &["status", "spec.trustedCA"],
    feeds: &["/etc/mco/proxy.env", "resolv-prepender", "unit:", "dropin:"],
    supplies: Some(supplies),
    variants,
    remedy: "Set the proxy in install-config.yaml only, with every noProxy entry that either side has, and leave Proxy alone until the install is done.",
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
fn variants(proxy: &Value) -> Vec<Variant> {
    let items: Vec<_> = proxy.text("status.noProxy").split(',').collect();
    let without = |at: usize| {
        let mut object = proxy.clone();
        object["status"]["noProxy"] = [&items[..at], &items[at + 1..]].concat().join(",").into();
        Variant {
            field: "status.noProxy".into(),
            object,
        }
    };
    (0..items.len())
        .filter(|_| items.len() > 1)
        .map(without)
        .collect()
}

/// The value that a line gives a variable, as `NO_PROXY=…` does after `export` or `Environment=` or nothing.
pub fn assigned<'a>(line: &'a str, variable: &str) -> Option<&'a str> {
    let (before, value) = line.split_once(variable)?;
    let is_assignment = matches!(
        before.trim_start(),
        "" | "export " | "Environment=" | "Environment=\""
    );
    Some(value.strip_prefix('=')?.trim_end_matches(['\n', '"'])).filter(|_| is_assignment)
}

/// Gives each variable its new value wherever it is set to the old one.
pub(in crate::mco::render) fn fill(
    specs: &mut [&mut Value],
    values: &[&Changed],
) -> Result<(), String> {
    for value in values {
        let field = value.path.trim_start_matches("proxy.");
        let known = VARIABLES.iter().find(|(known, _)| *known == field);
        let (_, variable) = known
            .ok_or_else(|| format!("what the templates make of {} is not known", value.path))?;
        let mut found = false;
        let mut edit = |text: &str| {
            let mut lines = String::new();
            for line in text.split_inclusive('\n') {
                match assigned(line, variable)
                    .filter(|set| value.old.as_deref().is_none_or(|old| old == *set))
                {
                    Some(_) if value.new.is_empty() => found = true,
                    Some(old) => {
                        lines += &line.replacen(
                            &format!("{variable}={old}"),
                            &format!("{variable}={}", value.new),
                            1,
                        );
                        found = true;
                    }
                    None => lines += line,
                }
            }
            lines
        };
        specs.iter_mut().for_each(|spec| rewrite(spec, &mut edit));
        if !found {
            return Err(format!(
                "the cluster's templates do not show where {variable} goes"
            ));
        }
    }
    let unset = |field: &str| {
        values
            .iter()
            .any(|value| value.path.ends_with(field) && value.new.is_empty())
    };
    if unset("noProxy") {
        return Err("several units are written differently without a proxy".into());
    }
    Ok(())
}
