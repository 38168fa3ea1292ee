//! Input past a limit is refused by name, within 512 MiB of memory.

use serde_json::json;

use crate::harness::*;

/// The data limit counts what is allocated, and not address space that is only reserved.
fn capped(bytes: &[u8], command: &str) -> Outcome {
    let install = Install::new("healthy");
    install
        .write("big.yaml", bytes)
        .write("small.yaml", config("a", file("/a", "a")).to_string());
    install.shell(&format!(
        "ulimit -d 524288; RAYON_NUM_THREADS=4 bootdrift {command}"
    ))
}

fn refused(bytes: &[u8], cause: &str) {
    capped(bytes, "diff big.yaml").refuses(cause);
}

/// Gzip streams may follow each other, which makes a large one cheap.
fn repeated(head: &str, piece: &str, mebibytes: usize) -> Vec<u8> {
    [
        gzip(head.as_bytes()),
        gzip(piece.repeat((1 << 20) / piece.len()).as_bytes()).repeat(mebibytes),
    ]
    .concat()
}

#[test]
fn one_files_size() {
    refused(
        &repeated("kind: MachineConfig\n", "# padding\n", 4000),
        "big.yaml: larger than the limit of 128 MiB",
    );
}

#[test]
fn archives_inside_archives() {
    let nested = (0..6).fold(b"kind: MachineConfig".to_vec(), |inner, _| {
        gzip(&tar(&[("a.tar.gz".into(), inner)]))
    });
    refused(&nested, "past the limit of 10 layers");
}

#[test]
fn nesting() {
    refused(
        format!("kind: MachineConfig\nspec: {}", "[".repeat(100_000)).as_bytes(),
        "limit",
    );
    refused(
        format!("kind: MachineConfig\nspec:\n{}a", "- ".repeat(100_000)).as_bytes(),
        "limit",
    );
    refused(
        format!(
            r#"{{"kind": "MachineConfig", "spec": {}"#,
            "[".repeat(100_000)
        )
        .as_bytes(),
        "limit",
    );
}

#[test]
fn aliases() {
    let levels: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{},", n - 1).repeat(9)))
        .collect();
    refused(
        format!("kind: MachineConfig\na0: &a0 [x]\n{levels}").as_bytes(),
        "limit",
    );
    refused(
        format!(
            "kind: MachineConfig\na: &a {}\nb: [{}]",
            "x".repeat(1 << 20),
            "*a,".repeat(5000)
        )
        .as_bytes(),
        "limit",
    );
}

#[test]
fn very_many_small_values() {
    refused(
        &repeated(r#"{"kind": "MachineConfig", "a": ["#, r#"{"a":1},"#, 16),
        "limit",
    );
    refused(
        &repeated("kind: MachineConfig\na:\n", "- a: 1\n", 16),
        "limit",
    );
}

#[test]
fn a_data_url_that_inflates_without_end() {
    let mut bomb = file("/a", repeated("", "0", 2000));
    bomb["contents"]["compression"] = json!("gzip");
    let outcome = capped(
        config("a", bomb).to_string().as_bytes(),
        "compare big.yaml small.yaml",
    );
    assert!(
        outcome.status == 3 && outcome.stdout.contains("larger than the limit of 16 MiB"),
        "{}",
        outcome.stdout
    );
}

#[test]
fn many_data_urls_that_inflate() {
    let mut zeros = file("/a", repeated("", "0", 15));
    zeros["contents"]["compression"] = json!("gzip");
    let mut big = config("a", json!(null));
    big["spec"]["config"]["storage"]["files"] = json!(vec![zeros; 60]);
    capped(big.to_string().as_bytes(), "compare big.yaml small.yaml")
        .refuses("inflate past the limit of 32 MiB");
}

#[test]
fn one_objects_size() {
    let maps = vec![r#"{"a":1}"#; 100_000].join(",");
    refused(
        format!(r#"{{"kind": "MachineConfig", "metadata": {{}}, "status": [{maps}]}}"#).as_bytes(),
        "one object is past the limit of 48 MiB",
    );
}

#[test]
fn several_files_that_are_each_within_the_limits() {
    let install = Install::new("healthy");
    for number in 0..9 {
        let mut big = config(&format!("99-{number}"), file("/a", "a"));
        big["status"] = json!("maps");
        let maps = format!("[{}]", vec![r#"{"a":1}"#; 60_000].join(","));
        install.write(
            &format!("big/{number}.json"),
            big.to_string().replace(r#""maps""#, &maps),
        );
    }
    for command in ["diff big", "redact big"] {
        install
            .shell(&format!("ulimit -d 524288; bootdrift {command}"))
            .refuses(".json: with this file the inputs are past the limit");
    }
}
