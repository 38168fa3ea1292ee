//! Proof by undoing: a cause is proven when taking it back gives the first side's bytes, and nothing else would.

use regex::regex;
use serde_json::Value;

use super::blame::{Blame, Difference, How};
use super::edit::Edit;
use super::swap::{Swap, places};
use super::{Case, Changed, Claim, rules};
use crate::diagnose::cause::sources::supplies;
use crate::diagnose::cause::subsets;
use crate::diagnosis::Confidence;
use crate::diff::changed_lines;
use crate::json::Json;
use crate::mco::data_url::DataUrl;
use crate::mco::entries::{Entries, Id};
use crate::mco::kind::Kind;
use crate::mco::view::{Body, contents};

/// One thing to undo: an edit of the sources, or a swap that belongs to a difference.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    Edit(usize),
    Swap(usize, usize),
}

pub fn prove(case: &Case, changes: &[Changed]) -> Vec<Claim> {
    let baseline = merged(case, &[]);
    let already = baseline.differing(&case.entries[0]);
    // A guess has to leave alone what the two sides agree on.
    let harmless = |steps: &[Step]| {
        edits_in(case, steps).iter().all(|edit| edit.evidenced)
            || merged(case, steps)
                .differing(&case.entries[0])
                .iter()
                .all(|id| already.contains(id))
    };
    let touched: Vec<_> = case
        .edits
        .iter()
        .map(|edit| touched_by(case, edit))
        .collect();
    let touches = |at: usize, id: &Id| touched[at].iter().any(|entries| supplies(entries, id));
    let usable = |at: &usize| {
        changes.iter().any(|change| touches(*at, &change.id)) && harmless(&[Step::Edit(*at)])
    };
    let usable: Vec<_> = (0..case.edits.len()).filter(usable).collect();

    let solve = |change: &Changed| {
        let sources_hold = baseline.agrees(&case.entries[1], &change.id);
        let edits = usable
            .iter()
            .filter(|at| sources_hold && touches(**at, &change.id))
            .map(|at| Step::Edit(*at));
        let steps: Vec<_> = edits.chain(swaps_for(case, change)).collect();
        subsets::minimal(&steps, |steps| {
            !steps.is_empty() && reproduces(case, change, steps) && harmless(steps)
        })
    };
    let solutions: Vec<_> = changes.iter().map(solve).collect();
    let object = |step: &Step| match step {
        Step::Edit(at) => case.edits[*at].name(),
        Step::Swap(at, _) => case.differences[*at].blame.object.as_str(),
    };
    // Where two different things would each undo a change, the evidence does not say which it was.
    let needed = |step: &Step, sets: &[Vec<Step>]| {
        sets.iter()
            .all(|set| set.iter().any(|other| object(other) == object(step)))
    };
    let mut chosen: Vec<Step> = Vec::new();
    for sets in &solutions {
        let certain = sets
            .iter()
            .take(1)
            .flatten()
            .filter(|step| matches!(step, Step::Edit(_)) && needed(step, sets));
        chosen.extend(
            certain
                .filter(|step| !chosen.contains(step))
                .collect::<Vec<_>>(),
        );
    }

    // Dropping a source uncovers the one below it. A user's source that is not at hand could hold those bytes too.
    let from_templates = |id: &Id| {
        case.suppliers(id)
            .last()
            .is_some_and(|(source, _)| source.generated)
    };
    let unknown_source = !merged(case, &chosen)
        .differing(&case.entries[0])
        .iter()
        .all(from_templates);
    let may_be_overridden = |change: &Changed, steps: &[Step]| {
        let uncovered =
            matches!(change.id, Id::Order(_)) || !case.entries[0].get(&change.id).is_empty();
        unknown_source && uncovered && edits_in(case, steps).iter().any(|edit| !edit.evidenced)
    };

    let mut claims = Vec::new();
    for (at, (change, sets)) in changes.iter().zip(&solutions).enumerate() {
        // What is proven for other changes settles a tie, and must not spoil this one.
        let settled: Vec<_> = sets
            .iter()
            .filter(|set| set.iter().all(|step| chosen.contains(step)))
            .cloned()
            .collect();
        let sets = if settled.is_empty() { sets } else { &settled };
        let Some(best) = sets.first() else { continue };
        let together: Vec<_> = best
            .iter()
            .chain(chosen.iter().filter(|step| !best.contains(step)))
            .copied()
            .collect();
        let holds = reproduces(case, change, &together)
            && harmless(&together)
            && !may_be_overridden(change, best);
        let alternatives = sets[1..]
            .iter()
            .flatten()
            .filter(|step| !needed(step, sets));
        for step in best.iter().chain(alternatives) {
            let blames = match step {
                Step::Edit(edit) => upstream_of(case, &case.edits[*edit], change),
                Step::Swap(difference, _) => vec![case.differences[*difference].blame.clone()],
            };
            let confidence = if holds && blames.len() == 1 && needed(step, sets) {
                Confidence::Proven
            } else {
                Confidence::Likely
            };
            claims.extend(blames.into_iter().map(|blame| Claim {
                change: at,
                blame,
                confidence,
            }));
        }
    }
    claims
}

