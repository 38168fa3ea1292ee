use serde_json::json;

use super::phrases::{PHRASES, PhraseKind};
use super::*;

const A: &str = "rendered-master-0123456789abcdef0123456789abcdef";
const B: &str = "rendered-master-fedcba9876543210fedcba9876543210";
const LOG: &str = "E0302 10:00:01.000000    2044 writer.go:200] ";

fn not_found(name: &str) -> String {
    format!("machineconfig.machineconfiguration.openshift.io \"{name}\" not found")
}

fn messages(text: &str) -> Vec<Message> {
    in_text(text)
        .into_iter()
        .map(|found| found.message)
        .collect()
}

fn failures(found: &[FoundMessage]) -> Vec<(Fault, &str)> {
    found.iter().filter_map(FoundMessage::failure).collect()
}

fn wrapped(text: &str, width: usize) -> String {
    let lines: Vec<_> = text.as_bytes().chunks(width).collect();
    String::from_utf8(lines.join(&b'\n')).unwrap()
}

/// As the pool, and then the operator, quote a node.
fn quoted_twice(reasons: &[(&str, &str)]) -> String {
    let nodes: Vec<_> = reasons
        .iter()
        .map(|(node, reason)| format!("Node {node} is reporting: {reason:?}"))
        .collect();
    format!(
        "pool master has not progressed to latest configuration: configuration status for pool master is empty: \
         pool is degraded because nodes fail with \"2 nodes are reporting degraded status on sync\": {:?}, retrying",
        nodes.join(", ")
    )
}

#[test]
fn a_missing_config_is_read_however_it_is_escaped() {
    let mut text = not_found(A);
    for _ in 0..5 {
        assert_eq!(messages(&text), [Message::NotFound(A.into())], "{text}");
        text = format!("{text:?}");
    }
}

#[test]
fn a_missing_config_and_its_nodes_are_read_at_any_width() {
    let text = quoted_twice(&[("cp-0.example.com", &not_found(A)), ("cp-1", &not_found(A))]);
    for width in 60..200 {
        let found = in_text(&wrapped(&text, width));
        let waiting: Vec<_> = found
            .iter()
            .filter(|found| found.message == Message::NotFound(A.into()))
            .map(|found| found.node.as_deref())
            .collect();
        assert_eq!(waiting, [Some("cp-0.example.com"), Some("cp-1")], "{width}");
        let never = found
            .iter()
            .find(|found| found.message == Message::NeverCompleted);
        assert_eq!(never.unwrap().pool.as_deref(), Some("master"), "{width}");
        assert!(
            failures(&found).iter().all(|(fault, _)| fault.is_symptom()),
            "{width}"
        );
    }
}

#[test]
fn the_words_around_a_name_say_what_it_is() {
    let [a, b] = [A, B].map(str::to_owned);
    for (text, expected) in [
        (
            format!(
                "bootstrap generated MC {A} and in-cluster generated MC {B} for this node do not match"
            ),
            vec![
                Message::NotFound(a.clone()),
                Message::BootstrapRendered(a.clone()),
                Message::Rendered(b.clone()),
            ],
        ),
        (
            format!("All nodes are updating to MachineConfig {B}"),
            vec![Message::Rendered(b.clone())],
        ),
        (
            format!("controller version mismatch for {A} expected 1 has 2"),
            vec![Message::Completed(a.clone())],
        ),
        (
            format!("all 3 nodes are at latest configuration {A}"),
            vec![Message::Completed(a.clone())],
        ),
        (
            "    f:machineconfiguration.openshift.io/reason: {}\n    f:other: {}".into(),
            vec![],
        ),
        (
            format!("all 0 nodes are at latest configuration {A}"),
            vec![],
        ),
        (
            format!("{LOG}Current config: {A}"),
            vec![Message::Found(a.clone())],
        ),
        (
            format!("machineconfiguration.openshift.io/currentConfig: {A}"),
            vec![],
        ),
        (
            format!(
                "Error from server (NotFound): machineconfigs.machineconfiguration.openshift.io \"{A}\" not found"
            ),
            vec![],
        ),
    ] {
        assert_eq!(messages(&text), expected, "{text}");
    }
}

