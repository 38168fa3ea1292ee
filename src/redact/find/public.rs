//! Values that look random, though their form or their name shows that they are no secret.
//!
//! This overrules only the test for randomness. What a name, a command or a shape shows to be secret stays hidden.

use std::ops::Range;

use super::{Author, Scan, contains, is_among, is_blank, is_name_byte, is_quote, names};

/// Any of these words in a name says that its value identifies hardware or a public key.
const IDENTIFIERS: &str = "serial serials serialnumber serialno wwn wwns wwid wwids wwpn wwnn nqn hostnqn subnqn \
    eui nguid thumbprint thumbprints thp fingerprint fingerprints pubkey publickey pinnedpubkey";
/// Last words that say the same, but only in a user's file. The operator's files must be redacted like their inputs.
const LABELS: &str = "model vendor uuid partuuid guid label partlabel checksum digest integrity etag bucket \
    interface ifname device devices disk disks volume datastore commit revision version";
const HOST_LABELS: &str =
    "host hosts hostname nodename node fqdn domain domains search searches realm cluster";
/// The IDs of these give no access.
const KINDS_OF_ID: &str = "zone tenant client subscription project cluster infra machine boot instance image \
    volume disk device vendor product provider request trace build";
/// A licence has a serial number too.
const SECRET_WORDS: &str = "license licence activation secret token pass password pw psk private";
const DISK_PATHS: [&str; 5] = [
    "disk/by-",
    "/dev/mapper/",
    "dev-disk-by",
    "dev-mapper-",
    "/sys/",
];
const TOP_DOMAINS: &str = "com net org edu gov mil int biz info local localdomain internal intra intranet lan \
    corp home arpa private example test testing lab cloud dev app tech svc";
const FILE_ENDINGS: &str = "sh py pl rb js go rs gz xz md so db pw";

/// Whether a member of an object with this name may hold a public value.
pub fn is_identifier_name(name: &[u8]) -> bool {
    let words = names::words(name);
    let is_identifier = words.iter().any(|word| is_among(word, IDENTIFIERS))
        || matches!(words[..], [.., kind, key] if is_among(kind, "public pub") && is_among(key, "key"));
    is_identifier && !suggests_secret(name)
}

fn suggests_secret(name: &[u8]) -> bool {
    names::hint(name).is_some()
        || names::words(name)
            .iter()
            .any(|word| is_among(word, SECRET_WORDS))
}

fn is_one_case(word: &[u8]) -> bool {
    !super::random_words::has_both_cases(word)
}

/// `85192780976896427E+58`
fn is_number(word: &[u8]) -> bool {
    regex::bytes::regex!(r"(?-u)^[\d.]+[eE][+-]\d+$").is_match(word)
}

fn is_host_name(name: &[u8]) -> bool {
    let name = name.strip_suffix(b".").unwrap_or(name);
    let labels: Vec<_> = name.split(|byte| *byte == b'.').collect();
    let [_, .., top] = labels[..] else {
        return false;
    };
    let is_top = is_among(top, TOP_DOMAINS)
        || (top.len() == 2 && !is_among(top, FILE_ENDINGS))
        || (labels.len() == 3 && is_among(labels[1], TOP_DOMAINS) && !is_among(top, FILE_ENDINGS))
        || (labels.len() >= 4 && top.len() <= 10 && !is_among(top, FILE_ENDINGS));
    is_top
        && top.iter().all(u8::is_ascii_alphabetic)
        && labels
            .iter()
            .all(|label| label.len() <= 63 && is_one_case(label))
}

impl Scan<'_> {
    /// Hides a word that only looks random, unless it is known to be public.
    pub(super) fn hide_unless_public(&mut self, range: Range<usize>) {
        if !self.is_known_public(&range) && !self.is_code_that_looks_random(&range) {
            self.hide(range);
        }
    }

    fn is_known_public(&self, range: &Range<usize>) -> bool {
        let start = self.skip_back(range.start, 128, is_name_byte);
        let end = self.skip_within(range.end, 256, is_name_byte);
        let is_credential = self.byte(end) == b'@';
        !is_credential
            && (is_host_name(&self.text[start..end])
                || is_number(&self.text[range.clone()])
                || self.is_disk_path(range)
                || self.is_storage_name(range)
                || self.has_public_name(start..end))
    }

    /// The path that contains `range`, from its start to the end of `range`.
    fn path_up_to(&self, range: &Range<usize>) -> &[u8] {
        let is_path_byte = |byte: u8| is_name_byte(byte) || b"/\\:+".contains(&byte);
        &self.text[self.skip_back(range.start, 256, is_path_byte)..range.end]
    }

    fn is_disk_path(&self, range: &Range<usize>) -> bool {
        let path = self.path_up_to(range);
        !contains(path, "://") && DISK_PATHS.iter().any(|part| contains(path, part))
    }

    /// The name of an iSCSI or NVMe host or target, or the digest of a public key.
    fn is_storage_name(&self, range: &Range<usize>) -> bool {
        super::starts_with_any(self.path_up_to(range), "iqn.1 iqn.2 nqn.2 t10. sha256//")
    }

    fn has_public_name(&self, value: Range<usize>) -> bool {
        let name = self.name_before(value.start);
        if is_identifier_name(name) {
            return true;
        }
        let is_public = match names::words(name)[..] {
            _ if self.author == Author::Machine => false,
            [.., kind, id] if is_among(id, "id ids") => is_among(kind, KINDS_OF_ID),
            [.., last] if is_among(last, HOST_LABELS) => is_one_case(&self.text[value]),
            [.., kind, name] if is_among(name, "name") => {
                is_among(kind, LABELS) || is_among(kind, HOST_LABELS)
            }
            [.., last] => is_among(last, LABELS),
            [] => false,
        };
        is_public && !suggests_secret(name)
    }

    /// The name of the value at `at`, in `name = value`, `ENV{NAME}=="value"`, `--name value`, or above a YAML list.
    fn name_before(&self, mut at: usize) -> &[u8] {
        for _ in 0..16 {
            let line = self.line_before(at);
            if !matches!(line.trim_ascii(), [b'-'] | [b'-', b' ', b'"' | b'\'']) {
                break;
            }
            let line_end = self.skip_back(at - line.len(), 2, super::is_line_end);
            let above = self.line_before(line_end);
            let indent = above.len() - above.trim_ascii_start().len();
            let is_item = above[indent..].starts_with(b"- ") && !above.ends_with(b":");
            at = if is_item {
                line_end - above.len() + indent + 2
            } else {
                line_end
            };
        }
        let is_sign = |byte: u8| is_blank(byte) || is_quote(byte) || b":=>!}[(*\\".contains(&byte);
        let end = self.skip_back(at, 32, is_sign);
        &self.text[self.skip_back(end, 64, is_name_byte)..end]
    }
}
