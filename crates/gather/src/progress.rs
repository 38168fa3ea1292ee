//! A progress line for each source, on standard error.

use std::io::Write;
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use common::words::visible;

#[derive(Clone)]
pub enum Progress {
    Silent,
    /// Lines that are redrawn on a terminal, and plain lines anywhere else.
    Shown(MultiProgress),
}

pub(super) enum ProgressLine {
    Silent,
    Plain { name: String },
    Spinner(ProgressBar),
}

impl Progress {
    pub fn shown() -> Self {
        Self::Shown(MultiProgress::new())
    }

    pub(super) fn line(&self, name: &str) -> ProgressLine {
        let name = visible(name).into_owned();
        match self {
            Self::Silent => ProgressLine::Silent,
            Self::Shown(bars) if bars.is_hidden() => ProgressLine::Plain { name },
            Self::Shown(bars) => {
                let style = ProgressStyle::with_template("{spinner} {prefix:24} {wide_msg}")
                    .expect("a built-in template");
                let spinner = ProgressBar::new_spinner().with_style(style);
                let spinner = bars.add(spinner.with_prefix(name));
                spinner.enable_steady_tick(Duration::from_millis(120));
                ProgressLine::Spinner(spinner)
            }
        }
    }

    pub(super) fn clear(&self) {
        if let Self::Shown(bars) = self {
            // The summary is printed next, even if the lines could not be cleared.
            let _ = bars.clear();
        }
    }
}

impl ProgressLine {
    /// Only for our own text. An error may quote a host, so it is shown only after redaction.
    pub fn show(&self, status: &str) {
        if let Self::Plain { name } = self {
            // A failure to print progress is not an error.
            let _ = writeln!(std::io::stderr(), "{name}: {}", visible(status));
        }
        self.redraw(status);
    }

    /// For what changes too often to get a plain line each time.
    pub fn redraw(&self, status: &str) {
        if let Self::Spinner(spinner) = self {
            spinner.set_message(visible(status).into_owned());
        }
    }

    pub fn finish(&self) {
        if let Self::Spinner(spinner) = self {
            spinner.finish();
        }
    }

    pub fn clear(&self) {
        if let Self::Spinner(spinner) = self {
            spinner.finish_and_clear();
        }
    }
}
