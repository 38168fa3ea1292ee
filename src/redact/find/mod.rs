//! Finds the secrets in a text. Each file here has the rules for one kind of secret.
//!
//! One search for keywords starts the rules that depend on context. One pass over the words finds the random ones.
//! Every rule reads a limited length or consumes what it reads, so the time is linear in the text.

mod author;
mod code;
mod commands;
mod escapes;
mod extent;
mod groups;
mod logins;
pub mod names;
mod pairs;
mod passwords;
mod piped;
mod public;
mod random_words;
mod randomness;
mod sentences;
mod settings;
mod shapes;
mod tables;
mod urls;
pub mod values;

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

pub use author::Author;
pub use pairs::{is_name_label, is_value_label};
pub use public::is_identifier_name;
pub use random_words::is_unexplained_hex;

use super::Redactor;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum SpanKind {
    Secret,
    /// To be opened, and redacted inside.
    DataUrl,
}

pub struct ScanResult {
    /// Sorted, without overlaps.
    pub spans: Vec<(Range<usize>, SpanKind)>,
    /// The text contains base64 or a data URL, so a plain search does not see everything.
    pub has_encodings: bool,
}

#[derive(Clone, Copy)]
enum Keyword {
    Name,
    At,
    Dollar,
    Armor,
    DataUrl,
    TokenPrefix,
    Program,
    ShortFlag,
    Reader,
    KeyType,
    DatabasePort,
    ServerPort,
    User,
    Admin,
    Hook,
    UnitInput,
}

static KEYWORDS: LazyLock<(AhoCorasick, Vec<Keyword>)> = LazyLock::new(|| {
    let mut keywords = vec![
        ("@", Keyword::At),
        ("$", Keyword::Dollar),
        ("-----BEGIN ", Keyword::Armor),
        ("data:", Keyword::DataUrl),
        (" -p ", Keyword::ShortFlag),
        (" -w ", Keyword::ShortFlag),
        ("admin:", Keyword::Admin),
        ("hook", Keyword::Hook),
        ("StandardInputText=", Keyword::UnitInput),
    ];
    keywords.extend(names::KEYWORDS.map(|word| (word, Keyword::Name)));
    keywords.extend(shapes::TOKEN_PREFIXES.map(|word| (word, Keyword::TokenPrefix)));
    keywords.extend(commands::programs().map(|word| (word, Keyword::Program)));
    keywords.extend(piped::READERS.map(|word| (word, Keyword::Reader)));
    keywords.extend(tables::KEY_TYPES.map(|word| (word, Keyword::KeyType)));
    keywords.extend(tables::DATABASE_PORTS.map(|word| (word, Keyword::DatabasePort)));
    keywords.extend(tables::SERVER_PORTS.map(|word| (word, Keyword::ServerPort)));
    keywords.extend(logins::KEYWORDS.map(|word| (word, Keyword::User)));
    let search = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(keywords.iter().map(|(word, _)| word))
        .expect("the built-in words are few");
    (
        search,
        keywords.into_iter().map(|(_, keyword)| keyword).collect(),
    )
});

struct Scan<'a> {
    redactor: &'a Redactor,
    text: &'a [u8],
    author: Author,
    /// How many encodings are around this text.
    depth: usize,
    /// The text is a line without its escapes, in which a quote may end the string that held it.
    unescaped: bool,
    spans: Vec<(Range<usize>, SpanKind)>,
    /// How many of the first `spans` were found by keywords. These are sorted.
    by_keyword: usize,
    /// Data URLs and PEM blocks, sorted. The other rules skip them.
    blocks: Vec<Range<usize>>,
    /// Keywords before this offset are inside something that is already handled.
    done: usize,
    triple_quotes: Vec<usize>,
    has_encodings: bool,
}

pub fn secrets(redactor: &Redactor, text: &[u8], author: Author, depth: usize) -> ScanResult {
    Scan::new(redactor, text, author, depth).run()
}

