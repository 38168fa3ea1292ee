//! A message as it was before it was quoted, escaped and wrapped.

use super::phrases;

/// One line, without escapes, of at most `most` bytes. It is cut between words: the redactor might miss a partial
/// secret.
pub fn plain(text: &str, most: usize) -> String {
    let unescaped = unescape(&join_lines(text));
    let mut line = String::new();
    for word in unescaped.split_whitespace() {
        if line.len() + word.len() >= most {
            line.push('…');
            break;
        }
        line += word;
        line.push(' ');
    }
    line.trim_end().to_owned()
}

/// Like `plain`, without the quotes and brackets of the messages around it.
pub fn quoted(text: &str, most: usize) -> String {
    let line = plain(text, most);
    let mut rest = line.trim_start_matches([' ', '"', '\'', '`', '|', '>', '-', ':']);
    let surplus = |open, close| {
        rest.matches(close)
            .count()
            .saturating_sub(rest.matches(open).count())
    };
    let mut closers = surplus('[', ']') + surplus('(', ')') + surplus('{', '}');
    loop {
        rest = rest.trim_end_matches([' ', ',', '"', '\'', '`', ':']);
        if let Some(shorter) = rest.strip_suffix(", retrying") {
            rest = shorter;
        } else if closers > 0 && rest.ends_with([']', ')', '}']) {
            rest = &rest[..rest.len() - 1];
            closers -= 1;
        } else {
            break;
        }
    }
    let is_open = rest.matches('"').count() % 2 == 1;
    format!("{rest}{}", if is_open { "\"" } else { "" })
}

/// YAML and mail break a line at a space, and a terminal anywhere.
fn join_lines(text: &str) -> String {
    let lines: Vec<&str> = text.split('\n').collect();
    let mut joined = String::with_capacity(text.len());
    for (at, line) in lines.iter().enumerate() {
        joined += line;
        let Some(next) = lines.get(at + 1) else { break };
        let has_fixed_width =
            next.len() == line.len() || (at > 0 && lines[at - 1].len() == line.len());
        if !has_fixed_width && !breaks_a_word(line, next) {
            joined.push(' ');
        }
    }
    joined
}

fn breaks_a_word(line: &str, next: &str) -> bool {
    let last = line.rsplit(' ').next().unwrap_or_default();
    let first = next.split(' ').next().unwrap_or_default();
    if last.is_empty() || first.is_empty() {
        return false;
    }
    let ends_a_sentence = last.ends_with('.') && first.starts_with(char::is_uppercase);
    let closes_a_quote = last.len() > 2 && last.ends_with('"');
    if last.ends_with([':', ',', ';']) || last == "-n" || ends_a_sentence || closes_a_quote {
        return false;
    }
    let is_in_a_name = last.contains(|c: char| c.is_ascii_digit() || "/-.\"".contains(c));
    is_in_a_name || phrases::has_word(format!("{last}{first}").trim_end_matches(':'))
}

fn unescape(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut escaped = false;
    for c in text.chars() {
        match c {
            '\\' => {}
            'n' | 'r' | 't' if escaped => plain.push(' '),
            // As in systemd's unit names, and in JSON's escapes of `<`, `>` and `&`.
            'x' | 'u' if escaped => plain.extend(['\\', c]),
            _ => plain.push(c),
        }
        escaped = c == '\\';
    }
    plain.replace("n''t", "n't")
}
