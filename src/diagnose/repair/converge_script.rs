//! The commands of `converge`: check, save, undo, wait, and apply the change again.

use super::StuckPool;
use super::blockers::Blockers;
use super::script::{Script, file_of, named};
use super::steps::RepairStep;
use super::{guards, patch};
use crate::diagnose::obstacles::{self, ControlPlane};
use crate::diagnosis::Effect;
use common::words::shell_word;
use mco::effect::Impact;
use mco::kind::{Kind, ObjectRef};
use mco::render::pools;

const RENDER_MINUTES: u32 = 10;
const NODE_MINUTES: u32 = 60;
/// How long a degraded pool delays one sync of the operator, for each master.
const SYNC_MINUTES_PER_MASTER: u32 = 10;
/// The inputs that reach ControllerConfig only once in each sync of the operator.
const COPIED_BY_THE_OPERATOR: [Kind; 2] = [Kind::PROXY, Kind::CONFIG_MAP];

pub struct Converge<'a> {
    pub stuck: &'a StuckPool<'a>,
    pub steps: &'a [RepairStep],
    pub blockers: &'a Blockers,
    /// The steps that are reverted when the pool is updated, which applies the user's change again.
    pub reapplied: &'a [&'a RepairStep],
    /// The effect of that on the nodes.
    pub effect: Effect,
}

impl Converge<'_> {
    /// None if bootstrap's copy of an object is needed and cannot be fetched.
    pub fn write(&self, script: &mut Script) -> Option<()> {
        guards::same_cluster(script, self.stuck, self.blockers.refuses_step_back);
        let mut complete = Some(());
        script.once("converged", |script| {
            self.check(script);
            complete = self.undo(script);
            self.wait(script);
        });
        if !self.reapplied.is_empty() {
            script.once("put-back", |script| self.redo(script));
        }
        script.say("Done. Run bootdrift diff on the cluster again to check the pool.");
        complete
    }

    /// How long the controller may take to render bootstrap's config, if that is longer than usual.
    pub fn slow_render_minutes(&self) -> Option<u32> {
        let is_copied = |step: &RepairStep| COPIED_BY_THE_OPERATOR.contains(&step.object().kind);
        let masters = ControlPlane::planned(self.stuck.evidence).masters as u32;
        let minutes = RENDER_MINUTES + SYNC_MINUTES_PER_MASTER * masters;
        self.steps.iter().any(is_copied).then_some(minutes)
    }

    fn check(&self, script: &mut Script) {
        let (stuck, blockers) = (self.stuck, self.blockers);
        if stuck.evidence.release().is_none_or(pools::can_be_held_back) {
            let harmless = [&blockers.removable[..], &blockers.elsewhere].concat();
            guards::no_failed_objects(script, &harmless);
        }
        // A node that was told to take the cluster's config does so as soon as it finds its own.
        let is_disruptive = |step: &Impact| obstacles::is_disruptive(step.effect);
        if blockers.refuses_step_back {
            let fail = r#"fail "A node uses $config, which this repair has to delete.""#;
            guards::for_other_configs(script, stuck, fail);
        } else if stuck.to_target.as_ref().is_some_and(is_disruptive)
            && let Some(check) = guards::quorum_now(script, stuck)
        {
            guards::for_other_configs(script, stuck, &check);
        }
        guards::no_force_file(script, stuck);
    }

    /// Saves everything before it changes anything.
    fn undo(&self, script: &mut Script) -> Option<()> {
        let mut changes = Vec::new();
        for step in self.steps {
            changes.push(prepare(script, self.stuck, step)?);
        }
        // These go last, so that the first render after them includes all the changes.
        for failed in &self.blockers.removable {
            script.save(failed, &file_of(failed));
            changes.push(delete(failed));
        }
        changes.into_iter().for_each(|change| script.line(change));
        Some(())
    }

    fn wait(&self, script: &mut Script) {
        let (pool, name) = (&self.stuck.pool.name, &self.stuck.wanted.name);
        let minutes = self.slow_render_minutes().unwrap_or(RENDER_MINUTES);
        let rendered = if self.blockers.refuses_step_back {
            self.render_or_delete_blocker(script)
        } else {
            script.pool_has(pool, "spec.configuration.name", name)
        };
        script.wait(minutes, "the controller to render the config", &rendered);
        let completed = script.pool_has(pool, "status.configuration.name", name);
        script.wait(NODE_MINUTES, "the nodes to find it", &completed);
    }

    /// A command that succeeds when the pool has the wanted config, and otherwise deletes the config that blocks it.
    /// It waits for the refusal: a sync that began before the change would create that config again.
    fn render_or_delete_blocker(&self, script: &mut Script) -> String {
        let pool = &self.stuck.pool.name;
        let condition = r#"'status.conditions[?(@.type=="RenderDegraded")].status'"#;
        let is_refused = script.pool_has(pool, condition, "True");
        script.function(format!(
            r#"rendered() {{
  unused=$(oc get {} -o 'jsonpath={{.spec.configuration.name}}') || return
  [ "$unused" != {} ] || return 0
  {is_refused} && oc delete "machineconfig/$unused" --ignore-not-found
  return 1
}}"#,
            named(&ObjectRef::new(Kind::POOL, pool)),
            shell_word(&self.stuck.wanted.name)
        ));
        "rendered".to_owned()
    }

    fn redo(&self, script: &mut Script) {
        if obstacles::is_disruptive(self.effect) {
            guards::await_quorum(script, self.stuck);
            guards::one_at_a_time(script, self.stuck);
        }
        for step in self.reapplied {
            let file = file_of(step.object());
            match step {
                RepairStep::Delete(object) => script.line(create(script, object, &file)),
                RepairStep::Change(..) => {
                    script.line(format!("oc replace -f {}", script.file(&file)))
                }
                RepairStep::Create(object, _) => script.line(delete(object)),
            }
        }
    }
}

/// Saves or fetches what a step needs, and returns the command for the step.
fn prepare(script: &mut Script, stuck: &StuckPool, step: &RepairStep) -> Option<String> {
    let object = step.object();
    let bootstrap_copy = format!("bootstrap-{}", file_of(object));
    if !matches!(step, RepairStep::Create(..)) {
        script.save(object, &file_of(object));
    }
    Some(match step {
        RepairStep::Delete(_) => delete(object),
        RepairStep::Change(_, [before, after]) if let Some(flags) = patch::flags(before, after) => {
            format!("oc patch {} {flags}", named(object))
        }
        RepairStep::Change(..) => {
            script.fetch_from_bootstrap(stuck, object, &bootstrap_copy)?;
            format!("oc replace -f {}", script.file(&bootstrap_copy))
        }
        RepairStep::Create(..) => {
            script.fetch_from_bootstrap(stuck, object, &bootstrap_copy)?;
            create(script, object, &bootstrap_copy)
        }
    })
}

fn create(script: &Script, object: &ObjectRef, file: &str) -> String {
    let (object, file) = (named(object), script.file(file));
    format!("oc get {object} -o name 2>/dev/null || oc create -f {file}")
}

fn delete(object: &ObjectRef) -> String {
    let object = named(object);
    format!("oc delete {object} --ignore-not-found --timeout=5m")
}
