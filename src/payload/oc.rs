//! Runs the user's `oc`, which knows their pull secret, certificates and proxies.

use std::fs::File;
use std::io::{ErrorKind, Seek, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use itertools::Itertools;
use serde_json::Value;
use walkdir::WalkDir;

use super::folder;
use super::image::Image;
use common::bounded;
use common::limits::{TEMPLATE_FILES, TEMPLATES_BYTES};
use mco::template::Templates;

/// Every release for several architectures includes this one, and all have the same templates and component names.
/// The default is this machine's system, and no release is built for macOS. An image for one architecture is not filtered.
const ARCHITECTURE: &str = "--filter-by-os=linux/amd64";
const POLL: Duration = Duration::from_millis(50);
const MOST_ERROR_CHARACTERS: usize = 400;

/// How to talk to a registry.
#[derive(Clone, Copy)]
pub struct Login<'a> {
    pub registry_config: Option<&'a Path>,
    pub insecure: bool,
}

pub struct Oc<'a> {
    pub login: Login<'a>,
    /// Tried if the registry does not accept the credentials that `oc` finds by itself.
    pub pull_secret: Option<&'a [u8]>,
}

/// What `oc` printed, or its error message.
pub type Answer<T> = Result<T, String>;

impl Oc<'_> {
    pub fn release_info(&self, release: &Image) -> Result<Answer<Value>> {
        let name = release.to_string();
        let arguments = ["adm", "release", "info", "--output=json", &name];
        Ok(match self.run(&arguments, None)? {
            Ok(json) => Ok(serde_json::from_slice(&json)
                .context("reading the output of `oc adm release info`")?),
            Err(message) => Err(message),
        })
    }

    pub fn gates(&self, release: &Image) -> Result<Answer<Vec<Value>>> {
        // The last layer has the manifests, and is small.
        let source = format!("/release-manifests/*{}*", folder::GATES);
        self.extract(&format!("{release}[-1]"), &source, folder::read_gates)
    }

    pub fn templates(&self, operator: &Image) -> Result<Answer<Templates>> {
        let source = format!("{}/", Templates::FOLDER);
        self.extract(&operator.to_string(), &source, folder::read_templates)
    }

    fn extract<T>(
        &self,
        image: &str,
        source: &str,
        read: fn(&Path) -> Result<T>,
    ) -> Result<Answer<T>> {
        let folder = tempfile::tempdir().context("creating a temporary folder")?;
        // `oc` reads this flag as a line of CSV.
        let destination = folder.path().to_string_lossy().replace('"', "\"\"");
        let path = format!("--path=\"{source}:{destination}\"");
        let arguments = [
            "image",
            "extract",
            "--only-files",
            "--confirm",
            &path,
            image,
        ];
        Ok(match self.run(&arguments, Some(folder.path()))? {
            Ok(_) => {
                Ok(read(folder.path()).with_context(|| format!("reading {source} in {image}"))?)
            }
            Err(message) => Err(message),
        })
    }

    fn run(&self, arguments: &[&str], folder: Option<&Path>) -> Result<Answer<Vec<u8>>> {
        let command = || {
            let mut command = Command::new("oc");
            command
                .args(arguments)
                .arg(ARCHITECTURE)
                .stdin(Stdio::null());
            command.args(self.login.insecure.then_some("--insecure"));
            command
        };
        let mut first = command();
        if let Some(file) = self.login.registry_config {
            first.arg("--registry-config").arg(file);
            return output_of(first, folder);
        }
        let (answer, secret) = match (output_of(first, folder)?, self.pull_secret) {
            (Err(message), Some(secret)) => (message, secret),
            (answer, _) => return Ok(answer),
        };
        // A file without a name cannot be left behind.
        let mut file = scratch_file()?;
        file.write_all(secret).and_then(|()| file.rewind())?;
        let mut second = command();
        second.arg("--registry-config=/dev/stdin").stdin(file);
        Ok(output_of(second, folder)?.map_err(|_| answer))
    }
}

/// `folder` is where the command may write.
fn output_of(mut command: Command, folder: Option<&Path>) -> Result<Answer<Vec<u8>>> {
    let (out, err) = (scratch_file()?, scratch_file()?);
    command.stdout(out.try_clone()?).stderr(err.try_clone()?);
    let child = command.spawn().map_err(|error| match error.kind() {
        ErrorKind::NotFound => anyhow!(
            "`oc` is not on the PATH; install it, or give --payload a folder with the templates"
        ),
        _ => anyhow!("starting `oc`: {error}"),
    })?;
    let status = wait(child, folder)?;
    if status.success() {
        return Ok(Ok(contents(out)?));
    }
    let message = contents(err)?;
    let message = String::from_utf8_lossy(&message);
    let message = message.rsplit_once("error: ").map_or(&*message, |it| it.1);
    let message = message.split_whitespace().join(" ");
    Ok(Err(match message.is_empty() {
        true => format!("`oc` ended with {status}"),
        false => message.chars().take(MOST_ERROR_CHARACTERS).collect(),
    }))
}

/// Shows the time on a terminal. An image can unpack to any size, so `oc` is stopped when `folder` passes the limits.
fn wait(mut child: Child, folder: Option<&Path>) -> Result<ExitStatus> {
    let style = ProgressStyle::with_template("{spinner} waiting for oc, {elapsed}");
    let spinner = ProgressBar::new_spinner().with_style(style.expect("a built-in template"));
    let spinner = spinner.with_finish(ProgressFinish::AndClear);
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        if let Some(Err(error)) = folder.map(within_limits) {
            child.kill().and_then(|()| child.wait())?;
            return Err(error);
        }
        spinner.tick();
        std::thread::sleep(POLL);
    }
}

fn within_limits(folder: &Path) -> Result<()> {
    let (mut entries, mut bytes) = (0, 0);
    for entry in WalkDir::new(folder).into_iter().flatten() {
        entries += 1;
        bytes += entry
            .metadata()
            .map_or(0, |it| if it.is_file() { it.len() } else { 0 });
        // Folders count too.
        if entries > 2 * TEMPLATE_FILES {
            bail!("there are more than {TEMPLATE_FILES} templates");
        }
        if bytes > TEMPLATES_BYTES as u64 {
            return Err(folder::too_large());
        }
    }
    Ok(())
}

fn contents(mut file: File) -> Result<Vec<u8>> {
    file.rewind()?;
    bounded::read(file, TEMPLATES_BYTES).context("reading the output of `oc`")
}

fn scratch_file() -> Result<File> {
    tempfile::tempfile().context("creating a temporary file")
}
