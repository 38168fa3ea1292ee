//! How the operator's Go libraries read and write values.

pub mod duration;
pub mod json;
pub mod quantity;
pub mod toml;

/// A decimal number such as `1.5` times `unit`, and whether a remainder was cut off.
fn scaled(number: &str, unit: i128) -> Option<(i128, bool)> {
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let digits = format!("{whole}{fraction}");
    if !digits.bytes().all(|digit| digit.is_ascii_digit()) {
        return None;
    }
    let product = digits.parse::<i128>().ok()?.checked_mul(unit)?;
    let divisor = 10_i128.checked_pow(u32::try_from(fraction.len()).ok()?)?;
    Some((product / divisor, product % divisor != 0))
}

/// A number as sigs.k8s.io/yaml writes it into a string field: a fraction keeps the digits of a 32-bit float.
pub fn number_as_text(number: &serde_json::Number) -> String {
    let Some(float) = number.as_f64().filter(|float| float.fract() != 0.0) else {
        return number.to_string().trim_end_matches(".0").to_owned();
    };
    let scientific = format!("{:e}", float as f32);
    let (digits, exponent) = scientific.split_once('e').unwrap_or((&scientific, "0"));
    match exponent.parse().unwrap_or(0) {
        -4..6 => (float as f32).to_string(),
        exponent => format!("{digits}e{exponent:+03}"),
    }
}

fn is_part_of_number(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}
