//! Every wait for a host or an API goes through here, so that each ends by itself or when gathering is stopped.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use futures_util::StreamExt;
use futures_util::future::LocalBoxFuture;
use futures_util::stream::FuturesUnordered;
use itertools::Itertools;
use tokio::sync::watch;

#[derive(Clone)]
pub struct Patience {
    pub limit: Duration,
    /// Why gathering was stopped, once it has been.
    pub stop: watch::Receiver<Option<&'static str>>,
}

impl Patience {
    pub async fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let mut stop = self.stop.clone();
        tokio::select! {
            biased;
            reason = stop.wait_for(Option::is_some) => bail!(reason.ok().and_then(|reason| *reason).unwrap_or("stopped")),
            result = tokio::time::timeout(self.limit, work) => result.map_err(|_| anyhow!("no answer for {} s", self.limit.as_secs_f32())),
        }
    }
}

pub type Attempt<'a, T> = LocalBoxFuture<'a, Result<T>>;

/// The first attempt to succeed. Each starts when the one before has failed, or has had its head start.
pub async fn first_of<T>(attempts: Vec<Attempt<'_, T>>, head_start: Duration) -> Result<T> {
    let (mut waiting, mut running, mut failures) =
        (attempts.into_iter(), FuturesUnordered::new(), Vec::new());
    loop {
        running.extend(waiting.next());
        match tokio::time::timeout(head_start, running.next()).await {
            Ok(Some(Ok(success))) => return Ok(success),
            Ok(Some(Err(failure))) => failures.push(format!("{failure:#}")),
            Ok(None) => bail!(failures.iter().unique().join("; ")),
            Err(_) => {}
        }
    }
}
