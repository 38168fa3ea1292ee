//! Cuts text into records: a log's entry, a field, a command or a table's row, each with the lines that it wraps onto.

use jiff::Timestamp;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum RecordKind<'a> {
    Log,
    /// A call of `oc`, from its first argument on.
    Command(&'a str),
    /// The start or the end of a block of code.
    Fence,
    /// `key: value`, as YAML, JSON and `oc describe` write it. The value starts at this offset of the record.
    Field {
        column: usize,
        key: &'a str,
        value: usize,
    },
    Other,
}

#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    pub kind: RecordKind<'a>,
    pub start: usize,
    pub text: &'a str,
}

/// A shorter line was ended by its writer, not wrapped.
const NARROWEST_WRAP: usize = 60;
/// A log's header, or a prompt, ends within this many bytes.
const LONGEST_HEADER: usize = 160;

impl<'a> Record<'a> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    /// Its text without a log's header or a field's key.
    pub fn body(&self) -> &'a str {
        match self.kind {
            RecordKind::Field { value, .. } => &self.text[value..],
            RecordKind::Log => {
                let header = head(self.text);
                let after = |mark: &str| header.find(mark).map(|at| at + mark.len());
                let start = ["msg=", "] ", "]: "].into_iter().find_map(after);
                &self.text[start.unwrap_or(0)..]
            }
            _ => self.text,
        }
    }

    /// When it was logged, if the log gives the year and the zone.
    pub fn time(&self) -> Option<Timestamp> {
        let first = head(self.text).split_whitespace().next()?;
        first
            .trim_start_matches("time=")
            .trim_matches('"')
            .parse()
            .ok()
    }

    /// The seconds since midnight at which it was logged.
    pub fn time_of_day(&self) -> Option<u32> {
        let header = head(self.text);
        let colon = header.find(':').filter(|_| self.kind == RecordKind::Log)?;
        let clock = header.get(colon.checked_sub(2)?..colon + 6)?;
        let time: jiff::civil::Time = clock.parse().ok()?;
        let since_midnight = time.duration_since(jiff::civil::Time::midnight());
        since_midnight.as_secs().try_into().ok()
    }

    /// The host that a journal names before a line of the daemon.
    pub fn daemons_host(&self) -> Option<&'a str> {
        let (before, _) = head(self.text).split_once(" machine-config-daemon[")?;
        let host = before.rsplit(' ').next()?;
        (!host.contains(':') && !host.starts_with("localhost")).then_some(host)
    }
}

pub fn split(text: &str) -> Vec<Record<'_>> {
    let mut records: Vec<Record> = Vec::new();
    let (mut start, mut previous) = (0, "");
    for full_line in text.split_inclusive('\n') {
        let line = full_line.trim_end_matches('\n');
        if !line.trim().is_empty() {
            let kind = kind_of(line);
            match records.last_mut() {
                Some(open) if continues(open, previous, line, kind) => {
                    open.text = &text[open.start..start + line.len()];
                }
                _ => records.push(Record {
                    kind,
                    start,
                    text: line,
                }),
            }
        }
        start += full_line.len();
        previous = line;
    }
    records
}

fn continues(open: &Record, previous: &str, line: &str, kind: RecordKind) -> bool {
    if previous.trim().is_empty() || matches!(open.kind, RecordKind::Command(_) | RecordKind::Fence)
    {
        return false;
    }
    let is_annotation = matches!(kind, RecordKind::Field { key, .. } if key.contains(".io/"));
    if is_annotation || kind == RecordKind::Fence {
        return false;
    }
    let indent = line.len() - line.trim_start().len();
    if let RecordKind::Field { column, key, value } = open.kind {
        let opens_a_section = matches!(head(&open.text[value..]).trim(), "" | "{" | "[");
        if opens_a_section && !key.contains(".io/") {
            return kind == RecordKind::Other && key.eq_ignore_ascii_case("message");
        }
        // The first line of a paste often loses its indentation.
        let is_sibling = matches!(kind, RecordKind::Field { key: next, .. } if is_of_a_condition(key) && is_of_a_condition(next));
        if column == 0 && is_sibling {
            return false;
        }
        if indent > column {
            return true;
        }
        if column == 0 && matches!(kind, RecordKind::Field { .. }) {
            return false;
        }
    }
    match kind {
        // A terminal wraps anywhere, and so can leave the end of a word and its colon at the margin.
        RecordKind::Field { column, key, .. } => {
            column <= 1
                && previous.len() >= NARROWEST_WRAP
                && !key.starts_with(char::is_uppercase)
                && !["apiVersion", "kind", "metadata", "spec", "status"].contains(&key)
        }
        RecordKind::Other => !line.trim().contains("   ") && !is_gap(line),
        _ => false,
    }
}

