//! The value after a name that suggests a secret, in any syntax: INI, YAML, JSON, TOML, XML, shell, flags and headers.

use std::ops::Range;

use super::names::{self, NameHint};
use super::{
    Author, Scan, code, contains, is_among, is_blank, is_line_end, is_name_byte, is_quote, values,
};

const LONGEST_NAME: usize = 96;
/// How much of a value is read to decide whether it is a variable, a path or a structure.
pub(super) const PEEK: usize = 128;

pub(super) struct Name<'a> {
    pub text: &'a [u8],
    pub hint: NameHint,
    /// Only indentation, a list's dash or a word such as `export` comes before it.
    pub starts_line: bool,
    /// Its column.
    indent: usize,
    /// The quote that opened just before it and is still open, as in `Environment="TOKEN=a b"`.
    pub open_quote: Option<u8>,
    pub line_before: &'a [u8],
}

impl Name<'_> {
    pub(super) fn is_flag(&self) -> bool {
        self.text.starts_with(b"-")
    }
}

impl<'a> Scan<'a> {
    /// Checks the name around the keyword at `at`. Returns the end of the name.
    pub(super) fn setting(&mut self, at: usize) -> usize {
        let start = self.skip_back(at, LONGEST_NAME, is_name_byte);
        let end = self.skip_within(at, LONGEST_NAME, is_name_byte);
        self.written_to_key_file(start..end);
        self.in_call(end);
        self.name_with_spaces(start);
        if let Some(hint) = names::hint(&self.text[start..end]) {
            let name = self.name(start..end, hint);
            self.after_name(name, start..end);
            self.group(start..end);
            if hint == NameHint::Sure {
                self.column(start..end);
            }
        } else if is_among(&self.text[start..end], "key_file keyfile") {
            self.inline_key_file(start..end);
        }
        end
    }

    /// `Pass Phrase = …` and `Shared Secret: …`
    fn name_with_spaces(&mut self, word: usize) {
        if !matches!(self.author, Author::User | Author::Host) {
            return;
        }
        let start = word - self.line_before(word).trim_ascii_start().len();
        let near = &self.text[start..self.text.len().min(start + 48)];
        let words =
            regex::bytes::regex!(r"(?-u)\A[A-Z][A-Za-z]+(?: [A-Za-z]+){1,2} ?[:=]").find(near);
        let end = words.map_or(start, |words| start + words.end() - 1);
        if word < end
            && let Some(hint) = names::hint(&self.text[start..end])
        {
            self.assigned(&self.name(start..end, hint), end + 1);
        }
    }

    /// Butane's `key_file: {inline: …}`, in a text that is not read as a whole config.
    fn inline_key_file(&mut self, range: Range<usize>) {
        if let Some(value) = self.paired_value(range.clone()) {
            self.assigned_apart(&self.name(range, NameHint::Sure), value);
        }
    }

    /// A value under its own label, such as `value:`. The text between `name` and the value is still scanned.
    fn assigned_apart(&mut self, name: &Name, after_sign: usize) {
        let label_end = self.skip_back(after_sign, 4, |byte| !is_name_byte(byte));
        let label = self.name(
            self.skip_back(label_end, LONGEST_NAME, is_name_byte)..label_end,
            name.hint,
        );
        let is_yaml = label.starts_line && self.byte_before(after_sign) == b':';
        let done = self.done;
        self.assigned(
            &Name {
                text: name.text,
                starts_line: is_yaml,
                open_quote: None,
                ..label
            },
            after_sign,
        );
        self.done = done;
    }

