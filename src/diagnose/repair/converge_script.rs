//! The commands of `converge`: check, save, undo, wait, and put the change back.

use super::Stuck;
use super::blockers::Blockers;
use super::plan::Step;
use super::script::{Script, file_of, named};
use super::{guards, patch};
use crate::diagnose::obstacles::{self, ControlPlane};
use crate::diagnosis::Effect;
use crate::evidence::Side;
use common::words::shell_word;
use mco::effect::Impact;
use mco::kind::{Kind, ObjectRef};
use mco::render::pools;

const RENDER_MINUTES: u32 = 10;
const NODE_MINUTES: u32 = 60;
/// How long a degraded pool holds one sync of the operator, for each master.
const SYNC_MINUTES_A_MASTER: u32 = 10;
/// The inputs that reach ControllerConfig only once in each sync of the operator.
const COPIED_BY_THE_OPERATOR: [Kind; 2] = [Kind::PROXY, Kind::CONFIG_MAP];

pub struct Converge<'a> {
    pub stuck: &'a Stuck<'a>,
    pub steps: &'a [Step],
    pub blockers: &'a Blockers,
    /// The steps that are taken back once the pool has completed.
    pub put_back: &'a [&'a Step],
    /// What the nodes go through then.
    pub effect: Effect,
}

impl Converge<'_> {
    /// Nothing if an object of bootstrap's is needed and cannot be fetched.
    pub fn write(&self, script: &mut Script) -> Option<()> {
        guards::same_cluster(script, self.stuck, self.blockers.refuses_step_back);
        let mut complete = Some(());
        script.once("converged", |script| {
            self.check(script);
            complete = self.undo(script);
            self.wait(script);
        });
        if !self.put_back.is_empty() {
            script.once("put-back", |script| self.redo(script));
        }
        script.say("Done. Run bootdrift diff on the cluster again to see how the pool stands.");
        complete
    }

    /// How long the controller may take to render bootstrap's config, if that is longer than usual.
    pub fn slow_render_minutes(&self) -> Option<u32> {
        let is_copied = |step: &Step| COPIED_BY_THE_OPERATOR.contains(&step.object().kind);
        let masters = ControlPlane::planned(self.stuck.evidence).masters as u32;
        let minutes = RENDER_MINUTES + SYNC_MINUTES_A_MASTER * masters;
        self.steps.iter().any(is_copied).then_some(minutes)
    }

    fn check(&self, script: &mut Script) {
        let Self {
            stuck, blockers, ..
        } = self;
        if stuck.evidence.release().is_none_or(pools::can_be_held_back) {
            let harmless = [&blockers.removable[..], &blockers.elsewhere].concat();
            guards::renders(script, &harmless);
        }
        // A node that was told to take the cluster's config does so as soon as it finds its own.
        let goes_out = |step: &Impact| obstacles::is_disruptive(step.effect);
        if blockers.refuses_step_back {
            let fail = r#"fail "A node uses $config, which this repair has to delete.""#;
            guards::for_other_configs(script, stuck, fail);
        } else if stuck.to_target.as_ref().is_some_and(goes_out)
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
        // These go last, so that the first render after them is of all the changes.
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
            self.rendered_once_freed(script)
        } else {
            script.pool_has(pool, "spec.configuration.name", name)
        };
        script.wait(minutes, "the controller to render the config", &rendered);
        let completed = script.pool_has(pool, "status.configuration.name", name);
        script.wait(NODE_MINUTES, "the nodes to find it", &completed);
    }

    /// A command that succeeds when the pool has the wanted config, and else deletes the render that is in its way.
    /// It waits for the refusal: a sync that began before the change would create that render again.
    fn rendered_once_freed(&self, script: &mut Script) -> String {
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
        for step in self.put_back {
            let file = file_of(step.object());
            match step {
                Step::Delete(object) => script.create(object, &file),
                Step::Change(..) => script.line(format!("oc replace -f {}", script.file(&file))),
                Step::Create(object, _) => script.line(delete(object)),
            }
        }
    }
}

/// Saves or fetches what a step needs, and gives the command that takes it.
fn prepare(script: &mut Script, stuck: &Stuck, step: &Step) -> Option<String> {
    let object = step.object();
    let bootstraps = format!("bootstrap-{}", file_of(object));
    if !matches!(step, Step::Create(..)) {
        script.save(object, &file_of(object));
    }
    Some(match step {
        Step::Delete(_) => delete(object),
        Step::Change(_, [before, after]) if let Some(flags) = patch::flags(before, after) => {
            format!("oc patch {} {flags}", named(object))
        }
        Step::Change(..) => {
            fetch_bootstraps(script, stuck, object, &bootstraps)?;
            format!("oc replace -f {}", script.file(&bootstraps))
        }
        Step::Create(..) => {
            fetch_bootstraps(script, stuck, object, &bootstraps)?;
            format!(
                "oc get {} -o name 2>/dev/null || oc create -f {}",
                named(object),
                script.file(&bootstraps)
            )
        }
    })
}

fn delete(object: &ObjectRef) -> String {
    format!(
        "oc delete {} --ignore-not-found --timeout=5m",
        named(object)
    )
}

/// Bootstrap's own copy of an object, for one whose secrets no command may hold.
pub fn fetch_bootstraps(
    script: &mut Script,
    stuck: &Stuck,
    object: &ObjectRef,
    file: &str,
) -> Option<()> {
    let copy = stuck
        .evidence
        .named(Side::Bootstrap, object.kind, &object.name)?;
    let what = format!(
        "--object {}",
        shell_word(&format!("{}/{}", object.kind.resource(), object.name))
    );
    script.restore(stuck, &what, &copy.value, file)
}
