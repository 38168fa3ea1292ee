use serde_json::json;

use super::*;
use mco::data_url;

const A: &str = "REDACTED-aaaaaa-000000000000000a";
const B: &str = "REDACTED-aaaaaa-000000000000000b";

fn config(sources: &[(&str, String)]) -> Value {
    let file =
        |(path, source): &(&str, String)| json!({"path": path, "contents": {"source": source}});
    json!({"spec": {"config": {"storage": {"files": sources.iter().map(file).collect::<Value>()}}}})
}

fn plain(text: &str) -> String {
    format!("data:,{}", data_url::escape(text.as_bytes()))
}

fn packed(text: &str) -> String {
    let bytes = data_url::deflate(text.as_bytes());
    format!("data:;base64,{}", data_url::to_base64(&bytes))
}

fn auths(entries: &[(&str, &str)]) -> String {
    let entry = |(registry, auth): &(&str, &str)| format!(r#""{registry}":{{"auth":"{auth}"}}"#);
    format!(r#"{{"auths":{{{}}}}}"#, entries.iter().map(entry).join(","))
}

fn fills(filler: &Filler, redacted: &Value, clear: &Value) -> Result<(), Unfilled> {
    filler.fill(redacted, |filled| filled == clear).map(drop)
}

#[test]
fn twins_resolve_a_marker_in_another_text_and_encoding() {
    let ours = |secret: &str| config(&[("/a", packed(&format!("key {secret}\nmore\n")))]);
    let theirs = |secret: &str| config(&[("/b", plain(&format!("{secret}!")))]);
    let mut filler = Filler::default();
    assert_eq!(
        fills(&filler, &ours(A), &ours("s3")),
        Err(vec!["/a".into()])
    );
    filler.add_twins(&theirs(A), &theirs("s3"));
    assert_eq!(fills(&filler, &ours(A), &ours("s3")), Ok(()));
    assert_eq!(unfillable(&ours(A), &[&theirs(A)]), [""; 0]);
    assert_eq!(unfillable(&ours(A), &[&theirs(B)]), ["/a"]);
}

#[test]
fn text_around_a_marker_gives_a_guess() {
    let pull = |entries: &[(&str, &str)]| config(&[("/pull", plain(&auths(entries)))]);
    let redacted = pull(&[("a.example", A), ("b.example", B)]);
    let clear = pull(&[("a.example", "one"), ("b.example", "two")]);
    let more = pull(&[
        ("0.example", "x"),
        ("a.example", "one"),
        ("b.example", "two"),
    ]);
    assert_eq!(
        fills(&Filler::guessing_from([&more]), &redacted, &clear),
        Ok(())
    );

    let proxy =
        |password: &str| config(&[("/env", plain(&format!("P=http://me:{password}@proxy\n")))]);
    let object = json!({"spec": {"httpProxy": "http://me:p4ss@proxy"}});
    assert_eq!(
        fills(&Filler::guessing_from([&object]), &proxy(A), &proxy("p4ss")),
        Ok(())
    );
}

#[test]
fn the_checksum_picks_among_guesses_and_refuses_them_all() {
    let both = |a: &str, b: &str| config(&[("/a", plain(a)), ("/b", plain(b))]);
    let filler = Filler::guessing_from(&[both("1", "2"), both("3", "4")]);
    assert_eq!(fills(&filler, &both(A, B), &both("3", "2")), Ok(()));
    assert_eq!(
        fills(&filler, &both(A, B), &both("3", "5")),
        Err(vec!["/a".into(), "/b".into()])
    );
}

#[test]
fn a_string_that_redaction_encoded_again_needs_an_exact_copy() {
    let redacted = config(&[("/a", format!("data:;was={B},x={A}"))]);
    let clear = config(&[("/a", "data:,x=%73".into())]);
    assert_eq!(
        fills(&Filler::guessing_from([&clear]), &redacted, &clear),
        Ok(())
    );
    assert_eq!(
        unfillable(&redacted, &[&config(&[("/a", plain(A))])]),
        ["/a"]
    );
    assert_eq!(unfillable(&redacted, &[&redacted]), [""; 0]);
}

#[test]
fn a_marker_is_found_inside_inner_encodings() {
    let nested = |text: &str| config(&[("/a", packed(&format!("source: {}\n", packed(text))))]);
    assert!(is_redacted(&nested(A)) && !is_redacted(&nested("clear")));
}

#[test]
fn without_a_checksum_a_guess_must_be_consistent() {
    let secret = |auth: &str| {
        let data = data_url::to_base64(auths(&[("a.example", auth)]).as_bytes());
        json!({"kind": "Secret", "data": {".dockerconfigjson": data}})
    };
    let file = |text: &str| config(&[("/pull", plain(text))]);
    let (redacted, theirs) = (secret(A), secret("theirs"));
    let mut filler = Filler::default();
    let (filled, guessed) = filler
        .fill_unchecked(&redacted, Some(&theirs), &[])
        .unwrap();
    assert_eq!((&filled, guessed.len()), (&theirs, 1));
    // A checksum could have judged it.
    assert!(
        filler
            .fill_unchecked(&redacted, Some(&theirs), &[&file(A)])
            .is_err()
    );
    // Their secret has another marker.
    filler.add_twins(&file(B), &file("theirs"));
    assert!(
        filler
            .fill_unchecked(&redacted, Some(&theirs), &[])
            .is_err()
    );
    filler.add_twins(&file(A), &file("ours"));
    assert_eq!(
        filler.fill_unchecked(&redacted, Some(&theirs), &[&file(A)]),
        Ok((secret("ours"), Vec::new()))
    );
}