#[test]
fn each_reason_has_its_class_and_keeps_its_words() {
    let invalid = format!("unexpected on-disk state validating against {A}");
    for (fault, reason) in [
        (Fault::ContentMismatch, format!("{invalid}: content mismatch for file \"/etc/a b.conf\"")),
        (Fault::ModeMismatch, "mode mismatch for file: \"/etc/a\"; expected: -rw-------/384/0600; received: -rw-r--r--/420/0644".into()),
        (Fault::MissingFile, format!("{invalid}: could not stat file \"/etc/a\": lstat /etc/a: no such file or directory")),
        (Fault::UnitState, format!("{invalid}: unit \"a.service\" expected enabled=true, but systemd reports \"disabled\"")),
        (Fault::OsImage, format!("{invalid}: expected target osImageURL \"r.example/os@sha256:1\", have \"r.example/os@sha256:2\"")),
        (Fault::KernelArguments, format!("{invalid}: missing expected kernel arguments: [a=1 b]")),
        (Fault::OnDisk, invalid.clone()),
        (Fault::Unreconcilable, format!("can't reconcile config {A} with {B}: ignition links section contains changes: unreconcilable")),
        (Fault::Extensions, "invalid extensions found: [emacs]".into()),
        (Fault::Extensions, "error running rpm-ostree update --install usbguard: error: Packages not found: usbguard".into()),
        (Fault::OsUpdate, "failed to update OS to r.example/os : error running rpm-ostree rebase: exit status 1".into()),
        (Fault::ImagePull, "failed to update OS to r.example/os : pinging container registry r.example: i/o timeout".into()),
        (Fault::DiskFull, "failed to update OS to r.example/os : write /boot/x: No space left on device".into()),
        (Fault::Drain, "failed to drain node: cp-0 after 1 hour. Please see machine-config-controller logs for more information".into()),
        (Fault::Cordon, "failed to cordon/uncordon node (5 tries): timed out".into()),
        (Fault::WriteFailed, "open /usr/.a123: read-only file system".into()),
        (Fault::MissingConfig, not_found("rendered-master-xxxx")),
        (Fault::Unknown, "the moon is in the wrong phase (again)".into()),
    ] {
        let alone = in_text(&format!("{LOG}Marking Degraded due to: {reason}"));
        assert_eq!(failures(&alone), [(fault, reason.as_str())]);
        let quoted = in_text(&quoted_twice(&[("cp-0", &reason), ("cp-1", &reason)]));
        for node in ["cp-0", "cp-1"] {
            let own = quoted.iter().filter(|found| found.node.as_deref() == Some(node));
            let own: Vec<_> = own.cloned().collect();
            assert_eq!(failures(&own), [(fault, reason.as_str())]);
            assert!(own.iter().all(|found| found.pool.as_deref() == Some("master")));
        }
    }
}

#[test]
fn a_files_contents_are_left_out() {
    for tail in [" (-want +got):\n  password=hunter2", ": password=hunter2"] {
        let found = in_text(&format!("{LOG}content mismatch for file /etc/a.conf{tail}"));
        let expected = "content mismatch for file /etc/a.conf";
        assert_eq!(failures(&found), [(Fault::ContentMismatch, expected)]);
    }
}

#[test]
fn a_word_that_was_wrapped_is_joined_again() {
    let reason = "content mismatch for file \"/etc/motd\"";
    for at in (1..reason.len()).filter(|at| reason.as_bytes()[*at - 1] != b'"') {
        let (start, end) = reason.split_at(at);
        let found = in_text(&format!(
            "{LOG}Marking Degraded due to: {start}\n{end} (-want +got): hunter2"
        ));
        assert_eq!(failures(&found), [(Fault::ContentMismatch, reason)], "{at}");
    }
}

