//! What `gather` got from each source, and what it missed and why.

use std::collections::BTreeMap;

use super::formats::text;
use super::outline::{Block, Section};
use super::phrase::Phrase;
use common::words::{count, some_of};
use gather::bundle::{Bundle, Content, SourceRecord};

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
            .filter_map(|item| item.content.size())
            .collect();
        let got = format!(
            "{}, {} KiB",
            count(sizes.len(), "file"),
            sizes.iter().sum::<usize>().div_ceil(1024)
        );
        vec![
            Phrase::name(&source.name),
            got.into(),
            Phrase::words(source.route.as_deref().unwrap_or("not reached")),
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
    let mut missed: Vec<_> = missed.into_iter().collect();
    missed.sort_by_key(|(_, what)| what[0]);
    let missed = missed
        .iter()
        .map(|(reason, what)| format!("{}: {reason}", some_of(what, 4)));
    let got = Block::table(&["source", "got", "how"], bundle.sources.iter().map(row));
    let sections = [
        Section::new("Gathered").with(got),
        Section::new("Missed").with(Block::list(missed)),
    ];
    let sections: Vec<_> = sections
        .into_iter()
        .filter_map(Section::unless_empty)
        .collect();
    text::sections(&sections)
}
