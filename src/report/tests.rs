//! The formats, on a diagnosis that is built by hand. `INSTA_UPDATE=always cargo test` renews the snapshots.

use proptest::prelude::*;
use serde_json::{Value, json};

use super::formats::text;
use super::outline::{Block, Outline, Section, Tone};
use super::phrase::Phrase;
use super::*;
use crate::diagnosis::*;
use crate::diff::{self, Trust};
use mco::kind::Kind;

const HERE_DOCUMENT: &str = "oc apply -f - <<'EOF'\nkind: KubeletConfig\nspec:\n  note: a line that is so long that it does not fit into the eighty columns of a terminal\n\tEOF\nEOF";

fn changes(a: &str, b: &str) -> Vec<Change> {
    let [a, b] = [a, b].map(|text| {
        let source = format!("data:,{}", mco::data_url::escape(text.as_bytes()));
        let file = json!({"path": "/etc/kubelet.conf", "contents": {"source": source}});
        json!({"config": {"storage": {"files": [file]}}})
    });
    diff::compare(&a, &b, Trust::Verified, Mode::Install.labels()).changes
}

fn drifted() -> Diagnosis {
    let repair = |way, command: &str| Repair {
        way,
        verified: way == Way::Converge,
        effect: Effect::Reboot,
        summary: format!("How to {way}."),
        commands: vec![command.into()],
    };
    let mut pool = Pool::new("master", Mode::Install);
    pool.verdict = Verdict::Drift;
    pool.bootstrap = Rendered::absent(Some("rendered-master-1"));
    pool.changes = changes("maxPods: 250\n", "maxPods: 500\n");
    pool.causes = vec![Cause {
        object: ObjectRef::new(Kind::NODE_CONFIG, "cluster"),
        about: "the cluster's node settings",
        standing: CauseKind::Differs,
        values: [Some("250".into()), Some("500".into())],
        field: Some("spec.maxPods".into()),
        confidence: Confidence::Proven,
        summary: "NO_PROXY, *stars*, <tags> and @names stay text.".into(),
        through: Vec::new(),
        explains: vec!["file:/etc/kubelet.conf".into()],
        remedy: Remedy {
            next_install: "Add it to `manifests/`.".into(),
            this_cluster: "Take it back.".into(),
        },
    }];
    pool.repairs = vec![
        repair(Way::Converge, HERE_DOCUMENT),
        repair(Way::Restore, "oc create -f a.yaml"),
    ];
    Diagnosis {
        status: Default::default(),
        schema: Diagnosis::SCHEMA,
        cluster: Cluster {
            name: Some("demo".into()),
            id: None,
            version: Some("4.20.3".into()),
            platform: Some("AWS".into()),
        },
        verdict: Verdict::Drift,
        summary: "3 nodes wait.".into(),
        signature: "drift: a kind of failure".into(),
        pools: vec![pool],
        findings: vec![
            Finding::new(
                Severity::Warning,
                "manifests",
                "a, b",
                "It is 100% wrong.\n::error::",
                "Fix it.",
            )
            .with_commands(vec![Command::new("List the configs", "oc get mc")])
            .with_file(Some("./ocp/a:b.yaml".into())),
        ],
        missing: vec![Missing {
            what: "Bootstrap's config".into(),
            how: "Run `bootdrift gather`.".into(),
        }],
        checks: Vec::new(),
        inputs: Vec::new(),
    }
}

fn report(diagnosis: &Diagnosis, format: Format) -> String {
    text::plain(&render(diagnosis, format).unwrap())
}

#[test]
fn text() {
    insta::assert_snapshot!(report(&drifted(), Format::Text));
}

#[test]
fn markdown() {
    insta::assert_snapshot!(report(&drifted(), Format::Markdown));
}

#[test]
fn commands_are_not_wrapped_or_escaped() {
    for format in [Format::Text, Format::Markdown] {
        assert!(report(&drifted(), format).contains(&format!("\n{HERE_DOCUMENT}\n")));
    }
}

#[test]
fn an_error_is_never_headed_clean() {
    let mut diagnosis = drifted();
    diagnosis.verdict = Verdict::Clean;
    diagnosis.pools.clear();
    diagnosis.findings[0].severity = Severity::Error;
    let headline = text::plain(&headline(&diagnosis));
    assert!(
        headline.contains("\nERROR: a, b: It is 100% wrong.") && headline.contains("\noc get mc\n")
    );
}

#[test]
fn findings_are_annotated_on_their_files() {
    let github = report(&drifted(), Format::Github);
    let lines: Vec<_> = github.lines().collect();
    assert_eq!(
        lines[0],
        r"::warning file=ocp/a%3Ab.yaml,line=1,title=a%2C b (manifests)::It is 100%25 wrong.\n::error::%0AFix it.%0Aoc get mc"
    );
    assert!(
        lines.len() == 2 && lines[1].starts_with("::error title=bootdrift%3A drift::Cluster demo")
    );

    let gitlab: Value = serde_json::from_str(&report(&drifted(), Format::Gitlab)).unwrap();
    let place = json!({"path": "ocp/a:b.yaml", "lines": {"begin": 1}});
    assert_eq!(
        (&gitlab[0]["location"], &gitlab[0]["severity"]),
        (&place, &json!("minor"))
    );
    assert_eq!(gitlab[1]["severity"], "blocker");
}

proptest! {
    #![proptest_config(testing::seeded(200))]

    #[test]
    fn any_text_fits_80_columns(texts in proptest::array::uniform4("([a-z/宽`\t]{1,12}| |[a-z]{90}){0,20}")) {
        let [a, b, c, d] = &texts;
        let row = || vec![Phrase::name(a), b.into(), c.into()];
        let lines = changes(a, b).pop().map_or(Vec::new(), |change| change.lines);
        let section = Section::new(a)
            .subject(b)
            .aside(c)
            .with(Block::paragraph(d))
            .with(Block::list(&texts))
            .with(Block::facts([(a, b), (c, d)]))
            .with(Block::table(&["a", "b", "c"], [row(), row()]))
            .with(Block::diff(["left", "right"], &lines));
        let mut outline = Outline::new(Tone::Bad, "drift", d);
        outline.cluster.name = Some(a.clone());
        outline.body = vec![section.clone(), Section::new("").with(Block::Timeline(vec![section]))];
        for line in text::plain(&text::render(&outline)).lines() {
            prop_assert!(line.chars().count() + line.matches('宽').count() <= 80, "{}", line);
        }
    }
}
