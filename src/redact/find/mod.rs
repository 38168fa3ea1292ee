//! Where the secrets in a text are. Each file here knows one way in which a secret shows itself.
//!
//! One search for cue words wakes the rules that go by place, and one walk over the words judges them by look.
//! Every rule reads a bounded stretch or consumes what it reads, so the time is linear in the text.

mod author;
mod code;
mod commands;
mod escapes;
mod extent;
mod groups;
mod logins;
mod look;
pub mod names;
mod pairs;
mod passwords;
mod piped;
mod public;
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
pub use look::is_unexplained_hex;
pub use pairs::{is_name_label, is_value_label};
pub use public::is_identifier_name;

use super::Redactor;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Finding {
    Secret,
    /// To be opened, and redacted inside.
    DataUrl,
}

pub struct Findings {
    /// In order, and apart from each other.
    pub places: Vec<(Range<usize>, Finding)>,
    /// The text holds base64 or a data URL, so a plain search of it does not see everything.
    pub has_encodings: bool,
}

#[derive(Clone, Copy)]
enum Cue {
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

static CUES: LazyLock<(AhoCorasick, Vec<Cue>)> = LazyLock::new(|| {
    let mut cues = vec![
        ("@", Cue::At),
        ("$", Cue::Dollar),
        ("-----BEGIN ", Cue::Armor),
        ("data:", Cue::DataUrl),
        (" -p ", Cue::ShortFlag),
        (" -w ", Cue::ShortFlag),
        ("admin:", Cue::Admin),
        ("hook", Cue::Hook),
        ("StandardInputText=", Cue::UnitInput),
    ];
    cues.extend(names::CUES.map(|word| (word, Cue::Name)));
    cues.extend(shapes::TOKEN_PREFIXES.map(|word| (word, Cue::TokenPrefix)));
    cues.extend(commands::programs().map(|word| (word, Cue::Program)));
    cues.extend(piped::READERS.map(|word| (word, Cue::Reader)));
    cues.extend(tables::KEY_TYPES.map(|word| (word, Cue::KeyType)));
    cues.extend(tables::DATABASE_PORTS.map(|word| (word, Cue::DatabasePort)));
    cues.extend(tables::SERVER_PORTS.map(|word| (word, Cue::ServerPort)));
    cues.extend(logins::CUES.map(|word| (word, Cue::User)));
    let search = AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .kind(Some(AhoCorasickKind::DFA))
        .build(cues.iter().map(|(word, _)| word))
        .expect("the built-in words are few");
    (search, cues.into_iter().map(|(_, cue)| cue).collect())
});

/// Builds the search for cues. If that is left to the first scan, all other threads wait for it.
pub fn warm_up() {
    LazyLock::force(&CUES);
}

struct Scan<'a> {
    redactor: &'a Redactor,
    text: &'a [u8],
    author: Author,
    /// How many encodings lie around this text.
    depth: usize,
    /// The text is a line without its escapes, in which a quote may end the string that held it.
    unescaped: bool,
    places: Vec<(Range<usize>, Finding)>,
    /// How many of the first `places` the cues have found. These are in order.
    cued: usize,
    /// Data URLs and PEM blocks, in order. The other rules do not look into them.
    blocks: Vec<Range<usize>>,
    /// Cues before this offset lie in something that has been dealt with.
    done: usize,
    triple_quotes: Vec<usize>,
    has_encodings: bool,
}

pub fn secrets(redactor: &Redactor, text: &[u8], author: Author, depth: usize) -> Findings {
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
            places: Vec::new(),
            cued: 0,
            blocks: Vec::new(),
            done: 0,
            triple_quotes: code::triple_quotes(text, author),
            has_encodings: false,
        }
    }

    fn run(mut self) -> Findings {
        self.follow_cues();
        self.places = merged(std::mem::take(&mut self.places));
        self.cued = self.places.len();
        let mut start = 0;
        let end = self.text.len()..self.text.len();
        for block in std::mem::take(&mut self.blocks).into_iter().chain([end]) {
            self.between_blocks(start..block.start);
            start = block.end;
        }
        Findings {
            places: merged(self.places),
            has_encodings: self.has_encodings,
        }
    }

    fn follow_cues(&mut self) {
        let (search, cues) = &*CUES;
        let mut name_end = 0;
        for hit in search.find_overlapping_iter(self.text) {
            let at = hit.start();
            if at < self.done {
                continue;
            }
            match cues[hit.pattern()] {
                Cue::Name if at < name_end => {}
                Cue::Name => name_end = self.setting(at),
                Cue::At => self.credentials_before(at),
                Cue::Dollar => self.password_hash(at),
                Cue::Armor => self.armor(hit.range()),
                Cue::DataUrl => self.data_url(at),
                Cue::TokenPrefix => self.prefixed_token(hit.range()),
                Cue::Program => self.command(hit.range()),
                Cue::ShortFlag => self.short_flag(hit.end()),
                Cue::Reader => self.reader(hit.range()),
                Cue::KeyType => self.numbered_key(hit.range()),
                Cue::Admin => self.user_and_password(at),
                Cue::Hook => self.webhook(at),
                Cue::UnitInput => self.unit_input(hit.range()),
                Cue::User => self.login(hit.range()),
                Cue::ServerPort => self.server_login(hit.range()),
                Cue::DatabasePort => self.database_login(hit.range()),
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
        if self.author == Author::Nobody {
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

    /// Something that its place or shape shows to be secret. It is then looked for everywhere else too.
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
            self.places.push((range, Finding::Secret));
        }
    }

    /// Whether a cue has already shown which part of `range` is secret.
    fn is_explained(&self, range: Range<usize>) -> bool {
        let cued = &self.places[..self.cued];
        let next = cued.partition_point(|(place, _)| place.end <= range.start);
        cued.get(next)
            .is_some_and(|(place, _)| place.start < range.end)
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

    /// What stands before `at` on its line, as far back as any rule cares.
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

/// The rests of a list of words parted by spaces, from each word that starts with `first`.
fn words_from(list: &str, first: u8) -> impl Iterator<Item = &[u8]> {
    let list = list.as_bytes();
    let starts = memchr::memchr_iter(first, list).filter(|at| *at == 0 || list[at - 1] == b' ');
    starts.map(|at| &list[at..])
}

/// Whether `word`, in any case, is in a list of lower-case words.
fn is_among(word: &[u8], list: &str) -> bool {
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

/// Places that overlap become one secret.
fn merged(mut places: Vec<(Range<usize>, Finding)>) -> Vec<(Range<usize>, Finding)> {
    places.sort_by_key(|(range, _)| range.start);
    let mut merged: Vec<(Range<usize>, Finding)> = Vec::new();
    for (range, finding) in places {
        match merged.last_mut() {
            Some((last, kind)) if range.start < last.end => {
                last.end = last.end.max(range.end);
                *kind = Finding::Secret;
            }
            _ => merged.push((range, finding)),
        }
    }
    merged
}
