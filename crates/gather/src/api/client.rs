//! Requests to one API server, or to a config server. All are GETs.

use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use http::header::{ACCEPT, RETRY_AFTER, USER_AGENT};
use http::{Request, StatusCode, Uri};
use http_body_util::BodyExt;
use k8s_openapi::api::core::v1::Pod;
use kube::api::AttachParams;
use tokio::time::Instant;

use super::kubeconfig::Kubeconfig;
use crate::address::without_brackets;
use crate::output::Output;
use crate::patience::Patience;
use crate::ssh::Connection;
use common::json::Json;
use common::limits;
use common::words::brief;
use mco::OPERATOR_NAMESPACE;

/// The daemon's container, and the start of its pods' names.
pub const DAEMON: &str = "machine-config-daemon";
const AGENT: &str = concat!("bootdrift/", env!("CARGO_PKG_VERSION"));
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const MOST_TRIES: u32 = 5;

pub struct Api {
    client: kube::Client,
    patience: Patience,
    /// Its address, and the tunnel that leads there.
    pub place: String,
}

/// An answer other than success.
#[derive(Debug)]
pub struct Refusal {
    status: StatusCode,
    message: String,
    retry_after: Option<Duration>,
}

impl Refusal {
    pub fn status_of(error: &anyhow::Error) -> Option<StatusCode> {
        error.downcast_ref::<Self>().map(|refusal| refusal.status)
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the server answered {}", self.status)?;
        if !self.message.is_empty() {
            write!(f, ": {}", self.message)?;
        }
        Ok(())
    }
}

impl std::error::Error for Refusal {}

impl Api {
    /// A client that has had an answer from the API, directly or through `tunnel`.
    pub async fn connect(
        kubeconfig: Kubeconfig,
        tunnel: Option<&Rc<Connection>>,
        patience: &Patience,
    ) -> Result<Self> {
        let api = Self::prepare(kubeconfig, tunnel, patience).await?;
        let Err(error) = api.get_once("/api").await else {
            return Ok(api);
        };
        // A server in trouble may still answer some requests. One that does not know us will answer none.
        match Refusal::status_of(&error) {
            None | Some(StatusCode::UNAUTHORIZED) => {
                Err(error.context(format!("asking {}", api.place)))
            }
            Some(_) => Ok(api),
        }
    }

    /// A client that has not asked anything yet.
    pub async fn prepare(
        kubeconfig: Kubeconfig,
        tunnel: Option<&Rc<Connection>>,
        patience: &Patience,
    ) -> Result<Self> {
        let mut config = kubeconfig.current_context().await?;
        // Its own retries would go on for an hour.
        config.default_retry = false;
        let url = config.cluster_url.clone();
        let host = url.host().context("the kubeconfig names no server")?;
        let port = url.port_u16().unwrap_or(443);
        let mut place = format!("{host}:{port}");
        if let Some(connection) = tunnel {
            let host = without_brackets(host);
            let local = connection.forward(host, port).await?;
            let mut parts = url.clone().into_parts();
            parts.authority = Some(local.to_string().parse()?);
            config.cluster_url = Uri::from_parts(parts)?;
            config.tls_server_name.get_or_insert(host.to_owned());
            config.proxy_url = None;
            place += &format!(" over {}", connection.route);
        }
        // Building a client may run a credential plugin, and wait for it.
        let building = tokio::task::spawn_blocking(|| kube::Client::try_from(config));
        let built = async { patience.wait(building).await??.map_err(plainly) };
        Ok(Self {
            client: built.await.with_context(|| format!("asking {place}"))?,
            patience: patience.clone(),
            place,
        })
    }

    /// Tries again after a 429, a 5xx or a cut connection, for as long as one request may be silent.
    pub async fn get(&self, url: &str) -> Result<Vec<u8>> {
        let (deadline, mut tries) = (Instant::now() + self.patience.limit, 0);
        loop {
            let error = match self.get_once(url).await {
                Ok(body) => return Ok(body),
                Err(error) => error,
            };
            let refusal = error.downcast_ref::<Refusal>();
            let passing = refusal.is_none_or(|refusal| {
                refusal.status == StatusCode::TOO_MANY_REQUESTS || refusal.status.is_server_error()
            });
            let pause = refusal
                .and_then(|refusal| refusal.retry_after)
                .unwrap_or(FIRST_PAUSE * 2u32.pow(tries));
            tries += 1;
            if !passing || tries == MOST_TRIES || pause >= deadline - Instant::now() {
                return Err(error);
            }
            self.patience.wait(tokio::time::sleep(pause)).await?;
        }
    }

    pub async fn get_once(&self, url: &str) -> Result<Vec<u8>> {
        self.get_as(url, "application/json, */*").await
    }

    pub async fn get_as(&self, url: &str, accept: &str) -> Result<Vec<u8>> {
        let request = Request::get(url)
            .header(ACCEPT, accept)
            .header(USER_AGENT, AGENT)
            .body(kube::client::Body::from(Vec::new()))?;
        let (head, mut stream) = self
            .patience
            .wait(self.client.send(request))
            .await?
            .map_err(plainly)?
            .into_parts();
        let mut body = Vec::new();
        while let Some(frame) = self.patience.wait(stream.frame()).await? {
            body.extend(
                frame
                    .map_err(plainly)?
                    .data_ref()
                    .map_or(&[][..], |data| data),
            );
            ensure!(
                body.len() <= limits::TRANSFER_BYTES,
                "the answer is past the limit of {} MiB",
                limits::TRANSFER_BYTES / limits::MIB
            );
        }
        if head.status.is_success() {
            return Ok(body);
        }
        let message = brief(
            serde_json::from_slice::<serde_json::Value>(&body)
                .unwrap_or_default()
                .text("message"),
            300,
        );
        let seconds = head
            .headers
            .get(RETRY_AFTER)
            .and_then(|value| value.to_str().ok()?.parse().ok());
        Err(Refusal {
            status: head.status,
            message,
            retry_after: seconds.map(Duration::from_secs),
        }
        .into())
    }

    /// Runs a script on a node through its daemon's pod, which has the node's disk at `/rootfs`.
    pub async fn execute_on_node(
        &self,
        pod: &str,
        script: &str,
        output: &mut Output,
    ) -> Result<()> {
        let pods = kube::Api::<Pod>::namespaced(self.client.clone(), OPERATOR_NAMESPACE);
        let streams = AttachParams::default()
            .container(DAEMON)
            .max_stdout_buf_size(256 << 10);
        let started = self
            .patience
            .wait(pods.exec(pod, ["chroot", "/rootfs", "sh", "-c", script], &streams))
            .await?;
        let mut process = started.map_err(plainly)?;
        let (out, err) = process
            .stdout()
            .zip(process.stderr())
            .context("the pod gave no output")?;
        output.drain(out, err, &self.patience).await
    }
}

/// The root cause only: kube repeats it at every level, and quotes a credential plugin's environment and output.
fn plainly(error: kube::Error) -> anyhow::Error {
    match error {
        kube::Error::Auth(_) => {
            anyhow!(
                "the kubeconfig's credentials could not be loaded, or its credential plugin failed"
            )
        }
        kube::Error::Api(status) => {
            anyhow!(
                "the server answered {}: {}",
                status.code,
                brief(&status.message, 300)
            )
        }
        other => anyhow!("{}", anyhow::Error::new(other).root_cause()),
    }
}
