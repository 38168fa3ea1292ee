//! The bootstrap host's `/etc/mcc/bootstrap`, where the operator has added its ControllerConfig and its pools.

use super::bootstrap;
use super::findings::Findings;
use super::folder::{Folder, ManifestFile};
use super::location::Location;
use super::view::{self, Seen, View};
use gather::install_dir::File;
use mco::kind::Kind;
use mco::release::{Release, fact};
use mco::render::pools;

const PULL_SECRET: &str = "machineconfigcontroller-pull-secret";

/// Unlike the installer, the render reads files of any name.
pub fn folder(files: &[File]) -> Folder {
    let mut folder = Folder::of(&[]);
    let read = |file: &File| (file.path.clone(), ManifestFile::of(file));
    folder.manifests = files.iter().map(read).collect();
    folder
}

pub fn read(folder: &Folder, release: Release, findings: &mut Findings) -> View {
    let mut view = View::new();
    for (name, manifest) in &folder.manifests {
        let pool = name.strip_suffix(".machineconfigpool.yaml");
        for mut seen in bootstrap::objects_in(manifest, folder.kind, release, findings) {
            if pool.is_some_and(pools::is_built_in) {
                seen.location = Location::file("");
            }
            // ControllerConfig has what the render needs of the other kinds.
            view.extend(Some(seen).filter(|seen| !view::has_fixed_files(seen.id.kind)));
        }
    }
    let secret = folder.manifests.get(PULL_SECRET).and_then(|manifest| {
        let mut secret = manifest.documents.loaded.clone().ok()?;
        secret.as_object_mut()?.remove("metadata");
        secret["metadata"]["name"] = "pull-secret".into();
        Seen::new(manifest.location(0), secret).filter(|seen| seen.id.kind == Kind::SECRET)
    });
    view.extend(secret);
    if release.has(fact::MANIFEST_REPLACES_POOL) {
        bootstrap::keep_one_pool_of_each_name(&mut view);
    }
    view
}
