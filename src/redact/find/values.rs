//! Rules that need only the value.

use super::{contains, is_among, is_name_byte, starts_with_any};
use mco::masks;

/// Values that switch something, and the words that follow `passwd:` and `password` in the system's own files.
const SWITCHES: &str = "true false yes no on off none null nil ~ enabled disabled required requisite optional \
    sufficient include substack prompt ask auto default stdin string username:password";
const NAME_SERVICES: &str = "files sss compat systemd altfiles db nis";
const ROOTS: &str =
    "/etc/ /var/ /run/ /usr/ /opt/ /tmp/ /root/ /home/ /dev/ /mnt/ /srv/ /proc/ /sys/ ./ ../ ~/";
/// `REDACTED-` in base64, as it is in a Secret.
const ENCODED_MARKER: &[u8] = b"UkVEQUNURUQt";

/// Whether the value of a secret's name is something else: a switch, a variable, a path, a nested structure.
pub fn is_harmless(value: &[u8]) -> bool {
    let value = value.trim_ascii();
    let first_word = value
        .split(u8::is_ascii_whitespace)
        .next()
        .unwrap_or_default();
    match value {
        []
        | [b'`', ..]
        | [b'{', b'{' | b'%', ..]
        | [b'%', b's' | b'v' | b'q']
        | [b'#', b' ', ..]
        | [b'.', b'*', ..]
        | [b'\\', b'(', ..] => true,
        [b'$', rest @ ..] => is_variable(rest),
        [b'{' | b'[', rest @ ..] => {
            matches!(
                rest.trim_ascii_start(),
                [] | [b'"' | b'\'' | b'\\' | b'{' | b'}' | b']', ..]
            ) || contains(rest, ": ")
        }
        [b'<', inner @ .., b'>'] => !inner.iter().any(u8::is_ascii_digit),
        _ if value.len() <= 3 && !value.iter().any(u8::is_ascii_alphabetic) => true,
        _ => {
            is_among(value, SWITCHES)
                || is_among(first_word, NAME_SERVICES)
                || is_path(first_word)
                || starts_with_any(value, "file: env: fd: http:// https:// data: -----BEGIN")
                || value.starts_with(ENCODED_MARKER)
                || masks::starts_with_marker(value)
        }
    }
}

pub(super) fn is_path(value: &[u8]) -> bool {
    starts_with_any(value, ROOTS)
}

/// What follows a `$`. `$ecret1` is a password.
fn is_variable(rest: &[u8]) -> bool {
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let (name, after) = rest.split_at(rest.iter().take_while(is_name).count());
    let is_upper_case = !name.iter().any(u8::is_ascii_lowercase);
    let ends = matches!(after, [] | [b'/' | b' ' | b'"' | b'\'' | b':' | b')', ..]);
    matches!(rest, [b'{' | b'(', ..])
        || (ends && (is_upper_case || !name.iter().any(u8::is_ascii_digit)))
}

/// Lower case with hyphens, dots or slashes, as hosts, files and Kubernetes objects are named.
pub(super) fn is_lower_case_name(value: &[u8]) -> bool {
    let fits =
        |byte: &u8| (is_name_byte(*byte) || b"/:".contains(byte)) && !byte.is_ascii_uppercase();
    value.iter().all(fits) && !value.iter().all(u8::is_ascii_alphanumeric)
}

/// `secret="openshift-config/pull-secret"` names a Secret.
pub(super) fn names_an_object(name: &[u8], value: &[u8]) -> bool {
    let plain = !value.iter().any(u8::is_ascii_digit) || value.contains(&b'/');
    name.eq_ignore_ascii_case(b"secret") && is_lower_case_name(value) && plain
}

pub(super) fn is_uuid(word: &[u8]) -> bool {
    let fits = |(at, byte): (usize, &u8)| match at {
        8 | 13 | 18 | 23 => *byte == b'-',
        _ => byte.is_ascii_hexdigit(),
    };
    word.len() == 36 && word.iter().enumerate().all(fits)
}

/// Where the credentials start in a header's value such as `Bearer …`.
pub fn after_scheme(value: &[u8]) -> usize {
    let schemes =
        "bearer basic token negotiate ntlm splunk apikey api-key api-token key ssws geniekey oauth";
    let length = value.iter().take(12).position(|byte| *byte == b' ');
    length
        .filter(|length| is_among(&value[..*length], schemes))
        .map_or(0, |length| length + 1)
}

pub(super) fn is_algorithm(word: &[u8]) -> bool {
    let letters = word
        .iter()
        .take_while(|byte| byte.is_ascii_alphabetic())
        .count();
    word[letters..]
        .iter()
        .all(|byte| byte.is_ascii_digit() || *byte == b'-')
        && is_among(
            &word[..letters],
            "sha md aes rsa ecdsa ed base x pkcs utf luks pbkdf oauth tlsv ipv krb int uint blake",
        )
}

/// Whether a word is more like a password than like a word of a sentence, a name or a number.
pub fn is_password_like(value: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| value.iter().any(class);
    let inner = &value[..value.len().saturating_sub(1)];
    let has_symbol = inner.iter().any(|byte| b"!@#$%^&*".contains(byte));
    let is_code = value.iter().any(|byte| b" =/({[<,;".contains(byte))
        || starts_with_any(value, "- 0x")
        || matches!(value, [b'%', name @ ..] if name.iter().all(|byte| byte.is_ascii_lowercase() || *byte == b'_'));
    let is_cipher =
        !has(u8::is_ascii_lowercase) && value.split(|byte| *byte == b'-').any(is_algorithm);
    let is_constant = value.contains(&b'_') && !has(u8::is_ascii_lowercase);
    value.len() >= 6
        && has(u8::is_ascii_alphabetic)
        && (has(u8::is_ascii_digit) || has_symbol)
        && !(is_code
            || is_constant
            || is_lower_case_name(value)
            || is_algorithm(value)
            || is_cipher)
}

/// Very likely a password, even without context: both cases, and a digit.
pub(super) fn is_much_like_a_password(value: &[u8]) -> bool {
    let classes = [
        u8::is_ascii_uppercase,
        u8::is_ascii_lowercase,
        u8::is_ascii_digit,
    ];
    value.len() >= 8
        && classes.iter().all(|class| value.iter().any(class))
        && !value.iter().any(|byte| b".:,".contains(byte))
        && is_password_like(value)
}

/// Whether a secret is unlikely to be an ordinary word or name as well, so that it can be removed everywhere.
pub fn is_distinctive(secret: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| secret.iter().any(class);
    let mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let cased = secret.len() >= 12 && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    let is_address = is_lower_case_name(secret) && has(|byte| b"./".contains(byte));
    let is_identifier =
        secret.iter().all(u8::is_ascii_alphabetic) && !super::randomness::is_random(secret);
    // A certificate is public, even where a Secret holds a copy, and the checks need to read it.
    let is_public = starts_with_any(secret, "/ rendered- -----BEGIN") || is_harmless(secret);
    (8..=4096).contains(&secret.len())
        && (mixed || cased)
        && !(is_address || is_identifier || is_public)
}
