//! Source code that has to run after redaction. `token = next(words)` names no secret: only a literal can be one.

use std::ops::Range;

use memchr::memmem;

use super::names;
use super::randomness::is_random;
use super::{Author, Scan, contains, is_among, is_blank, is_quote, values};

/// Where the strings of several lines start and end.
pub(super) fn triple_quotes(text: &[u8], author: Author) -> Vec<usize> {
    if author != Author::Program {
        return Vec::new();
    }
    let mut found: Vec<_> = [[b'"'; 3], [b'\''; 3]]
        .iter()
        .flat_map(|quotes| memmem::find_iter(text, quotes))
        .collect();
    found.sort_unstable();
    found
}

/// Parsers have tokens, loops have passes, and `pwd` is a folder.
pub(super) fn has_other_uses(name: &[u8]) -> bool {
    let words = names::words(name);
    let is_common = |word: &[u8]| {
        is_among(
            word,
            "token prevtoken nexttoken lasttoken cookie pass pw pwd auth",
        )
    };
    let suggests_secret = |word: &&[u8]| {
        is_among(
            word,
            "api auth access bearer secret admin root db user proxy vault registry",
        )
    };
    let is_constant = !name.iter().any(u8::is_ascii_lowercase) && !is_among(name, "auth pwd");
    match words.split_last() {
        Some((last, before)) => {
            is_common(last) && !is_constant && !before.iter().any(suggests_secret)
        }
        None => false,
    }
}

/// A variable, a call, a format or a pattern.
fn is_expression(value: &[u8]) -> bool {
    let parts = [
        "${", "$(", "->", "::", "()", "{}", "%s", "%(", "%d", "%0", "[^", "[0-9", "a-z", "A-Z",
        "a-f", "(?", ".*", "`",
    ];
    let has_variable = value
        .windows(2)
        .any(|pair| pair[0] == b'$' && (pair[1].is_ascii_alphabetic() || pair[1] == b'_'));
    let has_pair = |open: u8, close: u8| value.contains(&open) && value.contains(&close);
    parts.iter().any(|part| contains(value, part))
        || matches!(
            value,
            [
                b'$' | b'%' | b'@' | b'\\' | b'&' | b'*' | b'-' | b'(' | b'[' | b'{' | b'<',
                ..
            ]
        )
        || has_pair(b'{', b'}')
        || (has_variable && !values::is_much_like_a_password(value))
}

/// `password` in `user:password@host`, `refresh_token` and `getent passwd` mention a secret, but are not secrets.
fn is_about_a_secret(value: &[u8]) -> bool {
    let secret_words = "password passwd pass pw pwd secret token key authorization";
    names::words(value)
        .iter()
        .any(|word| is_among(word, secret_words))
        && !value.iter().any(u8::is_ascii_digit)
}

fn is_strong(value: &[u8]) -> bool {
    value.len() >= 8 && values::is_password_like(value)
}

/// Letters and digits with signs that code has too, but with no variable and no pattern: `@dmin(2024`.
fn has_only_stray_signs(value: &[u8]) -> bool {
    let marks = [" ", "${", "$(", "`", "{}", "a-z", "A-Z", "0-9", "\\", "%0"];
    digits(value) > 0
        && value.len() >= 8
        && value.iter().any(u8::is_ascii_lowercase)
        && !value.starts_with(b"$")
        && !marks.iter().any(|mark| contains(value, mark))
}

fn digits(value: &[u8]) -> usize {
    value.iter().filter(|byte| byte.is_ascii_digit()).count()
}

/// It is unlikely to be a word of a sentence. `Set-Cookie2` and `RFC8628.` are such words.
fn is_unlike_prose(value: &[u8]) -> bool {
    let is_term = value.ends_with(b".") || (digits(value) < 2 && value.contains(&b'-'));
    values::is_uuid(value) || is_random(value) || (is_strong(value) && !is_term)
}

/// Where something is in a line of code.
#[derive(PartialEq)]
enum CodeContext {
    /// It is all of a string.
    Literal,
    InString,
    /// In a string of several lines, which is a text for people or the contents of a file.
    InLongString,
    InComment,
    Bare,
}

