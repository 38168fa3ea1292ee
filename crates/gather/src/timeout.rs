//! Every wait for a host or an API goes through here. It ends at the timeout, or when gathering is stopped.

use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use tokio::sync::watch;

#[derive(Clone)]
pub struct Timeout {
    pub limit: Duration,
    /// Why gathering was stopped, once it has been.
    pub stop: watch::Receiver<Option<&'static str>>,
}

impl Timeout {
    pub fn is_stopped(&self) -> bool {
        self.stop.borrow().is_some()
    }

    pub async fn wait<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        let mut stop = self.stop.clone();
        tokio::select! {
            biased;
            reason = stop.wait_for(Option::is_some) => bail!(reason.ok().and_then(|reason| *reason).unwrap_or("stopped")),
            result = tokio::time::timeout(self.limit, work) => result.map_err(|_| anyhow!("no answer for {} s", self.limit.as_secs_f32())),
        }
    }
}
