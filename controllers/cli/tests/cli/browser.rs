//! A real headless Chromium, driven through chromedriver.

use std::path::Path;
use std::process::Command;

use base64::prelude::{BASE64_STANDARD, Engine};
use fitout_testkit::{Port, Process, Value, eventually, json, programs, scratch_dir, text};
use reqwest::{Client, Method};
use tempfile::TempDir;

pub const ENTER: &str = "\u{e007}";
pub const RIGHT: &str = "\u{e014}";
pub const DOWN: &str = "\u{e015}";

pub struct Browser {
    client: Client,
    session: String,
    _driver: Process,
    _home: TempDir,
}

pub fn http_client() -> Client {
    fitout_sdk::install_tls_provider();
    Client::builder().no_proxy().build().unwrap()
}

impl Browser {
    pub async fn start() -> Self {
        let (home, port, client) = (scratch_dir(), Port::reserve(), http_client());
        let mut command = Command::new(programs::find("chromedriver"));
        command.env("HOME", home.path()).env("TMPDIR", home.path()).arg(format!("--port={}", port.address().port()));
        let driver = Process::spawn(&mut command);
        let origin = format!("http://{}", port.address());
        eventually("chromedriver to listen", async || client.get(format!("{origin}/status")).send().await).await;
        let args = [
            "--headless",
            // It refuses to run as root otherwise.
            "--no-sandbox",
            "--disable-dev-shm-usage",
            "--disable-gpu",
            // It then ends with its driver.
            "--remote-debugging-pipe",
            "--no-proxy-server",
            "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        ];
        let wanted = json!({"goog:chromeOptions": {"args": args}, "goog:loggingPrefs": {"browser": "ALL"}});
        let mut browser = Self { client, session: format!("{origin}/session"), _driver: driver, _home: home };
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}})).await;
        browser.session += &format!("/{}", text(&session, "/sessionId"));
        let screen = json!({"width": 1200, "height": 720, "deviceScaleFactor": 1, "mobile": false});
        browser.devtools("Emulation.setDeviceMetricsOverride", screen).await;
        browser
    }

    pub async fn open(&self, url: &str) {
        self.post("/url", json!({"url": url})).await;
    }

    /// The value of a JavaScript expression.
    pub async fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []})).await
    }

    /// Waits until an element that matches `selector` shows all of `texts`, with any white space as one space.
    pub async fn wait_text(&self, selector: &str, texts: &[&str]) {
        let all = format!(
            "[...document.querySelectorAll({})].map(it => it.innerText.replace(/\\s+/g, ' '))",
            json!(selector)
        );
        eventually(&format!("{selector} to show {texts:?}"), async || {
            let shown: Vec<String> = serde_json::from_value(self.evaluate(&all).await).unwrap();
            if shown.iter().any(|shown| texts.iter().all(|text| shown.contains(text))) { Ok(()) } else { Err(shown) }
        })
        .await;
    }

    pub async fn click(&self, selector: &str) {
        let found = self.post("/element", json!({"using": "css selector", "value": selector})).await;
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{element}/click"), json!({})).await;
    }

    pub async fn press(&self, keys: &str) {
        let strokes = keys.chars().flat_map(|key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key})));
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": Vec::from_iter(strokes)});
        self.post("/actions", json!({"actions": [keyboard]})).await;
    }

    /// Writes `NAME-light.png` and `NAME-dark.png` to `target/tmp/screenshots`, for a person to look at.
    pub async fn screenshots(&self, name: &str) {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("screenshots");
        std::fs::create_dir_all(&folder).unwrap();
        let height = self.evaluate("document.body.scrollHeight").await;
        let clip = json!({"x": 0, "y": 0, "width": 1200, "height": height, "scale": 1});
        for scheme in ["dark", "light"] {
            let media = json!({"features": [{"name": "prefers-color-scheme", "value": scheme}]});
            self.devtools("Emulation.setEmulatedMedia", media).await;
            let shot =
                self.devtools("Page.captureScreenshot", json!({"clip": clip, "captureBeyondViewport": true})).await;
            let png = BASE64_STANDARD.decode(text(&shot, "/data")).unwrap();
            std::fs::write(folder.join(format!("{name}-{scheme}.png")), png).unwrap();
        }
    }

    /// What the console has logged since the last call: script errors, failed requests and what the policy blocked.
    pub async fn console(&self) -> Value {
        self.post("/se/log", json!({"type": "browser"})).await
    }

    pub async fn devtools(&self, method: &str, params: Value) -> Value {
        self.post("/goog/cdp/execute", json!({"cmd": method, "params": params})).await
    }

    pub async fn quit(self) {
        self.send(Method::DELETE, "", json!({})).await;
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        self.send(Method::POST, path, body).await
    }

    async fn send(&self, method: Method, path: &str, body: Value) -> Value {
        let response = self.client.request(method, format!("{}{path}", self.session)).json(&body).send().await.unwrap();
        let (status, mut answer) = (response.status(), response.json::<Value>().await.unwrap());
        assert!(status.is_success(), "{path} {body}: {answer}");
        answer["value"].take()
    }
}
