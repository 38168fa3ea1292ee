//! What kind of text a file is, for `redact --in-place`.

use regex::bytes::regex;

use super::find::{Author, is_among};
use super::{file, node_file};

const SHELLS: &str = "sh bash dash ash ksh zsh";
const OTHER_LANGUAGES: &str =
    "py pyi pl pm pod ph rb js mjs cjs ts go rs c h cc cpp hpp java php lua awk tcl";

/// Decides by the path and the start of the text.
pub fn author_of(path: &str, text: &[u8]) -> Author {
    let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
    let head = &text[..text.len().min(8192)];
    let first_line = head.split(|byte| *byte == b'\n').next().unwrap_or_default();
    if mco::disk::split_at_templates(path).is_some() {
        return Author::Machine;
    }
    if first_line.starts_with(b"#!") {
        let mut words = first_line.split(|byte| !byte.is_ascii_alphanumeric());
        let is_shell = words.any(|word| is_among(word, SHELLS));
        return if is_shell {
            Author::Script
        } else {
            Author::Program
        };
    }
    let has_functions = head.starts_with(b"#") && regex!(r"(?m-u)^\w+ ?\(\)\s*\{").is_match(head);
    if is_among(extension.as_bytes(), OTHER_LANGUAGES) {
        Author::Program
    } else if is_among(extension.as_bytes(), SHELLS) || has_functions {
        Author::Script
    } else if is_log(path, head) || node_file::is_operators(path) || file::is_structured(path, text)
    {
        Author::Machine
    } else {
        Author::Host
    }
}

fn is_log(path: &str, head: &[u8]) -> bool {
    regex!(r"(?-u)\blogs?\b|journal").is_match(path.as_bytes())
        || regex!(r"(?m-u)^[^#\n]{0,40}\d\d:\d\d:\d\d[.,\sZ+]").is_match(head)
}
