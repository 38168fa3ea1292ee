//! Files that are not read as manifests.

use std::path::Path;

use regex::regex;

use super::{NotJudged, Reach, Why, held, text};
use crate::document;
use crate::mco::data_url;
use crate::mco::release::Release;

/// Whether a folder of this name belongs to version control, CI or an editor.
pub fn is_tool_folder(name: &str) -> bool {
    [".git", ".github", ".hg", ".idea", ".svn", ".vscode"].contains(&name)
}

/// What a file can reach if some other tool makes use of it. The answer is never `Judged`.
pub fn file(path: &Path, bytes: &[u8], release: Release) -> Reach {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let name = name.to_ascii_lowercase();
    let anywhere = |why, reason| Reach::NotJudged(NotJudged::anywhere(why, reason));
    if is_for_people_or_tools(&name) {
        return Reach::Unrelated;
    }
    if text::is_archive(bytes) || data_url::is_gzip(bytes) || name.ends_with(".tar") {
        return anywhere(Why::Holds, "is an archive");
    }
    if regex!(r"\A(kustomization|chart|helmfile)(\.ya?ml)?\z").is_match(&name) {
        return anywhere(
            Why::Points,
            "is the main file of a kustomization or a Helm chart",
        );
    }
    let text = document::decode(bytes);
    if let Some(objects) = text::objects(&text) {
        let found = objects.iter().filter_map(|it| held::one(it, release));
        return found.reduce(NotJudged::and).into();
    }
    match text::search(bytes, true, release) {
        Some(found) => Reach::NotJudged(found),
        None if name.ends_with(".txt") && !text.contains("apiVersion") => Reach::Unrelated,
        None => anywhere(
            Why::Unlisted,
            "is not a manifest, and some other tool may make one from it",
        ),
    }
}

/// Documents, pictures, and the settings of a repository. `name` is in lower case.
fn is_for_people_or_tools(name: &str) -> bool {
    regex!(
        r"(?x)
        \A(readme|licen[cs]e(-[a-z0-9]+)?|copying|notice|authors|changelog|contributing|maintainers|codeowners|owners(_aliases)?)(\.txt)?\z
        | \.(md|markdown|adoc|rst|png|jpe?g|gif|svg|pdf)\z
        | \A\.(git(ignore|attributes|keep)|keep|editorconfig|ds_store|[a-z]+ignore)\z
        | \A\.?(yamllint|pre-commit-config|gitlab-ci|markdownlint|kube-linter|renovate|prettierrc)(\.ya?ml|\.json)?\z"
    )
    .is_match(name)
}
