//! The differences between one node's disk and its config, as far as the copy of the disk can be trusted.

use std::collections::BTreeMap;

use crate::diagnose::cluster;
use crate::diagnose::pools::NodeFacts;
use crate::diagnosis::State;
use crate::diff::{self, Line, Trust};
use crate::evidence::{Config, Disk, DiskFile, Evidence};
use gather::bundle::SurveyedFile;
use mco::disk::{self, Expected};
use mco::entries::Id;
use mco::view::{Body, EntryView};

pub struct Comparison<'a> {
    pub config: &'a Config,
    pub mismatches: Vec<Mismatch>,
}

pub struct Mismatch {
    pub path: String,
    pub expected: Expected,
    pub class: &'static str,
    pub problems: Vec<String>,
    pub lines: Vec<Line>,
}

/// What is known of one path on the disk.
enum OnDisk<'a> {
    Absent,
    Unknown,
    Link(&'a str),
    File {
        mode: Option<u32>,
        contents: DiskContents<'a>,
    },
}

enum DiskContents<'a> {
    Same,
    Different,
    Read(&'a [u8]),
}

/// A path that the config names.
struct ManagedFile<'a> {
    path: String,
    expected: Expected,
    found: OnDisk<'a>,
}

/// Which parts of a copy of a disk can be trusted.
struct CopyTrust {
    /// A file that is not in the copy is not on the node. False if only a few files were copied.
    absences: bool,
    /// Modes and links are as on the node. Copying rarely keeps them.
    modes: bool,
    contents: Trust,
}

impl<'a> Comparison<'a> {
    /// None unless the input has the node's files and its config.
    pub fn of(evidence: &'a Evidence, node: &NodeFacts) -> Option<Self> {
        let has_files = |disk: &&Disk| disk.survey.is_some() || !disk.files.is_empty();
        // In the middle of an update the disk matches neither config.
        let disk = node
            .disk
            .filter(has_files)
            .filter(|_| !node.is_updating())?;
        let config = config_of(evidence, disk)?;
        let managed = managed_files(disk, config);
        let trusted = copy_trust(disk, config, &managed)?;
        let mismatches = managed.iter().filter_map(|file| mismatch(file, &trusted));
        Some(Self {
            config,
            mismatches: mismatches.collect(),
        })
    }
}

impl Mismatch {
    fn new(
        file: &ManagedFile,
        class: &'static str,
        problems: Vec<String>,
        lines: Vec<Line>,
    ) -> Self {
        Self {
            path: file.path.clone(),
            expected: file.expected.clone(),
            class,
            problems,
            lines,
        }
    }
}

fn config_of<'a>(evidence: &'a Evidence, disk: &Disk) -> Option<&'a Config> {
    let surveyed = disk.survey.as_ref().map(|survey| survey.config.as_str());
    evidence.config(surveyed.or(disk.config())?)
}

fn managed_files<'a>(disk: &'a Disk, config: &Config) -> Vec<ManagedFile<'a>> {
    let file = |(path, expected): (String, Expected)| {
        let found = match &disk.survey {
            Some(survey) => in_survey(survey.files.get(&path), disk.files.get(&path)),
            None => in_copy(disk, &path),
        };
        ManagedFile {
            path,
            expected,
            found,
        }
    };
    let expected = disk::expected(config.spec());
    expected.into_iter().map(file).collect()
}

/// `gather` compares on the node, and fetches only the files that differ.
fn in_survey<'a>(surveyed: Option<&'a SurveyedFile>, fetched: Option<&'a DiskFile>) -> OnDisk<'a> {
    let (mode, contents) = match (surveyed, fetched) {
        (None, _) => return OnDisk::Unknown,
        (Some(SurveyedFile::Absent), _) => return OnDisk::Absent,
        (Some(SurveyedFile::Link { target }), _) => return OnDisk::Link(target),
        (Some(SurveyedFile::Same { mode }), _) => (mode, DiskContents::Same),
        (Some(SurveyedFile::Differs { mode }), Some(DiskFile::File { bytes, .. })) => {
            (mode, DiskContents::Read(bytes))
        }
        (Some(SurveyedFile::Differs { mode }), _) => (mode, DiskContents::Different),
    };
    OnDisk::File {
        mode: Some(*mode),
        contents,
    }
}

