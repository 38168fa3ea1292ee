//! The report formats. The HTML one is tested in a browser, in `tests/e2e`.

use serde_json::json;

use crate::harness::*;

const HOSTILE: &str = "\u{1b}]0;x\u{7}\u{9b}\u{202e}\u{ffff}]]></details><script>```|@me";

fn hostile() -> Install {
    let install = Install::new("drifted");
    let side = |text: &str| {
        config(
            &format!("a{HOSTILE}"),
            file(
                &format!("/etc/{HOSTILE}"),
                format!("{text}\n{HOSTILE}\n```\n"),
            ),
        )
        .to_string()
    };
    install
        .write("a.json", side("one"))
        .write("b.json", side("two"));
    install
}

#[test]
fn text_leads_with_the_cluster_and_the_cause() {
    let text = Install::new("drifted").run("diff .").stdout;
    let parts = [
        "Cluster ",
        "\nDRIFT: ",
        "\nCause (proven): Proxy/cluster",
        "\nPool: master",
        "CHANGE",
        "\n  --- bootstrap",
    ];
    let places = parts.map(|part| text.find(part).expect(part));
    assert!(places[0] == 0 && places.is_sorted(), "{text}");
}

#[test]
fn text_fits_80_columns_but_for_commands() {
    let install = Install::new("drifted");
    let report = install.diff(ALL);
    let repairs = report.pool()["repairs"].as_array().unwrap().iter();
    let commands: Vec<_> = repairs
        .chain(report.0["findings"].as_array().unwrap())
        .flat_map(|item| item["commands"].as_array().unwrap())
        .flat_map(|command| command.as_str().unwrap().lines())
        .collect();
    let long = format!("/etc/{}", "long/".repeat(40));
    for side in ["a", "b"] {
        let contents = format!("{side} {}\n", "宽".repeat(90));
        let config = config(&long, file(&long, contents));
        install.write(&format!("long/{side}.json"), config.to_string());
    }
    for arguments in [
        "diff bootstrap nodes cluster",
        "compare long/a.json long/b.json",
    ] {
        for line in install.run(arguments).stdout.lines() {
            let width = line.chars().count() + line.matches('宽').count();
            assert!(width <= 80 || commands.contains(&line), "{line}");
        }
    }
}

#[test]
fn the_signature_is_on_one_error_line_and_in_the_junit_failure() {
    let install = Install::new("drifted");
    let signature = install.diff(".").0["signature"]
        .as_str()
        .unwrap()
        .to_owned();
    let done = install.run("diff . --format junit");
    assert!(!signature.is_empty());
    assert_eq!(done.stderr, format!("error: {signature}\n"));
    let document = roxmltree::Document::parse(&done.stdout).unwrap();
    let failure = document
        .descendants()
        .find(|node| node.has_tag_name("failure"));
    assert!(
        failure
            .unwrap()
            .attribute("message")
            .unwrap()
            .starts_with(&signature)
    );
    assert_eq!(Install::new("healthy").run("diff .").stderr, "");
}

#[test]
fn compare_speaks_of_no_install() {
    let install = Install::new("drifted");
    install.write("good/configs.json", Install::new("healthy").bytes(CONFIGS));
    let text = install.run("compare good cluster").stdout;
    assert!(
        text.contains("proxy.env") && !text.contains("Next install"),
        "{text}"
    );
}

#[test]
fn colour_follows_the_terminal_and_no_color() {
    let coloured = |variables: &str| {
        Install::new("drifted")
            .shell(&format!("{variables} bootdrift diff ."))
            .stdout
            .contains('\u{1b}')
    };
    assert_eq!(
        ["", "CLICOLOR_FORCE=1", "CLICOLOR_FORCE=1 NO_COLOR=1"].map(coloured),
        [false, true, false]
    );
}

#[test]
fn secrets_are_shown_only_when_asked_for() {
    assert!(
        Install::new("drifted")
            .run("diff . --show-secrets")
            .stdout
            .contains("FAKE-proxy")
    );
}

#[test]
fn no_format_lets_a_config_drive_a_terminal() {
    for format in ["text", "json", "markdown", "html", "junit"] {
        let text = hostile()
            .run(&format!("compare a.json b.json --format {format}"))
            .stdout;
        assert!(
            text.contains("script") && !text.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']),
            "{format}"
        );
    }
}

#[test]
fn the_published_schema_is_the_binarys() {
    let published = include_str!("../../docs/report.schema.json");
    assert_eq!(
        Install::new("hosted").run("schema").stdout,
        published,
        "run `bootdrift schema >docs/report.schema.json`"
    );
}

#[test]
fn junit_has_a_case_for_each_pool_and_check() {
    let outcome = |inputs: &str, name: &str| {
        let xml = Install::new("drifted")
            .run(&format!("diff {inputs} --format junit"))
            .stdout;
        let document = roxmltree::Document::parse(&xml).unwrap();
        let case = document
            .descendants()
            .find(|node| node.attribute("name") == Some(name))
            .unwrap();
        ["failure", "skipped"]
            .into_iter()
            .find(|kind| case.children().any(|child| child.has_tag_name(*kind)))
    };
    let names = [
        "pool master",
        "pool worker",
        "check on-disk",
        "check static-pods",
    ];
    assert_eq!(
        names.map(|name| outcome(ALL, name)),
        [Some("failure"), None, Some("skipped"), None]
    );
    assert_eq!(outcome("bootstrap", "pool master"), Some("skipped"));
    let xml = hostile().run("compare a.json b.json --format junit").stdout;
    assert!(
        roxmltree::Document::parse(&xml)
            .unwrap()
            .descendants()
            .any(|node| node
                .text()
                .is_some_and(|text| text.contains("]]></details><script>")))
    );
}

#[test]
fn markdown_fits_in_one_comment() {
    let install = Install::new("drifted");
    for side in ["a", "b"] {
        let mut large = config("a", json!({}));
        large["spec"]["config"]["storage"]["files"] = (0..400)
            .map(|n| {
                file(
                    &format!("/etc/{n}"),
                    format!("{side} says a thing or two\n").repeat(60),
                )
            })
            .collect();
        install.write(&format!("{side}.json"), large.to_string());
    }
    let markdown = install
        .run("compare a.json b.json --format markdown")
        .stdout;
    assert!((10_000..65_536).contains(&markdown.len()) && markdown.contains("more lines"));
    assert_eq!(
        markdown.matches("<details>").count(),
        markdown.matches("</details>").count()
    );
}

#[test]
fn artifacts_hold_a_bundle_that_gives_the_same_answer() {
    let install = Install::new("drifted");
    assert_eq!(
        install.run(&format!("diff {ALL} --artifacts out")).status,
        1
    );
    Report(install.json("out/bootdrift.json")).proves_no_proxy();
    install
        .diff("out/bootdrift-bundle.tar.gz")
        .proves_no_proxy();
    assert!(
        install
            .shell("tar -xzOf out/*.tar.gz; cat out/*.html out/*.xml")
            .stdout
            .contains("REDACTED-")
    );
    install
        .run("diff cluster --artifacts out")
        .refuses("--force");
}
