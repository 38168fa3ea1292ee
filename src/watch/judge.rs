//! When to gather everything, and when to end. It counts glances and knows no clock, so sleep cannot hurry it.

use super::standing::{Stage, Standing};
use crate::diagnosis::{Diagnosis, Finding, Severity, Verdict};

/// For how many glances bad news has to stand. A cluster may render again within seconds, as its last inputs arrive.
const HOLD: u32 = 3;
/// Glances between two gatherings that no new stage calls for.
const REST: u32 = 6;
/// For how many glances a completed pool may leave the diagnosis undecided, before the watch ends all the same.
const PATIENCE: u32 = 12;

/// What a diagnosis comes to, for one who watches.
#[derive(Clone, Debug, PartialEq)]
pub enum News {
    Clean,
    /// The evidence cannot tell yet, or the nodes are still catching up.
    Pending,
    /// Each error's check and subject.
    Errors(Vec<String>),
    Drift,
}

impl News {
    pub fn of(diagnosis: &Diagnosis) -> Self {
        let is_error = |finding: &&Finding| finding.severity == Severity::Error;
        // Nodes stay degraded for up to a minute after the render that they waited for.
        let is_passing =
            |finding: &&Finding| (finding.check, finding.class) == ("repair", "under-way");
        let errors = diagnosis.findings.iter().filter(is_error);
        let lasting: Vec<_> = errors
            .filter(|finding| !is_passing(finding))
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
    /// Drift, or an error that has stood.
    Found,
    /// Out of time, or interrupted.
    Stopped,
}

/// What gatherings with whole lists have said, unchanged since one glance.
struct Belief {
    news: News,
    stage: Stage,
    since: u32,
    is_confirmed: bool,
}

#[derive(Default)]
pub struct Judge {
    glances: u32,
    /// The glance after which everything was last gathered, and where the install stood then.
    gathered: Option<(u32, Standing)>,
    belief: Option<Belief>,
}

impl Judge {
    /// Takes in a glance, and says whether to gather everything now.
    pub fn wants_everything(&mut self, now: &Standing) -> bool {
        self.glances += 1;
        if now.stage == Stage::NoApi {
            return false;
        }
        let Some((at, then)) = &self.gathered else {
            return true;
        };
        let waited = self.glances - at;
        let is_weighed = self
            .belief
            .as_ref()
            .is_some_and(|belief| belief.stage == now.stage);
        if now.stage != then.stage {
            true
        } else if self.is_in_doubt() {
            waited >= HOLD
        } else {
            // A pool that has rendered and not completed is the one stage at which waiting can hide something.
            let is_open = now.stage.rendered().is_some() && !(is_weighed && self.is_clean());
            self.has_rested() && (now != then || is_open)
        }
    }

    pub fn has_rested(&self) -> bool {
        let gathered = self.gathered.as_ref();
        gathered.is_none_or(|(at, _)| self.glances - at >= REST)
    }

    /// Takes in a gathering. `glanced` is what the glance before it saw, and `weighed` is its own stage and news, if its
    /// lists were whole.
    pub fn weigh(&mut self, glanced: &Standing, weighed: Option<(Stage, News)>) -> Option<End> {
        self.gathered = Some((self.glances, glanced.clone()));
        let (stage, news) = weighed?;
        let since = match &self.belief {
            Some(belief) if belief.news == news && belief.stage == stage => belief.since,
            _ => self.glances,
        };
        let belief = self.belief.insert(Belief {
            news,
            stage,
            since,
            is_confirmed: self.glances - since >= HOLD,
        });
        let has_completed = matches!(belief.stage, Stage::Completed(_));
        match belief.news {
            News::Clean if has_completed => Some(End::Completed),
            _ if !belief.is_confirmed => None,
            News::Drift => Some(End::Found),
            News::Errors(_) if has_completed => Some(End::Found),
            News::Pending if has_completed && self.glances - since >= PATIENCE => {
                Some(End::Completed)
            }
            _ => None,
        }
    }

