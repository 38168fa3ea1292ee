//! Writes JSON as go-yaml v2 does, byte for byte, because a rendered config's name is a hash of that text.

mod order;
mod style;

use serde_json::{Map, Number, Value};

use style::{Style, is_break, is_printable};

/// Whether long scalars are folded at 80 columns. Releases built with go-yaml 2.3 do not fold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    At80,
    Never,
}

/// The text is passed to the caller at the first line break after this many bytes.
const PIECE: usize = 8 << 10;

pub fn emit(value: &Value, folding: Folding) -> String {
    let mut text = String::new();
    emit_in_pieces(value, folding, &mut |piece| text += piece);
    text
}

pub fn emit_in_pieces(value: &Value, folding: Folding, take: &mut dyn FnMut(&str)) {
    let width = if folding == Folding::At80 {
        80
    } else {
        usize::MAX
    };
    let mut writer = Writer {
        take,
        out: String::new(),
        column: 0,
        width,
    };
    writer.node(value, 0);
    writer.line(0);
    (writer.take)(&writer.out);
}

struct Writer<'a> {
    take: &'a mut dyn FnMut(&str),
    /// The text that the caller does not have yet.
    out: String,
    /// Characters on the current line.
    column: usize,
    width: usize,
}

impl Writer<'_> {
    fn put(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
    }

    /// Moves to `indent` on a line that is still empty.
    fn line(&mut self, indent: usize) {
        if self.column > 0 {
            self.out.push('\n');
        }
        if self.out.len() > PIECE {
            (self.take)(&self.out);
            self.out.clear();
        }
        self.out.extend(std::iter::repeat_n(' ', indent));
        self.column = indent;
    }

    /// Writes a value at the cursor. Its further lines start at `indent`.
    fn node(&mut self, value: &Value, indent: usize) {
        match value {
            Value::Object(map) if !map.is_empty() => self.map(map, indent),
            Value::Array(items) if !items.is_empty() => {
                for (i, item) in items.iter().enumerate() {
                    if i > 0 {
                        self.line(indent);
                    }
                    self.put("- ");
                    self.node(item, indent + 2);
                }
            }
            Value::String(text) => {
                self.string(text, style::of_value(text), indent.max(2), self.width)
            }
            Value::Number(number) => self.put(&number_text(number)),
            other => self.put(&other.to_string()),
        }
    }

    fn map(&mut self, map: &Map<String, Value>, indent: usize) {
        let mut members: Vec<_> = map.iter().collect();
        order::sort(&mut members);
        for (i, (key, value)) in members.into_iter().enumerate() {
            if i > 0 {
                self.line(indent);
            }
            self.string(key, style::of_key(key), indent + 2, usize::MAX);
            self.put(":");
            // A list under a key is not indented.
            let inner = if value.is_array() { indent } else { indent + 2 };
            match value {
                Value::Object(map) if !map.is_empty() => self.line(inner),
                Value::Array(items) if !items.is_empty() => self.line(inner),
                _ => self.put(" "),
            }
            self.node(value, inner);
        }
    }

    fn string(&mut self, text: &str, style: Style, indent: usize, width: usize) {
        match style {
            Style::Plain => self.words(text, indent, width),
            Style::Single => {
                self.put("'");
                self.words(&text.replace('\'', "''"), indent, width);
                self.put("'");
            }
            Style::Double => self.double_quoted(text, indent, width),
            Style::Literal => self.literal(text, indent),
        }
    }

    /// A lone space between words becomes a line break once the line is past `width`.
    fn words(&mut self, text: &str, indent: usize, width: usize) {
        let mut previous: Option<&str> = None;
        for word in text.split(' ') {
            match previous {
                Some(before) if self.column > width && !before.is_empty() && !word.is_empty() => {
                    self.line(indent)
                }
                Some(_) => self.put(" "),
                None => {}
            }
            self.put(word);
            previous = Some(word);
        }
    }

    fn double_quoted(&mut self, text: &str, indent: usize, width: usize) {
        self.put("\"");
        // go-yaml has a bug: for each character, it checks whether the text starts with a byte-order mark.
        let escape_all = text.starts_with('\u{feff}');
        for (at, c) in text.char_indices() {
            if escape_all || !is_printable(c) || is_break(c) || c == '"' || c == '\\' {
                self.put(&escape(c));
            } else if c == ' '
                && self.column > width
                && at > 0
                && at + 1 < text.len()
                && !text[..at].ends_with(' ')
            {
                self.line(indent);
                if text[at + 1..].starts_with(' ') {
                    self.put("\\");
                }
            } else {
                self.out.push(c);
                self.column += 1;
            }
        }
        self.put("\"");
    }

    fn literal(&mut self, text: &str, indent: usize) {
        self.put(if text.starts_with(|c| c == ' ' || is_break(c)) {
            "|2"
        } else {
            "|"
        });
        let mut from_end = text.chars().rev().map(is_break);
        self.put(match (from_end.next(), from_end.next()) {
            (Some(true), Some(false)) => "",
            (Some(true), _) => "+",
            _ => "-",
        });
        self.line(0);
        let mut write = |line: &str| {
            if !line.starts_with(is_break) {
                self.line(indent);
            }
            self.put(line);
            if line.ends_with(is_break) {
                self.column = 0;
            }
        };
        match text.is_ascii() {
            true => text.split_inclusive('\n').for_each(&mut write),
            false => text.split_inclusive(is_break).for_each(&mut write),
        }
    }
}

