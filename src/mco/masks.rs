//! The marks that redaction leaves in a config, ours and other tools', and what they still allow to be said.

use regex::Regex;
use regex::regex;

/// The key of the map that mco-sanitize puts in place of contents.
pub const SANITIZED: &str = "_REDACTED";

/// Our own stand-in: `REDACTED-<which key>-<keyed digest>`.
pub fn stand_in_pattern() -> &'static Regex {
    regex!("REDACTED-[0-9a-f]{6}-[0-9a-f]{16}")
}

/// Prow's runs, `oc adm inspect`'s stars, sosreport's stars, and must-gather-clean's addresses and domains.
fn foreign_pattern() -> &'static Regex {
    regex!(r"X{8,}|\*{4,}|x-(ipv[46]|mac)-[0-9]{6,}-x|domain[0-9]{7,}")
}

pub fn has_foreign_mask(text: &str) -> bool {
    foreign_pattern().is_match(text)
}

/// Whether a whole value was replaced by another tool.
pub fn is_placeholder(text: &str) -> bool {
    regex!(r"\A([0-9]+ bytes long|REDACTED|<redacted>|X{8,}|\*{4,})\s*\z").is_match(text)
}

/// A run of X is valid base64, but of other bytes than were there. Text hardly ever encodes to one.
pub fn spoils_base64(payload: &str) -> bool {
    payload.contains("XXXXXXXX")
}

/// Whether two unequal texts could have been equal before redaction.
/// Stand-ins made with one key are comparable. Other tools' masks count only if `foreign`.
pub fn may_be_equal(a: &str, b: &str, foreign: bool) -> bool {
    let key = |text: &str| {
        stand_in_pattern()
            .find(text)
            .map(|found| found.as_str()[..15].to_owned())
    };
    let ours = key(a) != key(b);
    let blur = |text: &str| {
        let text = if ours {
            stand_in_pattern().replace_all(text, "\0")
        } else {
            text.into()
        };
        if foreign {
            foreign_pattern().replace_all(&text, "\0").into_owned()
        } else {
            text.into_owned()
        }
    };
    // A stand-in facing clear text is a secret that one side lacks, unless another tool masked the other side.
    let (a_blurred, b_blurred) = (blur(a), blur(b));
    let masked = |text: &str| foreign && has_foreign_mask(text);
    (a_blurred.contains('\0') && a_blurred == b_blurred)
        || (masked(a) && fits(&a_blurred, &b_blurred))
        || (masked(b) && fits(&b_blurred, &a_blurred))
}

/// Whether `text` matches `pattern`, in which each NUL stands for anything.
fn fits(pattern: &str, text: &str) -> bool {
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
    fn stand_ins_compare_only_under_one_key() {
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
