use proptest::prelude::*;
use serde_json::json;

use super::command::Coverage;
use super::*;
use crate::messages::{Fault, Message};
use common::json::Json;
use mco::api::Resource;

const A: &str = "rendered-master-0123456789abcdef0123456789abcdef";
const B: &str = "rendered-master-fedcba9876543210fedcba9876543210";
const W: &str = "rendered-worker-00112233445566778899aabbccddeeff";
const COMMIT: &str = "1b7e0c44a9d35f6e8c2b1a0d9e8f7c6b5a4d3e2f";
const MCO: &str = "machineconfiguration.openshift.io";

fn pools() -> String {
    format!(
        "NAME     CONFIG   UPDATED   UPDATING   DEGRADED   MACHINECOUNT   READYMACHINECOUNT   UPDATEDMACHINECOUNT   DEGRADEDMACHINECOUNT   AGE
master            False     True       True       3              0                   0                     3                      2h5m
worker   {W}   True      False      False      2              2                   2                     0                      2h5m
"
    )
}

fn configs() -> String {
    format!(
        "NAME        GENERATEDBYCONTROLLER   IGNITIONVERSION   AGE
00-master   {COMMIT}   3.4.0   2h
99-master-kargs                   2h5m
chrony              3.2.0   2h5m
{B}   {COMMIT}   3.4.0   119m
{W}   {COMMIT}   3.4.0   119m
"
    )
}

fn described_node(state: &str) -> String {
    format!(
        "Name:               cp-0
Roles:              control-plane,master
Labels:             kubernetes.io/os=linux
Annotations:        {MCO}/currentConfig: {A}
                    {MCO}/desiredConfig: {A}
                    {MCO}/reason:
                      machineconfig.{MCO} \"{A}\" not found
                    {MCO}/state: {state}
Unschedulable:      false
"
    )
}

fn described_pool() -> String {
    format!(
        "Name:         master
Namespace:
API Version:  {MCO}/v1
Kind:         MachineConfigPool
Metadata:
  Creation Timestamp:  2026-03-02T10:00:00Z
Spec:
  Configuration:
    Name:  {B}
    Source:
      API Version:  {MCO}/v1
      Kind:         MachineConfig
      Name:         00-master
Status:
  Conditions:
    Last Transition Time:  2026-03-02T10:01:00Z
    Message:
    Reason:
    Status:                False
    Type:                  RenderDegraded
    Last Transition Time:  2026-03-02T10:02:00Z
    Message:               Node cp-1 is reporting: \"could not stat file \\\"/etc/a\\\"\"
    Reason:                1 nodes are reporting degraded status on sync
    Status:                True
    Type:                  NodeDegraded
  Configuration:
  Degraded Machine Count:     1
  Machine Count:              3
"
    )
}

fn everything() -> String {
    let node = described_node("Degraded");
    format!(
        "$ oc get mcp\n{}$ oc get mc\n{}$ oc describe node cp-0\n{node}",
        pools(),
        configs()
    )
}

fn names(listing: &Listing) -> Vec<&str> {
    listing
        .configs
        .iter()
        .map(|config| config.name.as_str())
        .collect()
}

fn annotation<'a>(node: &'a Value, key: &str) -> &'a str {
    node["metadata"]["annotations"][format!("{MCO}/{key}")].text("")
}

#[test]
fn pools_are_read_with_or_without_header_and_alignment() {
    let objects = read(&pools()).objects;
    assert_eq!(objects[0]["status"]["configuration"], json!({"name": ""}));
    assert_eq!(objects[0]["status"]["degradedMachineCount"], 3);
    assert_eq!(
        objects[0]["metadata"],
        json!({"name": "master", "age": 7500})
    );
    assert_eq!(objects[1].text("status.configuration.name"), W);
    let table = pools();
    let rows = table.split_once('\n').unwrap().1;
    let on_one_line = Vec::from_iter(table.split_whitespace()).join(" ");
    for text in [
        rows,
        &on_one_line,
        &table.replace("True       3", "True\n  3"),
        &format!("{table:?}"),
    ] {
        assert_eq!(read(text).objects, objects, "{text}");
    }
}

#[test]
fn a_column_that_is_not_shown_is_not_empty() {
    let objects =
        read("NAME   UPDATED   UPDATING   DEGRADED\nmaster   False   True   True\n").objects;
    assert_eq!(objects[0].list("status.conditions").len(), 3);
    assert_eq!(objects[0]["status"].get("configuration"), None);
}

#[test]
fn other_operators_are_no_pools() {
    let paste = read(
        "NAME   VERSION   AVAILABLE   PROGRESSING   DEGRADED   SINCE   MESSAGE
console                    False   True    True    5m   route not admitted
etcd             4.18.2    True    False   False   2h
machine-config   4.18.2    True    False   True    2h   Failed to resync 4.18.2 because: the sky fell
",
    );
    assert_eq!(paste.objects.len(), 1);
    let expected = (
        Fault::Operator,
        "Failed to resync 4.18.2 because: the sky fell",
    );
    assert_eq!(paste.messages[0].failure(), Some(expected));
}

