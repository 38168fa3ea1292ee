//! Turns drafts into text that may be shown.
//!
//! `preflight` and `preview` must judge the clear objects, because redaction changes names, sizes and validity. So all
//! their messages are drafts, and a [`Wording`] is the only way from a draft into a report.

use std::cell::LazyCell;
use std::collections::HashSet;

use itertools::Itertools;
use serde_json::json;

use super::Redactor;
use super::evidence::Redacted;
use crate::finding::{Finding, Severity};
use common::json::Json;
use mco::draft::{Draft, Piece, ToDraft};

const HIDDEN: &str = "[hidden, because it may show a secret]";

/// A finding that is not redacted yet.
#[derive(Clone)]
pub struct DraftFinding {
    pub severity: Severity,
    pub check: &'static str,
    pub subject: Draft,
    pub summary: Draft,
    pub remedy: Draft,
    pub file: Option<String>,
}

impl DraftFinding {
    pub fn new(
        severity: Severity,
        check: &'static str,
        subject: impl ToDraft,
        summary: impl Into<Draft>,
        remedy: impl Into<Draft>,
    ) -> Self {
        Self {
            severity,
            check,
            subject: subject.to_draft(),
            summary: summary.into(),
            remedy: remedy.into(),
            file: None,
        }
    }

    pub fn with_file(self, file: Option<String>) -> Self {
        Self { file, ..self }
    }

    pub fn drafts(self) -> [Draft; 3] {
        [self.subject, self.summary, self.remedy]
    }
}

type Texts = HashSet<String>;

pub struct Wording<'a> {
    redactor: &'a Redactor,
    /// The derived texts that the redacted input gives.
    safe: LazyCell<Texts, Box<dyn FnOnce() -> Texts + 'a>>,
}

impl<T> Redacted<T> {
    /// `judge` repeats the command's work on the redacted input, and gives all its drafts. It runs only if a draft has
    /// a derived piece.
    pub fn wording<'a>(&'a self, judge: impl FnOnce(&T) -> Vec<Draft> + 'a) -> Wording<'a> {
        let derived = |piece: &Piece| match piece {
            Piece::Derived(text) => Some(text.clone()),
            _ => None,
        };
        let safe = move || -> Texts {
            let drafts = judge(self);
            drafts
                .iter()
                .flat_map(Draft::pieces)
                .filter_map(derived)
                .collect()
        };
        Wording {
            redactor: self.redactor(),
            safe: LazyCell::new(Box::new(safe)),
        }
    }
}

impl Wording<'_> {
    pub fn text(&self, draft: &Draft) -> String {
        let show = |piece: &Piece| match piece {
            Piece::Fixed(words) => words.to_string(),
            Piece::Quoted(value) => self.value(value),
            Piece::Path(path) => self.path(path),
            Piece::Field(path) => self
                .value(path)
                .split('.')
                .map(|key| self.value(key))
                .join("."),
            Piece::Derived(text) => {
                let safe = self
                    .safe
                    .get(text)
                    .or_else(|| self.safe.get(&self.redactor.text(text)));
                safe.map_or(HIDDEN, String::as_str).to_owned()
            }
        };
        draft.pieces().iter().map(show).collect()
    }

    pub fn finding(&self, draft: &DraftFinding) -> Finding {
        let [subject, summary, remedy] =
            [&draft.subject, &draft.summary, &draft.remedy].map(|it| self.text(it));
        let file = draft.file.as_ref().map(|file| self.path(file));
        Finding::new(draft.severity, draft.check, subject, summary, remedy).with_file(file)
    }

    /// The name of a temporary folder looks random. So a folder is redacted only if it has a secret of the input.
    fn path(&self, path: &str) -> String {
        let has_secret = self.redactor.known_in(path.as_bytes()).next().is_some();
        match path.rsplit_once('/') {
            Some((folder, name)) if !has_secret => format!("{folder}/{}", self.value(name)),
            _ => self.value(path),
        }
    }

    /// A string as it is in a redacted object.
    fn value(&self, value: &str) -> String {
        let mut object = json!({"name": value});
        self.redactor.value(&mut object);
        object.text("name").to_owned()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::redact::{Redactable, Secrecy};
    use mco::data_url;
    use mco::draft::{draft, path, quote};

    const PASSWORD: &str = "FAKE-pass/word+of=the proxy";

    struct Settings(Value);

    impl Redactable for Settings {
        fn redact(&mut self, redactor: &Redactor) {
            redactor.value(&mut self.0);
        }
    }

    fn redacted() -> (Settings, Redacted<Settings>) {
        let clear = json!({"user": "Alice", "password": PASSWORD});
        let redacted = Redacted::new(Settings(clear.clone()), &[&clear], Secrecy::Usual);
        (Settings(clear), redacted.unwrap())
    }

    #[test]
    fn a_derived_text_is_shown_only_if_the_redacted_input_gives_it_too() {
        let (clear, redacted) = redacted();
        let changes: [fn(&str) -> String; 4] = [
            |text| text.chars().take(12).collect(),
            |text| text.to_lowercase(),
            |text| data_url::escape(&text.as_bytes()[1..]),
            |text| data_url::to_base64(text.as_bytes()),
        ];
        for change in changes {
            let judge = |settings: &Settings| {
                let changed = |key| Draft::from(change(settings.0.text(key)));
                vec![draft!("{}: {}", changed("user"), changed("password"))]
            };
            let shown = redacted.wording(judge).text(&judge(&clear)[0]);
            assert_eq!(shown, format!("{}: {HIDDEN}", change("Alice")));
        }
    }

    #[test]
    fn a_folder_is_redacted_only_for_a_known_secret() {
        let (_, redacted) = redacted();
        let wording = redacted.wording(|_| unreachable!());
        let temporary = "/tmp/tmp.Xk3j9aQ2Lm/a.yaml";
        assert_eq!(wording.text(&path(temporary)), temporary);
        assert!(
            !wording
                .text(&path(format!("/{PASSWORD}/a.yaml")))
                .contains("FAKE")
        );
    }

    #[test]
    fn a_quoted_secret_becomes_its_marker_without_a_second_run() {
        let (_, redacted) = redacted();
        let wording = redacted.wording(|_| unreachable!());
        let shown = wording.text(&draft!("{} has {}", quote("Alice"), quote(PASSWORD)));
        assert_eq!(shown, format!("Alice has {}", redacted.0.text("password")));
    }
}
