//! Evaluates the CEL rules of a CRD's schema.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;

use cel::{Context, Env, Program, extensions};
use serde_json::Value;

use super::schema::{Fault, FaultKind, FieldPath};

pub struct Rules {
    env: Arc<Env>,
    compiled: RefCell<HashMap<String, Option<Program>>>,
}

impl Rules {
    pub fn new() -> Self {
        let mut env = Env::stdlib();
        // Without one, its rules are left to the API server.
        let _ = env.add_extension(extensions::strings);
        let _ = env.add_extension(extensions::network);
        Self { env: Arc::new(env), compiled: RefCell::default() }
    }

    /// The rules that `value` breaks. Those that compare with the stored object, or cannot be evaluated here, pass.
    pub fn check(&self, value: &Value, schema: &Value) -> Vec<Fault> {
        let (mut value, mut faults) = (value.clone(), Vec::new());
        self.walk(&mut value, schema, &FieldPath::default(), &mut faults);
        faults
    }

    /// Rules see a value as the server has it: without nulls, and with its defaults.
    fn walk(&self, value: &mut Value, schema: &Value, path: &FieldPath, faults: &mut Vec<Fault>) {
        match value {
            _ if schema.is_null() => return,
            Value::Object(fields) => {
                fields.retain(|_, member| !member.is_null());
                for (key, field) in schema["properties"].as_object().into_iter().flatten() {
                    if let Some(default) = field.get("default") {
                        fields.entry(key).or_insert_with(|| default.clone());
                    }
                }
                for (key, member) in fields {
                    let inner = schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
                    self.walk(member, inner, &path.field(key), faults);
                }
            }
            Value::Array(items) => {
                for (index, item) in items.iter_mut().enumerate() {
                    self.walk(item, &schema["items"], &path.item(index), faults);
                }
            }
            _ => {}
        }
        for validation in schema["x-kubernetes-validations"].as_array().into_iter().flatten() {
            let rule = validation["rule"].as_str().unwrap_or_default();
            if !rule.contains("oldSelf") && self.evaluate(rule, value) == Some(false) {
                let cause = format!("breaks a rule: {}", validation["message"].as_str().unwrap_or(rule));
                let help = "the API server would refuse it".into();
                faults.push(Fault { path: path.clone(), kind: FaultKind::Rule, cause, help });
            }
        }
    }

    fn evaluate(&self, rule: &str, value: &Value) -> Option<bool> {
        let mut compiled = self.compiled.borrow_mut();
        let program = compiled.entry(rule.into()).or_insert_with(|| self.env.compile(rule).ok()).as_ref()?;
        let mut context = Context::with_env(self.env.clone());
        context.add_variable_from_value("self", cel::to_value(value).ok()?);
        // Rules only compare durations, which their seconds serve for.
        let seconds = |text: Arc<String>| text.parse().map_or(i64::MAX, |it: jiff::SignedDuration| it.as_secs());
        let _ = context.add_function("duration", seconds);
        match program.execute(&context) {
            Ok(cel::Value::Bool(holds)) => Some(holds),
            _ => None,
        }
    }
}
