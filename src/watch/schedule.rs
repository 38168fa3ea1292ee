//! When to gather everything, and when to end. It counts polls and not time, so a suspended machine changes nothing.

use super::status::{InstallProgress, InstallStatus};
use crate::diagnose;
use crate::diagnosis::{Diagnosis, Verdict};

/// Drift or an error must last this many polls. A cluster may render again within seconds, when its last inputs arrive.
const CONFIRM_POLLS: u32 = 3;
/// The least number of polls between two gatherings at the same stage.
const PAUSE_POLLS: u32 = 6;
/// If the pool has completed but the diagnosis is still undecided, the watch ends after this many polls.
const UNDECIDED_POLLS: u32 = 12;

/// What a diagnosis means for the watch.
#[derive(Clone, Debug, PartialEq)]
pub enum Assessment {
    Clean,
    /// The diagnosis is inconclusive so far, or the nodes are still recovering.
    Pending,
    /// Each error's check and subject.
    Errors(Vec<String>),
    Drift,
}

impl Assessment {
    pub fn of(diagnosis: &Diagnosis) -> Self {
        // Nodes stay degraded for up to a minute after the render that they waited for.
        let lasting: Vec<_> = diagnosis
            .errors()
            .filter(|finding| !diagnose::is_recovering(finding))
            .map(|finding| format!("{} ({})", finding.check, finding.subject))
            .collect();
        match diagnosis.verdict {
            Verdict::Drift => Self::Drift,
            _ if !lasting.is_empty() => Self::Errors(lasting),
            Verdict::Clean if !diagnosis.has_error() => Self::Clean,
            _ => Self::Pending,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Completed,
    /// Drift, or an error that lasted.
    Found,
    /// Out of time, or interrupted.
    Stopped,
}

/// The result of the last gathering with complete lists. `since` is the poll in which it was first seen.
struct LastResult {
    assessment: Assessment,
    stage: InstallProgress,
    since: u32,
    is_confirmed: bool,
}

#[derive(Default)]
pub struct Schedule {
    polls: u32,
    /// The poll after which everything was last gathered, and the install's status at that time.
    gathered: Option<(u32, InstallStatus)>,
    last: Option<LastResult>,
}

impl Schedule {
    /// Records a poll, and says whether to gather everything now.
    pub fn wants_everything(&mut self, now: &InstallStatus) -> bool {
        self.polls += 1;
        if now.stage == InstallProgress::NoApi {
            return false;
        }
        let Some((at, then)) = &self.gathered else {
            return true;
        };
        let waited = self.polls - at;
        let is_assessed = self
            .last
            .as_ref()
            .is_some_and(|last| last.stage == now.stage);
        if now.stage != then.stage {
            true
        } else if self.is_unconfirmed() {
            waited >= CONFIRM_POLLS
        } else {
            // After the first render, the diagnosis can change even if the status does not.
            let is_open = now.stage.rendered().is_some() && !(is_assessed && self.is_clean());
            self.has_paused() && (now != then || is_open)
        }
    }

    pub fn has_paused(&self) -> bool {
        let gathered = self.gathered.as_ref();
        gathered.is_none_or(|(at, _)| self.polls - at >= PAUSE_POLLS)
    }

    /// Records a gathering. `polled` is the status from the poll before it. `result` is the gathering's own stage and
    /// assessment, if its lists were complete.
    pub fn record(
        &mut self,
        polled: &InstallStatus,
        result: Option<(InstallProgress, Assessment)>,
    ) -> Option<End> {
        self.gathered = Some((self.polls, polled.clone()));
        let (stage, assessment) = result?;
        let since = match &self.last {
            Some(last) if last.assessment == assessment && last.stage == stage => last.since,
            _ => self.polls,
        };
        let last = self.last.insert(LastResult {
            assessment,
            stage,
            since,
            is_confirmed: self.polls - since >= CONFIRM_POLLS,
        });
        let has_completed = matches!(last.stage, InstallProgress::Completed(_));
        match last.assessment {
            Assessment::Clean if has_completed => Some(End::Completed),
            _ if !last.is_confirmed => None,
            Assessment::Drift => Some(End::Found),
            Assessment::Errors(_) if has_completed => Some(End::Found),
            Assessment::Pending if has_completed && self.polls - since >= UNDECIDED_POLLS => {
                Some(End::Completed)
            }
            _ => None,
        }
    }

    /// How it ends if time runs out now.
    pub fn end_if_stopped(&self) -> End {
        match &self.last {
            Some(last) if last.is_confirmed && matches!(last.assessment, Assessment::Errors(_)) => {
                End::Found
            }
            _ => End::Stopped,
        }
    }

    /// Whether there is drift or an error that has not lasted long enough yet.
    fn is_unconfirmed(&self) -> bool {
        self.last.as_ref().is_some_and(|last| {
            !last.is_confirmed
                && matches!(last.assessment, Assessment::Drift | Assessment::Errors(_))
        })
    }

    fn is_clean(&self) -> bool {
        self.last
            .as_ref()
            .is_some_and(|last| last.assessment == Assessment::Clean)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays an install, one moment for each poll. The last moment repeats. A moment without an assessment has
    /// incomplete lists. Returns the end, and the polls after which everything was gathered.
    fn play(moments: &[(InstallProgress, Option<Assessment>)]) -> (End, Vec<usize>) {
        let (mut schedule, mut gatherings) = (Schedule::default(), Vec::new());
        for poll in 0..20 {
            let (stage, assessment) = &moments[poll.min(moments.len() - 1)];
            let status = InstallStatus::at(stage.clone());
            if schedule.wants_everything(&status) {
                gatherings.push(poll);
                let result = assessment
                    .clone()
                    .map(|assessment| (stage.clone(), assessment));
                if let Some(end) = schedule.record(&status, result) {
                    return (end, gatherings);
                }
            }
        }
        (schedule.end_if_stopped(), gatherings)
    }

    fn rendered(name: &str, assessment: Assessment) -> (InstallProgress, Option<Assessment>) {
        (InstallProgress::Rendered(name.into()), Some(assessment))
    }

    fn completed(assessment: Assessment) -> (InstallProgress, Option<Assessment>) {
        (InstallProgress::Completed("ours".into()), Some(assessment))
    }

    #[test]
    fn a_first_render_that_is_soon_replaced_is_not_drift() {
        let early = rendered("early", Assessment::Drift);
        let install = [
            early.clone(),
            early.clone(),
            early,
            rendered("ours", Assessment::Clean),
            completed(Assessment::Clean),
        ];
        assert_eq!(play(&install), (End::Completed, vec![0, 3, 4]));
    }

    #[test]
    fn drift_ends_it_once_it_has_lasted() {
        assert_eq!(
            play(&[rendered("other", Assessment::Drift)]),
            (End::Found, vec![0, 3])
        );
    }

    #[test]
    fn broken_lists_and_a_lost_api_confirm_nothing() {
        let seen = rendered("other", Assessment::Drift);
        assert_eq!(
            play(&[seen.clone(), (seen.0.clone(), None)]).0,
            End::Stopped
        );
        assert_eq!(
            play(&[seen, (InstallProgress::NoApi, None)]),
            (End::Stopped, vec![0])
        );
    }

    #[test]
    fn a_gathering_that_failed_is_repeated() {
        let good = completed(Assessment::Clean);
        assert_eq!(
            play(&[(good.0.clone(), None), good]),
            (End::Completed, vec![0, 6])
        );
    }

    #[test]
    fn an_install_that_does_not_change_is_gathered_once() {
        let waiting = (InstallProgress::NotRendered, Some(Assessment::Pending));
        assert_eq!(play(&[waiting]), (End::Stopped, vec![0]));
        assert_eq!(
            play(&[rendered("ours", Assessment::Clean)]),
            (End::Stopped, vec![0])
        );
    }

    #[test]
    fn an_error_counts_only_if_it_lasts_and_ends_it_only_after_completion() {
        let errors = || Assessment::Errors(vec!["node-state".into()]);
        assert_eq!(
            play(&[completed(errors()), completed(Assessment::Clean)]).0,
            End::Completed
        );
        assert_eq!(play(&[completed(errors())]), (End::Found, vec![0, 3]));
        assert_eq!(
            play(&[rendered("ours", errors())]),
            (End::Found, vec![0, 3, 9, 15])
        );
    }
}
