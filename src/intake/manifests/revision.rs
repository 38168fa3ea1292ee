//! The files of a git revision, in a temporary folder. The work tree and the index stay as they are.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use super::kustomization::{real, shortened};

pub struct Revision {
    scratch: TempDir,
    /// The top of the work tree.
    top: PathBuf,
    /// The paths of its submodules, from the top. Their files are not in the revision.
    submodules: Vec<PathBuf>,
}

impl Revision {
    /// From the repository that `path` is in. All of it is needed, because an overlay refers to folders outside itself.
    pub fn check_out(name: &str, path: &Path) -> Result<Self> {
        let absolute = std::path::absolute(path)?;
        let folder = absolute
            .ancestors()
            .find(|it| it.is_dir())
            .unwrap_or(&absolute);
        let top = output(git(folder).args(["rev-parse", "--show-toplevel"]))
            .with_context(|| format!("looking for the git repository of {}", path.display()))?;
        let top = real(Path::new(top.trim_end_matches('\n')));
        let tree = format!("{name}^{{tree}}");
        let tree = output(git(&top).args(["rev-parse", "--verify", "--end-of-options", &tree]))
            .context("git does not know such a revision; in a shallow clone, fetch it first")?;
        let scratch = tempfile::tempdir().context("creating a temporary folder")?;
        let with_own_index = || {
            let mut command = git(&top);
            command.env("GIT_INDEX_FILE", scratch.path().join("index"));
            command
        };
        output(with_own_index().args(["read-tree", tree.trim()]))?;
        let prefix = format!("--prefix={}/files/", scratch.path().display());
        output(with_own_index().args(["checkout-index", "--all", &prefix]))?;
        let entries = output(with_own_index().args(["ls-files", "--stage", "-z"]))?;
        let submodules = entries
            .split('\0')
            .filter(|entry| entry.starts_with("160000 "));
        let submodules = submodules.filter_map(|entry| Some(entry.split_once('\t')?.1.into()));
        Ok(Self {
            submodules: submodules.collect(),
            scratch,
            top,
        })
    }

    fn files(&self) -> PathBuf {
        self.scratch.path().join("files")
    }

    /// Where the revision has `path` of the work tree, if it has it. None for a path outside the work tree.
    pub fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        // The pull request may have deleted it, and a link inside the work tree may have changed.
        let absolute = shortened(&std::path::absolute(path).ok()?);
        let inside = |path: &Path| path.strip_prefix(&self.top).ok().map(Path::to_owned);
        let inside = inside(&absolute).or_else(|| inside(&real(path)))?;
        Some(self.files().join(inside))
    }

    pub fn submodules_in(&self, counterpart: &Path) -> impl Iterator<Item = PathBuf> {
        let all = self.submodules.iter().map(|path| self.files().join(path));
        all.filter(move |it| it.starts_with(counterpart) || counterpart.starts_with(it))
    }

    /// The path in the work tree for a file of the revision, from the current folder if it is below that.
    pub fn in_work_tree(&self, path: &Path) -> PathBuf {
        let Ok(inside) = path.strip_prefix(self.files()) else {
            return path.to_owned();
        };
        let path = self.top.join(inside);
        path.strip_prefix(real(Path::new(".")))
            .unwrap_or(&path)
            .to_owned()
    }
}

fn git(folder: &Path) -> Command {
    const SETTINGS: [&str; 4] = [
        "core.hooksPath=/dev/null",
        "core.fsmonitor=false",
        "core.sparseCheckout=false",
        "core.splitIndex=false",
    ];
    let mut command = Command::new("git");
    command
        .arg("-C")
        .arg(folder)
        .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    command
}

fn output(command: &mut Command) -> Result<String> {
    let done = command
        .stdin(Stdio::null())
        .output()
        .context("running `git`")?;
    let errors = String::from_utf8_lossy(&done.stderr);
    ensure!(
        done.status.success(),
        "{}",
        errors.lines().next().unwrap_or("`git` failed")
    );
    Ok(String::from_utf8_lossy(&done.stdout).into_owned())
}
