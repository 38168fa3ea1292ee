use proptest::prelude::*;
use serde_json::json;

use super::*;
use mco::data_url;

fn spec(config: Value) -> Value {
    json!({"config": config})
}

fn file(text: &str) -> Value {
    spec(
        json!({"storage": {"files": [{"path": "/a", "contents": {"source": format!("data:,{}", data_url::escape(text.as_bytes()))}}]}}),
    )
}

fn changes(a: &Value, b: &Value) -> Vec<Change> {
    compare(a, b, Trust::Verified, ["left", "right"]).changes
}

fn ids(a: &Value, b: &Value) -> Vec<(String, bool)> {
    changes(a, b)
        .into_iter()
        .map(|change| (change.id.to_string(), change.cosmetic))
        .collect()
}

#[test]
fn the_one_byte_is_said_in_words() {
    let auth = |token: &str| {
        format!(r#"{{"auths":{{"a.example":{{"auth":"{token}"}},"b.example":{{"auth":"same"}}}}}}"#)
    };
    for (a, b, note) in [
        ("x\n", "x", "the right copy has no final newline"),
        ("x\r\n", "x\n", "the left copy has CRLF line ends"),
        (
            "x\ny\n",
            "x\ny \n",
            "the right copy has trailing space on line 2",
        ),
        (
            "NO_PROXY=a,b\n",
            "NO_PROXY=a,c,b\n",
            "NO_PROXY: only right has c",
        ),
        (
            "NO_PROXY=a,b\n",
            "NO_PROXY=b,a\n",
            "NO_PROXY: the same items in another order",
        ),
        ("on false\n", "on true\n", "1 line changed"),
        ("\0a", "\0b", "binary contents"),
        (
            &auth("1"),
            &auth("2"),
            "the pull secret differs for registry a.example",
        ),
    ] {
        assert_eq!(changes(&file(a), &file(b))[0].notes, [note]);
    }
}

#[test]
fn structured_files_are_compared_by_key() {
    let registry = |name: &str, more: &str| format!("[[registry]]\nlocation = \"{name}\"\n{more}");
    let digest = |digit: &str| {
        format!(
            "image: registry.example.com/some/long/name@sha256:{}",
            digit.repeat(64)
        )
    };
    for (a, b, notes) in [
        (
            r#"{"maxPods": 250, "tls": {"min": "1.2"}}"#,
            r#"{"maxPods": 500, "tls": {}}"#,
            &[
                "maxPods: 250 (left), 500 (right)",
                "tls.min: 1.2 (left), unset (right)",
            ][..],
        ),
        (
            "kind: A\nciphers: [a, b]\n",
            "kind: A\nciphers: [a, c]\n",
            &["ciphers: only left has b", "ciphers: only right has c"],
        ),
        (
            &registry("b.example", ""),
            &(registry("a.example", "") + &registry("b.example", "blocked = true\n")),
            &[
                "registry[b.example].blocked: unset (left), true (right)",
                "registry[a.example]: only right has it",
            ],
        ),
        ("a: 1\n", "a: '1'\n", &[r#"a: 1 (left), "1" (right)"#]),
        (
            "{\"a\": 1}\n",
            "a: 1\n",
            &["the same keys and values, written differently"],
        ),
        (
            &digest("1"),
            &digest("2"),
            &[&format!(
                "image: …@sha256:{}… (left), …@sha256:{}… (right)",
                "1".repeat(52),
                "2".repeat(52)
            )],
        ),
    ] {
        assert_eq!(changes(&file(a), &file(b))[0].notes, notes);
    }
}

#[test]
fn a_long_list_is_described_by_its_items() {
    let list = |zone: &str| {
        let hosts = (0..30_000).map(|n| format!("{n}.{}", if n % 2 == 0 { "same" } else { zone }));
        format!("NO_PROXY={}\n", hosts.collect::<Vec<_>>().join(","))
    };
    let change = changes(&file(&list("east")), &file(&list("west"))).remove(0);
    assert!(change.notes[1].starts_with("NO_PROXY: only right has 1.west, 3.west"));
    assert!(change.notes[1].ends_with("and 14992 more"));
    assert!(change.lines.iter().all(|line| line.unified().len() < 1000));
}

#[test]
fn a_huge_text_is_described_by_its_digest() {
    let change = changes(&file("x\n"), &file(&"\n".repeat(200_000))).remove(0);
    assert_eq!(change.notes, ["too large to compare by line"]);
    assert!(
        change.lines[2]
            .unified()
            .starts_with("+200000 bytes, sha256 ")
    );
}

#[test]
fn certificates_are_described_by_subject_and_expiry() {
    let certificate = include_str!("../../testdata/healthy/bootstrap/etc/ssl/mcs/tls.crt");
    let change = &changes(&file("# none\n"), &file(&format!("# none\n{certificate}")))[0];
    assert!(
        change.notes[0].contains("CN=machine-config-server, expires 21"),
        "{:?}",
        change.notes
    );
    assert!(
        change
            .lines
            .iter()
            .all(|line| !line.unified().contains("BEGIN"))
    );
}

#[test]
fn a_long_line_is_cut_around_its_marked_word() {
    let line = |word: &str| {
        format!(
            "{} {word} {}\n",
            "before ".repeat(500),
            "after ".repeat(500)
        )
    };
    let added = changes(&file(&line("old")), &file(&line("new")))
        .remove(0)
        .lines
        .pop()
        .unwrap();
    assert!(added.unified().len() < 130);
    assert_eq!(
        added
            .pieces
            .iter()
            .filter(|(marked, _)| *marked)
            .collect::<Vec<_>>(),
        [&(true, "new".to_owned())]
    );
}

#[test]
fn the_same_bytes_on_disk_are_cosmetic() {
    let packed = format!(
        "data:;base64,{}",
        data_url::to_base64(&data_url::deflate(b"x"))
    );
    for same in [
        json!({"path": "/a", "contents": {"source": packed, "compression": "gzip"}}),
        json!({"path": "/a", "mode": 420, "contents": {"source": "data:,x"}}),
        json!({"path": "/a", "filesystem": "root", "contents": {"source": "data:,x", "verification": {}}}),
    ] {
        assert_eq!(
            ids(&file("x"), &spec(json!({"storage": {"files": [same]}}))),
            [("file:/a".into(), true)]
        );
    }
    let units = |a, b| {
        spec(
            json!({"systemd": {"units": [{"name": a, "enabled": true}, {"name": b, "enabled": true}]}}),
        )
    };
    assert_eq!(
        ids(&units("a", "b"), &units("b", "a")),
        [("order:units".into(), true)]
    );
}

#[test]
fn every_kind_of_entry_has_its_id() {
    let config = json!({
        "storage": {"directories": [{"path": "/d"}], "links": [{"path": "/l", "target": "/d"}], "luks": [{"name": "root"}]},
        "systemd": {"units": [{"name": "u.service", "mask": true, "dropins": [{"name": "d.conf", "contents": "x"}]}]},
        "passwd": {"users": [{"name": "core"}]},
    });
    let found = ids(
        &spec(json!({})),
        &json!({"config": config, "fips": true, "future": 1}),
    );
    let expected = [
        "field:fips",
        "field:future",
        "directory:/d",
        "link:/l",
        "unit:u.service",
        "dropin:u.service/d.conf",
        "user:core",
        "ignition:storage.luks",
    ];
    assert_eq!(found, expected.map(|id| (id.to_owned(), false)));
}

#[test]
fn anothers_redaction_is_neither_a_change_nor_the_same() {
    let sanitized = spec(
        json!({"storage": {"files": [{"path": "/a", "contents": {"_REDACTED": "gone", "length": 9}}]}}),
    );
    let clear = file("http://me:hunter2222@192.0.2.1\n");
    let marker = |key: &str| {
        file(&format!(
            "http://me:REDACTED-{key}-0123456789abcdef@192.0.2.1\n"
        ))
    };
    for (a, b) in [
        (&clear, &sanitized),
        (&sanitized, &sanitized),
        (&clear, &spec(json!({"storage": {"files": null}}))),
        (&clear, &file("http://me:****@192.0.2.1\n")),
        (&clear, &file("http://me:XXXXXXXXXX@192.0.2.1\n")),
        (&clear, &file("http://me:hunter2222@x-ipv4-0000000001-x\n")),
        (&marker("aaaaaa"), &marker("bbbbbb")),
    ] {
        let comparison = compare(a, b, Trust::Altered, ["left", "right"]);
        assert_eq!(
            (comparison.changes.len(), comparison.uncompared.len()),
            (0, 1),
            "{b}"
        );
    }
}

proptest! {
    #![proptest_config(testing::seeded(2000))]

    #[test]
    fn specs_differ_exactly_when_a_change_is_reported(a in testing::config(), b in testing::config()) {
        let (a, b) = (spec(a), spec(b));
        let comparison = compare(&a, &b, Trust::Verified, ["left", "right"]);
        prop_assert_eq!(a == b, comparison.changes.is_empty() && comparison.uncompared.is_empty());
        prop_assert!(changes(&a, &a).is_empty());
    }
}
