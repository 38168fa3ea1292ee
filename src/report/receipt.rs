//! What `gather` collected from each source, and what it could not collect and why.

use std::collections::BTreeMap;

use super::formats::text;
use super::outline::{Block, Section};
use super::phrase::Phrase;
use common::words::{count, some_of};
use gather::bundle::{Bundle, Content, SourceRecord};

pub fn receipt<'a>(bundle: &'a Bundle) -> String {
    let items =
        |source: &'a SourceRecord| bundle.items.iter().filter(|it| it.source == source.name);
    let row = |source| {
        let sizes: Vec<_> = items(source).filter_map(|it| it.content.size()).collect();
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
        if let Some(error) = &source.error {
            missed.entry(error).or_default().push(&source.name);
        }
        for item in items(source) {
            if let Content::Failed(reason) = &item.content {
                missed.entry(reason).or_default().push(&item.path);
            }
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
    let sections = sections.into_iter().filter_map(Section::unless_empty);
    text::sections(&sections.collect::<Vec<_>>())
}
