//! What `gather` got from each source, and what it missed and why.

use std::collections::BTreeMap;

use super::text::{BOLD, Page, table};
use crate::bundle::{Manifest, SourceRecord};
use crate::words::{count, some_of};

pub fn receipt(manifest: &Manifest) -> String {
    let items = |source: &SourceRecord| {
        manifest.items.iter().filter(|item| item.source == source.name).collect::<Vec<_>>()
    };
    let row = |source: &SourceRecord| {
        let sizes: Vec<_> = items(source).iter().filter_map(|item| item.size).collect();
        let got = format!("{}, {} KiB", count(sizes.len(), "file"), sizes.iter().sum::<u64>().div_ceil(1024));
        vec![source.name.clone(), got, source.route.clone().unwrap_or_else(|| "not reached".into())]
    };
    let mut missed: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for source in &manifest.sources {
        let failed = items(source)
            .into_iter()
            .filter(|item| item.failed)
            .filter_map(|item| Some((item.absent.as_deref()?, &item.path)));
        for (reason, what) in
            source.error.as_deref().map(|error| (error, &source.name)).into_iter().chain(failed)
        {
            missed.entry(reason).or_default().push(what);
        }
    }
    let mut page = Page(table(&["SOURCE", "GOT", "HOW"], manifest.sources.iter().map(row)));
    if !missed.is_empty() {
        page.heading(BOLD, "Missed", "");
    }
    let mut missed: Vec<_> = missed.into_iter().collect();
    missed.sort_by_key(|(_, what)| what[0]);
    missed.iter().for_each(|(reason, what)| page.item("- ", &format!("{}: {reason}", some_of(what, 4))));
    page.0
}
