//! Previews with templates, and of an upgrade.
