//! What an object can reach: by its kind, or by the objects inside it, at any depth, as data or as text.

use serde_json::Value;

use super::answer::{Influence, NotJudged, Reach};
use super::harmless::makes_pull_secret;
use super::kinds::{self, Class};
use super::scope::Scope;
use super::text;
use crate::api::Resource;
use crate::draft::{draft, quote};
use crate::kind::Kind;
use crate::release::Release;
use crate::render::Input;
use crate::{OPERATOR_NAMESPACE, document};
use common::json::Json;

/// A longer text is searched, and not parsed to see which pools it reaches.
const MOST_PARSED_BYTES: usize = 2 * common::limits::MIB;

/// The state of the search for objects inside others.
#[derive(Clone, Copy)]
pub struct Context {
    release: Release,
    /// The object was parsed from a text. Its own texts are searched but not parsed, which bounds the work.
    is_in_text: bool,
}

impl Context {
    pub fn new(release: Release) -> Self {
        Self {
            release,
            is_in_text: false,
        }
    }
}

pub fn object(object: &Value, release: Release) -> Reach {
    classify(object, Context::new(release))
}

fn classify(object: &Value, context: Context) -> Reach {
    let kind = Kind::of(object);
    let is_container = matches!(kind, Some(Kind::CONFIG_MAP | Kind::SECRET));
    let judged = kind.filter(|kind| is_read(*kind, object));
    match (judged, kind) {
        (Some(kind), _) if is_container => {
            inside(object, context).map_or(Reach::Judged(kind), Reach::NotJudged)
        }
        (Some(kind), _) if !is_served(kind, object) => Reach::NotJudged(NotJudged {
            influence: Influence::Unlisted,
            reason: draft!(
                "has an apiVersion that bootdrift does not know; the usual one is {}",
                quote(kind.api_version())
            ),
            scope: Scope::of(object, context.release),
        }),
        (Some(kind), _) => Reach::Judged(kind),
        // An input under a name that the operator does not read.
        (None, Some(kind)) if !is_container && only_name(kind).is_some() => Reach::Unrelated,
        _ => other(object, context).into(),
    }
}

/// The one name under which the operator reads an object of this kind.
pub fn only_name(kind: Kind) -> Option<&'static str> {
    match kind {
        Kind::MACHINE_CONFIGURATION => Some("cluster"),
        _ => Input::find(kind)?.only_named,
    }
}

/// Whether some objects of this kind are judged.
pub fn is_judged(kind: Kind) -> bool {
    const BESIDE_INPUTS: [Kind; 4] = [
        Kind::MACHINE_CONFIG,
        Kind::POOL,
        Kind::NODE,
        Kind::MACHINE_CONFIGURATION,
    ];
    BESIDE_INPUTS.contains(&kind) || Input::find(kind).is_some()
}

fn is_read(kind: Kind, object: &Value) -> bool {
    let has_its_name = only_name(kind).is_none_or(|name| object.name() == name);
    let is_elsewhere = matches!(kind, Kind::SECRET | Kind::CONFIG_MAP)
        && !matches!(object.namespace(), "openshift-config" | "");
    is_judged(kind) && has_its_name && !is_elsewhere
}

fn is_served(kind: Kind, object: &Value) -> bool {
    let version = object.api_version().rsplit('/').next().unwrap_or_default();
    version.is_empty() || kind.versions.contains(&version)
}

/// Why an object that no render reads may still reach a node.
fn other(object: &Value, context: Context) -> Option<NotJudged> {
    let (influence, reason) = match kinds::class(object, context.release) {
        Class::Harmless if belongs_to_operator(object) => (
            Influence::MakesInputs,
            "is part of the Machine Config Operator or of its settings",
        ),
        Class::Harmless if makes_pull_secret(object) => (
            Influence::MakesInputs,
            "makes the cluster's pull secret, which is in every rendered config",
        ),
        Class::Harmless if controls_its_host(object) => (
            Influence::ActsOnNodes,
            "runs a privileged container with access to the whole node",
        ),
        Class::Harmless => return inside(object, context),
        Class::Wrapper => return wrapped(object, context),
        Class::Reaching(Influence::Points) => (
            Influence::Points,
            "points at manifests that bootdrift does not read",
        ),
        Class::Reaching(Influence::MakesInputs) => (
            Influence::MakesInputs,
            "may generate MachineConfigs in a way that bootdrift cannot predict",
        ),
        Class::Reaching(influence) => (
            influence,
            "may make an operator drain, reboot or replace nodes",
        ),
        Class::Unlisted => {
            let reason = inside(object, context).map_or_else(
                || "is of a kind that may affect the nodes".into(),
                |held| held.reason,
            );
            return Some(NotJudged::anywhere(Influence::Unlisted, reason));
        }
    };
    Some(NotJudged {
        influence,
        reason: reason.into(),
        scope: Scope::of(object, context.release),
    })
}

/// The operator's workloads, and the ConfigMaps outside `openshift-config` that end up in ControllerConfig.
fn belongs_to_operator(object: &Value) -> bool {
    let place = ["metadata.namespace", "kind", "metadata.name"].map(|path| object.text(path));
    matches!(
        place,
        [
            OPERATOR_NAMESPACE,
            "ConfigMap" | "Deployment" | "DaemonSet",
            _
        ] | ["openshift-config-managed", "ConfigMap", "kube-cloud-config"]
            | ["kube-system", "ConfigMap", "cluster-config-v1"]
    )
}

