//! Searching among subsets.

use itertools::Itertools;

/// Up to this many items, every subset is tried.
const EXHAUSTIVE: usize = 8;

/// The sets of `items` that pass `test` and have no passing subset. Empty if none passes.
///
/// Among many items, whole sets are shrunk from either end and each item is tried alone, so an alternative set can
/// be overlooked.
pub fn minimal<T: Copy + PartialEq>(items: &[T], test: impl Fn(&[T]) -> bool) -> Vec<Vec<T>> {
    let mut found: Vec<Vec<T>> = Vec::new();
    let largest = if items.len() <= EXHAUSTIVE {
        items.len()
    } else {
        1
    };
    for set in (0..=largest).flat_map(|size| items.iter().copied().combinations(size)) {
        if !found
            .iter()
            .any(|smaller| smaller.iter().all(|item| set.contains(item)))
            && test(&set)
        {
            found.push(set);
        }
    }
    if largest < items.len() && test(items) {
        for order in [items.to_vec(), items.iter().rev().copied().collect()] {
            let shrunk = order.iter().fold(items.to_vec(), |set, item| {
                let without: Vec<_> = set.iter().copied().filter(|other| other != item).collect();
                if test(&without) { without } else { set }
            });
            found.push(shrunk);
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_every_smallest_set() {
        assert_eq!(
            minimal(&[1, 2, 3, 4], |set| set.iter().sum::<i32>() == 4),
            [vec![4], vec![1, 3]]
        );
        assert_eq!(minimal(&[1, 2], |_| false), Vec::<Vec<i32>>::new());
        let many: Vec<_> = (0..20).collect();
        assert_eq!(
            minimal(&many, |set| set.contains(&3) && set.contains(&17))[0],
            [3, 17]
        );
    }
}
