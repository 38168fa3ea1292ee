//! Which names of settings, variables and flags promise a secret.

use super::{is_among, values};

/// Every such name holds one of these.
pub const CUES: [&str; 13] = [
    "pass",
    "pw",
    "secret",
    "token",
    "key",
    "psk",
    "auth",
    "cred",
    "cookie",
    "pin",
    "community",
    "bearer",
    "sig",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Promise {
    /// Any value is secret.
    Sure,
    /// The name has harmless uses too, so the value has to look like a password.
    Maybe,
}

/// Last words that say only which secret it is, or how it is written.
const QUALIFIERS: &str = "in out hash hashed data value raw base b enc encoded encrypted crypted string str \
    text plain plaintext clear hex new old default prod production dev test";
/// After `password`, these make the name one of something else.
const ABOUT: &str = "file files filename path dir name names ref url uri length len min max age days \
    authentication auth type method mode policy prompt command cmd stdin fd env flags required enabled \
    algorithm encryption expiry expire expires timeout retries attempts field key secret provider \
    quality history agent";
/// `api_key` and `APIKEY` are secret, and `topologyKey` is not.
const KINDS_OF_KEY: &str = "api access account private priv secret shared preshared client license licence \
    activation encryption signing auth wep app application master session registration enrollment \
    subscription storage customer luks hmac";

/// The words of `dbPassword_2`, `DB-PASSWORD` and the like, without digits.
pub(super) fn words(name: &[u8]) -> Vec<&[u8]> {
    let mut words = Vec::new();
    for part in name.split(|byte| !byte.is_ascii_alphabetic()) {
        let mut start = 0;
        for at in 1..part.len() {
            let lower_follows = part.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if part[at].is_ascii_uppercase() && (part[at - 1].is_ascii_lowercase() || lower_follows)
            {
                words.push(&part[start..at]);
                start = at;
            }
        }
        if !part.is_empty() {
            words.push(&part[start..]);
        }
    }
    words
}

fn ends_with_any(word: &[u8], endings: &str) -> bool {
    endings.split(' ').any(|ending| {
        word.len() >= ending.len()
            && word[word.len() - ending.len()..].eq_ignore_ascii_case(ending.as_bytes())
    })
}

fn is_password(word: &[u8]) -> bool {
    ends_with_any(
        word,
        "password passwords passwd passphrase passcode passwort",
    ) && !is_among(
        word,
        "nopasswd chpasswd htpasswd mkpasswd smbpasswd gpasswd",
    )
}

pub fn promise(name: &[u8]) -> Option<Promise> {
    let mut words = words(name);
    while words.len() > 1 && words.last().is_some_and(|last| is_among(last, QUALIFIERS)) {
        words.pop();
    }
    let (last, before) = words.split_last()?;
    let previous = before.last().copied().unwrap_or_default();
    if is_among(last, "credential") && is_among(previous, "load import condition assert") {
        // systemd's name of a credential.
        return None;
    }
    let short = ends_with_any(last, "pass pw pwd psk")
        && !is_among(last, "bypass compass sshpass askpass oldpwd");
    if is_password(last)
        || short
        || ends_with_any(last, "secret token authtok credential credentials creds")
        || is_among(last, "authorization cookie passin passout")
        || (before.is_empty() && is_among(last, "auth"))
    {
        return Some(Promise::Sure);
    }
    if ends_with_any(last, "key") {
        let kind = match &last[..last.len() - 3] {
            [] => previous,
            joined => joined,
        };
        if is_among(kind, KINDS_OF_KEY) {
            return Some(Promise::Sure);
        }
        let public = is_among(kind, "public pub gpg host ssh authorized rekor");
        return (!public).then_some(Promise::Maybe);
    }
    if ends_with_any(last, "community") || is_among(last, "auth pin sig secrets tokens keys bearer")
    {
        return Some(Promise::Maybe);
    }
    if before.iter().any(|word| is_among(word, ABOUT)) || is_among(last, ABOUT) {
        return None;
    }
    if before.iter().any(|word| is_password(word)) {
        return Some(Promise::Sure);
    }
    let telling = before
        .iter()
        .any(|word| is_among(word, "pass pw secret token psk"));
    telling.then_some(Promise::Maybe)
}

/// Whether a value is secret under this key of a map.
pub fn is_secret_member(key: &str, value: &str) -> bool {
    let value = value.as_bytes();
    let is_secret = match promise_of_key(key) {
        Some(Promise::Sure) => !values::names_an_object(key.as_bytes(), value),
        Some(Promise::Maybe) => values::is_password_like(value),
        None => false,
    };
    is_secret && !values::is_harmless(value)
}

/// Like `promise`, and quick for the many keys that promise nothing.
pub fn promise_of_key(key: &str) -> Option<Promise> {
    let (search, _) = &*super::CUES;
    if search.is_match(key) {
        promise(key.as_bytes())
    } else {
        None
    }
}

/// Files that are secret from the first byte to the last.
pub fn is_key_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or_default();
    let name = name.strip_suffix(".txt").unwrap_or(name);
    let last_word = name.rsplit(['.', '_', '-']).next().unwrap_or_default();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    let by_name = is_among(
        name.as_bytes(),
        "id_rsa id_dsa id_ecdsa id_ed25519 ssh-privatekey shadow shadow- gshadow gshadow- chap-secrets \
         pap-secrets passwd-s3fs key keys",
    );
    let by_extension = is_among(
        extension.as_bytes(),
        "key keys keytab keyring p12 pfx jks secrets",
    );
    let by_last_word = is_among(
        last_word.as_bytes(),
        "token password passwords passwd htpasswd passphrase pass pgpass pw pwd psk secret apikey keyfile",
    );
    let is_host_key = name.starts_with("ssh_host_") && last_word == "key";
    let is_readable = || {
        name.contains("pull-secret")
            || name.contains("pull_secret")
            || ["/etc/pam.d/", "/bin/", "/sbin/"]
                .iter()
                .any(|folder| path.contains(folder))
            || path.ends_with("/etc/passwd")
    };
    (by_name || by_extension || by_last_word || is_host_key) && !is_readable()
}
