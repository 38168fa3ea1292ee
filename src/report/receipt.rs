//! What `gather` got from each source, and what it missed and why.

use std::collections::BTreeMap;

use super::text::{BOLD, Page, table};
use crate::bundle::{Bundle, Content, SourceRecord};
use crate::words::{count, some_of};

pub fn receipt(bundle: &Bundle) -> String {
    let items = |source: &SourceRecord| {
        bundle
            .items
            .iter()
            .filter(|item| item.source == source.name)
            .collect::<Vec<_>>()
    };
    let row = |source: &SourceRecord| {
        let sizes: Vec<_> = items(source)
            .iter()
            .filter_map(|item| item.content.bytes())
            .map(<[u8]>::len)
            .collect();
        let got = format!(
            "{}, {} KiB",
            count(sizes.len(), "file"),
            sizes.iter().sum::<usize>().div_ceil(1024)
        );
        vec![
            source.name.clone(),
            got,
            source.route.clone().unwrap_or_else(|| "not reached".into()),
        ]
    };
    let mut missed: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for source in &bundle.sources {
        let failed = items(source)
            .into_iter()
            .filter_map(|item| match &item.content {
                Content::Failed(reason) => Some((reason.as_str(), &item.path)),
                _ => None,
            });
        for (reason, what) in source
            .error
            .as_deref()
            .map(|error| (error, &source.name))
            .into_iter()
            .chain(failed)
        {
            missed.entry(reason).or_default().push(what);
        }
    }
    let mut page = Page(table(
        &["SOURCE", "GOT", "HOW"],
        bundle.sources.iter().map(row),
    ));
    if !missed.is_empty() {
        page.heading(BOLD, "Missed", "");
    }
    let mut missed: Vec<_> = missed.into_iter().collect();
    missed.sort_by_key(|(_, what)| what[0]);
    missed
        .iter()
        .for_each(|(reason, what)| page.item("- ", &format!("{}: {reason}", some_of(what, 4))));
    page.0
}
