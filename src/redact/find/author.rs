//! Who wrote a text, which decides how much its look and the order of its words count.

use regex::bytes::regex;

use super::is_among;
use crate::redact::{entry, file};

const SHELLS: &str = "sh bash dash ash ksh zsh";
const OTHER_LANGUAGES: &str =
    "py pyi pl pm pod ph rb js mjs cjs ts go rs c h cc cpp hpp java php lua awk tcl";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Author {
    /// A user's own file in a config: hexadecimal is a key unless something says that it is a digest.
    User,
    /// Objects, logs and the operator's files, which are full of hexadecimal names and IDs.
    Machine,
    /// Any other text file of a host. Its lines are settings and commands like a user's, and its IDs like a machine's.
    Host,
    /// A shell script that must still run.
    Script,
    /// Source code in another language that must still run.
    Program,
    /// Binary data, in which everything looks random.
    Nobody,
}

impl Author {
    /// Who wrote a file that is redacted in place.
    pub fn of_file(path: &str, text: &[u8]) -> Self {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        let head = &text[..text.len().min(8192)];
        let first_line = head.split(|byte| *byte == b'\n').next().unwrap_or_default();
        if first_line.starts_with(b"#!") {
            let mut words = first_line.split(|byte| !byte.is_ascii_alphanumeric());
            let is_shell = words.any(|word| is_among(word, SHELLS));
            return if is_shell {
                Self::Script
            } else {
                Self::Program
            };
        }
        let has_functions =
            head.starts_with(b"#") && regex!(r"(?m-u)^\w+ ?\(\)\s*\{").is_match(head);
        if is_among(extension.as_bytes(), OTHER_LANGUAGES) {
            Self::Program
        } else if is_among(extension.as_bytes(), SHELLS) || has_functions {
            Self::Script
        } else if is_log(path, head) || entry::is_operators(path) || file::is_structured(path, text)
        {
            Self::Machine
        } else {
            Self::Host
        }
    }

    /// Who wrote what an encoding in this author's text holds.
    pub fn of_data(self) -> Self {
        if self.is_code() { Self::Host } else { self }
    }

    pub fn is_code(self) -> bool {
        matches!(self, Self::Script | Self::Program)
    }

    /// Whether lines are settings and commands, and not messages.
    pub(super) fn is_person(self) -> bool {
        matches!(self, Self::User | Self::Host | Self::Script)
    }
}

fn is_log(path: &str, head: &[u8]) -> bool {
    regex!(r"(?-u)\blogs?\b|journal").is_match(path.as_bytes())
        || regex!(r"(?m-u)^[^#\n]{0,40}\d\d:\d\d:\d\d[.,\sZ+]").is_match(head)
}
