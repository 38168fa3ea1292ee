//! The value after a telling name, in any syntax: INI, YAML, JSON, TOML, XML, shell, flags and headers.

use std::ops::Range;

use super::names::{self, Promise};
use super::{Scan, contains, is_among, is_blank, is_line_end, is_name_byte, is_quote, values};

const LONGEST_NAME: usize = 96;
/// How much of a value is read to tell whether it is a variable, a path or a structure.
pub(super) const GLANCE: usize = 128;

pub(super) struct Name<'a> {
    pub text: &'a [u8],
    pub promise: Promise,
    /// Only indentation, a list's dash or a keyword such as `export` stands before it.
    pub starts_line: bool,
    /// The column at which it stands.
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
    /// Looks at the name around the cue at `at`, and gives the name's end.
    pub(super) fn setting(&mut self, at: usize) -> usize {
        let start = self.skip_back(at, LONGEST_NAME, is_name_byte);
        let end = self.skip_within(at, LONGEST_NAME, is_name_byte);
        self.written_to_key_file(start..end);
        if let Some(promise) = names::promise(&self.text[start..end]) {
            let name = self.name(start..end, promise);
            self.after_name(name, start..end);
        }
        end
    }

    fn name(&self, range: Range<usize>, promise: Promise) -> Name<'a> {
        let line_before = self.line_before(range.start);
        let lead = line_before.trim_ascii();
        let before = self.byte_before(range.start);
        Name {
            text: &self.text[range.clone()],
            promise,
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
        let at = self.skip_within(closed, GLANCE, is_blank);
        if let Some(answer) = self.answer_to_prompt(range.end) {
            return self.judge(&name, answer);
        }
        if let Some(value) = self
            .value_of_pair(closed)
            .or_else(|| self.value_before_name(range.start))
        {
            name.starts_line = false;
            return self.assigned(&name, value);
        }
        match self.rest(at) {
            [b':', b'-' | b'=', ..] if name.line_before.ends_with(b"${") => {
                let end =
                    self.skip_within(at + 2, GLANCE, |byte| byte != b'}' && !is_line_end(byte));
                self.judge(&name, at + 2..end);
            }
            [b'=', b'=' | b'~', ..] | [b':', b':', ..] => {}
            [b'=', b'>', ..] | [b':' | b'?' | b'+', b'=', ..] => self.assigned(&name, at + 2),
            // `PASSWORD= command` sets nothing.
            [b'=', b' ', ..] if at == range.end && !name.starts_line => {}
            [b'=', ..] => self.assigned(&name, at + 1),
            _ if before == b'$'
                || name.line_before.ends_with(b"${")
                || name.line_before.ends_with(b"</") => {}
            [b'>', ..] if opens_tag || is_quoted => self.element_text(&name, at + 1),
            _ if opens_tag => {
                let end = self.skip_within(at, GLANCE, |byte| byte != b'>' && !is_line_end(byte));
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
                        || name.line_before.ends_with(b"(\"")) =>
            {
                let value = self.skip_within(at + 1, GLANCE, |byte| byte.is_ascii_whitespace());
                if is_quote(self.byte(value)) && self.byte(value + 1) != b'-' {
                    self.assigned(&name, value);
                }
            }
            _ if before != b'/' && (at > closed || name.is_flag()) => self.after_space(&name, at),
            _ => {}
        }
    }

    /// Where the value starts if the name is itself a value: `name="password" value="…"`, in any syntax.
    fn value_of_pair(&self, at: usize) -> Option<usize> {
        let is_filler = |byte: u8| byte.is_ascii_whitespace() || b",\"'<".contains(&byte);
        let mut at = self.skip_within(at, GLANCE, is_filler);
        if self.rest(at).starts_with(b"/name>") {
            at = self.skip_within(at + "/name>".len(), GLANCE, is_filler);
        }
        let end = self.skip_within(at, 8, |byte| byte.is_ascii_alphabetic());
        let sign = self.skip_within(end, 2, |byte| is_quote(byte) || is_blank(byte));
        let is_pair = is_among(&self.text[at..end], "value") && b":=>".contains(&self.byte(sign));
        is_pair.then_some(sign + 1)
    }

    /// The same where the value comes first, in one XML element or one item of a YAML list.
    fn value_before_name(&self, name_start: usize) -> Option<usize> {
        let start = name_start.saturating_sub(2 * GLANCE);
        let before = &self.text[start..name_start];
        let (sign, others): (&str, &[u8]) = if before.ends_with(b" name=\"") {
            (" value=", b"<>")
        } else if before.ends_with(b"  name: ") {
            ("- value:", b"")
        } else {
            return None;
        };
        let value = memchr::memmem::rfind(before, sign.as_bytes())? + sign.len();
        let between = &before[value..];
        let is_apart = between.iter().any(|byte| others.contains(byte))
            || memchr::memchr_iter(b'\n', between).count() > 1;
        (!is_apart).then_some(start + value)
    }

    /// `expect "Password:"; send "…\r"`
    fn answer_to_prompt(&self, name_end: usize) -> Option<Range<usize>> {
        let send = self.skip_within(name_end, 32, |byte| {
            byte.is_ascii_whitespace() || b":*\"';{".contains(&byte)
        });
        let is_sent = self.rest(send).starts_with(b"send ");
        let start = self.skip_within(send + "send ".len(), 4, |byte| b"- \"".contains(&byte));
        is_sent.then(|| start..self.skip_within(start, GLANCE, |byte| !b"\\\"\r\n".contains(&byte)))
    }

    fn element_text(&mut self, name: &Name, at: usize) {
        let mut start = self.skip_within(at, GLANCE, |byte| byte.is_ascii_whitespace());
        let mut closing: &[u8] = b"</";
        if self.rest(start).starts_with(b"<![CDATA[") {
            (start, closing) = (start + "<![CDATA[".len(), b"]]>");
        }
        let near = &self.text[start..self.text.len().min(start + 1024)];
        let text = memchr::memmem::find(near, closing).map(|end| near[..end].trim_ascii_end());
        if let Some(text) = text.filter(|text| closing != b"</" || !text.contains(&b'<')) {
            self.judge(name, start..start + text.len());
        }
    }

    /// The value after `=` or `:`.
    pub(super) fn assigned(&mut self, name: &Name, after_sign: usize) {
        if self.byte_before(after_sign) == b'>' && self.byte_before(after_sign - 1) != b'=' {
            return self.element_text(name, after_sign);
        }
        let at = self.after_scheme(self.skip_within(after_sign, GLANCE, is_blank));
        let glance = &self.text[at..self.skip_within(at, GLANCE, |byte| !is_line_end(byte))];
        let opens_block = matches!(glance, [] | [b'#', b' ', ..])
            || (matches!(glance, [b'|' | b'>', ..]) && glance.trim_ascii().len() <= 3);
        if opens_block {
            if self.byte_before(after_sign) == b':' || name.starts_line {
                self.block_below(name, at + glance.len(), matches!(glance, [b'|' | b'>', ..]));
            }
        } else if is_quote(glance[0]) {
            self.quoted(name, at);
        } else if let [b'[', b'"' | b'\'', ..] = glance {
            self.quoted_list(name, at + 1);
        } else if !values::is_harmless(glance)
            && !values::is_harmless(&self.text[self.bare_word(at, GLANCE)])
        {
            let value = self.bare_value(name, at);
            self.judge(name, value);
        }
    }

    /// Past the `Bearer` of an HTTP header.
    pub(super) fn after_scheme(&self, at: usize) -> usize {
        let end = self.skip_within(at, 10, |byte| byte.is_ascii_alphabetic());
        if self.byte(end) == b' ' && is_among(&self.text[at..end], "bearer basic token negotiate") {
            end + 1
        } else {
            at
        }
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
            return self.judge(name, at + 3..end);
        }
        let inner = self.inside_quotes(at);
        self.judge(
            name,
            self.after_scheme(inner.start).min(inner.end)..inner.end,
        );
    }

    fn quoted_list(&mut self, name: &Name, mut at: usize) {
        while is_quote(self.byte(at)) {
            let item = self.inside_quotes(at);
            at = self.skip(item.end + 1, |byte| byte == b',' || is_blank(byte));
            self.judge(name, item);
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
                self.judge(name, start + 2..(start + line.len()).max(start + 2));
            } else {
                block = Some(block.map_or(start, |block| block.start)..start + line.len());
            }
        }
        match block {
            Some(block) if !is_scalar && is_quote(self.byte(block.start)) => {
                self.quoted(name, block.start)
            }
            Some(block) => self.judge(name, block),
            None => {}
        }
    }

    pub(super) fn judge(&mut self, name: &Name, range: Range<usize>) {
        let value = &self.text[range.clone()];
        let is_secret = match name.promise {
            Promise::Sure => !values::names_an_object(name.text, value),
            Promise::Maybe => values::is_password_like(value),
        };
        if is_secret && !values::is_harmless(value) {
            self.done = self.done.max(range.end);
            self.secret(range);
        }
    }
}
