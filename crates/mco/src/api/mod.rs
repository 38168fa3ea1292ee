//! Typed views of Kubernetes objects.
//!
//! A view borrows the object's JSON and never rewrites it: a field that is unknown here is still part of a config's
//! name. A field that is absent reads as empty.

mod activity;
mod annotation;
mod condition;
mod event;
mod machine_config;
mod node;
mod pod;
mod pool;
mod resource;
mod write;

pub use activity::{REBOOTED, trimmed};
pub use annotation::{Annotation, ROLE_LABEL};
pub use condition::Condition;
pub use event::{Event, EventKind, rendered_config_in};
pub use machine_config::{ConfigSpec, MachineConfig};
pub use node::{Node, NodeState};
pub use pod::{DisruptionBudget, EvictionRefusal, Pod};
pub use pool::Pool;
pub use resource::Resource;
pub use write::Write;
