//! Runs one of the user's programs.

use std::io::{ErrorKind, Read, Seek};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use itertools::Itertools;
use regex::regex;

use super::budget::{MOST_BYTES, too_many_bytes};
use super::file::BuildFailure;
use common::bounded::{self, ReadError};
use mco::draft::draft;

/// The cause is at the end of a Go program's error.
const MESSAGE_CHARACTERS: usize = 300;
const MOST_ERROR_BYTES: u64 = 1 << 20;

/// What a program printed, or why it did not build.
pub type Built = Result<Vec<u8>, BuildFailure>;

/// `name` is the command as a user types it, such as `oc kustomize`. The outer error ends the run.
pub fn build(name: &'static str, command: &mut Command) -> Result<Built> {
    let program = name.split(' ').next().unwrap_or(name);
    let mut errors = tempfile::tempfile().context("creating a temporary file")?;
    command
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(errors.try_clone()?);
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(error) => {
            let state = match error.kind() {
                ErrorKind::NotFound => "is not installed",
                _ => "cannot be started",
            };
            return Ok(Err(BuildFailure::new(
                draft!("must be built with `{}`, and `{}` {}", name, program, state),
                draft!("Install `{}`, and put it on the PATH.", program),
            )));
        }
    };
    let output = bounded::read(child.stdout.take().context("opening a pipe")?, MOST_BYTES);
    if output.is_err() {
        child.kill()?;
    }
    let status = child.wait()?;
    let output = output.map_err(|error| match error {
        ReadError::TooLarge { .. } => too_many_bytes(),
        ReadError::Io(error) => error.into(),
    })?;
    if status.success() {
        return Ok(Ok(output));
    }
    let mut said = Vec::new();
    errors.rewind()?;
    errors.take(MOST_ERROR_BYTES).read_to_end(&mut said)?;
    Ok(Err(BuildFailure {
        message: without_contents(&String::from_utf8_lossy(&said)),
        ..BuildFailure::new(
            draft!("could not be built, because `{}` failed", name),
            draft!(
                "Run `{}` on it to see the complete error, and fix that.",
                name
            ),
        )
    }))
}

/// The documents of an output. They are parsed one at a time, to save memory.
pub fn documents(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    let ends = memchr::memmem::find_iter(output, b"\n---\n").map(|at| at + 1);
    let cuts = std::iter::once(0).chain(ends).chain([output.len()]);
    cuts.tuple_windows().map(|(start, end)| &output[start..end])
}

/// These programs quote values and whole objects, which may be secret. Nothing here knows those of a failed build, so
/// whatever is in quotes or brackets goes.
fn without_contents(errors: &str) -> String {
    let mut lines = errors
        .lines()
        .map(str::trim)
        .filter(|line| !line.is_empty());
    let is_error = |line: &&str| regex!(r"(?i)\Aerror\b").is_match(line);
    let line = lines
        .clone()
        .find(is_error)
        .or(lines.next_back())
        .unwrap_or_default();
    let line = regex!(r"(?i)\Aerror: *|\.?\[no(Grp|Ver|Ns)\]").replace_all(line, "");
    let line = regex!(r#"[\[{].*|"(?:[^"\\]|\\.)*("|\z)|`[^`]*(`|\z)"#).replace_all(&line, "…");
    let characters = line.chars().count();
    match characters.checked_sub(MESSAGE_CHARACTERS) {
        Some(extra @ 1..) => {
            // A part of a word may be a part of a secret, which redaction would not recognize.
            let end: String = line.chars().skip(extra).collect();
            format!("… {}", end.split_once(' ').unwrap_or_default().1)
        }
        _ => line.into_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_programs_error_loses_what_it_quotes() {
        for (said, shown) in [
            (
                "# Warning: old field\nerror: literal sources [a=hunter2 b]: bad\n",
                "literal sources …",
            ),
            (
                "Error: cannot unmarshal !!str `hunter2` into a map\n\nUse --debug",
                "cannot unmarshal !!str … into a map",
            ),
            (
                "error: no matches for Id Secret.v1.[noGrp]/a.[noNs]",
                "no matches for Id Secret.v1/a",
            ),
            (
                r#"error: bad patch "a: \"hunter2\"" in 'b.yaml'"#,
                "bad patch … in 'b.yaml'",
            ),
            ("error: in object {a: hunter2\nb: hunter2}", "in object …"),
        ] {
            assert_eq!(without_contents(said), shown);
        }
    }
}
