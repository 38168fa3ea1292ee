//! Which names, paths and values count as secret.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use regex::regex;

/// How the name of a secret ends. `secretName` and `token_file` name no secret.
const KEY_END: &str = r"(?:(?:pass(?:word|wd|phrase|code)|[_.-]pass|[_.-]pwd|secret|token|psk|credentials?
    |(?:api|access|account|private|secret|shared|client|license|activation|encryption|signing|auth|wep)[_.-]?key(?:[_.-]?id)?)
    (?:[_.-]?(?:in|hash|data|value|raw|[0-9]))?)";
/// Names that are secret only when they stand alone.
const KEY_WHOLE: &str = "(?:auth|authorization|proxy-authorization|pass|cookie)";

/// `SECRET_NAME` in the pattern stands for either kind of name.
fn compile(pattern: &str) -> Regex {
    let pattern = pattern.replace("SECRET_NAME", &format!(r"(?i:{KEY_END}|\b{KEY_WHOLE})"));
    let mut builder = RegexBuilder::new(&pattern);
    builder
        .unicode(false)
        .ignore_whitespace(true)
        .multi_line(true)
        .build()
        .expect("a built-in pattern")
}

/// Patterns whose last matching group is a secret, whatever it looks like.
pub static CERTAIN: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(-----BEGIN[A-Z0-9\x20]*PRIVATE\x20KEY[A-Z\x20]*-----
            (?:(?s:.*?)-----END[A-Z0-9\x20]*PRIVATE\x20KEY[A-Z\x20]*-----|(?s:.*)))
        | ://[^\s/:@"']*:([^\s"/]+|[^\s"@]*[^\s"@0-9/][^\s"@/]*/[^\s"@:]*)@[\w\[-]
        | ://([\w-]{20,})@
        | (\$(?:1|2[abxy]?|5|6|7|y|gy|apr1|argon2i?d?)\$[\w./=,+-]+\$[\w./=,+$-]+)
        | (grub\.pbkdf2\.[\w.]+)
        | \b(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)
        | \b(sha256~[\w-]{20,} | (?:AKIA|ASIA)[A-Z0-9]{16} | gh[pousr]_\w{30,} | glpat-[\w-]{20,})
        | \b(?:Bearer|(?i:authorization)\\*"?:\x20*\\*"?(?:Basic|bearer|token))\x20+([\w.~+/=-]{8,})"#,
    )
});

/// Patterns whose last matching group is the value of something named like a secret.
pub static NAMED: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"(?: SECRET_NAME \\*["']? [\x20\t]* (?:=>|[:=]) [\x20\t]*
             | (?:--[\w-]*(?i:password|passphrase|token|secret) | \b(?:auth_pass|bindpw) | ^[\x20\t]*(?i:password)
                | \blogin\x20+\S+\x20+password) [\x20\t]+
             | \bname"?:\x20*"?[\w-]*SECRET_NAME"?,?\s+"?value"?:\x20* )
           (?: "((?:[^"\\\n]|\\.)*)" | '([^'\n]*)' | \\+"([^"\n]*?)\\+" | ([^\s"'][^\s"]*) )
        | <(?i:[\w-]*(?:password|secret|token))>([^<]+)</"#,
    )
});

/// A whole line that sets a secret. Its value may hold spaces, or follow as an indented YAML block.
pub static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    compile(
        r#"^([\x20\t-]*) [\w.-]* SECRET_NAME [\x20\t]*[:=][\x20\t]* ([^\s"'](?:[^\r\n]*[^\s])?)"#,
    )
});

pub fn is_secret_key(key: &str) -> bool {
    static KEY: LazyLock<Regex> = LazyLock::new(|| compile(r"SECRET_NAME\z"));
    KEY.is_match(key.as_bytes())
}

/// Whether the value of a secret's name is something else: a switch, a variable, a path, a nested structure.
pub fn is_harmless_value(value: &[u8]) -> bool {
    static HARMLESS: LazyLock<Regex> = LazyLock::new(|| {
        compile(
            r#"\A(?: \s*\z | (?i:true|false|yes|no|none|null|nil|~)[,;]?\z | \$\{[\w:-]+\} | \$\( | \$[A-Z_]+\z
                | \{\{ | [{\[]\s*(?:\\*["}\]]|\z) | [|>][-+0-9]*\z | /(?:etc|var|run|usr|opt|tmp|root|home|dev)/\S*\z
                | (?:(?:Bearer|Basic)\x20+)?REDACTED-[0-9a-f]{6}-[0-9a-f]{16}(?:\W|\z) | (?:Bearer|Basic)\z | \#\x20 )"#,
        )
    });
    HARMLESS.is_match(value)
}

/// Whether a secret is unlikely to be an ordinary word or name as well, so that it can be removed everywhere.
pub fn is_distinctive(secret: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| secret.iter().any(class);
    let mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    let cased = secret.len() >= 12 && has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase);
    let name = regex!(
        r"\A(/|https?://[^@]*\z|rendered-|[0-9.:/]+\z|[a-z0-9.-]+\.[a-z]{2,6}(:[0-9]+)?(/\S*)?\z)"
    );
    // A certificate is public, even where a Secret holds a copy, and the checks need to read it.
    let certificate = secret.starts_with(b"-----BEGIN CERTIFICATE-----");
    !certificate
        && (8..=8192).contains(&secret.len())
        && (mixed || cased)
        && !name.is_match(&String::from_utf8_lossy(secret))
}

/// Files that are secret from the first byte to the last.
pub fn is_key_file(path: &str) -> bool {
    regex!(
        r"(?x)(\.(key|keys|keytab|keyring|keyfile|p12|pfx|jks|secrets|psk)
            | /(id_(rsa|dsa|ecdsa|ed25519)|ssh_host_[a-z0-9]+_key|ssh-privatekey|g?shadow-?|\.?htpasswd|\.pgpass|key)
            | [/._-](token|password|passwd|passphrase|secret|apikey)(\.txt)?)\z"
    )
    .is_match(path)
        && !regex!(r"pull[-_]secret|\A/etc/(pam\.d/|passwd\z)").is_match(path)
}
