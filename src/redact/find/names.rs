//! Which names of settings, variables and flags suggest a secret.

use super::{is_among, values};

/// Every such name contains one of these.
pub const KEYWORDS: [&str; 24] = [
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
    "activation",
    "enrol",
    "registration",
    "regcode",
    "licen",
    "jwt",
    "ppk",
    "customer",
    "psw",
    "phrase",
    "encrypt",
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NameHint {
    /// Any value is secret.
    Sure,
    /// The name has harmless uses too, so the value has to look like a password.
    Maybe,
}

/// Last words that say only which secret it is, or how it is written.
const QUALIFIERS: &str = "in out hash hashed data value raw base b enc encoded encrypted crypted string str \
    text plain plaintext clear hex new old default prod production dev test val word content contents primary secondary";
/// After `password`, these words show that the value is something else.
const ABOUT: &str = "file files filename path dir name names ref url uri length len min max age days \
    authentication auth type method mode policy prompt command cmd stdin fd env flags required enabled \
    algorithm encryption expiry expire expires timeout retries attempts field key secret provider \
    quality history agent";
/// `api_key` and `APIKEY` are secret, and `topologyKey` is not.
const KINDS_OF_KEY: &str = "api access account private priv secret shared preshared client license licence \
    activation encryption signing auth wep app application master session registration enrollment \
    subscription storage customer luks hmac linking ingest insert join radius tacacs crypt cipher aes product \
    ipsec vpn wpa wifi integration instrumentation consumer unseal recovery gossip encrypt authentication pass \
    chap agent install provisioning symm symmetric";
/// `activation_code` is secret, and `exit_code` is not.
const KINDS_OF_CODE: &str = "activation registration enroll enrollment enrolment auth authorization pass pin license licence";
/// Words to which others are joined without a sign, as in `pskvalue`.
const STEMS: [&str; 8] = [
    "password",
    "passphrase",
    "passwd",
    "pass",
    "secret",
    "token",
    "psk",
    "key",
];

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

pub(super) fn ends_with_any(word: &[u8], endings: &str) -> bool {
    endings.split(' ').any(|ending| {
        word.len() >= ending.len()
            && word[word.len() - ending.len()..].eq_ignore_ascii_case(ending.as_bytes())
    })
}

fn is_password(word: &[u8]) -> bool {
    ends_with_any(
        word,
        "password passwords passwd passphrase passcode passwort passwrd pasword pssword pswd pswrd pwrd",
    ) && !is_among(
        word,
        "nopasswd chpasswd htpasswd mkpasswd smbpasswd gpasswd kpasswd yppasswd",
    )
}

/// `tlspskvalue` as `tlspsk` and `value`.
fn split_joined(word: &[u8]) -> Option<[&[u8]; 2]> {
    (3..word.len().saturating_sub(1)).find_map(|at| {
        let (head, tail) = word.split_at(at);
        let is_joined = STEMS.iter().any(|stem| ends_with_any(head, stem))
            && (is_among(tail, QUALIFIERS) || is_among(tail, "id admin root user db"))
            && !is_among(tail, "in out word");
        is_joined.then_some([head, tail])
    })
}

pub fn hint(name: &[u8]) -> Option<NameHint> {
    let mut words = words(name);
    if let Some(parts) = words.last().and_then(|last| split_joined(last)) {
        words.pop();
        words.extend(parts);
    }
    if matches!(words[..], [.., key, string] if is_among(key, "key") && is_among(string, "string"))
    {
        return Some(NameHint::Sure);
    }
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
        || is_among(
            last,
            "authorization cookie passin passout regcode jwt ppk xauth masterauth",
        )
        || name == b"SSHPASS"
        || name.ends_with(b"pin-value")
        || (is_among(last, "phrase") && is_among(previous, KINDS_OF_KEY))
        || (is_among(last, "id") && ends_with_any(previous, "secret activation"))
        || (is_among(last, "code") && is_among(previous, KINDS_OF_CODE))
        || (is_among(last, "community") && is_among(previous, "snmp trap read write"))
        || (before.is_empty() && is_among(last, "auth"))
    {
        return Some(NameHint::Sure);
    }
    if ends_with_any(last, "key") {
        let kind = match &last[..last.len() - 3] {
            [] => previous,
            joined => joined,
        };
        if is_among(kind, KINDS_OF_KEY)
            || ends_with_any(kind, "api access secret shared auth private")
        {
            return Some(NameHint::Sure);
        }
        let public = is_among(kind, "public pub gpg host ssh authorized rekor");
        return (!public).then_some(NameHint::Maybe);
    }
    if is_among(last, "keys") && is_among(previous, "recv receive public pub gpg host authorized") {
        return None;
    }
    if ends_with_any(last, "community auth")
        || is_among(last, "customerid")
        || (is_among(last, "id") && is_among(previous, "customer"))
        || is_among(
            last,
            "pin userpin sopin sig secrets tokens keys bearer license licence encrypt",
        )
    {
        return Some(NameHint::Maybe);
    }
    if before.iter().any(|word| is_among(word, ABOUT)) || is_among(last, ABOUT) {
        return None;
    }
    if before.iter().any(|word| is_password(word)) {
        return Some(NameHint::Sure);
    }
    let has_secret_word = before
        .iter()
        .any(|word| is_among(word, "pass pw secret token psk"));
    has_secret_word.then_some(NameHint::Maybe)
}

/// Whether a value is secret under a name that has harmless uses too.
pub(super) fn is_secret_value(name: &[u8], value: &[u8]) -> bool {
    let is_pin =
        ends_with_any(name, "pin") && value.len() >= 4 && value.iter().all(u8::is_ascii_digit);
    let is_login = ends_with_any(name, "auth")
        && regex::bytes::regex!(r"(?-u)^[\w.@-]+:[^\s/:]{6,}$").is_match(value);
    // `License: Apache-2.0`
    let is_password = values::is_password_like(value) && !ends_with_any(name, "license licence");
    // Controllers log the `key` of what they work on.
    is_pin
        || is_login
        || is_password
        || (values::is_uuid(value) && !name.eq_ignore_ascii_case(b"key"))
}

/// Whether a value is secret under this key of a map.
pub fn is_secret_member(key: &str, value: &str) -> bool {
    let value = value.as_bytes();
    let is_secret = match hint_of_key(key) {
        Some(NameHint::Sure) => !values::names_an_object(key.as_bytes(), value),
        Some(NameHint::Maybe) => is_secret_value(key.as_bytes(), value),
        None => false,
    };
    is_secret && !values::is_harmless(value)
}

/// Like `hint`, but quick for the many keys that contain no keyword.
pub fn hint_of_key(key: &str) -> Option<NameHint> {
    let (search, _) = &*super::KEYWORDS;
    if search.is_match(key) {
        hint(key.as_bytes())
    } else {
        None
    }
}

/// Whether a file's name or folder suggests a key. It counts only if the file is one word.
pub fn hints_at_key(path: &str) -> bool {
    let hints = "key keys keyfile authfile connauthfile luks secret secrets token tokens password passwords passphrase credential credentials \
        credstore creds psk pin license licence";
    let mut parts = path
        .rsplit('/')
        .take(2)
        .flat_map(|part| words(part.as_bytes()));
    parts.any(|word| is_among(word, hints) || is_password(word))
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
    let is_time_key = (path.contains("chrony") || path.contains("ntp"))
        && is_among(last_word.as_bytes(), "key keys");
    let is_host_key = name.starts_with("ssh_host_") && last_word == "key";
    let is_readable = || {
        name.contains("pull-secret")
            || name.contains("pull_secret")
            || ["/etc/pam.d/", "/bin/", "/sbin/"]
                .iter()
                .any(|folder| path.contains(folder))
            || path.ends_with("/etc/passwd")
    };
    (by_name || by_extension || by_last_word || is_host_key || is_time_key) && !is_readable()
}
