//! Files as people save them.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::harness::*;

fn utf16(text: &str, order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(order)
        .collect()
}

#[test]
fn each_gives_the_clean_files_result() {
    let forms: [fn(&str) -> Vec<u8>; 7] = [
        |text| format!("```yaml\n{text}```\nAny idea?\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes),
        |text| utf16(text, u16::to_be_bytes),
        |text| format!("[me@laptop ~]$ oc get mc -o yaml\n{text}[me@laptop ~]$ ").into(),
        |text| format!("Warning: this API is deprecated: use another\n{text}").into(),
    ];
    for form in forms {
        let install = Install::new("drifted");
        for (path, bytes) in
            install.members("bootstrap/etc/mcs bootstrap/etc/mcc nodes cluster", "")
        {
            install.write(&path, form(str::from_utf8(&bytes).unwrap()));
        }
        let report = install.diff(ALL);
        assert_eq!(
            report.proves_no_proxy().0["inputs"]
                .to_string()
                .matches(r#""warnings":[]"#)
                .count(),
            3
        );
        install.run("redact . -o small.tar.gz");
        install.diff("small.tar.gz").proves_no_proxy();
    }
}

#[test]
fn a_whole_number_with_a_point_is_no_change() {
    let install = Install::new("drifted");
    for (path, bytes) in install.members("cluster/machineconfigs.json", "") {
        let text = str::from_utf8(&bytes).unwrap();
        let saved = regex::regex!(r#""mode": ?[0-9]+"#).replace_all(text, "$0.0");
        assert_ne!(saved, text);
        install.write(&path, saved.as_bytes());
    }
    install.diff(ALL).proves_no_proxy();
}

#[test]
fn what_cannot_be_read_is_named_with_its_cause() {
    let install = Install::new("drifted");
    for (bytes, cause) in [
        (&b""[..], "mine.yaml: the file is empty"),
        (b"\x7fELF\0\0", "mine.yaml: neither text nor an archive"),
        (
            b"kind: MachineConfig\nspec: [FAKE-pull",
            "mine.yaml: not valid YAML",
        ),
        (
            b"{\"kind\": \"MachineConfig\", \"spec\": \"FAKE-",
            "mine.yaml: the JSON is cut short",
        ),
        (b"dear support", "mine.yaml: contains no"),
    ] {
        install
            .write("mine.yaml", bytes)
            .run("diff mine.yaml")
            .refuses(cause);
        install
            .diff("mine.yaml bootstrap cluster")
            .proves_no_proxy();
    }
}

#[test]
fn a_damaged_state_file_of_the_installer_is_named() {
    let install = Install::new("drifted");
    install.write(
        "ocp/.openshift_install_state.json",
        r#"{"*installconfig.InstallConfig": {"con"#,
    );
    let report = install.diff("ocp bootstrap cluster");
    report.proves_no_proxy().says(
        "inputs",
        "ocp/.openshift_install_state.json: the JSON is cut short",
    );
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn damage_to_one_file_never_panics_or_makes_drift_clean(
        which in any::<prop::sample::Index>(),
        at in any::<prop::sample::Index>(),
        removed in prop_oneof![0..4usize, 0..4000usize],
        inserted in prop::collection::vec(any::<u8>(), 0..4),
    ) {
        let install = Install::new("drifted");
        let (path, mut bytes) = which.get(&install.members(ALL, "")).clone();
        let at = at.index(bytes.len());
        bytes.splice(at..bytes.len().min(at + removed), inserted);
        // Damage may break the very pattern by which a secret is known.
        prop_assert_eq!(install.write(&path, bytes).run("diff . --show-secrets").status, 1);
    }
}
