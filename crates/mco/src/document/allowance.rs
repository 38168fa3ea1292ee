//! The memory that parsed documents take, counted while they are built, so that a small file cannot ask for gigabytes.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use serde_json::Value;

use common::limits;

/// A node of a B-tree has space for eleven members. Nodes that have been split are about half full.
const MAP_NODE: usize = 640;
pub(super) const LIST_ITEM: usize = size_of::<Value>();
/// How much a parser takes from a shared allowance at once.
const SLICE: usize = 256 << 10;

/// The memory that several files, parsed on several threads, may use together.
pub struct Allowance {
    left: AtomicUsize,
    is_exceeded: AtomicBool,
}

thread_local! {
    // The parsers offer no way to pass these as arguments.
    /// The bytes used by the file that is being parsed.
    static SPENT: Cell<usize> = const { Cell::new(0) };
    /// The bytes taken from the shared allowance for that file.
    static DRAWN: Cell<usize> = const { Cell::new(0) };
    static SHARED: RefCell<Option<Arc<Allowance>>> = const { RefCell::new(None) };
}

impl Allowance {
    pub fn new(bytes: usize) -> Arc<Self> {
        Arc::new(Self {
            left: bytes.into(),
            is_exceeded: false.into(),
        })
    }

    /// Returns whether that much was left.
    pub fn take(&self, bytes: usize) -> bool {
        let is_taken = self
            .left
            .try_update(Relaxed, Relaxed, |left| left.checked_sub(bytes))
            .is_ok();
        self.is_exceeded.fetch_or(!is_taken, Relaxed);
        is_taken
    }

    pub fn is_exceeded(&self) -> bool {
        self.is_exceeded.load(Relaxed)
    }

    /// Runs `work`, whose parsers use this allowance. Their memory is given back afterwards, so `take` what you keep.
    pub fn lend<T>(self: &Arc<Self>, work: impl FnOnce() -> T) -> T {
        let outer = (SHARED.replace(Some(self.clone())), DRAWN.replace(0));
        let result = work();
        self.left.fetch_add(DRAWN.replace(outer.1), Relaxed);
        SHARED.set(outer.0);
        result
    }
}

pub(super) fn start_file() {
    SPENT.set(0);
}

pub(super) fn spent() -> usize {
    SPENT.get()
}

/// Resets the count to an earlier result of `spent()`, for values that are dropped or will be counted again.
pub(super) fn go_back_to(spent: usize) {
    SPENT.set(spent);
}

/// The error names the limit.
pub(super) fn spend(bytes: usize) -> Result<(), String> {
    let spent = SPENT.get() + bytes;
    SPENT.set(spent);
    if spent > limits::DOCUMENT_BYTES {
        return Err(format!(
            "past the limit of {} MiB of memory for one file's values",
            limits::DOCUMENT_BYTES / limits::MIB
        ));
    }
    if spent > DRAWN.get() {
        let more = SLICE.max(spent - DRAWN.get());
        match SHARED.with_borrow(|shared| shared.as_ref().map(|shared| shared.take(more))) {
            Some(false) => return Err("past the limit of memory for all inputs".into()),
            Some(true) => DRAWN.set(DRAWN.get() + more),
            None => {}
        }
    }
    Ok(())
}

pub(super) fn of_text(text: &str) -> usize {
    text.len().next_multiple_of(16) + text.len() / 8
}

/// What one more member adds to a map that has `members`.
pub(super) fn of_member(key: &str, members: usize) -> usize {
    of_text(key)
        + match members {
            0 => MAP_NODE,
            1..11 => 0,
            11 => 2 * MAP_NODE,
            _ => MAP_NODE / 5,
        }
}

/// About how much memory a value takes.
pub fn memory_size(value: &Value) -> usize {
    match value {
        Value::String(text) => of_text(text),
        Value::Array(items) => items.iter().map(|item| LIST_ITEM + memory_size(item)).sum(),
        Value::Object(members) => {
            let members = members.iter().enumerate();
            members
                .map(|(index, (key, value))| of_member(key, index) + memory_size(value))
                .sum()
        }
        _ => 0,
    }
}
