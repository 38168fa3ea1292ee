//! The repairs `remove` and `revert`: they take away what breaks a pool, and retarget the nodes that it left behind.
//!
//! A source that is all new is deleted. If the nodes already run a part of it, only the bad entry is taken out.

mod script;

use itertools::Itertools;
use serde_json::Value;

use super::culprit::Search;
use super::outlook::{Cluster, Outlook};
use super::retarget::{self, Retarget};
use crate::diagnose::checks;
use crate::diagnose::pools::PoolFacts;
use crate::diagnose::safeguards;
use crate::finding::{Repair, Way};
use common::json::Json;
use common::words::some_of;
use mco::api::Pool;
use mco::effect::Effect;
use mco::entries::{Entries, Id};
use mco::kind::{Kind, ObjectRef};
use mco::render::{Objects, pools};

const MOST_CULPRITS: usize = 5;
/// Each one that is tried takes a render.
const MOST_ENTRIES: usize = 60;
/// The lists of a MachineConfig from which an entry can be taken, and the fields that can be removed.
const LISTS: [&str; 10] = [
    "spec.extensions",
    "spec.config.storage.files",
    "spec.config.storage.directories",
    "spec.config.storage.links",
    "spec.config.storage.disks",
    "spec.config.storage.filesystems",
    "spec.config.storage.raid",
    "spec.config.systemd.units",
    "spec.config.passwd.users",
    "spec.config.passwd.groups",
];
const FIELDS: [&str; 4] = [
    "spec.fips",
    "spec.kernelType",
    "spec.osImageURL",
    "spec.config.kernelArguments",
];

struct Edit {
    object: ObjectRef,
    /// The dotted path of what is removed. None for the whole object.
    part: Option<String>,
}

pub struct Removal<'a> {
    cluster: &'a Cluster<'a>,
    edits: Vec<Edit>,
    /// For each pool that the edits reach.
    outlooks: Vec<Outlook<'a>>,
    /// What is against it, apart from the state of the nodes.
    warnings: Vec<String>,
}

impl<'a> Removal<'a> {
    /// Takes out one culprit after the other, until the pool has none.
    pub fn of_culprits(search: &Search<'a>) -> Option<Self> {
        let mut objects = search.cluster.objects.clone();
        let (mut edits, mut warnings) = (Vec::new(), Vec::new());
        while let Some(culprit) = search.first(&objects) {
            if edits.len() == MOST_CULPRITS {
                return None;
            }
            let object = culprit.source;
            let lost = running_entries(search, &objects, &object);
            let part = (!lost.is_empty())
                .then(|| bad_part(search, &objects, &object))
                .flatten();
            if part.is_none() && !lost.is_empty() {
                warnings.push(format!(
                    "Deleting {object} also takes away what the nodes have from it today: {}. It is better to fix it.",
                    some_of(&lost, 3)
                ));
            }
            let edit = Edit { object, part };
            objects = edit.applied_to(&objects);
            edits.push(edit);
        }
        Self::new(search.cluster, edits, &objects, warnings)
    }

    /// Deletes failed KubeletConfigs and ContainerRuntimeConfigs.
    pub fn of_inputs(cluster: &'a Cluster<'a>, failed: Vec<ObjectRef>) -> Option<Self> {
        let edits = failed
            .into_iter()
            .map(|object| Edit { object, part: None })
            .collect_vec();
        let objects = edits.iter().fold(cluster.objects.clone(), |objects, edit| {
            edit.applied_to(&objects)
        });
        let owns = |edit: &&Edit| {
            let mut configs = cluster.objects.all(Kind::MACHINE_CONFIG);
            configs.any(|config| pools::owner(config).as_ref() == Some(&edit.object))
        };
        let warning = |edit: &Edit| {
            format!(
                "{} worked before, and deleting it takes its earlier settings off the nodes. It is better to fix it.",
                edit.object
            )
        };
        let warnings = edits.iter().filter(owns).map(warning).collect();
        Self::new(cluster, edits, &objects, warnings)
    }

