//! A cause in words: what is different, and how to prevent it.

use serde_json::Value;

use super::search::{Attribution, CauseSearch};
use super::undo::Blame;
use super::writer;
use crate::diagnosis::{CauseKind, Confidence, Mode, Remedy};
use mco::kind::Kind;
use mco::render::{Input, pools};

/// `group` is the changes that have one cause.
pub fn summary(search: &CauseSearch, group: &[&Attribution]) -> String {
    let attribution = group[0];
    let blame = &attribution.blame;
    let subject = blame.field.as_ref().map_or("It", |_| "The field");
    let mut summary = difference(subject, blame.standing, search.mode);
    if blame.standing == CauseKind::Templates && attribution.confidence == Confidence::Proven {
        summary = "The operator's templates differ. With those of the payload, the cluster's own inputs give bootstrap's version.".into();
    }
    if let Some(caveat) = &attribution.caveat {
        summary += &format!(" This is not proven: {caveat}.");
    }
    if let Some(sentence) = writer::sentence(search, group) {
        summary += &format!(" {sentence}");
    }
    summary
}

fn difference(subject: &str, standing: CauseKind, mode: Mode) -> String {
    let [first, second] = mode.labels();
    match standing {
        CauseKind::Differs if mode == Mode::Change => format!("{subject} was changed."),
        CauseKind::OnlyFirst if mode == Mode::Change => format!("{subject} was removed."),
        CauseKind::OnlySecond if mode == Mode::Change => format!("{subject} was added."),
        CauseKind::Uncompared if mode == Mode::Change => format!(
            "{subject} supplies the changed lines. The input does not include its earlier version."
        ),
        CauseKind::Differs => format!("{subject} differs between the two sides."),
        CauseKind::OnlyFirst => format!("{subject} is only in the {first} render."),
        CauseKind::OnlySecond => format!("{subject} is only in the {second} render."),
        CauseKind::Ignored => {
            format!("{subject} is on both sides, but the {first} render ignored it.")
        }
        CauseKind::Uncompared => format!(
            "{subject} supplies the changed lines. The input does not include both sides' copies of it."
        ),
        CauseKind::Reordered => format!("{subject} is merged in a different order on each side."),
        CauseKind::Templates => {
            format!("{subject} differs, but no input does. So the operator's templates differ.")
        }
        CauseKind::LeftOut => format!("{subject} was left out of the {second} render."),
        CauseKind::Upgraded => "The two configs come from different OpenShift releases.".into(),
    }
}

/// `repair` adds what to do about this cluster.
pub fn remedy(search: &CauseSearch, blame: &Blame) -> Remedy {
    let (name, object) = (&blame.object, search.replay.today.get(&blame.object));
    let next_install = match (
        search.mode,
        blame.standing,
        object.and_then(pools::managed_by),
    ) {
        (Mode::Install, ..) => next_install(blame, object),
        (_, CauseKind::Upgraded, _) => {
            "Nothing to do. Each release has its own templates and images.".into()
        }
        (.., Some(manager)) => {
            format!("If the change was not intended, revert it in {manager}, which manages {name}.")
        }
        _ => format!("If the change to {name} was not intended, revert it where it is defined."),
    };
    Remedy {
        next_install,
        this_cluster: String::new(),
    }
}

fn next_install(blame: &Blame, object: Option<&Value>) -> String {
    let name = &blame.object;
    let source = object.filter(|_| name.kind == Kind::MACHINE_CONFIG);
    let is_no_proxy = blame
        .field
        .as_deref()
        .is_some_and(|it| it.ends_with("noProxy"));
    let manager = source.and_then(pools::managed_by);
    match (blame.standing, Input::find(name.kind), manager) {
        (CauseKind::Reordered, ..) => "Start the names of your own MachineConfigs with 98- or 99-z, so that both sides merge them in the same order.".into(),
        (CauseKind::Templates, ..) => "Use an installer and a release payload from the same build.".into(),
        (CauseKind::LeftOut, ..) => format!("The cluster rendered its config before it had {name}. Install again. If this happens again, report it as a race condition."),
        (CauseKind::Ignored, ..) => format!("Create {name} after the install, or use a release that renders this kind at bootstrap."),
        (CauseKind::OnlyFirst, ..) => format!(
            "Put {name} in a manifest file of its own, because only the first document of a file is created. Check the bootkube log for errors. Or remove it from the manifests."
        ),
        _ if is_no_proxy && name.kind == Kind::PROXY => {
            "Add the entries that only one side has to proxy.noProxy in install-config.yaml.".into()
        }
        (_, Some(input), _) => input.remedy.into(),
        (_, None, Some(manager)) => format!("{name} is managed by {manager}. Give it the same settings in the install manifests, or change it only after the install."),
        (CauseKind::OnlySecond, None, None) => format!("Add {name} to the install manifests, or create it after the install."),
        (_, None, None) => format!("Put the final version of {name} in the install manifests, and change it only after the install."),
    }
}