/// What the sources that an edit removes and inserts hold.
pub fn touched_by(case: &Case, edit: &Edit) -> Vec<Entries> {
    let removed = case
        .render
        .sources
        .iter()
        .filter(|source| Some(&source.name) == edit.remove.as_ref());
    removed
        .chain(&edit.insert)
        .map(|source| Entries::of(&source.spec))
        .collect()
}

fn edits_in<'a>(case: &'a Case, steps: &[Step]) -> Vec<&'a Edit> {
    steps
        .iter()
        .filter_map(|step| {
            if let Step::Edit(at) = step {
                case.edits.get(*at)
            } else {
                None
            }
        })
        .collect()
}

fn merged(case: &Case, steps: &[Step]) -> Entries {
    Entries::of(
        &case
            .render
            .renderer
            .render(&Edit::apply(&edits_in(case, steps), &case.render.sources)),
    )
}

/// The swaps that could bear on a change. Of one object's fields with the same two values, the first stands for all.
fn swaps_for(case: &Case, change: &Changed) -> Vec<Step> {
    let [text, _] = case
        .entries
        .each_ref()
        .map(|entries| crate::mco::view::View::of(&change.id, entries.get(&change.id)).text());
    let mut found: Vec<(Step, &Difference, &Swap)> = Vec::new();
    for (at, difference) in case.differences.iter().enumerate() {
        for (nth, swap) in difference.swaps.iter().enumerate() {
            let stands = if swap.first.contains('\n') {
                text.contains(&swap.first)
            } else {
                places(&text, &swap.first).next().is_some()
            };
            let twin = found.iter().any(|(_, other, known)| {
                other.blame.object == difference.blame.object
                    && (&known.first, &known.second, &known.key)
                        == (&swap.first, &swap.second, &swap.key)
            });
            if stands && !twin && (swap.key.is_none() || rules::feeds(difference, change)) {
                found.push((Step::Swap(at, nth), difference, swap));
            }
        }
    }
    found.into_iter().map(|(step, ..)| step).collect()
}

fn reproduces(case: &Case, change: &Changed, steps: &[Step]) -> bool {
    let (id, edits) = (&change.id, edits_in(case, steps));
    let edited = (!edits.is_empty()).then(|| merged(case, steps));
    let result = edited.as_ref().unwrap_or(&case.entries[1]);
    if result.agrees(&case.entries[0], id) {
        return true;
    }
    let swaps: Vec<_> = steps
        .iter()
        .filter_map(|step| {
            if let Step::Swap(at, nth) = step {
                case.differences[*at].swaps.get(*nth)
            } else {
                None
            }
        })
        .collect();
    if swaps.is_empty() || matches!(id, Id::Order(_)) {
        return false;
    }
    // A value reaches a node only through a template, so not where a user's source has the last word.
    let mut sources = Edit::apply(&edits, &case.render.sources);
    case.render.renderer.sort(&mut sources);
    let last = sources
        .iter()
        .rfind(|source| supplies(&Entries::of(&source.spec), id));
    let (wanted, got) = (case.entries[0].get(id), result.get(id));
    last.is_none_or(|source| source.generated)
        && wanted.len() == got.len()
        && wanted
            .iter()
            .zip(got)
            .all(|(a, b)| equal_after(&swaps, a, b))
}

