//! The printed repairs, run by a real shell. `tests/e2e/test_repairs.py` runs them against a real API server.

use crate::harness::*;

/// Runs the report's repair with an `oc` that logs its verb, and fails at `failing`.
fn run_repair(install: &Install, inputs: &str, way: &str, failing: &str) -> (Outcome, String) {
    let report = install.diff(inputs);
    let repairs = report.pool()["repairs"].as_array().unwrap();
    let repair = repairs.iter().find(|repair| repair["way"] == way).unwrap();
    let oc = format!(
        r#"oc() {{
  echo "$1" >>verbs
  case "$*" in
    {failing}*) return 1 ;;
    "get machineconfigs"*) cat {CONFIGS} ;;
    "get machineconfig/{}"*) return 1 ;;
  esac
}}"#,
        install.born()
    );
    install.write("verbs", "");
    let outcome = install.shell(&format!(
        "{oc}\n{}",
        repair["commands"][0].as_str().unwrap()
    ));
    (outcome, install.text("verbs").replace('\n', " "))
}

#[test]
fn restore_runs_as_printed_from_a_redacted_bundle_with_an_odd_name() {
    let install = Install::new("drifted");
    install.run(&format!("redact {ALL} -o \"it's \\$(here).tar.gz\""));
    let (outcome, verbs) = run_repair(&install, "it*.tar.gz", "restore", "never");
    assert_eq!(
        (outcome.status, verbs.as_str()),
        (0, "get get get create "),
        "{}",
        outcome.stderr
    );
    assert_eq!(
        install
            .run(&format!(
                "compare bootdrift-repair-*/rendered.yaml {SERVED}"
            ))
            .status,
        0
    );
    assert_eq!(
        install
            .shell("stat -c %a bootdrift-repair-*/rendered.yaml")
            .stdout,
        "600\n"
    );
}

#[test]
fn a_repair_stops_at_its_first_failure() {
    let (outcome, verbs) = run_repair(&Install::new("drifted"), ALL, "restore", "get");
    assert_eq!((outcome.status, verbs.as_str()), (1, "get "));
}

#[test]
fn a_reinstall_writes_the_setting_that_covers_both_sides() {
    let install = Install::new("drifted");
    let (outcome, verbs) = run_repair(&install, ALL, "reinstall", "never");
    assert_eq!((outcome.status, verbs.as_str()), (0, ""));
    assert_eq!(
        install.shell("cat bootdrift-repair-*/*.yaml").stdout,
        "proxy:\n  noProxy: .internal.example.com\n"
    );
}

#[test]
fn no_command_is_given_that_would_need_standard_input_again() {
    let install = Install::new("drifted");
    let report = install
        .shell(&format!("bootdrift diff --format json cluster - <{SERVED}"))
        .report();
    let repairs = report.pool()["repairs"].as_array().unwrap();
    let restore = repairs
        .iter()
        .find(|repair| repair["way"] == "restore")
        .unwrap();
    assert_eq!(
        (
            &restore["verified"],
            restore["commands"].as_array().unwrap().len()
        ),
        (&false.into(), 0)
    );
}
