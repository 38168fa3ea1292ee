//! A cause in words: what is different, and how to keep it from happening again.

use serde_json::Value;

use super::Claim;
use super::case::Case;
use super::undo::Blame;
use crate::diagnosis::{Mode, Remedy, Standing};
use common::json::Json;
use mco::api::Resource;
use mco::kind::Kind;
use mco::render::{Input, pools};

pub fn about(blame: &Blame) -> &'static str {
    Input::find(blame.object.kind).map_or("", |input| input.about)
}

pub fn summary(case: &Case, claim: &Claim) -> String {
    let blame = &claim.blame;
    let subject = if blame.field.is_some() {
        "The field"
    } else {
        "It"
    };
    let mut summary = format!("{subject} {}.", predicate(blame.standing, case.mode));
    if let Some(caveat) = &claim.caveat {
        summary += &format!(" That is not proven: {caveat}.");
    }
    let is_known = matches!(blame.standing, Standing::Differs | Standing::OnlySecond);
    let object = case.bench.today.get(&blame.object).filter(|_| is_known);
    let writes = object.map_or(&[][..], |object| object.managed_fields());
    if let Some(write) = writes.iter().max_by_key(|write| write.text("time")) {
        summary += &format!(
            " It was last written by {} at {}.",
            write.text("manager"),
            write.text("time")
        );
    }
    summary
}

fn predicate(standing: Standing, mode: Mode) -> String {
    let [first, second] = mode.labels();
    match standing {
        Standing::Differs if mode == Mode::Change => "was changed".into(),
        Standing::OnlyFirst if mode == Mode::Change => "was removed".into(),
        Standing::OnlySecond if mode == Mode::Change => "was added".into(),
        Standing::Uncompared if mode == Mode::Change => {
            "feeds the changed lines; its earlier version is not at hand".into()
        }
        Standing::Differs => "differs between the two sides".into(),
        Standing::OnlyFirst => format!("is part of the {first} render only"),
        Standing::OnlySecond => format!("is part of the {second} render only"),
        Standing::Ignored => format!("is on both sides, but the {first} render ignored it"),
        Standing::Uncompared => {
            "feeds the changed lines; its copy on one side is not at hand".into()
        }
        Standing::Reordered => "takes another place in the merge on each side".into(),
        Standing::Templates => {
            "differs although no input does, so the operator's templates differ".into()
        }
        Standing::LeftOut => format!("was left out of the {second} render"),
        Standing::Upgraded => "stands for the release, which is another on each side".into(),
    }
}

/// What to do about this cluster is for `repair` to say.
pub fn remedy(case: &Case, blame: &Blame) -> Remedy {
    let object = case.bench.today.get(&blame.object);
    let next_install = match (case.mode, blame.standing) {
        (Mode::Install, _) => next_install(blame, object),
        (_, Standing::Upgraded) => {
            "Nothing: another release brings other templates and images.".into()
        }
        _ => match object.and_then(pools::keeper) {
            Some(keeper) => format!(
                "If the change was not meant, take it back in {keeper}, which keeps {}.",
                blame.object
            ),
            None => format!(
                "If the change to {} was not meant, take it back where it is defined.",
                blame.object
            ),
        },
    };
    Remedy {
        next_install,
        this_cluster: String::new(),
    }
}

fn next_install(blame: &Blame, object: Option<&Value>) -> String {
    let name = &blame.object;
    let keeper = object
        .filter(|_| name.kind == Kind::MACHINE_CONFIG)
        .and_then(pools::keeper);
    match (blame.standing, Input::find(name.kind), keeper) {
        (Standing::Reordered, ..) => "Name your own MachineConfigs so that they sort alike on both sides: start them with 98- or 99-z.".into(),
        (Standing::Templates, ..) => "Use an installer and a release payload of the same build.".into(),
        (Standing::LeftOut, ..) => format!("The cluster rendered before it had {name}. Install again, and report a race if it recurs."),
        (Standing::Ignored, ..) => format!("Create {name} after the install, or use a release whose bootstrap renders that kind."),
        (Standing::OnlyFirst, ..) => format!(
            "Give {name} a manifest file of its own, as only the first document of a file is created, and see the bootkube log; or take it out of the manifests."
        ),
        (_, Some(input), _) if blame.field.as_deref().is_some_and(|field| field.ends_with("noProxy")) && input.kind == Kind::PROXY => {
            "Add the entries that only one side has to proxy.noProxy in install-config.yaml.".into()
        }
        (_, Some(input), _) => input.remedy.into(),
        (_, None, Some(keeper)) => format!("{name} is kept by {keeper}. Give that the same settings in the install's manifests, or change it only after the install."),
        (Standing::OnlySecond, None, None) => format!("Put {name} among the install's manifests, or create it after the install."),
        (_, None, None) => format!("Put the final version of {name} among the install's manifests, and change it only after the install."),
    }
}
