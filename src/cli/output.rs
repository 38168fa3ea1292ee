//! Standard output and standard error.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Exit;
use crate::ci_log::{Escape, without_commands};
use crate::diagnosis::Diagnosis;
use crate::evidence::Evidence;
use crate::live::spare_folders;
use crate::redact;
use crate::report::{self, Format, Report};
use common::words::visible;

/// Prints any subcommand's result.
pub fn report(result: &impl Report, format: Format) -> Result<()> {
    print(&report::render(result, format)?)
}

/// Prints a diagnosis and its signature, and gives its exit code.
pub fn conclude(diagnosis: &Diagnosis, format: Format) -> Result<Exit> {
    report(diagnosis, format)?;
    signature(diagnosis);
    Ok(Exit::of(diagnosis))
}

/// For drift or an error, the one line that CI's search finds: `error: SIGNATURE`, on standard error.
pub fn signature(diagnosis: &Diagnosis) {
    if matches!(Exit::of(diagnosis), Exit::Found) {
        // There is nowhere left to report a failure to.
        let _ = writeln!(
            std::io::stderr(),
            "error: {}",
            visible(&diagnosis.signature)
        );
    }
}

/// Text that may hold colour codes, which follow the terminal and `NO_COLOR`.
pub fn print(text: &str) -> Result<()> {
    emit(anstream::stdout(), text.as_bytes())
}

/// A reader that has seen enough, such as `head`, is no error, and the verdict's exit code stands.
pub fn emit(mut out: impl Write, bytes: &[u8]) -> Result<()> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("writing to standard output")
        }
        _ => Ok(()),
    }
}

/// One line on standard error.
pub fn complain(level: &str, message: &str) {
    let message = redacted_around_paths(message);
    let message = without_commands(&message, Escape::Backslash);
    // There is nowhere left to report a failure to.
    let _ = writeln!(std::io::stderr(), "{level}: {}", visible(&message));
}

/// A path from the command line stays as it was typed, however random it looks: the user has to find that file.
/// So do the folders to which a bundle goes when its own place does not take it.
fn redacted_around_paths(message: &str) -> String {
    let is_path =
        |word: &String| word.len() > 3 && word.contains('/') && !word.contains([':', '@']);
    let folders = spare_folders().into_iter().map(PathBuf::into_os_string);
    let typed = std::env::args_os()
        .skip(1)
        .chain(folders)
        .filter_map(|word| word.into_string().ok());
    let longest = typed
        .filter(|word| is_path(word) && message.contains(word))
        .max_by_key(String::len);
    match longest {
        Some(path) => message
            .split(&path)
            .map(redacted_around_paths)
            .collect::<Vec<_>>()
            .join(&path),
        None => redact::message(message),
    }
}

pub fn warn_of_unread(evidence: &Evidence) {
    let warnings: Vec<_> = evidence
        .inputs
        .iter()
        .flat_map(|input| &input.warnings)
        .collect();
    warnings
        .iter()
        .take(20)
        .for_each(|warning| complain("warning", warning));
    if warnings.len() > 20 {
        complain(
            "warning",
            &format!("{} more files could not be read", warnings.len() - 20),
        );
    }
}
