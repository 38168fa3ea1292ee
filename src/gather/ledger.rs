//! What has arrived so far, and a progress line for each source.

use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};

use crate::bundle::{self, Content, Item, SourceRecord};
use crate::words::{count, visible};

#[derive(Clone, Default)]
pub struct Ledger {
    accounts: Arc<Mutex<Vec<Account>>>,
    bars: MultiProgress,
}

struct Account {
    record: SourceRecord,
    items: Vec<Item>,
    bar: ProgressBar,
}

/// One host or API, to which items are added as they arrive.
pub struct Source {
    ledger: Ledger,
    at: usize,
}

impl Ledger {
    fn accounts(&self) -> MutexGuard<'_, Vec<Account>> {
        self.accounts.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `name` is also the source's folder in the bundle.
    pub fn open(&self, name: &str) -> Source {
        let name = bundle::confined(name);
        let style = ProgressStyle::with_template("{spinner} {prefix:24} {wide_msg}")
            .expect("a built-in template");
        let bar = self.bars.add(
            ProgressBar::new_spinner()
                .with_style(style)
                .with_prefix(visible(&name).into_owned()),
        );
        bar.enable_steady_tick(Duration::from_millis(120));
        let mut accounts = self.accounts();
        accounts.push(Account {
            record: SourceRecord {
                name,
                ..SourceRecord::default()
            },
            items: Vec::new(),
            bar,
        });
        Source {
            ledger: self.clone(),
            at: accounts.len() - 1,
        }
    }

    /// All that has arrived. A source that is still at work is recorded as unfinished.
    pub fn close(&self) -> (Vec<SourceRecord>, Vec<Item>) {
        let (mut sources, mut items) = (Vec::new(), Vec::new());
        for account in self.accounts().iter_mut() {
            if !account.bar.is_finished() {
                account
                    .record
                    .error
                    .get_or_insert_with(|| "stopped before it was done".into());
            }
            account.bar.finish_and_clear();
            sources.push(account.record.clone());
            items.append(&mut account.items);
        }
        // The terminal is about to get the summary, whether or not it could be cleared.
        let _ = self.bars.clear();
        sources.sort_by(|a, b| a.name.cmp(&b.name));
        items.sort_by(|a, b| a.path.cmp(&b.path));
        (sources, items)
    }
}

impl Account {
    /// What is said here is ours. An error may quote a host, and is shown only once it has been redacted.
    fn say(&self, status: &str) {
        self.bar.set_message(visible(status).into_owned());
        if self.bar.is_hidden() {
            // Progress is not worth failing for.
            let _ = writeln!(
                std::io::stderr(),
                "{}: {}",
                visible(&self.record.name),
                visible(status)
            );
        }
    }

    fn tally(&self) -> String {
        let arrived = self
            .items
            .iter()
            .filter_map(|item| item.content.bytes())
            .count();
        count(arrived, "file")
    }
}

impl Source {
    fn with<T>(&self, change: impl FnOnce(&mut Account) -> T) -> T {
        change(&mut self.ledger.accounts()[self.at])
    }

    pub fn say(&self, status: &str) {
        self.with(|account| account.say(status));
    }

    pub fn reached(&self, route: &str, host_key: Option<&str>) {
        self.with(|account| {
            account.record.route = Some(route.to_owned());
            account.record.host_key = host_key
                .map(str::to_owned)
                .or(account.record.host_key.take());
            account.say(&format!("reading, by {route}"));
        });
    }

    pub fn add(&self, path: &str, content: Content) {
        self.add_as(path, false, content);
    }

    /// What has arrived is never replaced by word of its absence.
    pub fn add_as(&self, path: &str, managed: bool, content: Content) {
        self.with(|account| {
            let source = account.record.name.clone();
            let item = Item {
                path: bundle::confined(&format!("{source}/{path}")),
                source,
                managed,
                content,
            };
            match account
                .items
                .iter_mut()
                .find(|known| known.path == item.path)
            {
                Some(known)
                    if known.content.bytes().is_some() && item.content.bytes().is_none() => {}
                Some(known) => *known = item,
                None => account.items.push(item),
            }
            account.bar.set_message(account.tally());
        });
    }

    pub fn bytes(&self, path: &str) -> Option<Vec<u8>> {
        self.with(|account| {
            let path = bundle::confined(&format!("{}/{path}", account.record.name));
            Some(
                account
                    .items
                    .iter()
                    .find(|item| item.path == path)?
                    .content
                    .bytes()?
                    .to_vec(),
            )
        })
    }

    pub fn has_failures(&self) -> bool {
        self.with(|account| {
            account
                .items
                .iter()
                .any(|item| matches!(item.content, Content::Failed(_)))
        })
    }

    pub fn finish(self, result: anyhow::Result<()>) {
        self.with(|account| {
            account.say(&format!(
                "{}, {}",
                if result.is_ok() { "done" } else { "failed" },
                account.tally()
            ));
            account.record.error = result.err().map(|error| format!("{error:#}"));
            account.bar.finish();
        });
    }
}
