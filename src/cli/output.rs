//! Standard output and standard error.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::Exit;
use crate::ci_log::{Escape, without_commands};
use crate::diagnosis::Diagnosis;
use crate::evidence::Evidence;
use crate::live::fallback_folders;
use crate::redact;
use crate::report::{self, Report, View};
use common::words::visible;

/// Prints any subcommand's result.
pub fn report(result: &impl Report, view: impl Into<View>) -> Result<()> {
    print(&report::render(result, view)?)
}

/// Prints a diagnosis and its signature, and returns its exit code.
pub fn conclude(diagnosis: &Diagnosis, view: impl Into<View>) -> Result<Exit> {
    report(diagnosis, view)?;
    signature(diagnosis);
    Ok(Exit::of(diagnosis))
}

/// For drift or an error, prints the line that CI searches for: `error: SIGNATURE`, on standard error.
pub fn signature(diagnosis: &Diagnosis) {
    if matches!(Exit::of(diagnosis), Exit::Found) {
        to_stderr(&format!("error: {}\n", visible(&diagnosis.signature)));
    }
}

/// Text that may hold colour codes, which follow the terminal and `NO_COLOR`.
pub fn print(text: &str) -> Result<()> {
    emit(anstream::stdout(), text.as_bytes())
}

/// A pipe that closes early, as with `head`, is not an error and does not change the exit code.
pub fn emit(mut out: impl Write, bytes: &[u8]) -> Result<()> {
    match out.write_all(bytes).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(error).context("writing to standard output")
        }
        _ => Ok(()),
    }
}

/// One line on standard error.
pub fn log(level: &str, message: &str) {
    let message = redacted_around_paths(message);
    let message = without_commands(&message, Escape::Backslash);
    to_stderr(&format!("{level}: {}\n", visible(&message)));
}

pub fn warn(message: &str) {
    log("warning", message);
}

pub fn to_stderr(text: &str) {
    // If this fails, the failure cannot be reported anywhere.
    let _ = std::io::stderr().write_all(text.as_bytes());
}

/// Redacts a message, but not the paths from the command line, even if they look random: the user needs them to find
/// the file. The same holds for the fallback folders of a bundle.
fn redacted_around_paths(message: &str) -> String {
    let is_path =
        |word: &String| word.len() > 3 && word.contains('/') && !word.contains([':', '@']);
    let folders = fallback_folders().into_iter().map(PathBuf::into_os_string);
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
    let mut warnings = evidence.inputs.iter().flat_map(|input| &input.warnings);
    warnings.by_ref().take(20).for_each(|warning| warn(warning));
    let more = warnings.count();
    if more > 0 {
        warn(&format!("{more} more files could not be read"));
    }
}
