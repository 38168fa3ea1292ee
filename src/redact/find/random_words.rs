//! Words that look random and have no public shape.

use std::ops::Range;

use super::randomness::{bits_per_character, is_random, variety};
use super::{
    Author, Scan, is_among, is_base64, is_blank, is_line_end, is_name_byte, is_quote, names,
    starts_with_any, values,
};
use mco::{data_url, masks};

const SHORTEST: usize = 8;
/// A shorter part of a word never counts as random.
const SHORTEST_PIECE: usize = 10;
/// Words which say that hexadecimal near them is a digest or an ID.
const DIGEST_WORDS: &str = "sha md digest checksum sum shasum hash commit checkout rev revision version ref recv gpg \
    fingerprint thumbprint uuid guid uid id wwn wwid wwpn serial mac duid ostree mask cpus affinity config \
    name tag etag trace container sandbox";
/// How the names of cloud resources, disks, interfaces and containers start.
const NAME_PREFIXES: &str = "rendered- ami- i- sg- subnet- vpc- vol- eni- snap- wwn- scsi- nvme- ata- dm- eui \
    naa crio- libpod- k8s_ enp enP ens enx eno wlp wlx ibp veth br- 0x";

/// Whether `value` is hexadecimal, as long as a key, under a name that does not call it a digest or an ID.
pub fn is_unexplained_hex(name: &[u8], value: &[u8]) -> bool {
    // Container IDs and SHA-256 digests occur under every kind of name.
    (20..64).contains(&value.len()) && name.len() >= 3 && is_hex(value) && !mentions_digest(name)
}

pub(super) fn is_hex(word: &[u8]) -> bool {
    let has = |class: fn(&u8) -> bool| word.iter().any(class);
    word.iter().all(u8::is_ascii_hexdigit)
        && has(u8::is_ascii_lowercase) != has(u8::is_ascii_uppercase)
        && has(u8::is_ascii_digit)
}

pub(super) fn has_both_cases(word: &[u8]) -> bool {
    word.iter().any(u8::is_ascii_lowercase) && word.iter().any(u8::is_ascii_uppercase)
}

fn mentions_digest(text: &[u8]) -> bool {
    names::words(text)
        .iter()
        .any(|word| is_among(word, DIGEST_WORDS))
}

/// A certificate or a public key in DER, or an SSH public key. A private key starts with its version number.
fn is_public_key(decoded: &[u8]) -> bool {
    match decoded {
        [0x30, 0x82, _, _, 0x30, ..] | [0x30, 0x81, _, 0x30, ..] | [0x30, 0..=0x7f, 0x30, ..] => {
            // An encrypted private key starts alike, and names PKCS #5.
            memchr::memmem::find(&decoded[..decoded.len().min(24)], &[0xf7, 0x0d, 0x01, 0x05])
                .is_none()
        }
        [0, 0, 0, _, kind @ ..] => starts_with_any(kind, "ssh- ecdsa- sk-"),
        _ => false,
    }
}