#[test]
fn the_controller_and_the_config_server_name_the_pool() {
    for (text, message) in [
        (
            "Failed to render configuration for pool infra: no MachineConfigs found matching selector",
            Some(Fault::Render),
        ),
        (
            "error required MachineConfigPool infra is paused and cannot sync until it is unpaused",
            Some(Fault::PoolPaused),
        ),
        (
            "couldn't get config for req: {infra 0xc000123000}, error: could not fetch config , err: resource name may not be empty",
            None,
        ),
        (
            "couldn't get config for req: {machineConfigPool:infra version:0xc0001}, error: could not fetch config , err: x",
            None,
        ),
    ] {
        let found = in_text(text).remove(0);
        assert_eq!(found.pool.as_deref(), Some("infra"), "{text}");
        match message {
            Some(fault) => assert_eq!(found.failure(), Some((fault, text))),
            None => assert_eq!(found.message, Message::NeverCompleted),
        }
    }
}

#[test]
fn later_progress_outdates_a_logs_errors() {
    let waiting = format!(
        "{LOG}Starting to manage node: cp-0\n{LOG}In bootstrap mode\n2026-03-02T10:00:01.5Z {LOG}Marking Degraded due to: {}\n",
        not_found(A)
    );
    let first = |text: &str| in_text(text).remove(0);
    let found = first(&waiting);
    assert_eq!(
        (found.node.as_deref(), found.outdated),
        (Some("cp-0"), false)
    );
    assert_eq!(found.time, "2026-03-02T10:00:01.5Z".parse().ok());
    assert!(messages(&waiting).contains(&Message::BootstrapRendered(A.into())));

    let done = format!("{LOG}In desired config {A}\n");
    assert!(first(&format!("{waiting}{done}")).outdated);
    assert!(
        in_text(&format!("{waiting}{done}{waiting}"))
            .iter()
            .all(|found| !found.outdated)
    );
    for other_log in [
        "$ oc logs other\n".to_owned(),
        format!("{LOG}Starting to manage node: cp-1\n"),
    ] {
        assert!(!first(&format!("{waiting}{other_log}{done}")).outdated);
    }
}

#[test]
fn a_valid_disk_does_not_outdate_a_failed_update() {
    let found = in_text(&format!(
        "{LOG}could not stat file \"/etc/a\"\n{LOG}failed to update OS to x\n{LOG}Validated on-disk state\n\
         {LOG}Transitioned from degraded/unreconcilable reason content mismatch for file /etc/b -> \n"
    ));
    assert_eq!(
        Vec::from_iter(found.iter().map(|found| found.outdated)),
        [true, false]
    );
}

#[test]
fn a_retry_that_works_outdates_the_failed_try() {
    let found = in_text(&format!(
        "{LOG}Failed to update OS to x (will retry): odd\n{LOG}\"initiating reboot: Node will reboot\"\n"
    ));
    assert!(found[0].outdated);
}

#[test]
fn a_long_log_keeps_its_last_messages() {
    let log: String = (0..3000)
        .map(|n| format!("{LOG}could not stat file \"/etc/{n}\"\n"))
        .collect();
    let found = in_text(&log);
    assert_eq!(found.len(), 500);
    assert_eq!(details::path(failures(&found)[499].1), Some("/etc/2999"));
}

#[test]
fn a_nodes_reason_counts_only_while_it_is_degraded() {
    let node = |state: &str, reason: &str| {
        let annotations = json!({
            "machineconfiguration.openshift.io/state": state,
            "machineconfiguration.openshift.io/reason": reason,
        });
        in_object(
            &json!({"kind": "Node", "metadata": {"name": "cp-0", "annotations": annotations}}),
        )
    };
    assert_eq!(
        failures(&node("Degraded", "odd\nthing")),
        [(Fault::Unknown, "odd thing")]
    );
    assert_eq!(failures(&node("Degraded", "")), [(Fault::Unknown, "")]);
    assert_eq!(
        failures(&node("Unreconcilable", "odd")),
        [(Fault::Unreconcilable, "odd")]
    );
    assert_eq!(node("Working", "failed to drain node"), []);
    assert_eq!(node("Done", &not_found(A)), []);
    assert_eq!(
        node("Degraded", &not_found(A))[0].node.as_deref(),
        Some("cp-0")
    );
}

