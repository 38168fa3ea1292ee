//! What has arrived so far, from each source.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::progress::{Line, Progress};
use crate::bundle::{self, Content, Item, SourceRecord};
use common::words::count;

#[derive(Clone)]
pub struct Ledger {
    accounts: Arc<Mutex<Vec<Account>>>,
    progress: Progress,
}

struct Account {
    record: SourceRecord,
    /// By their paths in the bundle.
    items: BTreeMap<String, Item>,
    finished: bool,
    line: Line,
}

/// One host or API, to which items are added as they arrive.
pub struct Source {
    ledger: Ledger,
    at: usize,
}

impl Ledger {
    pub fn new(progress: Progress) -> Self {
        Self {
            accounts: Arc::default(),
            progress,
        }
    }

    fn accounts(&self) -> MutexGuard<'_, Vec<Account>> {
        self.accounts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `name` is also the source's folder in the bundle.
    pub fn open(&self, name: &str) -> Source {
        let name = bundle::confined(name);
        let mut accounts = self.accounts();
        accounts.push(Account {
            line: self.progress.line(&name),
            record: SourceRecord {
                name,
                ..SourceRecord::default()
            },
            items: BTreeMap::new(),
            finished: false,
        });
        Source {
            ledger: self.clone(),
            at: accounts.len() - 1,
        }
    }

    /// All that has arrived. A source that is still at work is recorded as unfinished.
    pub fn close(&self) -> (Vec<SourceRecord>, Vec<Item>) {
        let (mut sources, mut items) = (Vec::new(), BTreeMap::new());
        for account in self.accounts().iter_mut() {
            if !account.finished {
                account.record.error = Some("stopped before it was done".into());
            }
            std::mem::replace(&mut account.line, Line::Silent).clear();
            sources.push(account.record.clone());
            items.append(&mut account.items);
        }
        self.progress.clear();
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        (sources, items.into_values().collect())
    }
}

impl Account {
    fn place_of(&self, path: &str) -> String {
        bundle::confined(&format!("{}/{path}", self.record.name))
    }

    fn bytes(&self, path: &str) -> Option<&[u8]> {
        self.items.get(&self.place_of(path))?.content.bytes()
    }

    fn tally(&self) -> String {
        let arrived = self.items.values().filter_map(|item| item.content.size());
        count(arrived.count(), "file")
    }
}

impl Source {
    fn with<T>(&self, change: impl FnOnce(&mut Account) -> T) -> T {
        change(&mut self.ledger.accounts()[self.at])
    }

    pub fn say(&self, status: &str) {
        self.with(|account| account.line.say(status));
    }

    pub fn reached(&self, route: &str, host_key: Option<&str>) {
        self.with(|account| {
            account.record.route = Some(route.to_owned());
            if let Some(key) = host_key {
                account.record.host_key = Some(key.to_owned());
            }
            account.line.say(&format!("reading, by {route}"));
        });
    }

    pub fn add(&self, path: &str, content: Content) {
        self.add_as(path, false, content);
    }

    /// What has arrived is never replaced by word of its absence.
    pub fn add_as(&self, path: &str, managed: bool, content: Content) {
        self.with(|account| {
            if content.bytes().is_none() && account.bytes(path).is_some() {
                return;
            }
            let item = Item {
                path: account.place_of(path),
                source: account.record.name.clone(),
                managed,
                content,
            };
            account.items.insert(item.path.clone(), item);
            account.line.redraw(&account.tally());
        });
    }

    pub fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.with(|account| account.bytes(path).map(<[u8]>::to_vec))
    }

    pub fn has_failures(&self) -> bool {
        let has_failed = |item: &Item| matches!(item.content, Content::Failed(_));
        self.with(|account| account.items.values().any(has_failed))
    }

    pub fn finish(self, result: anyhow::Result<()>) {
        self.with(|account| {
            let outcome = if result.is_ok() { "done" } else { "failed" };
            account.line.say(&format!("{outcome}, {}", account.tally()));
            account.line.finish();
            account.record.error = result.err().map(|error| format!("{error:#}"));
            account.finished = true;
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_source_still_at_work_is_recorded_as_unfinished() {
        let ledger = Ledger::new(Progress::Silent);
        let (slow, quick) = (ledger.open("a"), ledger.open("b"));
        let bytes = b"kept".to_vec();
        slow.add("/etc/x", Content::File { bytes, mode: None });
        slow.add("/etc/x", Content::Failed("cut".into()));
        quick.finish(Ok(()));
        let (sources, items) = ledger.close();
        assert!(sources[0].error.is_some() && sources[1].error.is_none());
        assert_eq!(items[0].content.bytes(), Some(&b"kept"[..]));
    }
}
