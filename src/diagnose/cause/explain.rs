//! Compares two sides, and fills in a pool's changes, their causes and their sources.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::likely::Heuristics;
use super::render_side::RenderSide;
use super::replay::Replay;
use super::search::{Attribution, CauseSearch};
use super::sources::SupplierIndex;
use super::undo::Undo;
use super::{proof, rewind, skew, wording};
use crate::diagnosis::{Cause, Confidence, Mode, Pool, Suppliers};
use crate::diff::{self, Trust};
use mco::entries::Id;
use mco::kind::Kind;
use mco::render::Input;

/// The changes that lead from the second side's render to the first side's, as far as they were found.
pub struct RevertPlan {
    pub replay: Replay,
    /// The changes that give the first side's version of a changed entry.
    pub undos: Vec<Undo>,
    /// Every change that the first side's objects show, even if it explains no entry.
    pub from_evidence: Vec<Undo>,
}

/// `name` is the pool whose sources count.
pub fn explain(pool: &mut Pool, name: &str, first: &RenderSide, second: &RenderSide) -> RevertPlan {
    let trust = first.trust.max(second.trust);
    let comparison = diff::compare(first.spec, second.spec, trust, pool.sides);
    let ids = comparison.changes.iter().map(|change| change.id.clone());
    let changed = ids.sorted().collect_vec();
    // The repair of an install needs the complete render, and not only the changed entries.
    let focus = (pool.mode != Mode::Install).then_some(&changed[..]);
    let replay = rewind::replay_of(name, [first, second], focus);
    let search = CauseSearch::new(pool.mode, [first, second], changed, &replay);

    let (mut attributions, undos) = proof::prove(&search);
    let proven = attributions
        .iter()
        .filter(|it| it.confidence == Confidence::Proven);
    let proven: HashSet<_> = proven.map(|it| &it.id).collect();
    let open = search.changed.iter().filter(|id| !proven.contains(id));
    let skewed = skew::prove(&search, &open.collect_vec(), &undos).unwrap_or_default();
    attributions.retain(|it| skewed.iter().all(|other| other.id != it.id));
    attributions.extend(skewed);
    let explained: HashSet<_> = attributions.iter().map(|it| it.id.clone()).collect();
    let mut heuristics = None;
    for id in search.changed.iter().filter(|id| !explained.contains(id)) {
        let heuristics = heuristics.get_or_insert_with(|| Heuristics::new(&search));
        let likely = heuristics.causes_of(id);
        if likely.is_empty() {
            pool.unexplained.push(id.to_string());
        }
        attributions.extend(likely);
    }
    for attribution in &mut attributions {
        if trust == Trust::Altered && attribution.confidence == Confidence::Proven {
            attribution.confidence = Confidence::Likely;
            attribution.caveat = Some("a config was edited or redacted by another tool".into());
        }
    }
    pool.suppliers = suppliers(&search, &attributions);
    pool.causes = causes(&search, &attributions);
    (pool.changes, pool.uncompared) = (comparison.changes, comparison.uncompared);
    let from_evidence = search.suggested().map(|undo| search.undo(undo));
    RevertPlan {
        undos: undos.iter().map(|id| search.undo(*id).clone()).collect(),
        from_evidence: from_evidence
            .filter(|undo| undo.has_evidence())
            .cloned()
            .collect(),
        replay,
    }
}

/// The input seldom includes the first side's sources. They are taken to be the second side's, with the causes undone.
fn suppliers(search: &CauseSearch, attributions: &[Attribution]) -> Vec<Suppliers> {
    let certain = attributions.iter().filter_map(|it| {
        let is_proven = it.confidence == Confidence::Proven;
        it.undo
            .filter(|id| is_proven || search.undo(*id).has_evidence())
    });
    let first = search.full_render(&certain.unique().collect_vec());
    let first = SupplierIndex::new(first.as_ref().map_or(&[], |first| &first.sources));
    let row = |id: &Id| Suppliers {
        id: id.to_string(),
        bootstrap: match search.entries[0].get(id) {
            [] => Vec::new(),
            _ => first.names(id),
        },
        cluster: search
            .suppliers(id)
            .iter()
            .map(|it| it.name.clone())
            .collect(),
    };
    let rows = search.changed.iter().map(row);
    rows.filter(|row| !row.bootstrap.is_empty() || !row.cluster.is_empty())
        .collect()
}

/// One cause for each object, field and confidence. Proven causes come first, then those that explain the most.
fn causes(search: &CauseSearch, attributions: &[Attribution]) -> Vec<Cause> {
    let cause = |group: Vec<&Attribution>| {
        let blame = &group[0].blame;
        let sources = group.iter().filter_map(|it| source_of(search, it));
        Cause {
            object: blame.object.clone(),
            about: Input::find(blame.object.kind).map_or("", |input| input.about),
            standing: blame.standing,
            values: blame.values.clone(),
            field: blame.field.clone(),
            confidence: group[0].confidence,
            summary: wording::summary(search, &group),
            through: sources.unique().collect(),
            explains: group.iter().map(|it| it.id.to_string()).unique().collect(),
            remedy: wording::remedy(search, blame),
        }
    };
    let groups = attributions
        .iter()
        .into_group_map_by(|it| (&it.blame.object, &it.blame.field, it.confidence));
    let mut causes = groups.into_values().map(cause).collect_vec();
    causes.sort_by_cached_key(|it| {
        let most_first = Reverse(it.explains.len());
        (
            it.confidence,
            most_first,
            it.object.clone(),
            it.field.clone(),
        )
    });
    causes
}

/// The source through which the blamed object reaches the entry.
fn source_of(search: &CauseSearch, attribution: &Attribution) -> Option<String> {
    let Attribution { id, blame, .. } = attribution;
    if blame.object.kind == Kind::MACHINE_CONFIG {
        return Some(blame.object.name.clone());
    }
    let render = attribution.undo.and_then(|undo| search.render(&[undo]));
    let mut changed = render.iter().flat_map(|render| &render.changed_sources);
    if let Some(source) = changed.rfind(|it| it.ids.contains(id) && !it.name.is_empty()) {
        return Some(source.name.clone());
    }
    let generated = search.suppliers(id).iter().rfind(|it| it.generated)?;
    Some(generated.name.clone())
}
