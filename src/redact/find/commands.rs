//! Passwords on the command lines of programs whose flags do not say so.

use std::ops::Range;

use super::{Scan, is_among, is_blank, is_line_end, is_name_byte, is_quote, values};

/// How much of a command line is read.
pub(super) const LONGEST_COMMAND: usize = 768;

enum Takes {
    /// The word after one of these flags, or joined to it.
    After(&'static str),
    /// The same, as `user:password`, `user%password` or `user,password`.
    WithUser(&'static str),
    /// Only joined to the flag, since the flag alone asks for the password.
    Joined(&'static str),
    /// The last word, if one of these comes before it.
    Last(&'static str),
    /// The word at this distance after one of these.
    Later(&'static str, usize),
    /// The word at this position, from 1.
    At(usize),
}

/// Programs by how their names start. `login` covers `podman login`, `oc login` and the rest.
const PROGRAMS: &[(&str, Takes)] = &[
    ("curl", Takes::WithUser("-u -U --user --proxy-user")),
    ("lftp", Takes::WithUser("-u")),
    ("smbclient", Takes::WithUser("-U --user")),
    ("net ads", Takes::WithUser("-U")),
    ("login", Takes::After("-p")),
    ("sshpass", Takes::After("-p")),
    ("useradd", Takes::After("-p")),
    ("usermod", Takes::After("-p")),
    ("racadm", Takes::After("-p")),
    ("mongo", Takes::After("-p")),
    ("fence_", Takes::After("-p")),
    ("pcs", Takes::After("-p")),
    ("ipmitool", Takes::After("-P")),
    ("sqlcmd", Takes::After("-P")),
    ("mosquitto_", Takes::After("-P")),
    ("zip", Takes::After("-P")),
    ("unzip", Takes::After("-P")),
    ("ldap", Takes::After("-w")),
    ("ipa-", Takes::After("-w")),
    ("redis-cli", Takes::After("-a")),
    ("openssl", Takes::After("-k -K")),
    ("snmp", Takes::After("-c -A -X")),
    (
        "createUser",
        Takes::After("MD5 SHA SHA-256 SHA-512 AES DES"),
    ),
    ("identified", Takes::After("BY by")),
    ("mysql", Takes::Joined("-p")),
    ("mariadb", Takes::Joined("-p")),
    ("7z", Takes::Joined("-p")),
    (
        "htpasswd",
        Takes::Last("-b -bc -cb -bB -Bb -nb -bn -Bbn -nbB -bBc -Bbc -cbB"),
    ),
    ("openssl", Takes::Last("passwd")),
    ("rabbitmqctl", Takes::Last("add_user change_password")),
    ("wpa_passphrase", Takes::Last("")),
    ("incominguser", Takes::Last("")),
    ("outgoinguser", Takes::Last("")),
    ("com2sec", Takes::Last("")),
    ("vault", Takes::Last("login")),
    ("mkpasswd", Takes::Last("")),
    ("ipmitool", Takes::After("-k -y")),
    ("ipmitool", Takes::Later("password", 2)),
    ("ssh-keygen", Takes::After("-N -P")),
    ("trapsess", Takes::After("-c -A -X")),
    ("pk12util", Takes::After("-W -K")),
    ("amazon-ssm-agent", Takes::After("-code")),
    ("sedutil-cli", Takes::At(2)),
    ("vault", Takes::Later("unseal", 1)),
    ("curl", Takes::After("-b")),
    ("authCommunity", Takes::At(2)),
    (
        "hdparm",
        Takes::After("--security-unlock --security-disable --security-erase"),
    ),
    ("BasicAuth", Takes::At(2)),
    ("virsh", Takes::After("--base64")),
    ("kadmin", Takes::After("-w")),
    ("rhc", Takes::After("-a -p")),
    ("tpm2_", Takes::After("-p -P")),
    ("keyctl", Takes::Later("add", 3)),
    ("rclone", Takes::Later("obscure", 1)),
    ("mc", Takes::Later("alias", 5)),
    ("trapsink", Takes::At(2)),
    ("trap2sink", Takes::At(2)),
    ("informsink", Takes::At(2)),
];

pub fn programs() -> impl Iterator<Item = &'static str> {
    PROGRAMS.iter().map(|(name, _)| *name)
}

fn is_flag_among(word: &[u8], flags: &str) -> bool {
    flags.split(' ').any(|flag| flag.as_bytes() == word)
}

impl Scan<'_> {
    pub(super) fn command(&mut self, keyword: Range<usize>) {
        let name_end = self.skip_within(keyword.end, 24, is_name_byte);
        if is_name_byte(self.byte_before(keyword.start)) || !is_blank(self.byte(name_end)) {
            return;
        }
        let words = self.arguments(name_end);
        for (name, takes) in PROGRAMS {
            if !name
                .as_bytes()
                .eq_ignore_ascii_case(&self.text[keyword.clone()])
            {
                continue;
            }
            let mut found = self.taken(takes, &words);
            if *name == "sshpass" {
                // The rest of its line is another command.
                found.truncate(1);
            }
            if *name == "identified" {
                // SQL has quotes, and a sentence has none.
                found.retain(|word| is_quote(self.byte_before(word.start)));
            }
            for secret in found {
                self.secret_unless_harmless(secret);
            }
        }
    }

    fn taken(&self, takes: &Takes, words: &[Range<usize>]) -> Vec<Range<usize>> {
        let one = |word: Option<&Range<usize>>| {
            Vec::from_iter(word.map(|word| self.unquoted(word.clone())))
        };
        match takes {
            Takes::After(flags) => self.values_of(flags, words, true),
            Takes::Joined(flags) => self.values_of(flags, words, false),
            Takes::WithUser(flags) => {
                let pairs = self.values_of(flags, words, true).into_iter();
                pairs
                    .filter_map(|pair| self.after_user(pair, b":%,"))
                    .collect()
            }
            Takes::Later(marks, distance) => {
                let mark = words
                    .iter()
                    .position(|word| is_flag_among(&self.text[word.clone()], marks));
                one(mark.and_then(|mark| words.get(mark + distance)))
            }
            Takes::At(position) => one(words.get(position - 1)),
            Takes::Last(flags) => {
                let applies = flags.is_empty()
                    || words
                        .iter()
                        .any(|word| is_flag_among(&self.text[word.clone()], flags));
                one(words.last().filter(|last| {
                    let word = &self.text[(*last).clone()];
                    applies && !word.starts_with(b"-") && !is_among(word, flags)
                }))
            }
        }
    }

    fn values_of(
        &self,
        flags: &str,
        words: &[Range<usize>],
        may_follow: bool,
    ) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for (index, range) in words.iter().enumerate() {
            let word = &self.text[range.clone()];
            for flag in flags.split(' ').map(str::as_bytes) {
                let is_short = flag.len() == 2 && flag[0] == b'-';
                // `curl -fsSu me:password`
                let ends_cluster = flag == b"-u"
                    && matches!(word, [b'-', letters @ .., b'u'] if letters.iter().all(u8::is_ascii_alphabetic));
                match word.strip_prefix(flag) {
                    _ if word == flag || ends_cluster => {
                        let next = words
                            .get(index + 1)
                            .filter(|next| may_follow && self.byte(next.start) != b'-');
                        found.extend(next.cloned());
                    }
                    Some([b'=', ..]) => found.push(range.start + flag.len() + 1..range.end),
                    // `-pass` and `-keyout` are flags of their own.
                    Some(rest)
                        if is_short
                            && (!may_follow || !rest.iter().all(u8::is_ascii_lowercase)) =>
                    {
                        found.push(range.start + flag.len()..range.end)
                    }
                    _ => {}
                }
            }
        }
        found.into_iter().map(|word| self.unquoted(word)).collect()
    }

    /// The password of `user:password`.
    pub(super) fn after_user(&self, pair: Range<usize>, separators: &[u8]) -> Option<Range<usize>> {
        let text = &self.text[pair.clone()];
        let user = separators
            .iter()
            .find_map(|separator| memchr::memchr(*separator, text))?;
        Some(self.unquoted(pair.start + user + 1..pair.end))
    }

    pub(super) fn unquoted(&self, mut word: Range<usize>) -> Range<usize> {
        if !word.is_empty() && is_quote(self.byte(word.start)) {
            word.start += 1;
        }
        if !word.is_empty() && is_quote(self.byte_before(word.end)) {
            word.end -= 1;
        }
        word
    }

    /// The words of a command from `at` on, as a shell splits them, with their quotes.
    pub(super) fn arguments(&self, mut at: usize) -> Vec<Range<usize>> {
        let limit = self.text.len().min(at + LONGEST_COMMAND);
        let mut words = Vec::new();
        while at < limit {
            let byte = self.text[at];
            if byte == b'\\' && is_line_end(self.byte(at + 1)) {
                at = self.skip_within(at + 1, 2, is_line_end);
            } else if is_blank(byte) {
                at += 1;
            } else if b"\0\r\n|;&<>)#".contains(&byte) {
                break;
            } else {
                let end = self.word_end(at, limit);
                words.push(at..end);
                at = end;
            }
        }
        words
    }

    fn word_end(&self, start: usize, limit: usize) -> usize {
        let mut quote = None;
        for at in start..limit {
            let byte = self.text[at];
            let ends_command = byte == b';' && self.byte(at + 1).is_ascii_whitespace();
            if is_line_end(byte)
                || (quote.is_none()
                    && at > start
                    && (is_blank(byte) || ends_command || self.rest(at).starts_with(b")\"")))
            {
                return at;
            }
            if quote == Some(byte) {
                quote = None;
            } else if quote.is_none() && is_quote(byte) {
                // A quote at a word's end closes a string that holds the whole command.
                if at > start && b" \r\n,}".contains(&self.byte(at + 1)) {
                    return at;
                }
                quote = Some(byte);
            }
        }
        limit
    }

    /// `-p` and `-w` of any other program, if what follows is very likely a password.
    pub(super) fn short_flag(&mut self, at: usize) {
        let word = self.unquoted(at..self.word_end(at, self.text.len().min(at + 128)));
        let value = &self.text[word.clone()];
        if values::is_much_like_a_password(value) || self.goes_with_user(at, value) {
            self.secret_unless_harmless(word);
        }
    }
}
