//! Every file, unit and drop-in on a node against its config, by the daemon's rules. The daemon stops at the first.

use std::collections::BTreeMap;

use super::{Outcome, PoolFacts, finding, needs};
use crate::diagnose::cluster;
use crate::diagnosis::{Checksum, Finding, Line, Severity, State};
use crate::diff::{self, Trust};
use crate::evidence::{Config, Disk, DiskFile, Evidence};
use common::words::shell_word;
use gather::bundle::SurveyedFile;
use mco::disk::{self, Expected};
use mco::entries::Id;
use mco::view::{Body, View};

const NO_STAND_INS: &str =
    "Do not copy it from a report or a redacted bundle, which have stand-ins for secrets.";

/// What is known of one path on the disk.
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

/// A path that the config names.
struct Place<'a> {
    path: String,
    expected: Expected,
    found: Found<'a>,
}

/// What a copy of a disk can be taken at its word for.
struct Fidelity {
    /// A file that it lacks is not on the node. A few files copied off a node are not a disk with the rest missing.
    absences: bool,
    /// Modes and links are the node's. Copying rarely keeps them.
    modes: bool,
    contents: Trust,
}

struct Mismatch {
    class: &'static str,
    faults: Vec<String>,
    lines: Vec<Line>,
}

pub fn check(evidence: &Evidence, pools: &[PoolFacts]) -> Outcome {
    let mut findings = Vec::new();
    let mut has_run = false;
    for pool in pools {
        // In the middle of an update the disk matches neither config.
        for node in pool.nodes.iter().filter(|node| !node.is_updating()) {
            let has_files = |disk: &&Disk| disk.survey.is_some() || !disk.files.is_empty();
            let Some(disk) = node.disk.filter(has_files) else {
                continue;
            };
            let Some(config) = config_of(evidence, disk) else {
                continue;
            };
            let places = places(disk, config);
            let Some(fidelity) = fidelity(disk, config, &places) else {
                continue;
            };
            has_run = true;
            for place in &places {
                if let Some(mismatch) = mismatch(place, &fidelity) {
                    let source = clear_source(evidence, pool, config);
                    findings.push(report(node.name, config, place, mismatch, source));
                }
            }
        }
    }
    needs(
        has_run,
        "no node's disk is at hand with its config; gather with --profile node-disk",
    )?;
    Ok(findings)
}

fn config_of<'a>(evidence: &'a Evidence, disk: &Disk) -> Option<&'a Config> {
    let surveyed = disk.survey.as_ref().map(|survey| survey.config.as_str());
    evidence.config(surveyed.or(disk.config())?)
}

fn places<'a>(disk: &'a Disk, config: &Config) -> Vec<Place<'a>> {
    let place = |(path, expected): (String, Expected)| {
        let found = match &disk.survey {
            Some(survey) => in_survey(survey.files.get(&path), disk.files.get(&path)),
            None => in_copy(disk, &path),
        };
        Place {
            path,
            expected,
            found,
        }
    };
    let expected = disk::expected(config.spec());
    expected.into_iter().map(place).collect()
}

/// `gather` compares on the node, and fetches only the files that differ.
fn in_survey<'a>(surveyed: Option<&'a SurveyedFile>, fetched: Option<&'a DiskFile>) -> Found<'a> {
    let (mode, contents) = match (surveyed, fetched) {
        (None, _) => return Found::Unknown,
        (Some(SurveyedFile::Absent), _) => return Found::Absent,
        (Some(SurveyedFile::Link { target }), _) => return Found::Link(target),
        (Some(SurveyedFile::Same { mode }), _) => (mode, Contents::Same),
        (Some(SurveyedFile::Differs { mode }), Some(DiskFile::File { bytes, .. })) => {
            (mode, Contents::Read(bytes))
        }
        (Some(SurveyedFile::Differs { mode }), _) => (mode, Contents::Different),
    };
    Found::File {
        mode: Some(*mode),
        contents,
    }
}

fn in_copy<'a>(disk: &'a Disk, path: &str) -> Found<'a> {
    match disk.files.get(path) {
        Some(DiskFile::File { bytes, mode }) => Found::File {
            mode: *mode,
            contents: Contents::Read(bytes),
        },
        Some(DiskFile::Link(target)) => Found::Link(target),
        None if disk::is_usual_place(path) && disk.reaches(path) => Found::Absent,
        Some(DiskFile::Unread) | None => Found::Unknown,
    }
}

/// Nothing if none of the config's files is at hand.
fn fidelity(disk: &Disk, config: &Config, places: &[Place]) -> Option<Fidelity> {
    let contents = if disk.selective {
        Trust::Unverified
    } else {
        cluster::trust(config)
    };
    if disk.survey.is_some() {
        return Some(Fidelity {
            absences: true,
            modes: true,
            contents,
        });
    }
    let modes: Vec<_> = places.iter().filter_map(modes_of).collect();
    if modes.is_empty() {
        return None;
    }
    let lacking = places.iter().filter(|place| is_lacking(place)).count();
    let absences = !disk.selective && modes.len() >= 3 * lacking;
    Some(Fidelity {
        absences,
        modes: absences && keeps_modes(&modes),
        contents,
    })
}