#[test]
fn nodes_are_read_from_usual_and_custom_columns() {
    let paste = read(&format!(
        "cp-0   NotReady,SchedulingDisabled   control-plane,master   3d4h   v1.31.2   192.0.2.4   <none>

NAME   DESIRED   CURRENT   STATE
cp-0   {B}   {A}   Working
"
    ));
    let [node] = paste.objects.as_slice() else {
        panic!("{paste:?}")
    };
    assert_eq!(
        ["currentConfig", "desiredConfig", "state"].map(|key| annotation(node, key)),
        [A, B, "Working"]
    );
    assert_eq!(node["spec"]["unschedulable"], true);
    assert_eq!(
        node["metadata"]["labels"]["node-role.kubernetes.io/master"],
        ""
    );
    assert_eq!(paste.listings, []);
}

#[test]
fn a_listing_has_names_and_ages() {
    let listing = read(&configs()).listings.remove(0);
    assert_eq!(
        names(&listing),
        ["00-master", "99-master-kargs", "chrony", B, W]
    );
    assert_eq!(listing.configs[3].age, Some(119 * 60));
    let wrapped = configs().replace(COMMIT, &format!("{}\n{}", &COMMIT[..20], &COMMIT[20..]));
    assert_eq!(read(&wrapped).listings, [listing]);
}

#[test]
fn a_listing_covers_only_what_it_shows() {
    let (whole, row) = (configs(), format!("{B}   {COMMIT}   3.4.0   119m\n"));
    let cut = whole.split(W).next().unwrap();
    for (text, covers) in [
        (whole.clone(), true),
        (
            format!("[core@host ~]$ ./oc get machineconfigs -o wide\n{cut}"),
            true,
        ),
        (
            format!(
                "$ oc get mc -o name\nmachineconfig.{MCO}/00-master\nmachineconfig.{MCO}/{B}\n"
            ),
            true,
        ),
        (
            format!("% oc get mc | grep rendered-master | awk '{{print $1}}'\n{B}\n"),
            true,
        ),
        (
            format!("$ oc get mc | grep worker\n{W}   {COMMIT}   3.4.0   119m\n"),
            false,
        ),
        (format!("$ oc get mc | grep -v 0123\n{whole}"), false),
        (format!("$ oc get mc | tail -1\n{row}"), false),
        (format!("$ oc get mc {B}\n{row}"), false),
        (format!("$ oc get mc\n{row}"), false),
        (
            format!(
                "$ oc get mc\n{}",
                whole.replace("chrony ", "[...]\nchrony ")
            ),
            false,
        ),
        (cut.to_owned(), false),
        (row.clone(), false),
    ] {
        let listings = read(&text).listings;
        assert_eq!(
            Vec::from_iter(listings.iter().map(|listing| listing.covers(A))),
            [covers],
            "{text}"
        );
    }
}

#[test]
fn a_name_in_other_text_is_no_listing() {
    for text in [
        format!("it says that\n{A}\nis gone"),
        format!("$ oc delete mc {A}\nmachineconfig.{MCO}/{A} deleted\n"),
        format!("$ oc get mc\nshows no such thing as, say, this one:\n{A}\n"),
        described_pool(),
        pools(),
    ] {
        assert_eq!(read(&text).listings, [], "{text}");
    }
}

#[test]
fn a_described_node_owns_its_reason() {
    let paste = read(&described_node("Degraded"));
    assert_eq!(annotation(&paste.objects[0], "currentConfig"), A);
    let [found] = paste.messages.as_slice() else {
        panic!("{paste:?}")
    };
    assert_eq!(
        (&found.message, found.node.as_deref()),
        (&Message::NotFound(A.into()), Some("cp-0"))
    );
    assert_eq!(read(&described_node("Done")).messages, []);
}

#[test]
fn a_described_pool_is_read_with_or_without_indentation() {
    let paste = read(&described_pool());
    let pool = &paste.objects[0];
    assert_eq!(
        [pool.text("spec.configuration.name"), pool.name()],
        [B, "master"]
    );
    assert_eq!(pool["status"]["configuration"], json!({"name": ""}));
    assert_eq!(pool["status"]["machineCount"], 3);
    let [found] = paste.messages.as_slice() else {
        panic!("{paste:?}")
    };
    assert_eq!(
        found.failure(),
        Some((Fault::MissingFile, "could not stat file \"/etc/a\""))
    );
    assert_eq!(
        (found.node.as_deref(), found.time),
        (Some("cp-1"), "2026-03-02T10:02:00Z".parse().ok())
    );
    let flat: String = described_pool()
        .lines()
        .map(|line| format!("{}\n", line.trim()))
        .collect();
    assert_eq!(read(&flat), paste);
}

