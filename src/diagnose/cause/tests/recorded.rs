//! Installs in which the names on both sides come from the real operator.

use mco::api::{Annotation, Resource};
use mco::kind::Kind;
use mco::release::Release;
use mco::render::{Side, render_pools};
use serde_json::{Value, json};
use testing::recorded::{self, Answer, REFUSED};

use super::world::{causes, masters_waiting_for, object, read_with_cluster};
use crate::diagnose::diagnose;
use crate::diagnosis::{Checksum, Origin};

fn master_name(answer: &Answer) -> &str {
    let mut names = answer.names.split(' ');
    names
        .find(|name| name.starts_with("rendered-master-"))
        .unwrap()
}

/// The objects of a cluster that has a set's manifests. Its rendered config comes last, under the recorded name.
fn cluster_with(answer: &Answer, release: Release) -> Vec<Value> {
    let objects = recorded::objects(recorded::manifests(&answer.set));
    let templates = recorded::template_sources(release);
    let mut rendered = render_pools(&objects, &templates, Side::Cluster, release);
    let mut cluster = Vec::new();
    for kind in Kind::all() {
        let with_kind = |it: &Value| object(kind, it.name(), it.clone());
        cluster.extend(rendered.objects.all(kind).map(with_kind));
    }
    for source in &rendered.generated {
        cluster.push(object(Kind::MACHINE_CONFIG, source.name(), source.clone()));
    }
    let config = json!({
        "metadata": {"annotations": {Annotation::ReleaseVersion.key(): format!("{release}.0")}},
        "spec": rendered.pools.remove("master").unwrap().spec,
    });
    cluster.push(object(Kind::MACHINE_CONFIG, master_name(answer), config));
    cluster
}

#[test]
fn an_input_that_only_the_cluster_has_is_proven_from_bootstraps_recorded_name() {
    for (release, answers) in recorded::answers() {
        let base = answers.iter().find(|answer| answer.set == "base").unwrap();
        let wanted = master_name(base);
        let mut tried = 0;
        for group in ["mirrors/", "runtime-configs/"] {
            let drifts_by_one_object = |answer: &&Answer| {
                answer.set.starts_with(group)
                    && answer.names != REFUSED
                    && master_name(answer) != wanted
                    && recorded::manifests(&answer.set).len() == 1
            };
            let Some(answer) = answers.iter().find(drifts_by_one_object) else {
                continue;
            };
            let mut cluster = masters_waiting_for(wanted).to_vec();
            cluster.extend(cluster_with(answer, release));

            let folder = tempfile::tempdir().unwrap();
            let evidence = read_with_cluster(folder.path(), cluster);
            let pool = diagnose(&evidence, Some("master")).unwrap().pools.remove(0);

            let (case, extra) = (&answer.set, &recorded::manifests(&answer.set)[0]);
            assert_eq!(pool.cluster.checksum, Checksum::Ok, "{release} {case}");
            assert_eq!(pool.bootstrap.origin, Origin::Recovered, "{release} {case}");
            let cause = format!("proven {}/{}", extra.kind_name(), extra.name());
            assert_eq!(causes(&pool), [cause], "{release} {case}");
            tried += 1;
        }
        assert!(tried > 0, "{release} has no set that drifts by one object");
    }
}
