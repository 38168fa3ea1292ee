//! A message as it was before it was quoted, escaped and wrapped.

/// One line, without escapes, of at most `most` bytes. It is cut between words: the redactor might not know half a secret.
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

/// Like `plain`, without the quotes and brackets of the messages that it stood in.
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
        let last_word = line.rsplit(' ').next().unwrap_or_default();
        let in_a_name = last_word.contains(|c: char| c.is_ascii_digit() || "/-.\"".contains(c))
            && !last_word.ends_with([':', ',', ';'])
            && last_word != "-n"
            && !(last_word.ends_with('.') && next.starts_with(char::is_uppercase));
        let as_wide = |other: Option<&&str>| other.is_some_and(|other| other.len() == line.len());
        let fixed_width = as_wide(Some(next)) || (at > 0 && as_wide(lines.get(at - 1)));
        let closes_a_quote = last_word.len() > 2 && last_word.ends_with('"');
        if !fixed_width && (!in_a_name || closes_a_quote) {
            joined.push(' ');
        }
    }
    joined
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
