//! Typed views of Kubernetes objects.
//!
//! A view borrows the object's JSON and never rewrites it: a field that is unknown here is still part of a config's
//! name. A field that is absent reads as empty.

mod annotation;
mod condition;
mod machine_config;
mod node;
mod pool;
mod resource;

pub use annotation::{Annotation, ROLE_LABEL};
pub use condition::Condition;
pub use machine_config::{ConfigSpec, MachineConfig};
pub use node::{Node, NodeState};
pub use pool::Pool;
pub use resource::Resource;
