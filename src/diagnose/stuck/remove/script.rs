//! The commands of a removal.

use itertools::Itertools;
use serde_json::json;

use super::{Edit, Removal};
use crate::diagnose::safeguards::{Script, file_of, guards, json_word, named};
use crate::diagnose::stuck::outlook::Outlook;
use crate::diagnose::stuck::retarget::{AGAIN, Retarget};
use common::json::Json;
use common::words::shell_word;
use mco::api::Pool;

const TARGET: &str = "spec.configuration.name";
const RENDER_MINUTES: u32 = 5;

impl Removal<'_> {
    pub(super) fn script(&self, retargets: &[Retarget]) -> Script {
        let evidence = self.cluster.evidence;
        let metadata = |edit: &Edit| {
            self.cluster
                .objects
                .get(&edit.object)
                .map(|it| it.at("metadata").clone())
                .unwrap_or_default()
        };
        // An object that is made or edited again gets another folder, so its copy is saved too.
        let first = metadata(&self.edits[0]);
        let uid = first.text("uid").chars().take(8).collect::<String>();
        let mut script = Script::named(&format!(
            "{uid}-{}",
            first["generation"].as_u64().unwrap_or(0)
        ));
        script.once("removed", |script| {
            for Outlook { pool, target, .. } in &self.outlooks {
                let is_same = script.pool_has(&pool.name, TARGET, &target.name);
                script.require(&is_same, &format!("The pool has a new config. {AGAIN}"));
            }
            for edit in self.edits.iter().unique_by(|edit| &edit.object) {
                if let Some(generation) = metadata(edit)["generation"].as_u64() {
                    let is_same = script.has(
                        &named(&edit.object),
                        "metadata.generation",
                        &generation.to_string(),
                    );
                    script.require(&is_same, &format!("{} has changed. {AGAIN}", edit.object));
                }
                script.save(&edit.object, &file_of(&edit.object));
            }
            for outlook in self.outlooks.iter().filter(|it| it.takes_nodes_out()) {
                if let Some(check) = guards::quorum_now(script, evidence, outlook.pool) {
                    script.line(check);
                }
                guards::one_at_a_time(script, evidence, outlook.pool);
            }
            for edit in &self.edits {
                script.line(edit.command());
            }
        });
        for outlook in &self.outlooks {
            await_render(&mut script, outlook);
        }
        for retarget in retargets {
            retarget.write(&mut script);
        }
        script.say(&format!(
            "Done. The saved copy is in {}. It may contain secrets.",
            script.folder
        ));
        script
    }
}

impl Edit {
    fn command(&self) -> String {
        let object = named(&self.object);
        match &self.part {
            Some(part) => {
                let patch =
                    json!([{"op": "remove", "path": format!("/{}", part.replace('.', "/"))}]);
                format!("oc patch {object} --type=json -p {}", json_word(&patch))
            }
            None => format!("oc delete {object}"),
        }
    }
}

fn await_render(script: &mut Script, outlook: &Outlook) {
    let pool = shell_word(&format!("machineconfigpool/{}", outlook.pool.name));
    if outlook
        .pool
        .object
        .is_some_and(|it| Pool(&it.value).is_render_degraded())
    {
        let field = r#"'status.conditions[?(@.type=="RenderDegraded")].status'"#;
        let renders = script.lacks(&pool, field, "True");
        script.wait(RENDER_MINUTES, "the render to succeed", &renders);
    }
    if outlook.spec != *outlook.target.spec() {
        let has_moved = match outlook.known_name() {
            Some(name) => script.has(&pool, TARGET, &shell_word(name)),
            None => script.lacks(&pool, TARGET, &shell_word(&outlook.target.name)),
        };
        script.wait(RENDER_MINUTES, "the pool's new target", &has_moved);
    }
}
