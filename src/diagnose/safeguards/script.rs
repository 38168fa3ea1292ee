//! A repair's commands, as one block for a POSIX shell.
//!
//! The block is a subshell under `set -eu`: it stops at the first failure, and leaves the user's own shell running.
//! It has no pipes, since a POSIX shell does not see a failure on the left of one. Its captions are `echo` commands,
//! since an interactive zsh does not accept comments.

use itertools::Itertools;
use serde_json::Value;

use crate::diff::fill;
use crate::evidence::{Evidence, Input, Origin};
use common::words::shell_word;
use mco::OPERATOR_NAMESPACE;
use mco::api::Annotation;
use mco::kind::{Kind, MCO_GROUP, ObjectRef};

/// Removes the fields that the API server writes. With them, the object cannot be created again.
const STRIP: &str = r#"{"metadata":{"uid":null,"resourceVersion":null,"creationTimestamp":null,"generation":null,"finalizers":null,"managedFields":null,"selfLink":null},"status":null}"#;

pub struct Script {
    /// Where it keeps its files, below the folder in which it runs.
    pub folder: String,
    functions: Vec<String>,
    lines: Vec<String>,
    depth: usize,
}

impl Script {
    /// `id` tells its folder from those of other repairs.
    pub fn named(id: &str) -> Self {
        let id = id.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        Self {
            folder: format!("bootdrift-repair-{id}"),
            functions: Vec::new(),
            lines: Vec::new(),
            depth: 0,
        }
    }

    /// A script about this rendered config.
    pub fn for_config(name: &str) -> Self {
        Self::named(mco::name::split(name).map_or("", |(_, hash)| &hash[..8]))
    }

    pub fn line(&mut self, line: impl AsRef<str>) {
        self.lines.push("  ".repeat(self.depth) + line.as_ref());
    }

    pub fn lines(&mut self, text: &str) {
        text.lines().for_each(|line| self.line(line));
    }

    /// Stops with `otherwise` unless the command `condition` succeeds.
    pub fn require(&mut self, condition: &str, otherwise: &str) {
        self.line(format!("{condition} || fail {}", shell_word(otherwise)));
    }

    /// The caption of the commands that follow.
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
        self.nested(&format!("if ! {condition}; then"), steps, "fi");
    }

    /// Runs `steps` for each of `words`, as `$node`.
    pub fn for_nodes(&mut self, words: &str, steps: impl FnOnce(&mut Self)) {
        self.nested(&format!("for node in {words}; do"), steps, "done");
    }

    fn nested(&mut self, opening: &str, steps: impl FnOnce(&mut Self), closing: &str) {
        self.line(opening);
        self.depth += 1;
        steps(self);
        self.depth -= 1;
        self.line(closing);
    }

    /// Saves an object as a manifest. A second run keeps the first one's copy.
    pub fn save(&mut self, object: &ObjectRef, file: &str) {
        self.function(format!(
            r#"save() {{
  file=$1; shift; [ ! -s "$file" ] || return 0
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
  echo "Waiting up to $1 minutes for $2."; tries=$(($1 * 30)); shift 2
  until "$@" 2>/dev/null; do
    sleep 2; [ $((tries -= 1)) -gt 0 ] || fail 'Timed out. Run bootdrift diff again, or paste this again to keep waiting.'
  done
}"#
            .to_owned(),
        );
        self.line(format!("await {minutes} {} {condition}", shell_word(what)));
    }

    /// A command that prints a field. `object` and `field` are one word each.
    pub fn get(&mut self, object: &str, field: &str) -> String {
        self.function(r#"get() { oc get "$1" -o "jsonpath={.$2}"; }"#.to_owned());
        format!("get {object} {field}")
    }

    /// A command that succeeds when a field holds `value`. Each argument is one word.
    pub fn has(&mut self, object: &str, field: &str, value: &str) -> String {
        let get = self.get(r#""$1""#, r#""$2""#);
        self.function(format!(r#"has() {{ [ "$({get})" = "$3" ]; }}"#));
        format!("has {object} {field} {value}")
    }

    /// The opposite of `has`. It also fails if the field cannot be read.
    pub fn lacks(&mut self, object: &str, field: &str, value: &str) -> String {
        let get = self.get(r#""$1""#, r#""$2""#);
        self.function(format!(
            r#"lacks() {{ found=$({get}) && [ "$found" != "$3" ]; }}"#
        ));
        format!("lacks {object} {field} {value}")
    }

    /// A command that succeeds when a field of the pool holds `value`.
    pub fn pool_has(&mut self, pool: &str, field: &str, value: &str) -> String {
        let pool = named(&ObjectRef::new(Kind::POOL, pool));
        self.has(&pool, field, &shell_word(value))
    }

    /// An annotation as a field for `get` and `has`.
    pub fn annotation(&mut self, annotation: Annotation) -> String {
        let (prefix, name) = annotation.key().split_once('/').unwrap_or_default();
        let prefix = prefix.replace('.', r"\.");
        self.function(format!("mco='metadata.annotations.{prefix}'"));
        format!(r#""$mco/{name}""#)
    }

    /// A command that runs `command` on `node`, through the daemon's pod.
    pub fn on_node(&mut self, node: &str, command: &str) -> String {
        self.through_daemon("on_node", "");
        format!("on_node {node} {command}")
    }

    /// Like `on_node`, and `command` gets the standard input.
    pub fn feed_node(&mut self, node: &str, command: &str) -> String {
        self.through_daemon("feed_node", " -i");
        format!("feed_node {node} {command}")
    }

    fn through_daemon(&mut self, name: &str, flags: &str) {
        self.function(format!(
            r#"{name}() {{
  pod=$(oc get pods -n {OPERATOR_NAMESPACE} -l k8s-app=machine-config-daemon --field-selector "spec.nodeName=$1" -o name)
  shift; oc exec{flags} -n {OPERATOR_NAMESPACE} "$pod" -c machine-config-daemon -- chroot /rootfs "$@"
}}"#
        ));
    }

    /// Runs `bootdrift restore` on the report's inputs, to write a manifest. The secrets that are missing in
    /// `redacted` come from the cluster's configs. None if a redaction marker would remain.
    pub fn restore_from_inputs(
        &mut self,
        evidence: &Evidence,
        what: &str,
        redacted: Option<&Value>,
        file: &str,
    ) -> Option<()> {
        let words = evidence.inputs.iter().map(Input::argument).collect_vec();
        let is_live = words.contains(&None);
        let mut inputs = words.into_iter().flatten().collect_vec();
        inputs.extend(evidence.payload_arguments.iter().cloned());
        if let Some(redacted) = redacted.filter(|it| fill::is_redacted(it)) {
            let configs = evidence.configs.iter();
            let live = configs.filter(|config| config.origin == Origin::Cluster);
            let twins = live.map(|config| config.spec()).collect_vec();
            if !fill::unfillable(redacted, &twins).is_empty() {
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
            format!("set -eu; umask 077; mkdir -p {}", self.folder),
        ];
        let mut body = self.functions.iter().chain(&self.lines);
        if body.any(|line| line.contains(" fail ")) {
            head.push(r#"fail() { printf '%s\n' "$@" >&2; exit 1; }"#.into());
        }
        let all = head.iter().chain(&self.functions).chain(&self.lines);
        vec![format!("{}\n)", all.format("\n"))]
    }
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
