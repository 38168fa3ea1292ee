//! One host's part of a profile. It only reads, with tools that every CoreOS has.

mod files;
mod shell;
mod survey;

use anyhow::{Result, bail};

pub use files::{exclude_flags, path_word};
pub use shell::{Shell, quoted};

use crate::bundle::Content;
use crate::ledger::Source;
use crate::profile::OnHost;

/// An error means that the host was lost on the way, or kept root's files from us. What arrived is kept.
pub async fn collect(shell: &Shell<'_>, wanted: &OnHost, source: &Source) -> Result<()> {
    let (route, host_key) = shell.route();
    source.reached(&route, host_key);
    files::fetch(shell, &files::Request::Profile(wanted), source).await?;
    if wanted.survey {
        survey::survey(shell, source).await?;
    }
    for (name, command) in &wanted.commands {
        run_command(shell, &format!("commands/{name}"), command, source).await?;
    }
    // A login that may read everything has no need of sudo.
    match shell.sudo_refusal.take().filter(|_| source.has_failures()) {
        Some(refusal) => bail!("only what needs no root was read: {refusal}"),
        None => Ok(()),
    }
}

async fn run_command(shell: &Shell<'_>, path: &str, command: &str, source: &Source) -> Result<()> {
    if !shell.runs_commands() {
        source.add(
            path,
            Content::NotThere("commands are not run under --root".into()),
        );
        return Ok(());
    }
    // A command that hangs is ended on the host, before its silence is taken for the host's.
    let seconds = shell.patience.limit.as_secs_f32() * 0.7;
    let (output, status) = shell
        .run(&format!("timeout -k 1 {seconds} sh -c {}", quoted(command)))
        .await;
    let content = match status? {
        0 if output.stdout.is_empty() => Content::NotThere("the command printed nothing".into()),
        127 if output.stdout.is_empty() => Content::NotThere(output.last_complaint()),
        0 => Content::File {
            bytes: output.stdout,
            mode: None,
        },
        status => {
            if !output.stdout.is_empty() {
                source.add(
                    &format!("{path}.partial"),
                    Content::File {
                        bytes: output.stdout.clone(),
                        mode: None,
                    },
                );
            }
            let timed_out = matches!(status, 124 | 137);
            Content::Failed(if timed_out {
                "the command did not end in time".into()
            } else {
                output.last_complaint()
            })
        }
    };
    source.add(path, content);
    Ok(())
}
