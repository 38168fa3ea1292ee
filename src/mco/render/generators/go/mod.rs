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

fn is_part_of_number(c: char) -> bool {
    c.is_ascii_digit() || c == '.'
}
