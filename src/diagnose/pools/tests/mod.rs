//! Whatever is saved of an install, and whenever, the verdict is never the opposite of the truth.

mod install;

use std::fs;
use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::{Value, json};

use crate::diagnosis::Verdict;
use install::{Moment, PIECES};
use testing::seeded;

static HEALTHY: LazyLock<Vec<Moment>> = LazyLock::new(install::healthy);
static DRIFTED: LazyLock<Vec<Moment>> = LazyLock::new(install::drifted);

/// What happened to one piece of evidence.
#[derive(Clone, Copy, Debug)]
enum Fate {
    Lost,
    Saved,
    /// Saved at another moment than the rest.
    SavedAt(Index),
    CutShort(Index),
}

fn fates() -> impl Strategy<Value = Vec<Fate>> {
    let fate = prop_oneof![
        5 => Just(Fate::Lost),
        4 => Just(Fate::Saved),
        1 => any::<Index>().prop_map(Fate::SavedAt),
        1 => any::<Index>().prop_map(Fate::CutShort),
    ];
    prop::collection::vec(fate, PIECES.len())
}

/// The master pool's verdict, if anything was saved that shows that pool.
fn verdict(timeline: &[Moment], now: usize, fates: &[Fate]) -> Option<Verdict> {
    let folder = tempfile::tempdir().unwrap();
    for (piece, fate) in PIECES.into_iter().zip(fates) {
        let moment = match fate {
            Fate::Lost => continue,
            Fate::SavedAt(other) => other.get(timeline),
            Fate::Saved | Fate::CutShort(_) => &timeline[now],
        };
        for (path, mut text) in moment.files(piece) {
            if let Fate::CutShort(at) = fate {
                text.truncate(at.index(text.len() + 1));
            }
            let path = folder.path().join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
    }
    let evidence = crate::intake::read(&[folder.path().to_owned()]).ok()?;
    let pools = super::all(&evidence);
    let master = pools.iter().find(|pool| pool.name == "master")?;
    Some(master.row.verdict())
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn no_part_of_a_healthy_install_is_drift(now in 0..HEALTHY.len(), fates in fates()) {
        prop_assert_ne!(verdict(&HEALTHY, now, &fates), Some(Verdict::Drift));
    }

    #[test]
    fn no_part_of_a_drifted_install_is_clean(now in 0..DRIFTED.len(), fates in fates()) {
        prop_assert_ne!(verdict(&DRIFTED, now, &fates), Some(Verdict::Clean));
    }
}

#[test]
fn complete_evidence_gives_a_verdict_once_the_pool_has_a_rendered_config() {
    let all = [Fate::Saved; PIECES.len()];
    for (timeline, truth) in [(&*HEALTHY, Verdict::Clean), (&*DRIFTED, Verdict::Drift)] {
        let rendered = timeline.iter().position(Moment::has_target).unwrap() - 1;
        for now in 0..timeline.len() {
            let wanted = if now < rendered {
                Verdict::Inconclusive
            } else {
                truth
            };
            assert_eq!(verdict(timeline, now, &all), Some(wanted), "moment {now}");
        }
    }
}

#[test]
fn a_node_without_annotations_is_in_the_pool_that_selects_it() {
    let node = |name: &str, os: &str, roles: &[&str]| {
        let mut labels = json!({"kubernetes.io/os": os});
        for role in roles {
            labels[format!("node-role.kubernetes.io/{role}")] = "".into();
        }
        let metadata = json!({"name": name, "uid": name, "labels": labels});
        json!({"apiVersion": "v1", "kind": "Node", "metadata": metadata})
    };
    for has_selectors in [true, false] {
        let pool = |name: &str| {
            let selector = json!({"matchLabels": {format!("node-role.kubernetes.io/{name}"): ""}});
            json!({
                "apiVersion": "machineconfiguration.openshift.io/v1",
                "kind": "MachineConfigPool",
                "metadata": {"name": name, "uid": name},
                "spec": {"nodeSelector": has_selectors.then_some(selector)},
            })
        };
        let mut items: Vec<Value> = ["master", "worker", "infra", "gpu"].map(pool).into();
        items.extend([
            node("compact", "linux", &["master", "worker"]),
            node("router", "linux", &["worker", "infra"]),
            node("plain", "linux", &["worker"]),
            node("contested", "linux", &["worker", "infra", "gpu"]),
            node("windows", "windows", &["worker"]),
        ]);
        let folder = tempfile::tempdir().unwrap();
        let list = json!({"apiVersion": "v1", "kind": "List", "items": items});
        fs::write(folder.path().join("cluster.json"), list.to_string()).unwrap();

        let evidence = crate::intake::read(&[folder.path().to_owned()]).unwrap();
        let nodes = super::nodes::all(&evidence);
        let placed: Vec<_> = nodes.iter().map(|(pool, it)| (it.name, *pool)).collect();
        assert_eq!(
            placed,
            [
                ("compact", "master"),
                ("plain", "worker"),
                ("router", "infra")
            ]
        );
    }
}
