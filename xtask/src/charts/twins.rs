//! Two control planes: fitout manages one, and Helm the other.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use fitout_testkit::{
    ChartRepository, ControlPlane, Controller, Manifests, Proxy, condition, json, programs, run, scratch_dir,
};

use super::case::{Case, Version};
use super::jobs::finishing;
use super::snapshot::{Random, Snapshot};
use crate::stage::{NAMESPACE, text};

const KIND: &str = "Addon";
const PATIENCE: Duration = Duration::from_secs(300);
/// Longer than the last of the controller's looks at a new CRD.
const QUIET_FOR: Duration = Duration::from_secs(6);

pub struct Twins {
    controller: Controller,
    /// The hub too.
    ours: ControlPlane,
    to_ours: Proxy,
    helms: ControlPlane,
    repository: ChartRepository,
}

#[derive(Default)]
pub struct Findings {
    pub objects: usize,
    pub hooks: usize,
    /// How many of the steps install, upgrade, quiet and uninstall have passed.
    pub passed: usize,
}

impl Twins {
    pub async fn start(binary: &Path) -> Self {
        let start = || ControlPlane::start_with_flags(&["--allow-privileged=true"]);
        let (ours, helms) = tokio::join!(start(), start());
        ours.create_namespace(NAMESPACE).await;
        let (controller, to_ours) = tokio::join!(Controller::start(binary, &ours, NAMESPACE), Proxy::start(&ours));
        controller.register_target_via("twin", &to_ours).await;
        Self { controller, ours, to_ours, helms, repository: ChartRepository::start_plain().await }
    }

    pub async fn try_out(&mut self, case: &Case, findings: &mut Findings) -> Result<()> {
        let before = tokio::try_join!(Snapshot::of(&self.ours), Snapshot::of(&self.helms))?;
        let mut random = None;
        for version in &case.versions {
            self.repository.publish(&version.path).await;
            let ours = finishing(&self.ours, self.apply_addon(case, version));
            let helms = finishing(&self.helms, self.install_release(case, version, random.is_some()));
            let (ours, helms) = tokio::join!(ours, helms);
            findings.hooks += same_hooks(ours, helms)?;
            let (ours, helms) = self.snapshots_since(&before).await?;
            findings.objects = helms.len();
            require_same(&ours, &helms, random.insert(self.find_random(case, version).await?))?;
            findings.passed = 1;
        }
        findings.passed = 2;
        self.require_quiet().await?;
        findings.passed = 3;

        let uninstall = ["uninstall", &case.name];
        let ours = finishing(&self.ours, self.delete_addon(case));
        let (ours, helms) = tokio::join!(ours, finishing(&self.helms, self.helm(case, &uninstall)));
        findings.hooks += same_hooks(ours, (helms.0.map(drop), helms.1))?;
        let (ours, helms) = self.snapshots_since(&before).await?;
        require_same(&ours.without_kept(), &helms.without_kept(), &random.context("it has no version")?)?;
        findings.passed = 4;
        Ok(())
    }

    /// With no nodes, a chart is installed once only its health is outstanding.
    async fn apply_addon(&self, case: &Case, Version { chart, version, .. }: &Version) -> Result<()> {
        let spec = json!({
            "clusterRef": {"name": "twin"},
            "targetNamespace": case.name,
            "createNamespace": true,
            "chart": {"repository": self.repository.url(), "name": chart, "version": version, "insecure": true},
            "values": case.values,
        });
        let addon =
            json!({"apiVersion": "fitout.dev/v1alpha1", "kind": KIND, "metadata": {"name": case.name}, "spec": spec});
        self.ours.try_apply(NAMESPACE, addon).await?;
        self.wait(case, |addon| {
            addon.is_some_and(|addon| {
                let ready = condition(addon, "Ready");
                let is_applied = ready["reason"] == "Ready" || text(ready, "/message").contains("is not ready");
                let has_version = text(addon, "/status/appliedVersion") == *version;
                is_applied && has_version && ready["reason"] != "HookRunning"
            })
        })
        .await
    }

    async fn delete_addon(&self, case: &Case) -> Result<()> {
        self.ours.try_delete(KIND, NAMESPACE, &case.name).await?;
        self.wait(case, |addon| addon.is_none()).await
    }

