//! Undoes what terminals, mail programs and web pages do to text.

use std::borrow::Cow;

use regex::regex;

/// How often a text may have been escaped as HTML.
const ENTITY_DEPTH: usize = 4;
const FENCE: &str = "```";

pub fn tidy(text: &str) -> String {
    let text = without_markup(text);
    let mut tidied = String::with_capacity(text.len());
    for line in text.lines() {
        let line = plain_characters(&without_colours(line));
        let line = unquoted(&line).trim_end_matches('\n');
        // Ansible and CI show a command's output as one JSON string.
        if line.contains("NAME  ") && line.contains("\\n") {
            tidied += &line.replace("\\n", "\n").replace("NAME  ", "\nNAME  ");
        } else if has_text_beside_a_fence(line) {
            tidied += &line.replace(FENCE, &format!("\n{FENCE}\n"));
        } else {
            tidied += line;
        }
        tidied.push('\n');
    }
    tidied
}

/// Anything but the name of a language.
fn has_text_beside_a_fence(line: &str) -> bool {
    line.split_once(FENCE)
        .is_some_and(|(before, after)| !before.trim().is_empty() || after.trim().contains(' '))
}

fn without_markup(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    if ["<br", "</p>", "</code>", "</div>", "</span>"]
        .iter()
        .any(|tag| text.contains(tag))
    {
        let broken = regex!(r"(?-u)<br ?/?>\r?\n?|</(p|div)>").replace_all(&text, "\n");
        let bare =
            regex!(r"(?-u)</?(p|div|span|code|b|strong)( [ -;=?-~]*)?>").replace_all(&broken, "");
        text = bare.into_owned().into();
    }
    for _ in 0..ENTITY_DEPTH {
        match html_escape::decode_html_entities(&text) {
            Cow::Owned(decoded) => text = decoded.into(),
            Cow::Borrowed(_) => break,
        }
    }
    text
}

/// Copying often loses the escape character, or spells it out.
fn without_colours(line: &str) -> Cow<'_, str> {
    if !line.contains('\u{1b}') && !line.contains("[0m") {
        return line.into();
    }
    regex!(r"\x1b\[[0-9;?]*[A-Za-z]|(\^\[|\\e|\\033|\\x1b|\\u001b|\x{fffd}|\x{241b})?\[[0-9;]+m")
        .replace_all(line, "")
}

fn plain_characters(line: &str) -> String {
    let mut plain = String::with_capacity(line.len());
    for c in line.chars() {
        match c {
            '\t' => plain += "    ",
            '\r' => plain.push('\n'),
            '“' | '”' | '„' | '«' | '»' | '″' => plain.push('"'),
            '‘' | '’' | '′' => plain.push('\''),
            '\u{2010}'..='\u{2013}' | '\u{2212}' => plain.push('-'),
            '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{2060}' | '\u{feff}' => {}
            c if c.is_whitespace() => plain.push(' '),
            c => plain.push(c),
        }
    }
    plain
}

/// A line without the `>` marks of a quoted mail.
fn unquoted(mut line: &str) -> &str {
    while let Some(rest) = line.trim_start_matches(' ').strip_prefix('>') {
        line = rest.strip_prefix(' ').unwrap_or(rest);
    }
    line
}
