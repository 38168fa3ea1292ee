mod commuting;
mod tables;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use common::json::Json;

const SECRET: &str = "hunter2-4f9a8b7c6d";

fn redactor() -> Redactor {
    Redactor::knowing(&[], Secrecy::Usual).unwrap()
}

/// `text` with each marker as `#`.
fn shape(text: &str) -> String {
    masks::without_markers(text).replace('\0', "#")
}

fn config_with(path: &str, source: &str) -> Value {
    json!({"spec": {"config": {"storage": {"files": [{"path": path, "contents": {"source": source}}]}}}})
}

fn contents_of(config: &Value) -> String {
    let source = config.list("spec.config.storage.files")[0].text("contents.source");
    let bytes = data_url::DataUrl::parse(source).unwrap().bytes().unwrap();
    String::from_utf8(if data_url::is_gzip(&bytes) {
        data_url::inflate(&bytes).unwrap()
    } else {
        bytes
    })
    .unwrap()
}

#[test]
fn only_the_secret_value_goes() {
    for template in [
        "HTTP_PROXY=http://me:#@proxy.example.com:3128",
        "password = #\nuser = me",
        "node.session.auth.password_in = #",
        "psk=#",
        r##"{"auths":{"a.example":{"auth":"#","email":"me"}}}"##,
        r##"level=info msg="got {\"token\":\"#\"}""##,
        "client-key-data: #",
        "aws_secret_access_key = #",
        r##"{"aadClientSecret": "#", "tenantId": "t"}"##,
        "Authorization: Bearer #",
        "mysql -u root -p# app",
        "${DB_PASSWORD:-#}",
        "Environment=\"API_TOKEN=#\"",
        "    auth_pass #",
        "- name: DB_PASSWORD\n  value: #\n",
        "machine a login me password #",
        "<password>#</password>",
        "password: |\n  #\nuser: me\n",
    ] {
        assert_eq!(
            shape(&redactor().text(&template.replace('#', SECRET))),
            template
        );
    }
}

#[test]
fn secrets_that_show_themselves_need_no_name() {
    let pem = |kind: &str| {
        format!("-----BEGIN {kind}PRIVATE KEY-----\nMIIB\nAAAA\n-----END {kind}PRIVATE KEY-----")
    };
    let keys = ["", "RSA ", "EC ", "OPENSSH ", "ENCRYPTED "].map(pem);
    let others = [
        "$6$salt$abcDEF123./",
        "$2b$10$abcDEF123",
        "eyJhbGciOiJub25lIn0.eyJzdWIiOiJtZSJ9.c2ln",
        "sha256~aaaaaaaaaaaaaaaaaaaaaaaa",
    ];
    for secret in keys.iter().map(String::as_str).chain(others) {
        assert_eq!(
            shape(&redactor().text(&format!("before {secret} after"))),
            "before # after"
        );
        let escaped = json!(format!("before {secret} after")).to_string();
        assert_eq!(shape(&redactor().text(&escaped)), r#""before # after""#);
    }
    assert_eq!(
        shape(&redactor().text(&format!("cut short: {}", &keys[0][..36]))),
        "cut short: #"
    );
}

#[test]
fn ordinary_text_stays() {
    for text in [
        "secretName: tls\nautomountServiceAccountToken: false\ntoken_file = /run/token",
        "PasswordAuthentication no\npassword=${PASSWORD}\ntoken=$(cat /run/token)",
        "image: registry.example.com:5000/os@sha256:0123456789abcdef0123456789abcdef",
        "https://api.example.com:6443/path?email=me@example.com",
        "-----BEGIN PUBLIC KEY-----\nMIIB\n-----END PUBLIC KEY-----",
    ] {
        assert_eq!(redactor().text(text), text);
    }
}

#[test]
fn equal_stays_equal_under_one_key_only() {
    let (one, other) = (redactor(), redactor());
    assert_eq!(one.text("password=a1b2c3"), one.text("password=a1b2c3"));
    assert_ne!(one.text("password=a1b2c3"), one.text("password=a1b2c4"));
    assert_ne!(one.text("password=a1b2c3"), other.text("password=a1b2c3"));
    let once = one.text("password=a1b2c3");
    assert_eq!(other.text(&once), once);
}

#[test]
fn data_urls_are_opened_and_keep_their_form() {
    let clear = format!("user = me\npassword = {SECRET}\n");
    let packed = data_url::to_base64(&data_url::deflate(clear.as_bytes()));
    let plain = data_url::to_base64(clear.as_bytes());
    for source in [
        format!("data:,{}", data_url::escape(clear.as_bytes())),
        format!("data:;base64,{plain}"),
        format!("data:;base64,{packed}"),
    ] {
        let mut config = config_with("/etc/own.conf", &source);
        redactor().value(&mut config);
        assert_eq!(shape(&contents_of(&config)), "user = me\npassword = #\n");
    }
}

#[test]
fn key_files_and_hashes_are_hidden_completely() {
    let mut config = config_with("/etc/own/tls.key", "data:,anything");
    config["spec"]["config"]["passwd"] =
        json!({"users": [{"name": "core", "passwordHash": "short"}]});
    redactor().value(&mut config);
    assert_eq!(shape(&contents_of(&config)), "#");
    assert_eq!(
        shape(config.list("spec.config.passwd.users")[0].text("passwordHash")),
        "#"
    );
}

#[test]
fn a_luks_key_goes_and_what_finds_the_disk_stays() {
    let luks = |key: &str| {
        json!({"variant": "openshift", "storage": {"luks": [{
            "device": "/dev/disk/by-id/nvme-Maker_Z8K2Q9X7M4PL",
            "clevis": {"tang": [{"thumbprint": "x8mK2qZ7vR4tYb9NcEh1JdK5uGf"}]},
            "key_file": {"inline": key},
        }]}})
    };
    let mut config = luks("open sesame");
    redactor().value(&mut config);
    assert_eq!(shape(&config.to_string()), luks("#").to_string());
}

#[test]
fn a_secret_and_its_copy_in_an_annotation_go() {
    let mut secret = json!({"kind": "Secret", "metadata": {"name": "a"}, "data": {"any": data_url::to_base64(b"tiny")}, "stringData": {"other": "plain"}});
    secret["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": secret.to_string()});
    redactor().value(&mut secret);
    assert!(
        !secret.to_string().contains("dGlueQ") && !secret.to_string().contains("plain"),
        "{secret}"
    );
}

