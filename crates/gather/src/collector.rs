//! Collects what each source has sent so far.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::progress::{Progress, ProgressLine};
use crate::bundle::{self, Content, Item, SourceRecord};
use common::words::count;

#[derive(Clone)]
pub struct Collector {
    states: Arc<Mutex<Vec<SourceState>>>,
    progress: Progress,
}

struct SourceState {
    record: SourceRecord,
    /// By their paths in the bundle.
    items: BTreeMap<String, Item>,
    finished: bool,
    line: ProgressLine,
}

/// Adds the items of one host or API to the collector.
pub struct SourceWriter {
    collector: Collector,
    at: usize,
}

impl Collector {
    pub fn new(progress: Progress) -> Self {
        Self {
            states: Arc::default(),
            progress,
        }
    }

    fn states(&self) -> MutexGuard<'_, Vec<SourceState>> {
        self.states.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `name` is also the source's folder in the bundle.
    pub fn open(&self, name: &str) -> SourceWriter {
        let name = bundle::confined(name);
        let mut states = self.states();
        states.push(SourceState {
            line: self.progress.line(&name),
            record: SourceRecord {
                name,
                ..SourceRecord::default()
            },
            items: BTreeMap::new(),
            finished: false,
        });
        SourceWriter {
            collector: self.clone(),
            at: states.len() - 1,
        }
    }

    /// Runs one source to its end. Returns whether it was read completely.
    pub async fn read(
        &self,
        name: &str,
        read: impl AsyncFnOnce(&SourceWriter) -> anyhow::Result<()>,
    ) -> bool {
        let source = self.open(name);
        source.show("connecting");
        let result = read(&source).await;
        let was_read = result.is_ok();
        source.finish(result);
        was_read
    }

    /// Everything collected. A source that is still running is recorded as unfinished.
    pub fn close(&self) -> (Vec<SourceRecord>, Vec<Item>) {
        let (mut sources, mut items) = (Vec::new(), BTreeMap::new());
        for state in self.states().iter_mut() {
            if !state.finished {
                state.record.error = Some("stopped before it finished".into());
            }
            std::mem::replace(&mut state.line, ProgressLine::Silent).clear();
            sources.push(state.record.clone());
            items.append(&mut state.items);
        }
        self.progress.clear();
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        (sources, items.into_values().collect())
    }
}

impl SourceState {
    fn bundle_path(&self, path: &str) -> String {
        bundle::confined(&format!("{}/{path}", self.record.name))
    }

    fn bytes(&self, path: &str) -> Option<&[u8]> {
        self.items.get(&self.bundle_path(path))?.content.bytes()
    }

    fn file_count(&self) -> String {
        let arrived = self.items.values().filter_map(|item| item.content.size());
        count(arrived.count(), "file")
    }
}

impl SourceWriter {
    fn with<T>(&self, change: impl FnOnce(&mut SourceState) -> T) -> T {
        change(&mut self.collector.states()[self.at])
    }

    pub fn show(&self, status: &str) {
        self.with(|state| state.line.show(status));
    }

    pub fn reached(&self, route: &str, host_key: Option<&str>) {
        self.with(|state| {
            state.record.route = Some(route.to_owned());
            if let Some(key) = host_key {
                state.record.host_key = Some(key.to_owned());
            }
            state.line.show(&format!("reading via {route}"));
        });
    }

    pub fn add(&self, path: &str, content: Content) {
        self.add_as(path, false, content);
    }

    /// A file that was collected is never replaced by a record that it is missing.
    pub fn add_as(&self, path: &str, managed: bool, content: Content) {
        self.with(|state| {
            if content.bytes().is_none() && state.bytes(path).is_some() {
                return;
            }
            let item = Item {
                path: state.bundle_path(path),
                source: state.record.name.clone(),
                managed,
                content,
            };
            state.items.insert(item.path.clone(), item);
            state.line.redraw(&state.file_count());
        });
    }

    pub fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.with(|state| state.bytes(path).map(<[u8]>::to_vec))
    }

    pub fn has_failures(&self) -> bool {
        let has_failed = |item: &Item| matches!(item.content, Content::Failed(_));
        self.with(|state| state.items.values().any(has_failed))
    }

    pub fn finish(self, result: anyhow::Result<()>) {
        self.with(|state| {
            let status = if result.is_ok() { "done" } else { "failed" };
            state
                .line
                .show(&format!("{status}, {}", state.file_count()));
            state.line.finish();
            state.record.error = result.err().map(|error| format!("{error:#}"));
            state.finished = true;
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_running_source_is_recorded_as_unfinished() {
        let collector = Collector::new(Progress::Silent);
        let (slow, quick) = (collector.open("a"), collector.open("b"));
        let bytes = b"kept".to_vec();
        slow.add("/etc/x", Content::of_bytes(bytes));
        slow.add("/etc/x", Content::Failed("cut".into()));
        quick.finish(Ok(()));
        let (sources, items) = collector.close();
        assert!(sources[0].error.is_some() && sources[1].error.is_none());
        assert_eq!(items[0].content.bytes(), Some(&b"kept"[..]));
    }
}
