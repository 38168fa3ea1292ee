//! Entry points for `tests/fuzz`. They exist only in a fuzzer's build.

use crate::diagnose;
use crate::intake;
use crate::preflight;
use crate::redact::{Redactor, Secrecy};
use crate::report::{self, Format};
use gather::bundle::{Bundle, Content, Item};
use gather::install_dir::File;
use mco::release::Release;

/// Reads `data` as files, separated by lines of `====`. Each has its path on one line, and then its bytes.
pub fn diff(data: &[u8]) {
    let item = |file: &[u8]| {
        let (path, bytes) = file.split_at(memchr::memchr(b'\n', file)?);
        let content = Content::File {
            bytes: bytes[1..].to_vec(),
            mode: Some(0o644),
        };
        Some(Item {
            path: String::from_utf8_lossy(path).into_owned(),
            source: String::new(),
            managed: false,
            content,
        })
    };
    let items = regex::bytes::regex!("\n====\n")
        .split(data)
        .filter_map(item)
        .collect();
    let bundle = Bundle {
        created: jiff::Timestamp::UNIX_EPOCH,
        redacted: false,
        sources: Vec::new(),
        items,
        converted: None,
    };
    as_manifests(&bundle);
    let mut evidence = intake::read_bundle(&bundle).expect("a bundle in memory can be read");
    diagnose::recover(&mut evidence, &[], &|_| None);
    let [evidence] = crate::redact::hide([evidence], Default::default()).expect("there is a key");
    let diagnosis = diagnose::diagnose(&evidence, None).expect("no pool was named");
    for format in [
        Format::Text,
        Format::Json,
        Format::Markdown,
        Format::Html,
        Format::Junit,
    ] {
        report::render(&diagnosis, format).expect("every diagnosis can be written");
    }
}

/// `preflight` and `preview` have a reader of their own, which is as strict as Kubernetes.
fn as_manifests(bundle: &Bundle) {
    let manifest = |(number, item): (usize, &Item)| match &item.content {
        Content::File { bytes, .. } => Some(File {
            path: format!("openshift/{number}.yaml"),
            bytes: bytes.clone(),
        }),
        _ => None,
    };
    let files: Vec<_> = bundle
        .items
        .iter()
        .enumerate()
        .filter_map(manifest)
        .collect();
    preflight::judge(&files, Release::NEWEST);
}

pub fn redact(data: &[u8]) {
    for path in ["a.log", "bootstrapconfigdiff"] {
        let survey = |redactor: &Redactor| drop(redactor.file(path, data));
        let redactor = Redactor::surveying(Secrecy::Usual, survey).expect("there is a key");
        redactor.file(path, data);
        redactor.contents(path, Some(0o600), data);
    }
}
