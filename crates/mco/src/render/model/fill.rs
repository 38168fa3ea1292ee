//! Puts new template values into a cluster's sources, without running the templates.

use serde_json::Value;

use crate::ignition;
use crate::render::inputs::{controller_config, proxy};
use crate::render::rewrite::{SHORTEST, replace_words, rewrite};
use crate::render::supplied::Changed;
use crate::render::{Doubt, DoubtKind};

pub fn fill(mut specs: Vec<&mut Value>, values: &[Changed]) -> Vec<Doubt> {
    let mut doubts = Vec::new();
    let mut words = Vec::new();
    let (proxy_values, others): (Vec<_>, Vec<_>) = values
        .iter()
        .partition(|value| value.path.starts_with("proxy."));
    if let Err(reason) = proxy::fill(&mut specs, &proxy_values) {
        doubts.push(Doubt::new(DoubtKind::Unknown, proxy_values[0].kind, reason));
    }
    for value in others {
        let old = value.old.as_deref().unwrap_or_default();
        if let Some(path) = controller_config::file_of(&value.path) {
            doubts.extend(fill_file(&mut specs, path, value));
        } else if old.len() >= SHORTEST && value.new.len() >= SHORTEST {
            words.push((old, value.new.as_str()));
            let reason = format!("the templates may also have conditions on {}", value.path);
            doubts.push(Doubt::new(DoubtKind::Substituted, value.kind, reason));
        } else {
            let reason = format!(
                "bootdrift does not know how the templates use {}",
                value.path
            );
            doubts.push(Doubt::new(DoubtKind::Unknown, value.kind, reason));
        }
    }
    if !words.is_empty() {
        for spec in specs {
            rewrite(spec, &mut |text| replace_words(text, &words));
        }
    }
    doubts
}

/// Fills a file that holds only the value. The cluster's file must match the old value.
fn fill_file(specs: &mut [&mut Value], path: &str, value: &Changed) -> Option<Doubt> {
    let mut fits = true;
    let files = specs
        .iter_mut()
        .flat_map(|spec| ignition::items_mut(spec, "/config/storage/files"));
    for contents in files
        .filter(|file| file.get("path").is_some_and(|own| own == path))
        .filter_map(|file| file.get_mut("contents")?.get_mut("source"))
    {
        rewrite(contents, &mut |text| {
            fits &= value
                .old
                .as_ref()
                .is_none_or(|old| old.trim_end() == text.trim_end());
            // The templates hold it in a YAML block, which ends in one newline or, for the cloud config, in none.
            match value.new.trim_end_matches('\n') {
                body if body.is_empty() || value.path == "cloudProviderConfig" => body.to_owned(),
                body => format!("{body}\n"),
            }
        });
    }
    let switched = value.path == "cloudProviderConfig"
        && (value.new.is_empty() || value.old.as_deref() == Some(""));
    if !fits {
        let reason = format!("the cluster's {path} does not match its {}", value.path);
        return Some(Doubt::new(DoubtKind::NotReproduced, value.kind, reason));
    }
    let reason = "the kubelet's flags depend on whether there is a cloud config";
    switched.then(|| Doubt::new(DoubtKind::Substituted, value.kind, reason.into()))
}
