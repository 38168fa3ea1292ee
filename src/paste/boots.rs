//! What a daemon's log or a node's journal says about reboots.

use std::sync::LazyLock;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use regex::{Regex, bytes};
use serde::{Deserialize, Serialize};

use mco::api::rendered_config_in;

/// The most lines that are kept from one text.
const MOST_LINES: usize = 20_000;
/// The lines that matter are shorter, in bytes.
const LONGEST_LINE: usize = 1000;
const DAEMON_STARTS: &str = "Starting to manage node: ";
const REBOOT_FAILS: &str = "failed to run reboot";
const MONTHS: [&str; 12] = [
    "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec",
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct BootLine {
    /// A Node's name, or a journal's host name. None if the text has neither.
    pub node: Option<String>,
    pub time: LogTime,
    pub says: BootFact,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum BootFact {
    /// The log reaches back to this time.
    Reaches,
    /// The daemon is about to reboot into this config. It may name only an image.
    Requested(Option<String>),
    /// The command that reboots has failed.
    Failed,
    /// The node booted. The daemon lists the journal's boots when it starts.
    Booted,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum LogTime {
    Full(Timestamp),
    /// `MM-DDTHH:MM:SS`, in UTC as on RHCOS.
    WithoutYear(String),
}

impl LogTime {
    /// A missing year is the last one that fits a log which was saved by `saved`.
    pub fn resolve(&self, saved: Timestamp) -> Option<Timestamp> {
        let rest = match self {
            Self::Full(time) => return Some(*time),
            Self::WithoutYear(rest) => rest,
        };
        // Clocks differ.
        let latest = saved.checked_add(SignedDuration::from_hours(24)).ok()?;
        let year = TimeZone::UTC.to_datetime(latest).year();
        // A leap day needs up to four years.
        let years = (year - 4..=year).rev();
        years
            .filter_map(|year| format!("{year}-{rest}Z").parse().ok())
            .find(|time| *time <= latest)
    }
}

/// Reads a text piece by piece. Each piece is whole lines.
#[derive(Default)]
pub struct BootFinder {
    lines: Vec<BootLine>,
    /// The node whose daemon started last, and what `oc logs --prefix` put before that line.
    daemon: Option<(String, String)>,
}

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a built-in pattern")
}

impl BootFinder {
    pub fn read(&mut self, text: &[u8]) {
        static MARK: LazyLock<bytes::Regex> = LazyLock::new(|| {
            let marks = format!("{DAEMON_STARTS}|{REBOOT_FAILS}|: Node will reboot into | UTC");
            bytes::Regex::new(&marks).expect("a built-in pattern")
        });
        let mut from = 0;
        while let Some(mark) = MARK.find_at(text, from) {
            let start = memchr::memrchr(b'\n', &text[..mark.start()]).map_or(0, |at| at + 1);
            let length = memchr::memchr(b'\n', &text[mark.end()..]);
            from = length.map_or(text.len(), |length| mark.end() + length);
            if from - start <= LONGEST_LINE {
                self.read_line(&String::from_utf8_lossy(&text[start..from]));
            }
        }
    }

    pub fn add(&mut self, line: BootLine) {
        if self.lines.len() < MOST_LINES {
            self.lines.push(line);
        }
    }

    pub fn finish(mut self) -> Vec<BootLine> {
        self.lines.sort();
        self.lines.dedup();
        self.lines
    }

    fn read_line(&mut self, line: &str) {
        let prefix = line
            .strip_prefix("[pod/")
            .and_then(|it| it.split(']').next());
        let prefix = prefix.unwrap_or_default();
        if let Some(node) = managed_node(line) {
            self.daemon = Some((node.to_owned(), prefix.to_owned()));
        }
        let Some((time, says)) = listed_boot(line).or_else(|| time_of(line).zip(fact_in(line)))
        else {
            return;
        };
        let daemon = self.daemon.as_ref().filter(|(_, its)| its == prefix);
        let node = journals_host(line).or(daemon.map(|(node, _)| node.as_str()));
        let node = node.map(str::to_owned);
        self.add(BootLine { node, time, says });
    }
}

fn managed_node(line: &str) -> Option<&str> {
    let (_, rest) = line.split_once(DAEMON_STARTS)?;
    let name = rest.split(['"', '\\', ' ', '\r']).next()?;
    super::is_name(name).then_some(name)
}

fn fact_in(line: &str) -> Option<BootFact> {
    // The second is systemd's, for the unit that reboots. The reboot of a node's first boot has other words.
    let requests = [
        "initiating reboot: Node will reboot into ",
        "Started machine-config-daemon: Node will reboot into ",
    ];
    if let Some((_, target)) = requests.iter().find_map(|words| line.split_once(words)) {
        let config = rendered_config_in(target).filter(|name| super::is_name(name));
        Some(BootFact::Requested(config.map(str::to_owned)))
    } else if line.contains(REBOOT_FAILS) {
        Some(BootFact::Failed)
    } else {
        managed_node(line).map(|_| BootFact::Reaches)
    }
}

/// A row of `journalctl --list-boots`.
fn listed_boot(line: &str) -> Option<(LogTime, BootFact)> {
    static ROW: LazyLock<Regex> = LazyLock::new(|| {
        pattern(r"(?-u)(?:^|\s)(?:-\d+|0) [0-9a-f]{32} \w{3} (\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) UTC")
    });
    let time: DateTime = ROW.captures(line)?[1].parse().ok()?;
    let time = TimeZone::UTC.to_timestamp(time).ok()?;
    Some((LogTime::Full(time), BootFact::Booted))
}

/// The first time in a line: a container runtime's, a journal's or klog's.
fn time_of(line: &str) -> Option<LogTime> {
    static TIME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x-u)
            (?<full> \d{4}-\d\d-\d\dT\d\d:\d\d:\d\d ) (?:\.\d+)? (?<zone> Z | [+-]\d\d:?\d\d )
            | \b (?: [IWE](?<month>\d\d) | (?<name>[A-Z][a-z]{2})\x20+ ) (?<day>\d\d?) \x20 (?<clock> \d\d:\d\d:\d\d )",
        )
    });
    let found = TIME.captures(line)?;
    if let Some(full) = found.name("full") {
        let time = format!("{}{}", full.as_str(), &found["zone"]);
        return time.parse().ok().map(LogTime::Full);
    }
    let month: usize = match found.name("month") {
        Some(number) => number.as_str().parse().ok()?,
        None => MONTHS.iter().position(|name| *name == &found["name"])? + 1,
    };
    let (day, clock) = (&found["day"], &found["clock"]);
    Some(LogTime::WithoutYear(format!(
        "{month:02}-{day:0>2}T{clock}"
    )))
}

fn journals_host(line: &str) -> Option<&str> {
    static HOST: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"(?-u):\d\d[0-9.:+Z-]* ([a-z0-9][a-z0-9.-]*) [\w.-]+\[\d+\]: "));
    let host = HOST.captures(line)?.get(1)?.as_str();
    (!host.starts_with("localhost")).then_some(host)
}