fn controls_its_host(object: &Value) -> bool {
    let pods = [
        "spec",
        "spec.template.spec",
        "spec.jobTemplate.spec.template.spec",
    ];
    pods.iter().map(|path| object.at(path)).any(|pod| {
        let mut containers = pod
            .list("containers")
            .iter()
            .chain(pod.list("initContainers"));
        let mut volumes = pod.list("volumes").iter();
        containers.any(|it| *it.at("securityContext.privileged") == true)
            && (pod["hostPID"] == true || volumes.any(|it| it.text("hostPath.path") == "/"))
    })
}

/// An object's copy of itself.
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

/// What `holder` contains that could reach a node.
fn inside(holder: &Value, context: Context) -> Option<NotJudged> {
    Search::through(holder, context).found
}

/// The same for an object that only delivers others. One in which no object is seen may make them from a template.
fn wrapped(wrapper: &Value, context: Context) -> Option<NotJudged> {
    let search = Search::through(wrapper, context);
    let is_templated = wrapper["spec"].get("object-templates-raw").is_some();
    if search.saw_object && !is_templated {
        return search.found;
    }
    let reason = "delivers objects that bootdrift cannot read";
    search
        .found
        .or(Some(NotJudged::anywhere(Influence::Contains, reason)))
}

/// What an object that is inside another can reach.
fn one(object: &Value, context: Context) -> Option<NotJudged> {
    if text::is_butane(object) {
        return Some(NotJudged {
            influence: Influence::Contains,
            reason: "contains a Butane config".into(),
            scope: Scope::of_source(object),
        });
    }
    let (reason, scope) = match classify(object, context) {
        Reach::Unrelated => return None,
        Reach::Judged(Kind::CONFIG_MAP) if object.namespace().is_empty() => {
            return None;
        }
        Reach::Judged(kind) => (
            draft!("contains an object of kind {}", kind),
            Scope::of(object, context.release),
        ),
        Reach::NotJudged(inner) if inner.influence == Influence::Contains => {
            (inner.reason, inner.scope)
        }
        Reach::NotJudged(inner) => (
            draft!("contains an object that {}", inner.reason),
            inner.scope,
        ),
    };
    Some(NotJudged {
        influence: Influence::Contains,
        reason,
        scope,
    })
}

/// A complete object, and not a reference to one.
fn is_object(value: &Value) -> bool {
    let has_body = ["metadata", "spec", "data", "items"]
        .iter()
        .any(|key| !value[key].is_null());
    value["kind"].is_string() && has_body || text::is_butane(value)
}

struct Search {
    context: Context,
    /// Whether the holder's text may be run. That of an alert or a role only tells people what to run.
    may_run: bool,
    saw_object: bool,
    found: Option<NotJudged>,
}

impl Search {
    fn through(holder: &Value, context: Context) -> Self {
        let version = holder.api_version();
        let mut search = Self {
            context,
            may_run: !version.starts_with("monitoring.") && !version.starts_with("console."),
            saw_object: false,
            found: None,
        };
        search.members(holder);
        search
    }

    fn members(&mut self, map: &Value) {
        for (key, value) in map.members("") {
            if key == "objectDefinition" {
                // A policy may name a kind and nothing else, and then acts on all objects of that kind.
                self.object(value);
            } else if !["apiVersion", "ownerReferences", LAST_APPLIED].contains(&key.as_str()) {
                self.value(value);
            }
        }
        // A container's command line is spread over two lists.
        let words = map.list("command").iter().chain(map.list("args"));
        let line = Vec::from_iter(words.filter_map(Value::as_str)).join(" ");
        self.text(&line);
    }

    fn value(&mut self, value: &Value) {
        match value {
            Value::Object(_) if is_object(value) => self.object(value),
            Value::Object(_) => self.members(value),
            Value::Array(items) => items.iter().for_each(|item| self.value(item)),
            Value::String(text) => self.text(text),
            _ => {}
        }
    }

    fn object(&mut self, object: &Value) {
        self.saw_object = true;
        self.add(one(object, self.context));
    }

    fn text(&mut self, text: &str) {
        self.add(in_text(text.as_bytes(), self.may_run, self.context));
    }

    fn add(&mut self, found: Option<NotJudged>) {
        self.found = self
            .found
            .take()
            .into_iter()
            .chain(found)
            .reduce(NotJudged::and);
    }
}

/// What the objects in a text reach, if it is nothing but complete objects.
pub fn as_objects(text: &str, context: Context) -> Option<Reach> {
    if context.is_in_text || text.len() > MOST_PARSED_BYTES {
        return None;
    }
    let mut documents = document::parse(text).ok()?;
    documents.retain(|document| !document.is_null());
    let context = Context {
        is_in_text: true,
        ..context
    };
    let found = documents.iter().filter_map(|it| one(it, context));
    documents
        .iter()
        .all(is_object)
        .then(|| found.reduce(NotJudged::and).into())
}

/// What a text contains that could reach a node. With `may_run`, commands that change a cluster or a node count too.
pub fn in_text(bytes: &[u8], may_run: bool, context: Context) -> Option<NotJudged> {
    text::search(bytes, may_run, context.is_in_text, &|text| {
        as_objects(text, context)
    })
}
