//! The text of a TuneD profile, and the kernel arguments in it.

use serde_json::Value;

use common::json::Json;

/// Built-in profiles that have no kernel arguments.
const PLAIN_PROFILES: [&str; 3] = ["openshift", "openshift-control-plane", "openshift-node"];

/// A profile's kernel arguments.
#[derive(PartialEq)]
pub struct Arguments<'a> {
    pub known: Vec<&'a str>,
    /// False if a variable or an included profile may add more.
    pub is_complete: bool,
}

impl<'a> Arguments<'a> {
    pub const NONE: Self = Self {
        known: Vec::new(),
        is_complete: true,
    };
    const UNKNOWN: Self = Self {
        known: Vec::new(),
        is_complete: false,
    };

    pub fn of_rule(tuned: &'a Value, rule: &Value) -> Self {
        let mut profiles = tuned.list("spec.profile").iter();
        match profiles.find(|it| it["name"] == rule["profile"]) {
            Some(profile) => Self::of(profile.text("data")),
            None if PLAIN_PROFILES.contains(&rule.text("profile")) => Self::NONE,
            None => Self::UNKNOWN,
        }
    }

    pub fn of(profile: &'a str) -> Self {
        let mut arguments = Self::NONE;
        for Setting { key, value, .. } in
            settings(profile).into_iter().filter(Setting::is_about_boot)
        {
            if key == "include" {
                let mut included = value.split([',', ';']).map(str::trim);
                arguments.is_complete &= included.all(|it| PLAIN_PROFILES.contains(&it));
            } else if !key.starts_with("cmdline") || value.starts_with(['-', '\\']) {
                // It may remove arguments, or turn the section off.
                return Self::UNKNOWN;
            } else if value.contains(['$', '{', '"', '\'', '#']) {
                arguments.is_complete = false;
            } else {
                let words = value.trim_start_matches('+').split_whitespace();
                arguments.known.extend(words);
            }
        }
        arguments
    }
}

/// A line of a profile. One without `=` has only a key.
pub struct Setting<'a> {
    /// The plugin: the section's `type`, or else its name.
    pub section: &'a str,
    pub key: &'a str,
    pub value: &'a str,
}

impl Setting<'_> {
    pub fn is_about_boot(&self) -> bool {
        self.section == "bootloader" || (self.section, self.key) == ("main", "include")
    }
}

pub fn settings(profile: &str) -> Vec<Setting<'_>> {
    let mut all: Vec<Setting> = Vec::new();
    let (mut section, mut first_of_section) = ("", 0);
    let lines = profile.lines().map(str::trim);
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with(['#', ';'])) {
        if let Some((name, _)) = line.strip_prefix('[').and_then(|it| it.split_once(']')) {
            (section, first_of_section) = (name, all.len());
            continue;
        }
        let (key, value) = line.split_once(['=', ':']).unwrap_or((line, ""));
        let (key, value) = (key.trim(), value.trim());
        if key == "type" {
            section = value;
            for earlier in &mut all[first_of_section..] {
                earlier.section = section;
            }
        } else {
            all.push(Setting {
                section,
                key,
                value,
            });
        }
    }
    all
}
