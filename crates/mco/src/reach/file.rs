//! Files that are not read as manifests.

use std::path::Path;

use regex::regex;

use super::answer::{Influence, NotJudged, Reach};
use super::object::{Context, as_objects, in_text};
use super::text;
use crate::data_url;
use crate::document;
use crate::release::Release;

/// Whether a file's path, from the top of a repository, shows that it is for people or for the repository's tools.
pub fn is_unrelated_path(path: &Path) -> bool {
    const TOOL_FOLDERS: [&str; 4] = [".github", ".gitlab", ".idea", ".vscode"];
    let is_tool_folder = |name| TOOL_FOLDERS.iter().any(|folder| name == *folder);
    is_for_people_or_tools(&lower_case_name(path)) || path.iter().any(is_tool_folder)
}

/// Whether a file that `oc` cannot apply is the input of some other tool, and not a broken manifest.
pub fn is_for_another_tool(path: &Path, bytes: &[u8]) -> bool {
    let text = document::decode(bytes);
    let is_template = regex!(r"\{\{|\{%").is_match(&text);
    let has_type = regex!(r#"(?m)(^|[{,]\s*"|^\s*")(apiVersion|kind)"?\s*:"#).is_match(&text);
    is_main_file(&lower_case_name(path))
        || is_template
        || !has_type
        || text.contains("kustomize.config.k8s.io/")
}

fn lower_case_name(path: &Path) -> String {
    let name = path.file_name().unwrap_or_default();
    name.to_string_lossy().to_ascii_lowercase()
}

fn is_main_file(name: &str) -> bool {
    regex!(r"\A(kustomization|chart|helmfile)(\.ya?ml)?\z").is_match(name)
}

/// What a file can reach if some other tool makes use of it. The answer is never `Judged`.
pub fn file(path: &Path, bytes: &[u8], release: Release) -> Reach {
    let name = lower_case_name(path);
    let anywhere =
        |influence, reason: &'static str| Reach::NotJudged(NotJudged::anywhere(influence, reason));
    if is_for_people_or_tools(&name) {
        return Reach::Unrelated;
    }
    if text::is_archive(bytes) || data_url::is_gzip(bytes) || name.ends_with(".tar") {
        return anywhere(Influence::Contains, "is an archive");
    }
    if is_main_file(&name) {
        return anywhere(
            Influence::Points,
            "is the main file of a kustomization or a Helm chart",
        );
    }
    let text = document::decode(bytes);
    let context = Context::new(release);
    if let Some(reach) = as_objects(&text, context) {
        return reach;
    }
    match in_text(bytes, true, context) {
        Some(found) => Reach::NotJudged(found),
        None if !may_become_a_manifest(&name, &text) => Reach::Unrelated,
        None => anywhere(
            Influence::Unlisted,
            "is not a manifest, and some other tool may make one from it",
        ),
    }
}

/// Whether a file with no sign of the nodes in it is a template, the input of a generator, or not a text at all.
fn may_become_a_manifest(name: &str, text: &str) -> bool {
    let is_input = regex!(
        r"(?x) \.(j2|jinja2?|tpl|tmpl|gotmpl|erb|jsonnet|libsonnet|cue|dhall|ncl|k|tf|tfvars|patch|diff|enc|gpg|age)\z
        | values.*\.(ya?ml|json)\z"
    );
    let has_signs = regex!(r#"\{\{|\{%|apiVersion|\x00|(?m)^\s*"?(kind|spec|sops)"?\s*:"#);
    is_input.is_match(name) || has_signs.is_match(text)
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
