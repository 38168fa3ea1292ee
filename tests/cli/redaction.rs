//! Secrets in any place of an object, strict mode, and `redact --in-place`.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::MetadataExt;

use serde_json::json;

use crate::harness::*;

const LOG: &str = "first\npassword=Summer2024!\nlast\n";

/// `text` with each marker as `§`.
fn shape(text: &str) -> String {
    regex::regex!("REDACTED-[0-9a-f]{6}-[0-9a-f]{16}")
        .replace_all(text, "§")
        .into_owned()
}

fn in_place(name: &str, bytes: impl AsRef<[u8]>) -> (Install, Outcome) {
    let install = Install::new("hosted");
    let outcome = install
        .write(&format!("folder/{name}"), bytes)
        .run("redact --in-place folder");
    (install, outcome)
}

fn rewritten(name: &str, text: &str) -> String {
    let (install, outcome) = in_place(name, text);
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    shape(&install.text(&format!("folder/{name}")))
}

#[test]
fn no_place_in_an_object_is_safe_for_a_secret() {
    let secret = "FAKE-key-f43dff9a0dc5";
    let mut leaky = config("99-leaky", file(&format!("/etc/site/{secret}"), "a"));
    leaky["metadata"]["annotations"] = json!({secret: "a", "note": secret});
    leaky["spec"]["kernelArguments"] = json!([format!("site={secret}")]);
    leaky["spec"]["unknown"] = json!({secret: [secret]});
    leaky["spec"]["config"]["storage"]["links"] =
        json!([{"path": "/a", "target": format!("/mnt/{secret}")}]);
    leaky["spec"]["config"]["systemd"] = json!({"units": [{"name": format!("{secret}.service"), "dropins": [{"name": "a.conf", "contents": secret}]}]});
    let install = Install::new("hosted");
    install.write("leaky.json", leaky.to_string()).write(
        "plain.json",
        config("99-plain", file("/b", "b")).to_string(),
    );
    // The harness fails on any output that holds the secret.
    assert_eq!(install.run("compare plain.json leaky.json").status, 1);
    let bundle = install.shell("bootdrift redact leaky.json -o b.tar.gz && tar -xzOf b.tar.gz");
    assert!(
        bundle.stdout.contains("/etc/site/REDACTED-"),
        "{}",
        bundle.stdout
    );
}

#[test]
fn strict_mode_hides_own_files_and_still_compares_them() {
    let install = Install::new("hosted");
    for (name, text) in [
        ("a", "the vault is in room nine\n"),
        ("b", "the vault is in room ten\n"),
    ] {
        let mut own = config("99-own", file("/etc/motd", text));
        own["spec"]["config"]["systemd"] =
            json!({"units": [{"name": "a.service", "contents": "# by the vault"}]});
        install.write(name, own.to_string());
    }
    assert!(install.run("compare a b").stdout.contains("room"));
    let strict = install.run("compare a b --strict --format json");
    assert!(!strict.stdout.contains("vault"));
    assert_eq!(strict.report().changes(), ["file:/etc/motd"]);
    assert_eq!(install.run("compare a a --strict").status, 0);
    let bundle = install
        .shell("bootdrift redact a --strict -o b.tar.gz && tar -xzOf b.tar.gz")
        .stdout;
    assert!(
        bundle.contains("a.service")
            && !bundle.contains("vault")
            && !bundle.contains(&base64("the vault"))
    );
}

#[test]
fn a_strict_bundle_gives_the_same_cause() {
    let install = Install::new("drifted");
    install.diff(&format!("{ALL} --strict")).proves_no_proxy();
    install.run(&format!("redact {ALL} --strict -o b.tar.gz"));
    let report = install.diff("b.tar.gz");
    assert_eq!(
        report.proves_no_proxy().alarms(),
        install.diff(ALL).alarms()
    );
}

#[test]
fn text_keeps_all_but_its_secrets() {
    let files = [
        "first\nerror: expected -----BEGIN PRIVATE KEY----- in tls.key\ntoken=§\nlast",
        "{\"z\":1,\"kind\":\"Event\",\"uri\":\"/a?access_token=§\\u0026n=1\"}\n{\"kind\":\"Event\",\"a\":\"b\"}\n",
        "{\n    \"z\": \"a\",\r\n    \"password\": \"§\"\n}",
        "# by hand, with token=§\nkind: Secret\napiVersion: v1   # core\nstringData:\n  note: '§'\nmetadata: {name: a}\n",
        "$ oc login -p §\nkind: ConfigMap\ndata:\n  a.ini: |\n    user = me\n    password = §\n  b: folded over\n    lines with token=§ in it\n",
    ];
    for file in files {
        assert_eq!(rewritten("a.txt", &file.replace('§', "hunter22")), file);
    }
}

