//! `--payload` as a folder. `tests/e2e/test_payload.py` has images.

use testing::recorded;

use crate::render::{RELEASE, real_name, recorded_install};

#[test]
fn a_folder_may_be_laid_out_as_oc_leaves_it() {
    let name = real_name("plain", RELEASE, "master");
    for (templates, manifests) in [("etc/mcc/templates/", "release-manifests/"), ("", "")] {
        let install = recorded_install("plain", RELEASE);
        for (file, text) in recorded::payload(RELEASE) {
            let place = match file.strip_prefix("templates/") {
                Some(template) => format!("{templates}{template}"),
                None => format!("{manifests}{file}"),
            };
            install.write(&format!("other/{place}"), text);
        }
        assert!(
            install
                .run("render ocp --payload other")
                .stdout
                .contains(&name)
        );
    }
}

#[test]
fn a_bad_payload_is_refused_with_its_cause() {
    let install = recorded_install("plain", RELEASE);
    let render = |payload: &str| install.run(&format!("render ocp --payload {payload}"));
    render("ocp").refuses("no templates/master");
    render("nowhere").refuses("is not a folder, and not an image");
    install.shell("ln -s /etc/passwd payload/templates/common/_base/files/link.yaml");
    render("payload").refuses("link.yaml is a link");
    install.write(
        "payload/templates/common/_base/files/large.yaml",
        vec![b' '; 9 << 20],
    );
    install.remove("payload/templates/common/_base/files/link.yaml");
    render("payload").refuses("limit of 8 MiB");
    install.remove("payload/templates/common/_base/files/large.yaml");
    install.write("payload/image-references", "{\"kind\": \"Pod\"}");
    render("payload").refuses("image-references: it is not an ImageStream");
}
