//! Deletes objects.

use anyhow::{Result, bail};

use super::{Applied, OperatorEdit, Verdict, notes};
use crate::evidence::Side;
use crate::preview::edit::EditOutcome;
use crate::preview::request::Deletion;
use crate::preview::{unread, warnings};
use mco::draft::{ToDraft, draft, quote};
use mco::kind::{Kind, ObjectRef};
use mco::reach::{self, Influence, NotJudged};
use mco::target::ObjectArgument;
use mco::{lint, name};

impl Applied<'_> {
    /// For `--delete`. It is an error if the cluster is known not to have the object.
    pub(super) fn delete(&mut self, deletion: &Deletion) -> Result<()> {
        let (title, verdict) = match deletion {
            Deletion::Judged(target) => {
                let reference = self.find(target);
                (reference.to_draft(), self.delete_named(reference)?)
            }
            Deletion::Other { resource, name } => {
                let verdict = match reach::is_harmless_resource(resource) {
                    true => Verdict::Done(EditOutcome::Unrelated),
                    false => Verdict::Unseen(notes::risky_deletion()),
                };
                (draft!("{}/{}", quote(resource), quote(name)), verdict)
            }
        };
        match verdict {
            Verdict::Done(outcome) => self.record(title, None, outcome, None),
            Verdict::Unseen(found) | Verdict::Differs(found) => self.leave_out(title, None, found),
            Verdict::ForOperator => {}
        }
        Ok(())
    }

    /// Of the kinds that the user may mean, the first that has such an object, or else may have one.
    fn find(&self, target: &ObjectArgument) -> ObjectRef {
        let existing = target.kinds.iter().find_map(|kind| {
            let copy = || {
                Some(
                    &self
                        .evidence
                        .named(Side::Cluster, *kind, &target.name)?
                        .value,
                )
            };
            let object = self.before.named(*kind, &target.name).or_else(copy)?;
            Some(ObjectRef::to(*kind, object))
        });
        let unread = || {
            target
                .kinds
                .iter()
                .find(|kind| unread::of(self.evidence, **kind).is_some())
        };
        existing
            .unwrap_or_else(|| ObjectRef::new(*unread().unwrap_or(&target.kinds[0]), &target.name))
    }

    fn delete_named(&mut self, reference: ObjectRef) -> Result<Verdict> {
        if reach::COMPARED_KINDS.contains(&reference.kind) {
            self.for_operators.push(OperatorEdit {
                before: self.copies.get(&reference).map(|copy| copy.value.clone()),
                reference,
                base: None,
                after: None,
                file: None,
            });
            return Ok(Verdict::ForOperator);
        }
        let existed = self.before.get(&reference).is_some();
        match self.remove(reference.clone(), None) {
            Verdict::Done(EditOutcome::Unchanged) if !existed => {
                bail!("cannot delete {reference}: the input does not include it")
            }
            verdict => Ok(verdict),
        }
    }

    /// Of a kind that is judged. It is `Unchanged` if there is no such object.
    pub(super) fn remove(&mut self, reference: ObjectRef, file: Option<&String>) -> Verdict {
        let outcome = match self.after.get(&reference) {
            None if is_rendered(&reference) && self.evidence.config(&reference.name).is_some() => {
                self.findings
                    .extend(warnings::deleting_rendered(&reference, &self.before));
                EditOutcome::Deleted
            }
            None if let Some(unread) = unread::of(self.evidence, reference.kind) => {
                let reason = draft!("was not found, and {}", unread);
                return Verdict::Unseen(NotJudged::anywhere(Influence::Unlisted, reason));
            }
            None => return Verdict::Done(EditOutcome::Unchanged),
            Some(object) if let Some(lint) = lint::generated(&reference, object) => {
                self.report(&reference, [lint]);
                EditOutcome::Reverted
            }
            Some(_) => {
                self.after.remove(&reference);
                self.mark_changed(reference.clone(), file.cloned());
                EditOutcome::Deleted
            }
        };
        self.judged.push(reference);
        Verdict::Done(outcome)
    }
}

fn is_rendered(reference: &ObjectRef) -> bool {
    reference.kind == Kind::MACHINE_CONFIG && name::split(&reference.name).is_some()
}