impl Scan<'_> {
    fn context(&self, range: &Range<usize>) -> CodeContext {
        let mut quote = None;
        let before = self.line_before(range.start);
        for (at, &byte) in before.iter().enumerate() {
            let starts_comment =
                byte == b'#' || (self.author == Author::Program && before[at..].starts_with(b"//"));
            match quote {
                Some(open) if open == byte => quote = None,
                None if is_quote(byte) => quote = Some(byte),
                None if starts_comment && (at == 0 || is_blank(before[at - 1])) => {
                    return CodeContext::InComment;
                }
                _ => {}
            }
        }
        let opening = self.byte_before(range.start);
        let is_between_quotes = is_quote(opening) && self.byte(range.end) == opening;
        let joins_strings = matches!(
            self.text[range.clone()].trim_ascii(),
            [b'+' | b'.' | b',', b' ', ..]
        );
        if is_between_quotes && !joins_strings {
            CodeContext::Literal
        } else if quote.is_some() {
            CodeContext::InString
        } else if self.triple_quotes.partition_point(|at| *at < range.start) % 2 == 1 {
            CodeContext::InLongString
        } else {
            CodeContext::Bare
        }
    }

    /// Whether the string whose text starts at `at` is given to a variable or a key.
    fn is_assigned_literal(&self, at: usize) -> bool {
        let lead = self.line_before(at.saturating_sub(1)).trim_ascii_end();
        matches!(
            lead,
            [.., b'='] | [.., b'=', b' ', b'b'] | [.., b'=', b'>'] | [.., b'"' | b'\'', b':']
        ) && !lead.ends_with(b"==")
    }

    /// Whether the text where a secret could be is a part of the program instead.
    pub(super) fn is_code_in_place_of_a_secret(&self, range: &Range<usize>) -> bool {
        if !self.author.is_code() {
            return false;
        }
        let value = &self.text[range.clone()];
        let is_one_value =
            !is_expression(value) && !value.iter().any(|byte| b" \n\"'()\\".contains(byte));
        let is_secret = match self.context(range) {
            CodeContext::Literal => self.is_secret_literal(range),
            CodeContext::Bare if self.author == Author::Script && !is_one_value => {
                self.is_setting_in_script(range)
            }
            _ if !is_one_value => false,
            CodeContext::InComment => is_unlike_prose(value),
            CodeContext::Bare if self.author == Author::Script => {
                !(is_about_a_secret(value) && self.follows_flag(range))
            }
            CodeContext::Bare => {
                !self.is_name_in_program(range)
                    && digits(value) >= 2
                    && (is_strong(value) || values::is_uuid(value))
            }
            context => {
                is_unlike_prose(value)
                    || (!is_about_a_secret(value) && self.is_set_in_string(range, context))
            }
        };
        !is_secret
    }

    fn is_secret_literal(&self, range: &Range<usize>) -> bool {
        let value = &self.text[range.clone()];
        let is_verbatim = self.author == Author::Script && self.byte(range.end) == b'\'';
        let is_colour = matches!(value, [b'#', hex @ ..] if hex.len() == 6 && hex.iter().all(u8::is_ascii_hexdigit));
        let is_beginning =
            matches!(value, [.., b':' | b' ']) || (value.ends_with(b"=") && value.contains(&b' '));
        let is_choice = contains(self.line_before(range.start), " ? ") && !is_strong(value);
        let is_value = self.author == Author::Script || self.is_assigned_literal(range.start);
        let is_name = is_about_a_secret(value) && (value.contains(&b' ') || !is_value);
        value.iter().any(u8::is_ascii_alphanumeric)
            && (!is_expression(value)
                || (is_value && has_only_stray_signs(value))
                || (is_verbatim && is_strong(value)))
            && !(is_colour || is_beginning || is_choice || is_name)
    }

    /// `PASSWORD=@dmin2024`, or `password = two words` in a here-document.
    fn is_setting_in_script(&self, range: &Range<usize>) -> bool {
        let (value, lead) = (&self.text[range.clone()], self.line_before(range.start));
        let is_words = value
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b" -".contains(byte));
        (lead.ends_with(b"=") && has_only_stray_signs(value) && !value.contains(&b'$'))
            || ((lead.ends_with(b"= ") || lead.ends_with(b": "))
                && is_words
                && !is_about_a_secret(value))
    }

    fn follows_flag(&self, range: &Range<usize>) -> bool {
        let lead = self.line_before(range.start).trim_ascii_end();
        let last_word = lead.rsplit(|byte| is_blank(*byte)).next();
        last_word.is_some_and(|word| word.starts_with(b"-"))
    }

    /// Whether a plain word in a string is the value of a setting, a flag, a header or a URL, and not a part of a message.
    fn is_set_in_string(&self, range: &Range<usize>, context: CodeContext) -> bool {
        let lead = self.line_before(range.start).trim_ascii_end();
        let is_header =
            lead.ends_with(b":") && (contains(lead, " -H ") || contains(lead, "--header"));
        let is_login = self.byte_before(range.start) == b':'
            && (self.author == Author::Script
                || self.byte(range.end) == b'@'
                || contains(lead, " -"));
        (self.author == Author::Script && contains(lead, "sed ") && lead.ends_with(b"/"))
            || lead.ends_with(b"=")
            || is_header
            || is_login
            || (context == CodeContext::InString && self.follows_flag(range))
    }

    /// Whether `range` is the name of a variable or the like, though a secret elsewhere may be spelled the same.
    pub(super) fn is_name_in_program(&self, range: &Range<usize>) -> bool {
        let value = &self.text[range.clone()];
        self.author == Author::Program
            && (digits(value) < 2 || value.iter().any(|byte| b"_.".contains(byte)))
            && value
                .iter()
                .all(|byte| byte.is_ascii_alphanumeric() || b"_.".contains(byte))
            && self.context(range) == CodeContext::Bare
    }

    /// Whether what looks random is a name, a pattern or a list of flags.
    pub(super) fn is_code_that_looks_random(&self, range: &Range<usize>) -> bool {
        if !self.author.is_code() {
            return false;
        }
        let value = &self.text[range.clone()];
        let has_sigil = b"$%@&-:[<\\".contains(&self.byte_before(range.start));
        let is_long = self.author == Author::Script || value.len() >= 16;
        let is_data = match self.context(range) {
            CodeContext::Literal => {
                is_long
                    || self.is_assigned_literal(range.start)
                    || !value.iter().all(u8::is_ascii_alphanumeric)
            }
            CodeContext::Bare if self.author == Author::Program => false,
            _ => is_long && !has_sigil && !value.iter().any(|byte| b"$_".contains(byte)),
        };
        let is_format = ["getopt", "pack(", "unpack", "struct."]
            .iter()
            .any(|call| contains(self.line_before(range.start), call));
        let is_pattern = is_expression(value)
            || value.iter().any(|byte| b"\\([|".contains(byte))
            || (value.contains(&b'_') && value.iter().any(|byte| b"$*".contains(byte)));
        !is_data || is_format || is_pattern || digits(value) == 0
    }
}
