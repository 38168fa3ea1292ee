//! The documents of a manifest, as Kubernetes' YAML readers see them.
//!
//! Unlike the rest of bootdrift this forgives nothing, a prompt above the text or UTF-16 included: the programs
//! that install do not.

use regex::regex;
use serde_json::Value;

use crate::document;
use crate::json::Json;

#[derive(Clone, Default)]
pub struct Documents {
    /// Empty ones too, as null.
    pub all: Vec<Value>,
    /// Why the text cannot be read beyond `all`.
    pub unreadable: Option<Unreadable>,
    /// It starts with a brace and is YAML but not JSON.
    pub is_loose_json: bool,
    /// A document has `kind` twice, as when two files are joined without `---`.
    pub is_run_together: bool,
}

#[derive(Clone)]
pub struct Unreadable {
    /// A clause.
    pub why: String,
    pub remedy: &'static str,
    /// The limit is bootdrift's. The real readers may well go on.
    pub is_past_our_limit: bool,
}

impl Documents {
    pub fn of(bytes: &[u8]) -> Self {
        let mut documents = Self::default();
        let Ok(text) = std::str::from_utf8(bytes) else {
            documents.stop("it is not UTF-8".to_owned(), "Save it as UTF-8.");
            return documents;
        };
        if text.trim_start().starts_with('{') {
            let is_json = document::is_json(text) && !text.contains("\n---");
            if is_json && let Ok(all) = document::parse(text) {
                documents.all = all;
                return documents;
            }
            documents.is_loose_json = true;
        }
        documents.read_yaml(text.trim_start_matches('\u{feff}'));
        documents
    }

    /// Kubernetes cuts the text at every line that starts with `---`, and parses each piece by itself.
    fn read_yaml(&mut self, text: &str) {
        let mut start = 0;
        for separator in regex!(r"(?m)^---(.*)").captures_iter(text) {
            let whole = separator.get_match();
            let is_preamble =
                start == 0 && regex!(r"\A(\s|#.*)*\z").is_match(&text[..whole.start()]);
            if !is_preamble && !self.read_piece(text, start..whole.start()) {
                return;
            }
            let rest = separator[1].trim();
            if !rest.is_empty() && !rest.starts_with('#') {
                let line = text[..whole.start()].matches('\n').count() + 1;
                let why = format!("line {line} starts with `---` and goes on");
                return self.stop(
                    why,
                    "Leave `---` alone on its line, or indent the line if it is part of a value.",
                );
            }
            start = whole.end();
        }
        self.read_piece(text, start..text.len());
    }

    fn read_piece(&mut self, text: &str, piece: std::ops::Range<usize>) -> bool {
        let (above, piece) = (&text[..piece.start], &text[piece]);
        // The comment keeps a piece that starts with a brace from being taken for JSON.
        match document::parse(&format!("#\n{piece}")) {
            Ok(parsed) => {
                self.is_run_together |= regex!(r"(?m)^kind:").find_iter(piece).count() > 1;
                self.all.push(parsed.into_iter().next().unwrap_or_default());
                true
            }
            Err(error) => {
                let lines_above = above.matches('\n').count();
                let renumber = |found: &regex::Captures| {
                    let line: usize = found[1].parse().unwrap_or(1);
                    format!("line {}", (line + lines_above).saturating_sub(1).max(1))
                };
                let why = regex!(r"line ([0-9]+)")
                    .replace_all(&error.to_string(), renumber)
                    .into_owned();
                self.stop(
                    why,
                    "Mend the syntax. The file must hold the manifest and nothing else.",
                );
                false
            }
        }
    }

    fn stop(&mut self, why: String, remedy: &'static str) {
        self.unreadable = Some(Unreadable {
            is_past_our_limit: why.starts_with("past a limit"),
            why,
            remedy,
        });
    }

    /// The documents that are not empty, with their numbers.
    pub fn objects(&self) -> impl Iterator<Item = (usize, &Value)> {
        self.all
            .iter()
            .enumerate()
            .filter(|(_, object)| !object.is_null())
    }
}

/// "MachineConfig/99-master-chrony".
pub fn title(object: &Value) -> String {
    match (object.text("kind"), object.text("metadata.name")) {
        (kind, "") => format!("this {kind}"),
        ("", name) => name.to_owned(),
        (kind, name) => format!("{kind}/{name}"),
    }
}

/// Whether it is a source for Butane, which has to be translated into a MachineConfig.
pub fn is_butane(object: &Value) -> bool {
    object["variant"].is_string() && object["kind"].is_null()
}
