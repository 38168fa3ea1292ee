//! The output of a script, and the marks that separate it from what a login shell prints.

use std::borrow::Cow;

use anyhow::{Result, ensure};
use memchr::memmem;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::timeout::Timeout;
use common::limits;
use common::words::brief;

const START: &str = "\n-- start of bootdrift output: \n";
/// The exit status follows it. No transport reports reliably whether a stream was complete.
const END: &str = "\n-- end of bootdrift output: ";

/// `script`, with a mark on both streams before and after it. The command does not contain the marks literally,
/// because a login shell may echo its command.
pub fn framed(script: &str) -> String {
    let mark = r#"printf '\n-- %s of bootdrift output: %s\n' "$1" "$2""#;
    format!(
        "export LC_ALL=C; mark() {{ {mark}; {mark} >&2; }}; mark start; (\n{script}\n) </dev/null; mark end $?"
    )
}

#[derive(Default)]
pub struct ScriptOutput {
    pub stdout: Vec<u8>,
    stderr: Vec<u8>,
}

impl ScriptOutput {
    pub fn push_stdout(&mut self, bytes: &[u8]) -> Result<()> {
        self.stdout.extend(bytes);
        self.within_limit()
    }

    pub fn push_stderr(&mut self, bytes: &[u8]) -> Result<()> {
        self.stderr.extend(bytes);
        self.within_limit()
    }

    fn within_limit(&self) -> Result<()> {
        let limit = limits::TRANSFER_BYTES;
        ensure!(
            self.stdout.len() + self.stderr.len() <= limit,
            "it sent more than the limit of {} MiB",
            limit / limits::MIB
        );
        Ok(())
    }

    pub fn stderr_text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.stderr)
    }

    pub fn last_error(&self) -> String {
        let stderr_text = self.stderr_text();
        let last = stderr_text.trim().lines().last();
        brief(last.unwrap_or("no reason given"), 300)
    }

    /// The error of sudo. The login shell may have printed other lines.
    pub fn sudo_error(&self) -> String {
        match self
            .stderr_text()
            .lines()
            .rfind(|line| line.contains("sudo"))
        {
            Some(line) => brief(line.trim(), 300),
            None => self.last_error(),
        }
    }

    /// Reads two pipes to their ends.
    pub async fn drain(
        &mut self,
        mut out: impl AsyncRead + Unpin,
        mut err: impl AsyncRead + Unpin,
        timeout: &Timeout,
    ) -> Result<()> {
        let (mut from_out, mut from_err) = (vec![0; 64 << 10], vec![0; 4 << 10]);
        let (mut out_is_open, mut err_is_open) = (true, true);
        while out_is_open || err_is_open {
            let next = async {
                tokio::select! {
                    read = out.read(&mut from_out), if out_is_open => (true, read),
                    read = err.read(&mut from_err), if err_is_open => (false, read),
                }
            };
            let (is_stdout, read) = timeout.wait(next).await?;
            match (is_stdout, read?) {
                (true, 0) => out_is_open = false,
                (false, 0) => err_is_open = false,
                (true, read) => self.push_stdout(&from_out[..read])?,
                (false, read) => self.push_stderr(&from_err[..read])?,
            }
        }
        Ok(())
    }

    pub fn has_started(&self) -> bool {
        memmem::find(&self.stdout, START.as_bytes()).is_some()
    }

    /// Leaves only the script's own output. Returns its exit status, if the output is complete.
    pub fn unframe(&mut self) -> Option<u8> {
        if !self.has_started() {
            self.stdout.clear();
            return None;
        }
        unframe(&mut self.stderr);
        unframe(&mut self.stdout)
    }
}

fn unframe(stream: &mut Vec<u8>) -> Option<u8> {
    let start = memmem::find(stream, START.as_bytes())?;
    stream.drain(..start + START.len());
    let end = memmem::rfind(stream, END.as_bytes())?;
    let tail = stream.split_off(end);
    let tail = String::from_utf8_lossy(&tail[END.len()..]);
    tail.split_once('\n')?.0.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// As a login shell that echoes its command, and prints before and after it on both streams, would run it.
    fn run_among_noise(script: &str) -> ScriptOutput {
        let login = r#"talk() { printf '%s\377' "$1"; printf %s "$1" >&2; }; talk "$0"; sh -c "$0"; talk Bye"#;
        let ran = std::process::Command::new("sh")
            .args(["-c", login, &framed(script)])
            .output()
            .unwrap();
        ScriptOutput {
            stdout: ran.stdout,
            stderr: ran.stderr,
        }
    }

    #[test]
    fn what_a_login_shell_prints_is_left_out() {
        let mut output = run_among_noise("printf body; echo trouble >&2; exit 12");
        assert_eq!(output.unframe(), Some(12));
        assert_eq!(output.stdout, b"body");
        assert_eq!(output.stderr_text(), "trouble\n");
    }

    #[test]
    fn only_a_complete_stream_has_a_status() {
        let complete = format!("Welcome!\n{START}body{END}12\n");
        for cut in 0..=complete.len() {
            let mut output = ScriptOutput {
                stdout: complete[..cut].into(),
                stderr: Vec::new(),
            };
            assert_eq!(output.unframe(), (cut == complete.len()).then_some(12));
        }
    }
}
