//! `spec.healthChecks`. CEL is here and not in the SDK, so that only the kinds with that field link it.

use std::{collections::HashMap, sync::Arc, thread, time::Duration};

use cel::{Context, Deadline, Env, ExecutionError, IdedExpr, RuntimeOptions};
use fitout_sdk::{Error, Health, Object, ObjectId, Reason, Result};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Over all the loops of one expression.
const MAX_ITERATIONS: u64 = 10_000;
const MAX_TIME: Duration = Duration::from_millis(250);
const MAX_DEPTH: u16 = 24;

/// How to judge one kind. The first of inProgress, failed and current that is true decides; with none it is in progress.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct HealthCheck {
    /// The group and version of the kind. The check holds for every version of that group.
    pub api_version: String,
    /// The kind.
    pub kind: String,
    /// True while an object is still progressing.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub in_progress: Option<String>,
    /// True when an object has failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = 1024))]
    pub failed: Option<String>,
    /// True while an object is healthy.
    #[schemars(length(max = 1024))]
    pub current: String,
}

/// A list of [`HealthCheck`]s, ready to run.
pub struct HealthChecks(Vec<Arc<Check>>);

struct Check {
    kind: ObjectId,
    env: Arc<Env>,
    /// In the order in which they are tried.
    expressions: Vec<Expression>,
}

struct Expression {
    place: String,
    parsed: IdedExpr,
    if_true: Health,
}

impl HealthChecks {
    pub fn compile(checks: &[HealthCheck]) -> Result<Self> {
        if checks.is_empty() { Ok(Self(Vec::new())) } else { on_large_stack(|| Self::parse_all(checks)) }
    }

    fn parse_all(checks: &[HealthCheck]) -> Result<Self> {
        let mut compiled: Vec<Arc<Check>> = Vec::new();
        for (index, check) in checks.iter().enumerate() {
            let kind = ObjectId::new(&check.api_version, &check.kind, "", "");
            if compiled.iter().any(|earlier| earlier.kind == kind) {
                return Err(invalid(
                    &format!("spec.healthChecks[{index}]"),
                    "its kind has an earlier check. Remove one",
                ));
            }
            let env = compiled.first().map_or_else(environment, |first| first.env.clone());
            let place = |name| format!("spec.healthChecks[{index}].{name}");
            let given = [
                (
                    "inProgress",
                    check.in_progress.as_ref(),
                    Health::Progressing(format!("{} is true", place("inProgress"))),
                ),
                ("failed", check.failed.as_ref(), Health::Failed(format!("{} is true", place("failed")))),
                ("current", Some(&check.current), Health::Healthy),
            ];
            let mut expressions = Vec::new();
            for (name, source, if_true) in given {
                if let Some(source) = source {
                    expressions.push(Expression {
                        parsed: parse(&env, &place(name), source)?,
                        place: place(name),
                        if_true,
                    });
                }
            }
            compiled.push(Arc::new(Check { kind, env, expressions }));
        }
        Ok(Self(compiled))
    }

    pub fn attach_to(&self, object: Object) -> Object {
        let id = object.id();
        match self.0.iter().find(|check| check.is_for(&id)).cloned() {
            Some(check) => object.health_check(move |live| on_large_stack(|| check.judge(live))),
            None => object,
        }
    }

    /// A note for each check that is for none of these objects.
    pub fn unused(&self, ids: &[ObjectId]) -> impl Iterator<Item = String> {
        let unused = self.0.iter().enumerate().filter(|(_, check)| !ids.iter().any(|id| check.is_for(id)));
        unused.map(|(index, _)| format!("spec.healthChecks[{index}] is for no object. Check its apiVersion and kind"))
    }
}

impl Check {
    fn is_for(&self, id: &ObjectId) -> bool {
        (self.kind.group(), self.kind.kind()) == (id.group(), id.kind())
    }

