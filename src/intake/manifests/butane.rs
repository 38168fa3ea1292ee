//! Translates a Butane config with `butane`.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use super::manifest::{Delivery, Manifest};
use super::unresolved::Unresolved;
use mco::api::Resource;
use mco::kind::Kind;
use mco::reach::Scope;
use mco::release::Release;

pub const NAME: &str = "butane";

pub fn has_its_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    extension == "bu" || extension == "butane"
}

/// The files that it embeds with `local` are looked for in its own folder.
pub fn command(config: &Path) -> Command {
    let config = Path::new(".").join(config);
    let mut command = Command::new("butane");
    command
        .arg("--files-dir")
        .args(config.parent())
        .arg(&config);
    command
}

/// The pools that a config's labels select.
pub fn scope(config: &Value) -> Scope {
    let source =
        json!({"kind": Kind::MACHINE_CONFIG.name, "metadata": {"labels": config.labels()}});
    Scope::of(&source, Release::NEWEST)
}

/// Many repositories keep a config's output beside it. That copy is what gets applied, so the translation is dropped,
/// unless the two differ.
pub fn without_saved_copies(translated: Vec<Manifest>, others: &[Manifest]) -> Vec<Manifest> {
    let is_saved = |it: &&Manifest| {
        it.delivery == Delivery::Written && Kind::of(&it.object) == Some(Kind::MACHINE_CONFIG)
    };
    let saved: HashMap<_, _> = others
        .iter()
        .filter(is_saved)
        .map(|it| (it.object.name(), it))
        .collect();
    let keep = |mut manifest: Manifest| {
        if let Some(copy) = saved.get(manifest.object.name()) {
            let (ours, theirs) = (&manifest.object, &copy.object);
            if ours["spec"] == theirs["spec"] && ours.labels() == theirs.labels() {
                return None;
            }
            let file = Path::new(copy.origin.file.as_deref().unwrap_or_default());
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            manifest.unresolved = Some(Unresolved::StaleTranslation(name.into_owned()));
        }
        Some(manifest)
    };
    translated.into_iter().filter_map(keep).collect()
}
