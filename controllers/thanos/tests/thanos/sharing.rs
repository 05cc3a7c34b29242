//! Seeded runs in which another writer edits the ConfigMap and the Deployment between our read and our write.

use std::collections::{BTreeMap, BTreeSet};

use fitout_testkit::{Request, Value, json};

use crate::fixture::*;

const ROUNDS: usize = 6;

/// All that the other writer has added, and the means to add more.
struct Other<'a> {
    site: &'a Site,
    is_native: bool,
    /// Whether its annotations are lists rather than maps.
    has_lists: bool,
    rng: fastrand::Rng,
    count: usize,
    map: Value,
    template: Value,
}

impl Other<'_> {
    /// Makes one random change, to the live object and to the record alike.
    async fn write(&mut self, kind: &str) {
        self.count += 1;
        let (name, choice) = (format!("theirs-{}", self.count), self.rng.u8(0..4));
        let (is_native, has_lists) = (self.is_native, self.has_lists);
        if kind == "ConfigMap" {
            let edit = |map: &mut Value| edit_map(map, &name, choice, is_native);
            edit(&mut self.map);
            self.modify(kind, MAP, edit).await;
        } else {
            let edit = |template: &mut Value| edit_template(template, &name, choice, has_lists);
            edit(&mut self.template);
            self.modify(kind, QUERY, |query| edit(&mut query["spec"]["template"])).await;
        }
    }

    /// As a careful writer does: guarded by the resource version.
    async fn modify(&self, kind: &str, name: &str, edit: impl Fn(&mut Value)) {
        loop {
            let mut object = self.site.get(kind, name).await;
            edit(&mut object);
            match self.site.hub.try_patch(kind, self.site.ns, name, object).await {
                Err(error) if error.code == 409 => {}
                written => return drop(written.unwrap()),
            }
        }
    }

    /// Lets `act` run, holds the controller's next write to the object, and changes the object first.
    async fn race(&mut self, kind: &str, act: impl Future) {
        let end = if kind == "ConfigMap" { MAP } else { QUERY };
        let rule = self.site.proxy.when(move |request| request.is_write() && request.path.ends_with(end)).hang();
        act.await;
        rule.wait_hits(1).await;
        self.write(kind).await;
        rule.remove();
    }

    /// The live objects without what the controller adds must be exactly the record.
    async fn assert_intact(&self) {
        let map = self.site.get("ConfigMap", MAP).await;
        let text = |map: &Value| map["data"][KEY].as_str().unwrap().to_owned();
        let theirs: String = text(&map).split_inclusive('\n').filter(|line| !line.contains("- {\"")).collect();
        assert_eq!(theirs, text(&self.map));
        for pointer in ["/data", "/metadata/annotations"] {
            for (key, value) in self.map.pointer(pointer).unwrap().as_object().unwrap() {
                assert!(key == KEY || map.pointer(pointer).unwrap()[key] == *value, "{key} was lost");
            }
        }
        let mut template = opened(self.site.template().await);
        strip(&mut template);
        assert_eq!(template, opened(self.template.clone()));
    }
}

fn edit_map(map: &mut Value, name: &str, choice: u8, is_native: bool) {
    let text = map["data"][KEY].as_str().unwrap();
    // The same address as one of ours, sometimes.
    let address = if choice == 0 { "c0.example.com:443".into() } else { format!("{name}.example.com:10901") };
    let entry = match is_native {
        true => format!("# {name}\n- address: {address}\n  strict: yes # why\n"),
        false => format!("# {name}\n- targets: [{address}]\n  labels: {{version: 1.10}} # why\n"),
    };
    match choice {
        0 => map["data"][KEY] = format!("{text}{entry}").into(),
        1 => map["data"][KEY] = text.replacen("# first\n", &format!("# first\n{entry}"), 1).into(),
        2 => map["data"][name] = "1".into(),
        _ => map["metadata"]["annotations"][name] = "1".into(),
    }
}

fn edit_template(template: &mut Value, name: &str, choice: u8, has_lists: bool) {
    let (volume, mount) = (json!({"emptyDir": {}}), json!({"mountPath": format!("/{name}")}));
    let add = |named: &mut Value, mut item: Value| match named {
        Value::Array(list) => {
            item["name"] = name.into();
            list.push(item);
        }
        map => map[name] = item,
    };
    match choice {
        0 => template["metadata"]["annotations"][name] = "1".into(),
        1 => {
            add(&mut template["spec"]["volumes"], volume);
            add(&mut template["spec"]["containers"][0]["volumeMounts"], mount);
        }
        _ => {
            for (key, item) in [(VOLUMES, volume), (MOUNTS, mount)] {
                let fresh = if has_lists { json!([]) } else { json!({}) };
                let mut named = Some(annotation(template, key)).filter(|it| !it.is_null()).unwrap_or(fresh);
                add(&mut named, item);
                template["metadata"]["annotations"][key] = format!("{named:#}").into();
            }
        }
    }
}

