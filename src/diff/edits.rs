//! The edits from one sequence to another, in time linear in their length, and the same on every machine.

use std::hash::Hash;

use similar::{Algorithm, DiffOp, DiffTag, capture_diff};

/// Myers' search costs more than its length, so it sees at most `window` items of each side at a time.
/// A longer insertion among other changes gives a coarser result, but still a correct one.
pub fn edits<T: Hash + Ord>(old: &[T], new: &[T], window: usize) -> Vec<DiffOp> {
    let head = old.iter().zip(new).take_while(|(a, b)| a == b).count();
    let from_the_end = old[head..].iter().rev().zip(new[head..].iter().rev());
    let tail = from_the_end.take_while(|(a, b)| a == b).count();
    let (old_end, new_end) = (old.len() - tail, new.len() - tail);

    let mut ops = Vec::from_iter(equal(0, 0, head));
    let (mut old_at, mut new_at) = (head, head);
    while old_at < old_end || new_at < new_end {
        let old_stop = old_end.min(old_at + window);
        let new_stop = new_end.min(new_at + window);
        let (old_range, new_range) = (old_at..old_stop, new_at..new_stop);
        let mut found = capture_diff(Algorithm::Myers, old, old_range, new, new_range);
        if old_stop < old_end || new_stop < new_end {
            // What follows the last match may only be the window's edge, so the next window starts there.
            let is_far_match = |op: &DiffOp| {
                let advance = op.old_range().end - old_at + op.new_range().end - new_at;
                op.tag() == DiffTag::Equal && advance >= window / 2
            };
            if let Some(last) = found.iter().rposition(is_far_match) {
                found.truncate(last + 1);
            }
        }
        for op in found {
            old_at += op.old_range().len();
            new_at += op.new_range().len();
            push(&mut ops, op);
        }
    }
    if let Some(op) = equal(old_end, new_end, tail) {
        push(&mut ops, op);
    }
    ops
}

fn equal(old_index: usize, new_index: usize, len: usize) -> Option<DiffOp> {
    (len > 0).then_some(DiffOp::Equal {
        old_index,
        new_index,
        len,
    })
}

/// Joins matches that a window's edge cut in two.
fn push(ops: &mut Vec<DiffOp>, op: DiffOp) {
    match (ops.last_mut(), op) {
        (Some(DiffOp::Equal { len, .. }), DiffOp::Equal { len: more, .. }) => *len += more,
        _ => ops.push(op),
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(testing::seeded(500))]

        #[test]
        fn edits_lead_from_one_side_to_the_other(old in vec(0..4u8, 0..40), new in vec(0..4u8, 0..40), window in 1..50usize) {
            let (mut left, mut right) = (Vec::<u8>::new(), Vec::<u8>::new());
            for op in edits(&old, &new, window) {
                let (a, b) = (&old[op.old_range()], &new[op.new_range()]);
                prop_assert!(op.tag() != DiffTag::Equal || a == b);
                left.extend(a);
                right.extend(b);
            }
            prop_assert_eq!((left, right), (old, new));
        }
    }

    #[test]
    fn changes_in_different_windows_stay_small() {
        let old: Vec<_> = (0..1000).collect();
        let mut new = old.clone();
        new.remove(900);
        new.insert(10, -1);
        let ops = edits(&old, &new, 64);
        let changed = ops.iter().filter(|op| op.tag() != DiffTag::Equal);
        let sizes: Vec<_> = changed
            .map(|op| (op.old_range().len(), op.new_range().len()))
            .collect();
        assert_eq!(sizes, [(0, 1), (1, 0)]);
    }
}