impl Scan<'_> {
    /// Checks every word between spaces and quotes.
    pub(super) fn words(&mut self, range: Range<usize>) {
        let is_word_byte = |byte| !matches!(byte, 0..=b' ' | b'"' | b'\'' | b'`' | 128..);
        let mut at = range.start;
        while at < range.end {
            let end = self.skip_within(at, range.end - at, is_word_byte);
            if end - at < SHORTEST {
                at = end + 1;
                continue;
            }
            self.password_with_symbols(at..end);
            if self.author.is_person() {
                self.password_after_user(at..end);
                self.word_with_number(at..end);
            }
            at = self.runs(at..end, range.end) + 1;
        }
    }

    /// Checks each run of letters, digits and the signs that keys contain. Returns the end of what it has read.
    fn runs(&mut self, word: Range<usize>, limit: usize) -> usize {
        let (text, mut at) = (self.text, word.start);
        while at < word.end {
            let (start, mut letters) = (at, 0);
            while at < word.end {
                match text[at] {
                    b'a'..=b'z' | b'A'..=b'Z' => letters += 1,
                    b'0'..=b'9' | b'+' | b'/' | b'-' | b'_' | b'.' | b'~' => {}
                    _ => break,
                }
                at += 1;
            }
            if at - start >= 10 && letters > 0 {
                match self.base64(start..at, limit) {
                    Some(end) => at = end,
                    None => self.path_parts(start..at),
                }
            }
            at += 1;
        }
        word.end.max(at - 1)
    }

    /// Handles a run that is base64. Returns its end, which is on a later line if it is wrapped.
    fn base64(&mut self, run: Range<usize>, limit: usize) -> Option<usize> {
        let symbols = &self.text[run.clone()];
        if symbols.len() < 11
            || !has_both_cases(symbols)
            || !symbols.iter().all(|byte| is_base64(*byte))
        {
            return None;
        }
        let before = self.line_before(run.start).trim_ascii_end();
        let label = before
            .rsplit(|byte| b" \"'=".contains(byte))
            .next()
            .unwrap_or_default();
        if starts_with_any(label, "ssh-rsa ssh-ed25519 ecdsa-sha2-")
            || (label == b"SHA256:" && symbols.len() == 43)
        {
            return Some(run.end);
        }
        let end = self
            .skip_within(self.wrapped_end(run.clone()), 2, |byte| byte == b'=')
            .min(limit);
        let whole = run.start..end;
        let is_noise = bits_per_character(symbols) >= 5.9
            && variety(symbols) >= 7
            && !symbols.windows(5).any(values::is_path);
        let decoded = data_url::from_base64(&self.text[whole.clone()]).unwrap_or_default();
        if is_public_key(&decoded) {
            return Some(end);
        }
        let decoded = if data_url::is_gzip(&decoded) {
            data_url::inflate(&decoded).unwrap_or_default()
        } else {
            decoded
        };
        let is_text = |text: &&str| {
            text.len() >= 8
                && bits_per_character(symbols) >= 5.0
                && !text.chars().any(|c| c.is_control() && !c.is_whitespace())
        };
        match std::str::from_utf8(&decoded)
            .ok()
            .filter(is_text)
            .map(str::trim)
        {
            Some(text) => {
                self.has_encodings = true;
                let is_document = text.contains('\n') || text.starts_with('{');
                let is_mask =
                    masks::is_placeholder(text) || masks::starts_with_marker(text.as_bytes());
                if (self.redactor).holds_secret(&decoded, self.author.of_data(), self.depth + 1) {
                    self.hide(whole);
                } else if !(is_document || is_mask) {
                    self.hide_unless_public(whole);
                }
            }
            None if is_noise && symbols.len() >= 16 => self.hide_unless_public(whole),
            None => return None,
        }
        Some(end)
    }

    /// The end of base64 whose first line is `run`.
    fn wrapped_end(&self, run: Range<usize>) -> usize {
        let mut line = run.clone();
        while line.len() == run.len() && run.len() >= 60 && is_line_end(self.byte(line.end)) {
            let start = self.skip_within(line.end, 64, |byte| byte.is_ascii_whitespace());
            let end = self.skip_within(start, run.len(), is_base64);
            let padded = self.skip_within(end, 2, |byte| byte == b'=');
            let is_last = is_line_end(self.byte(padded)) || is_quote(self.byte(padded));
            if end == start || !is_last || !(padded - start).is_multiple_of(4) {
                break;
            }
            line = start..end;
        }
        line.end
    }

    fn path_parts(&mut self, run: Range<usize>) {
        for part in self.pieces(run, SHORTEST_PIECE, |byte| byte == b'/') {
            let word = &self.text[part.clone()];
            if word.len() >= 20
                && has_both_cases(word)
                && bits_per_character(word) >= 6.1
                && !ends_with_uuid(word)
                && !self.is_public(part.clone())
            {
                self.hide_unless_public(part);
                continue;
            }
            for word in self.pieces(part, SHORTEST_PIECE, |byte| byte == b'.') {
                self.word(word);
            }
        }
    }

    /// Letters and digits, perhaps joined by `-` and `_`.
    fn word(&mut self, range: Range<usize>) {
        let word = &self.text[range.clone()];
        let is_name = !word.iter().any(u8::is_ascii_uppercase);
        let mut random = self.pieces(range.clone(), SHORTEST_PIECE, |byte| {
            !byte.is_ascii_alphanumeric()
        });
        random.retain(|piece| self.is_random_piece(piece.clone(), range.clone()));
        let is_random_whole = has_both_cases(word)
            && !ends_with_uuid(word)
            && variety(word) >= 7
            && match word.len() {
                ..16 => false,
                16..28 => bits_per_character(word) >= 5.9,
                _ => bits_per_character(word) >= 5.6,
            };
        if (random.is_empty() && !is_random_whole && !is_licence_key(word))
            || self.is_public(range.clone())
        {
            return;
        }
        if is_name {
            // What is left of a name still says what it is, and where it sorts.
            random
                .into_iter()
                .for_each(|piece| self.hide_unless_public(piece));
        } else if is_licence_key(word) {
            // It may be called a serial number.
            self.hide(range);
        } else {
            self.hide_unless_public(range);
        }
    }

    fn is_public(&self, range: Range<usize>) -> bool {
        let word = &self.text[range.clone()];
        let is_prefixed = starts_with_any(word, NAME_PREFIXES)
            && (word.contains(&b'-') || word.contains(&b'_') || word.len() <= 18);
        let is_digest = starts_with_any(word, "sha256- sha384- sha512-");
        let is_variable =
            self.text[..range.start].ends_with(b"${") || self.rest(range.end).starts_with(b"=$");
        is_prefixed || is_digest || is_variable || masks::has_marker(&String::from_utf8_lossy(word))
    }

    fn is_random_piece(&self, piece: Range<usize>, word: Range<usize>) -> bool {
        let (text, whole) = (&self.text[piece.clone()], &self.text[word.clone()]);
        let is_name = !whole.iter().any(u8::is_ascii_uppercase);
        if !is_hex(text) {
            let in_machine_name = self.author != Author::User && is_name && piece != word;
            return is_random(text) && !(in_machine_name && text.len() < 16);
        }
        let ends_uuid = ends_with_uuid(&self.text[..piece.end]);
        let label = &self.text[piece.start.saturating_sub(7)..piece.start];
        let is_labelled = label.len() == 7 && values::is_algorithm(&label[..6]);
        if text.len() < 12 || variety(text) < 5 || ends_uuid || is_labelled {
            return false;
        }
        if piece != word && !is_name {
            return true;
        }
        let before = self.line_before(word.start);
        let mentions_key = || {
            names::words(before)
                .iter()
                .any(|word| is_among(word, "key secret token psk"))
        };
        if self.author != Author::User && !(self.author.is_person() && mentions_key()) {
            let name_end = self.skip_back(word.start, 4, |byte| {
                is_quote(byte) || is_blank(byte) || b":=".contains(&byte)
            });
            let name = &self.text[self.skip_back(name_end, 64, is_name_byte)..name_end];
            let is_assigned = self.text[name_end..word.start]
                .iter()
                .any(|byte| b":=".contains(byte));
            return is_assigned && is_unexplained_hex(name, whole);
        }
        let is_checksum_line = matches!(self.rest(word.end), [b' ', b' ' | b'*', ..])
            && matches!(text.len(), 32 | 40 | 64 | 128);
        let after =
            &self.text[word.end..self.skip_within(word.end, 128, |byte| !is_line_end(byte))];
        let is_checked = super::contains(after, "sum -c") || super::contains(after, "sum --check");
        let near = &before[before.len().saturating_sub(32)..];
        !(is_checksum_line || is_checked || mentions_digest(near))
    }
}

fn ends_with_uuid(word: &[u8]) -> bool {
    word.last_chunk::<36>()
        .is_some_and(|uuid| values::is_uuid(uuid))
}

/// `7GH2K-Q9X4M-…`: four or more groups of equal length, in capitals and digits.
fn is_licence_key(word: &[u8]) -> bool {
    let group = word.iter().take_while(|byte| **byte != b'-').count();
    let groups = || word.split(|byte| *byte == b'-');
    (4..=6).contains(&group)
        && groups().count() >= 4
        && groups().all(|other| other.len() == group)
        && !word.iter().any(u8::is_ascii_lowercase)
        && bits_per_character(word) >= 5.0
}
