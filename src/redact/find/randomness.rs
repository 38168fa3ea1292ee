//! Whether a word looks random: how many bits it takes to spell for a reader who expects English and identifiers.

/// The bits that a letter (the column) takes after another (the row), counted on English, code and configuration.
const BITS: [&[u8; 26]; 26] = [
    b"74346659596353949442667869",
    b"35452598459379479558389959",
    b"36563593595478269563589979",
    b"35542588399566469549589979",
    b"56436569899553857234767579",
    b"35553449299578389555599969",
    b"49582765399664469346458977",
    b"29772899297878389565599969",
    b"66455549999442359544969796",
    b"79961799596977266929496999",
    b"58661859399565677746387979",
    b"37642799299388379855579949",
    b"26462979398659439856599979",
    b"49443439497676488832669989",
    b"66558669697442549344455889",
    b"38763875497479349354589989",
    b"99967997797676566967197999",
    b"37562768396655379544568959",
    b"57482784396778549742467959",
    b"39572794299678479345598859",
    b"54564669499443849333999799",
    b"39681799299757589659999898",
    b"39663883397694398347986999",
    b"46453499397666929772897659",
    b"57584699499653428624696887",
    b"49961967399749399979597975",
];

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
            u32::from(BITS[index(previous)][index(byte)] - b'0') + if ends_capitals { 3 } else { 0 }
        }
    }
}

/// Bits for each letter or digit. Identifiers take about 4, and random words about 7.
pub fn surprise(word: &[u8]) -> f32 {
    let (mut bits, mut counted, mut before) = (0, 0, [b' '; 2]);
    for &byte in word.iter().take(256) {
        if byte.is_ascii_alphanumeric() {
            // The next letter of an alphabet is no surprise.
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

/// For a run of letters and digits. The shorter it is, the more surprising it has to be.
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
    variety(word) >= 7 && surprise(word) >= needed
}