#[test]
fn an_input_counts_by_its_last_condition() {
    let failure = json!({"type": "Failure", "status": "False", "message": "Error: odd"});
    let success = json!({"type": "Success", "status": "True"});
    let input = |conditions| {
        in_object(&json!({"kind": "KubeletConfig", "status": {"conditions": conditions}}))
    };
    assert_eq!(
        failures(&input([&success, &failure])),
        [(Fault::KubeletConfig, "Error: odd")]
    );
    assert_eq!(input([&failure, &success]), []);
    let refused = json!({"type": "Accepted", "status": "False", "message": "Error: odd"});
    assert_eq!(input([&success, &refused]), input([&success, &failure]));
}

#[test]
fn the_prefilter_lets_every_phrase_through() {
    assert!(!may_matter(
        b"I0105 sync.go:80] reconcile the config of a node, retry"
    ));
    let counted = PHRASES.iter().filter(|(kind, _)| {
        !matches!(
            kind,
            PhraseKind::InReason(_) | PhraseKind::End | PhraseKind::Bootkube
        )
    });
    for phrase in counted.flat_map(|(_, phrases)| *phrases) {
        assert!(may_matter(format!(" {phrase} ").as_bytes()), "{phrase}");
    }
    assert!(!may_matter(
        format!("{LOG}Running: journalctl --list-boots").as_bytes()
    ));
}

#[test]
fn a_message_ends_at_its_closing_quote() {
    let reason = "could not stat file \"/etc/a b\": gone";
    let marked = format!("Marking Degraded due to: {reason:?}");
    let reported = format!("Node cp-0 is reporting: {reason:?}");
    for text in [
        format!("{LOG}{marked} try=3"),
        format!("{LOG}{marked:?} pod=\"a/b\""),
        format!("{LOG}\"Unhandled Error\" err={reason:?} logger=\"UnhandledError\""),
        format!("{{\"level\":\"error\",\"msg\":{marked:?},\"caller\":\"writer.go:9\"}}"),
        format!("time=\"2026-03-02T10:00:00Z\" level=error msg={reported:?} file=a.go"),
        format!("We see {reported} since Monday."),
        format!("We see {} since Monday.", reported.replace('\\', "")),
        format!("It loops on `{reason}`, and a reboot does not help."),
        format!(
            "message: '{}'\nThen I left.",
            reported.replace(" file", "\n  file")
        ),
        format!("Last Transition Time: x\n  Message: {reported}\n  Reason: one"),
        format!("Mar 02 10:00:00 cp-0 machine-config-daemon[7]: {reason}"),
    ] {
        let found = in_text(&text);
        assert_eq!(failures(&found), [(Fault::MissingFile, reason)], "{text}");
    }
}

#[test]
fn a_structured_log_keeps_its_error_and_no_other_field() {
    for text in [
        format!("{LOG}\"Failed to update OS\" user=\"a\" err=\"no space left on device\" try=3"),
        r#"{"ts":1,"msg":"Failed to update OS","user":"a","error":"no space left on device","try":3}"#.into(),
    ] {
        let expected = "Failed to update OS: no space left on device";
        assert_eq!(failures(&in_text(&text)), [(Fault::DiskFull, expected)]);
    }
}

#[test]
fn a_nodes_name_has_nothing_around_it() {
    let manages = "Starting to manage node: cp-0";
    for start in [
        format!("{LOG}{manages:?}\n"),
        format!("{LOG}{manages:?} pod=\"a/b\"\n"),
        format!(
            "{{\"log\":{:?},\"stream\":\"stderr\"}}\n",
            format!("{LOG}{manages:?}\n")
        ),
        "Mar 02 10:00:00 cp-0 machine-config-daemon[7]: ".into(),
    ] {
        let found = in_text(&format!("{start}{LOG}Marking Degraded due to: odd"));
        assert_eq!(found[0].node.as_deref(), Some("cp-0"), "{start}");
    }
}

