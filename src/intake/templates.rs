//! Puts the operator's templates together. A part of them would render wrong configs, so a damaged set is not used.

use std::collections::{BTreeMap, BTreeSet};

use super::damage::DamagedPaths;
use super::facts::ParsedFile;
use super::layouts::Role;
use super::walk::Member;
use crate::evidence::{Evidence, Input};
use mco::disk::split_at_templates;
use mco::template::Templates;

/// Adds the input's templates to `evidence`, unless it has some. Returns the paths of the members that were used.
pub fn collect(
    parsed: &[ParsedFile],
    damaged: &DamagedPaths,
    input: &mut Input,
    evidence: &mut Evidence,
) -> BTreeSet<String> {
    let mut folders: BTreeMap<&str, BTreeMap<&str, &Member>> = BTreeMap::new();
    for ParsedFile { member, .. } in parsed {
        if member.claim.role == Role::Template
            && let Some((folder, path)) = split_at_templates(&member.path)
        {
            folders.entry(folder).or_default().insert(path, member);
        }
    }
    for (folder, members) in folders {
        if evidence.templates.is_some() {
            break;
        }
        match read(&members, damaged.affect(folder)) {
            Ok(templates) => {
                evidence.templates = Some(templates);
                input.found.insert("template".into(), members.len());
                return members.values().map(|it| it.path.clone()).collect();
            }
            Err(why) => {
                let shown = members
                    .iter()
                    .find_map(|(path, it)| it.shown.strip_suffix(path));
                let shown = shown.unwrap_or(&input.path);
                input.warnings.push(format!(
                    "{shown}: the templates are not used, because {why}"
                ));
            }
        }
    }
    BTreeSet::new()
}

fn read(members: &BTreeMap<&str, &Member>, is_damaged: bool) -> Result<Templates, String> {
    if is_damaged {
        return Err("some may be missing or changed".into());
    }
    let file = |(path, member): (&&str, &&Member)| match member.content.bytes() {
        Some(bytes) => Ok((path.to_string(), bytes.to_vec())),
        None => Err(format!("{path} could not be read")),
    };
    Templates::new(members.iter().map(file).collect::<Result<_, _>>()?)
}
