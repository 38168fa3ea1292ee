//! KubeletConfigs and ContainerRuntimeConfigs: which of them a pool takes, and under which source's name.

use serde_json::Value;

use super::source::{self, File};
use crate::api::{Annotation, Pool, Resource};
use crate::kind::{Kind, ObjectRef};
use crate::release::fact;
use crate::render::generator::{Context, Failure, Generated};
use common::json::Json;

const LAST_SUFFIX: u32 = 9;

/// A kind of which each object becomes one source, `99-<pool>-generated-<what>[-N]`, for each pool that it selects.
pub struct PerPool {
    pub kind: Kind,
    pub what: &'static str,
    /// Refuses what the controller refuses before it selects pools.
    pub validate: fn(&Context, &Value) -> Result<(), Failure>,
}

impl PerPool {
    pub fn owns(&self, name: &str, pool: &str) -> bool {
        let stem = match name.rsplit_once('-') {
            Some((stem, suffix)) if suffix.parse::<u32>().is_ok() => stem,
            _ => name,
        };
        source::is_named(stem, "99", pool, self.what)
    }

    /// `files` gets an object and the source that the cluster has of it.
    pub fn generate(
        &self,
        context: &Context,
        files: impl Fn(&Value, Option<&Value>) -> Result<Vec<File>, Failure>,
    ) -> Result<Vec<Generated>, Failure> {
        let selected = self.selected(context)?;
        let mut made = Vec::new();
        for (object, name) in selected.iter().zip(self.names(context, &selected)?) {
            let files = files(object, context.observed_named(&name))?;
            let owner = ObjectRef::to(self.kind, object);
            made.push(source::make(context, &name, &files, Some(owner)));
        }
        Ok(made)
    }

    fn selected<'a>(&self, context: &Context<'a>) -> Result<Vec<&'a Value>, Failure> {
        let mut selected = Vec::new();
        for object in context.objects.all(self.kind) {
            let wanted = object.at("spec.machineConfigPoolSelector");
            let applies = Pool(context.pool).is_selected_by(wanted)
                && object.at("metadata.deletionTimestamp").is_null();
            // Bootstrap stops at a bad object of any pool.
            if !applies && !context.at_bootstrap() {
                continue;
            }
            match (self.validate)(context, object) {
                Err(Failure::Refused(..)) if self.is_already_refused(context, object) => {}
                Err(failure) => return Err(failure),
                Ok(()) if applies => selected.push(object),
                Ok(()) => {}
            }
        }
        Ok(selected)
    }

    /// Whether the cluster has refused this object already, and continues without it.
    fn is_already_refused(&self, context: &Context, object: &Value) -> bool {
        !context.at_bootstrap()
            && has_succeeded(object) == Some(false)
            && self.observed_of(context, object).is_none()
    }

    /// The name of the last source that the cluster has made of this object.
    fn observed_of<'a>(&self, context: &Context<'a>, object: &Value) -> Option<&'a str> {
        let is_owner =
            |owner: &Value| owner.kind_name() == self.kind.name && owner["name"] == object.name();
        let sources = context.observed.iter();
        sources
            .filter(|source| source.owners().iter().any(is_owner))
            .map(|source| source.name())
            .filter(|name| self.owns(name, context.role()))
            .max()
    }

    fn names(&self, context: &Context, selected: &[&Value]) -> Result<Vec<String>, Failure> {
        let (kind, pool) = (self.kind, context.role());
        let first = source::name(context, "99", self.what);
        let refuse = |object: &Value, why| Err(Failure::Refused(ObjectRef::to(kind, object), why));
        if context.at_bootstrap() {
            if let Some(second) = selected.get(1) {
                return refuse(
                    second,
                    format!("the bootstrap render takes only one {kind} for the pool {pool}"),
                );
            }
            return Ok(vec![first; selected.len()]);
        }
        let given =
            |object: &&Value| match object.annotations()[Annotation::NameSuffix.key()].as_str() {
                Some("") => Some(first.clone()),
                Some(suffix) => Some(format!("{first}-{suffix}")),
                None => self.observed_of(context, object).map(str::to_owned),
            };
        let mut names: Vec<_> = selected.iter().map(given).collect();
        // A new object takes the number after the highest.
        if let Some(new) = names.iter().position(Option::is_none) {
            let suffix = |name: &String| name.rsplit('-').next()?.parse::<u32>().ok();
            let highest = names.iter().flatten().filter_map(suffix).max().unwrap_or(0);
            if highest >= LAST_SUFFIX {
                return refuse(
                    selected[new],
                    format!("the pool {pool} already has ten {kind}s, which is the limit"),
                );
            }
            let is_first = selected.len() == 1 || !context.has(fact::NUMBERED_SOURCES);
            names[new] = Some(if is_first {
                first.clone()
            } else {
                format!("{first}-{}", highest + 1)
            });
        }
        let names: Vec<_> = names.into_iter().flatten().collect();
        if names.len() < selected.len()
            || (1..names.len()).any(|at| names[..at].contains(&names[at]))
        {
            return Err(Failure::Unknown(format!(
                "the result depends on the order in which the controller reads the pool's {kind}s"
            )));
        }
        Ok(names)
    }
}

/// Whether the controller succeeded with the object, if it has seen it. Before 4.14 it does not say which generation.
pub fn has_succeeded(object: &Value) -> Option<bool> {
    let last = object.conditions().next_back()?;
    let succeeded = matches!(last.kind(), "Success" | "Accepted") && last.is_true();
    let seen = object.at("status.observedGeneration").as_u64();
    let is_behind = seen.is_some() && seen < object.at("metadata.generation").as_u64();
    (!is_behind).then_some(succeeded)
}
