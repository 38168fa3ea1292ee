//! Extracts names from a failure's text. This happens after redaction, so only that one string needs redacting.

use super::names;

/// The word after a phrase, or the quoted string there.
pub fn after<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(phrase)?;
    let rest = rest.trim_start_matches([' ', ':']);
    let word = match rest.strip_prefix('"') {
        Some(quoted) => quoted.split('"').next()?,
        None => rest
            .split(' ')
            .next()?
            .trim_end_matches([':', ';', ',', '"', '`']),
    };
    (!word.is_empty()).then_some(word)
}

/// The file that differs from its config.
pub fn path(text: &str) -> Option<&str> {
    [
        "mismatch for file",
        "could not stat file",
        "setting. path",
        "for path",
    ]
    .iter()
    .find_map(|phrase| after(text, phrase))
    .filter(|path| path.starts_with('/'))
}

/// The unit that is not enabled as its config says.
pub fn unit(text: &str) -> Option<&str> {
    after(text, "unit ")
        .filter(|unit| unit.contains('.'))
        .or_else(|| path(text)?.rsplit('/').next())
}

/// The first pod that could not be evicted: its namespace and its name.
pub fn pod(text: &str) -> Option<(&str, &str)> {
    Some((after(text, " -n ")?, after(text, "pods/")?))
}

/// The node that a failed drain or cordon names.
pub fn drained_node(text: &str) -> Option<&str> {
    if text.contains("after 1 hour") {
        return after(text, "failed to drain node");
    }
    let (node, _) = text.strip_prefix("node ")?.split_once(": ")?;
    (!node.contains(' ')).then_some(node.trim_matches('"'))
}

/// The kernel arguments that are missing on a node.
pub fn kernel_arguments(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("kernel arguments: [")?;
    Some(rest.split_once(']')?.0)
}

/// The resource and the name in the API's `RESOURCE "NAME" not found`.
pub fn missing_object(text: &str) -> Option<(&str, &str)> {
    let (before, _) = text.rsplit_once("\" not found")?;
    let (before, name) = before.rsplit_once(" \"")?;
    let resource = before.rsplit([' ', '[']).next()?;
    let is_resource = resource.contains('.')
        || ["configmap", "secret", "node", "pod", "namespace"]
            .contains(&resource.trim_end_matches('s'));
    is_resource.then_some((resource, name))
}

/// What rpm-ostree itself said, without the command and the wrapping errors around it.
pub fn tools_error(text: &str) -> Option<&str> {
    let (_, output) = text.split_once("rpm-ostree")?;
    let (_, error) = output.split_once(" error: ")?;
    let error = error.split(": exit status").next()?;
    Some(error.trim()).filter(|error| !error.is_empty())
}

/// Whether it only reports a side effect of a failed try, or that the retries have run out.
pub fn is_left_by_a_retry(text: &str) -> bool {
    [
        "Old and new refs are equal",
        "after retries: timed out",
        "is already requested",
    ]
    .iter()
    .any(|words| text.contains(words))
}

/// The rendered configs that it names, in order.
pub fn configs(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(names::PREFIX)
        .filter_map(|(at, _)| names::leading(&text[at..]))
}

/// A parser's error without the manifest that it quotes, which may be a Secret.
pub fn without_manifest(text: &str) -> &str {
    let ends = [" in '{", ", error found in #"].map(|quoting| text.find(quoting));
    &text[..ends.into_iter().flatten().min().unwrap_or(text.len())]
}

/// A mismatch's message up to the file's path. Some releases add the file's contents.
pub fn without_contents(text: &str) -> &str {
    let Some(path) = path(text) else {
        return text
            .find("mismatch for file")
            .map_or(text, |at| &text[..at + "mismatch".len()]);
    };
    let end = text.find(path).map_or(text.len(), |at| at + path.len());
    &text[..end + usize::from(text[end..].starts_with('"'))]
}
