//! Every file, unit and drop-in on a node against its config, by the daemon's rules. The daemon stops at the first.

use std::collections::BTreeMap;

use super::{Outcome, PoolFacts, finding};
use crate::bundle::SurveyedFile;
use crate::diagnosis::{Finding, Line, Severity, State};
use crate::diff::{self, Trust};
use crate::evidence::{Config, Disk, DiskFile, Evidence};
use crate::mco::disk::{self, Expected};
use crate::mco::entries::Id;
use crate::mco::view::{Body, View};

/// What is known of one path.
enum Found<'a> {
    Absent,
    Unknown,
    Link(&'a str),
    File {
        mode: Option<u32>,
        contents: Contents<'a>,
    },
}

enum Contents<'a> {
    Same,
    Different,
    Read(&'a [u8]),
}

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    // In the middle of an update the disk matches neither config.
    let settled = pools
        .iter()
        .flat_map(|pool| &pool.nodes)
        .filter(|node| !node.is_updating());
    let results = settled.filter_map(|node| {
        let disk = node.disk?;
        let name = disk
            .survey
            .as_ref()
            .map(|survey| survey.config.as_str())
            .or(disk.config())?;
        of_disk(
            node.name,
            disk,
            evidence.config(name)?,
            !disk.unread.is_empty(),
        )
    });
    results
        .reduce(|all, more| all.into_iter().chain(more).collect())
        .ok_or("no node's disk is at hand with its config; gather with --profile node-disk")
}

fn look_up<'a>(disk: &'a Disk, path: &str) -> Found<'a> {
    match (
        disk.survey.as_ref().map(|survey| survey.files.get(path)),
        disk.files.get(path),
    ) {
        (_, Some(DiskFile::File { bytes, mode })) if disk.survey.is_none() => Found::File {
            mode: *mode,
            contents: Contents::Read(bytes),
        },
        (Some(Some(SurveyedFile::Differs { mode })), Some(DiskFile::File { bytes, .. })) => {
            Found::File {
                mode: Some(*mode),
                contents: Contents::Read(bytes),
            }
        }
        (Some(Some(SurveyedFile::Differs { mode })), _) => Found::File {
            mode: Some(*mode),
            contents: Contents::Different,
        },
        (Some(Some(SurveyedFile::Same { mode })), _) => Found::File {
            mode: Some(*mode),
            contents: Contents::Same,
        },
        (Some(Some(SurveyedFile::Link { target })), _) | (None, Some(DiskFile::Link(target))) => {
            Found::Link(target)
        }
        (Some(Some(SurveyedFile::Absent)), _) => Found::Absent,
        (None, None) if disk::is_usual_place(path) => Found::Absent,
        _ => Found::Unknown,
    }
}

/// Nothing if none of the config's files is at hand.
fn of_disk(node: &str, disk: &Disk, config: &Config, damaged: bool) -> Option<Vec<Finding>> {
    let paths: Vec<_> = disk::expected(config.spec())
        .into_iter()
        .map(|(path, expected)| (look_up(disk, &path), path, expected))
        .collect();
    let modes = paths
        .iter()
        .filter_map(|(found, _, expected)| match (found, expected) {
            (Found::File { mode, .. }, Expected::File { mode: wanted, .. }) => {
                Some((*mode, *wanted))
            }
            _ => None,
        });
    let modes: Vec<_> = modes.collect();
    let surveyed = disk.survey.is_some();
    if modes.is_empty() && !surveyed {
        return None;
    }
    // A few files copied off a node are not a disk with the rest missing, and copying rarely keeps modes.
    let absent = paths
        .iter()
        .filter(|(found, _, expected)| {
            matches!(
                (found, expected),
                (
                    Found::Absent,
                    Expected::File {
                        may_be_absent: false,
                        ..
                    }
                )
            )
        })
        .count();
    let whole = surveyed || (!disk.selective && !damaged && modes.len() >= 3 * absent);
    let unusual = modes.iter().filter(|(_, wanted)| *wanted != 0o644);
    let kept = |(mode, wanted): &&(Option<u32>, u32)| *mode == Some(*wanted);
    let modes_kept = surveyed
        || (whole
            && 2 * modes.iter().filter(kept).count() > modes.len()
            && 2 * unusual.clone().filter(kept).count() + 1 >= unusual.count());
    let trust = if disk.selective {
        Trust::Unverified
    } else {
        crate::diagnose::drift::trust(config)
    };

    let report = |(found, path, expected): &(Found, String, Expected)| {
        let (faults, lines) = match (found, expected) {
            (Found::Unknown, _)
            | (Found::Link("/dev/null"), Expected::Masked)
            | (
                Found::Absent,
                Expected::File {
                    may_be_absent: true,
                    ..
                },
            ) => return None,
            (Found::Absent, _) => (whole.then(|| vec!["it is missing".to_owned()])?, Vec::new()),
            (_, Expected::Masked) => (
                modes_kept
                    .then(|| vec!["it should be masked, as a link to /dev/null".to_owned()])?,
                Vec::new(),
            ),
            (Found::Link(target), _) => (vec![format!("it is a link to {target}")], Vec::new()),
            (
                Found::File { mode, contents },
                Expected::File {
                    body, mode: wanted, ..
                },
            ) => {
                let (mut faults, lines) = compare(path, body, contents, trust);
                faults.extend(
                    mode.filter(|mode| modes_kept && mode != wanted)
                        .map(|mode| format!("its mode is {mode:04o}, not {wanted:04o}")),
                );
                (Some(faults).filter(|faults| !faults.is_empty())?, lines)
            }
        };
        let summary = format!("It does not match {}: {}.", config.name, faults.join("; "));
        let remedy = "Put the config's version back (`bootdrift show --file`), or make the change with a MachineConfig.";
        Some(Finding {
            lines,
            ..finding(Severity::Error, format!("{node}:{path}"), summary, remedy)
        })
    };
    Some(paths.iter().filter_map(report).collect())
}

fn compare(
    path: &str,
    wanted: &Body,
    contents: &Contents,
    trust: Trust,
) -> (Vec<String>, Vec<Line>) {
    let bytes = match contents {
        Contents::Same => return Default::default(),
        Contents::Different => return (vec!["its contents differ".into()], Vec::new()),
        Contents::Read(bytes) => bytes,
    };
    let views = [wanted.clone(), Body::Bytes(bytes.to_vec())].map(|body| View {
        attributes: BTreeMap::new(),
        body,
    });
    let change = diff::views_differ(
        &Id::File(path.to_owned()),
        State::Differs,
        &views,
        trust,
        ["config", "disk"],
    );
    change
        .ok()
        .flatten()
        .map(|change| (change.notes, change.lines))
        .unwrap_or_default()
}
