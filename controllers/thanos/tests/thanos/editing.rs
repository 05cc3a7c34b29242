//! Editing a discovery file as text, with no cluster.

use fitout_testkit::{Value, json};
use fitout_thanos::{Layout, List};

const GROUPS: Layout = Layout { key: None, is_json: false };
const ENDPOINTS: Layout = Layout { key: Some("endpoints"), is_json: false };

/// Adds two entries and takes them out one by one. Returns the text after the first step and after the last.
#[track_caller]
fn there_and_back(text: &str, layout: Layout) -> (String, String) {
    let parse = |text: &str| List::parse(text, layout).unwrap_or_else(|fault| panic!("{fault} in:\n{text}"));
    let edit = |text: &str, remove: &[usize], append: &[Value]| {
        parse(text).edit(remove, append).unwrap_or_else(|fault| panic!("{fault} in:\n{text}"))
    };
    let (theirs, ours) = (parse(text).entries().to_vec(), [json!({"a": ["[::1]:1"]}), json!({"b": "2"})]);
    let there = edit(text, &[], &ours);
    assert_eq!(parse(&there).entries(), [&theirs[..], &ours].concat());
    let back = edit(&edit(&there, &[theirs.len()], &[]), &[theirs.len()], &[]);
    assert_eq!(parse(&back).entries(), theirs);
    (there, back)
}

#[test]
fn other_peoples_text_comes_back_byte_for_byte() {
    let groups = [
        "# ours\n- targets: [a:1]  # why\n  labels: {version: 1.10, zip: 0123}\n\n# the end\n",
        "---\n  -\n    targets:\n    - a:1\n    labels:\n...\n",
        "- &first\n  targets: ['a:1']\n- *first\n- labels:\n    note: |\n      - not an entry\n\n# é\n",
        "\u{feff}- targets: [é:1]\r\n  labels: {a: \"b\"} # c\r\n",
        "[{targets: [a:1]}, {targets: [b:2]},] # flow\n",
        "[\n\t{\"targets\": [\"a:1\"]}\n]",
        "[]\n",
    ];
    let endpoints = [
        "endpoints:\n- address: a:1\n  strict: true\n# about the defaults\ndefault_client_config: {compression: snappy}\n",
        "default_client_config:\n  tls_config: {min_version: 1.30}\n\"endpoints\":\n    - address: a:1\n",
        "endpoints: [] # none yet\nother: 1\n",
        "  endpoints: [{address: a:1}]\n",
        "{\"endpoints\": [], \"other\": {\"endpoints\": 1}}",
    ];
    for (text, layout) in groups.map(|text| (text, GROUPS)).into_iter().chain(endpoints.map(|text| (text, ENDPOINTS))) {
        assert_eq!(there_and_back(text, layout).1, text);
    }
}

#[test]
fn a_file_with_no_list_yet_gains_one_and_loses_nothing() {
    for (text, layout, back) in [
        ("", GROUPS, "[]\n"),
        ("# first\n# second", GROUPS, "# first\n# second\n[]\n"),
        ("---\n", GROUPS, "---\n[]\n"),
        ("null\n", GROUPS, "[]\n"),
        ("- targets: [a:1]", GROUPS, "- targets: [a:1]\n"),
        ("", ENDPOINTS, "endpoints: []\n"),
        ("endpoints: # none\nother: ~\n", ENDPOINTS, "endpoints: [] # none\nother: ~\n"),
        ("endpoints: ~\n", ENDPOINTS, "endpoints: []\n"),
        ("other:\n  a: 1\n", ENDPOINTS, "other:\n  a: 1\nendpoints: []\n"),
        ("{}", ENDPOINTS, "{\"endpoints\": []}"),
    ] {
        assert_eq!(there_and_back(text, layout).1, back);
    }
}

#[test]
fn a_json_file_stays_json_and_a_yaml_file_can_be_appended_to() {
    for (text, layout) in [("", GROUPS), ("[]", GROUPS), ("[{\"a\": 1}]", GROUPS), ("", ENDPOINTS), ("{}", ENDPOINTS)] {
        let (there, _) = there_and_back(text, Layout { is_json: true, ..layout });
        serde_json::from_str::<Value>(&there).unwrap();
    }
    assert_eq!(there_and_back("[]\n", GROUPS).0, "- {\"a\":[\"[::1]:1\"]}\n- {\"b\":\"2\"}\n");
}

#[test]
fn any_entries_can_be_taken_out_of_any_style() {
    for text in ["- a: 0\n-\n  a: 1\n- {a: 2}\n- a: 3\n", "[{a: 0}, {a: 1},\n {a: 2} , {a: 3}]"] {
        for chosen in 0..16 {
            let (remove, keep): (Vec<usize>, Vec<usize>) = (0..4).partition(|index| chosen >> index & 1 == 1);
            let rest = List::parse(text, GROUPS).unwrap().edit(&remove, &[]).unwrap();
            let kept: Vec<Value> = keep.iter().map(|index| json!({"a": index})).collect();
            assert_eq!(List::parse(&rest, GROUPS).unwrap().entries(), kept);
        }
    }
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (text, layout, line) in [
        ("- targets: [a:1]\n- targets: \"b\n", GROUPS, "line 2"),
        ("# a map\ntargets: [a:1]\n", GROUPS, "a list is expected at line 2, column 1"),
        ("- targets: [a:1]\n- b:2\n", GROUPS, "an entry is not a map at line 2, column 3"),
        ("- a: 1\n---\n- a: 2\n", GROUPS, "a second YAML document starts at line 3"),
        ("- a: 1\n  a: 2\n", GROUPS, "line 2"),
        ("- a: 1\n", ENDPOINTS, "a map with the key endpoints is expected at line 1"),
        ("a: 1\nendpoints: a:1\n", ENDPOINTS, "a list is expected at line 2, column 12"),
        ("[\n{a: 1}]", Layout { is_json: true, ..GROUPS }, "line 2"),
        (&"[".repeat(100), GROUPS, "line 1"),
    ] {
        let fault = List::parse(text, layout).err().unwrap_or_else(|| panic!("accepted:\n{text}"));
        assert!(fault.contains(line), "{fault}");
    }
}

#[test]
fn an_edit_that_would_change_another_entry_is_refused() {
    let list = List::parse("- &shared {a: 1}\n- *shared\n", GROUPS).unwrap();
    assert!(list.edit(&[0], &[]).unwrap_err().contains("cannot be edited"));
}