    fn new(
        cluster: &'a Cluster<'a>,
        edits: Vec<Edit>,
        objects: &Objects,
        mut warnings: Vec<String>,
    ) -> Option<Self> {
        let originals = edits.iter().map(|edit| cluster.objects.get(&edit.object));
        let originals: Vec<&Value> = originals.collect::<Option<_>>()?;
        for (edit, object) in edits.iter().zip(&originals) {
            warnings.extend(pools::managed_by(object).map(|manager| {
                format!(
                    "{manager} manages {}, and would bring it back. Make this change there.",
                    edit.object
                )
            }));
        }
        let is_edited = |object: &ObjectRef| edits.iter().any(|edit| edit.object == *object);
        let mut outlooks = Vec::new();
        for pool in cluster.pools.iter().filter(|pool| pool.object.is_some()) {
            let failed = checks::failed_for(cluster.evidence, pool);
            let is_reached = failed.iter().any(|it| is_edited(&it.object))
                || edits
                    .iter()
                    .zip(&originals)
                    .any(|(edit, object)| edit.reaches(object, pool, &cluster.objects));
            if is_reached {
                let holding = failed.iter().find(|it| !is_edited(&it.object));
                warnings.extend(holding.map(|it| {
                    format!(
                        "The {} pool is not rendered while {} has failed. Fix that first.",
                        pool.name, it.object
                    )
                }));
                outlooks.push(cluster.outlook(pool, objects)?);
            }
        }
        if outlooks.iter().any(|it| !it.is_exact) {
            warnings.push("The input does not have all of the pool's sources, so the result could not be checked.".into());
        }
        Some(Self {
            cluster,
            edits,
            outlooks,
            warnings,
        })
        .filter(|it| !it.edits.is_empty())
    }

    /// A sentence on the changes that a pool then gets, and on their cost.
    pub fn releases(&self, pool: &str) -> String {
        let Some(outlook) = self.outlooks.iter().find(|it| it.pool.name == pool) else {
            return String::new();
        };
        let changes = Entries::of(outlook.target.spec()).differing(&Entries::of(&outlook.spec));
        let changes = changes.iter().filter(|id| !matches!(id, Id::Order(_)));
        match changes.map(Id::to_string).collect_vec().as_slice() {
            [] => format!("Without it, the {pool} pool's config stays the same."),
            ids => format!(
                "Without it, the {pool} pool gets these changes: {}. {}",
                some_of(ids, 6),
                safeguards::effect_in_words(&outlook.impact)
            ),
        }
    }

    pub fn repair(&self) -> Repair {
        let evidence = self.cluster.evidence;
        let mut warnings = self.warnings.clone();
        let mut sentences = self.edits.iter().map(Edit::description).collect_vec();
        let (mut effect, mut retargets) = (Effect::None, Vec::new());
        for outlook in &self.outlooks {
            let pool = outlook.pool;
            let has_new_target = outlook.spec != *outlook.target.spec();
            let is_behind = |node: &&_| {
                retarget::is_left_behind(pool, node)
                    || (has_new_target && retarget::can_turn_back(pool, node))
            };
            let behind = pool.nodes.iter().filter(is_behind).collect_vec();
            if self.edits[0].object.kind != Kind::MACHINE_CONFIG {
                sentences.push(self.releases(&pool.name));
            } else if outlook.impact.effect != Effect::None {
                sentences.push(format!(
                    "The {} pool's nodes then update. {}",
                    pool.name,
                    safeguards::effect_in_words(&outlook.impact)
                ));
            }
            if !pool.is_paused() || outlook.impact.effect == Effect::Refused {
                effect = effect.max(outlook.impact.effect);
                warnings.extend(safeguards::effect_warning(outlook.impact.effect));
            }
            if outlook.takes_nodes_out() {
                let obstacles = safeguards::to_taking_a_node_out(evidence, pool, &behind);
                warnings.extend(obstacles.iter().map(ToString::to_string));
            }
            if let Some(retarget) = Retarget::new(evidence, pool, &behind, Some(&outlook.spec)) {
                effect = effect.max(retarget.effect());
                warnings.extend(retarget.warnings());
                sentences.push(retarget.description());
                retargets.push(retarget);
            }
        }
        let warnings = warnings.into_iter().unique().collect_vec();
        let is_revert = self.edits.iter().any(|edit| edit.part.is_some());
        Repair {
            way: if is_revert { Way::Revert } else { Way::Remove },
            verified: warnings.is_empty(),
            effect,
            summary: safeguards::summary(&warnings, &sentences.join(" ")),
            commands: self.script(&retargets).commands(),
        }
    }
}

