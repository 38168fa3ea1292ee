//! Searching among subsets.

use itertools::Itertools;

/// Up to this many items, every subset is tried.
pub const EXHAUSTIVE: usize = 8;

/// The sets of `items` that pass `test` and have no passing subset. Empty if none passes.
///
/// With many items, each is tried alone, and then the complete set is shrunk from each end. This can miss a set.
/// Each of these three steps gives nothing if it needs more than `most_tests`.
pub fn minimal<T: Copy + PartialEq>(
    items: &[T],
    most_tests: usize,
    test: impl Fn(&[T]) -> bool,
) -> Vec<Vec<T>> {
    let mut found: Vec<Vec<T>> = Vec::new();
    if items.len() <= EXHAUSTIVE {
        for set in items.iter().copied().powerset() {
            let is_subset = |smaller: &Vec<T>| smaller.iter().all(|item| set.contains(item));
            if !found.iter().any(is_subset) && test(&set) {
                found.push(set);
            }
        }
        return found;
    }
    if items.len() <= most_tests {
        found.extend(items.iter().map(|item| vec![*item]).filter(|set| test(set)));
    }
    if !test(items) {
        return found;
    }
    let forwards = shrink(items, most_tests, &test);
    // If none could be left out, the other end gives the same.
    if forwards.is_minimal && forwards.kept.len() < items.len() {
        let reversed = items.iter().rev().copied().collect_vec();
        let mut backwards = shrink(&reversed, most_tests, &test);
        backwards.kept.reverse();
        found.push(forwards.kept);
        found.extend(backwards.is_minimal.then_some(backwards.kept));
    } else if forwards.is_minimal {
        found.push(forwards.kept);
    }
    found
}

pub struct Shrunk<T> {
    /// These pass the test.
    pub kept: Vec<T>,
    /// Each of them was found to be needed before the tests ran out.
    pub is_minimal: bool,
}

/// Removes each item that `test` passes without, from the first on. `items` must pass. A run of unneeded items takes few tests.
pub fn shrink<T: Copy>(
    items: &[T],
    most_tests: usize,
    mut test: impl FnMut(&[T]) -> bool,
) -> Shrunk<T> {
    let (mut kept, mut at, mut run) = (items.to_vec(), 0, 1);
    for _ in 0..most_tests {
        if at == kept.len() {
            break;
        }
        let end = kept.len().min(at + run);
        let fewer = [&kept[..at], &kept[end..]].concat();
        if test(&fewer) {
            (kept, run) = (fewer, 2 * run);
        } else if end - at > 1 {
            run = 1;
        } else {
            (at, run) = (at + 1, 1);
        }
    }
    Shrunk {
        is_minimal: at == kept.len(),
        kept,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_smallest_set() {
        assert_eq!(
            minimal(&[1, 2, 3, 4], usize::MAX, |set| set.iter().sum::<i32>()
                == 4),
            [vec![4], vec![1, 3]]
        );
        assert_eq!(
            minimal(&[1, 2], usize::MAX, |_| false),
            Vec::<Vec<i32>>::new()
        );
        let many: Vec<_> = (0..20).collect();
        assert_eq!(
            minimal(&many, usize::MAX, |set| set.contains(&3)
                && set.contains(&17))[0],
            [3, 17]
        );
    }

    #[test]
    fn a_few_needed_items_among_thousands_take_few_tests() {
        let many: Vec<_> = (0..4000).collect();
        let found = minimal(&many, 200, |set| set.contains(&30) && set.contains(&3000));
        assert_eq!(found[0], [30, 3000]);
    }

    #[test]
    fn a_set_is_not_called_smallest_when_the_tests_run_out() {
        let many: Vec<_> = (0..100).collect();
        assert!(minimal(&many, 20, |set| set.len() >= 50).is_empty());
    }
}
