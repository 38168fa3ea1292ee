//! Rendered names in logs and pasted text.

use std::collections::BTreeSet;
use std::io::{self, Read};

use regex::bytes::regex as bytes_regex;
use regex::regex;

use crate::evidence::Mention;

/// No message is longer, so that this much overlap between chunks loses none.
const OVERLAP: usize = 1024;
/// Distinct messages kept of one log.
const MOST: usize = 1000;

/// The daemon's complaints. Whatever quotes them adds backslashes, and whatever shows them may wrap the line.
fn complaints() -> &'static regex::bytes::Regex {
    bytes_regex!(
        r#"(?x-u)
        openshift\.io \W{1,20} (?:quot;)? (?<lost>rendered-[a-z0-9.-]{1,100}-[0-9a-f]{32}) (?:&quot;|\W){1,20} not \s{1,20} found
        | missing \s{1,20} MachineConfig \s{1,20} (?<missing>rendered-[a-z0-9.-]{1,100}-[0-9a-f]{32})
        | bootstrap \x20 generated \x20 MC \s{1,20} (?<born>rendered-[a-z0-9.-]{1,100}-[0-9a-f]{32}) \s{1,20}
          and \x20 in-cluster \x20 generated \x20 MC \s{1,20} (?<made>rendered-[a-z0-9.-]{1,100}-[0-9a-f]{32})"#
    )
}

pub fn in_text(text: &str) -> BTreeSet<Mention> {
    let mut mentions = BTreeSet::new();
    if !text.contains("rendered-") {
        return mentions;
    }
    for found in complaints().captures_iter(text.as_bytes()) {
        let name = |group| {
            found
                .name(group)
                .map(|name| String::from_utf8_lossy(name.as_bytes()).into_owned())
        };
        mentions.extend(
            ["lost", "missing", "born"]
                .into_iter()
                .filter_map(name)
                .map(Mention::NotFound),
        );
        mentions.extend(name("made").map(Mention::Exists));
    }
    let rows = regex!(
        r"(?m-u)^[ \t]*(rendered-[a-z0-9.-]+-[0-9a-f]{32})[ \t]+([!-~]+[ \t]+)?[23]\.[0-9]\.0[ \t]"
    );
    mentions.extend(
        rows.captures_iter(text)
            .map(|row| Mention::Exists(row[1].to_owned())),
    );
    mentions
}

/// The complaints in a log of any length, a line each.
pub fn excerpts(log: &mut dyn Read) -> io::Result<Vec<u8>> {
    let mut log = encoding_rs_io::DecodeReaderBytes::new(log);
    let (mut found, mut chunk) = (BTreeSet::new(), Vec::new());
    while log.by_ref().take(256 << 10).read_to_end(&mut chunk)? > 0 {
        if memchr::memmem::find(&chunk, b"rendered-").is_some() {
            let room = MOST.saturating_sub(found.len());
            found.extend(
                in_text(&String::from_utf8_lossy(&chunk))
                    .into_iter()
                    .take(room),
            );
        }
        chunk.drain(..chunk.len().saturating_sub(OVERLAP));
    }
    Ok(as_text(&found))
}

/// Mentions in words that `in_text` reads back.
pub fn as_text(mentions: &BTreeSet<Mention>) -> Vec<u8> {
    let line = |mention: &Mention| match mention {
        Mention::NotFound(name) => format!("missing MachineConfig {name}\n"),
        Mention::Exists(name) => format!("{name} 3.0.0 exists\n"),
    };
    mentions.iter().map(line).collect::<String>().into_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;

    const A: &str = "rendered-master-0123456789abcdef0123456789abcdef";
    const B: &str = "rendered-master-fedcba9876543210fedcba9876543210";

    #[test]
    fn reads_every_form_of_the_error() {
        let slashes = "\\".repeat(7);
        for text in [
            format!("machineconfig.machineconfiguration.openshift.io \"{A}\" not found"),
            format!(
                "machineconfig.machineconfiguration.openshift.io {slashes}\"{A}{slashes}\" not found"
            ),
            format!("machineconfig.machineconfiguration.openshift.io\n    “{A}” not\n    found"),
            format!("missing MachineConfig {A}\\n"),
        ] {
            assert_eq!(
                Vec::from_iter(in_text(&text)),
                [Mention::NotFound(A.into())],
                "{text}"
            );
        }
        let both = [Mention::NotFound(A.into()), Mention::Exists(B.into())];
        let text = format!(
            "bootstrap generated MC {A} and in-cluster generated MC {B} for this node do not match"
        );
        assert_eq!(Vec::from_iter(in_text(&text)), both);
        assert_eq!(
            Vec::from_iter(in_text(&format!(
                "missing MachineConfig {A}\n{B}   afed099   3.4.0   5m\n"
            ))),
            both
        );
    }

    #[test]
    fn finds_a_message_across_chunks() {
        let log = format!(
            "{}missing MachineConfig {A}\n",
            "x".repeat((256 << 10) - 30)
        );
        assert_eq!(
            excerpts(&mut log.as_bytes()).unwrap(),
            format!("missing MachineConfig {A}\n").as_bytes()
        );
    }
}
