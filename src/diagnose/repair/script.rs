//! A repair's commands, as one block for a POSIX shell.
//!
//! The block is a subshell under `set -eu`: it stops at the first failure, and leaves the user's own shell running.
//! It has no pipes, since a POSIX shell does not see a failure on the left of one.

use serde_json::Value;

use super::Stuck;
use crate::diff::fill;
use crate::evidence::{Input, STANDARD_INPUT, Side};
use common::words::shell_word;
use mco::kind::{Kind, MCO_GROUP, ObjectRef};

/// What the API server writes into an object, and what would keep it from being created again.
const STRIP: &str = r#"{"metadata":{"uid":null,"resourceVersion":null,"creationTimestamp":null,"generation":null,"finalizers":null,"managedFields":null,"selfLink":null},"status":null}"#;

pub struct Script {
    /// Where it keeps its files, below the folder in which it runs.
    pub folder: String,
    functions: Vec<String>,
    lines: Vec<String>,
    indent: &'static str,
}

impl Script {
    pub fn new(stuck: &Stuck) -> Self {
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

    /// Runs `steps` unless an earlier run got through them.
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

    pub fn create(&mut self, object: &ObjectRef, file: &str) {
        self.line(format!(
            "oc get {} -o name 2>/dev/null || oc create -f {}",
            named(object),
            self.file(file)
        ));
    }

    /// Waits until the command `condition` succeeds. The API may be away while a control-plane node reboots.
    pub fn wait(&mut self, minutes: u32, what: &str, condition: &str) {
        self.function(
            r#"await() {
  echo "Waiting up to $1 minutes for $2."
  tries=$(($1 * 30)); shift 2
  until "$@" 2>/dev/null; do
    tries=$((tries - 1))
    [ "$tries" -gt 0 ] || fail 'Out of time. Run bootdrift diff again, or this block to go on waiting.'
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

    /// Has `bootdrift restore` write a manifest. Where `shown` has stand-ins that the inputs cannot fill, the
    /// cluster's configs do. Nothing if the inputs cannot be named again, or a stand-in would remain.
    pub fn restore(&mut self, stuck: &Stuck, what: &str, shown: &Value, file: &str) -> Option<()> {
        let (mut inputs, is_live) = inputs_again(stuck)?;
        if stuck.wanted.redacted && fill::is_redacted(shown) {
            let live = stuck
                .evidence
                .configs
                .iter()
                .filter(|config| config.origin == crate::diagnosis::Origin::Cluster);
            let twins: Vec<_> = live.map(|config| config.spec()).collect();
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
        self.line(format!(
            "bootdrift restore {} {what} --output - >{}",
            inputs.join(" "),
            self.file(file)
        ));
        if is_live {
            self.line(format!("rm {login}"));
        }
        Some(())
    }

    /// Writes `text`, of which no line may be `END`.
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
        vec![
            [&head[..], &self.functions, &self.lines, &[")".into()]]
                .concat()
                .join("\n"),
        ]
    }
}

/// The input files as words, and whether the cluster has to be read again in place of an input that is no file.
/// Nothing if bootstrap's side came on standard input.
pub fn inputs_again(stuck: &Stuck) -> Option<(Vec<String>, bool)> {
    let bootstraps = stuck
        .evidence
        .objects
        .iter()
        .filter(|((_, side), _)| *side == Side::Bootstrap);
    let files = bootstraps.flat_map(|(_, objects)| objects.values().map(|object| &object.file));
    if files
        .chain([&stuck.wanted.file])
        .any(|file| file.starts_with(STANDARD_INPUT))
    {
        return None;
    }
    let words: Vec<_> = stuck.evidence.inputs.iter().map(Input::argument).collect();
    let is_live = words.contains(&None);
    Some((words.into_iter().flatten().collect(), is_live))
}

/// The words by which `oc` finds an object.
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

/// A name for the object's manifest.
pub fn file_of(object: &ObjectRef) -> String {
    let parts = [
        &object.kind.name.to_lowercase(),
        &object.namespace,
        &object.name,
    ];
    let name = parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .cloned()
        .collect::<Vec<_>>()
        .join("-");
    format!(
        "{}.yaml",
        name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '.', "-")
    )
}

/// JSON as one word, in which nothing is special to a shell, a terminal or a CI runner.
pub fn json_word(value: &Value) -> String {
    let mut word = String::from("'");
    for c in value.to_string().chars() {
        if (c == ' ' || c.is_ascii_graphic()) && !matches!(c, '\'' | '<' | '#') {
            word.push(c);
        } else {
            word.extend(
                c.encode_utf16(&mut [0; 2])
                    .iter()
                    .map(|unit| format!("\\u{unit:04x}")),
            );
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