/// Whether the swaps turn `second` into `first`. A data URL has to keep its encoding as well.
fn equal_after(swaps: &[&Swap], first: &Value, second: &Value) -> bool {
    let texts = |a: &str, b: &str| {
        // The value may also stand, for another reason, in lines that did not change.
        Swap::apply(swaps, b) == a
            || changed_lines(a, b)
                .iter()
                .all(|[old, new]| Swap::apply(swaps, &new.concat()) == old.concat())
    };
    match (first, second) {
        _ if first == second => true,
        (Value::String(a), Value::String(b)) => texts(a, b),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| equal_after(swaps, a, b)),
        (Value::Object(a), Value::Object(b)) if a.keys().eq(b.keys()) => a.iter().zip(b.values()).all(|((key, x), y)| {
            let urls = DataUrl::parse(x.text("")).zip(DataUrl::parse(y.text(""))).filter(|_| key == "source");
            match (urls, contents(first), contents(second)) {
                (Some((u, v)), Body::Bytes(a), Body::Bytes(b)) => {
                    let form = |url: &DataUrl| (url.header.split(";was=").next().map(|h| h.trim_end_matches(";base64").to_owned()), url.is_base64());
                    form(&u) == form(&v) && a != b && matches!((str::from_utf8(&a), str::from_utf8(&b)), (Ok(a), Ok(b)) if texts(a, b))
                }
                _ => equal_after(swaps, x, y),
            }
        }),
        _ => false,
    }
}

/// What to name for an edit: the input that its source was generated from, or else the source itself.
pub fn upstream_of(case: &Case, edit: &Edit, change: &Changed) -> Vec<Blame> {
    let [first, second] = case.halves.map(|half| &half.inputs);
    let object = second.named(Kind::MACHINE_CONFIG, edit.name());
    let through = |blame: Blame| Blame {
        source: Some(edit.name().to_owned()),
        ..blame
    };
    let owners = object.map_or(&[][..], |object| {
        object.value.list("metadata.ownerReferences")
    });
    let owner = [Kind::KUBELET_CONFIG, Kind::CONTAINER_RUNTIME_CONFIG]
        .into_iter()
        .find_map(|kind| {
            Some((
                kind,
                owners
                    .iter()
                    .find(|owner| owner["kind"] == kind.name)?
                    .text("name"),
            ))
        });
    let dropped = edit.insert.is_none();
    if let Some((kind, name)) = owner.filter(|_| dropped) {
        let how = if first.named(kind, name).is_some() {
            How::Ignored
        } else {
            How::OnlySecond
        };
        return vec![through(Blame::new(
            format!("{kind}/{name}"),
            None,
            how,
            case.labels,
            second.named(kind, name),
        ))];
    }
    if dropped
        && regex!(r"-registries\z|\A9[78]-.*-kubelet\z").is_match(edit.name())
        && object.is_some_and(|object| {
            !object
                .annotation("generated-by-controller-version")
                .is_empty()
        })
    {
        let settings = case.differences.iter().filter(|difference| {
            !difference.keys.is_empty() && !difference.input.ends_with("letConfig")
        });
        let traced: Vec<_> = settings
            .filter(|difference| rules::reaches(difference, change))
            .map(|difference| through(difference.blame.clone()))
            .collect();
        if !traced.is_empty() {
            return traced;
        }
    }
    vec![through(Blame::new(
        format!("MachineConfig/{}", edit.name()),
        None,
        edit.how,
        case.labels,
        object,
    ))]
}