impl Outlook<'_> {
    fn takes_nodes_out(&self) -> bool {
        safeguards::is_disruptive(self.impact.effect) && !self.pool.is_paused()
    }
}

impl Edit {
    fn applied_to(&self, objects: &Objects) -> Objects {
        let mut edited = objects.clone();
        match (&self.part, objects.get(&self.object).cloned()) {
            (Some(part), Some(mut object)) => {
                let (parent, last) = part.rsplit_once('.').unwrap_or_default();
                let pointer = format!("/{}", parent.replace('.', "/"));
                match (object.pointer_mut(&pointer), last.parse()) {
                    (Some(Value::Array(items)), Ok(at)) => drop(items.remove(at)),
                    (Some(Value::Object(members)), _) => drop(members.remove(last)),
                    _ => {}
                }
                edited.put(self.object.kind, object);
            }
            _ => edited.remove(&self.object),
        }
        edited
    }

    fn reaches(&self, object: &Value, pool: &PoolFacts, objects: &Objects) -> bool {
        let Some(definition) = pool.object.map(|it| &it.value) else {
            return false;
        };
        let is_its_source = |config: &&Value| pools::owner(config).as_ref() == Some(&self.object);
        let mut generated = objects.all(Kind::MACHINE_CONFIG).filter(is_its_source);
        match self.object.kind {
            Kind::MACHINE_CONFIG => pools::selects(definition, object),
            _ => {
                Pool(definition).is_selected_by(object.at("spec.machineConfigPoolSelector"))
                    || generated.any(|it| pools::selects(definition, it))
            }
        }
    }

    fn description(&self) -> String {
        match &self.part {
            Some(part) => {
                let field = match part.rsplit_once('.') {
                    Some((list, at)) if LISTS.contains(&list) => format!("{list}[{at}]"),
                    _ => part.clone(),
                };
                format!("This saves {}, and takes `{field}` out of it.", self.object)
            }
            None => format!("This saves {}, and deletes it.", self.object),
        }
    }
}

/// The entries of the running config that would change without this source.
fn running_entries(search: &Search, objects: &Objects, source: &ObjectRef) -> Vec<String> {
    let mut without = objects.clone();
    without.remove(source);
    let [with, without] = [objects, &without].map(|it| search.cluster.render(search.pool, it));
    let Some((with, without)) = with.zip(without) else {
        return Vec::new();
    };
    let [running, with, without] = [search.from.spec(), &with.spec, &without.spec].map(Entries::of);
    let is_lost = |id: &&Id| {
        !matches!(id, Id::Order(_)) && !running.get(id).is_empty() && !without.agrees(&running, id)
    };
    with.differing(&without)
        .iter()
        .filter(is_lost)
        .map(Id::to_string)
        .collect()
}

/// The one part of a source without which it is no culprit, if the nodes lose nothing with that part.
fn bad_part(search: &Search, objects: &Objects, source: &ObjectRef) -> Option<String> {
    let config = objects.get(source)?;
    let items = LISTS.iter().flat_map(|list| {
        (0..config.list(list).len())
            .rev()
            .map(move |at| format!("{list}.{at}"))
    });
    let fields = FIELDS.iter().filter(|field| !config.at(field).is_null());
    let mut parts = fields
        .map(|field| field.to_string())
        .chain(items)
        .take(MOST_ENTRIES);
    let today = search.cluster.render(search.pool, objects)?;
    parts.find(|part| {
        let edit = Edit {
            object: source.clone(),
            part: Some(part.clone()),
        };
        let edited = edit.applied_to(objects);
        let keeps_the_rest = |next: mco::render::Rendering| {
            let [running, today, next] =
                [search.from.spec(), &today.spec, &next.spec].map(Entries::of);
            let mut changed = today.differing(&next).into_iter();
            changed.all(|id| matches!(id, Id::Order(_)) || next.agrees(&running, &id))
        };
        search
            .first(&edited)
            .is_none_or(|other| other.source != *source)
            && search
                .cluster
                .render(search.pool, &edited)
                .is_some_and(keeps_the_rest)
    })
}
