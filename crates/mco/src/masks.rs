//! What redaction leaves in a config: bootdrift's markers, and the masks of other tools.

use std::ops::Range;

use memchr::memmem;

/// The key of the map that mco-sanitize puts in place of contents.
pub const SANITIZED: &str = "_REDACTED";
const MARKER_START: &str = "REDACTED-";
const MARKER_LENGTH: usize = 32;

/// bootdrift's redaction marker is `REDACTED-<which key: 6 hex digits>-<keyed digest: 16>`.
pub fn starts_with_marker(text: &[u8]) -> bool {
    let is_hex = |digits: &[u8]| {
        digits
            .iter()
            .all(|digit| matches!(digit, b'0'..=b'9' | b'a'..=b'f'))
    };
    text.len() >= MARKER_LENGTH
        && text.starts_with(MARKER_START.as_bytes())
        && is_hex(&text[9..15])
        && text[15] == b'-'
        && is_hex(&text[16..MARKER_LENGTH])
}

pub fn is_marker(text: &str) -> bool {
    text.len() == MARKER_LENGTH && starts_with_marker(text.as_bytes())
}

/// Where the markers are in `text`.
pub fn markers(text: &[u8]) -> impl Iterator<Item = Range<usize>> {
    memmem::find_iter(text, MARKER_START)
        .filter(|at| starts_with_marker(&text[*at..]))
        .map(|at| at..at + MARKER_LENGTH)
}

pub fn has_marker(text: &str) -> bool {
    markers(text.as_bytes()).next().is_some()
}

/// Prow's runs, `oc adm inspect`'s stars, sosreport's stars, and must-gather-clean's addresses and domains.
fn foreign_masks(text: &str) -> Vec<Range<usize>> {
    let bytes = text.as_bytes();
    let run_end = |at: usize, wanted: &dyn Fn(&u8) -> bool| {
        at + bytes[at..].iter().take_while(|byte| wanted(byte)).count()
    };
    let mut masks = Vec::new();
    for start in ["XXXXXXXX", "****"] {
        let mut end = 0;
        for at in memmem::find_iter(bytes, start) {
            if at >= end {
                end = run_end(at, &|byte| *byte == bytes[at]);
                masks.extend((!is_ordinary_text(bytes, at..end)).then_some(at..end));
            }
        }
    }
    for (start, digits, closing) in [
        ("x-ipv4-", 6, "-x"),
        ("x-ipv6-", 6, "-x"),
        ("x-mac-", 6, "-x"),
        ("domain", 7, ""),
    ] {
        for at in memmem::find_iter(bytes, start) {
            let end = run_end(at + start.len(), &u8::is_ascii_digit);
            if end - at - start.len() >= digits && text[end..].starts_with(closing) {
                masks.push(at..end + closing.len());
            }
        }
    }
    masks.sort_by_key(|mask| mask.start);
    masks
}

/// Whether a run is a temporary file's template or a banner. The text may be JSON, or a data URL's payload.
fn is_ordinary_text(text: &[u8], run: Range<usize>) -> bool {
    let plain = |bytes: &[u8]| {
        let decoded = percent_encoding::percent_decode(bytes).decode_utf8_lossy();
        decoded.replace("\\n", "\n").replace("data:,", "\n")
    };
    let before = plain(&text[run.start.saturating_sub(160)..run.start]);
    let after = plain(&text[run.end..text.len().min(run.end + 160)]);
    let line_before = before.rsplit('\n').next().unwrap_or_default();
    let line_after = after.lines().next().unwrap_or_default();
    let lead = line_before.trim_matches([' ', '\t', '"', '\'', '\\']);
    let is_comment = matches!(
        lead,
        "#" | "##" | "//" | "/" | ";" | "echo" | "echo -e" | "printf" | "logger"
    );
    if text[run.start] == b'X' {
        let word = line_before
            .rsplit([' ', '=', '"'])
            .next()
            .unwrap_or_default();
        let is_temporary =
            word.to_ascii_lowercase().contains("tmp") && word.ends_with(['.', '-', '_', '/']);
        return is_comment
            || is_temporary
            || ["mktemp", "mkstemp", "mkdtemp"]
                .iter()
                .any(|call| line_before.contains(call));
    }
    // sosreport puts eight stars for whatever it removes, which may be a whole line.
    let fills_line =
        lead.is_empty() && line_after.trim().is_empty() && run.len() != 8 && run.len() < text.len();
    let opens_title = lead.is_empty() && line_after.starts_with(' ') && line_after.contains('*');
    let closes_title = line_before.contains("**** ")
        && line_before.ends_with(' ')
        && !line_before.contains([':', '=']);
    let ends_comment =
        line_before.trim_start().starts_with(['#', '*']) && line_before.contains("****");
    is_comment || fills_line || opens_title || closes_title || ends_comment
}

pub fn has_foreign_mask(text: &str) -> bool {
    !foreign_masks(text).is_empty()
}

