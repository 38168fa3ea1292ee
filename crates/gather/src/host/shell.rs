//! A way to run a script as root on a host: over SSH, through its daemon's pod, or on this machine.
//! A container can stand in for the host.

use std::cell::RefCell;
use std::path::Path;
use std::process::Stdio;
use std::rc::Rc;

use anyhow::{Context, Result, anyhow, ensure};

use crate::api::{Api, DAEMON};
use crate::output::{ScriptOutput, framed};
use crate::ssh::Connection;
use crate::timeout::Timeout;

/// `text` as one word for `sh`.
pub fn quoted(text: &str) -> String {
    format!("'{}'", text.replace('\0', "").replace('\'', r"'\''"))
}

/// An absolute path as one word, relative to the root folder in which scripts run.
pub fn exact_path(path: &str) -> String {
    quoted(&format!(".{path}"))
}

enum Transport<'a> {
    Ssh(&'a Rc<Connection>),
    /// The daemon's pod has its node's disk at `/rootfs`.
    Pod(&'a Api, String),
    /// A pod, and one of its containers.
    Container(&'a Api, &'a str, &'a str),
    Local(&'a Path),
}

pub struct Shell<'a> {
    transport: Transport<'a>,
    pub timeout: &'a Timeout,
    /// Why sudo did not work. Scripts then run as the login's own user.
    pub sudo_error: RefCell<Option<String>>,
}

impl<'a> Shell<'a> {
    fn new(transport: Transport<'a>, timeout: &'a Timeout) -> Self {
        Self {
            transport,
            timeout,
            sudo_error: RefCell::default(),
        }
    }

    pub fn ssh(connection: &'a Rc<Connection>, timeout: &'a Timeout) -> Self {
        Self::new(Transport::Ssh(connection), timeout)
    }

    pub fn pod(api: &'a Api, pod: String, timeout: &'a Timeout) -> Self {
        Self::new(Transport::Pod(api, pod), timeout)
    }

    pub fn container(api: &'a Api, pod: &'a str, container: &'a str, timeout: &'a Timeout) -> Self {
        Self::new(Transport::Container(api, pod, container), timeout)
    }

    pub fn local(root: &'a Path, timeout: &'a Timeout) -> Self {
        Self::new(Transport::Local(root), timeout)
    }

    /// How the host is reached, and its host key.
    pub fn route(&self) -> (String, Option<&str>) {
        match &self.transport {
            Transport::Ssh(connection) => (connection.route.clone(), Some(&connection.host_key)),
            Transport::Pod(_, pod) => (format!("the pod {pod}"), None),
            Transport::Container(_, pod, _) => (format!("the pod {pod}"), None),
            Transport::Local(_) => ("the local disk".into(), None),
        }
    }

    /// With `--root`, a command would describe this machine and not the one that the disk belongs to.
    pub fn runs_commands(&self) -> bool {
        !matches!(self.transport, Transport::Local(root) if root != Path::new("/"))
    }

    /// Runs `script` in the host's root folder. Returns the output, and the exit status if the output is complete.
    pub async fn run(&self, script: &str) -> (ScriptOutput, Result<u8>) {
        let framed = framed(script);
        loop {
            let (mut output, sudo) = (ScriptOutput::default(), self.sudo_error.borrow().is_none());
            let transferred = self.transfer(&framed, sudo, &mut output).await;
            let never_started = transferred.is_ok() && !output.has_started();
            let is_ssh = matches!(self.transport, Transport::Ssh(_));
            if never_started && is_ssh && sudo && !output.stderr_text().is_empty() {
                self.sudo_error.replace(Some(output.sudo_error()));
                continue;
            }
            let status = output.unframe().ok_or_else(|| match transferred {
                Err(error) => error,
                Ok(()) if never_started => anyhow!("no shell started: {}", output.last_error()),
                Ok(()) => anyhow!("the connection was lost"),
            });
            return (output, status);
        }
    }

    async fn transfer(&self, script: &str, sudo: bool, output: &mut ScriptOutput) -> Result<()> {
        match &self.transport {
            Transport::Ssh(connection) => {
                let command = format!(
                    "cd / && {}sh -c {}",
                    if sudo { "sudo -n " } else { "" },
                    quoted(script)
                );
                connection.execute(&command, output, self.timeout).await
            }
            Transport::Pod(api, pod) => {
                let command = ["chroot", "/rootfs", "sh", "-c", script];
                api.execute(pod, DAEMON, &command, output, self.timeout)
                    .await
            }
            Transport::Container(api, pod, container) => {
                let command = ["sh", "-c", &format!("cd /; {script}")];
                api.execute(pod, container, &command, output, self.timeout)
                    .await
            }
            Transport::Local(root) => {
                let mut command = tokio::process::Command::new("/bin/sh");
                command
                    .args(["-c", script])
                    .current_dir(root)
                    .stdout(Stdio::piped())
                    .stderr(Stdio::piped())
                    .kill_on_drop(true);
                let mut child = command.spawn().context("starting /bin/sh")?;
                let (out, err) = child
                    .stdout
                    .take()
                    .zip(child.stderr.take())
                    .context("starting /bin/sh")?;
                output.drain(out, err, self.timeout).await
            }
        }
    }

    /// One file, for use here and not for the bundle.
    pub async fn read(&self, path: &str) -> Result<Vec<u8>> {
        let (output, status) = self.run(&format!("cat {}", exact_path(path))).await;
        ensure!(
            status? == 0,
            "{}",
            output.last_error().replace("cat: .", "")
        );
        Ok(output.stdout)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(testing::seeded(40))]

        #[test]
        fn any_text_stays_one_word(text in "[ -~\n\té]{0,30}") {
            let script = format!("printf %s {}", quoted(&text));
            let echoed = std::process::Command::new("sh").args(["-c", &script]).output().unwrap().stdout;
            prop_assert_eq!(echoed, text.as_bytes());
        }
    }
}
