//! Taking secret values out of text.

use base64::{Engine, engine::general_purpose::STANDARD};
use fitout_sdk::{Scrubber, SecretValue};
use fitout_testkit::seeded;
use proptest::{collection, prelude::*, sample};
use serde_json::json;

/// At least eight bytes. It shares no character with `PROSE`, so any trace of it shows.
const SECRET: &str = "[A-Z0-9\"'\\\\$é]{4}[A-Z0-9\"'\\\\$é \t]{0,12}[A-Z0-9\"'\\\\$é]{4}";
const PROSE: &str = "[a-zü:,. ]{0,12}";

fn scrub(secrets: &[impl AsRef<[u8]>], text: &str) -> String {
    let mut scrubber = Scrubber::default();
    secrets.iter().for_each(|secret| scrubber.conceal(&SecretValue::new(secret.as_ref())));
    scrubber.scrub(text)
}

fn spell(secret: &str, spelling: u8) -> String {
    let quoted = json!(secret).to_string();
    match spelling {
        0 => secret.into(),
        1 => STANDARD.encode(secret),
        2 => quoted[1..quoted.len() - 1].into(),
        _ => secret.replace('\'', "''"),
    }
}

proptest! {
    #![proptest_config(seeded(1024))]

    #[test]
    fn a_secret_goes_in_every_spelling_and_the_rest_stays(
        secrets in collection::vec(SECRET, 1..4), which: sample::Index, spelling in 0..4_u8, before in PROSE, after in PROSE,
    ) {
        let text = format!("{before}{}{after}", spell(which.get::<String>(&secrets), spelling));
        prop_assert_eq!(scrub(&secrets, &text), format!("{before}***{after}"));
    }

    #[test]
    fn secrets_that_overlap_each_other_leave_no_part(whole in "[A-Z0-9]{24}", end in 12..24_usize, start in 0..12_usize) {
        prop_assert_eq!(scrub(&[&whole[..end], &whole[start..]], &format!("a{whole}b")), "a***b");
    }

    #[test]
    fn each_line_of_a_secret_goes_however_it_is_indented(lines in collection::vec(SECRET, 2..5), indent in 0..8_usize) {
        let shown: String = lines.iter().map(|line| format!("{:indent$}{line}\r\n", "")).collect();
        let clean = scrub(&[lines.join("\n")], &shown);
        prop_assert!(clean.chars().all(|c| c == '*' || c.is_whitespace()), "{clean}");
    }

    #[test]
    fn a_secret_inside_longer_base64_goes_but_for_its_edges(
        secret in collection::vec(any::<u8>(), 8..32),
        before in collection::vec(any::<u8>(), 0..8),
        after in collection::vec(any::<u8>(), 0..8),
    ) {
        let text = STANDARD.encode([&before[..], &secret, &after].concat());
        let left = scrub(&[&secret], &text).replace(['*', '='], "").len();
        prop_assert!(left <= (before.len() * 8).div_ceil(6) + (after.len() * 8).div_ceil(6) + 2, "{left} of {text}");
    }

    #[test]
    fn a_short_secret_goes_as_a_word_and_shreds_no_other(secret in "[A-Z]{1,4}", word in "[a-z]{1,4}") {
        let text = format!("{word}{secret} is {secret}.");
        prop_assert_eq!(scrub(&[&secret], &text), format!("{word}{secret} is ***."));
    }

    #[test]
    fn text_without_the_secret_is_unchanged(secret in SECRET, text in PROSE) {
        prop_assert_eq!(scrub(&[secret], &text), text);
    }
}