/// With Istio's annotations as values, since their spacing is not kept.
fn opened(mut template: Value) -> Value {
    for key in [VOLUMES, MOUNTS] {
        template["metadata"]["annotations"][key] = annotation(&template, key);
    }
    template
}

fn strip(value: &mut Value) {
    match value {
        Value::Object(map) => {
            map.remove("managed-certs");
            map.values_mut().for_each(strip);
        }
        Value::Array(list) => {
            list.retain(|item| item["name"] != "managed-certs");
            list.iter_mut().for_each(strip);
        }
        _ => {}
    }
}

async fn run(seed: u64, mode: &str, has_lists: bool) {
    let seed = std::env::var("FITOUT_TEST_SEED").map_or(seed, |seed| seed.parse().unwrap());
    println!("seed {seed}");
    let (site, is_native) = (Site::start("sharing").await, mode == "Native");
    let mut query = query();
    edit_template(&mut query["spec"]["template"], "first", 2, has_lists);
    let template = site.apply(query).await["spec"]["template"].take();
    let mut map = json!({
        "apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": MAP, "annotations": {"first": "1"}},
        "data": {KEY: if is_native { "endpoints:\n# first\n" } else { "# first\n" }},
    });
    edit_map(&mut map, "first", 1, is_native);
    site.apply(&map).await;
    let rng = fastrand::Rng::with_seed(seed);
    let mut other = Other { site: &site, is_native, has_lists, rng, count: 0, map, template };

    other.race("Deployment", site.apply(object(FEDERATION, "fleet", json!({"mode": mode})))).await;
    site.settled().await;
    let mut ports = BTreeMap::new();
    for round in 0..ROUNDS {
        let name = format!("c{}", other.rng.u8(0..3));
        if ports.contains_key(&name) && other.rng.bool() {
            ports.remove(&name);
            other.race("ConfigMap", site.hub.delete(ENDPOINT, site.ns, &name)).await;
        } else {
            let port = if ports.contains_key(&name) { 1000 + round } else { 443 };
            ports.insert(name.clone(), port);
            let endpoint = object(ENDPOINT, &name, json!({"host": format!("{name}.example.com"), "port": port}));
            other.race("ConfigMap", site.apply(endpoint)).await;
        }
        for _ in 0..other.rng.u8(1..4) {
            let kind = if other.rng.bool() { "ConfigMap" } else { "Deployment" };
            other.write(kind).await;
        }
        match ports.contains_key(&name) {
            true => drop(site.hub.wait_ready(ENDPOINT, site.ns, &name).await),
            false => site.hub.wait_gone(ENDPOINT, site.ns, &name).await,
        }
        other.assert_intact().await;
        let mut expected = addresses(&fitout_testkit::yaml(other.map["data"][KEY].as_str().unwrap()));
        expected.extend(ports.iter().map(|(name, port)| format!("{name}.example.com:{port}")));
        expected.sort();
        assert_eq!(addresses(&site.file().await), expected);
    }

    other.race("Deployment", site.hub.delete(FEDERATION, site.ns, "fleet")).await;
    site.hub.wait_gone(FEDERATION, site.ns, "fleet").await;
    let map = site.get("ConfigMap", MAP).await;
    assert_eq!(map["data"], other.map["data"]);
    assert_eq!(map["metadata"]["annotations"], other.map["metadata"]["annotations"]);
    assert_eq!(opened(site.template().await), opened(other.template));

    let lost = |request: Request| (request.status == Some(409)).then_some(request.path);
    let contested: BTreeSet<String> = site.proxy.requests().into_iter().filter_map(lost).collect();
    for name in [MAP, QUERY] {
        assert!(contested.iter().any(|path| path.ends_with(name)), "no race for {name} took place");
    }
}

#[tokio::test]
async fn nothing_foreign_is_lost_in_mode_istio_with_annotations_as_maps() {
    run(1, "Istio", false).await;
}

#[tokio::test]
async fn nothing_foreign_is_lost_in_mode_istio_with_annotations_as_lists() {
    run(2, "Istio", true).await;
}

#[tokio::test]
async fn nothing_foreign_is_lost_in_mode_native() {
    run(3, "Native", false).await;
}