impl<'a> Scan<'a> {
    fn new(redactor: &'a Redactor, text: &'a [u8], author: Author, depth: usize) -> Self {
        Self {
            redactor,
            text,
            author,
            depth,
            unescaped: false,
            spans: Vec::new(),
            by_keyword: 0,
            blocks: Vec::new(),
            done: 0,
            triple_quotes: code::triple_quotes(text, author),
            has_encodings: false,
        }
    }

    fn run(mut self) -> ScanResult {
        self.follow_keywords();
        self.spans = merged(std::mem::take(&mut self.spans));
        self.by_keyword = self.spans.len();
        let mut start = 0;
        let end = self.text.len()..self.text.len();
        for block in std::mem::take(&mut self.blocks).into_iter().chain([end]) {
            self.between_blocks(start..block.start);
            start = block.end;
        }
        ScanResult {
            spans: merged(self.spans),
            has_encodings: self.has_encodings,
        }
    }

    fn follow_keywords(&mut self) {
        let (search, keywords) = &*KEYWORDS;
        let mut name_end = 0;
        for hit in search.find_overlapping_iter(self.text) {
            let at = hit.start();
            if at < self.done {
                continue;
            }
            match keywords[hit.pattern()] {
                Keyword::Name if at < name_end => {}
                Keyword::Name => name_end = self.setting(at),
                Keyword::At => self.credentials_before(at),
                Keyword::Dollar => self.password_hash(at),
                Keyword::Armor => self.armor(hit.range()),
                Keyword::DataUrl => self.data_url(at),
                Keyword::TokenPrefix => self.prefixed_token(hit.range()),
                Keyword::Program => self.command(hit.range()),
                Keyword::ShortFlag => self.short_flag(hit.end()),
                Keyword::Reader => self.reader(hit.range()),
                Keyword::KeyType => self.numbered_key(hit.range()),
                Keyword::Admin => self.user_and_password(at),
                Keyword::Hook => self.webhook(at),
                Keyword::UnitInput => self.unit_input(hit.range()),
                Keyword::User => self.login(hit.range()),
                Keyword::ServerPort => self.server_login(hit.range()),
                Keyword::DatabasePort => self.database_login(hit.range()),
            }
        }
    }

    fn between_blocks(&mut self, range: Range<usize>) {
        for known in self.redactor.known_in(&self.text[range.clone()]) {
            let known = range.start + known.start..range.start + known.end;
            if !self.is_name_in_program(&known) {
                self.hide(known);
            }
        }
        if self.author == Author::Binary {
            return;
        }
        let mut start = range.start;
        while let Some(line) = escapes::next_line(self.text, start..range.end) {
            self.words(start..line.start);
            start = line.end;
            self.escaped_line(line);
        }
        self.words(start..range.end);
    }

    /// Hides a secret that its context or shape identifies. It is then searched for everywhere else too.
    fn secret(&mut self, range: Range<usize>) {
        self.redactor.learn(&self.text[range.clone()]);
        self.hide(range);
    }

    /// Like `secret`, unless it is a variable, a path or the like.
    fn secret_unless_harmless(&mut self, range: Range<usize>) {
        if !self.is_harmless(&range) {
            self.secret(range);
        }
    }

    fn is_harmless(&self, range: &Range<usize>) -> bool {
        values::is_harmless(&self.text[range.clone()]) || self.is_code_in_place_of_a_secret(range)
    }

    fn hide(&mut self, range: Range<usize>) {
        if !range.is_empty() {
            self.spans.push((range, SpanKind::Secret));
        }
    }

    /// Whether a keyword has already shown which part of `range` is secret.
    fn is_explained(&self, range: Range<usize>) -> bool {
        let by_keyword = &self.spans[..self.by_keyword];
        let next = by_keyword.partition_point(|(span, _)| span.end <= range.start);
        by_keyword
            .get(next)
            .is_some_and(|(span, _)| span.start < range.end)
    }

    fn block(&mut self, range: Range<usize>) {
        self.done = range.end;
        self.blocks.push(range);
    }

    /// The byte at `at`, or a line end outside the text.
    fn byte(&self, at: usize) -> u8 {
        *self.text.get(at).unwrap_or(&b'\n')
    }

