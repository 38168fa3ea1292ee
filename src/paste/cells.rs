//! The cells of `oc get`'s tables. They are recognised by their text, because a paste often has no header and no
//! alignment.

use mco::name::pool_of;

#[derive(Clone, Copy)]
pub struct Word<'a> {
    pub text: &'a str,
    /// Its offset in the full text.
    pub start: usize,
    pub starts_line: bool,
}

/// The words of a text, without the quotes of a JSON list and the bars of a Markdown table.
pub fn words(text: &str) -> Vec<Word<'_>> {
    let mut words = Vec::new();
    let (mut start, mut starts_line) = (0, true);
    for piece in text.split_inclusive([' ', '\n']) {
        let text = piece.trim_matches([' ', '\n', '"', ',', '|', '`']);
        if !text.is_empty() {
            words.push(Word {
                text,
                start,
                starts_line,
            });
            starts_line = false;
        }
        starts_line |= piece.ends_with('\n');
        start += piece.len();
    }
    words
}

/// Whether it can be a Kubernetes object's name. A placeholder that a user wrote often cannot.
pub fn is_name(word: &str) -> bool {
    let is_allowed = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit() || b"-.".contains(&b);
    word.len() <= 253 && word.starts_with(char::is_alphanumeric) && word.bytes().all(is_allowed)
}

pub fn is_rendered(word: &str) -> bool {
    is_name(word) && pool_of(word).is_some()
}

pub fn is_status(word: &str) -> bool {
    matches!(word, "True" | "False" | "Unknown")
}

pub fn is_daemon_state(word: &str) -> bool {
    matches!(
        word,
        "Done" | "Working" | "Degraded" | "Unreconcilable" | "Rebooting"
    )
}

/// An age such as `3d19h`, in seconds.
pub fn age(word: &str) -> Option<u64> {
    let mut seconds: u64 = 0;
    for part in word.split_inclusive(char::is_alphabetic) {
        let (number, unit) = part.split_at_checked(part.len() - 1)?;
        let unit = match unit {
            "s" => 1,
            "m" => 60,
            "h" => 3600,
            "d" => 86_400,
            "y" => 365 * 86_400,
            _ => return None,
        };
        seconds += u64::from(number.parse::<u16>().ok()?) * unit;
    }
    (word.len() <= 10).then_some(seconds)
}
