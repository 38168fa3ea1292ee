//! Secrets as people write them, and configuration that has to stay readable. In the tables `↵` ends a line.

use super::*;

fn rows(table: &str) -> impl Iterator<Item = String> {
    table.lines().map(|row| row.replace('↵', "\n"))
}

fn in_own_file(text: &str) -> String {
    let redacted = redactor().contents("/etc/site/settings", None, text.as_bytes());
    shape(&redacted.map_or_else(|| text.to_owned(), super::super::text::into_text))
}

#[track_caller]
fn assert_none(wrong: Vec<String>) {
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}

#[test]
fn a_secret_position_hides_any_value_and_nothing_else() {
    let mut wrong = Vec::new();
    for row in rows(include_str!("secrets.txt")) {
        for secret in [
            "Summer2024!",
            "hunter22",
            "q7Xw2LmP9vRt4YbNc8Eh",
            "p@ss-w0rd",
        ] {
            let shown = in_own_file(&row.replace('§', secret));
            if shown != row.replace('§', "#") {
                wrong.push(format!("{secret}: {shown:?}"));
            }
        }
    }
    assert_none(wrong);
}

#[test]
fn a_uuid_is_hidden_only_under_a_secret_name() {
    let places = [
        ("secret_id = \"§\"", true),
        ("Authorization: Splunk §", true),
        ("agent link --key=§", true),
        ("X-Insert-Key: §", true),
        ("rd.luks.uuid=§", false),
        ("tenant_id = §", false),
    ];
    for (place, is_secret) in places {
        let clear = place.replace('§', "5d1c7e02-93ab-4f60-8c2d-e47b19a0f356");
        let expected = if is_secret {
            &place.replace('§', "#")
        } else {
            &clear
        };
        assert_eq!(&in_own_file(&clear), expected);
    }
}

#[test]
fn a_public_form_never_overrules_a_secret_name() {
    for place in [
        "password=§",
        "serial_secret: §",
        "LICENSE_SERIAL=§",
        "https://a.example.com/§",
        "hostname=me:§@a.example.com",
    ] {
        assert_eq!(
            in_own_file(&place.replace('§', "q7xw2lmp9vrt4ybnc8eh")),
            place.replace('§', "#")
        );
    }
    assert_eq!(
        in_own_file("token: q7xw2lmp9vrt4ybnc8eh.example.com"),
        "token: #"
    );
}

#[test]
fn ordinary_configuration_stays() {
    let changed = |row: String| {
        let shown = [in_own_file(&row), shape(&redactor().text(&row))];
        shown.into_iter().find(|shown| *shown != row)
    };
    assert_none(
        rows(include_str!("ordinary.txt"))
            .filter_map(changed)
            .collect(),
    );
}

#[test]
fn a_random_word_is_hidden_anywhere() {
    let secrets = [
        "q7Xw2LmP9vRt",
        "x7k2p9qzv4mw8bn3",
        "3b7e1f90a4c25d68e0b9f3a17c4d82e6",
        "wJ8lrXUtnF/K7MDzNG/bPxRf+CYq2Lm9vKEYt4Zb",
        "Zq8_x2-Lm9vR_t4Yb-Nc8EhJd5",
        "aB38Q~x2Lm.9vRt4Y_bNc8EhJd5uGf-3sXa6oV",
        "k9$Lm2#pQ7!xZ4",
        "r{7]Xw;2L|mP9<v!R",
        "Summer2024!",
        "7GH2K-Q9X4M-B3VZ8-W6PJ5",
        "SITE-east-f43dff9a0dc5",
        "YWRtaW46aHVudGVyMg==",
    ];
    let mut wrong = Vec::new();
    for place in [
        "§",
        "site east\n§\n",
        "agent enroll § --now",
        "X=§",
        "{\"a\": \"§\"}",
    ] {
        for secret in secrets {
            let shown = in_own_file(&place.replace('§', secret));
            if shown != place.replace('§', "#") {
                wrong.push(format!("{secret}: {shown:?}"));
            }
        }
    }
    assert_none(wrong);
}

#[test]
fn nearly_every_generated_key_is_hidden() {
    use sha2::Digest;
    const ALL: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let (url, base64, signs) = (
        format!("{ALL}-_"),
        format!("{ALL}+/"),
        format!("{ALL}!@#$%^&*"),
    );
    let kinds = [
        (ALL, 12, 970),
        (ALL, 16, 990),
        (ALL, 24, 999),
        (&ALL[..36], 20, 990),
        (&ALL[10..36], 24, 980),
        (&ALL[..16], 32, 999),
        (&url, 32, 999),
        (&base64, 40, 999),
        (&signs, 16, 980),
    ];
    let redactor = redactor();
    let mut wrong = Vec::new();
    for (alphabet, length, least) in kinds {
        let is_hidden = |seed: &u32| {
            let noise = sha2::Sha512::digest(seed.to_le_bytes());
            let key: Vec<u8> = noise[..length]
                .iter()
                .map(|byte| alphabet.as_bytes()[usize::from(*byte) % alphabet.len()])
                .collect();
            let shown = redactor.contents(
                "/etc/site/a",
                None,
                &[b"site ", &key[..], b" east"].concat(),
            );
            shown.is_some_and(|shown| {
                key.windows(10)
                    .all(|part| memchr::memmem::find(&shown, part).is_none())
            })
        };
        let hidden = (0..1000).filter(is_hidden).count();
        if hidden < least {
            wrong.push(format!("{hidden} of 1000 keys of {length} from {alphabet}"));
        }
    }
    assert_none(wrong);
}

proptest! {
    #![proptest_config(testing::seeded(300))]

    #[test]
    fn any_mix_of_scraps_comes_out_the_same_twice(picks in prop::collection::vec((0..1000usize, 0..60usize, 0..60usize), 1..6)) {
        let rows: Vec<_> = rows(include_str!("secrets.txt")).chain(rows(include_str!("ordinary.txt"))).collect();
        let mut text = String::new();
        for (row, skip, take) in picks {
            text.extend(rows[row % rows.len()].replace('§', "Summer2024!").chars().skip(skip).take(take));
        }
        let redactor = redactor();
        prop_assert_eq!(redactor.text(&text), redactor.text(&text));
    }
}
