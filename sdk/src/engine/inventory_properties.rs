//! What holds for any inventory. `FITOUT_SEED` draws other cases.

use fitout_testkit::seeded;
use proptest::{collection, option, prelude::*, sample};
use serde_json::{Value, json};

use super::inventory::{Inventory, Place, Record, Run, Side};
use crate::{ObjectId, Reason, digest::Digest};

/// Few kinds and names, so that places collide. Some names look like the words that follow a name.
fn place() -> impl Strategy<Value = Place> {
    let side = sample::select(vec![Side::Hub, Side::Target]);
    let version = sample::select(vec!["v1", "a.example/v1", "a.example/v2", "b.example/v1"]);
    let name = prop_oneof!["[ab]", "shared|state|0{16}", "[^/]{1,6}"];
    (side, version, "Bag|Job", "[ab]?", name).prop_map(|(side, version, kind, namespace, name)| Place {
        side,
        id: ObjectId::new(version, &kind, &namespace, &name),
    })
}

fn record() -> impl Strategy<Value = Record> {
    let digest = || any::<u64>().prop_map(|number| Digest::of([&json!(number)]));
    let run = sample::select(vec![Run::Started, Run::Complete, Run::Failed]);
    prop_oneof![
        sample::select(vec![Record::Wanted, Record::Shared, Record::State]),
        digest().prop_map(Record::Applied),
        (digest(), digest(), run).prop_map(|(fields, rendering, run)| Record::Job { fields, rendering, run }),
    ]
}

fn inventory() -> impl Strategy<Value = Inventory> {
    let records = collection::vec((place(), record()), 1..24);
    (option::of("[a-f0-9]{8}"), option::of(0..5_000_u32), records).prop_map(|(cluster, before, records)| {
        let mut inventory = Inventory { cluster, before, ..Inventory::default() };
        records.iter().for_each(|(place, record)| inventory.set(place, *record));
        inventory
    })
}

fn read(stored: &Value) -> crate::Result<Inventory> {
    Inventory::read(&json!({"inventory": stored})).map(|inventory| inventory.expect("there is one"))
}

/// Places are equal whatever their API versions.
fn versions(inventory: &Inventory) -> Vec<&str> {
    inventory.records.keys().map(|place| place.id.api_version()).collect()
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn an_inventory_is_read_back_whole(inventory in inventory()) {
        let back = read(&inventory.write()).unwrap();
        prop_assert_eq!(versions(&back), versions(&inventory));
        prop_assert_eq!(back, inventory);
    }

    #[test]
    fn the_order_of_recording_leaves_no_trace(inventory in inventory()) {
        let mut reversed = Inventory { records: Default::default(), ..inventory.clone() };
        inventory.records.iter().rev().for_each(|(place, record)| reversed.set(place, *record));
        prop_assert_eq!(reversed.write(), inventory.write());
    }

    #[test]
    fn a_new_api_version_is_no_new_object(mut inventory in inventory(), which: sample::Index, record in record()) {
        let (count, at) = (inventory.records.len(), which.index(inventory.records.len()));
        let mut place = inventory.records.keys().nth(at).unwrap().clone();
        place.id.api_version.push_str("beta1");
        inventory.set(&place, record);
        let back = read(&inventory.write()).unwrap();
        prop_assert_eq!((back.records.len(), back.records[&place]), (count, record));
        prop_assert_eq!(versions(&back)[at], place.id.api_version());
    }

    #[test]
    fn a_damaged_entry_is_refused_or_kept_but_never_dropped(inventory in inventory(), tail in "(/[a-z0-9]{0,8}){1,4}") {
        let mut stored = inventory.write();
        let side = if stored["hub"].is_array() { "hub" } else { "target" };
        let entry = &mut stored[side][0]["objects"][0];
        *entry = json!(format!("{}{tail}", entry.as_str().unwrap()));
        match read(&stored) {
            Ok(back) => prop_assert!(back.records.keys().eq(inventory.records.keys())),
            Err(error) => prop_assert_eq!(error.reason(), Reason::UNREADABLE_STATE),
        }
    }
}