fn escape(c: char) -> String {
    let short = "\0\x07\x08\t\n\x0b\x0c\r\x1b\"\\\u{85}\u{a0}\u{2028}\u{2029}"
        .chars()
        .zip("0abtnvfre\"\\N_LP".chars());
    match (short.into_iter().find(|(raw, _)| *raw == c), u32::from(c)) {
        (Some((_, letter)), _) => format!("\\{letter}"),
        (_, code @ ..=0xff) => format!("\\x{code:02X}"),
        (_, code @ ..=0xffff) => format!("\\u{code:04X}"),
        (_, code) => format!("\\U{code:08X}"),
    }
}

/// Integers as they are, and floats in Go's shortest `%g`.
fn number_text(number: &Number) -> String {
    let Some(float) = number.as_f64().filter(|_| number.is_f64()) else {
        return number.to_string();
    };
    let scientific = format!("{float:e}");
    match scientific
        .split_once('e')
        .map(|(digits, power)| (digits, power.parse::<i32>()))
    {
        Some((digits, Ok(power))) if !(-4..21).contains(&power) => format!("{digits}e{power:+03}"),
        _ => float.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn line(text: &str) -> String {
        emit(&json!({"k": text}), Folding::At80)
    }

    #[test]
    fn lays_out_maps_and_lists() {
        let value = json!({"b": [{"y": 1, "x": []}, "s"], "a": {"c": null, "d": {}}, "f10": 0.5, "f9": 1e21});
        let expected =
            "a:\n  c: null\n  d: {}\nb:\n- x: []\n  \"y\": 1\n- s\nf9: 1e+21\nf10: 0.5\n";
        assert_eq!(emit(&value, Folding::At80), expected);
    }

    #[test]
    fn picks_the_style_that_go_picks() {
        for (text, expected) in [
            ("", "k: \"\"\n"),
            ("3.2.0", "k: 3.2.0\n"),
            ("3.2", "k: \"3.2\"\n"),
            ("0x1F", "k: \"0x1F\"\n"),
            ("1:30", "k: \"1:30\"\n"),
            ("2026-01-02", "k: \"2026-01-02\"\n"),
            ("2026-01-02T03:04:05.6Z", "k: \"2026-01-02T03:04:05.6Z\"\n"),
            ("-.INF", "k: \"-.INF\"\n"),
            (".NaN", "k: \".NaN\"\n"),
            ("0o1_7", "k: \"0o1_7\"\n"),
            ("yEs", "k: yEs\n"),
            ("a: b's", "k: 'a: b''s'\n"),
            ("a\n", "k: |\n  a\n"),
            ("a\n\nb", "k: |-\n  a\n\n  b\n"),
            (" a\n\n", "k: |2+\n   a\n\n"),
            ("a \nb", "k: \"a \\nb\"\n"),
            ("é\t🚦", "k: \"é\\t\\U0001F6A6\"\n"),
        ] {
            assert_eq!(line(text), expected);
        }
    }

    #[test]
    fn folds_only_when_asked() {
        let long = format!("{} tail", "x".repeat(78));
        assert_eq!(line(&long), format!("k: {}\n  tail\n", "x".repeat(78)));
        assert_eq!(line(&long[1..]), format!("k: {}\n", &long[1..]));
        assert_eq!(
            emit(&json!({"k": long}), Folding::Never),
            format!("k: {long}\n")
        );
    }

    proptest! {
        #![proptest_config(testing::seeded(400))]

        #[test]
        fn what_is_written_reads_back(text in "(word|é|🚦|[ \n\t'\"#:\\\\-]|a{30}){0,30}") {
            let value = json!({"k": [{"text": text}, text]});
            prop_assert_eq!(crate::document::parse(&emit(&value, Folding::At80)).unwrap(), [value]);
        }
    }
}
