//! The render of objects that were collected: a cluster's, or else the bootstrap host's.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

use super::result::{Found, PoolName, Render};
use crate::diagnose;
use crate::evidence::Evidence;
use crate::finding::Severity;
use crate::preflight::has_mask;
use crate::redact::{self, DraftFinding, Secrecy};
use mco::api::Pool;
use mco::draft::{Draft, draft, quote};
use mco::kind::Kind;
use mco::release::{Checked, Release};
use mco::render::{self, Model, Objects, RenderedPools, Side, pools};
use mco::render_check::{self, ObjectFault, RenderFault};
use mco::template::{Failure, Templates};

pub fn of_evidence(
    clear: Evidence,
    templates: &Templates,
    release: Option<Release>,
) -> Result<Render> {
    let release = release
        .or(clear.release())
        .context("neither the input nor the payload names the release; add `--release X.Y`")?;
    let has_config = |side| clear.all(side, Kind::CONTROLLER_CONFIG).next().is_some();
    let side = match has_config(Side::Bootstrap) && !has_config(Side::Cluster) {
        true => Side::Bootstrap,
        false => Side::Cluster,
    };
    let judge = |evidence: &Evidence| Judge::new(evidence, templates, side, release).run();
    let judged = judge(&clear);
    let [evidence] = redact::hide([clear], Secrecy::Usual)?;
    let wording = evidence.wording(|evidence| {
        let findings = judge(evidence).findings.into_iter();
        findings.flat_map(DraftFinding::drafts).collect()
    });
    let findings = judged.findings.iter().map(|it| wording.finding(it));
    let pools = (judged.names.into_iter()).map(|(name, config)| PoolName { name, config });
    Ok(Render::from(Found {
        cluster: diagnose::describe(&evidence),
        release,
        side,
        is_refused: (judged.findings.iter()).any(|it| it.severity == Severity::Error),
        rendered: judged.rendered,
        pools: pools.collect(),
        findings: findings.collect(),
    }))
}

#[derive(Default)]
struct Judged {
    rendered: Option<RenderedPools>,
    names: BTreeMap<String, Option<String>>,
    findings: Vec<DraftFinding>,
}

struct Judge<'a> {
    evidence: &'a Evidence,
    objects: Objects,
    templates: &'a Templates,
    side: Side,
    release: Release,
}

impl<'a> Judge<'a> {
    fn new(evidence: &'a Evidence, templates: &'a Templates, side: Side, release: Release) -> Self {
        let mut objects = evidence.render_objects(side).with_templates(None);
        if objects.only(Kind::POOL).is_none() {
            for pool in ["master", "worker"] {
                objects.push(Kind::POOL, pools::usual(pool));
            }
        }
        Self {
            evidence,
            objects,
            templates,
            side,
            release,
        }
    }

    fn run(&self) -> Judged {
        let mut judged = Judged::default();
        let (objects, side, release) = (&self.objects, self.side, self.release);
        let rendered = match render::render_with(objects, self.templates, side, release) {
            Ok(rendered) => rendered,
            Err(failure) => {
                let reason = Draft::from(failure.reason().to_owned());
                judged.findings.push(match failure {
                    Failure::Refused(_) => refusal("the templates".into(), reason),
                    Failure::Unknown(_) => doubt("the templates".into(), reason),
                });
                return judged;
            }
        };
        judged.findings = refusals(&rendered);
        let is_refused = !judged.findings.is_empty();
        let fit = self.templates.reproduce(objects, side, release);
        for pool in rendered.pools.keys() {
            let name = match self.name(&rendered, pool, fit.is_ok()) {
                _ if is_refused => None,
                Ok(name) => Some(name),
                Err(reason) => {
                    let subject = draft!("the {} pool", quote(pool));
                    judged.findings.push(doubt(subject, reason));
                    None
                }
            };
            judged.names.insert(pool.clone(), name);
        }
        let has_own = objects.all(Kind::MACHINE_CONFIG).any(pools::is_template);
        if let Some(reason) = fit.err().filter(|_| has_own) {
            judged.findings.push(DraftFinding::new(
                Severity::Warning,
                "templates",
                "the templates",
                draft!(
                    "The cluster does not render this today: {}.",
                    Draft::from(reason)
                ),
                "If that is not what you want, use the payload of the cluster's own version.",
            ));
        }
        judged.rendered = Some(rendered);
        judged
    }

    /// `is_own` says that the templates reproduce the input's sources. The error says why the name is not known.
    fn name(&self, rendered: &RenderedPools, pool: &str, is_own: bool) -> Result<String, Draft> {
        let spec = &rendered.pools[pool].spec;
        let configs = self.evidence.configs.iter();
        // This also names a config whose secrets are redacted.
        let mut same = configs.filter(|it| it.pool() == pool && it.spec() == spec);
        if let Some(config) = same.next() {
            return Ok(config.name.clone());
        }
        if let Some(reason) = rendered.unknown.values().next() {
            return Err(reason.clone().into());
        }
        if has_mask(spec) {
            return Err("a secret in the input is redacted".into());
        }
        if !self.evidence.damage.is_empty() {
            return Err("a file of the input could not be read".into());
        }
        if is_own && self.disagrees_with_cluster(pool, spec) {
            return Err("the render here differs from the cluster's own. If you changed an object, give the change to `bootdrift preview --apply`".into());
        }
        if !is_own && self.release.checked() != Checked::Recorded {
            let release = self.release;
            return Err(draft!(
                "bootdrift was not compared with the real render of {}",
                release
            ));
        }
        Ok(rendered.name(pool).unwrap_or_default())
    }

    /// Whether the sources that the cluster's controllers made give another spec.
    fn disagrees_with_cluster(&self, pool: &str, spec: &serde_json::Value) -> bool {
        let definition = self.objects.named(Kind::POOL, pool);
        let target = definition.and_then(|it| self.evidence.config(Pool(it).target_config()));
        let shape = target.map_or(spec, |config| config.spec());
        let model = Model::fit(&self.objects, pool, shape, Some(self.release));
        let theirs = model.render(&self.objects, self.side);
        !theirs.is_ok_and(|theirs| theirs.spec == *spec)
    }
}

fn refusals(rendered: &RenderedPools) -> Vec<DraftFinding> {
    let (objects, mut found) = (&rendered.objects, Vec::new());
    for (id, object) in objects.iter().filter(|it| !pools::is_generated(it.1)) {
        for fault in render_check::of_object(id.kind, object, objects, rendered.release) {
            if let ObjectFault::InvalidSource(problem) | ObjectFault::InvalidSelector(problem) =
                fault
            {
                found.push(refusal(draft!("{}", id), problem.clause()));
            }
        }
    }
    found.extend(render_check::of_render(rendered).map(|fault| match fault {
        RenderFault::Input(it) => refusal(draft!("{}", it.object), it.reason.into()),
        RenderFault::EmptyPool(pool) => refusal(
            draft!("the {} pool", quote(pool)),
            "it selects no MachineConfig".into(),
        ),
        RenderFault::Merge { pool, problem } => {
            refusal(draft!("the {} pool", quote(pool)), problem.clause())
        }
    }));
    found
}

fn refusal(subject: Draft, reason: Draft) -> DraftFinding {
    let summary = draft!("The render refuses {}: {}.", subject, reason);
    let remedy = "Fix that setting, or remove it.";
    DraftFinding::new(Severity::Error, "refused-input", subject, summary, remedy)
}

fn doubt(subject: Draft, reason: Draft) -> DraftFinding {
    let summary = draft!("The rendered name is not known: {}.", reason);
    DraftFinding::new(Severity::Warning, "templates", subject, summary, "")
}