fn in_copy<'a>(disk: &'a Disk, path: &str) -> OnDisk<'a> {
    match disk.files.get(path) {
        Some(DiskFile::File { bytes, mode }) => OnDisk::File {
            mode: *mode,
            contents: DiskContents::Read(bytes),
        },
        Some(DiskFile::Link(target)) => OnDisk::Link(target),
        None if disk::is_usual_place(path) && disk.reaches(path) => OnDisk::Absent,
        Some(DiskFile::Unread) | None => OnDisk::Unknown,
    }
}

/// None if the copy has none of the config's files.
fn copy_trust(disk: &Disk, config: &Config, managed: &[ManagedFile]) -> Option<CopyTrust> {
    let contents = if disk.selective {
        Trust::Unverified
    } else {
        cluster::trust(config)
    };
    if disk.survey.is_some() {
        return Some(CopyTrust {
            absences: true,
            modes: true,
            contents,
        });
    }
    let modes: Vec<_> = managed.iter().filter_map(modes_of).collect();
    if modes.is_empty() {
        return None;
    }
    let missing = managed.iter().filter(|file| is_missing(file)).count();
    let absences = !disk.selective && modes.len() >= 3 * missing;
    Some(CopyTrust {
        absences,
        modes: absences && keeps_modes(&modes),
        contents,
    })
}

/// The mode that a file has, if the copy says, and the one that it should have.
fn modes_of(file: &ManagedFile) -> Option<(Option<u32>, u32)> {
    match (&file.found, &file.expected) {
        (OnDisk::File { mode, .. }, Expected::File { mode: wanted, .. }) => Some((*mode, *wanted)),
        _ => None,
    }
}

/// Whether most modes are right, and about half of those other than 0644, which any copy gets right by chance.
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

fn is_missing(file: &ManagedFile) -> bool {
    let is_required =
        matches!(file.expected, Expected::File { may_be_absent, .. } if !may_be_absent);
    is_required && matches!(file.found, OnDisk::Absent)
}

fn mismatch(file: &ManagedFile, trusted: &CopyTrust) -> Option<Mismatch> {
    let only = |class, problem: String| Mismatch::new(file, class, vec![problem], Vec::new());
    match (&file.expected, &file.found) {
        (_, OnDisk::Unknown) | (Expected::Masked, OnDisk::Link("/dev/null")) => None,
        (Expected::Masked, _) => {
            let problem = "it should be masked, as a link to /dev/null";
            trusted.modes.then(|| only("not-masked", problem.into()))
        }
        (Expected::File { .. }, OnDisk::Absent) => (trusted.absences && is_missing(file))
            .then(|| only("missing-file", "it is missing".into())),
        (Expected::File { .. }, OnDisk::Link(target)) => {
            Some(only("link", format!("it is a link to {target}")))
        }
        (Expected::File { body, .. }, OnDisk::File { contents, .. }) => {
            let mut mismatch = compare(file, body, contents, trusted.contents);
            if let Some((Some(mode), wanted)) = modes_of(file)
                && trusted.modes
                && mode != wanted
            {
                if mismatch.problems.is_empty() {
                    mismatch.class = "mode-mismatch";
                }
                let problem = format!("its mode is {mode:04o}, not {wanted:04o}");
                mismatch.problems.push(problem);
            }
            Some(mismatch).filter(|mismatch| !mismatch.problems.is_empty())
        }
    }
}

fn compare(file: &ManagedFile, wanted: &Body, contents: &DiskContents, trust: Trust) -> Mismatch {
    let (problems, lines) = match contents {
        DiskContents::Same => Default::default(),
        DiskContents::Different => (vec!["its contents differ".into()], Vec::new()),
        DiskContents::Read(bytes) => {
            let views = [wanted.clone(), Body::Bytes(bytes.to_vec())].map(|body| EntryView {
                attributes: BTreeMap::new(),
                body,
            });
            let id = Id::File(file.path.clone());
            match diff::views_differ(&id, State::Differs, &views, trust, ["config", "disk"]) {
                Ok(Some(change)) => (change.notes, change.lines),
                Ok(None) | Err(_) => Default::default(),
            }
        }
    };
    Mismatch::new(file, "content-mismatch", problems, lines)
}
