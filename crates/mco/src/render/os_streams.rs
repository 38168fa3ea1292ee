//! With OS streams, a pool's OS images come from OSImageStream, and not from ControllerConfig.
//!
//! Follows pkg/controller/render/render_controller.go and pkg/osimagestream.

use std::collections::BTreeMap;

use serde_json::Value;

use super::generators::gates;
use super::{Objects, Refusal, pools};
use crate::api::ConfigSpec;
use crate::kind::{Kind, ObjectRef};
use crate::merge::Renderer;
use crate::release::{Release, fact};
use crate::view::{Body, contents};
use common::json::Json;

pub const RHEL_9: &str = "rhel-9";
pub const RHEL_10: &str = "rhel-10";
/// OKD's only stream.
pub const CENTOS_10: &str = "centos-10";
const CRIO_DROP_INS: &str = "/etc/crio/crio.conf.d/";

/// One of the streams in OSImageStream's status.
#[derive(PartialEq)]
pub struct Stream<'a> {
    entry: &'a Value,
    release: Release,
}

/// The name that a pool asks for, or "" for the default. A custom pool follows the workers.
pub fn asked_for<'a>(objects: &'a Objects, pool: &str) -> &'a str {
    let pools = [pool, pools::template_role(pool)].map(|name| objects.named(Kind::POOL, name));
    let mut names = pools
        .into_iter()
        .flatten()
        .map(|it| it.text("spec.osImageStream.name"));
    names.find(|name| !name.is_empty()).unwrap_or_default()
}

/// None if OS streams are off. The error says why the pool's stream is not known.
pub fn of_pool<'a>(
    objects: &'a Objects,
    pool: &str,
    release: Release,
) -> Result<Option<Stream<'a>>, String> {
    let listed = gates::listed(objects, release).unwrap_or_default();
    let by_default = release.has(fact::OS_STREAMS_BY_DEFAULT);
    if !release.has(fact::OS_IMAGE_STREAM) || !listed.get("OSStreams").unwrap_or(&by_default) {
        return Ok(None);
    }
    let status = objects
        .only(Kind::OS_IMAGE_STREAM)
        .map_or(&Value::Null, |it| &it["status"]);
    let streams = status.list("availableStreams");
    if streams.is_empty() {
        return Err("the OS images come from the status of OSImageStream/cluster, which the input does not include".into());
    }
    let name = match asked_for(objects, pool) {
        "" => status.text("defaultStream"),
        name => name,
    };
    match streams.iter().find(|stream| stream["name"] == name) {
        Some(entry) => Ok(Some(Stream { entry, release })),
        None => Err("OSImageStream/cluster does not list the pool's OS stream".into()),
    }
}

impl Stream<'_> {
    /// Makes its images the default ones.
    pub fn put_into(&self, renderer: &mut Renderer) {
        renderer.blank["osImageURL"] = self.entry.text("osImage").into();
        renderer.blank["baseOSExtensionsContainerImage"] =
            self.entry.text("osExtensionsImage").into();
    }

    /// Why the controller refuses the pool's rendered `spec` with this stream.
    pub fn refusal(&self, pool: &str, spec: &Value) -> Option<Refusal> {
        let lacks_runc = self.release.has(fact::OS_STREAMS_BY_DEFAULT)
            && [RHEL_10, CENTOS_10].contains(&self.entry.text("name"))
            && ConfigSpec(spec).os_image() == self.entry.text("osImage");
        (lacks_runc && matches!(default_runtime(spec), Runtime::Runc(_))).then(|| Refusal {
            object: ObjectRef::new(Kind::POOL, pool),
            reason: "its default runtime is runc, which RHEL 10 does not have".into(),
        })
    }
}

/// With the path of the drop-in that decides.
pub enum Runtime<'a> {
    Runc(&'a str),
    Unreadable(&'a str),
    Other,
}

/// The last drop-in that names a runtime wins.
pub fn default_runtime(spec: &Value) -> Runtime<'_> {
    let files = ConfigSpec(spec).files().iter();
    let drop_ins: BTreeMap<&str, &Value> = files
        .map(|file| (file.text("path"), &file["contents"]))
        .filter(|(path, _)| path.starts_with(CRIO_DROP_INS))
        .collect();
    let mut runtime = Runtime::Other;
    for (path, resource) in drop_ins {
        let Body::Bytes(bytes) = contents(resource) else {
            continue;
        };
        let Ok(settings) = toml::from_slice::<Value>(&bytes) else {
            return Runtime::Unreadable(path);
        };
        match settings.text("crio.runtime.default_runtime") {
            "" => {}
            "runc" => runtime = Runtime::Runc(path),
            _ => runtime = Runtime::Other,
        }
    }
    runtime
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const RELEASE: Release = Release::v5(0);

    fn cluster(workers: &str) -> Objects {
        let stream = |name: &str| json!({"name": name, "osImage": format!("os/{name}"), "osExtensionsImage": "extensions"});
        let status =
            json!({"defaultStream": RHEL_9, "availableStreams": [stream(RHEL_9), stream(RHEL_10)]});
        let mut worker = pools::usual("worker");
        worker["spec"]["osImageStream"] = json!({"name": workers});
        Objects::from_iter([
            (
                Kind::OS_IMAGE_STREAM,
                json!({"metadata": {"name": "cluster"}, "status": status}),
            ),
            (Kind::POOL, worker),
        ])
    }

    fn image(objects: &Objects, pool: &str) -> Result<Value, String> {
        let mut renderer = Renderer::of(RELEASE, None);
        of_pool(objects, pool, RELEASE)?
            .unwrap()
            .put_into(&mut renderer);
        Ok(renderer.blank["osImageURL"].take())
    }

    #[test]
    fn a_custom_pool_follows_the_workers_and_the_masters_do_not() {
        let objects = cluster(RHEL_10);
        assert_eq!(image(&objects, "infra").unwrap(), "os/rhel-10");
        assert_eq!(image(&objects, "master").unwrap(), "os/rhel-9");
    }

    #[test]
    fn the_images_are_unknown_without_the_stream() {
        assert!(image(&cluster("rhel-11"), "worker").is_err());
        assert!(image(&Objects::default(), "worker").is_err());
        assert!(of_pool(&Objects::default(), "worker", Release::v4(22)) == Ok(None));
    }

    #[test]
    fn only_rhel_10_refuses_runc() {
        let source = "data:,%5Bcrio.runtime%5D%0Adefault_runtime%3D%22runc%22";
        let file = json!({"path": "/etc/crio/crio.conf.d/99", "contents": {"source": source}});
        for (name, is_refused) in [(RHEL_9, false), (RHEL_10, true)] {
            let spec = json!({"osImageURL": format!("os/{name}"), "config": {"storage": {"files": [file]}}});
            let objects = cluster(name);
            let stream = of_pool(&objects, "worker", RELEASE).unwrap().unwrap();
            assert_eq!(stream.refusal("worker", &spec).is_some(), is_refused);
        }
    }
}
