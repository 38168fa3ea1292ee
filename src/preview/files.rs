//! The request that `--apply` and `--base` name.

use std::path::PathBuf;

use anyhow::Result;

use super::request::Request;
use crate::intake::manifests::{self, Options};

pub fn read_files(apply: &[PathBuf], base: &[PathBuf], options: Options) -> Result<Request> {
    let options = Options {
        shrinks_unrelated: true,
        ..options
    };
    let found = manifests::read_change(apply, base, &options)?;
    Ok(Request {
        apply: found.objects,
        other_files: found.other_files,
        ..Request::default()
    })
}
