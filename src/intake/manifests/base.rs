//! Reads both sides of a pull request.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::file::{Contents, OtherFile};
use super::reader::read;
use super::revision::Revision;
use super::{Manifests, Options, compare};

/// The manifests of `apply`. Each of `base` is a file, a folder or a git revision; what they hold and `apply` lacks is
/// among the result, to be deleted.
pub fn read_change(apply: &[PathBuf], base: &[PathBuf], options: &Options) -> Result<Manifests> {
    for file in &options.values {
        file.metadata()
            .with_context(|| format!("reading {}", file.display()))?;
    }
    let mut present = apply.to_vec();
    let mut old = Vec::new();
    for (at, name) in base.iter().enumerate() {
        if name.as_os_str() == "-" || name.exists() {
            let twin = apply.get(at).or(apply.first());
            old.extend(read(
                std::slice::from_ref(name),
                &beside(name, twin, options),
            )?);
        } else {
            let revision = at_revision(&name.to_string_lossy(), apply, &mut present, options);
            let action = || {
                format!(
                    "`--base {}` is not a file or folder, so reading it from git",
                    name.display()
                )
            };
            old.extend(revision.with_context(action)?);
        }
    }
    let new = read(&present, options)?;
    for (path, found) in present.iter().zip(&new) {
        let mut files = found.other_files.iter();
        let is_empty =
            found.objects.is_empty() && files.all(|it| matches!(it.contents, Contents::Unrelated));
        ensure!(
            !is_empty || !base.is_empty(),
            "`--apply {}` contains no object",
            path.display()
        );
        for OtherFile { path, contents } in &found.other_files {
            if let Contents::Unparsable { error, .. } = contents {
                bail!("reading {}: {error}", path.display());
            }
        }
    }
    Ok(match base {
        [] => joined(new),
        _ => compare::compare(joined(new), joined(old)),
    })
}

fn joined(all: Vec<Manifests>) -> Manifests {
    let mut joined = Manifests::default();
    for found in all {
        joined.objects.extend(found.objects);
        joined.other_files.extend(found.other_files);
    }
    joined
}

/// For `--apply new/chart --values new/prod.yaml --base old/chart`, the base's values are `old/prod.yaml`.
fn beside(base: &Path, apply: Option<&PathBuf>, options: &Options) -> Options {
    let absolute = |path: &Path| std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let (mut old, mut new) = (
        absolute(base),
        absolute(apply.map_or(base, PathBuf::as_path)),
    );
    while old.file_name().is_some() && old.file_name() == new.file_name() {
        old.pop();
        new.pop();
    }
    let counterpart = |file: &Path| Some(old.join(absolute(file).strip_prefix(&new).ok()?));
    with_values_of_base(options, counterpart)
}

/// A file that has no place on the other side serves both. One that the other side lacks is left out.
fn with_values_of_base(
    options: &Options,
    counterpart: impl Fn(&Path) -> Option<PathBuf>,
) -> Options {
    let values = options
        .values
        .iter()
        .map(|file| counterpart(file).unwrap_or_else(|| file.clone()));
    Options {
        values: values.filter(|file| file.exists()).collect(),
        ..options.clone()
    }
}

/// Also removes from `present` the paths that only the revision has.
fn at_revision(
    name: &str,
    apply: &[PathBuf],
    present: &mut Vec<PathBuf>,
    options: &Options,
) -> Result<Vec<Manifests>> {
    ensure!(
        apply.iter().all(|path| path.as_os_str() != "-"),
        "standard input has no revisions; give `--base` a file with the old manifests"
    );
    let revision = Revision::check_out(name, apply.first().context("there is no `--apply`")?)?;
    let mut paths = Vec::new();
    let mut submodules = Manifests::default();
    for path in apply {
        let old = revision.counterpart(path);
        let old = old.with_context(|| format!("{} is outside the repository", path.display()))?;
        submodules
            .other_files
            .extend(revision.submodules_in(&old).map(|path| OtherFile {
                path,
                contents: Contents::Unread(
                    "is a git submodule, whose old files are not in the revision".into(),
                ),
            }));
        if old.exists() {
            present.retain(|it| it != path || it.exists());
            paths.push(old);
        }
    }
    let mut all = read(
        &paths,
        &with_values_of_base(options, |file| revision.counterpart(file)),
    )?;
    all.push(submodules);
    for found in &mut all {
        for file in &mut found.other_files {
            file.path = revision.in_work_tree(&file.path);
        }
        for manifest in &mut found.objects {
            for origin in manifest.patches.iter_mut().chain([&mut manifest.origin]) {
                let file = origin
                    .file
                    .as_ref()
                    .map(|file| revision.in_work_tree(Path::new(file)));
                origin.file = file.map(|file| file.display().to_string());
            }
        }
    }
    Ok(all)
}