#[test]
fn a_fragment_of_yaml_is_named_by_its_command() {
    let paste = read(
        "$ oc get mcp infra -o yaml
...
  - lastTransitionTime: \"2026-03-02T10:02:00Z\"
    message: 'Failed to render configuration for pool infra: parsing Ignition config
      failed: unknown version'
    reason: \"\"
    status: \"True\"
    type: RenderDegraded
  configuration:
...
",
    );
    assert_eq!(paste.objects[0].name(), "infra");
    assert_eq!(paste.objects[0]["status"].get("configuration"), None);
    assert!(
        paste.messages[0]
            .failure()
            .unwrap()
            .1
            .ends_with("config failed: unknown version")
    );
}

#[test]
fn fragments_of_two_objects_are_told_apart() {
    let pool = described_pool();
    let from_its_sources = &pool[pool.rfind("      Kind:").unwrap()..];
    let node = format!("    {MCO}/state: Degraded\n");
    for text in [
        format!("{from_its_sources}{node}"),
        format!("{node}\nand the pool says\n{from_its_sources}"),
    ] {
        let found = read(&text).messages;
        let mut faults: Vec<_> = found
            .iter()
            .filter_map(|found| Some(found.failure()?.0))
            .collect();
        faults.retain(|fault| !fault.is_symptom());
        faults.sort();
        assert_eq!(faults, [Fault::MissingFile, Fault::Unknown], "{text}");
    }
}

#[test]
fn grepped_annotations_are_a_node_each() {
    let node = |state| format!("    {MCO}/currentConfig: {A}\n    {MCO}/state: {state}\n");
    let nodes = read(&format!("{}{}", node("Done"), node("Degraded"))).objects;
    assert_eq!(
        Vec::from_iter(nodes.iter().map(|node| annotation(node, "state"))),
        ["Done", "Degraded"]
    );
}

#[test]
fn a_healthy_pool_outdates_only_what_comes_before_it() {
    let complaint = format!("unexpected on-disk state validating against {W}\n\n");
    let is_outdated = |text: String| {
        let found = read(&text).messages;
        found
            .iter()
            .find(|found| found.failure().is_some())
            .unwrap()
            .outdated
    };
    assert!(is_outdated(format!("{complaint}{}", pools())));
    let later = format!("{}\n{complaint}", pools());
    assert!(!is_outdated(later.clone()));
    assert!(!read(&later).objects.iter().any(is_healthy_pool));
}

#[test]
fn mail_and_web_formatting_change_nothing() {
    let text = everything();
    let expected = read(&text);
    assert_eq!(
        (
            expected.objects.len(),
            expected.listings.len(),
            expected.messages.len()
        ),
        (3, 1, 2)
    );
    let each_line = |change: &dyn Fn(&str) -> String| text.lines().map(change).collect::<String>();
    for mangled in [
        each_line(&|line| format!("> > {line}\r\n")),
        each_line(&|line| format!("\u{1b}[1;31m{line}\u{1b}[0m\n")),
        each_line(&|line| format!("^[[36m{line}^[[0m\n")),
        each_line(&|line| {
            format!(
                "{}<br>\n",
                line.replace(' ', "&nbsp;").replace('"', "&amp;quot;")
            )
        }),
        text.replace(' ', "\u{a0}").replace('-', "\u{2011}"),
        text.replacen('"', "“", 1).replace('"', "”"),
        format!("```{}```", text.trim_end()),
        format!("It failed:\n```console\n{text}```\nAny idea?\n"),
    ] {
        assert_eq!(read(&mangled), expected, "{mangled}");
    }
}

#[test]
fn a_long_log_hides_nothing() {
    let noise =
        "I0302 10:00:01.000000 1 run.go:18] Running: journalctl --list-boots\n".repeat(20_000);
    assert_eq!(
        read(&format!("{noise}{}{noise}", everything())),
        read(&everything())
    );
    for length in [PasteReader::PIECE - 30, 5 * PasteReader::PIECE - 30] {
        let line = format!(
            "{} missing MachineConfig {A} {}",
            "x".repeat(length),
            "x".repeat(length)
        );
        assert_eq!(read(&line).messages[0].message, Message::NotFound(A.into()));
    }
}

#[test]
fn the_excerpts_of_the_first_bundles_are_read() {
    let paste = read(&format!("missing MachineConfig {A}\n{B} 3.0.0 exists\n"));
    assert_eq!(paste.messages[0].message, Message::NotFound(A.into()));
    assert_eq!(
        (names(&paste.listings[0]), &paste.listings[0].coverage),
        (vec![B], &Coverage::Part)
    );
}

proptest! {
    #![proptest_config(testing::seeded(150))]

    #[test]
    fn any_cuts_of_a_paste_are_read_and_kept(cuts in prop::collection::vec((0..4000usize, 0..400usize, "[\n \"é:.]?"), 1..8)) {
        let whole = format!("{}{}", everything(), described_pool());
        let mut text = String::new();
        for (start, length, glue) in cuts {
            let start = start % whole.len();
            text += &whole[start..whole.len().min(start + length)];
            text += &glue;
        }
        let paste = read(&text);
        prop_assert_eq!(read(&paste.to_text()), paste);
    }
}
