//! Image's blocked and allowed registries, adjusted so that nodes can still pull the release.
//!
//! Follows `getValidBlockedAndAllowedRegistries`.

use serde_json::Value;

use super::super::source::strings;
use super::conf::Registries;
use super::mirrors::{MirrorSet, Pull};
use super::scope;
use crate::kind::Kind;
use crate::release::fact;
use crate::render::generator::{Context, Failure};
use common::json::Json;

#[derive(Default)]
pub struct Access<'a> {
    /// Blocked in registries.conf, which leaves their mirrors open.
    pub blocked: Vec<&'a str>,
    /// Rejected in policy.json, at their mirrors too.
    pub rejected: Vec<&'a str>,
    pub allowed: Vec<&'a str>,
    /// Whether any of this makes the controller write policy.json.
    pub edits_policy: bool,
}

/// The release's own image, from the object that this side reads, or else from the other side's object.
pub fn release_image<'a>(context: &Context<'a>) -> Result<&'a str, Failure> {
    let mut places = [
        (Kind::CLUSTER_VERSION, "status.desired.image"),
        (Kind::CONTROLLER_CONFIG, "spec.releaseImage"),
    ];
    if context.at_bootstrap() {
        places.reverse();
    }
    let mut images = places
        .into_iter()
        .filter_map(|(kind, path)| Some(context.objects.only(kind)?.text(path)));
    images.find(|image| !image.is_empty()).ok_or_else(|| {
        Failure::Unknown(
            "the controller never blocks the release image, and the input does not name that image"
                .to_owned(),
        )
    })
}

impl<'a> Access<'a> {
    /// `sources` is Image's `spec.registrySources`.
    pub fn new(
        context: &Context<'a>,
        sources: &'a Value,
        sets: &[MirrorSet<'a>],
    ) -> Result<Self, Failure> {
        let (blocked, allowed) = (
            strings(&sources["blockedRegistries"]),
            strings(&sources["allowedRegistries"]),
        );
        let mut access = Self::default();
        if blocked.is_empty() || access.block(context, &blocked, sets)? {
            access.allowed.extend(&allowed);
        } else {
            access = Self::default();
        }
        // Bootstrap adds them twice, which shows only in what it refuses.
        if context.at_bootstrap() && context.has(fact::BLOCKING_SPARES_RELEASE) {
            access.allowed.extend(&allowed);
        }
        access.edits_policy = !access.rejected.is_empty()
            || !access.allowed.is_empty()
            || (!context.has(fact::BLOCKING_SPARES_RELEASE)
                && sources["allowedRegistries"].is_array());
        Ok(access)
    }

    /// Returns false if the controller fails on a mirror of the release. It then continues without either list.
    fn block(
        &mut self,
        context: &Context<'a>,
        blocked: &[&'a str],
        sets: &[MirrorSet<'a>],
    ) -> Result<bool, Failure> {
        let image = release_image(context)?;
        let release = scope::repository(image);
        if !context.has(fact::BLOCKING_SPARES_RELEASE) {
            self.blocked = blocked.to_vec();
            if let Some(at) = blocked
                .iter()
                .position(|scope| Some(*scope) == release.split('/').next())
            {
                self.blocked.remove(at);
            }
            self.rejected = self.blocked.clone();
            return Ok(true);
        }
        let is_open = |(name, pull): &(String, Pull)| {
            *pull == Pull::ByDigest && !blocked.iter().any(|outer| scope::is_within(name, outer))
        };
        for scope in blocked {
            let holds_release = scope::is_within(release, scope);
            if holds_release {
                let by_digest = &sets[..sets.partition_point(|set| set.pull == Pull::ByDigest)];
                let mirrors =
                    Registries::new(context, by_digest, &[], blocked)?.mirrors_of(release);
                if image.contains('@') && !mirrors.iter().all(|(name, _)| scope::is_canonical(name))
                {
                    return Ok(false);
                }
                if !image.contains('@') || !mirrors.iter().any(is_open) {
                    continue;
                }
                self.allowed.push(release);
            }
            self.blocked.push(scope);
            if *scope != release {
                self.rejected.push(scope);
            }
        }
        Ok(true)
    }

    /// Whether registries are both allowed and blocked, apart from the release's own repository.
    pub fn is_contradictory(&self, context: &Context) -> bool {
        let only_allows_release = || {
            context.has(fact::BLOCKING_SPARES_RELEASE)
                && release_image(context)
                    .is_ok_and(|image| self.allowed == [scope::repository(image)])
        };
        !self.allowed.is_empty() && !self.rejected.is_empty() && !only_allows_release()
    }
}
