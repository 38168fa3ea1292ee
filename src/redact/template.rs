//! The operator's templates. Those of a release have no secrets and must not change, but someone may have added one.

use regex::bytes::regex;

use super::find::Author;
use super::node_file::{self, is_binary, is_whole_secret};
use super::{Redactor, Secrecy};
use mco::template::Templates;

impl Redactor {
    /// None if the markers take them past a limit.
    pub(super) fn templates(&self, clear: &Templates) -> Option<Templates> {
        let file = |(path, clear): (&str, &[u8])| {
            let redacted = self.template(path, clear);
            (self.text(path), redacted.unwrap_or_else(|| clear.to_vec()))
        };
        Templates::new(clear.files().map(file).collect()).ok()
    }

    /// A template without its secrets, or None if it has none. It is not YAML until it has run, so it is read as text.
    pub(super) fn template(&self, path: &str, clear: &[u8]) -> Option<Vec<u8>> {
        if is_binary(clear) || (!path.ends_with(".yaml") && is_whole_secret(path, clear)) {
            return self.contents(path, None, clear);
        }
        let Some((target, contents)) = users_file(clear) else {
            return self.template_text(clear, Author::Machine);
        };
        let is_private = regex!(r"(?m-u)^mode: *0[0-7]{2}[0-3]\b").is_match(clear);
        let is_hidden = self.secrecy == Secrecy::Strict
            || is_whole_secret(&target, contents)
            || (is_private && node_file::is_one_word(contents));
        if !is_hidden {
            return self.template_text(clear, Author::User);
        }
        let head = &clear[..clear.len() - contents.len()];
        let head = self.bytes(head, Author::User, 0).unwrap_or(head.to_vec());
        Some([head, self.marker(contents)].concat())
    }

    /// An action usually stands for a value that is elsewhere. One that only prints a string is that string.
    fn template_text(&self, clear: &[u8], author: Author) -> Option<Vec<u8>> {
        let literal = regex!(r#"(?-u)\{\{ *["`]([^"`{}\\\n]+)["`] *\}\}"#);
        self.bytes(&literal.replace_all(clear, &b"$1"[..]), author, 0)
    }
}

/// If the template writes a file that no release has: its path, and the text from its contents on.
fn users_file(template: &[u8]) -> Option<(String, &[u8])> {
    let path = regex!(r#"(?m-u)^path: *["']?(/[^"'{\s]+)["']?\s*$"#).captures(template)?;
    let path = String::from_utf8_lossy(&path[1]).into_owned();
    let start = regex!(r"(?m-u)^ +inline: *(?:[|>][-+]?\s+)?").find(template)?;
    (!node_file::is_operators(&path)).then(|| (path, &template[start.end()..]))
}