    fn byte_before(&self, at: usize) -> u8 {
        self.byte(at.wrapping_sub(1))
    }

    fn rest(&self, at: usize) -> &'a [u8] {
        &self.text[at.min(self.text.len())..]
    }

    /// The end of the run of `wanted` bytes that starts at `at`.
    fn skip(&self, at: usize, wanted: impl Fn(u8) -> bool) -> usize {
        self.skip_within(at, usize::MAX, wanted)
    }

    fn skip_within(&self, at: usize, most: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let limit = self.text.len().min(at.saturating_add(most));
        let mut end = at.min(limit);
        while end < limit && wanted(self.text[end]) {
            end += 1;
        }
        end
    }

    /// The start of the run of at most `most` `wanted` bytes that ends at `at`.
    fn skip_back(&self, at: usize, most: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let mut start = at;
        while start > at.saturating_sub(most) && wanted(self.text[start - 1]) {
            start -= 1;
        }
        start
    }

    /// The parts of `range` between separators that have at least `shortest` bytes.
    fn pieces(
        &self,
        range: Range<usize>,
        shortest: usize,
        is_separator: fn(u8) -> bool,
    ) -> Vec<Range<usize>> {
        let (mut pieces, mut start) = (Vec::new(), range.start);
        while start + shortest <= range.end {
            let end = self.skip_within(start, range.end - start, |byte| !is_separator(byte));
            if end - start >= shortest {
                pieces.push(start..end);
            }
            start = end + 1;
        }
        pieces
    }

    /// The text before `at` on its line, up to 256 bytes.
    fn line_before(&self, at: usize) -> &'a [u8] {
        let near = &self.text[at.saturating_sub(256)..at];
        &near[memchr::memrchr2(b'\n', 0, near).map_or(0, |end| end + 1)..]
    }

    fn line_end(&self, at: usize) -> usize {
        let rest = self.rest(at);
        self.text.len() - rest.len() + memchr::memchr3(b'\n', b'\r', 0, rest).unwrap_or(rest.len())
    }
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn is_quote(byte: u8) -> bool {
    byte == b'"' || byte == b'\''
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r' | 0)
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

fn is_name_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

/// In a list of words separated by spaces: the rest of the list from each word that starts with `first`.
fn words_from(list: &str, first: u8) -> impl Iterator<Item = &[u8]> {
    let list = list.as_bytes();
    let starts = memchr::memchr_iter(first, list).filter(|at| *at == 0 || list[at - 1] == b' ');
    starts.map(|at| &list[at..])
}

/// Whether `word`, in any case, is in a list of lower-case words.
pub fn is_among(word: &[u8], list: &str) -> bool {
    let Some(first) = word.first() else {
        return false;
    };
    words_from(list, first.to_ascii_lowercase()).any(|rest| {
        matches!(rest.split_at_checked(word.len()), Some((listed, [] | [b' ', ..])) if listed.eq_ignore_ascii_case(word) && !listed.contains(&b' '))
    })
}

fn starts_with_any(text: &[u8], list: &str) -> bool {
    let Some(first) = text.first() else {
        return false;
    };
    words_from(list, *first)
        .any(|rest| text.starts_with(&rest[..memchr::memchr(b' ', rest).unwrap_or(rest.len())]))
}

fn contains(text: &[u8], part: &str) -> bool {
    memchr::memmem::find(text, part.as_bytes()).is_some()
}

/// Spans that overlap become one secret.
fn merged(mut spans: Vec<(Range<usize>, SpanKind)>) -> Vec<(Range<usize>, SpanKind)> {
    spans.sort_by_key(|(range, _)| range.start);
    let mut merged: Vec<(Range<usize>, SpanKind)> = Vec::new();
    for (range, kind) in spans {
        match merged.last_mut() {
            Some((last, kind)) if range.start < last.end => {
                last.end = last.end.max(range.end);
                *kind = SpanKind::Secret;
            }
            _ => merged.push((range, kind)),
        }
    }
    merged
}
