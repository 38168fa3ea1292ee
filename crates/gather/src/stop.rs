//! When to give up: at a deadline, or on a signal.

use std::ffi::c_int;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use signal_hook::consts::SIGINT;

/// How often a waiting thread checks whether it should stop.
pub(super) const TICK: Duration = Duration::from_millis(50);

/// Time during which a laptop sleeps does not count towards the deadline.
#[derive(Clone)]
pub struct Stop {
    deadline: Instant,
    /// The number of the last signal that arrived, or 0.
    signal: Arc<AtomicUsize>,
}

impl Stop {
    pub fn after(timeout: Duration) -> Self {
        Self {
            deadline: Instant::now() + timeout,
            signal: Arc::default(),
        }
    }

    /// From here on these signals only stop the work, and no longer end the process.
    pub fn or_on(self, signals: &[c_int]) -> Result<Self> {
        for &signal in signals {
            signal_hook::flag::register_usize(signal, self.signal.clone(), signal as usize)
                .context("listening for signals")?;
        }
        Ok(self)
    }

    /// The same, for one step that may take `limit` at most.
    pub fn within(&self, limit: Duration) -> Self {
        Self {
            deadline: self.deadline.min(Instant::now() + limit),
            signal: self.signal.clone(),
        }
    }

    /// Why the work has to stop, once it has to.
    pub fn reason(&self) -> Option<&'static str> {
        match self.signal.load(Ordering::SeqCst) as c_int {
            0 if Instant::now() < self.deadline => None,
            0 => Some("stopped by --timeout"),
            SIGINT => Some("interrupted"),
            _ => Some("terminated"),
        }
    }

    pub fn is_due(&self) -> bool {
        self.reason().is_some()
    }

    /// Sleeps for `pause`, or until the work has to stop.
    pub fn sleep(&self, pause: Duration) {
        let pause = self.within(pause);
        while !pause.is_due() {
            std::thread::sleep(TICK);
        }
    }
}
