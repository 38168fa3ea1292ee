//! The names that both sides will give each pool, and what will differ between their configs.

use std::collections::BTreeSet;

use serde::Serialize;

use super::exact::ExactSide;
use crate::diagnosis::Mode;
use crate::diff::{self, Change, Trust};
use crate::redact::Redactor;

/// The results on the release's own templates.
#[derive(Default)]
pub struct Sides {
    pub bootstrap: Option<ExactSide>,
    pub cluster: Option<ExactSide>,
}

#[derive(Serialize)]
pub struct PoolNames {
    pub name: String,
    pub bootstrap: Named,
    pub cluster: Named,
    /// As `diff` would show them after the install.
    pub changes: Vec<Change>,
}

#[derive(Serialize)]
pub struct Named {
    /// The rendered name, or null if it is not known.
    pub name: Option<String>,
}

impl Sides {
    pub fn pools(&self, redactor: &Redactor) -> Vec<PoolNames> {
        let sides = [&self.bootstrap, &self.cluster].map(|side| {
            let certain = side.as_ref().filter(|side| side.is_certain);
            certain.map(|side| &side.rendered)
        });
        let rendered = sides.iter().flatten();
        let pools: BTreeSet<_> = rendered.flat_map(|side| side.pools.keys()).collect();
        let of_pool = |pool: &String| {
            let names = sides.map(|side| side?.name(pool));
            let redacted = |at: usize| {
                let mut config = serde_json::json!({"spec": sides[at]?.pools.get(pool)?.spec});
                redactor.value(&mut config);
                Some(config["spec"].take())
            };
            let specs = (names[0] != names[1]).then(|| redacted(0).zip(redacted(1)));
            let changes = specs.flatten().map(|(at_bootstrap, in_cluster)| {
                let labels = Mode::Install.labels();
                diff::compare(&at_bootstrap, &in_cluster, Trust::Verified, labels).changes
            });
            let [bootstrap, cluster] = names.map(|name| Named { name });
            PoolNames {
                name: redactor.text(pool),
                bootstrap,
                cluster,
                changes: changes.unwrap_or_default(),
            }
        };
        pools.into_iter().map(of_pool).collect()
    }
}