    fn judge(&self, object: &Value) -> Result<Health> {
        let generations =
            object["status"]["observedGeneration"].as_i64().zip(object["metadata"]["generation"].as_i64());
        if generations.is_some_and(|(observed, current)| observed < current) {
            return Ok(Health::Progressing("its controller has not taken up this generation".into()));
        }
        let deadline = Deadline::after(MAX_TIME);
        let mut context = Context::with_env(self.env.clone());
        context.add_variable_from_value("status", to_cel(&serde_json::json!({})));
        for (name, member) in object.as_object().into_iter().flatten() {
            context.add_variable_from_value(name, to_cel(member));
        }

        context.set_interrupt(&deadline);

        let mut why = String::new();
        for Expression { place, parsed, if_true } in &self.expressions {
            // Most of the library's messages quote values, which may be secret.
            let fault = match context.resolve(parsed) {
                Ok(cel::Value::Bool(true)) => return Ok(if_true.clone()),
                Ok(cel::Value::Bool(false)) => {
                    why = format!("{place} is false");
                    continue;
                }
                Err(ExecutionError::NoSuchKey(key)) => {
                    return Ok(Health::Progressing(format!("{place} reads the field {key}, which it does not have")));
                }
                Err(ExecutionError::IndexOutOfBounds(_)) => {
                    return Ok(Health::Progressing(format!("{place} reads past the end of a list")));
                }
                Err(ExecutionError::Interrupted) => {
                    return Err(Error::retry(Reason::TIMED_OUT, "it took too long. Simplify it").about(place));
                }
                Err(ExecutionError::IterationBudgetExceeded { limit }) => {
                    format!("its loops take more than {limit} steps. Simplify it")
                }
                Err(error @ (ExecutionError::UndeclaredReference(_) | ExecutionError::NoSuchOverload(_))) => {
                    format!("{error}. Correct it")
                }
                Err(_) => "it cannot be evaluated with the values of this object. Check their types".into(),
                Ok(_) => "its result is not true or false. Correct it".into(),
            };
            return Err(invalid(place, fault));
        }
        Ok(Health::Progressing(why))
    }
}

/// The library recurses with large frames, and an overflow would end the process. Only what is used becomes resident.
fn on_large_stack<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let failed = || Error::retry(Reason::INTERNAL_ERROR, "spec.healthChecks could not be run");
    thread::scope(|scope| {
        let worker = thread::Builder::new().stack_size(64 << 20).spawn_scoped(scope, work).map_err(|_| failed())?;
        worker.join().map_err(|_| failed())?
    })
}

fn environment() -> Arc<Env> {
    let mut env = Env::stdlib();
    env.set_options(RuntimeOptions::default().with_max_iterations(MAX_ITERATIONS));
    Arc::new(env)
}

fn parse(env: &Env, place: &str, source: &str) -> Result<IdedExpr> {
    // Each `map` can multiply the size of a value, and the library counts only steps.
    if source.split(|c: char| !c.is_alphanumeric()).filter(|word| *word == "map").count() > 1 {
        return Err(invalid(place, "it may use map only once. Use filter, exists or all"));
    }
    env.parser().max_recursion_depth(MAX_DEPTH).parse(source).map_err(|faults| {
        let first =
            faults.errors.first().map(|fault| format!("line {}, column {}: {}", fault.pos.0, fault.pos.1, fault.msg));
        invalid(place, format!("this is not valid CEL ({}). Correct it", first.unwrap_or_default()))
    })
}

/// The library's own conversion makes positive numbers unsigned, and CEL does not add those to a literal.
fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => number.as_i64().map_or_else(|| number.as_f64().unwrap_or_default().into(), Into::into),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => Vec::from_iter(items.iter().map(to_cel)).into(),
        Value::Object(map) => {
            HashMap::<_, _>::from_iter(map.iter().map(|(key, member)| (key.clone(), to_cel(member)))).into()
        }
    }
}

fn invalid(place: &str, fault: impl Into<String>) -> Error {
    Error::stalled(Reason::INVALID_SPEC, fault).about(place)
}