    async fn wait(&self, case: &Case, is_done: impl Fn(Option<&serde_json::Value>) -> bool) -> Result<()> {
        let began = Instant::now();
        loop {
            let addon = self.ours.get(KIND, NAMESPACE, &case.name).await;
            if is_done(addon.as_ref()) {
                return Ok(());
            }
            let addon = addon.unwrap_or_default();
            let stalled = condition(&addon, "Stalled");
            let is_stalled =
                stalled["status"] == "True" && stalled["observedGeneration"] == addon["metadata"]["generation"];
            // Such as a namespace, which nothing here will create.
            let lacks_something = condition(&addon, "Ready")["reason"] == "DependencyNotReady";
            if is_stalled || lacks_something || began.elapsed() > PATIENCE {
                let ready = condition(&addon, "Ready");
                bail!("the Addon says {}: {}", text(ready, "/reason"), text(ready, "/message"));
            }
            tokio::time::sleep(Duration::from_millis(250)).await;
        }
    }

    async fn install_release(&self, case: &Case, version: &Version, is_upgrade: bool) -> Result<()> {
        let path = version.path.to_string_lossy();
        if is_upgrade {
            // fitout upgrades crds/, and Helm leaves that to its user.
            for crd in self.helm(case, &["show", "crds", &path]).await?.objects() {
                self.helms.try_apply(&case.name, crd).await?;
            }
        }
        self.helm_with_values(case, &["upgrade", "--install", "--create-namespace", &case.name, &path]).await.map(drop)
    }

    async fn find_random(&self, case: &Case, version: &Version) -> Result<Random> {
        let args = ["template", &case.name, &version.path.to_string_lossy()];
        let (first, second) = tokio::try_join!(self.helm_with_values(case, &args), self.helm_with_values(case, &args))?;
        let read = |output: &str| {
            let options =
                serde_saphyr::options! { duplicate_keys: serde_saphyr::DuplicateKeyPolicy::LastWins, budget: None };
            let objects: Vec<_> = serde_saphyr::from_str_multiple_with_options(output, options)?;
            anyhow::Ok(Snapshot::of_objects(&objects))
        };
        Ok(read(&first)?.random(&read(&second)?))
    }

    /// At rest the controller sends nothing, and after a restart it runs no Helm and writes nothing.
    async fn require_quiet(&mut self) -> Result<()> {
        let (began, mark) = (Instant::now(), self.to_ours.mark());
        let reconciles = async |controller: &Controller| controller.metric("fitout_reconciles_total", &[]).await;
        loop {
            let before = reconciles(&self.controller).await;
            tokio::time::sleep(QUIET_FOR).await;
            if reconciles(&self.controller).await == before {
                break;
            }
            ensure!(began.elapsed() < PATIENCE, "the controller does not come to rest");
        }
        self.controller.restart().await;
        self.controller.wait_metric("fitout_reconciles_total", &[], |done| done >= 1.0).await;
        let writes = Vec::from_iter(self.to_ours.writes_since(mark).into_iter().map(|write| write.path));
        ensure!(writes.is_empty(), "at rest it wrote to {}", writes.join(", "));
        ensure!(self.controller.metric("fitout_addon_renders_total", &[]).await == Some(0.0), "a restart ran Helm");
        Ok(())
    }

    async fn snapshots_since(&self, before: &(Snapshot, Snapshot)) -> Result<(Snapshot, Snapshot)> {
        let (ours, helms) = tokio::try_join!(Snapshot::of(&self.ours), Snapshot::of(&self.helms))?;
        Ok((ours.since(&before.0), helms.since(&before.1)))
    }

    async fn helm_with_values(&self, case: &Case, args: &[&str]) -> Result<String> {
        let folder = scratch_dir();
        let file = folder.path().join("values.json");
        std::fs::write(&file, case.values.to_string())?;
        self.helm(case, &[args, &["--values", &file.to_string_lossy()]].concat()).await
    }

    async fn helm(&self, case: &Case, args: &[&str]) -> Result<String> {
        let output = run(self.helms.command(programs::find("helm")).args(args).args(["--namespace", &case.name])).await;
        ensure!(output.status.success(), "helm {} failed: {}", args[0], output.stderr);
        Ok(output.stdout)
    }
}

/// Returns how many ran on each side.
fn same_hooks(ours: (Result<()>, Vec<String>), helms: (Result<()>, Vec<String>)) -> Result<usize> {
    ours.0.and(helms.0)?;
    ensure!(ours.1 == helms.1, "fitout ran the hooks {:?}, and Helm {:?}", ours.1, helms.1);
    Ok(ours.1.len())
}

fn require_same(ours: &Snapshot, helms: &Snapshot, random: &Random) -> Result<()> {
    const SHOWN: usize = 20;
    let differences = ours.differences(helms, random);
    let shown = &differences[..differences.len().min(SHOWN)];
    ensure!(shown.is_empty(), "{} differences from Helm:\n{}", differences.len(), shown.join("\n"));
    Ok(())
}
