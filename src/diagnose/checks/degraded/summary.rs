//! A finding's summary: what is wrong, with details from the messages, and then the messages.

use itertools::Itertools;

use super::failures::ReportedFailure;
use crate::messages::{Fault, details};
use common::words::brief;

/// In characters.
const LONGEST_QUOTE: usize = 700;
/// In characters, for a detail in the first sentence.
const LONGEST_DETAIL: usize = 240;
const MOST_QUOTES: usize = 3;

/// The messages of a group, with the most useful first.
pub fn messages<'a>(group: &[&'a ReportedFailure]) -> Vec<&'a str> {
    // The daemon says only that a drain failed. The controller's log says which pod blocked it.
    let rank = |it: &&&ReportedFailure| {
        let names_no_pod = details::pod(&it.text).is_none();
        (it.hides_its_cause(), names_no_pod, it.follows_a_failure)
    };
    let texts = group.iter().sorted_by_key(rank).map(|it| it.text.as_str());
    texts.filter(|text| !text.is_empty()).collect()
}

/// `meaning` is the general sentence for the fault. It is used if the messages give no details.
pub fn of(fault: Fault, meaning: &str, messages: &[&str]) -> String {
    let Some((first, later)) = messages.split_first() else {
        return format!("{meaning} The input has no message that says why.");
    };
    let opening = with_details(fault, first).unwrap_or_else(|| meaning.to_owned());
    let mut summary = format!("{opening} The message: {}", shortened(first));
    // Other faults repeat one cause in many wordings.
    if fault.stops_an_os_update() || fault.is_of_bootstrap() {
        let gist = |text| details::tools_error(text).unwrap_or(text);
        let others = later.iter().copied().map(gist).unique();
        for other in others.filter(|it| *it != gist(first)).take(MOST_QUOTES - 1) {
            summary += &format!(" Also: {}", shortened(other));
        }
    }
    summary
}

fn with_details(fault: Fault, text: &str) -> Option<String> {
    const STUCK: &str = "so the node cannot update.";
    let short = |detail: &str| brief(detail, LONGEST_DETAIL);
    let path = || details::path(text).map(short);
    Some(match fault {
        Fault::ContentMismatch => format!("{} differs from the node's config, {STUCK}", path()?),
        Fault::ModeMismatch => format!("{} has the wrong mode, {STUCK}", path()?),
        Fault::MissingFile => format!("{} is missing or cannot be read, {STUCK}", path()?),
        Fault::UnitState => format!(
            "{} is not enabled, disabled or masked as the node's config says, {STUCK}",
            short(details::unit(text)?)
        ),
        Fault::KernelArguments => format!(
            "The node is missing kernel arguments from its config: {}.",
            short(details::kernel_arguments(text)?)
        ),
        Fault::OsUpdate if details::is_left_by_a_retry(text) => {
            "The OS update failed. This message comes from a retry. The first error is earlier in the daemon's log.".to_owned()
        }
        Fault::OsUpdate => format!(
            "The OS update failed: {}.",
            short(details::tools_error(text)?.trim_end_matches('.'))
        ),
        Fault::Drain => {
            let (namespace, pod) = details::pod(text)?;
            format!("The pod {namespace}/{pod} cannot be evicted, so the node cannot drain or update.")
        }
        Fault::MissingObject => {
            let (resource, name) = details::missing_object(text)?;
            format!("{} ({}) is not found.", short(name), resource.split('.').next()?)
        }
        _ => return None,
    })
}

/// A long message without its middle: wrapped errors end with their cause.
fn shortened(text: &str) -> String {
    let length = text.chars().count();
    if length <= LONGEST_QUOTE {
        return text.to_owned();
    }
    let end: String = text.chars().skip(length - LONGEST_QUOTE / 2).collect();
    format!("{} {end}", brief(text, LONGEST_QUOTE / 2))
}
