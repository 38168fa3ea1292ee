//! TOML as BurntSushi's encoder lays it out: each level two spaces further in.

use serde_json::Value;

#[derive(Default)]
pub struct Writer {
    out: String,
    /// The level of the table that is open.
    depth: usize,
}

impl Writer {
    /// Opens `[path]`.
    pub fn table(&mut self, path: &str) {
        self.header(path, &format!("[{path}]"));
    }

    /// Opens another `[[path]]`.
    pub fn item(&mut self, path: &str) {
        if !self.out.is_empty() {
            self.out.push('\n');
        }
        self.header(path, &format!("[[{path}]]"));
    }

    fn header(&mut self, path: &str, text: &str) {
        self.depth = path.matches('.').count();
        self.line(text);
        self.depth += 1;
    }

    /// Sets a string, a number, a boolean or a list of them, which TOML spells as JSON does.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        let value = match value.into() {
            Value::Array(items) => {
                let items: Vec<_> = items.iter().map(Value::to_string).collect();
                format!("[{}]", items.join(", "))
            }
            scalar => scalar.to_string(),
        };
        self.line(&format!("{key} = {value}"));
    }

    /// Sets a field that is tagged `omitempty`.
    pub fn set_unless_empty(&mut self, key: &str, value: impl Into<Value>) {
        let value = value.into();
        if !common::json::is_blank(&value) {
            self.set(key, value);
        }
    }

    fn line(&mut self, text: &str) {
        self.out.extend(std::iter::repeat_n("  ", self.depth));
        self.out.push_str(text);
        self.out.push('\n');
    }

    pub fn finish(self) -> String {
        self.out
    }
}
