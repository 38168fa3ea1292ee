use crate::mco::merge::{Era, Source};
use serde_json::Value;
pub fn merge_alike(a: &Value, b: &Value) -> bool {
    let parts = |config: &Value| {
        let spec = Source::new(config, Era::V15).spec;
        (spec["config"].clone(), spec["kernelArguments"].clone())
    };
    parts(a) == parts(b)
}
