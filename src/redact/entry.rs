//! The contents of a node's file or unit. They come out the same from a source, from a rendered config and from a disk.

use super::find::{Author, names};
use super::{Redactor, Secrecy, lock};
use crate::mco::data_url;

/// Every path that the operator of any release writes, sorted. A `*` ends a prefix.
const OPERATOR_PATHS: &str = include_str!("operator_paths.txt");

#[derive(Clone, Copy)]
pub struct Entry<'a> {
    /// On the node. In a copy of a disk, other folders may stand before it.
    pub path: &'a str,
    pub mode: Option<u32>,
    /// It stands in a MachineConfig that a user wrote.
    pub in_own_source: bool,
}

impl Entry<'_> {
    fn is_private(&self) -> bool {
        self.mode.is_some_and(|mode| mode & 0o004 == 0)
    }

    /// All that decides what becomes of its contents.
    pub fn place(&self) -> Vec<u8> {
        let facts = [
            is_operators(self.path),
            names::is_key_file(self.path),
            self.is_private(),
            self.in_own_source,
        ];
        facts.map(|fact| b'0' + u8::from(fact)).to_vec()
    }
}

fn is_operators(path: &str) -> bool {
    static PATHS: std::sync::LazyLock<Vec<&str>> =
        std::sync::LazyLock::new(|| OPERATOR_PATHS.lines().collect());
    let path = path.replace("/var/usrlocal/", "/usr/local/");
    path.match_indices('/').any(|(at, _)| {
        let path = &path[at..];
        match PATHS.binary_search(&path) {
            Ok(_) => true,
            Err(0) => false,
            Err(next) => PATHS[next - 1]
                .strip_suffix('*')
                .is_some_and(|prefix| path.starts_with(prefix)),
        }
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

/// A file with a key's name that holds a public one.
pub fn is_whole_secret(path: &str, contents: &[u8]) -> bool {
    let public = [
        "-----BEGIN PGP PUBLIC KEY",
        "-----BEGIN PUBLIC KEY",
        "ssh-rsa ",
        "ssh-ed25519 ",
    ];
    names::is_key_file(path)
        && !public
            .iter()
            .any(|start| contents.starts_with(start.as_bytes()))
}

impl Redactor {
    /// A file of a node's disk that a config manages.
    pub fn contents(&self, path: &str, mode: Option<u32>, clear: &[u8]) -> Option<Vec<u8>> {
        let entry = Entry {
            path,
            mode,
            in_own_source: false,
        };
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
        let is_operators = is_operators(entry.path);
        let is_strict = self.secrecy == Secrecy::Strict;
        // One copy's mode, or the source that holds it, speaks for every copy.
        let tells_here = (is_strict && is_operators && entry.in_own_source)
            || (!is_operators && entry.is_private() && is_one_word(clear));
        let is_key = is_whole_secret(entry.path, clear);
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
