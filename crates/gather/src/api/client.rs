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
use crate::output::ScriptOutput;
use crate::ssh::Connection;
use crate::timeout::Timeout;
use common::json::Json;
use common::limits;
use common::words::brief;
use mco::OPERATOR_NAMESPACE;

/// The daemon's container, and the start of its pods' names.
pub const DAEMON: &str = "machine-config-daemon";
const AGENT: &str = concat!("bootdrift/", env!("CARGO_PKG_VERSION"));
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const MAX_TRIES: u32 = 5;

pub struct Api {
    client: kube::Client,
    timeout: Timeout,
    /// Its address, and the tunnel that leads there.
    pub endpoint: String,
}

/// A response whose status is not a success.
#[derive(Debug)]
pub struct HttpError {
    status: StatusCode,
    message: String,
    retry_after: Option<Duration>,
}

impl HttpError {
    pub fn status_of(error: &anyhow::Error) -> Option<StatusCode> {
        error
            .downcast_ref::<Self>()
            .map(|http_error| http_error.status)
    }
}

impl fmt::Display for HttpError {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "the server answered {}", self.status)?;
        if !self.message.is_empty() {
            write!(f, ": {}", self.message)?;
        }
        Ok(())
    }
}

impl std::error::Error for HttpError {}

impl Api {
    /// A client that has had an answer from the API, directly or through `tunnel`.
    pub async fn connect(
        kubeconfig: Kubeconfig,
        tunnel: Option<&Rc<Connection>>,
        timeout: &Timeout,
    ) -> Result<Self> {
        let api = Self::prepare(kubeconfig, tunnel, timeout).await?;
        let Err(error) = api.get_once("/api").await else {
            return Ok(api);
        };
        // An unhealthy server may still answer some requests. One that rejects our credentials will answer none.
        match HttpError::status_of(&error) {
            None | Some(StatusCode::UNAUTHORIZED) => {
                Err(error.context(format!("connecting to {}", api.endpoint)))
            }
            Some(_) => Ok(api),
        }
    }

    /// A client that has not sent a request yet.
    pub async fn prepare(
        kubeconfig: Kubeconfig,
        tunnel: Option<&Rc<Connection>>,
        timeout: &Timeout,
    ) -> Result<Self> {
        let mut config = kubeconfig.current_context().await?;
        // The client's own retries would go on for an hour.
        config.default_retry = false;
        let url = config.cluster_url.clone();
        let host = url.host().context("the kubeconfig has no server")?;
        let port = url.port_u16().unwrap_or(443);
        let mut endpoint = format!("{host}:{port}");
        if let Some(connection) = tunnel {
            let host = without_brackets(host);
            let local = connection.forward(host, port).await?;
            let mut parts = url.clone().into_parts();
            parts.authority = Some(local.to_string().parse()?);
            config.cluster_url = Uri::from_parts(parts)?;
            config.tls_server_name.get_or_insert(host.to_owned());
            config.proxy_url = None;
            endpoint += &format!(" over {}", connection.route);
        }
        // Building a client may run a credential plugin, and wait for it.
        let building = tokio::task::spawn_blocking(|| kube::Client::try_from(config));
        let built = async { timeout.wait(building).await??.map_err(root_cause) };
        Ok(Self {
            client: built
                .await
                .with_context(|| format!("connecting to {endpoint}"))?,
            timeout: timeout.clone(),
            endpoint,
        })
    }

    /// Tries again after a 429, a 5xx or a lost connection, until the timeout.
    pub async fn get(&self, url: &str) -> Result<Vec<u8>> {
        let (deadline, mut tries) = (Instant::now() + self.timeout.limit, 0);
        loop {
            let error = match self.get_once(url).await {
                Ok(body) => return Ok(body),
                Err(error) => error,
            };
            let http_error = error.downcast_ref::<HttpError>();
            let is_temporary = http_error.is_none_or(|http_error| {
                http_error.status == StatusCode::TOO_MANY_REQUESTS
                    || http_error.status.is_server_error()
            });
            let pause = http_error
                .and_then(|http_error| http_error.retry_after)
                .unwrap_or(FIRST_PAUSE * 2u32.pow(tries));
            tries += 1;
            if !is_temporary || tries == MAX_TRIES || pause >= deadline - Instant::now() {
                return Err(error);
            }
            self.timeout.wait(tokio::time::sleep(pause)).await?;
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
            .timeout
            .wait(self.client.send(request))
            .await?
            .map_err(root_cause)?
            .into_parts();
        let mut body = Vec::new();
        while let Some(frame) = self.timeout.wait(stream.frame()).await? {
            body.extend(
                frame
                    .map_err(root_cause)?
                    .data_ref()
                    .map_or(&[][..], |data| data),
            );
            ensure!(
                body.len() <= limits::TRANSFER_BYTES,
                "the response is larger than the limit of {} MiB",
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
        Err(HttpError {
            status: head.status,
            message,
            retry_after: seconds.map(Duration::from_secs),
        }
        .into())
    }

    /// Runs a command in a container of one of the operator's pods.
    pub async fn execute(
        &self,
        pod: &str,
        container: &str,
        command: &[&str],
        output: &mut ScriptOutput,
        timeout: &Timeout,
    ) -> Result<()> {
        let pods = kube::Api::<Pod>::namespaced(self.client.clone(), OPERATOR_NAMESPACE);
        let streams = AttachParams::default()
            .container(container)
            .max_stdout_buf_size(256 << 10);
        let started = timeout
            .wait(pods.exec(pod, command.to_vec(), &streams))
            .await?;
        let mut process = started.map_err(root_cause)?;
        let (out, err) = process
            .stdout()
            .zip(process.stderr())
            .context("the pod gave no output")?;
        output.drain(out, err, timeout).await
    }
}

/// The root cause only: kube repeats it at every level, and quotes a credential plugin's environment and output.
fn root_cause(error: kube::Error) -> anyhow::Error {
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
