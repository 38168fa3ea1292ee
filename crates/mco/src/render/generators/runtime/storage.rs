//! storage.conf, decoded into containers/storage's options and encoded again with a size. Follows `updateStorageConfig`.

use serde_json::Value;

use super::super::go::toml::Writer;
use super::super::source::{self, unknown_template};
use crate::release::fact;
use crate::render::generator::{Context, Failure};
use common::json::{Json, is_blank};

pub const PATH: &str = "/etc/containers/storage.conf";

/// What the templates of the known releases set, by table, in Go's order. All else is empty in them.
const STORAGE: [&str; 3] = ["driver", "runroot", "graphroot"];
const STORES: [&str; 2] = ["additionalimagestores", "additionallayerstores"];
const OVERLAY: [&str; 4] = ["mountopt", "mount_program", "size", "skip_mount_home"];
/// The encoder's `omitempty` does not drop a zero.
const NUMBERS: [&str; 3] = ["force_mask", "auto-userns-min-size", "auto-userns-max-size"];

pub fn with_size(context: &Context, size: &str) -> Result<String, Failure> {
    if !context.has(fact::STORAGE_CONF_KNOWN) {
        return Err(Failure::Unknown(format!(
            "how releases {} write {PATH} is not known",
            fact::STORAGE_CONF_KNOWN.earlier()
        )));
    }
    let template: Value =
        toml::from_str(&source::template(context, PATH)?).map_err(|_| unknown_template(PATH))?;
    let options = template.at("storage.options");
    let known_options = [&STORES[..], &["size", "overlay", "pull_options"]].concat();
    if sets_more_than(options, &known_options) || sets_more_than(&options["overlay"], &OVERLAY) {
        return Err(unknown_template(PATH));
    }

    let mut writer = Writer::default();
    writer.table("storage");
    for key in STORAGE {
        writer.set(key, template["storage"].text(key));
    }
    writer.table("storage.options");
    for key in STORES {
        writer.set_unless_empty(key, options[key].clone());
    }
    writer.set("size", size);
    for key in NUMBERS {
        writer.set(key, 0);
    }
    if !is_blank(&options["overlay"]) {
        writer.table("storage.options.overlay");
        for key in OVERLAY {
            writer.set_unless_empty(key, options["overlay"].text(key));
        }
    }
    if options.members("pull_options").next().is_some() {
        writer.table("storage.options.pull_options");
        for (key, value) in options.members("pull_options") {
            writer.set(key, value.clone());
        }
    }
    Ok(writer.finish())
}

fn sets_more_than(table: &Value, known: &[&str]) -> bool {
    table
        .members("")
        .any(|(key, value)| !known.contains(&key.as_str()) && !is_blank(value))
}
