//! Creates the missing rendered config. The nodes find it, and then update to the cluster's own.

use super::script::{Script, inputs_again, named};
use super::{FORCE_FILE_FIRST, StuckPool, effect_in_words, guards, summary};
use crate::diagnose::obstacles;
use crate::diagnosis::{Checksum, Effect, Repair, Way};
use common::words::shell_word;
use mco::kind::{Kind, ObjectRef};

pub fn repair(stuck: &StuckPool) -> Repair {
    let name = &stuck.wanted.name;
    let impact = &stuck.to_target;
    let effect = impact.as_ref().map_or(Effect::Unknown, |it| it.effect);
    let impossible = |summary: String| Repair {
        way: Way::Restore,
        verified: false,
        effect,
        summary,
        commands: Vec::new(),
    };
    if stuck.wanted.checksum != Checksum::Ok {
        return impossible("The copy of bootstrap's config in the input does not match the checksum in its name. Fetch an unedited copy.".into());
    }
    if let Some(impact) = impact.as_ref().filter(|_| effect == Effect::Refused) {
        return impossible(format!(
            "Creating the missing config is not enough. The pool would be degraded by its next update: {}.",
            impact.reason
        ));
    }
    if inputs_again(stuck).is_none() {
        return impossible("Save the input to a file and run `bootdrift diff` on that file. The commands must read the input again.".into());
    }

    let mut script = Script::new(stuck);
    guards::same_cluster(&mut script, stuck, false);
    let config = named(&ObjectRef::new(Kind::MACHINE_CONFIG, name));
    let mut complete = Some(());
    script.unless(&format!("oc get {config} -o name 2>/dev/null"), |script| {
        complete = create(script, stuck, effect);
    });
    if complete.is_none() {
        return impossible(
            "Bootstrap's config has a secret that is redacted in the input, and the cluster does not have it. \
             Gather again with `--keep-secrets`, and do not share that bundle."
                .into(),
        );
    }
    script.say(&format!(
        "Done. {} contains the pull secret. Do not share it.",
        script.folder
    ));
    let next = impact.as_ref().map_or(
        "The effect of that update is unknown, because the input does not include that config."
            .into(),
        effect_in_words,
    );
    let obstacles = obstacles::to_creating_config(stuck.evidence, stuck.facts, effect);
    let warnings: Vec<_> = obstacles.iter().map(ToString::to_string).collect();
    let description = format!(
        "This creates the config that the nodes wait for. Its checksum is valid. The nodes then update to the cluster's own config. {next} {FORCE_FILE_FIRST}"
    );
    Repair {
        way: Way::Restore,
        verified: effect != Effect::Unknown && warnings.is_empty(),
        effect,
        summary: summary(&warnings, &description),
        commands: script.commands(),
    }
}

/// The nodes begin their update as soon as the config exists, so every check comes before that.
fn create(script: &mut Script, stuck: &StuckPool, effect: Effect) -> Option<()> {
    let file = "rendered.yaml";
    if obstacles::is_disruptive(effect) {
        if let Some(check) = guards::quorum_now(script, stuck) {
            script.line(check);
        }
        guards::one_at_a_time(script, stuck);
    }
    guards::no_force_file(script, stuck);
    let what = format!("--config {}", shell_word(&stuck.wanted.name));
    script.restore(stuck, &what, stuck.wanted.spec(), file)?;
    script.line(format!("oc create -f {}", script.file(file)));
    Some(())
}
