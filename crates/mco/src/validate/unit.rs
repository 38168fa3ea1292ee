//! Whether go-systemd, which Ignition uses, can parse the text of a unit.

/// It stops if this many bytes have no line end.
const LINE_BYTES: usize = 2048;

/// The number of the first line that it refuses, and why.
pub fn first_error(contents: &str) -> Option<(usize, &'static str)> {
    let mut in_section = false;
    let mut continued = false;
    for (at, raw) in contents.split('\n').enumerate() {
        let line = raw.trim_start();
        let error = if raw.len() >= LINE_BYTES
            && !line.starts_with(['#', ';'])
            && is_surely_too_long(raw, at, contents)
        {
            Some("is longer than 2048 bytes")
        } else if continued || line.is_empty() || line.starts_with(['#', ';']) {
            None
        } else if !in_section {
            // Anything may come before the first section, which starts at the first bracket outside a comment.
            let start = line.find(['[', '#', ';']).map_or("", |at| &line[at..]);
            in_section = start.starts_with('[');
            if in_section {
                heading_error(start)
            } else {
                None
            }
        } else if line.starts_with('[') {
            heading_error(line)
        } else if line.contains('=') {
            None
        } else {
            Some("is neither a [Section] nor Key=value")
        };
        if let Some(why) = error {
            return Some((at + 1, why));
        }
        let is_comment = !continued && line.starts_with(['#', ';']);
        let end = if is_comment {
            raw.strip_suffix(' ').unwrap_or(raw)
        } else {
            raw
        };
        continued = end.ends_with('\\') && (in_section || is_comment);
    }
    None
}

/// The reader measures a line only while its buffer of 4096 bytes holds enough of it, as the first filling does.
fn is_surely_too_long(line: &str, number: usize, contents: &str) -> bool {
    let start: usize = contents
        .split('\n')
        .take(number)
        .map(|above| above.len() + 1)
        .sum();
    start > 0 && start <= LINE_BYTES && !line[..line.floor_char_boundary(LINE_BYTES)].contains('\r')
}

fn heading_error(line: &str) -> Option<&'static str> {
    match line.split_once(']') {
        Some((_, rest)) if rest.trim().is_empty() => None,
        Some(_) => Some("has text after the section's name"),
        None => Some("does not close the section's name"),
    }
}