/// Whether a whole value was replaced by another tool.
pub fn is_placeholder(text: &str) -> bool {
    let text = text.trim_end();
    let is_run =
        |byte: u8, least: usize| text.len() >= least && text.bytes().all(|other| other == byte);
    let is_size = text
        .strip_suffix(" bytes long")
        .is_some_and(|size| size.parse::<u64>().is_ok());
    matches!(text, "REDACTED" | "<redacted>") || is_size || is_run(b'X', 8) || is_run(b'*', 4)
}

/// A run of X is valid base64, but it decodes to wrong bytes. Real text almost never encodes to such a run.
pub fn spoils_base64(payload: &str) -> bool {
    memmem::find(payload.as_bytes(), b"XXXXXXXX").is_some()
}

/// `text` with a NUL for each of `masks`, which are in order.
fn blanked(text: &str, masks: impl IntoIterator<Item = Range<usize>>) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for mask in masks {
        result += &text[done..mask.start.max(done)];
        result.push('\0');
        done = mask.end.max(done);
    }
    result + &text[done..]
}

/// `text` with a NUL for each marker, so that texts which differ only in secrets are equal.
pub fn without_markers(text: &str) -> String {
    blanked(text, markers(text.as_bytes()))
}

/// Whether two unequal texts could have been equal before redaction.
/// Markers made with one key are comparable. Other tools' masks count only if `foreign`.
pub fn may_be_equal(a: &str, b: &str, foreign: bool) -> bool {
    let key = |text: &str| {
        markers(text.as_bytes())
            .next()
            .map(|found| text[found][..15].to_owned())
    };
    let ours = key(a) != key(b);
    let blank = |text: &str| {
        let text = blanked(text, markers(text.as_bytes()).filter(|_| ours));
        if foreign {
            blanked(&text, foreign_masks(&text))
        } else {
            text
        }
    };
    // A marker opposite clear text means that only one side has the secret, unless another tool masked the other side.
    let (a_blanked, b_blanked) = (blank(a), blank(b));
    let masked = |text: &str| foreign && has_foreign_mask(text);
    (a_blanked.contains('\0') && a_blanked == b_blanked)
        || (masked(a) && matches(&a_blanked, &b_blanked))
        || (masked(b) && matches(&b_blanked, &a_blanked))
}

/// Whether `text` matches `pattern`, in which each NUL matches any text.
fn matches(pattern: &str, text: &str) -> bool {
    let parts: Vec<_> = pattern.split('\0').collect();
    let [first, middle @ .., last] = parts.as_slice() else {
        return pattern == text;
    };
    let inner = text
        .strip_prefix(first)
        .and_then(|rest| rest.strip_suffix(last));
    inner
        .and_then(|inner| {
            middle
                .iter()
                .try_fold(inner, |rest, part| Some(rest.split_once(part)?.1))
        })
        .is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markers_compare_only_under_one_key() {
        let text = |key: &str, digit: &str| format!("password=REDACTED-{key}-{}", digit.repeat(16));
        assert!(!may_be_equal(
            &text("aaaaaa", "1"),
            &text("aaaaaa", "2"),
            true
        ));
        assert!(may_be_equal(
            &text("aaaaaa", "1"),
            &text("bbbbbb", "2"),
            false
        ));
        assert!(!may_be_equal(
            &text("aaaaaa", "1"),
            &format!("x{}", text("bbbbbb", "2")),
            false
        ));
        assert!(!may_be_equal(&text("aaaaaa", "1"), "password=", true));
    }

    #[test]
    fn templates_and_banners_are_not_masks() {
        let own = [
            "work=$(mktemp -d /tmp/x.XXXXXXXXXX)",
            "template=/var/tmp/x-XXXXXXXX",
            "Welcome\n********************\n",
            "# ****** settings ******",
            "echo \"**** WARNING ****\"",
            "/*************\n",
        ];
        let masked = [
            "password=********",
            "http://u:XXXXXXXXXX@proxy",
            "a\nXXXXXXXXXXXX\n",
            "host.domain0000001",
        ];
        for (texts, is_mask) in [(&own[..], false), (&masked[..], true)] {
            for text in texts {
                let in_url = format!("data:,{}", crate::data_url::escape(text.as_bytes()));
                assert_eq!(
                    [has_foreign_mask(text), has_foreign_mask(&in_url)],
                    [is_mask; 2],
                    "{text}"
                );
            }
        }
    }

    #[test]
    fn a_mask_hides_only_its_own_place() {
        assert!(may_be_equal(
            "http://u:****@proxy",
            "http://u:pw@proxy",
            true
        ));
        assert!(may_be_equal(
            "vip 192.0.2.5 up",
            "vip x-ipv4-0000000001-x up",
            true
        ));
        assert!(!may_be_equal(
            "http://u:****@proxy",
            "http://u:pw@other",
            true
        ));
        assert!(!may_be_equal(
            "http://u:****@proxy",
            "http://u:pw@proxy",
            false
        ));
    }
}
