//! Creates the missing rendered config. The nodes find it, and then update to the cluster's own.

use super::script::{Script, inputs_again};
use super::{Stuck, effect_in_words};
use crate::diagnosis::{Checksum, Effect, Repair, Way};
use crate::mco::kind::{Kind, ObjectRef};
use crate::words::shell_word;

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
    let file = "rendered.yaml";
    script.check_cluster(stuck);
    if script
        .restore(
            stuck,
            &format!("--config {}", shell_word(name)),
            stuck.wanted.spec(),
            file,
        )
        .is_none()
    {
        return impossible(
            "Bootstrap's config holds a secret that is redacted here and that the cluster does not have. \
             Gather again with `--keep-secrets`, and do not share that bundle."
                .into(),
        );
    }
    script.create(&ObjectRef::new(Kind::MACHINE_CONFIG, name), file);
    script.say(&format!(
        "Done. {} holds the pull secret: do not share it.",
        script.folder
    ));
    let next = impact.as_ref().map_or(
        "What that takes is not known, as that config is not at hand.".into(),
        effect_in_words,
    );
    Some(Repair {
        way: Way::Restore,
        verified: effect != Effect::Unknown,
        effect,
        summary: format!(
            "This creates the config that the nodes wait for, whose checksum holds. They then update to the cluster's own. {next}"
        ),
        commands: script.commands(),
    })
}
