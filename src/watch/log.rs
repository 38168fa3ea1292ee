//! The progress lines of `watch`. It polls hundreds of times, so it prints only what is new.

use std::cell::RefCell;
use std::collections::HashSet;

use crate::live::Warn;

pub struct ProgressLog<'a> {
    progress: Warn<'a>,
    warning: Warn<'a>,
    printed: RefCell<HashSet<String>>,
    status: RefCell<String>,
}

impl<'a> ProgressLog<'a> {
    pub fn new(progress: Warn<'a>, warning: Warn<'a>) -> Self {
        Self {
            progress,
            warning,
            printed: RefCell::default(),
            status: RefCell::default(),
        }
    }

    pub(super) fn info(&self, line: &str) {
        (self.progress)(line);
    }

    pub(super) fn info_once(&self, line: &str) {
        if self.is_new(line) {
            self.info(line);
        }
    }

    /// Prints the install's status, if it has changed.
    pub(super) fn status(&self, line: &str) {
        if self.status.replace(line.to_owned()) != line {
            self.info(line);
        }
    }

    pub(super) fn warn(&self, line: &str) {
        if self.is_new(line) {
            (self.warning)(line);
        }
    }

    fn is_new(&self, line: &str) -> bool {
        self.printed.borrow_mut().insert(line.to_owned())
    }
}
