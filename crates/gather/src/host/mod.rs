//! One host's part of a profile. It only reads, with tools that every CoreOS has.

mod files;
mod shell;
mod survey;

use anyhow::{Result, bail};

pub use files::{exclude_flags, members, path_word};
pub use shell::{Shell, exact_path, quoted};
pub use survey::survey;

use crate::bundle::Content;
use crate::collector::SourceWriter;
use crate::profile::OnHost;

/// An error means that the connection was lost or that sudo failed. What was collected is kept.
pub async fn collect(shell: &Shell<'_>, wanted: &OnHost, source: &SourceWriter) -> Result<()> {
    let (route, host_key) = shell.route();
    source.reached(&route, host_key);
    files::fetch(shell, &files::FileSet::Profile(wanted), source).await?;
    if wanted.survey {
        survey(shell, source).await?;
    }
    for (name, command) in &wanted.commands {
        run_command(shell, &format!("commands/{name}"), command, source).await?;
    }
    // A user who may read everything does not need sudo.
    match shell.sudo_error.take().filter(|_| source.has_failures()) {
        Some(error) => bail!("sudo failed, so files that need root are missing: {error}"),
        None => Ok(()),
    }
}

async fn run_command(
    shell: &Shell<'_>,
    path: &str,
    command: &str,
    source: &SourceWriter,
) -> Result<()> {
    if !shell.runs_commands() {
        source.add(
            path,
            Content::NotThere("commands are not run under --root".into()),
        );
        return Ok(());
    }
    // A command that hangs is ended on the host before the timeout of the connection.
    let seconds = shell.timeout.limit.as_secs_f32() * 0.7;
    let (output, status) = shell
        .run(&format!("timeout -k 1 {seconds} sh -c {}", quoted(command)))
        .await;
    let content = match status? {
        0 if output.stdout.is_empty() => Content::NotThere("the command printed nothing".into()),
        127 if output.stdout.is_empty() => Content::NotThere(output.last_error()),
        0 => Content::of_bytes(output.stdout),
        status => {
            if !output.stdout.is_empty() {
                source.add(
                    &format!("{path}.partial"),
                    Content::of_bytes(output.stdout.clone()),
                );
            }
            let timed_out = matches!(status, 124 | 137);
            Content::Failed(if timed_out {
                "the command did not end in time".into()
            } else {
                output.last_error()
            })
        }
    };
    source.add(path, content);
    Ok(())
}
