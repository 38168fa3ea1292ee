//! A script for a node that undoes every change to the files and units of its config.
//!
//! The daemon names only the first file that differs. So the script has all of them, and compares on the node.

use anyhow::{Result, bail, ensure};
use itertools::Itertools;

use crate::evidence::Config;
use common::words::{shell_word, visible};
use gather::bundle::sha256;
use mco::data_url;
use mco::disk::{self, Expected};
use mco::entries::{Entries, Id};
use mco::name::Checksum;
use mco::view::{Body, EntryView};

pub fn script(config: &Config) -> Result<String> {
    ensure!(
        config.checksum == Checksum::Ok && !config.redacted,
        "{} is redacted, edited or not a rendered config, so its files must not go on a node; use the output of `oc get machineconfig NAME -o json`",
        config.name
    );
    let entries = Entries::of(config.spec());
    let (mut files, mut units) = (String::new(), String::new());
    for (id, path, expected) in disk::validated(&entries) {
        ensure!(
            path.starts_with('/') && visible(&path) == path && !path.contains('\n'),
            "{id} has no plain absolute path"
        );
        let view = EntryView::of(id, entries.get(id));
        let state = state_words(&path, &expected, &view)?;
        files += &format!("  \"$1\" {} {state}\n", shell_word(&path));
        if let (Id::Unit(name), Expected::File { .. }) = (id, &expected)
            && let Some(enabled) = view.attributes.get("enabled")
        {
            let verb = if enabled == "true" {
                "enable"
            } else {
                "disable"
            };
            units += &format!("  \"$1\" {} {verb}\n", shell_word(name));
        }
    }
    // In the order of their places in the script.
    let values = [
        shell_word(&config.name),
        files,
        units,
        mco::CURRENT_CONFIG.join(" "),
        disk::FORCE_FILE.to_owned(),
    ];
    let places = regex::regex!("@(?:CONFIG|FILES|UNITS|CURRENT|FORCE)@");
    let around = places.split(include_str!("rewrite.sh.in"));
    Ok(around
        .interleave(values.iter().map(String::as_str))
        .collect())
}

/// `KIND [MODE OWNER SHA256 BASE64]`.
fn state_words(path: &str, expected: &Expected, view: &EntryView) -> Result<String> {
    let Expected::File {
        body,
        mode,
        may_be_absent,
    } = expected
    else {
        return Ok("masked".into());
    };
    let bytes = match body {
        Body::Bytes(bytes) => bytes,
        Body::Unknown(reason) => bail!("decoding {path}: {reason}"),
    };
    let owner = ["user", "group"].map(|who| {
        let stated = |how| view.attributes.get(&format!("{who}.{how}"));
        stated("id").or(stated("name")).map_or("0", String::as_str)
    });
    Ok(format!(
        "{} {mode:o} {} {} '{}'",
        if *may_be_absent { "optional" } else { "file" },
        shell_word(&owner.join(":")),
        sha256(bytes),
        data_url::to_base64(bytes)
    ))
}
