//! The manual says what the binary does.

use crate::harness::*;

#[test]
fn the_readmes_report_is_the_real_one() {
    let shown = include_str!("../../README.md")
        .split("```console\n$ ")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap();
    let (command, report) = shown.split_once('\n').unwrap();
    let printed = Install::new("")
        .shell(&command.replace("testdata/", ""))
        .stdout;
    report
        .split("…\n")
        .for_each(|part| assert!(printed.contains(part), "{part}"));
}

#[test]
fn the_reference_has_every_flag() {
    let sections: Vec<_> = include_str!("../../docs/cli.md").split("\n## ").collect();
    for command in [
        "preflight",
        "render",
        "gather",
        "diff",
        "preview",
        "history",
        "triage",
        "compare",
        "show",
        "restore",
        "redact",
    ] {
        let section = sections
            .iter()
            .find(|section| section.starts_with(command))
            .unwrap();
        let help = Install::new("hosted")
            .run(&format!("{command} --help"))
            .stdout;
        let flags: Vec<_> = regex::regex!(r"(?m)^ {2,6}(?:-[a-z], )?(--[a-z-]+)")
            .captures_iter(&help)
            .map(|found| found.get(1).unwrap())
            .filter(|flag| flag.as_str() != "--help")
            .collect();
        assert!(flags.len() >= 2);
        for flag in flags {
            let listed_as = match flag.as_str() {
                "--registry-config" | "--insecure-registry" => "--payload",
                "--verbose" => "--format",
                flag => flag,
            };
            assert!(section.contains(listed_as), "{command} {listed_as}");
        }
    }
}
