//! The template sources, `00-<role>` and `01-<role>-*`.

use serde_json::Value;

use super::{Doubt, DoubtKind, INPUTS, Objects, pools};
use crate::release::Release;

/// The template sources among `configs` from which the generators start for a pool.
pub fn of_pool(configs: &[Value], pool: &str) -> Vec<Value> {
    let role = pools::template_role(pool);
    let is_base = |config: &&Value| pools::is_template(config) && pools::role(config) == role;
    configs.iter().filter(is_base).cloned().collect()
}

/// Rewrites template sources that were filled from the objects `from`, as if they had been filled from `to`.
/// It covers the inputs that have a `refill`, and returns a doubt for each rewrite that is not exact.
pub fn refill<'a>(
    templates: impl IntoIterator<Item = &'a mut Value>,
    from: &Objects,
    to: &Objects,
    release: Release,
) -> Vec<Doubt> {
    let mut specs: Vec<_> = (templates.into_iter())
        .filter_map(|config| config.get_mut("spec"))
        .collect();
    let mut doubts = Vec::new();
    for input in INPUTS {
        let Some(refill) = input.refill.filter(|_| input.differs(from, to)) else {
            continue;
        };
        for spec in &mut specs {
            if let Err(reason) = refill(spec, from, to, release) {
                doubts.push(Doubt::new(DoubtKind::Unknown, input.kind, reason));
            }
        }
    }
    doubts
}
