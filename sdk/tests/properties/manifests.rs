//! The manifest reader.

use fitout_sdk::{Manifests, Reason};
use fitout_testkit::{extremes::gzip, seeded};
use proptest::{collection, prelude::*, sample};
use serde_json::{Value, json};

const PLANTED: &str = "pl4ntedS3cret";

/// Text, with a leaning to what YAML would read as something else.
fn text() -> impl Strategy<Value = String> {
    let tricky = ["", "null", "~", "yes", "0644", "1e3", "---", "a: b", "# c", "*a", "<<", " a ", "a\n", "\r\n", "'\""];
    prop_oneof![sample::select(tricky.to_vec()).prop_map(String::from), "[ -~]{0,12}", "\\PC{0,6}"]
}

fn value() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 16, 4, |inner| {
        prop_oneof![
            collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            collection::btree_map(text(), inner, 0..4).prop_map(|map| json!(map)),
        ]
    })
}

fn objects() -> impl Strategy<Value = Vec<Value>> {
    let object =
        |(name, spec)| json!({"apiVersion": "a.example/v1", "kind": "Bag", "metadata": {"name": name}, "spec": spec});
    collection::vec(("[a-z]{1,8}", value()).prop_map(object), 0..4)
}

/// Block style, with every scalar quoted as JSON quotes it, which YAML reads alike.
fn block(value: &Value, indent: usize) -> String {
    let line = |lead: String, item| format!("\n{:indent$}{lead} {}", "", block(item, indent + 2));
    match value {
        Value::Array(items) if !items.is_empty() => items.iter().map(|item| line("-".into(), item)).collect(),
        Value::Object(map) if !map.is_empty() => {
            map.iter().map(|(key, item)| line(format!("{}:", json!(key)), item)).collect()
        }
        other => other.to_string(),
    }
}

fn lay_out(objects: &[Value], layout: u8) -> String {
    let list = json!({"apiVersion": "v1", "kind": "List", "items": objects});
    match layout {
        0 => objects.iter().map(|object| format!("---\n# a comment{}\n---\n", block(object, 0))).collect(),
        1 => objects.iter().map(|object| format!("{object:#}\n")).collect(),
        2 => objects.iter().map(|object| format!("--- {object}\n")).collect(),
        3 => block(&list, 0),
        _ => list.to_string(),
    }
}

fn encode(text: &str, encoding: u8) -> Vec<u8> {
    let marked = format!("\u{feff}{text}");
    match encoding {
        0 => text.into(),
        1 => marked.replace('\n', "\r\n").into(),
        2 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

fn read(name: &str, content: &[u8]) -> fitout_sdk::Result<Vec<Value>> {
    let mut set = Manifests::default();
    set.read(name, content)?;
    Ok(set.into_objects().iter().map(|object| object.json().clone()).collect())
}

proptest! {
    #![proptest_config(seeded(512))]

    #[test]
    fn objects_are_read_alike_in_every_layout_and_encoding(
        objects in objects(), layout in 0..5_u8, encoding in 0..4_u8, is_packed: bool,
    ) {
        let content = encode(&lay_out(&objects, layout), encoding);
        let found = if is_packed { read("a.gz", &gzip(&content)) } else { read("a", &content) };
        prop_assert_eq!(found.map_err(|error| error.to_string()), Ok(objects));
    }

    #[test]
    fn a_damaged_secret_is_read_or_refused_by_place_and_never_quoted(
        edits in collection::vec((any::<sample::Index>(), 0..3_usize, "[-:,\\[\\]{}&*!|>'\"%@`#?\\\\\t\n ]{0,3}"), 1..4),
    ) {
        // Each § is the value, so that no edit lands inside it.
        let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  a: §\n  b: \"§\"\n  c: |\n    §\n";
        let mut signs: Vec<char> = secret.chars().collect();
        let values = secret.find("  a: ").unwrap();
        for (at, cut, insert) in edits {
            let at = values + at.index(signs.len() - values + 1);
            signs.splice(at..(at + cut).min(signs.len()), insert.chars());
        }
        if let Err(error) = read("key.yaml", String::from_iter(signs).replace('§', PLANTED).as_bytes()) {
            let message = error.to_string();
            prop_assert!(message.contains("key.yaml") && !message.contains(PLANTED), "{message}");
            prop_assert_eq!(error.reason(), Reason::INVALID_MANIFEST);
        }
    }

    #[test]
    fn a_gzip_file_that_is_cut_short_is_refused(objects in objects(), at: sample::Index) {
        let packed = gzip(lay_out(&objects, 0).as_bytes());
        prop_assert!(read("a.gz", &packed[..at.index(packed.len())]).is_err());
    }

    #[test]
    fn any_bytes_are_read_or_refused_by_place(bytes in collection::vec(any::<u8>(), 0..64), is_packed: bool) {
        if let Err(error) = read(if is_packed { "key.gz" } else { "key" }, &bytes) {
            prop_assert!(error.is_stalled() && error.to_string().contains("key"), "{error}");
        }
    }
}
