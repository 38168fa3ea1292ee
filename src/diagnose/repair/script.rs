//! A repair's commands, as one block for a POSIX shell.
//!
//! The block is a subshell under `set -eu`: it stops at the first failure, and leaves the user's own shell running.
//! It has no pipes, since a POSIX shell does not see a failure on the left of one.

use itertools::Itertools;
use serde_json::Value;

use super::StuckPool;
use crate::diff::fill;
use crate::evidence::{Input, Origin, STANDARD_INPUT, Side};
use common::words::shell_word;
use mco::kind::{Kind, MCO_GROUP, ObjectRef};

/// Removes the fields that the API server writes. With them, the object cannot be created again.
const STRIP: &str = r#"{"metadata":{"uid":null,"resourceVersion":null,"creationTimestamp":null,"generation":null,"finalizers":null,"managedFields":null,"selfLink":null},"status":null}"#;

pub struct Script {
    /// Where it keeps its files, below the folder in which it runs.
    pub folder: String,
    functions: Vec<String>,
    lines: Vec<String>,
    indent: &'static str,
}

impl Script {
    pub fn new(stuck: &StuckPool) -> Self {
        let hash = mco::name::split(&stuck.wanted.name).map_or("", |(_, hash)| &hash[..8]);
        Self {
            folder: format!("bootdrift-repair-{hash}"),
            functions: Vec::new(),
            lines: Vec::new(),
            indent: "",
        }
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.lines.push(format!("{}{}", self.indent, line.as_ref()));
    }

    pub fn lines(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(line));
    }

    /// Stops with `otherwise` unless the command `condition` succeeds.
    pub fn require(&mut self, condition: &str, otherwise: &str) {
        self.line(format!("{condition} || fail {}", shell_word(otherwise)));
    }

    pub fn say(&mut self, sentence: &str) {
        self.line(format!("echo {}", shell_word(sentence)));
    }

    /// A file in its folder, as one word.
    pub fn file(&self, name: &str) -> String {
        shell_word(&format!("{}/{name}", self.folder))
    }

    /// Runs `steps` unless an earlier run finished them.
    pub fn once(&mut self, marker: &str, steps: impl FnOnce(&mut Self)) {
        let marker = self.file(marker);
        self.unless(&format!("[ -e {marker} ]"), |script| {
            steps(script);
            script.line(format!(": >{marker}"));
        });
    }

    /// Runs `steps` unless the command `condition` succeeds.
    pub fn unless(&mut self, condition: &str, steps: impl FnOnce(&mut Self)) {
        self.line(format!("if ! {condition}; then"));
        self.indent = "  ";
        steps(self);
        self.indent = "";
        self.line("fi");
    }

    /// Saves an object as a manifest. A second run keeps the first one's copy.
    pub fn save(&mut self, object: &ObjectRef, file: &str) {
        self.function(format!(
            r#"save() {{
  file=$1; shift
  [ ! -s "$file" ] || return 0
  oc get "$@" -o json >"$file.live"
  oc patch --local -f "$file.live" --type=merge -o yaml -p '{STRIP}' >"$file.new"
  rm "$file.live"; mv "$file.new" "$file"
}}"#
        ));
        self.line(format!("save {} {}", self.file(file), named(object)));
    }

    /// Waits until the command `condition` succeeds. The API may be down while a control-plane node reboots.
    pub fn wait(&mut self, minutes: u32, what: &str, condition: &str) {
        self.function(
            r#"await() {
  echo "Waiting up to $1 minutes for $2."
  tries=$(($1 * 30)); shift 2
  until "$@" 2>/dev/null; do
    tries=$((tries - 1))
    [ "$tries" -gt 0 ] || fail 'Timed out. Run bootdrift diff again, or paste these commands again to keep waiting.'
    sleep 2
  done
}"#
            .to_owned(),
        );
        self.line(format!("await {minutes} {} {condition}", shell_word(what)));
    }

    /// A command that succeeds when a field of the pool holds `value`.
    pub fn pool_has(&mut self, pool: &str, field: &str, value: &str) -> String {
        let pool = named(&ObjectRef::new(Kind::POOL, pool));
        self.function(format!(
            r#"pool_has() {{ [ "$(oc get {pool} -o "jsonpath={{.$1}}")" = "$2" ]; }}"#
        ));
        format!("pool_has {field} {}", shell_word(value))
    }

    /// Fetches bootstrap's copy of an object, so that no command has to contain its secrets.
    pub fn fetch_from_bootstrap(
        &mut self,
        stuck: &StuckPool,
        object: &ObjectRef,
        file: &str,
    ) -> Option<()> {
        let (kind, name) = (object.kind, &object.name);
        let copy = stuck.evidence.named(Side::Bootstrap, kind, name)?;
        let target = shell_word(&format!("{}/{name}", kind.resource()));
        self.restore(stuck, &format!("--object {target}"), &copy.value, file)
    }

    /// Runs `bootdrift restore` to write a manifest. The secrets that are redacted in `shown` come from the cluster's
    /// configs. None if the inputs cannot be read again, or if a redaction marker would remain.
    pub fn restore(
        &mut self,
        stuck: &StuckPool,
        what: &str,
        shown: &Value,
        file: &str,
    ) -> Option<()> {
        let (mut inputs, is_live) = inputs_again(stuck)?;
        if stuck.wanted.redacted && fill::is_redacted(shown) {
            let configs = stuck.evidence.configs.iter();
            let live = configs.filter(|config| config.origin == Origin::Cluster);
            let twins = live.map(|config| config.spec()).collect_vec();
            if !fill::unfillable(shown, &twins).is_empty() {
                return None;
            }
            let configs = self.file("machineconfigs.json");
            self.line(format!("oc get machineconfigs -o json >{configs}"));
            inputs.push(configs);
        }
        let login = self.file("kubeconfig");
        if is_live {
            self.line(format!("oc config view --minify --flatten >{login}"));
            inputs.push(format!("--kubeconfig {login}"));
        }
        let (inputs, file) = (inputs.join(" "), self.file(file));
        self.line(format!(
            "bootdrift restore {inputs} {what} --output - >{file}"
        ));
        if is_live {
            self.line(format!("rm {login}"));
        }
        Some(())
    }

    /// Writes `text` to a file. No line of it may be `END`.
    pub fn write(&mut self, file: &str, text: &str) {
        self.lines
            .push(format!("cat >{} <<'END'\n{text}END", self.file(file)));
    }

    pub fn function(&mut self, definition: String) {
        if !self.functions.contains(&definition) {
            self.functions.push(definition);
        }
    }

    pub fn commands(self) -> Vec<String> {
        let mut head = vec![
            "(".to_owned(),
            "set -eu".into(),
            "umask 077".into(),
            format!("mkdir -p {}", self.folder),
        ];
        if self.lines.iter().any(|line| line.contains("|| fail ")) {
            head.push(r#"fail() { printf '%s\n' "$@" >&2; exit 1; }"#.into());
        }
        let all = head.iter().chain(&self.functions).chain(&self.lines);
        vec![format!("{}\n)", all.format("\n"))]
    }
}

