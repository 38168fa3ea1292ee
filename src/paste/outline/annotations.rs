//! Whether a fragment shows all of a Node's annotations, and none of the daemon's among them.

use crate::messages::records::{Record, is_gap};

/// Labels of the nodes on which no daemon runs, as `oc describe` and YAML write them.
const WITHOUT_A_DAEMON: [&str; 3] = ["os=windows", "os: windows", "hypershift.openshift.io/"];

#[derive(Default)]
pub struct Annotations {
    seen: AnnotationsShown,
    needs_no_daemon: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum AnnotationsShown {
    #[default]
    NotYet,
    Start,
    All,
    /// Some were left out, or one is the daemon's.
    NoUse,
}

impl Annotations {
    /// Reads the object's next record. In every format, the creation time follows the annotations.
    pub fn follow(&mut self, record: &Record) {
        let text = record.text;
        self.needs_no_daemon |= WITHOUT_A_DAEMON.iter().any(|label| text.contains(label));
        let has_key = |keys: [&str; 2]| keys.iter().any(|key| text.trim_start().starts_with(key));
        if self.seen == AnnotationsShown::NotYet && has_key(["Annotations:", "annotations:"]) {
            self.seen = AnnotationsShown::Start;
        }
        if self.seen == AnnotationsShown::Start {
            if text.lines().any(is_gap) || text.contains("/currentConfig") {
                self.seen = AnnotationsShown::NoUse;
            } else if has_key(["CreationTimestamp:", "creationTimestamp:"]) {
                self.seen = AnnotationsShown::All;
            }
        }
    }

    pub fn are_missing_the_daemons(&self) -> bool {
        self.seen == AnnotationsShown::All && !self.needs_no_daemon
    }
}
