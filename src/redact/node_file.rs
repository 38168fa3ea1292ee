//! The contents of a node's file or unit. The result is the same for a MachineConfig, a rendered config and a disk.

use std::sync::LazyLock;

use super::find::{Author, names};
use super::{Redactor, Secrecy, lock};
use mco::data_url;

/// Every path that the operator of any release writes, sorted. A `*` ends a prefix.
const OPERATOR_PATHS: &str = include_str!("operator_paths.txt");

/// Everything that decides how the contents are redacted.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct FileTraits {
    is_operators: bool,
    has_key_name: bool,
    is_private: bool,
    in_user_config: bool,
}

impl FileTraits {
    /// In a copy of a disk, `path` may start with other folders. `in_user_config`: a user's MachineConfig has the file.
    pub fn new(path: &str, mode: Option<u32>, in_user_config: bool) -> Self {
        Self {
            is_operators: is_operators(path),
            has_key_name: names::is_key_file(path),
            is_private: mode.is_some_and(|mode| mode & 0o004 == 0) || names::hints_at_key(path),
            in_user_config,
        }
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

/// Text in an 8-bit encoding is not binary.
pub fn is_binary(bytes: &[u8]) -> bool {
    let head = &bytes[..bytes.len().min(4096)];
    let odd = head
        .iter()
        .filter(|byte| !byte.is_ascii_graphic() && !byte.is_ascii_whitespace());
    head.contains(&0) || (std::str::from_utf8(bytes).is_err() && odd.count() * 4 > head.len())
}

pub fn is_one_word(bytes: &[u8]) -> bool {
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

/// A file that is named like a key may contain a public key.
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

/// The list of users and PAM's rules are also called `passwd`.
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
        let traits = FileTraits::new(path, mode, false);
        if !data_url::is_gzip(clear) {
            return self.node_file(traits, clear, 0);
        }
        match data_url::inflate(clear) {
            Ok(inflated) => self
                .node_file(traits, &inflated, 0)
                .map(|redacted| data_url::deflate(&redacted)),
            Err(_) => Some(self.marker(clear)),
        }
    }

    pub(super) fn node_file(
        &self,
        traits: FileTraits,
        clear: &[u8],
        depth: usize,
    ) -> Option<Vec<u8>> {
        let whole = || Some(self.marker(clear)).filter(|marker| marker != clear);
        if is_binary(clear) {
            return whole();
        }
        let is_operators = traits.is_operators;
        let is_strict = self.secrecy == Secrecy::Strict;
        // If the mode or the MachineConfig of one copy shows that it is secret, every copy is hidden.
        let is_secret_here = (is_strict && is_operators && traits.in_user_config)
            || (!is_operators && traits.is_private && is_one_word(clear));
        let is_key = traits.has_key_name && !is_public_key(clear);
        if self.is_surveying() {
            if is_secret_here {
                lock(&self.learned).files.insert(self.digest(clear));
            }
            if is_key || (is_secret_here && !is_operators) {
                self.learn(clear);
            }
        } else if is_key
            || is_secret_here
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
            .or_else(|| (is_key || is_secret_here).then(whole)?)
    }

    fn is_hidden_elsewhere(&self, clear: &[u8]) -> bool {
        let learned = lock(&self.learned);
        !learned.files.is_empty() && learned.files.contains(&self.digest(clear))
    }
}
