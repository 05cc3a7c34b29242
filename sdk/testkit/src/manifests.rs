//! Objects as tests write them.

use serde_json::Value;

/// One or more objects: YAML text (several documents, at any indentation), a JSON object or a list of them.
pub trait Manifests {
    /// The objects. Panics on broken YAML.
    fn objects(&self) -> Vec<Value>;
}

impl Manifests for str {
    fn objects(&self) -> Vec<Value> {
        let text = unindent(self);
        let documents: Vec<Value> =
            serde_saphyr::from_multiple(&text).unwrap_or_else(|error| panic!("the test's YAML is broken: {error}"));
        documents.into_iter().filter(|document| !document.is_null()).collect()
    }
}

impl Manifests for String {
    fn objects(&self) -> Vec<Value> {
        self.as_str().objects()
    }
}

impl Manifests for Value {
    fn objects(&self) -> Vec<Value> {
        self.as_array().cloned().unwrap_or_else(|| vec![self.clone()])
    }
}

impl Manifests for Vec<Value> {
    fn objects(&self) -> Vec<Value> {
        self.clone()
    }
}

impl<T: Manifests + ?Sized> Manifests for &T {
    fn objects(&self) -> Vec<Value> {
        (**self).objects()
    }
}

/// Parses one YAML document, at any indentation.
#[track_caller]
pub fn yaml(text: &str) -> Value {
    let mut documents = text.objects();
    assert_eq!(documents.len(), 1, "expected one YAML document in:\n{text}");
    documents.remove(0)
}

/// The string at a JSON pointer, or an empty one.
pub fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// The list at a JSON pointer, or an empty one.
pub fn items<'a>(value: &'a Value, pointer: &str) -> &'a [Value] {
    value.pointer(pointer).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

/// `---` separates documents only in the first column.
fn unindent(text: &str) -> String {
    let indents = text.lines().filter_map(|line| line.find(|letter| letter != ' '));
    let indent = indents.min().unwrap_or(0);
    text.lines().flat_map(|line| [line.get(indent..).unwrap_or_default(), "\n"]).collect()
}
