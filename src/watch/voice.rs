//! What `watch` says while it waits. It looks hundreds of times, and says only what is new.

use std::cell::RefCell;
use std::collections::HashSet;

use crate::live::Warn;

pub struct Voice<'a> {
    progress: Warn<'a>,
    warning: Warn<'a>,
    said: RefCell<HashSet<String>>,
    standing: RefCell<String>,
}

impl<'a> Voice<'a> {
    pub fn new(progress: Warn<'a>, warning: Warn<'a>) -> Self {
        Self {
            progress,
            warning,
            said: RefCell::default(),
            standing: RefCell::default(),
        }
    }

    pub(super) fn say(&self, line: &str) {
        (self.progress)(line);
    }

    pub(super) fn say_once(&self, line: &str) {
        if self.is_new(line) {
            self.say(line);
        }
    }

    /// Where the install stands, if that has changed.
    pub(super) fn stand(&self, line: &str) {
        if self.standing.replace(line.to_owned()) != line {
            self.say(line);
        }
    }

    pub(super) fn warn(&self, line: &str) {
        if self.is_new(line) {
            (self.warning)(line);
        }
    }

    fn is_new(&self, line: &str) -> bool {
        self.said.borrow_mut().insert(line.to_owned())
    }
}
