//! Two lists, item by item.

use itertools::Itertools;

use super::Labels;
use common::words::{brief, some_of};

/// What only one of two lists has, or that only their order differs.
pub fn differences(prefix: &str, lists: [Vec<String>; 2], labels: Labels) -> Vec<String> {
    let mut notes = Vec::new();
    for side in [0, 1] {
        let mut unpaired = lists[1 - side].iter().counts();
        let mut own = Vec::new();
        for item in &lists[side] {
            match unpaired.get_mut(item) {
                Some(left) if *left > 0 => *left -= 1,
                _ => own.push(item),
            }
        }
        if !own.is_empty() {
            let shown: Vec<_> = own.iter().map(|item| brief(item, 200)).collect();
            let label = labels[side];
            notes.push(format!("{prefix}only {label} has {}", some_of(&shown, 8)));
        }
    }
    if notes.is_empty() && lists[0] != lists[1] {
        notes.push(format!("{prefix}the same items in another order"));
    }
    notes
}
