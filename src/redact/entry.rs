//! The contents of a node's file or unit. They come out the same from a source, from a rendered config and from a disk.

use std::sync::LazyLock;

use super::find::{Author, names};
use super::memo::Place;
use super::{Redactor, Secrecy, lock};
use mco::data_url;

/// Every path that the operator of any release writes, sorted. A `*` ends a prefix.
const OPERATOR_PATHS: &str = include_str!("operator_paths.txt");

/// All that decides what becomes of an entry's contents.
#[derive(Clone, Copy)]
pub struct Entry {
    is_operators: bool,
    has_key_name: bool,
    is_private: bool,
    in_own_source: bool,
}

impl Entry {
    /// In a copy of a disk, other folders may stand before `path`. `in_own_source` says that a user's MachineConfig holds it.
    pub fn new(path: &str, mode: Option<u32>, in_own_source: bool) -> Self {
        Self {
            is_operators: is_operators(path),
            has_key_name: names::is_key_file(path),
            is_private: mode.is_some_and(|mode| mode & 0o004 == 0) || names::hints_at_key(path),
            in_own_source,
        }
    }

    pub fn place(&self) -> Place {
        Place::Entry([
            self.is_operators,
            self.has_key_name,
            self.is_private,
            self.in_own_source,
        ])
    }
}

pub fn is_operators(path: &str) -> bool {
    static PATHS: LazyLock<Vec<&str>> = LazyLock::new(|| OPERATOR_PATHS.lines().collect());
    if let Some((_, local)) = path.rsplit_once("/var/usrlocal/") {
        return is_operators(&format!("/usr/local/{local}"));
    }
    let roots = ["/etc/", "/usr/", "/var/", "/opt/"];
    let tails = memchr::memchr_iter(b'/', path.as_bytes()).map(|at| &path[at..]);
    tails
        .filter(|tail| roots.iter().any(|root| tail.starts_with(root)))
        .any(|path| match PATHS.binary_search(&path) {
            Ok(_) => true,
            Err(0) => false,
            Err(next) => PATHS[next - 1]
                .strip_suffix('*')
                .is_some_and(|prefix| path.starts_with(prefix)),
        })
}

/// Text in any 8-bit encoding is not.
pub fn is_binary(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(4096)];
    let odd = head
        .iter()
        .filter(|byte| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace());
    head.contains(&0) || (std::str::from_utf8(bytes).is_err() && odd.count() * 4 > head.len())
}

fn is_one_word(bytes: &[u8]) -> bool {
    let word = bytes.trim_ascii();
    let word = &word[..word
        .iter()
        .rposition(|byte| *byte != b'=')
        .map_or(0, |last| last + 1)];
    word.len() >= 6
        && !word
            .iter()
            .any(|byte| byte.is_ascii_whitespace() || b"{}=".contains(byte))
}

/// A file with a key's name may hold a public one.
fn is_public_key(contents: &[u8]) -> bool {
    let starts = [
        "-----BEGIN PGP PUBLIC KEY",
        "-----BEGIN PUBLIC KEY",
        "ssh-rsa ",
        "ssh-ed25519 ",
    ];
    starts
        .iter()
        .any(|start| contents.starts_with(start.as_bytes()))
}

/// The list of users and PAM's rules are called `passwd` too, wherever a copy of them lies.
fn is_system_file(contents: &[u8]) -> bool {
    let rule = regex::bytes::regex!(
        r"(?-u)^(@include |[\w-]+:x:|.*\bpam_\w+\.so|\w+\s+(include|substack)\s)"
    );
    let lines = contents
        .split(|byte| *byte == b'\n')
        .map(<[u8]>::trim_ascii);
    let mut lines = lines
        .filter(|line| !matches!(line, [] | [b'#', ..]))
        .peekable();
    lines.peek().is_some() && lines.all(|line| rule.is_match(line))
}

pub fn is_whole_secret(path: &str, contents: &[u8]) -> bool {
    let is_long_text = path.ends_with(".txt") && contents.len() > 8 << 10;
    let is_named = (names::is_key_file(path) && !is_long_text)
        || (is_one_word(contents) && names::hints_at_key(path));
    is_named && !is_public_key(contents) && !is_system_file(contents)
}

impl Redactor {
    /// A file of a node's disk that a config manages.
    pub fn contents(&self, path: &str, mode: Option<u32>, clear: &[u8]) -> Option<Vec<u8>> {
        let entry = Entry::new(path, mode, false);
        if !data_url::is_gzip(clear) {
            return self.entry(entry, clear, 0);
        }
        match data_url::inflate(clear) {
            Ok(inflated) => self
                .entry(entry, &inflated, 0)
                .map(|redacted| data_url::deflate(&redacted)),
            Err(_) => Some(self.stand_in(clear)),
        }
    }

    pub(super) fn entry(&self, entry: Entry, clear: &[u8], depth: usize) -> Option<Vec<u8>> {
        let whole = || Some(self.stand_in(clear)).filter(|stand_in| stand_in != clear);
        if is_binary(clear) {
            return whole();
        }
        let is_operators = entry.is_operators;
        let is_strict = self.secrecy == Secrecy::Strict;
        // One copy's mode, or the source that holds it, speaks for every copy.
        let tells_here = (is_strict && is_operators && entry.in_own_source)
            || (!is_operators && entry.is_private && is_one_word(clear));
        let is_key = entry.has_key_name && !is_public_key(clear);
        if self.is_surveying() {
            if tells_here {
                lock(&self.learned).files.insert(self.digest(clear));
            }
            if is_key || (tells_here && !is_operators) {
                self.learn(clear);
            }
        } else if is_key
            || tells_here
            || (is_strict && !is_operators)
            || self.is_hidden_elsewhere(clear)
        {
            return whole();
        }
        let author = if is_operators {
            Author::Machine
        } else {
            Author::User
        };
        self.bytes(clear, author, depth + 1)
            .or_else(|| (is_key || tells_here).then(whole)?)
    }

    fn is_hidden_elsewhere(&self, clear: &[u8]) -> bool {
        let learned = lock(&self.learned);
        !learned.files.is_empty() && learned.files.contains(&self.digest(clear))
    }
}