    /// How it ends if time runs out now.
    pub fn end_if_stopped(&self) -> End {
        match &self.belief {
            Some(belief) if belief.is_confirmed && matches!(belief.news, News::Errors(_)) => {
                End::Found
            }
            _ => End::Stopped,
        }
    }

    /// Whether there is bad news that has not stood long enough.
    fn is_in_doubt(&self) -> bool {
        self.belief.as_ref().is_some_and(|belief| {
            !belief.is_confirmed && matches!(belief.news, News::Drift | News::Errors(_))
        })
    }

    fn is_clean(&self) -> bool {
        self.belief
            .as_ref()
            .is_some_and(|belief| belief.news == News::Clean)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Plays an install, a moment for each glance; the last one lasts. A moment without news has broken lists. Gives
    /// the end, and the glances after which everything was gathered.
    fn play(moments: &[(Stage, Option<News>)]) -> (End, Vec<usize>) {
        let (mut judge, mut gatherings) = (Judge::default(), Vec::new());
        for glance in 0..20 {
            let (stage, news) = &moments[glance.min(moments.len() - 1)];
            let standing = Standing::at(stage.clone());
            if judge.wants_everything(&standing) {
                gatherings.push(glance);
                let weighed = news.clone().map(|news| (stage.clone(), news));
                if let Some(end) = judge.weigh(&standing, weighed) {
                    return (end, gatherings);
                }
            }
        }
        (judge.end_if_stopped(), gatherings)
    }

    fn rendered(name: &str, news: News) -> (Stage, Option<News>) {
        (Stage::Rendered(name.into()), Some(news))
    }

    fn completed(news: News) -> (Stage, Option<News>) {
        (Stage::Completed("ours".into()), Some(news))
    }

    #[test]
    fn a_first_render_that_is_soon_replaced_is_not_drift() {
        let early = rendered("early", News::Drift);
        let install = [
            early.clone(),
            early.clone(),
            early,
            rendered("ours", News::Clean),
            completed(News::Clean),
        ];
        assert_eq!(play(&install), (End::Completed, vec![0, 3, 4]));
    }

    #[test]
    fn drift_ends_it_once_it_has_stood() {
        assert_eq!(
            play(&[rendered("other", News::Drift)]),
            (End::Found, vec![0, 3])
        );
    }

    #[test]
    fn broken_lists_and_a_lost_api_confirm_nothing() {
        let seen = rendered("other", News::Drift);
        assert_eq!(
            play(&[seen.clone(), (seen.0.clone(), None)]).0,
            End::Stopped
        );
        assert_eq!(play(&[seen, (Stage::NoApi, None)]), (End::Stopped, vec![0]));
    }

    #[test]
    fn a_gathering_that_failed_is_repeated() {
        let good = completed(News::Clean);
        assert_eq!(
            play(&[(good.0.clone(), None), good]),
            (End::Completed, vec![0, 6])
        );
    }

    #[test]
    fn an_install_that_stands_still_is_gathered_once() {
        let waiting = (Stage::NotRendered, Some(News::Pending));
        assert_eq!(play(&[waiting]), (End::Stopped, vec![0]));
        assert_eq!(
            play(&[rendered("ours", News::Clean)]),
            (End::Stopped, vec![0])
        );
    }

    #[test]
    fn an_error_counts_only_if_it_lasts_and_ends_it_only_after_completion() {
        let errors = || News::Errors(vec!["node-state".into()]);
        assert_eq!(
            play(&[completed(errors()), completed(News::Clean)]).0,
            End::Completed
        );
        assert_eq!(play(&[completed(errors())]), (End::Found, vec![0, 3]));
        assert_eq!(
            play(&[rendered("ours", errors())]),
            (End::Found, vec![0, 3, 9, 15])
        );
    }
}
