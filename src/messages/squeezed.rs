//! A text without the characters that wrapping, quoting and escaping add or take away.

/// Contains only ASCII, so every offset is a character boundary.
pub struct Squeezed {
    pub text: String,
    /// The offset of each byte in the original.
    origins: Vec<usize>,
}

impl Squeezed {
    pub fn new(original: &str) -> Self {
        let mut text = String::with_capacity(original.len());
        let mut origins = Vec::with_capacity(original.len());
        let mut escaped = false;
        for (at, byte) in original.bytes().enumerate() {
            let is_escaped_space = escaped && matches!(byte, b'n' | b'r' | b't');
            escaped = byte == b'\\';
            if byte.is_ascii_graphic() && !b"\\\"'`".contains(&byte) && !is_escaped_space {
                text.push(char::from(byte));
                origins.push(at);
            }
        }
        Self { text, origins }
    }

    /// The offset in the original of the byte at `at`.
    pub fn origin(&self, at: usize) -> usize {
        self.origins[at]
    }

    /// Where the nearest `opener` before `end` starts, and the text between the two.
    pub fn since(&self, opener: &str, end: usize) -> Option<(usize, &str)> {
        let from = end.saturating_sub(LONGEST_NAME + opener.len());
        let start = from + self.text[from..end].rfind(opener)?;
        let name = &self.text[start + opener.len()..end];
        (!name.is_empty()).then_some((start, name))
    }

    /// The text between `start` and the nearest `closer`.
    pub fn until(&self, start: usize, closer: &str) -> Option<&str> {
        let end = self.text.len().min(start + LONGEST_NAME + closer.len());
        let (name, _) = self.text[start..end].split_once(closer)?;
        (!name.is_empty()).then_some(name)
    }
}

/// The longest name of a Kubernetes object.
const LONGEST_NAME: usize = 253;

/// Whether `text` starts with `phrase` as it would be squeezed.
pub fn starts_with(text: &str, phrase: &str) -> bool {
    let mut text = text.bytes();
    letters(phrase).all(|byte| text.next() == Some(byte))
}

/// Whether `text` ends with `phrase` as it would be squeezed.
pub fn ends_with(text: &str, phrase: &str) -> bool {
    let mut text = text.bytes();
    letters(phrase)
        .rev()
        .all(|byte| text.next_back() == Some(byte))
}

/// A phrase as it would be squeezed.
pub fn letters(phrase: &str) -> impl DoubleEndedIterator<Item = u8> {
    phrase.bytes().filter(|byte| !b" '".contains(byte))
}
