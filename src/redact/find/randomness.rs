//! Whether a word looks random. The measure is how many bits it takes to encode with a model of English and code.

/// The bits that a letter (the column) takes after another (the line). `scripts/make_letter_pairs.py` writes it.
const LETTER_PAIRS: &[u8; 26 * LINE] = include_bytes!("letter_pairs.txt");
/// 26 digits and a newline.
const LINE: usize = 27;

fn bits_after(before: [u8; 2], byte: u8) -> u32 {
    let [earlier, previous] = before;
    if !previous.is_ascii_alphanumeric() {
        return 4;
    }
    match (previous.is_ascii_digit(), byte.is_ascii_digit()) {
        (true, true) => 4,
        (true, false) => 9,
        (false, true) => 8,
        (false, false) if previous.is_ascii_lowercase() && byte.is_ascii_uppercase() => 8,
        (false, false) => {
            let index = |letter: u8| usize::from(letter.to_ascii_lowercase() - b'a');
            let ends_capitals = earlier.is_ascii_uppercase()
                && previous.is_ascii_uppercase()
                && byte.is_ascii_lowercase();
            let bits = LETTER_PAIRS[index(previous) * LINE + index(byte)] - b'0';
            u32::from(bits) + if ends_capitals { 3 } else { 0 }
        }
    }
}

/// Bits for each letter or digit. Identifiers take about 4, and random words about 7.
pub fn bits_per_character(word: &[u8]) -> f32 {
    let (mut bits, mut counted, mut before) = (0, 0, [b' '; 2]);
    for &byte in word.iter().take(256) {
        if byte.is_ascii_alphanumeric() {
            // `abc` and `123` are not random.
            let is_next = before == [byte - 2, byte - 1];
            bits += if is_next { 2 } else { bits_after(before, byte) };
            counted += 1;
        }
        before = [before[1], byte];
    }
    bits as f32 / counted.max(1) as f32
}

/// How many different bytes a word has. `ffffffff` and `XXXXXXXX` are not random.
pub fn variety(word: &[u8]) -> u32 {
    let seen = word
        .iter()
        .fold(0u128, |seen, byte| seen | 1 << (byte & 127));
    seen.count_ones()
}

/// For a run of letters and digits. The shorter it is, the more bits per character it needs.
pub fn is_random(word: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| usize::from(word.iter().any(class));
    let classes =
        has(u8::is_ascii_lowercase) + has(u8::is_ascii_uppercase) + has(u8::is_ascii_digit);
    let needed = match (word.len(), classes) {
        (10..12, 3) => 6.0,
        (12..16, 2..) => 5.65,
        (16..20, 2..) => 5.45,
        (16..20, _) => 5.2,
        (20.., 2..) => 5.45,
        (20.., _) => 4.9,
        _ => return false,
    };
    variety(word) >= 7 && bits_per_character(word) >= needed
}
