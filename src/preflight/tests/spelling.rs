//! Where the way in which a file is written decides.

use super::*;

#[test]
fn what_go_cannot_parse_fails_the_render() {
    for line in ["\t", "\t# note", "# \x1b[0m"] {
        let text = format!("{}{line}\n", motd("master", "a"));
        assert_eq!(
            one(text).result(20),
            "render fails; error unreadable-manifest a.yaml",
            "{line:?}"
        );
    }
}

#[test]
fn only_bootstrap_ends_the_last_line_of_a_file() {
    let unit = "spec:\n  config:\n    ignition: {version: 3.2.0}\n    systemd:\n      units:\n      - name: a.service\n        contents: |\n          [Unit]";
    let text = config("50-a", "master", "").replace("spec: {}\n", unit);
    assert_eq!(one(&text).result(20), "drifts; error altered-object a.yaml");
    assert_eq!(one(text + "\n").result(20), "installs");
}

#[test]
fn cluster_bootstrap_reads_json_as_yaml_and_keeps_an_inner_byte_order_mark() {
    let json = r#"{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "a", "annotations": {"b": "c\/d"}}}"#;
    assert_eq!(
        one(json).result(20),
        "creation fails; error unreadable-manifest a.yaml"
    );
    assert_eq!(one(json.replace('\\', "")).result(20), "installs");
    let marked = format!("# note\n---\n\u{feff}{}", motd("master", "a"));
    assert_eq!(
        one(marked).result(20),
        "creation fails; error not-an-object a.yaml"
    );
}
