//! A host's files, as one tar stream.

use std::io::Read;

use anyhow::{Result, ensure};
use itertools::Itertools;
use regex::regex;

use super::shell::{Shell, exact_path, quoted};
use crate::bundle::{self, Content};
use crate::collector::SourceWriter;
use crate::profile::OnHost;

pub enum FileSet<'a> {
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

pub async fn fetch(shell: &Shell<'_>, files: &FileSet<'_>, source: &SourceWriter) -> Result<()> {
    let (words, excludes): (Vec<_>, &[String]) = match files {
        FileSet::Profile(wanted) => (
            wanted.files.iter().map(|path| path_word(path)).collect(),
            &wanted.exclude,
        ),
        FileSet::Managed(paths) => (paths.iter().map(|path| exact_path(path)).collect(), &[]),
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
        .chain(unreadable_paths(&output.stderr_text()))
    {
        source.add_as(&path, matches!(files, FileSet::Managed(_)), content);
    }
    // 1 and 2 say that some files changed or could not be read, which the lines above have recorded.
    ensure!(
        status? <= 2 && !output.stdout.is_empty(),
        "tar failed: {}",
        output.last_error()
    );
    Ok(())
}

/// The complete members of a tar stream. A partial file is dropped, as it may contain part of a secret.
pub fn members(stream: &[u8]) -> Vec<(String, Content)> {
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
                    _ => Content::Failed("the transfer ended before the file was complete".into()),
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
fn unreadable_paths(stderr_text: &str) -> Vec<(String, Content)> {
    let found = regex!(r"(?m)^tar: \./(.*): Cannot \w+: (.*)$")
        .captures_iter(stderr_text)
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
