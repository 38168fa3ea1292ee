//! Words that look like passwords, as people and generators make them, though they are too short to look random.

use std::ops::Range;

use super::random_words::{has_both_cases, is_hex};
use super::randomness::{bits_per_character, variety};
use super::{Scan, is_among, is_name_byte, names, values};
use mco::masks;

/// Ordinary words that often have a number after them.
const NUMBERED: &str = "ethernet windows server version release kernel python fedora ubuntu centos linux rhel \
    channel port vlan bond bridge team node host worker master rack zone site cluster disk volume stream edge gen \
    sha aes curve base level table route profile connection test";

impl Scan<'_> {
    /// `Winterfalcon42`, alone or after `=`.
    pub(super) fn word_with_number(&mut self, range: Range<usize>) {
        let word = &self.text[range.clone()];
        let start = memchr::memrchr2(b'=', b',', word).map_or(0, |sign| sign + 1);
        let value = word[start..].strip_suffix(b";").unwrap_or(&word[start..]);
        let letters = value
            .iter()
            .take_while(|byte| byte.is_ascii_alphabetic())
            .count();
        let (name, number) = value.split_at(letters);
        let is_word = |word: &&[u8]| {
            word.len() >= 3 && word[1].is_ascii_lowercase() && !is_among(word, NUMBERED)
        };
        if letters >= 6
            && (2..=4).contains(&number.len())
            && number.iter().all(u8::is_ascii_digit)
            && has_both_cases(name)
            && names::words(name).iter().all(is_word)
        {
            self.hide_unless_public(range.start + start..range.start + start + value.len());
        }
    }

    /// `me:hunter22`: a name, a colon, and a word with a number at its end.
    pub(super) fn password_after_user(&mut self, range: Range<usize>) {
        let word = &self.text[range.clone()];
        let Some(colon) = memchr::memrchr(b':', word) else {
            return;
        };
        let (user, password) = (&word[..colon], &word[colon + 1..]);
        let letters = password
            .iter()
            .take_while(|byte| byte.is_ascii_alphabetic())
            .count();
        let digits = password[letters..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let ends = password[letters + digits..]
            .iter()
            .all(|byte| b"!?#*".contains(byte));
        let is_user = user.last().is_some_and(u8::is_ascii_alphabetic) && !user.contains(&b'/');
        if is_user
            && letters >= 5
            && digits >= 2
            && ends
            && !values::is_algorithm(password)
            && !is_hex(password)
        {
            let password = range.start + colon + 1..range.end;
            if !self.is_code_in_place_of_a_secret(&password) {
                self.hide(password);
            }
        }
    }

    /// `Summer2024!` and `k9$Lm2#pQ7`, alone or after `=` or `user:`.
    pub(super) fn password_with_symbols(&mut self, range: Range<usize>) {
        let is_symbol =
            |byte: u8| matches!(byte, b'!' | b'#' | b'@' | b'$' | b'%' | b'^' | b'&' | b'*');
        if range.len() > 128
            || self.skip_within(range.start, range.len(), |byte| !is_symbol(byte)) == range.end
        {
            return;
        }
        let word = &self.text[range.clone()];
        if !has_both_cases(word) {
            return;
        }
        let is_substitution = word[0] == b's'
            && is_symbol(word[1])
            && memchr::memchr_iter(word[1], word).count() == 3;
        // `PORT4_$i` builds the name of a variable.
        let is_built_name =
            regex::bytes::regex!(r"(?-u)\A[A-Z][A-Z0-9_]*_\$[a-z_]+\z").is_match(word);
        if is_substitution || is_built_name || self.is_explained(range.clone()) {
            return;
        }
        let name = word.iter().take_while(|byte| is_name_byte(**byte)).count();
        let is_assigned = word.get(name).is_some_and(|byte| b"=:".contains(byte));
        let start = range.start + if is_assigned { name + 1 } else { 0 };
        let value = &self.text[start..range.end];
        let is_code = value.iter().any(|byte| b"])}>\\|".contains(byte))
            || matches!(value, [b'*' | b'&' | b'%' | b'#' | b'@', ..]);
        let is_plain = value
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || is_symbol(*byte));
        let is_long_noise = value.len() >= 12
            && has_both_cases(value)
            && bits_per_character(value) >= 5.4
            && (looks_generated(value) || (is_plain && variety(value) >= 10));
        let is_password =
            !is_code && values::is_much_like_a_password(value) && !values::is_harmless(value);
        if (is_password || is_long_noise) && !masks::has_marker(&String::from_utf8_lossy(value)) {
            self.hide_unless_public(start..range.end);
        }
    }
}

/// Letters, digits and many different signs in short runs, as a password generator makes them.
fn looks_generated(word: &[u8]) -> bool {
    let signs: Vec<u8> = word
        .iter()
        .copied()
        .filter(u8::is_ascii_punctuation)
        .collect();
    let is_expression = ["${", "$(", "&{", "&#", "://", "[0-9", "a-z", "A-Z"]
        .iter()
        .any(|part| super::contains(word, part));
    let has_run = |class: fn(&u8) -> bool| word.windows(6).any(|run| run.iter().all(class));
    variety(&signs) >= 3
        && word.iter().any(u8::is_ascii_digit)
        && variety(word) as usize * 2 > word.len()
        && !(is_expression || has_run(u8::is_ascii_lowercase) || has_run(u8::is_ascii_digit))
}
