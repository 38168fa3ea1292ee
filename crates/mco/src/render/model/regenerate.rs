//! One generator, run again on changed inputs.
//!
//! Only the sources on which the two runs disagree are replaced. The others stay as the cluster has them. So a
//! generator that does not match a cluster affects as little of the result as possible.

use serde_json::Value;

use crate::api::Resource;
use crate::kind::{Kind, ObjectRef};
use crate::render::generate::generate;
use crate::render::generator::{Context, Failure, Fit, Generated, Generator};
use crate::render::{Doubt, DoubtKind, Refusal, pools};

pub struct GeneratorRun<'a> {
    pub generator: &'static Generator,
    pub fit: Fit,
    /// Its inputs that changed.
    pub inputs: Vec<Kind>,
    /// None for a pool that the cluster does not have yet.
    pub before: Option<Context<'a>>,
    pub after: Context<'a>,
}

impl GeneratorRun<'_> {
    /// Brings `made`, the sources that controllers made, up to date.
    pub fn replace_in(&self, made: &mut Vec<Value>) -> Result<Option<Doubt>, Refusal> {
        let generate = |context| generate(self.generator, context);
        let before = self.before.as_ref().map_or(Ok(Vec::new()), generate);
        let after = match (generate(&self.after), &before) {
            (Ok(after), _) => after,
            // The controller refused this input before too, so the change did not cause the refusal.
            (Err(Failure::Refused(object, reason)), Err(Failure::Refused(earlier, _)))
                if object == *earlier =>
            {
                return Ok(self.unknown(reason));
            }
            (Err(Failure::Refused(object, reason)), _) => return Err(Refusal { object, reason }),
            (Err(Failure::Unknown(reason)), _) => return Ok(self.unknown(reason)),
        };
        let before = match before {
            Ok(before) => before,
            Err(_) => self.observed(made),
        };
        let find = |run: &'_ [Generated], wanted: &str| {
            run.iter().position(|source| source.config.name() == wanted)
        };
        made.retain(|config| {
            find(&before, config.name()).is_none() || find(&after, config.name()).is_some()
        });
        let mut replaced = false;
        for source in &after {
            let unchanged = find(&before, source.config.name())
                .is_some_and(|at| before[at].config["spec"] == source.config["spec"]);
            // A pool that was created after the inputs last changed gets its sources now.
            let is_due = !self.inputs.is_empty()
                && made
                    .iter()
                    .all(|other| other.name() != source.config.name());
            if !unchanged || is_due {
                made.retain(|other| other.name() != source.config.name());
                made.push(source.config.clone());
                replaced = true;
            }
        }
        Ok(self.doubt().filter(|_| replaced))
    }

    /// The cluster's own sources of this generator.
    fn observed(&self, made: &[Value]) -> Vec<Generated> {
        let own = made
            .iter()
            .filter(|config| (self.generator.owns)(config.name(), self.after.pool.name()));
        own.map(|config| Generated {
            config: config.clone(),
            owner: None,
        })
        .collect()
    }

    fn doubt(&self) -> Option<Doubt> {
        let (generator, release) = (self.generator.name, self.after.release);
        let (why, reason) = match &self.fit {
            Fit::Reproduces(_) => return None,
            Fit::Untried(_) if self.generator.is_checked(release) => return None,
            Fit::Untried(_) => (
                DoubtKind::Untested,
                format!(
                    "bootdrift's copy of {generator} was not tested on {release}, and this cluster has no output to check it with"
                ),
            ),
            Fit::Differs(_, fault) => (
                DoubtKind::NotReproduced,
                format!("bootdrift's copy of {generator} does not match this cluster: {fault}"),
            ),
        };
        Some(Doubt {
            why,
            inputs: self.inputs.clone(),
            reason,
        })
    }

    /// The doubt when there is no result. There is none if the only change deletes inputs that have their own sources.
    fn unknown(&self, reason: String) -> Option<Doubt> {
        let unknown = Doubt {
            why: DoubtKind::Unknown,
            inputs: self.inputs.clone(),
            reason: format!(
                "bootdrift's copy of {} cannot compute the result: {reason}",
                self.generator.name
            ),
        };
        let Some(before) = &self.before else {
            return Some(unknown);
        };
        let only_deletes_owners = self.inputs.iter().all(|kind| {
            let kept =
                |object: &Value| before.objects.get(&ObjectRef::to(*kind, object)) == Some(object);
            pools::OWNERS.contains(kind) && self.after.objects.all(*kind).all(kept)
        });
        (self.inputs.is_empty() || !only_deletes_owners).then_some(unknown)
    }
}
