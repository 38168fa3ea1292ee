//! A host's files, as one tar stream.

use std::io::Read;

use anyhow::{Result, ensure};
use itertools::Itertools;
use regex::regex;

use super::shell::{Shell, exact_path, quoted};
use crate::bundle::{self, Content};
use crate::ledger::Source;
use crate::profile::OnHost;

pub enum Request<'a> {
    Profile(&'a OnHost),
    /// Files that a config manages, by their exact paths.
    Managed(&'a [&'a str]),
}

/// An absolute path as a shell word relative to the root, in which only `*` is special.
pub fn path_word(path: &str) -> String {
    format!(".{path}")
        .split('*')
        .map(|part| {
            if part.is_empty() {
                String::new()
            } else {
                quoted(part)
            }
        })
        .join("*")
}

pub fn exclude_flags<'a>(patterns: impl Iterator<Item = &'a str>) -> String {
    patterns
        .map(|pattern| format!("--exclude={}", quoted(pattern)))
        .join(" ")
}

pub async fn fetch(shell: &Shell<'_>, request: &Request<'_>, source: &Source) -> Result<()> {
    let (words, excludes): (Vec<_>, &[String]) = match request {
        Request::Profile(wanted) => (
            wanted.files.iter().map(|path| path_word(path)).collect(),
            &wanted.exclude,
        ),
        Request::Managed(paths) => (paths.iter().map(|path| exact_path(path)).collect(), &[]),
    };
    if words.is_empty() {
        return Ok(());
    }
    let excludes = exclude_flags(excludes.iter().map(String::as_str));
    let (output, status) = shell
        .run(&format!(
            "tar -cf - --hard-dereference --no-unquote {excludes} {}",
            words.join(" ")
        ))
        .await;
    for (path, content) in members(&output.stdout)
        .into_iter()
        .chain(absences(&output.complaints()))
    {
        source.add_as(&path, matches!(request, Request::Managed(_)), content);
    }
    // 1 and 2 say that some files changed or could not be read, which the lines above have recorded.
    ensure!(
        status? <= 2 && !output.stdout.is_empty(),
        "tar failed: {}",
        output.last_complaint()
    );
    Ok(())
}

/// The members of a tar stream, as far as it goes. Half a file is worse than none, as it may hold half a secret.
fn members(stream: &[u8]) -> Vec<(String, Content)> {
    let mut archive = tar::Archive::new(stream);
    let read = |mut entry: tar::Entry<_>| {
        let path = bundle::confined(&String::from_utf8_lossy(&entry.path_bytes()));
        let content = match entry.header().entry_type() {
            tar::EntryType::Symlink => {
                Content::Link(String::from_utf8_lossy(&entry.link_name_bytes()?).into_owned())
            }
            tar::EntryType::Regular => {
                let mut bytes = Vec::new();
                match entry.read_to_end(&mut bytes) {
                    Ok(read) if read as u64 == entry.size() => Content::File {
                        bytes,
                        mode: entry.header().mode().ok(),
                    },
                    _ => Content::Failed("it was cut short on the way".into()),
                }
            }
            _ => return None,
        };
        Some((path, content))
    };
    archive
        .entries()
        .into_iter()
        .flatten()
        .map_while(Result::ok)
        .filter_map(read)
        .collect()
}

/// The paths that GNU tar says it could not read.
fn absences(complaints: &str) -> Vec<(String, Content)> {
    let found = regex!(r"(?m)^tar: \./(.*): Cannot \w+: (.*)$")
        .captures_iter(complaints)
        .map(|found| {
            let content = match &found[2] {
                "No such file or directory" | "Not a directory" => {
                    Content::NotThere("no such file".into())
                }
                reason => Content::Failed(reason.to_lowercase()),
            };
            (found[1].to_owned(), content)
        });
    found.collect()
}
