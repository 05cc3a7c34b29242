//! Remembers Helm's output, so that `verify` renders only what changed.
//!
//! No verdict is ever stored: every check runs on every run. An entry is addressed by all that Helm was given, and
//! holds output that two renderings agreed on. Any failure of the cache is a miss.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};
use std::{env, fs};

use etcetera::BaseStrategy;
use fitout_helm::Release;
use fitout_region::{Chart, Values, content_digest};
use flate2::read::GzDecoder;
use regex::bytes::Regex;
use serde_json::Value;

/// Change it whenever an entry's meaning, or the way that Helm is called, changes.
const FORMAT: &str = "renderings-v1";
const KEPT_UNUSED: Duration = Duration::from_secs(14 * 24 * 3600);

pub struct Cache {
    dir: PathBuf,
    helm_version: String,
}

impl Cache {
    /// The user's cache, if there is a place for one.
    pub fn open(helm_version: String) -> Option<Self> {
        let base = match env::var_os("FITOUT_CACHE_DIR").filter(|folder| !folder.is_empty()) {
            Some(folder) => PathBuf::from(folder),
            None => etcetera::choose_base_strategy().ok()?.cache_dir().join("fitout"),
        };
        let dir = base.join(FORMAT);
        fs::create_dir_all(&dir).ok()?;
        Some(Self { dir, helm_version })
    }

    pub fn key(&self, chart: &Chart, release: Release<'_>, values: &Values) -> String {
        let values = values.expose().to_string();
        let parts =
            [env!("CARGO_PKG_VERSION"), &self.helm_version, chart.digest(), release.name, release.namespace, &values];
        content_digest(parts.map(str::as_bytes))
    }

    pub fn get(&self, key: &str) -> Option<String> {
        let mut file = fs::File::open(self.dir.join(key)).ok()?;
        let mut entry = String::new();
        file.read_to_string(&mut entry).ok()?;
        let _ = file.set_modified(SystemTime::now());
        let (found, output) = entry.split_once('\n')?;
        (found == seal(key, output)).then(|| output.to_owned())
    }

    pub fn put(&self, key: &str, output: &str) {
        // Only its owner can read the file, and it appears whole or not at all.
        if let Ok(mut file) = tempfile::NamedTempFile::new_in(&self.dir)
            && write!(file, "{}\n{output}", seal(key, output)).is_ok()
        {
            let _ = file.persist(self.dir.join(key));
        }
    }

    /// Removes entries that have not been used for two weeks.
    pub fn tidy(&self) {
        let is_old = |path: &Path| Some(fs::metadata(path).ok()?.modified().ok()?.elapsed().ok()? > KEPT_UNUSED);
        for entry in fs::read_dir(&self.dir).into_iter().flatten().flatten() {
            if is_old(&entry.path()) == Some(true) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

/// Ties an entry to its address, so that a damaged or misplaced one is not believed.
fn seal(key: &str, output: &str) -> String {
    content_digest([key.as_bytes(), output.as_bytes()])
}

/// Whether `chart` might render the same values differently. Two renderings can then agree by luck, which must not
/// be remembered.
pub fn may_vary(chart: &Chart) -> bool {
    chart.files().iter().any(|(path, content)| {
        if !path.ends_with(".tgz") {
            return calls_varying_function(content);
        }
        let mut archive = Vec::new();
        let read = GzDecoder::new(content.as_slice()).take(Chart::MAX_BYTES as u64).read_to_end(&mut archive);
        !read.is_ok_and(|size| size < Chart::MAX_BYTES) || calls_varying_function(&archive) || NESTED.is_match(&archive)
    })
}

static NESTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"\.tgz\x00").expect("a valid pattern"));

/// The same for values, any of which a chart may pass to `tpl`.
pub fn values_may_vary(values: &Value) -> bool {
    match values {
        Value::String(text) => calls_varying_function(text.as_bytes()),
        Value::Array(items) => items.iter().any(values_may_vary),
        Value::Object(fields) => {
            fields.iter().any(|(key, value)| calls_varying_function(key.as_bytes()) || values_may_vary(value))
        }
        _ => false,
    }
}

/// Whether `text` has a template action that reads chance, the clock or the order of a map, or is a schema that refers
/// to another.
fn calls_varying_function(text: &[u8]) -> bool {
    static PATTERNS: LazyLock<[Regex; 3]> = LazyLock::new(|| {
        let varying = "rand[A-Z]\\w+|gen[A-Z]\\w+|uuidv4|shuffle|now|ago|date|dateInZone|date_in_zone|htmlDate\\w*|\
                       durationRound|bcrypt|htpasswd|encryptAES|keys|values";
        [
            // Comments, then actions, whose strings may hold the closing braces.
            r#"(?s-u)\{\{-?\s*/\*.*?\*/|(\{\{(?:"(?:[^"\\\n]|\\.)*"|`[^`]*`|.)*?\}\})"#.to_owned(),
            format!(r"(?-u)[^\w.$]({varying})\b"),
            r#"(?-u)"\$(ref|dynamicRef)"\s*:\s*"(https?|file):"#.to_owned(),
        ]
        .map(|pattern| Regex::new(&pattern).expect("a valid pattern"))
    });
    let [action, call, reference] = &*PATTERNS;
    let mut actions = action.captures_iter(text).filter_map(|found| found.get(1));
    actions.any(|action| call.is_match(action.as_bytes())) || reference.is_match(text)
}
