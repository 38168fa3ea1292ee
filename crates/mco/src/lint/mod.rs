//! The mistakes that people make in manifests. `preflight` and `preview` both use these lints.
//!
//! Each lint gives a [`Mistake`] and its message. The command decides the check id and the severity.

mod mistake;
mod object;
mod overrides;
mod profile;
mod selection;
mod units;

pub use mistake::{Lint, Mistake};
pub use object::{
    dropped_fields, fails_on_node, generated, ignored_fields, invalid_proxy, is_butane,
    redaction_marker, refused_by_api, title, wrong_kind,
};
pub use overrides::overrides;
pub use profile::{
    MOVE_KUBELET_SETTINGS, performance_profile, rival_kubelet_configs, why_unplaced,
};
pub use selection::{empty_selector, no_pool, selects_a_pool, unread_name};
pub use units::missing_units;
