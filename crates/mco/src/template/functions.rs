//! The functions that make text from text. Each pays for its result before it makes it.

use std::sync::atomic::{AtomicUsize, Ordering};

use gotmpl::{Template, Value as Go};
use itertools::Itertools;
use regex::regex;

use super::data::text;
use super::failure::Failure;
use common::limits::{MIB, TEMPLATE_OUTPUT_BYTES};

/// The bytes that the templates of one render may still print or compute.
pub struct Budget(AtomicUsize);

impl Budget {
    pub fn full() -> Self {
        Self(AtomicUsize::new(TEMPLATE_OUTPUT_BYTES))
    }

    pub fn spend(&self, bytes: usize) -> Result<(), Failure> {
        let take = |left: usize| left.checked_sub(bytes);
        let taken = (self.0).fetch_update(Ordering::Relaxed, Ordering::Relaxed, take);
        taken.map(drop).map_err(|_| {
            let limit = TEMPLATE_OUTPUT_BYTES / MIB;
            Failure::Unknown(format!("brings the output over the limit of {limit} MiB"))
        })
    }

    /// Makes running templates stop at their next output.
    pub fn close(&self) {
        self.0.store(0, Ordering::Relaxed);
    }
}

type Function = fn(&str, &[Go], &Budget) -> Result<Go, Failure>;

pub const FUNCTIONS: [(&str, Function); 13] = [
    ("toString", to_string),
    ("indent", indent),
    ("join", join),
    ("skip", skip),
    ("urlHost", url_host),
    ("urlPort", url_port),
    // These are the language's own. Without a limit, each could fill the memory.
    ("print", built_in),
    ("printf", built_in),
    ("println", built_in),
    ("html", built_in),
    ("js", built_in),
    ("urlquery", built_in),
    ("slice", |name, _, _| Err(unknown_function(name))),
];

pub fn unknown_function(name: &str) -> Failure {
    Failure::Unknown(format!(
        "calls the function {name}, which bootdrift does not know"
    ))
}

pub fn wrong_arguments(name: &str) -> Failure {
    Failure::Unknown(format!(
        "calls the function {name} with arguments that bootdrift does not know"
    ))
}

fn to_string(name: &str, arguments: &[Go], _: &Budget) -> Result<Go, Failure> {
    match arguments {
        [same @ Go::String(_)] => Ok(same.clone()),
        [scalar @ (Go::Int(_) | Go::Bool(_))] => Ok(text(&scalar.to_string())),
        _ => Err(wrong_arguments(name)),
    }
}

fn indent(name: &str, arguments: &[Go], budget: &Budget) -> Result<Go, Failure> {
    let [Go::Int(spaces), Go::String(lines)] = arguments else {
        return Err(wrong_arguments(name));
    };
    let spaces = usize::try_from(*spaces).map_err(|_| wrong_arguments(name))?;
    let added = spaces.saturating_mul(lines.split('\n').count());
    budget.spend(added.saturating_add(lines.len()))?;
    let padding = " ".repeat(spaces);
    let rest = lines.replace('\n', &format!("\n{padding}"));
    Ok(text(&(padding + &rest)))
}

fn join(name: &str, arguments: &[Go], budget: &Budget) -> Result<Go, Failure> {
    let [Go::List(items), Go::String(separator)] = arguments else {
        return Err(wrong_arguments(name));
    };
    budget.spend(size(&arguments[0]) + items.len() * separator.len())?;
    Ok(text(&items.iter().join(separator)))
}

/// Leaves an action in the output, for a program on the node to fill.
fn skip(name: &str, arguments: &[Go], budget: &Budget) -> Result<Go, Failure> {
    match arguments {
        [Go::String(key)] if regex!(r"\A[_a-z][_a-zA-Z0-9]*\z").is_match(key) => {
            budget.spend(key.len())?;
            Ok(text(&format!("{{{{.{key}}}}}")))
        }
        _ => Err(wrong_arguments(name)),
    }
}

fn url(name: &str, arguments: &[Go], budget: &Budget) -> Result<http::Uri, Failure> {
    let [Go::String(url)] = arguments else {
        return Err(wrong_arguments(name));
    };
    budget.spend(url.len())?;
    let parsed = url.parse::<http::Uri>().ok();
    let absolute = parsed.filter(|url| url.scheme().is_some());
    absolute.ok_or_else(|| Failure::Unknown(format!("calls {name} with something that is no URL")))
}

fn url_host(name: &str, arguments: &[Go], budget: &Budget) -> Result<Go, Failure> {
    let url = url(name, arguments, budget)?;
    let host = url.host().unwrap_or_default();
    Ok(text(host.trim_matches(['[', ']'])))
}

fn url_port(name: &str, arguments: &[Go], budget: &Budget) -> Result<Go, Failure> {
    let url = url(name, arguments, budget)?;
    match (url.port(), url.scheme_str()) {
        (Some(port), _) => Ok(text(port.as_str())),
        (None, Some("https")) => Ok(text("443")),
        (None, Some("http")) => Ok(text("80")),
        _ => Err(wrong_arguments(name)),
    }
}

/// Pays for the largest possible result, and then calls the library's function.
fn built_in(name: &str, arguments: &[Go], budget: &Budget) -> Result<Go, Failure> {
    /// The longest escape of one byte is `\u003C`.
    const ESCAPED: usize = 6;
    const WIDEST: usize = u16::MAX as usize;
    let mut most = ESCAPED * arguments.iter().map(size).sum::<usize>();
    if let ("printf", Some(Go::String(format))) = (name, arguments.first()) {
        // Each verb can repeat an argument, and pad it.
        let widths = regex!(r"%[^a-zA-Z%]*[0-9*]").find_iter(format).count();
        most = (most.saturating_mul(format.matches('%').count().max(1)))
            .saturating_add(2 * WIDEST * widths);
    }
    budget.spend(most)?;
    let passed = (0..arguments.len()).map(|at| format!("(index . {at})"));
    let call = Template::new("").parse(&format!("{{{{{name} {}}}}}", passed.format(" ")));
    let result = call.and_then(|call| call.execute_to_string(&Go::List(arguments.into())));
    result
        .map(|it| text(&it))
        .map_err(|_| wrong_arguments(name))
}

/// No less than the bytes that it prints as.
fn size(value: &Go) -> usize {
    /// A float with all its digits.
    const SCALAR: usize = 400;
    match value {
        Go::String(text) => text.len() + 1,
        Go::List(items) => items.iter().map(size).sum::<usize>() + 2,
        Go::Map(members) => {
            let sizes = members.iter().map(|(key, value)| key.len() + size(value));
            sizes.sum::<usize>() + 5
        }
        _ => SCALAR,
    }
}
