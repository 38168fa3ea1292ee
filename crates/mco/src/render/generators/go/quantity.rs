//! Kubernetes' `resource.Quantity`.

use regex::regex;
use serde_json::Value;

use super::{is_part_of_number, scaled};
use common::json::plain;

const DECIMAL: [&str; 10] = ["n", "u", "m", "", "k", "M", "G", "T", "P", "E"];
const BINARY: [&str; 7] = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
const ONE: i128 = 1_000_000_000;

#[derive(Clone, Debug, PartialEq)]
pub struct Quantity {
    /// Rounded away from zero.
    pub value: i64,
    /// As Kubernetes writes it back: `1024Mi` is `1Gi`.
    pub text: String,
}

impl Quantity {
    /// Whether Kubernetes refuses it, as it does `10GB`.
    pub fn is_malformed(value: &Value) -> bool {
        let form = regex!(r"\A[+-]?[0-9]*\.?[0-9]*([numkMGTPE]|[KMGTPE]i|[eE][+-]?[0-9]+)?\z");
        let written = plain(value);
        written.is_empty() || !form.is_match(written.trim())
    }

    /// `None` if it is not a quantity, and for the rare forms that bootdrift does not support: `1e3`, `+1`, `01`.
    pub fn parse(value: &Value) -> Option<Self> {
        let written = plain(value);
        let unsigned = written.strip_prefix('-').unwrap_or(&written);
        let suffix = unsigned.trim_start_matches(is_part_of_number);
        let number = &unsigned[..unsigned.len() - suffix.len()];
        if regex!(r"\A0[0-9]|\.\z").is_match(number) {
            return None;
        }
        let power = |suffixes: &[&str]| {
            (0..)
                .zip(suffixes)
                .find(|(_, known)| **known == suffix)
                .map(|(power, _)| power)
        };
        let (unit, is_binary) = match power(&DECIMAL) {
            Some(power) => (1000_i128.pow(power), false),
            None => (1024_i128.pow(power(&BINARY)?) * ONE, true),
        };
        let (nanos, cut) = scaled(number, unit)?;
        let nanos = nanos + i128::from(cut);
        let size = i64::try_from(nanos / ONE + i128::from(nanos % ONE != 0)).ok()?;
        let text = if is_binary && nanos % ONE == 0 && size >= 1024 {
            with_largest_suffix(nanos / ONE, 1024, &BINARY)
        } else if !is_binary && counts_as_canonical(number) {
            unsigned.to_owned()
        } else {
            with_largest_suffix(nanos, 1000, &DECIMAL)
        };
        if written.starts_with('-') && size > 0 {
            return Some(Self {
                value: -size,
                text: format!("-{text}"),
            });
        }
        Some(Self { value: size, text })
    }
}

/// Kubernetes keeps the spelling of `1.500G`, because its fast path treats that as canonical.
fn counts_as_canonical(number: &str) -> bool {
    let Some((whole, fraction)) = number.split_once('.') else {
        return false;
    };
    let has_whole = !whole.trim_start_matches('0').is_empty();
    has_whole && !fraction.is_empty() && fraction.len() % 3 == 0 && !fraction.ends_with("000")
}

fn with_largest_suffix(mut amount: i128, step: i128, suffixes: &[&str]) -> String {
    if amount == 0 {
        return "0".to_owned();
    }
    let mut at = 0;
    while amount % step == 0 && at + 1 < suffixes.len() {
        amount /= step;
        at += 1;
    }
    format!("{amount}{}", suffixes[at])
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn tells_a_malformed_quantity_from_a_rare_one() {
        for written in ["", "10GB", "10g", "10K", "10 Gi", "1.2.3", "big"] {
            assert!(Quantity::is_malformed(&json!(written)), "{written}");
        }
        for written in ["10G", "10Ki", "1e3", "+1", "-.5m"] {
            assert!(!Quantity::is_malformed(&json!(written)), "{written}");
        }
    }

    #[test]
    fn reads_and_writes_as_kubernetes_does() {
        for (written, value, text) in [
            (json!("8G"), 8_000_000_000, "8G"),
            (json!("1024Mi"), 1 << 30, "1Gi"),
            (json!("1.5Gi"), 3 << 29, "1536Mi"),
            (json!("1.5G"), 1_500_000_000, "1500M"),
            (json!("1.500G"), 1_500_000_000, "1.500G"),
            (json!("0.5Ki"), 512, "512"),
            (json!("0.5"), 1, "500m"),
            (json!("-1"), -1, "-1"),
            (json!("0Gi"), 0, "0"),
            (json!(20000), 20000, "20k"),
        ] {
            let text = text.to_owned();
            assert_eq!(Quantity::parse(&written), Some(Quantity { value, text }));
        }
        for written in [
            "",
            "G",
            "8GB",
            "1e3",
            "010Gi",
            "99999999999999999999999999999999999999Ei",
        ] {
            assert_eq!(Quantity::parse(&json!(written)), None, "{written}");
        }
    }
}
