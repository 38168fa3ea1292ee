use serde_json::{Value, json};

use super::{ParseErrorKind, Stream, as_oc_reads, first_as_yaml};

/// `tests/e2e/spellings.py` records them from the real `oc`.
const ANSWERS: &str = include_str!("../../../../../testdata/spellings.jsonl");

/// The objects that `oc label --local` prints. It fails at a document that is not an object with a kind.
fn objects(text: &str) -> Option<Vec<Value>> {
    let documents = as_oc_reads(text.as_bytes()).ok()?;
    let is_object = |it: &Value| it["kind"].is_string();
    documents.iter().all(is_object).then_some(documents)
}

#[test]
fn reads_each_spelling_as_oc_did() {
    let answers: Vec<Value> = crate::document::parse(ANSWERS).unwrap();
    let (undecided, answers): (Vec<Value>, Vec<Value>) = answers.into_iter().partition(|answer| {
        let refusal = Stream::of(answer["text"].as_str().unwrap()).refusal;
        refusal.is_some_and(|refusal| refusal.cause == ParseErrorKind::OurLimit)
    });
    let wrong: Vec<String> = answers
        .iter()
        .map(|answer| (answer, json!(objects(answer["text"].as_str().unwrap()))))
        .filter(|(answer, ours)| answer["objects"] != *ours)
        .map(|(answer, ours)| format!("{answer}\n  but we read {ours}"))
        .collect();
    assert!(answers.len() > 750 && undecided.len() < 10);
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_refusal_has_the_files_line_and_none_of_its_text() {
    for (text, cause, line) in [
        (
            "a: hunter2\n---\nb: '1'\n\t\nc: 2\n",
            ParseErrorKind::Tab,
            4,
        ),
        ("a: 1\n\t# hunter2\n", ParseErrorKind::Tab, 2),
        (
            "a: 1\r\nb: hunter2\x1b\r\n",
            ParseErrorKind::ControlCharacter,
            2,
        ),
        ("a: 1\n--- hunter2\n", ParseErrorKind::Separator, 2),
        ("---\n---\na: *hunter2\n", ParseErrorKind::Yaml, 3),
        ("a: !!int hunter2\n", ParseErrorKind::Yaml, 1),
        ("a: 1\n[hunter2]: 2\n", ParseErrorKind::Yaml, 2),
        ("{\"a\":\n\"hunter2\" \"b\"}", ParseErrorKind::Json, 2),
        ("a: [!hunter2, b]\n", ParseErrorKind::OurLimit, 1),
    ] {
        let refusal = Stream::of(text).refusal.unwrap();
        assert_eq!((refusal.cause, refusal.line), (cause, line), "{text:?}");
        assert!(!refusal.to_string().contains("hunter2"), "{refusal}");
    }
}

#[test]
fn depth_and_aliases_have_limits() {
    let nested = |inner: &str| format!("{}{inner}{}", "[".repeat(60), "]".repeat(60));
    let wide = format!("a: &a [{}]\n", "1,".repeat(5000));
    for text in [
        format!("a: {}", "[".repeat(100_000)),
        "{\"a\":".repeat(100_000),
        format!("a: &a {}\nb: {}\n", nested("1"), nested("*a")),
        format!("{wide}b: [{}]\n", "*a,".repeat(30)),
        format!("a: &a {}\nb: [{}]", "x".repeat(1 << 20), "*a,".repeat(999)),
    ] {
        let refusal = Stream::of(&text).refusal.unwrap();
        assert_eq!(refusal.cause, ParseErrorKind::OurLimit, "{refusal}");
    }
}

#[test]
fn only_the_splitter_ends_the_last_line() {
    let text = "a: |\n  b";
    assert_eq!(Stream::of(text).documents, [json!({"a": "b\n"})]);
    assert_eq!(first_as_yaml(text), Ok(json!({"a": "b"})));
    assert_eq!(first_as_yaml("a: |\n  b\n "), Ok(json!({"a": "b\n"})));
    assert_eq!(
        first_as_yaml("a: \"\\").unwrap_err().cause,
        ParseErrorKind::Yaml
    );
}