/// The input files as shell words, and whether the cluster must be read again because an input is not a file.
/// None if bootstrap's side came on standard input.
pub fn inputs_again(stuck: &StuckPool) -> Option<(Vec<String>, bool)> {
    let objects = stuck.evidence.objects.iter();
    let at_bootstrap = objects.filter(|((_, side), _)| *side == Side::Bootstrap);
    let files = at_bootstrap.flat_map(|(_, objects)| objects.values().map(|object| &object.file));
    let mut files = files.chain([&stuck.wanted.file]);
    if files.any(|file| file.starts_with(STANDARD_INPUT)) {
        return None;
    }
    let words: Vec<_> = stuck.evidence.inputs.iter().map(Input::argument).collect();
    let is_live = words.contains(&None);
    Some((words.into_iter().flatten().collect(), is_live))
}

/// The arguments that name an object for `oc`.
pub fn named(object: &ObjectRef) -> String {
    let kind = match object.kind.group {
        MCO_GROUP | "" => object.kind.name.to_lowercase(),
        _ => object.kind.resource(),
    };
    let name = shell_word(&format!("{kind}/{}", object.name));
    match object.namespace.as_str() {
        "" => name,
        namespace => format!("{name} -n {}", shell_word(namespace)),
    }
}

/// A file name for the object's manifest.
pub fn file_of(object: &ObjectRef) -> String {
    let kind = object.kind.name.to_lowercase();
    let parts = [&kind, &object.namespace, &object.name];
    let name = parts.iter().filter(|part| !part.is_empty()).join("-");
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-") + ".yaml"
}

/// JSON as one word, in which nothing is special to a shell, a terminal or a CI runner.
pub fn json_word(value: &Value) -> String {
    let mut word = String::from("'");
    for c in value.to_string().chars() {
        if (c == ' ' || c.is_ascii_graphic()) && !matches!(c, '\'' | '<' | '#') {
            word.push(c);
        } else {
            for unit in c.encode_utf16(&mut [0; 2]) {
                word += &format!("\\u{unit:04x}");
            }
        }
    }
    word + "'"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn json_stays_one_word_and_keeps_its_meaning() {
        let value = serde_json::json!({"a": "it's $(true) <b> \u{7f} \u{1f600}\n"});
        let word = json_word(&value);
        let words = shlex::split(&word).unwrap();
        assert!(word.is_ascii() && words.len() == 1, "{word}");
        assert_eq!(serde_json::from_str::<Value>(&words[0]).unwrap(), value);
    }
}
