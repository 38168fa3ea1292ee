//! Creates the missing rendered config. The nodes find it, and then update to the cluster's own.

use super::script::{Script, inputs_again, named};
use super::{FORCE_FILE_FIRST, Stuck, effect_in_words, guards, summary};
use crate::diagnose::obstacles;
use crate::diagnosis::{Checksum, Effect, Repair, Way};
use common::words::shell_word;
use mco::kind::{Kind, ObjectRef};

pub fn repair(stuck: &Stuck) -> Option<Repair> {
    let name = &stuck.wanted.name;
    let impact = &stuck.to_target;
    let effect = impact
        .as_ref()
        .map_or(Effect::Unknown, |impact| impact.effect);
    let impossible = |summary: String| {
        Some(Repair {
            way: Way::Restore,
            verified: false,
            effect,
            summary,
            commands: Vec::new(),
        })
    };
    if stuck.wanted.checksum != Checksum::Ok {
        return impossible("The copy of bootstrap's config at hand does not hash to its name. Fetch an untouched one.".into());
    }
    if let Some(impact) = impact.as_ref().filter(|_| effect == Effect::Refused) {
        return impossible(format!(
            "Creating the missing config would leave the pool stuck at its next step: {}.",
            impact.reason
        ));
    }
    if inputs_again(stuck).is_none() {
        return impossible("Save the input to a file and run `bootdrift diff` on that: the commands have to read it again.".into());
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
            "Bootstrap's config holds a secret that is redacted here and that the cluster does not have. \
             Gather again with `--keep-secrets`, and do not share that bundle."
                .into(),
        );
    }
    script.say(&format!(
        "Done. {} holds the pull secret: do not share it.",
        script.folder
    ));
    let next = impact.as_ref().map_or(
        "What that takes is not known, as that config is not at hand.".into(),
        effect_in_words,
    );
    let against: Vec<_> = obstacles::to_completing(stuck.evidence, stuck.facts)
        .iter()
        .chain(&obstacles::to_updating(stuck.evidence, stuck.facts, effect))
        .map(ToString::to_string)
        .collect();
    let does = format!(
        "This creates the config that the nodes wait for, whose checksum holds. They then update to the cluster's own. {next} {FORCE_FILE_FIRST}"
    );
    Some(Repair {
        way: Way::Restore,
        verified: effect != Effect::Unknown && against.is_empty(),
        effect,
        summary: summary(&against, &does),
        commands: script.commands(),
    })
}

/// The nodes begin their update as soon as the config exists, so every check comes before that.
fn create(script: &mut Script, stuck: &Stuck, effect: Effect) -> Option<()> {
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
