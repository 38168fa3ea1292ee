//! Go's `time.Duration` as text.

use super::{is_part_of_number, scaled};

const SECOND: i128 = 1_000_000_000;
const MINUTE: i128 = 60 * SECOND;
const HOUR: i128 = 60 * MINUTE;

/// A duration as Go writes it back: `90s` is `1m30s`. `None` if Go does not read it.
pub fn canonical(text: &str) -> Option<String> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let nanos = nanoseconds(unsigned).filter(|nanos| i64::try_from(*nanos).is_ok())?;
    let sign = if text.starts_with('-') && nanos > 0 {
        "-"
    } else {
        ""
    };
    Some(format!("{sign}{}", written(nanos)))
}

fn nanoseconds(text: &str) -> Option<i128> {
    if text == "0" {
        return Some(0);
    }
    let (mut rest, mut total) = (text, 0_i128);
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_part_of_number(c))?);
        let (unit, after) = after.split_at(after.find(is_part_of_number).unwrap_or(after.len()));
        let unit = match unit {
            "ns" => 1,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1_000,
            "ms" => 1_000_000,
            "s" => SECOND,
            "m" => MINUTE,
            "h" => HOUR,
            _ => return None,
        };
        total = total.checked_add(scaled(number, unit)?.0)?;
        if after.is_empty() {
            return Some(total);
        }
        rest = after;
    }
}

fn written(nanos: i128) -> String {
    let seconds = decimal(nanos % MINUTE, 9);
    match nanos {
        0 => "0s".to_owned(),
        ..1_000 => format!("{nanos}ns"),
        1_000..1_000_000 => format!("{}\u{b5}s", decimal(nanos, 3)),
        1_000_000..SECOND => format!("{}ms", decimal(nanos, 6)),
        SECOND..MINUTE => format!("{seconds}s"),
        MINUTE..HOUR => format!("{}m{seconds}s", nanos / MINUTE),
        _ => format!("{}h{}m{seconds}s", nanos / HOUR, nanos % HOUR / MINUTE),
    }
}

/// `value` with its last `places` digits after a decimal point, and no trailing zero.
fn decimal(value: i128, places: usize) -> String {
    let digits = format!("{value:0width$}", width = places + 1);
    let (whole, fraction) = digits.split_at(digits.len() - places);
    match fraction.trim_end_matches('0') {
        "" => whole.to_owned(),
        fraction => format!("{whole}.{fraction}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn writes_a_duration_back_as_go_does() {
        for (text, expected) in [
            ("0", "0s"),
            ("-0m", "0s"),
            ("5m", "5m0s"),
            ("90s", "1m30s"),
            ("1.5h", "1h30m0s"),
            ("2h45s", "2h0m45s"),
            ("1500ms", "1.5s"),
            (".1s", "100ms"),
            ("-1500ns", "-1.5µs"),
        ] {
            assert_eq!(canonical(text).as_deref(), Some(expected), "{text}");
        }
        for text in ["", "5", "1d", "s", "1.2.3s", "1s5", "9999999999h"] {
            assert_eq!(canonical(text), None, "{text}");
        }
    }
}