/// The mode that a file has, if the copy says, and the one that it should have.
fn modes_of(place: &Place) -> Option<(Option<u32>, u32)> {
    match (&place.found, &place.expected) {
        (Found::File { mode, .. }, Expected::File { mode: wanted, .. }) => Some((*mode, *wanted)),
        _ => None,
    }
}

/// Most modes are right, and so are about half of those that a plain copy would not get right by chance.
fn keeps_modes(modes: &[(Option<u32>, u32)]) -> bool {
    let is_right = |(mode, wanted): &&(Option<u32>, u32)| *mode == Some(*wanted);
    let unusual: Vec<_> = modes
        .iter()
        .filter(|(_, wanted)| *wanted != 0o644)
        .collect();
    let right = modes.iter().filter(is_right).count();
    let unusual_right = unusual.iter().copied().filter(is_right).count();
    2 * right > modes.len() && 2 * unusual_right + 1 >= unusual.len()
}

fn is_lacking(place: &Place) -> bool {
    let is_required =
        matches!(place.expected, Expected::File { may_be_absent, .. } if !may_be_absent);
    is_required && matches!(place.found, Found::Absent)
}

fn mismatch(place: &Place, fidelity: &Fidelity) -> Option<Mismatch> {
    let only = |class, fault: String| Mismatch {
        class,
        faults: vec![fault],
        lines: Vec::new(),
    };
    match (&place.expected, &place.found) {
        (_, Found::Unknown) | (Expected::Masked, Found::Link("/dev/null")) => None,
        (Expected::Masked, _) => {
            let fault = "it should be masked, as a link to /dev/null";
            fidelity.modes.then(|| only("not-masked", fault.into()))
        }
        (Expected::File { .. }, Found::Absent) => {
            let is_missing = fidelity.absences && is_lacking(place);
            is_missing.then(|| only("missing-file", "it is missing".into()))
        }
        (Expected::File { .. }, Found::Link(target)) => {
            Some(only("link", format!("it is a link to {target}")))
        }
        (Expected::File { body, .. }, Found::File { contents, .. }) => {
            let mut mismatch = compare(&place.path, body, contents, fidelity.contents);
            if let Some((Some(mode), wanted)) = modes_of(place)
                && fidelity.modes
                && mode != wanted
            {
                if mismatch.faults.is_empty() {
                    mismatch.class = "mode-mismatch";
                }
                let fault = format!("its mode is {mode:04o}, not {wanted:04o}");
                mismatch.faults.push(fault);
            }
            Some(mismatch).filter(|mismatch| !mismatch.faults.is_empty())
        }
    }
}

fn compare(path: &str, wanted: &Body, contents: &Contents, trust: Trust) -> Mismatch {
    let (faults, lines) = match contents {
        Contents::Same => Default::default(),
        Contents::Different => (vec!["its contents differ".into()], Vec::new()),
        Contents::Read(bytes) => {
            let views = [wanted.clone(), Body::Bytes(bytes.to_vec())].map(|body| View {
                attributes: BTreeMap::new(),
                body,
            });
            let id = Id::File(path.to_owned());
            match diff::views_differ(&id, State::Differs, &views, trust, ["config", "disk"]) {
                Ok(Some(change)) => (change.notes, change.lines),
                Ok(None) | Err(_) => Default::default(),
            }
        }
    };
    Mismatch {
        class: "content-mismatch",
        faults,
        lines,
    }
}

/// The start of a `show` command that has the config with its real secrets. A report and a bundle have stand-ins.
fn clear_source(evidence: &Evidence, pool: &PoolFacts, config: &Config) -> Option<String> {
    if pool.exists.contains(config.name.as_str()) {
        let name = shell_word(&config.name);
        return Some(format!(
            "oc get machineconfig {name} -o json | bootdrift show -"
        ));
    }
    let is_clear = !config.redacted && config.checksum == Checksum::Ok;
    let inputs = evidence.arguments().filter(|_| is_clear)?;
    Some(format!("bootdrift show {inputs}"))
}

fn report(
    node: &str,
    config: &Config,
    place: &Place,
    mismatch: Mismatch,
    source: Option<String>,
) -> Finding {
    let path = &place.path;
    let mut commands = Vec::new();
    let mend = match (&place.expected, source) {
        (Expected::Masked, _) => "Mask the unit again on the node, with `systemctl mask`.".into(),
        (Expected::File { mode, .. }, _) if mismatch.class == "mode-mismatch" => {
            format!("Run `chmod {mode:04o}` on the node's file.")
        }
        (Expected::File { mode, .. }, Some(source)) => {
            let copy = format!("wanted-{}", path.rsplit('/').next().unwrap_or_default());
            commands.push(format!(
                "(umask 077; {source} --config {} --file {} --show-secrets >{})",
                shell_word(&config.name),
                shell_word(path),
                shell_word(&copy)
            ));
            format!(
                "The command saves the config's version as {copy}: put that on the node, with mode {mode:04o}. {NO_STAND_INS}"
            )
        }
        (Expected::File { .. }, None) => format!(
            "Put back the version that is in the cluster's copy of the config. {NO_STAND_INS}"
        ),
    };
    let faults = mismatch.faults.join("; ");
    Finding {
        class: mismatch.class,
        lines: mismatch.lines,
        commands,
        ..finding(
            Severity::Error,
            format!("{node}:{path}"),
            format!("It does not match {}: {faults}.", config.name),
            format!("{mend} To keep the change, make it with a MachineConfig afterwards."),
        )
    }
}
