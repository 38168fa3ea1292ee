//! A run of text that knows which of its parts are names, so that each format can set them apart.

use std::fmt;

/// `"Run `oc get mc`.".into()` reads one of our own sentences, in which backticks quote code.
/// What comes from a host or a file goes through `Phrase::name` or `Phrase::words`, and keeps its backticks.
#[derive(Clone, Debug, Default)]
pub struct Phrase(Vec<Span>);

#[derive(Clone, Debug)]
pub struct Span {
    pub kind: SpanKind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SpanKind {
    Words,
    /// Code inside a sentence. Plain text shows it in backticks.
    Quoted,
    /// A name or a value. Plain text shows it bare.
    Name,
}

impl Span {
    pub fn is_code(&self) -> bool {
        self.kind != SpanKind::Words
    }
}

impl Phrase {
    pub fn name(text: impl ToString) -> Self {
        Self::default().and(SpanKind::Name, text.to_string())
    }

    pub fn words(text: impl ToString) -> Self {
        Self::default().and(SpanKind::Words, text.to_string())
    }

    /// "a, b and 3 more".
    pub fn names(names: &[impl AsRef<str>], most: usize) -> Self {
        let mut phrase = Self::default();
        for name in names.iter().take(most) {
            if !phrase.is_empty() {
                phrase = phrase.then(", ");
            }
            phrase = phrase.then(Self::name(name.as_ref()));
        }
        match names.len().saturating_sub(most) {
            0 => phrase,
            more => phrase.then(format!(" and {more} more")),
        }
    }

    /// Appends, with nothing in between.
    pub fn then(mut self, next: impl Into<Phrase>) -> Self {
        self.0.extend(next.into().0);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn spans(&self) -> &[Span] {
        &self.0
    }

    fn and(mut self, kind: SpanKind, text: String) -> Self {
        if !text.is_empty() {
            self.0.push(Span { kind, text });
        }
        self
    }
}

impl From<&str> for Phrase {
    fn from(sentence: &str) -> Self {
        // Backticks that do not pair up came with a name, and are not ours.
        if sentence.matches('`').count() % 2 == 1 || sentence.contains("``") {
            return Self::words(sentence);
        }
        let kinds = [SpanKind::Words, SpanKind::Quoted].into_iter().cycle();
        kinds
            .zip(sentence.split('`'))
            .fold(Self::default(), |phrase, (kind, piece)| {
                phrase.and(kind, piece.to_owned())
            })
    }
}

impl From<&String> for Phrase {
    fn from(sentence: &String) -> Self {
        sentence.as_str().into()
    }
}

impl From<String> for Phrase {
    fn from(sentence: String) -> Self {
        sentence.as_str().into()
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|span| match span.kind {
            SpanKind::Quoted => write!(out, "`{}`", span.text),
            SpanKind::Words | SpanKind::Name => out.write_str(&span.text),
        })
    }
}
