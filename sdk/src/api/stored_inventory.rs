//! The inventory as status holds it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::inventory::{Age, Inventory, InventoryKey, JobRun, Record, Side};
use crate::model::{
    error::{Error, Result},
    object::ObjectId,
    reason::Reason,
};

const VERSION: i32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct StoredInventory {
    /// The version of this format.
    version: i32,
    /// The identity of the target.
    #[serde(skip_serializing_if = "Option::is_none")]
    cluster: Option<String>,
    /// How many objects there were before a change whose prune is still to come.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<i32>")]
    before: Option<u32>,
    /// Since when some objects have been applied without becoming healthy.
    #[serde(skip_serializing_if = "Option::is_none")]
    unproven_since: Option<String>,
    /// The objects that left the set and were kept.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    kept: Vec<Reference>,
    /// The kinds of objects that were pruned. They are still watched, in case a restore brings one back.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pruned_kinds: Vec<Reference>,
    /// The inputs that were already empty at the last prune.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    empty_inputs: Vec<String>,
    /// The value of the annotation fitout.dev/confirm-prune that confirms the deletion of the held objects.
    #[serde(skip_serializing_if = "Option::is_none")]
    held_token: Option<String>,
    /// The checksums of Jobs that completed under earlier revisions of a roll-out. A rollback does not run them again.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    finished_jobs: Vec<String>,
    /// Whether the work that comes before deletion has finished.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    ready_to_delete: bool,
    /// The objects on the hub.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    hub: Vec<Group>,
    /// The objects on the target.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    target: Vec<Group>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Group {
    api_version: String,
    kind: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    namespace: String,
    /// The step in which they are applied, from 0.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schemars(with = "i32")]
    step: u16,
    /// How far the change that added them has come. Absent means Settled.
    #[serde(default, skip_serializing_if = "is_default")]
    age: Age,
    /// Whether their deletion waits for confirmation.
    #[serde(default, skip_serializing_if = "is_default")]
    held: bool,
    /// Whether they existed before a roll-out took them over. A rollback does not delete them.
    #[serde(default, skip_serializing_if = "is_default")]
    found: bool,
    /// Each is a name, and after a slash what is known of the object.
    objects: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Reference {
    api_version: String,
    kind: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    namespace: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    name: String,
    /// Whether it is on the hub, and not on the target.
    #[serde(default, skip_serializing_if = "is_default")]
    on_hub: bool,
}

impl Reference {
    fn of(InventoryKey { side, id }: &InventoryKey) -> Self {
        let ObjectId { api_version, kind, namespace, name } = id.clone();
        Self { api_version, kind, namespace, name, on_hub: *side == Side::Hub }
    }

    fn into_key(self) -> InventoryKey {
        let Self { api_version, kind, namespace, name, on_hub } = self;
        InventoryKey {
            side: if on_hub { Side::Hub } else { Side::Target },
            id: ObjectId { api_version, kind, namespace, name },
        }
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Inventory {
    pub(crate) fn read(status: &Value) -> Result<Option<Self>> {
        let stored = &status["inventory"];
        if stored.is_null() {
            return Ok(None);
        }
        let unreadable = |fault: &str| Error::stalled(Reason::UNREADABLE_STATE, format!("status.inventory {fault}"));
        if stored["version"].as_i64().is_some_and(|version| version > VERSION.into()) {
            return Err(unreadable("was written by a newer release. Upgrade this controller"));
        }
        let damaged = || unreadable("is damaged. Remove it, and it is rebuilt from the owner marks");
        let stored = StoredInventory::deserialize(stored).map_err(|_| damaged())?;
        let mut inventory = Self {
            cluster: stored.cluster,
            before: stored.before,
            is_ready_to_delete: stored.ready_to_delete,
            unproven_since: stored.unproven_since.and_then(|time| time.parse().ok()),
            kept: stored.kept.into_iter().map(Reference::into_key).collect(),
            pruned_kinds: stored.pruned_kinds.into_iter().map(Reference::into_key).collect(),
            empty_inputs: stored.empty_inputs,
            held_token: stored.held_token,
            finished_jobs: stored.finished_jobs.iter().filter_map(|rendering| rendering.parse().ok()).collect(),
            ..Self::default()
        };
        for (side, groups) in [(Side::Hub, stored.hub), (Side::Target, stored.target)] {
            for Group { api_version, kind, namespace, step, age, held, found, objects } in groups {
                for entry in objects {
                    let (name, record) = Record::read(&entry).ok_or_else(damaged)?;
                    let key = InventoryKey { side, id: ObjectId::new(&api_version, &kind, &namespace, name) };
                    inventory.set_step(&key, step);
                    inventory.set_age(&key, age);
                    inventory.held.extend(held.then(|| key.clone()));
                    inventory.found.extend(found.then(|| key.clone()));
                    inventory.records.insert(key, record);
                }
            }
        }
        Ok(Some(inventory))
    }

    pub(crate) fn write(&self) -> Value {
        let mut stored = StoredInventory {
            version: VERSION,
            cluster: self.cluster.clone(),
            before: self.before,
            ready_to_delete: self.is_ready_to_delete,
            unproven_since: self.unproven_since.map(|time| format!("{time:.0}")),
            kept: self.kept.iter().map(Reference::of).collect(),
            pruned_kinds: self.pruned_kinds.iter().map(Reference::of).collect(),
            empty_inputs: self.empty_inputs.clone(),
            held_token: self.held_token.clone(),
            finished_jobs: self.finished_jobs.iter().map(ToString::to_string).collect(),
            hub: Vec::new(),
            target: Vec::new(),
        };
        for (key @ InventoryKey { side, id }, record) in &self.records {
            let (step, age, held) = (self.step(key), self.age(key), self.held.contains(key));
            let found = self.found.contains(key);
            let groups = if *side == Side::Hub { &mut stored.hub } else { &mut stored.target };
            let holds = |group: &&mut Group| {
                (&group.api_version, &group.kind, &group.namespace, group.step, group.age, group.held, group.found)
                    == (&id.api_version, &id.kind, &id.namespace, step, age, held, found)
            };
            match groups.last_mut().filter(holds) {
                Some(group) => group.objects.push(record.write(&id.name)),
                None => groups.push(Group {
                    api_version: id.api_version.clone(),
                    kind: id.kind.clone(),
                    namespace: id.namespace.clone(),
                    step,
                    age,
                    held,
                    found,
                    objects: vec![record.write(&id.name)],
                }),
            }
        }
        serde_json::json!(stored)
    }
}

impl Record {
    /// A slash is the one character that no name holds.
    fn write(self, name: &str) -> String {
        match self {
            Self::Wanted => name.into(),
            Self::Applied(fields) => format!("{name}/{fields}"),
            Self::Job { fields, rendering, run: JobRun::Started } => format!("{name}/{fields}/{rendering}/started"),
            Self::Job { fields, rendering, run: JobRun::Complete } => format!("{name}/{fields}/{rendering}/complete"),
            Self::Job { fields, rendering, run: JobRun::Failed } => format!("{name}/{fields}/{rendering}/failed"),
            Self::Shared => format!("{name}/shared"),
            Self::State => format!("{name}/state"),
        }
    }

    fn read(entry: &str) -> Option<(&str, Self)> {
        let parts: Vec<&str> = entry.split('/').collect();
        let record = match parts[1..] {
            [] => Self::Wanted,
            ["shared"] => Self::Shared,
            ["state"] => Self::State,
            [fields] => Self::Applied(fields.parse().ok()?),
            [fields, rendering, run] => {
                let run = match run {
                    "started" => JobRun::Started,
                    "complete" => JobRun::Complete,
                    "failed" => JobRun::Failed,
                    _ => return None,
                };
                Self::Job { fields: fields.parse().ok()?, rendering: rendering.parse().ok()?, run }
            }
            _ => return None,
        };
        (!parts[0].is_empty()).then_some((parts[0], record))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::model::digest::Digest;

    #[test]
    fn version_1_opens_whole_and_is_written_back_the_same() {
        let stored = json!({
            "version": 1, "cluster": "c", "before": 3,
            "hub": [{"apiVersion": "v1", "kind": "Secret", "namespace": "a", "objects": ["ca/state"]}],
            "target": [
                {"apiVersion": "v1", "kind": "Namespace", "objects": ["a/shared", "b", "c d/00000000000000ff"]},
                {"apiVersion": "batch/v1", "kind": "Job", "namespace": "a",
                    "objects": ["j/0000000000000001/0000000000000002/complete"]},
            ],
        });
        let inventory = Inventory::read(&json!({"inventory": stored})).unwrap().unwrap();
        assert_eq!(inventory.records.len(), 5);
        assert_eq!(inventory.write(), stored);
        assert_eq!(inventory.awaited().iter().map(|key| key.id.name()).collect::<Vec<_>>(), ["a", "b"]);
    }

    #[test]
    fn a_newer_version_is_refused() {
        let error = Inventory::read(&json!({"inventory": {"version": 2}})).unwrap_err();
        assert!(error.is_stalled() && error.to_string().contains("newer release"), "{error}");
    }

    #[test]
    fn five_thousand_objects_take_a_fraction_of_what_an_object_may_hold() {
        let mut inventory = Inventory::default();
        for n in 0..5_000 {
            let id = ObjectId::new("apps/v1", "Deployment", &format!("team-{}", n % 100), &format!("{n:063}"));
            inventory.set(&InventoryKey { side: Side::Target, id }, Record::Applied(Digest::of([&json!(n)])));
        }
        assert!(inventory.write().to_string().len() < 450 << 10);
    }
}
