//! What keeps a repair safe: the obstacles in the input, and the checks in its commands.

pub mod guards;
mod obstacle;
mod script;

pub use obstacle::{
    ControlPlane, MastersMissing, Obstacle, is_disruptive, is_not_ready, many_at_once,
    masters_missing, to_taking_a_node_out,
};
pub use script::{Script, file_of, json_word, named};

use mco::effect::{Effect, Impact};

/// A repair's summary. It starts with the warnings, if there are any.
pub fn summary(warnings: &[String], description: &str) -> String {
    if warnings.is_empty() {
        return description.to_owned();
    }
    format!(
        "Do not paste this yet. {} {description}",
        warnings.join(" ")
    )
}

pub const FORCE_FILE_FIRST: &str =
    "The commands first remove /run/machine-config-daemon-force from each node that has it.";

pub fn effect_in_words(impact: &Impact) -> String {
    match impact.effect {
        Effect::None => "That update needs no reload, drain or reboot.".into(),
        _ => format!("In that update, {}.", impact.reason),
    }
}

/// Why an update with this effect keeps a repair from being verified.
pub fn effect_warning(effect: Effect) -> Option<String> {
    match effect {
        Effect::Refused => Some(
            "The update that follows would be refused, and the pool would stay degraded.".into(),
        ),
        Effect::Unknown => {
            Some("The input does not show whether the nodes drain or reboot afterwards.".into())
        }
        _ => None,
    }
}
