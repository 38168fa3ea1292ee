//! Compares a node's disk with its config. Files are hashed on the node, and only those that differ are fetched.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use itertools::Itertools;
use serde_json::Value;

use super::files::{self, FileSet};
use super::shell::{Shell, exact_path};
use crate::bundle::{self, Content, Survey, SurveyedFile};
use crate::collector::SourceWriter;
use common::limits;
use mco::api::Resource;
use mco::disk::{self, Expected};
use mco::view::Body;

/// libssh2 cannot send a command of more than 32 kB.
const PATHS_PER_COMMAND: usize = 100;

pub async fn survey(shell: &Shell<'_>, source: &SourceWriter) -> Result<()> {
    let Some(config) = own_config(source) else {
        source.add(
            bundle::SURVEY,
            Content::Failed("the node has no complete copy of its config to compare with".into()),
        );
        return Ok(());
    };
    let expected: Vec<_> = disk::expected(&config["spec"])
        .into_iter()
        .filter(|(path, _)| path.starts_with('/'))
        .collect();
    let mut files = BTreeMap::new();
    for paths in expected.chunks(PATHS_PER_COMMAND) {
        files.extend(survey_paths(shell, paths, source).await?);
    }
    let survey = Survey {
        config: config.name().to_owned(),
        files,
    };
    source.add(
        bundle::SURVEY,
        Content::of_bytes(serde_json::to_vec_pretty(&survey)?),
    );
    Ok(())
}

/// The config that the daemon last applied. If the daemon never ran, the one that the node was served.
fn own_config(source: &SourceWriter) -> Option<Value> {
    let read = |path: &str| serde_json::from_slice::<Value>(&source.bytes(path)?).ok();
    let copies: Vec<_> = mco::CURRENT_CONFIG
        .into_iter()
        .chain([mco::SERVED_CONFIG])
        .filter_map(read)
        .collect();
    let name = copies.first()?.name().to_owned();
    copies
        .into_iter()
        .find(|copy| copy.name() == name && !mco::is_stub(&copy["spec"]))
}

/// A path that could not be read is left out.
async fn survey_paths(
    shell: &Shell<'_>,
    paths: &[(String, Expected)],
    source: &SourceWriter,
) -> Result<Vec<(String, SurveyedFile)>> {
    let words = paths.iter().map(|(path, _)| exact_path(path)).join(" ");
    let (listing, status) = shell
        .run(&format!(
            r"find {words} -maxdepth 0 -printf '%p\0%y\0%m\0%s\0%l\0'"
        ))
        .await;
    let only_absences = status? <= 1
        && listing
            .stderr_text()
            .lines()
            .all(|line| !line.starts_with("find:") || line.ends_with("No such file or directory"));
    let (sums, status) = shell
        .run(&format!(
            "find {words} -maxdepth 0 -type f -exec sha256sum -z {{}} +"
        ))
        .await;
    status?;
    let (listing, sums) = (
        String::from_utf8_lossy(&listing.stdout),
        String::from_utf8_lossy(&sums.stdout),
    );
    let sums: HashMap<_, _> = sums
        .split('\0')
        .filter_map(|line| line.split_once("  ."))
        .map(|(sum, path)| (path, sum))
        .collect();
    let listing: HashMap<_, _> = listing
        .split('\0')
        .tuples()
        .map(|(path, kind, mode, size, target)| {
            (path.trim_start_matches('.'), (kind, mode, size, target))
        })
        .collect();

    let mut differing = Vec::new();
    let found = paths.iter().filter_map(|(path, expected)| {
        let Some((kind, mode, size, target)) = listing.get(path.as_str()) else {
            return only_absences.then(|| (path.clone(), SurveyedFile::Absent));
        };
        let mode = u32::from_str_radix(mode, 8).ok()?;
        let body = match expected {
            Expected::File { body, .. } => Some(body),
            _ => None,
        };
        let file = match (*kind, body) {
            ("l", _) => SurveyedFile::Link {
                target: target.to_string(),
            },
            ("f", Some(Body::Unknown(_))) => return None,
            ("f", Some(Body::Bytes(bytes)))
                if *sums.get(path.as_str())? == bundle::sha256(bytes) =>
            {
                SurveyedFile::Same { mode }
            }
            _ => {
                let worth_fetching = *kind == "f"
                    && size
                        .parse()
                        .is_ok_and(|size: usize| size <= limits::DISK_FILE_BYTES);
                differing.extend(worth_fetching.then_some(path.as_str()));
                SurveyedFile::Differs { mode }
            }
        };
        Some((path.clone(), file))
    });
    let found = found.collect();
    files::fetch(shell, &FileSet::Managed(&differing), source).await?;
    Ok(found)
}
