//! Credentials before the `@` of a URL, with or without a scheme.

use super::{Scan, contains, is_name_byte, starts_with_any, values};

const LONGEST_CREDENTIALS: usize = 512;

impl Scan<'_> {
    pub(super) fn credentials_before(&mut self, at: usize) {
        let host = self.rest(at + 1);
        let has_host = host
            .first()
            .is_some_and(|byte| byte.is_ascii_alphanumeric() || b"[$({_".contains(byte));
        if !has_host || starts_with_any(host, "sha256: sha512:") {
            return;
        }
        let start = self.skip_back(at, LONGEST_CREDENTIALS, |byte| byte > b' ' && byte != b'"');
        let word = &self.text[start..at];
        let length = match memchr::memmem::rfind(word, b"://") {
            Some(end) => after_scheme(&word[end + 3..], word[..end].ends_with(b"https")),
            // Syslog's `[TOKEN@41058 …]`
            None if matches!(word.split_last_chunk::<36>(), Some(([.., b'['], token)) if values::is_uuid(token)) => {
                Some(36)
            }
            None => without_scheme(word, self.has_port(at + 1) || self.is_proxy(at)),
        };
        if let Some(length) = length {
            self.secret_unless_harmless(at - length..at);
        }
    }

    /// `https://chat.example.com/hooks/UUID`: whoever has the address may post.
    pub(super) fn webhook(&mut self, at: usize) {
        let start = self.skip_back(at, 256, |byte| byte > b' ');
        if !contains(&self.text[start..at], "://") {
            return;
        }
        let end = self.skip_within(at, 256, |byte| is_name_byte(byte) || b"/@".contains(&byte));
        for part in self.pieces(at..end, 36, |byte| b"/@".contains(&byte)) {
            if values::is_uuid(&self.text[part.clone()]) {
                self.secret(part);
            }
        }
    }

    fn is_proxy(&self, at: usize) -> bool {
        let line = self.line_before(at);
        line.len() < 128 && contains(&line.to_ascii_lowercase(), "proxy")
    }

    fn has_port(&self, host: usize) -> bool {
        let end = self.skip_within(host, 256, is_name_byte);
        matches!(
            self.rest(end),
            [b':', b'0'..=b'9' | b':', ..] | [b'(' | b'[', ..]
        )
    }
}

fn split_at_colon(word: &[u8]) -> Option<(&[u8], &[u8])> {
    memchr::memchr(b':', word).map(|colon| (&word[..colon], &word[colon + 1..]))
}

/// The length of the secret at the end of the text between `://` and `@`.
fn after_scheme(credentials: &[u8], is_web: bool) -> Option<usize> {
    let Some((user, password)) = split_at_colon(credentials) else {
        let is_token =
            credentials.len() >= 20 && credentials.iter().all(|byte| is_name_byte(*byte));
        return (is_token || (is_web && values::is_password_like(credentials)))
            .then_some(credentials.len());
    };
    if password.is_empty() && values::is_uuid(user) {
        return Some(credentials.len());
    }
    // `host.example:6443/path?mail=me@example.com` has a port where a password would be.
    let digits = password
        .iter()
        .take_while(|byte| byte.is_ascii_digit())
        .count();
    let has_port = digits > 0
        && password
            .get(digits)
            .is_some_and(|byte| b"/,;?".contains(byte));
    let is_host = (user.contains(&b'.') && !user.contains(&b'@')) || user == b"localhost";
    let is_path = user.contains(&b'/') || user.starts_with(b"[");
    (!(is_path || has_port && is_host)).then_some(password.len())
}

/// The same for `proxy=me:password@host:3128` and `netroot=iscsi:me:password@host`.
fn without_scheme(word: &[u8], is_address: bool) -> Option<usize> {
    let (lead, password) = split_at_colon(word)?;
    let user = lead.rsplit(|byte| b"='(,".contains(byte)).next()?;
    let user = user.strip_prefix(b"//").unwrap_or(user);
    let is_user = user.iter().any(u8::is_ascii_alphabetic)
        && user
            .iter()
            .all(|byte| is_name_byte(*byte) || b"@\\%".contains(byte));
    if !is_user || password.starts_with(b"/") || starts_with_any(user, "mailto system") {
        return None;
    }
    if user == b"iscsi" {
        return split_at_colon(password).map(|(_, secrets)| secrets.len());
    }
    (is_address || user.contains(&b'@') || values::is_password_like(password))
        .then_some(password.len())
}
