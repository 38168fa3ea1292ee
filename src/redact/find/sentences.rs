//! A secret's name among other words. What follows may be a password, or the rest of a sentence.

use super::names::{self, NameHint};
use super::settings::{Name, PEEK};
use super::{Author, Scan, contains, is_among, is_blank, is_line_end, is_quote, values};

impl Scan<'_> {
    /// `reading the password: permission denied` names no password.
    pub(super) fn in_sentence(&mut self, name: &Name, after_colon: usize) {
        let start = self.after_scheme(self.skip_within(after_colon, PEEK, is_blank));
        if is_quote(self.byte(start)) || is_line_end(self.byte(start)) {
            return self.assigned(name, after_colon);
        }
        let word = self.bare_word(start, 4096);
        let is_password = !is_among(name.text, "secret token credentials passwd");
        let is_alone = b"\r\n,}\"'".contains(&self.byte(word.end));
        if values::is_password_like(&self.text[word.clone()])
            || (is_password && is_alone)
            || name.text == b"pass"
        {
            self.hide_if_secret(name, word);
        }
    }

    /// `--password x`, `auth_pass x`, `login me password x`, `the password is x`.
    pub(super) fn after_space(&mut self, name: &Name, mut at: usize) {
        // `oc config set-credentials` goes on with the user's name.
        if name.text == b"set-credentials" && name.line_before.ends_with(b"config ") {
            return;
        }
        let next_item =
            self.skip_within(at, PEEK, |byte| byte.is_ascii_whitespace() || byte == b'\\');
        if name.is_flag() && self.rest(next_item).starts_with(b"- ") {
            at = next_item + 2;
        } else if self.byte(at) == b'\\' {
            at = next_item;
        }
        if is_among(name.text, "authorization proxy-authorization") {
            at = self.after_scheme(at);
        }
        let mut word = self.bare_word(at, 4096);
        let mut is_plain_setting = name.starts_line && !name.line_before.contains(&b'#');
        let filler = &self.text[word.clone()];
        let is_prose = is_among(filler, "is was to");
        let is_set = self.author.is_person() && filler == b"set" && name.hint == NameHint::Sure;
        if is_prose
            || is_set
            || is_among(
                filler,
                "-v --value --plaintext --iscrypted 0 5 7 8 9 md5 clear cleartext",
            )
        {
            is_plain_setting = !is_prose
                && !name.line_before.contains(&b'#')
                && (is_set || self.author.is_person() || filler.starts_with(b"-"));
            at = self.skip_within(word.end, PEEK, is_blank);
            word = self.bare_word(at, 4096);
        }
        let mut earlier = name
            .line_before
            .trim_ascii_end()
            .rsplit(|byte| is_blank(*byte));
        let is_netrc = name.text == b"password"
            && earlier
                .nth(1)
                .is_some_and(|word| is_among(word, "login machine user"));
        let is_expected = name.is_flag()
            || is_netrc
            || name.line_before.ends_with(b"stats ")
            || self.is_being_set(name);
        if is_quote(self.byte(at)) {
            let inner = self.inside_quotes(at);
            // SQL's `WITH PASSWORD '…'`
            let is_keyword = matches!(name.text, b"PSK" | b"XAUTH" | b"PASSWORD")
                || (name.text == b"password"
                    && self.author.is_person()
                    && !name.line_before.iter().any(|byte| b"#\"'".contains(byte))
                    && !contains(name.line_before, "echo "))
                || name.line_before.ends_with(b"with ");
            let is_statement = is_keyword || self.byte(inner.end + 1) == b';';
            if is_expected
                || is_plain_setting
                || is_statement
                || values::is_password_like(&self.text[inner])
            {
                self.quoted(name, at);
            }
            return;
        }
        let value = &self.text[word.clone()];
        let ends_line = is_line_end(self.byte(self.skip_within(word.end, PEEK, |byte| {
            is_blank(byte) || b";}".contains(&byte)
        })));
        let is_operator = matches!(value, [b'-' | b'|' | b'<' | b'>' | b'&' | b'(', ..]);
        let is_token = name.text.eq_ignore_ascii_case(b"bearer") && value.len() >= 16;
        let is_community = names::ends_with_any(name.text, "community community6")
            && !is_among(name.text, "authcommunity")
            && name.starts_line;
        // In a log or in quotes, it would be a sentence.
        let is_command = matches!(self.author, Author::User | Author::Host)
            && name
                .line_before
                .iter()
                .all(|byte| !b"#\"'".contains(byte) && *byte != b':')
            && !name.line_before.first().is_some_and(u8::is_ascii_uppercase)
            && !contains(name.line_before, "echo ")
            && (matches!(name.text, b"password" | b"passphrase" | b"pw" | b"psk")
                || names::words(name.text).len() > 1);
        if is_operator {
            return;
        }
        if is_token || is_community {
            self.secret_unless_harmless(word);
        } else if is_expected
            || ((is_plain_setting || is_command) && ends_line)
            || values::is_password_like(value)
            || (values::is_uuid(value) && (self.author.is_person() || name.starts_line))
        {
            self.hide_if_secret(name, word);
        }
    }

    /// `config set db.password …`, `SetEnv API_TOKEN …` and `proxy_set_header Authorization …`.
    pub(super) fn is_being_set(&self, name: &Name) -> bool {
        let verbs = "set setenv env config modify mod header requestheader define setx arg";
        let is_compound = names::words(name.text).len() > 1
            || is_among(name.text, "authorization requirepass password");
        let is_prose =
            !self.author.is_person() || name.line_before.iter().any(|byte| b"#\"'".contains(byte));
        name.hint == NameHint::Sure
            && is_compound
            && !is_prose
            && names::words(name.line_before)
                .iter()
                .any(|word| is_among(word, verbs))
    }

    /// `tool set-password admin …`: a later word of the command that looks like a password.
    pub(super) fn among_arguments(&mut self, name: &Name, at: usize) {
        // `oc create secret` goes on with names.
        let is_own = self.author.is_person() && !is_among(name.text, "secret token credentials");
        if name.hint != NameHint::Sure || name.is_flag() || self.done > at {
            return;
        }
        let words = self.arguments(at);
        // GRUB's `password USER PASSWORD`. PAM's lines name a module.
        if let [_, password] = &words[..]
            && is_own
            && name.text == b"password"
            && name.line_before.trim_ascii().is_empty()
            && !contains(&self.text[password.clone()], ".so")
            && !values::is_harmless(&self.text[words[0].clone()])
        {
            return self.secret_unless_harmless(self.unquoted(password.clone()));
        }
        for word in words.into_iter().take(5) {
            let word = self.unquoted(word);
            let value = &self.text[word.clone()];
            if values::is_much_like_a_password(value)
                || (is_own
                    && value.len() >= 8
                    && values::is_password_like(value)
                    && !value.contains(&b':'))
                || (is_own && values::is_uuid(value))
            {
                self.secret_unless_harmless(word);
            }
        }
    }
}
