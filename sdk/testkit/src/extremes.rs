//! Inputs at and past the stated limits, for the tests that cap memory and the benchmark that takes the time.

use std::ffi::OsStr;
use std::io::Write;
use std::process::Command;

use flate2::{Compression, write::GzEncoder};

/// One file.
pub struct Extreme {
    /// What is extreme about it.
    pub title: &'static str,
    /// Its name, or its path in a repository.
    pub file: &'static str,
    /// Makes its content.
    pub content: fn() -> Vec<u8>,
    /// Part of the message that refuses it. `None` if it is within the limits.
    pub refusal: Option<&'static str>,
}

const TOO_BIG: Option<&str> = Some("past the limit of 32 MiB");
const HEAD: &str = "apiVersion: v1\nkind: Bag\nmetadata: {name: a}\n";

/// Files of manifests.
pub const MANIFESTS: &[Extreme] = &[
    Extreme {
        title: "5,001 objects",
        file: "a.yaml",
        content: || config_maps(5_001, 1),
        refusal: Some("limit of 5,000 objects"),
    },
    Extreme { title: "33 MiB", file: "a.yaml", content: || config_maps(33, 1 << 20), refusal: TOO_BIG },
    Extreme {
        title: "gzip of 4 GiB",
        file: "a.yaml.gz",
        content: || gzip(&[b' '; 1 << 20]).repeat(4 << 10),
        refusal: TOO_BIG,
    },
    Extreme {
        title: "aliases of aliases",
        file: "a.yaml",
        content: || alias_tower(HEAD),
        refusal: Some("past the limit"),
    },
    Extreme { title: "aliases of a long text", file: "a.yaml", content: || long_aliases(HEAD), refusal: TOO_BIG },
    Extreme { title: "100,000 levels", file: "a.yaml", content: || nesting(HEAD), refusal: Some("limit of 64 levels") },
    Extreme { title: "3 million small maps", file: "a.yaml", content: || small_maps(60_000), refusal: TOO_BIG },
    Extreme { title: "490,000 small maps", file: "a.yaml", content: || small_maps(9_600), refusal: None },
    Extreme { title: "5,000 objects of 31 MiB", file: "a.json", content: || json_maps(5_000, 6_400), refusal: None },
];

const MANIFEST: &str = "services/hello/manifest.yml";
const TEMPLATE: &str = "services/hello/index.html.j2";
const SERVICE: &str = "name: hello\nmetadata: {team: platform}\nregions: [dev]\n";
const ALIASES: Option<&str> = Some("aliases make this file too large");

/// Files to put into the repository that `fitout init` writes.
pub const REPOSITORY: &[Extreme] = &[
    Extreme {
        title: "a file of 5 MiB",
        file: MANIFEST,
        content: || vec![b'#'; 5 << 20],
        refusal: Some("larger than 4 MiB"),
    },
    Extreme { title: "aliases of aliases", file: MANIFEST, content: || alias_tower(SERVICE), refusal: ALIASES },
    Extreme { title: "aliases of a long text", file: MANIFEST, content: || long_aliases(SERVICE), refusal: ALIASES },
    Extreme {
        title: "100,000 levels",
        file: MANIFEST,
        content: || nesting(SERVICE),
        refusal: Some("more than 64 levels"),
    },
    Extreme {
        title: "800,000 small maps",
        file: MANIFEST,
        content: || {
            format!("{SERVICE}x: [{}0]\n", format!("{}0{},", "{a: ".repeat(50), "}".repeat(50)).repeat(16_000)).into()
        },
        refusal: Some("more than 100,000 values"),
    },
    Extreme {
        title: "a template that writes 10 GB",
        file: TEMPLATE,
        content: || b"{% for a in range(100000) %}{{ 'x' * 100000 }}{% endfor %}".into(),
        refusal: Some("the template runs too long"),
    },
    Extreme {
        title: "a template that writes 5 MB",
        file: TEMPLATE,
        content: || format!("{{% for a in range(50) %}}{}{{% endfor %}}", "x".repeat(100_000)).into(),
        refusal: Some("the result is larger than 4 MiB"),
    },
    Extreme {
        title: "a chart that packs to 2 MB",
        file: "charts/base/big",
        content: || {
            let mut noise = vec![0; 2_000_000];
            fastrand::Rng::with_seed(1).fill(&mut noise);
            noise
        },
        refusal: Some("at most 1000 KiB"),
    },
];

/// A command whose writable memory is capped: an allocation past the cap fails, which aborts a Rust program.
pub fn capped(program: impl AsRef<OsStr>, mib: usize) -> Command {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", r#"ulimit -d "$0" && exec "$@""#, &(mib << 10).to_string()]).arg(program);
    // Each thread's stack counts, and their number would follow that of the cores.
    shell.env("TOKIO_WORKER_THREADS", "2");
    shell
}

/// A YAML stream of ConfigMaps, each with a value of `bytes` bytes.
pub fn config_maps(count: usize, bytes: usize) -> Vec<u8> {
    let value = "x".repeat(bytes);
    let map = |n| format!("---\napiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: map-{n}\ndata:\n  a: {value}\n");
    (0..count).map(map).collect::<String>().into()
}

/// One gzip member.
pub fn gzip(content: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(content).and_then(|()| encoder.finish()).expect("write to memory")
}

fn json_maps(count: usize, bytes: usize) -> Vec<u8> {
    let value = "x".repeat(bytes);
    let map = |n| {
        format!(r#"{{"apiVersion":"v1","kind":"ConfigMap","metadata":{{"name":"map-{n}"}},"data":{{"a":"{value}"}}}}"#)
    };
    (0..count).map(map).collect::<String>().into()
}

/// A map of one key is the value that takes the most memory for its text. Each tower has fifty. The
/// `---` has it read as YAML, which takes more than JSON.
fn small_maps(towers: usize) -> Vec<u8> {
    let tower = format!("{}0{},", r#"{"a":"#.repeat(50), "}".repeat(50));
    format!(r#"--- {{"apiVersion":"v1","kind":"Bag","metadata":{{"name":"a"}},"x":[{}0]}}"#, tower.repeat(towers))
        .into()
}

fn alias_tower(head: &str) -> Vec<u8> {
    let level = |n: usize| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", "));
    format!("{head}a0: &a0 {{a: 0}}\n{}", (1..12).map(level).collect::<String>()).into()
}

fn long_aliases(head: &str) -> Vec<u8> {
    format!("{head}a: &a {}\nb: [{}*a]\n", "x".repeat(1 << 20), "*a, ".repeat(5_000)).into()
}

fn nesting(head: &str) -> Vec<u8> {
    format!("{head}a:\n{}0\n", "- ".repeat(100_000)).into()
}