#[test]
fn a_long_log_is_streamed_whole() {
    let key = format!(
        "-----BEGIN PRIVATE KEY-----\n{}-----END PRIVATE KEY-----",
        "AAAA\n".repeat(400)
    );
    let part = format!("{}§\n", "I0105 synced\n".repeat(100));
    assert!(rewritten("a.log", &part.replace('§', &key).repeat(800)) == part.repeat(800));
}

#[test]
fn a_secret_from_one_file_goes_from_another_and_links_are_left() {
    let install = Install::new("drifted");
    install.write("cluster/a.log.gz", gzip(b"tried FAKE-proxy-7c1d9e40\n"));
    let script = "ln -s ../nodes cluster/link && bootdrift redact --in-place cluster >&2 && zcat cluster/a.log.gz";
    assert_eq!(shape(&install.shell(script).stdout), "tried §\n");
    assert!(install.text(SERVED).contains("FAKE-"));
}

#[test]
fn utf_16_stays_utf_16_and_binary_data_keeps_its_length() {
    let wide: Vec<u8> = format!("\u{feff}{LOG}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let after = in_place("a.log", wide).0.bytes("folder/a.log");
    assert_eq!(
        shape(&encoding_rs::UTF_16LE.decode(&after).0),
        "first\npassword=§\nlast\n"
    );
    let (install, outcome) = in_place("core", b"\0\x01\xff password=hunter22 \0");
    assert_eq!(
        install.bytes("folder/core"),
        b"\0\x01\xff password=******** \0"
    );
    assert!(outcome.stderr.contains("not text: folder/core"));
    let keytab = b"\x05\x02\0\0\0\x45\0\x02\0\x0bEXAMPLE.COM";
    let after = in_place("krb5.keytab", keytab)
        .0
        .bytes("folder/krb5.keytab");
    assert_ne!(after, keytab);
}

#[test]
fn a_log_with_a_hole_is_text() {
    let log = format!("first\n{}password=§\0last\n", "\0".repeat(600));
    assert_eq!(rewritten("a.log", &log.replace('§', "hunter22")), log);
}

#[test]
fn a_program_stays_whole_and_is_named() {
    let program = b"\x7fELF\x02\x01\x01\0 password=hunter22 \0";
    let members = [
        ("bin/passwd".into(), program.into()),
        ("a.log".into(), LOG.into()),
    ];
    let install = Install::new("hosted");
    install
        .write("folder/passwd", program)
        .write("folder/a.tar", tar(&members));
    let outcome = install.run("redact --in-place folder");
    assert_eq!(outcome.status, 0);
    assert!(outcome.stdout.contains("Could not read 2 files as text"));
    for name in ["folder/passwd", "folder/a.tar: bin/passwd"] {
        assert!(
            outcome.stderr.contains(&format!("not text: {name}\n")),
            "{}",
            outcome.stderr
        );
    }
    install.shell("tar -xf folder/a.tar");
    assert_eq!(install.bytes("folder/passwd"), program);
    assert_eq!(install.bytes("bin/passwd"), program);
    assert_eq!(shape(&install.text("a.log")), "first\npassword=§\nlast\n");
}

#[test]
fn a_script_loses_its_secrets_and_none_of_its_code() {
    let scripts = [
        (
            "a.py",
            "token = words[0]\npassword = ask(prompt)\nconnect(password=password, token='(')\nSECRET = '§'\nos.system('sshpass -p § ssh a')\n",
        ),
        (
            "a",
            "#!/usr/bin/perl\nfor my $key (keys %$Table2) { $pass = $self->{pass}; }\nFile::Spec->catdir($a);\nmy $password = \"§\";\n",
        ),
        (
            "set-password",
            "#!/bin/sh\nlist_passwd='getent passwd'\ntoken=next\ngrep password file\nPASSWORD=§; run\n",
        ),
        ("passwd", "root:x:0:0:root:/root:/bin/bash\n"),
        (
            "common-password",
            "# rules\npassword required pam_unix.so\n",
        ),
    ];
    for (name, script) in scripts {
        assert_eq!(rewritten(name, &script.replace('§', "opensesame")), script);
    }
}

#[test]
fn a_password_in_a_script_may_hold_signs_and_spaces() {
    let scripts = [
        ("a.py", "password = '§'\n", "@dmin(20%s24"),
        ("a.sh", "PASSWORD=§\n", "@dmin2024"),
        ("a.sh", "cat <<EOT\npassword = §\nEOT\n", "two words"),
    ];
    for (name, script, password) in scripts {
        assert_eq!(rewritten(name, &script.replace('§', password)), script);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_writer_that_keeps_the_file_open_loses_no_line() {
    for appends in [true, false] {
        let install = Install::new("hosted");
        install.write("folder/a.log", "");
        let mut options = fs::File::options();
        let mut log = (options.write(true).append(appends))
            .open(install.path("folder/a.log"))
            .unwrap();
        log.write_all(LOG.as_bytes()).unwrap();
        let outcome = install.run("redact --in-place folder");
        assert!(
            outcome
                .stderr
                .contains("folder/a.log: another program is writing it")
        );
        log.write_all(b"later\n").unwrap();
        assert_eq!(
            install.text("folder/a.log"),
            "first\npassword=***********\nlast\nlater\n"
        );
    }
}

#[test]
fn a_signal_leaves_no_partial_copy() {
    let log = LOG.repeat(100_000);
    let install = Install::new("hosted");
    install.write("folder/a.log", &log);
    // The program is held as soon as its copy appears, so that the signal finds it at work.
    let outcome = install.shell(
        "bootdrift redact --in-place folder & job=$!
        while set -- folder/.bootdrift-*; [ ! -e \"$1\" ] && kill -0 $job; do :; done
        kill -STOP $job; kill -TERM $job; kill -CONT $job; wait $job",
    );
    assert_eq!(outcome.status, 2);
    assert!(
        outcome
            .stderr
            .contains("terminated; run the same command again")
    );
    assert!(install.text("folder/a.log") == log);
    assert_eq!(fs::read_dir(install.path("folder")).unwrap().count(), 1);
}

#[test]
fn a_cut_gzip_keeps_what_can_be_read() {
    let lines: String = (0..20_000)
        .map(|number| format!("line {number}\n"))
        .collect();
    let whole = gzip(format!("{LOG}{lines}").as_bytes());
    let (install, outcome) = in_place("a.gz", &whole[..whole.len() - 200]);
    assert!(outcome.status == 0 && outcome.stderr.contains("cut short"));
    let after = shape(&install.shell("zcat folder/a.gz").stdout);
    assert!(after.starts_with("first\npassword=§\n") && after.contains("line 19000\n"));
}

#[test]
fn nested_archives_are_packed_again() {
    let long_name = format!("{}/a.log", "folder".repeat(30));
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("a.log.zst", zip::write::SimpleFileOptions::default())
        .unwrap();
    zip.write_all(&zstd::encode_all(LOG.as_bytes(), 0).unwrap())
        .unwrap();
    let members = [
        (long_name.clone(), LOG.into()),
        ("a.zip".into(), zip.finish().unwrap().into_inner()),
    ];
    let mut xz =
        lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    xz.write_all(&tar(&members)).unwrap();
    let (install, outcome) = in_place("a.tar.xz", xz.finish().unwrap());
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);

    let packed = install.bytes("folder/a.tar.xz");
    let mut archive = tar::Archive::new(lzma_rust2::XzReader::new(packed.as_slice(), true));
    archive.unpack(install.path("out")).unwrap();
    let mut zip = zip::ZipArchive::new(fs::File::open(install.path("out/a.zip")).unwrap()).unwrap();
    let mut inner = String::new();
    zstd::Decoder::new(zip.by_name("a.log.zst").unwrap())
        .unwrap()
        .read_to_string(&mut inner)
        .unwrap();
    for text in [inner, install.text(&format!("out/{long_name}"))] {
        assert_eq!(shape(&text), "first\npassword=§\nlast\n");
    }
}

#[test]
fn owner_mode_and_times_are_kept() {
    let install = Install::new("hosted");
    // Only root can give a file away.
    install
        .write("folder/a", LOG)
        .shell("chown 12:34 folder/a; chmod 440 folder/a; touch -d @86400 folder/a");
    let attributes = || {
        let metadata = install.path("folder/a").metadata().unwrap();
        (
            metadata.uid(),
            metadata.gid(),
            metadata.mode(),
            metadata.mtime(),
            metadata.atime(),
        )
    };
    let before = attributes();
    install.run("redact --in-place folder");
    assert_eq!(attributes(), before);
    assert_ne!(install.text("folder/a"), LOG);
}

#[test]
fn what_cannot_be_finished_is_left_and_named() {
    let mut spoiled = gzip(LOG.repeat(100).as_bytes());
    let checksum = spoiled.len() - 6;
    spoiled[checksum] ^= 1;
    let install = Install::new("hosted");
    install
        .write("folder/a.gz", &spoiled)
        .write("folder/b.log", LOG);
    install
        .run("redact --in-place folder")
        .refuses("NOT REDACTED, and left as it was: folder/a.gz");
    assert_eq!(install.bytes("folder/a.gz"), spoiled);
    assert_ne!(install.text("folder/b.log"), LOG);

    // A limit on a file's size stands in for a full disk.
    install.write("full/a.log", LOG.repeat(1000));
    install
        .shell("trap '' XFSZ; ulimit -f 1; bootdrift redact --in-place full")
        .refuses("full/a.log");
    assert_eq!(install.text("full/a.log"), LOG.repeat(1000));
    assert_eq!(fs::read_dir(install.path("full")).unwrap().count(), 1);
}

#[test]
fn an_error_names_a_path_as_it_was_typed() {
    let path = "tmp.pnIxgL0nFi/kX9vQ2mZ7rT4wB8c/case.tar.gz";
    Install::new("healthy")
        .run(&format!("diff {path}"))
        .refuses(path);
}
