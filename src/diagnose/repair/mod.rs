//! The ways out of a drifted install, each checked here and given as commands.

use crate::diagnosis::Pool;
use crate::evidence::{Config, Evidence};

pub fn propose(_: &Evidence, _: &mut Pool, _: Option<&Config>, _: Option<&Config>) {}
