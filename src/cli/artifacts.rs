//! `--artifacts DIR`: the files that a CI job attaches, with the names that Prow displays automatically.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::diagnosis::Diagnosis;
use crate::new_file::NewFile;
use crate::report::{self, Format, View};

const BUNDLE: &str = "bootdrift-bundle.tar.gz";
const REPORTS: [(&str, Format); 3] = [
    ("junit_bootdrift.xml", Format::Junit),
    ("bootdrift-summary.html", Format::Html),
    ("bootdrift.json", Format::Json),
];

/// Creates the folder, and returns the bundle's path in it.
pub fn prepare(folder: &Path) -> Result<PathBuf> {
    std::fs::create_dir_all(folder).with_context(|| format!("creating {}", folder.display()))?;
    Ok(folder.join(BUNDLE))
}

pub fn write_reports(folder: &Path, diagnosis: &Diagnosis) -> Result<()> {
    for (name, format) in REPORTS {
        let verbose = true;
        let report = report::render(diagnosis, View { format, verbose })?;
        let path = NewFile::create(&folder.join(name), true)?
            .finish(|out| Ok(out.write_all(report.as_bytes())?))?;
        // The program that uploads artifacts may run as another user.
        std::fs::set_permissions(&path, Permissions::from_mode(0o644))
            .with_context(|| format!("writing {}", path.display()))?;
    }
    Ok(())
}