#[test]
fn only_a_rendered_config_is_a_missing_config() {
    let group = "machineconfiguration.openshift.io";
    let controller_config = format!("controllerconfig.{group} \"machine-config-controller\"");
    for object in [
        controller_config.clone(),
        format!("machineconfigpool.{group} \"infra\""),
        format!("machineconfig.{group} \"99-master-site\""),
        format!("machineosbuilds.{group} \"{A}\""),
        format!("configmaps \"mc-{A}\""),
        "node \"cp-0\"".into(),
    ] {
        let text = format!("{object} not found");
        let fault = Fault::MissingObject;
        let logged = format!("{LOG}Marking Degraded due to: {text:?}");
        assert_eq!(messages(&logged), [Message::Failed { fault, text }]);
    }
    let found = in_text(&format!(
        "{LOG}Failed to render configuration for pool master: {controller_config} not found\n{LOG}Generated machineconfig {A}"
    ));
    assert_eq!(
        (failures(&found)[0].0, found[0].outdated),
        (Fault::MissingObject, true)
    );
}

/// The failures that remain after these lines of bootkube's journal, each logged at its minute.
fn bootkube(lines: &[(u32, &str)]) -> Vec<(Fault, String)> {
    let line = |(minute, line): &(u32, &str)| {
        format!("Mar 02 10:{minute:02}:00 boot bootkube.sh[9]: {line}\n")
    };
    let mut found = in_text(&lines.iter().map(line).collect::<String>());
    found.retain(|found| !found.outdated);
    let owned = |(fault, text): (Fault, &str)| (fault, text.to_owned());
    failures(&found).into_iter().map(owned).collect()
}

#[test]
fn a_manifest_fails_once_it_has_waited_too_long() {
    let round = |number: u32| format!("[#{number}] failed to create some manifests:");
    let lacks = |group: &str| {
        format!(
            "\"a.yaml\": unable to get REST mapping for \"a.yaml\": no matches for kind \"A\" in version \"{group}/v1\""
        )
    };
    for (group, number, fault) in [
        ("example.com", 40, Fault::ManifestPending),
        ("example.com", 2000, Fault::Manifest),
        ("config.openshift.io", 2000, Fault::ManifestPending),
        ("config.openshift.io", 4000, Fault::Manifest),
    ] {
        let line = lacks(group);
        assert_eq!(
            bootkube(&[(0, &round(number)), (0, &line)]),
            [(fault, line)]
        );
    }
    let line = lacks("example.com");
    assert_eq!(
        bootkube(&[(0, &line), (1, &line)])[0].0,
        Fault::ManifestPending
    );
    assert_eq!(bootkube(&[(0, &line), (9, &line)])[0].0, Fault::Manifest);
    for end in [
        "Created \"a.yaml\" as.v1.example.com/a -n",
        "Skipped \"a.yaml\" as.v1.example.com/a -n  as it already exists",
        "bootkube.service complete",
    ] {
        assert_eq!(bootkube(&[(0, &round(4000)), (0, &line), (0, end)]), []);
    }
    let unlisted = [
        (0, &*round(4000)),
        (0, &line),
        (0, &round(4001)),
        (0, &round(4002)),
    ];
    assert_eq!(bootkube(&unlisted), []);
}

#[test]
fn a_refused_manifest_fails_at_once_and_is_not_quoted() {
    let invalid = "secrets.v1./A -n b: Secret \"A\" is invalid: metadata.name";
    assert_eq!(
        bootkube(&[(0, &format!("Failed to create \"a.yml\" {invalid}"))]),
        [(
            Fault::Manifest,
            format!("\"a.yml\": failed to create {invalid}")
        )]
    );
    let undecoded = "\"a.json\": unable to decode asset \"a.json\": Object 'Kind' is missing";
    assert_eq!(
        bootkube(&[(0, &format!("{undecoded} in '{{\"word\":\"hunter2\"}}'"))]),
        [(Fault::Manifest, undecoded.to_owned())]
    );
}

proptest::proptest! {
    #![proptest_config(testing::seeded(500))]

    #[test]
    fn any_quotes_leave_a_message_within_its_text(
        text in r#"("|\\|`|\n| |é|: |err=|Node a is reporting:|Marking Degraded due to:|failed to update OS|msg=|level=|a\.yaml": failed to|Starting to manage node:){0,24}"#
    ) {
        for (_, words) in failures(&in_text(&text)) {
            proptest::prop_assert!(words.matches('é').count() <= text.matches('é').count());
        }
    }
}