fn is_of_a_condition(key: &str) -> bool {
    [
        "Last Transition Time",
        "Message",
        "Reason",
        "Status",
        "Type",
    ]
    .contains(&key)
}

/// Whether these words mark something that was left out.
pub fn is_gap(words: &str) -> bool {
    let words = words
        .trim()
        .trim_matches(['[', ']', '<', '>', '(', ')', '-']);
    let only_dots = words.chars().all(|c| matches!(c, '.' | '…'));
    (only_dots && words.len() > 1) || ["snip", "SNIP", "truncated", "omitted"].contains(&words)
}

fn head(text: &str) -> &str {
    &text[..text.floor_char_boundary(LONGEST_HEADER)]
}

fn kind_of(line: &str) -> RecordKind<'_> {
    let fences = ["```", "~~~", "{code", "{noformat", "<pre>", "</pre>"];
    if fences
        .iter()
        .any(|fence| line.trim_start().starts_with(fence))
    {
        RecordKind::Fence
    } else if is_logged(line.as_bytes()) {
        RecordKind::Log
    } else {
        command(line)
            .or_else(|| field(line))
            .unwrap_or(RecordKind::Other)
    }
}

/// Whether a line starts an entry in the log of a container, the journal or the installer.
pub fn is_logged(line: &[u8]) -> bool {
    let line = line.trim_ascii_start();
    let fits = |text: &[u8], pattern: &[u8]| {
        let alike = |(byte, wanted): (&u8, &u8)| match wanted {
            b'9' => byte.is_ascii_digit(),
            b'?' => true,
            _ => byte == wanted,
        };
        text.len() >= pattern.len() && text.iter().zip(pattern).all(alike)
    };
    let starts: [&[u8]; 10] = [
        b"9999-99-99?99:99",
        b"??? ?9 99:99:99",
        b"time=",
        b"level=",
        b"DEBUG ",
        b"INFO",
        b"WARN",
        b"ERROR ",
        b"ERRO[",
        b"FATAL ",
    ];
    // Tools that follow several pods put the pod's name before klog's header.
    let has_klog_header = || {
        let head = &line[..line.len().min(LONGEST_HEADER)];
        memchr::memchr_iter(b':', head)
            .any(|at| at >= 8 && fits(&line[at - 8..], b"?9999 99:99:99.9"))
    };
    let is_json_entry = || {
        let keys: [&[u8]; 6] = [b"level\"", b"ts\"", b"time", b"@timestamp", b"msg\"", b"__"];
        let first_key = line.strip_prefix(b"{\"");
        first_key.is_some_and(|rest| keys.iter().any(|key| rest.starts_with(key)))
    };
    starts.iter().any(|start| fits(line, start)) || has_klog_header() || is_json_entry()
}

fn command(line: &str) -> Option<RecordKind<'_>> {
    const VERBS: [&str; 9] = [
        "get", "describe", "logs", "patch", "annotate", "delete", "debug", "adm", "apply",
    ];
    let start = ["oc ", "oc.exe ", "kubectl ", "omc ", "omg "]
        .iter()
        .find_map(|program| {
            let (at, _) = head(line)
                .match_indices(program)
                .find(|(at, _)| !line[..*at].ends_with(char::is_alphanumeric))?;
            // The operator's own messages send the reader to `oc`.
            (!line[..at].ends_with("see `")).then_some(at + program.len())
        })?;
    let arguments = &line[start..];
    let mut words = arguments.split_whitespace().take(6);
    words
        .any(|word| VERBS.contains(&word))
        .then_some(RecordKind::Command(arguments))
}

fn field(line: &str) -> Option<RecordKind<'_>> {
    let item = line.trim_start_matches([' ', '-']);
    let column = line.len() - item.len();
    let (written, _) = head(item).split_once(':')?;
    let value = column + written.len() + 1;
    if !line[value..].is_empty() && !line[value..].starts_with(' ') {
        return None;
    }
    let key = written.trim_matches('"');
    let is_word = |word: &str| {
        !word.is_empty()
            && word
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "./_-".contains(c))
    };
    let is_title = key
        .split(' ')
        .all(|word| is_word(word) && word.starts_with(char::is_uppercase));
    if key == "Annotations" || key == "Labels" {
        // The first of them is on the same line as the heading.
        if let Some(RecordKind::Field {
            column,
            key,
            value: inner,
        }) = nested(&line[value..])
        {
            return Some(RecordKind::Field {
                column: value + column,
                key,
                value: value + inner,
            });
        }
    }
    (is_word(key) || is_title).then_some(RecordKind::Field { column, key, value })
}

fn nested(rest: &str) -> Option<RecordKind<'_>> {
    let (key, _) = head(rest).split_once(':')?;
    if key.contains('/') { field(rest) } else { None }
}