    fn name(&self, range: Range<usize>, hint: NameHint) -> Name<'a> {
        let line_before = self.line_before(range.start);
        let lead = line_before.trim_ascii();
        let before = self.byte_before(range.start);
        Name {
            text: &self.text[range.clone()],
            hint,
            starts_line: line_before.len() < 80
                && (lead.iter().all(|byte| b"-#; \t\"'".contains(byte))
                    || is_among(lead, "export set env local readonly option")),
            indent: line_before.len(),
            open_quote: Some(before)
                .filter(|quote| is_quote(*quote) && self.byte(range.end) != *quote),
            line_before,
        }
    }

    fn after_name(&mut self, mut name: Name, range: Range<usize>) {
        let before = self.byte_before(range.start);
        let namespace = self.skip_back(range.start, 16, |byte| is_name_byte(byte) || byte == b':');
        let opens_tag = self.byte_before(namespace) == b'<';
        let is_quoted = is_quote(self.byte(range.end));
        if is_quoted {
            name.open_quote = None;
        }
        let closed = self.skip_within(range.end, 2, |byte| is_quote(byte) || byte == b']');
        let at = self.skip_within(closed, PEEK, is_blank);
        if let Some(answer) = self
            .answer_to_prompt(range.end)
            .or_else(|| self.replacement(&name, range.end))
        {
            return self.hide_if_secret(&name, answer);
        }
        if let Some(value) = self.paired_value(range.clone()) {
            self.assigned_apart(&name, value);
        }
        match self.rest(at) {
            [b':', b'-' | b'=', ..] if name.line_before.ends_with(b"${") => {
                let end = self.skip_within(at + 2, PEEK, |byte| byte != b'}' && !is_line_end(byte));
                self.hide_if_secret(&name, at + 2..end);
            }
            [b'=', b'=' | b'~', ..] | [b':', b':', ..] => {}
            [b'=', b'>', ..] | [b':' | b'?' | b'+', b'=', ..] => self.assigned(&name, at + 2),
            // `PASSWORD= command` sets nothing.
            [b'=', b' ', ..] if at == range.end && !name.starts_line => {}
            [b'=', ..] => self.assigned(&name, at + 1),
            // rsyslog's `$Name value`
            _ if name.line_before == b"$"
                && !self.author.is_code()
                && at > closed
                && name.text.iter().any(u8::is_ascii_lowercase) =>
            {
                name.starts_line = true;
                self.after_space(&name, at)
            }
            _ if before == b'$'
                || name.line_before.ends_with(b"${")
                || name.line_before.ends_with(b"</") => {}
            [b'>', ..] if opens_tag || is_quoted => self.element_text(&name, at + 1),
            _ if opens_tag => {
                let end = self.skip_within(at, PEEK, |byte| byte != b'>' && !is_line_end(byte));
                self.element_text(&name, end + 1);
            }
            [b':', ..] if is_quoted || name.starts_line || name.open_quote.is_some() => {
                self.assigned(&name, at + 1)
            }
            [b':', ..] => self.in_sentence(&name, at + 1),
            [b',', ..]
                if is_quoted
                    && (name.is_flag()
                        || name.line_before.ends_with(b"('")
                        || name.line_before.ends_with(b"(\"")
                        || name.line_before.ends_with(b"[[\"")) =>
            {
                let value = self.skip_within(at + 1, PEEK, |byte| byte.is_ascii_whitespace());
                let is_last = || {
                    !self.author.is_code() || self.byte(self.inside_quotes(value).end + 1) != b','
                };
                if is_quote(self.byte(value))
                    && self.byte(value + 1) != b'-'
                    && (name.is_flag() || is_last())
                {
                    self.assigned(&name, value);
                }
            }
            [b'(', b'"' | b'\'', ..]
                if !self.author.is_code()
                    && is_among(name.text, "password passwd token secret") =>
            {
                self.quoted(&name, at + 1)
            }
            _ if (before != b'/' || self.is_being_set(&name))
                && (at > closed || name.is_flag()) =>
            {
                self.after_space(&name, at);
                self.among_arguments(&name, at);
            }
            _ => {}
        }
    }

    /// `expect "Password:"; send "…\r"`
    fn answer_to_prompt(&self, name_end: usize) -> Option<Range<usize>> {
        let send = self.skip_within(name_end, 32, |byte| {
            byte.is_ascii_whitespace() || b":*\"';{".contains(&byte)
        });
        let is_sent = self.rest(send).starts_with(b"send ");
        let start = self.skip_within(send + "send ".len(), 4, |byte| b"- \"".contains(&byte));
        is_sent.then(|| start..self.skip_within(start, PEEK, |byte| !b"\\\"\r\n".contains(&byte)))
    }

    /// `sed 's/@PASSWORD@/…/'`
    fn replacement(&self, name: &Name, name_end: usize) -> Option<Range<usize>> {
        let at = self.skip_within(name_end, 2, |byte| b"}@%>".contains(&byte));
        let sign = self.byte(at);
        if !b"/|#".contains(&sign) || !contains(name.line_before, "sed ") {
            return None;
        }
        let opening = memchr::memrchr(sign, name.line_before)?;
        let end = self.skip_within(at + 1, PEEK, |byte| byte != sign && !is_line_end(byte));
        let is_command = matches!(
            name.line_before[..opening],
            [.., b' ' | b'"' | b'\'' | b';', b's']
        );
        let is_mark = !name.text.iter().any(u8::is_ascii_lowercase);
        (is_command && is_mark && self.byte(end) == sign).then_some(at + 1..end)
    }

    fn element_text(&mut self, name: &Name, at: usize) {
        let mut start = self.skip_within(at, PEEK, |byte| byte.is_ascii_whitespace());
        let mut closing: &[u8] = b"</";
        if self.rest(start).starts_with(b"<![CDATA[") {
            (start, closing) = (start + "<![CDATA[".len(), b"]]>");
        }
        let near = &self.text[start..self.text.len().min(start + 1024)];
        let text = memchr::memmem::find(near, closing).map(|end| near[..end].trim_ascii_end());
        if let Some(text) = text.filter(|text| closing != b"</" || !text.contains(&b'<')) {
            self.hide_if_secret(name, start..start + text.len());
        }
    }

    /// The value after `=` or `:`.
    pub(super) fn assigned(&mut self, name: &Name, after_sign: usize) {
        if self.byte_before(after_sign) == b'>' && self.byte_before(after_sign - 1) != b'=' {
            return self.element_text(name, after_sign);
        }
        let at = self.after_scheme(self.skip_within(after_sign, PEEK, is_blank));
        let at = self.after_type(at);
        let peek = &self.text[at..self.skip_within(at, PEEK, |byte| !is_line_end(byte))];
        let opens_block = matches!(peek, [] | [b'#', b' ', ..])
            || (matches!(peek, [b'|' | b'>', ..]) && peek.trim_ascii().len() <= 3);
        if opens_block {
            if self.byte_before(after_sign) == b':' || name.starts_line {
                self.block_below(name, at + peek.len(), matches!(peek, [b'|' | b'>', ..]));
            }
        } else if is_quote(peek[0]) {
            self.quoted(name, at);
        } else if let [b'[', b'"' | b'\'', ..] = peek {
            self.quoted_list(name, at + 1);
        } else if !values::is_harmless(peek)
            && !values::is_harmless(&self.text[self.bare_word(at, PEEK)])
        {
            let value = self.bare_value(name, at);
            self.hide_if_secret(name, value);
        }
    }

    /// Past the `str = ` of Python's `password: str = "…"`, and past the `b` of `b"…"`.
    fn after_type(&self, at: usize) -> usize {
        let lead = ["str = ", "bytes = b", "string = ", "b", "r", "u"]
            .iter()
            .find(|lead| {
                self.rest(at).starts_with(lead.as_bytes()) && is_quote(self.byte(at + lead.len()))
            });
        let Some(lead) = lead else { return at };
        // A password such as `b"x` has no second quote.
        let quote = at + lead.len();
        let rest =
            &self.text[quote + 1..self.skip_within(quote + 1, PEEK, |byte| !is_line_end(byte))];
        if rest.contains(&self.byte(quote)) {
            quote
        } else {
            at
        }
    }

    /// Past the `Bearer` of an HTTP header.
    pub(super) fn after_scheme(&self, at: usize) -> usize {
        at + values::after_scheme(self.rest(at))
    }

    pub(super) fn quoted(&mut self, name: &Name, at: usize) {
        let quote = self.byte(at);
        let is_open = memchr::memchr_iter(quote, self.line_before(at)).count() % 2 == 1;
        if is_open && b" \n\r),;}".contains(&self.byte(at + 1)) {
            // It ends a prompt or a pattern: `read -p "Password: " answer`.
            return;
        }
        if self.rest(at).starts_with(&[quote; 3]) {
            let rest = self.rest(at + 3);
            let length = memchr::memmem::find(rest, &[quote; 3]);
            let end = length.map_or_else(|| self.line_end(at), |length| at + 3 + length);
            return self.hide_if_secret(name, at + 3..end);
        }
        let inner = self.inside_quotes(at);
        self.hide_if_secret(
            name,
            self.after_scheme(inner.start).min(inner.end)..inner.end,
        );
    }

    fn quoted_list(&mut self, name: &Name, mut at: usize) {
        while is_quote(self.byte(at)) {
            let item = self.inside_quotes(at);
            at = self.skip(item.end + 1, |byte| byte == b',' || is_blank(byte));
            self.hide_if_secret(name, item);
        }
    }

    /// The lines below `password:` or `password: |`. A map there has names of its own.
    fn block_below(&mut self, name: &Name, line_end: usize, is_scalar: bool) {
        let mut block: Option<Range<usize>> = None;
        let mut end = line_end;
        loop {
            let start = self.skip(end, |byte| byte.is_ascii_whitespace());
            let indent = self.line_before(start).len();
            let is_item = !is_scalar && self.rest(start).starts_with(b"- ");
            if start >= self.text.len()
                || start == end
                || indent + usize::from(is_item) <= name.indent
            {
                break;
            }
            end = self.line_end(start);
            let line = self.text[start..end].trim_ascii_end();
            if !is_scalar
                && (contains(line, ": ")
                    || line.ends_with(b":")
                    || line.contains(&b'=') && !line.ends_with(b"="))
            {
                break;
            }
            if is_item {
                self.hide_if_secret(name, start + 2..(start + line.len()).max(start + 2));
            } else {
                block = Some(block.map_or(start, |block| block.start)..start + line.len());
            }
        }
        match block {
            Some(block) if !is_scalar && is_quote(self.byte(block.start)) => {
                self.quoted(name, block.start)
            }
            Some(block) => self.hide_if_secret(name, block),
            None => {}
        }
    }

    pub(super) fn hide_if_secret(&mut self, name: &Name, range: Range<usize>) {
        if self.is_secret_under(name, &self.text[range.clone()]) && !self.is_harmless(&range) {
            self.done = self.done.max(range.end);
            self.secret(range);
        }
    }

    fn is_secret_under(&self, name: &Name, value: &[u8]) -> bool {
        let has_digit = value.iter().any(u8::is_ascii_digit);
        let is_word = value
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-');
        match name.hint {
            NameHint::Sure
                if self.author.is_code() && !name.is_flag() && code::has_other_uses(name.text) =>
            {
                let is_checksum = name.text == b"auth" && super::random_words::is_hex(value);
                let shortest = if self.author == Author::Script {
                    10
                } else {
                    12
                };
                !is_checksum
                    && (values::is_password_like(value) || (is_word && value.len() >= shortest))
            }
            NameHint::Sure if self.author.is_person() && !value.contains(&b'/') => true,
            NameHint::Sure => !values::names_an_object(name.text, value),
            NameHint::Maybe
                if self.author == Author::Program && (value.len() < 8 || !has_digit) =>
            {
                false
            }
            NameHint::Maybe => {
                let is_own = matches!(self.author, Author::User | Author::Host);
                let is_variable =
                    !name.text.iter().any(u8::is_ascii_lowercase) && self.author.is_person();
                let is_setting = is_own
                    && !name.line_before.ends_with(b"- ")
                    && !name.line_before.ends_with(b"-F ");
                names::is_secret_value(name.text, value)
                    || ((is_own || name.starts_line) && values::is_uuid(value))
                    || (is_word
                        && value.len() >= 10
                        && (is_variable
                            || (is_setting && has_digit && values::is_lower_case_name(value))))
            }
        }
    }
}