#[test]
fn a_secret_seen_once_goes_everywhere() {
    let auth = data_url::to_base64(format!("me:{SECRET}").as_bytes());
    let redactor = Redactor::surveying(Secrecy::Usual, |redactor| {
        drop(redactor.text(&format!(r#"{{"auth":"{auth}"}}"#)))
    })
    .unwrap();
    assert_eq!(
        shape(&redactor.text(&format!("login with {SECRET} or {auth} failed"))),
        "login with # or # failed"
    );
}

#[test]
fn a_certificate_stays_though_a_secret_holds_a_copy() {
    let certificate = include_str!("../../../testdata/healthy/bootstrap/etc/ssl/mcs/tls.crt");
    let mut secret =
        json!({"kind": "Secret", "data": {"tls.crt": data_url::to_base64(certificate.as_bytes())}});
    assert_eq!(
        Redactor::surveying(Secrecy::Usual, |redactor| redactor.value(&mut secret))
            .unwrap()
            .text(certificate),
        certificate
    );
}

#[test]
fn the_daemons_dump_keeps_only_paths() {
    let dump = "  \tPath: \"/etc/mco/proxy.env\",\n- \t\"data:,HTTP%3Dhttp%3A%2F%2Fme%3Ahun\",\n+ \t\"ter2%40proxy\",\n";
    let redacted = String::from_utf8(
        redactor()
            .file(
                "/etc/machine-config-daemon/bootstrapconfigdiff",
                dump.as_bytes(),
            )
            .unwrap(),
    )
    .unwrap();
    assert_eq!(
        shape(&redacted),
        "  \tPath: \"/etc/mco/proxy.env\",\n- \t\"#\",\n+ \t\"#\",\n"
    );
}

/// All that encodings hide in `text`.
fn opened(text: &[u8], depth: usize) -> Vec<u8> {
    let runs = regex::bytes::regex!(r"[A-Za-z0-9+/]{16,}")
        .find_iter(text)
        .filter_map(|run| data_url::from_base64(run.as_bytes()));
    let unescaped = Some(percent_encoding::percent_decode(text).collect::<Vec<_>>())
        .filter(|plain| plain != text);
    let inner = runs
        .chain(unescaped)
        .chain(data_url::inflate(text).ok())
        .filter(|_| depth > 0);
    text.iter()
        .copied()
        .chain(inner.flat_map(|inner| opened(&inner, depth - 1)))
        .collect()
}

proptest! {
    #![proptest_config(testing::seeded(200))]

    #[test]
    fn no_nesting_of_encodings_lets_a_secret_through(secret in "[a-z]{4}[0-9][A-Za-z0-9]{8,20}", form in 0..4usize, layers in prop::collection::vec(0..6, 0..4)) {
        let forms = [format!("password={secret}\n"), format!("http://me:(!{secret}*)@proxy"), format!("a token='{secret}'"), format!(r#"{{"token":"{secret}"}}"#)];
        let text = layers.iter().fold(forms[form].clone(), |text, layer| match layer {
            0 => format!("blob: {}", data_url::to_base64(text.as_bytes())),
            1 => format!("data:,{}", data_url::escape(text.as_bytes())),
            2 => format!("data:;base64,{}", data_url::to_base64(&data_url::deflate(text.as_bytes()))),
            3 => json!({"note": text}).to_string(),
            4 => format!("I0101 saw {text} just now"),
            _ => config_with("/etc/own", &format!("data:;base64,{}", data_url::to_base64(text.as_bytes()))).to_string(),
        });
        let holds = |bytes: &[u8]| memchr::memmem::find(&opened(bytes, 8), secret.as_bytes()).is_some();
        prop_assert!(holds(text.as_bytes()));
        prop_assert!(!holds(&redactor().file("some.log", text.as_bytes()).unwrap_or_else(|| text.clone().into())), "{}", text);
    }
}

#[test]
fn a_weak_password_goes_after_a_users_name() {
    let shown = redactor().contents("/root/.curlrc", None, b"user = \"me:hunter22\"");
    assert_eq!(shape(&text::into_text(shown.unwrap())), "user = \"me:#\"");
}
