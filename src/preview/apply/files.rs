//! Accounts for the files from which no object was taken.

use super::Applied;
use crate::finding::Severity::Warning;
use crate::intake::manifests::{Contents, OtherFile};
use crate::preview::edit::FileOutcome;
use crate::redact::DraftFinding;
use mco::draft::{self, Draft, draft};
use mco::reach::{self, Influence, Judgement, NotJudged, Reach};

impl Applied<'_> {
    pub(super) fn account_for(&mut self, file: &OtherFile) {
        let name = file.path.display().to_string();
        let subject = draft::path(&name);
        let release = self.release;
        let search = |bytes: &[u8]| match reach::file(&file.path, bytes, release) {
            Reach::NotJudged(found) => Some(found),
            Reach::Unrelated | Reach::Judged(_) => None,
        };
        let mut warn = |summary: &'static str, remedy: &'static str| {
            let finding = DraftFinding::new(Warning, "unused-file", &subject, summary, remedy);
            self.findings.push(finding.with_file(Some(name.clone())));
        };
        let mut remedy = None;
        let found = match &file.contents {
            Contents::Unrelated => None,
            Contents::Read(bytes) | Contents::Unparsable { bytes, .. } => search(bytes),
            Contents::Unread(reason) => {
                Some(NotJudged::anywhere(Influence::Unlisted, reason.clone()))
            }
            Contents::Incomplete { bytes, why } => {
                remedy = Some("Fix the file. If it is a patch, give the folder of the kustomization that uses it.".into());
                let reason = draft!("cannot be applied as it is, because {}", why);
                search(bytes).map(|found| NotJudged { reason, ..found })
            }
            Contents::Unlisted(bytes) => {
                if search(bytes).is_some_and(|found| found.influence == Influence::Contains) {
                    warn(
                        "The kustomization beside it does not list it, so it is not applied.",
                        "If it should be, add it to `resources`.",
                    );
                }
                None
            }
            Contents::UnusedValues => {
                warn(
                    "The chart was built with its default values, and without this file.",
                    "If the cluster uses it, add it with `--values`.",
                );
                None
            }
            Contents::Unbuilt(failure) => {
                remedy = Some(failure.remedy.clone());
                let reason = match failure.message.is_empty() {
                    true => failure.reason.clone(),
                    false => draft!(
                        "{} ({})",
                        failure.reason,
                        Draft::from(failure.message.clone())
                    ),
                };
                let (influence, scope) = (Influence::Points, failure.scope.clone());
                Some(NotJudged {
                    influence,
                    reason,
                    scope,
                })
            }
        };
        if let Some(found) = &found {
            self.report_not_judged(&subject, Some(&name), found);
            remedy
                .into_iter()
                .for_each(|remedy: Draft| self.advise(remedy));
        }
        self.other_files.push(FileOutcome {
            file: subject,
            judgement: found
                .as_ref()
                .map_or(Judgement::Unrelated, |_| Judgement::NotJudged),
            reason: found.map(|found| found.reason),
        });
    }
}
