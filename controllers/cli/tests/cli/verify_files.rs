//! `fitout verify -f`, which needs no cluster.

use std::path::Path;
use std::process::Command;

use fitout_testkit::{items, scratch_dir, text};

use crate::fixture::Run;

const ROLLOUT: &str = "\
# Metrics for the fleet.
---
apiVersion: fitout.dev/v1alpha1
kind: FleetRollout
metadata:
  name: metrics
spec:
  clusterSelector: {}
  template:
    kind: MetricsServer
    spec:
      replicas: 2
  overrides:
  - clusterSelector: {matchLabels: {size: large}}
    spec:
      replicas: 3
  waves:
  - {name: canary, clusterSelector: {matchLabels: {ring: canary}}, soak: 10m}
  - {name: europe}
";

const SET: &str = "\
apiVersion: fitout.dev/v1alpha1
kind: ManagedResource
metadata: {name: web}
spec:
  secretRefs: [{name: private}]
  objects:
  - apiVersion: apps/v1
    kind: Deployment
    metadata: {name: web}
    spec:
      replicas: 2
      selector: {}
      template: {}
";

const ENDPOINT: &str = "\
apiVersion: fitout.dev/v1alpha1
kind: FleetRollout
metadata: {name: gateways}
spec:
  clusterSelector: {}
  template:
    kind: ActiveGate
    spec:
      apiUrl: ${cluster.labels.tenant}
      tokenSecretRef: {name: tokens}
      capabilities: [routing]
";

const CHART: &str = "\
apiVersion: fitout.dev/v1alpha1
kind: Addon
metadata: {name: hello}
spec:
  values: {anything: {goes: here}}
  chart:
    repository: https://charts.example
    name: hello
    version: 1.0.0
";

fn verify(files: &[(&str, &[u8])], args: &str) -> Run {
    let folder = scratch_dir();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_fitout"));
    command.env_clear().current_dir(folder.path()).arg("verify").args(args.split_whitespace());
    command.stdin(std::fs::File::open(folder.path().join(files[0].0)).unwrap());
    Run::of(&mut command)
}

#[test]
fn a_slip_is_named_with_its_file_and_line() {
    let secret =
        "  - {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {key: hunter2}}\n  - apiVersion: apps";
    let cases = [
        (
            ROLLOUT,
            "replicas: 2",
            "replcas: 2",
            12,
            "`spec.template.spec.replcas` is not a field of MetricsServer; did you mean `replicas`?",
        ),
        (ROLLOUT, "replicas: 3", "replicas: three", 16, "`spec.overrides[0].spec.replicas` has to be a whole number"),
        (ROLLOUT, "kind: MetricsServer", "kind: MetricServer", 10, "did you mean `MetricsServer`?"),
        (ROLLOUT, "kind: MetricsServer", "kind: Deployment", 10, "fitout has no kind `Deployment`"),
        (ROLLOUT, "kind: MetricsServer", "kind: VaultPolicy", 10, "cannot be rolled out"),
        (ROLLOUT, "kind: FleetRollout", "kind: FleetRollOut", 4, "did you mean `FleetRollout`?"),
        (ROLLOUT, "fitout.dev/v1alpha1", "fitout.dev/v1", 3, "write `apiVersion: fitout.dev/v1alpha1`"),
        (ROLLOUT, "soak: 10m", "soak: 1d", 18, "`spec.waves[0].soak` does not match"),
        (ROLLOUT, "name: europe", "name: canary", 17, "two waves have the same name"),
        (ROLLOUT, "replicas: 2", "suspend: true", 11, "suspend is not rolled out"),
        (ROLLOUT, "  waves:", "  onFailure: rollback\n  waves:", 17, "did you mean `Rollback`?"),
        (ROLLOUT, "  waves:", "  progressDeadline: 0s\n  waves:", 17, "must be longer than 0s"),
        (ROLLOUT, "  clusterSelector: {}\n", "", 7, "`spec.clusterSelector` is missing"),
        (ROLLOUT, "  name: metrics", "  name: metrics\n  namepsace: a", 7, "did you mean `namespace`?"),
        (ROLLOUT, "  name: metrics", "  labels: {}", 5, "metadata.name is missing"),
        (ROLLOUT, "replicas: 2", "replicas: 2\n      replicas: 4", 13, "this key is given twice"),
        (CHART, "version: 1.0.0", "verison: 1.0.0", 9, "did you mean `version`?"),
        (CHART, "https://", "http://", 6, "insecure"),
        (SET, "replicas: 2", "replcas: 2", 11, "`spec.objects[0].spec.replcas` is not a field in Kubernetes"),
        (SET, "  - apiVersion: apps", secret, 7, "a Secret may not be written inline"),
        (ENDPOINT, "      tokenSecretRef: {name: tokens}\n", "", 8, "`spec.template.spec.tokenSecretRef` is missing"),
        (
            ENDPOINT,
            "${cluster.labels.tenant}",
            "https://tenant.example",
            9,
            "`spec.template.spec.apiUrl` breaks a rule",
        ),
        (ENDPOINT, "${cluster.labels.tenant}", "${cluster.label.tenant}", 8, "the unknown ${cluster.label.tenant}"),
    ];
    let names = Vec::from_iter((0..cases.len()).map(|at| format!("fleet/{at}.yaml")));
    let contents = cases.map(|(sound, from, to, ..)| sound.replacen(from, to, 1));
    let files = Vec::from_iter(names.iter().zip(&contents).map(|(name, content)| (name.as_str(), content.as_bytes())));
    let run = verify(&files, "-f fleet -o json").exits(1);
    let report = run.json();
    for (name, (.., line, expected)) in names.iter().zip(cases) {
        let found = Vec::from_iter(items(&report, "/diagnostics").iter().filter(|it| it["file"] == *name));
        let [fault] = found[..] else { panic!("{expected}: {found:#?}") };
        let message = format!("{}; {}", text(fault, "/message"), text(fault, "/help"));
        assert!(
            message.contains(expected) && fault["line"] == line && fault["severity"] == "error",
            "{expected}: {fault:#}"
        );
    }
    assert!(!run.out.contains("hunter2"));
}

#[test]
fn the_line_is_right_however_the_file_was_saved() {
    let broken = format!("{SET}---\n---\n{}", ROLLOUT.replace("replicas: 2", "replcas: 2"));
    let windows = format!("\u{feff}{}", broken.replace('\n', "\r\n"));
    let wide = Vec::from_iter(windows.encode_utf16().flat_map(u16::to_le_bytes));
    for content in [broken.as_bytes(), windows.as_bytes(), &wide] {
        verify(&[("all.yml", content)], "-f .").exits(1).says(&["all.yml:27:7", "replcas: 2", "^^^^^^^"]);
    }
    verify(&[("all.yml", broken.as_bytes())], "-f -").exits(1).says(&["standard input:27:7"]);
    let list = format!(
        "apiVersion: v1\nkind: List\nitems:\n- {}",
        SET.replace("secretRefs", "secretRef").replace('\n', "\n  ")
    );
    verify(&[("list.yaml", list.as_bytes())], "-f list.yaml").exits(1).says(&["list.yaml:8:5", "`secretRefs`"]);
}

#[test]
fn a_gitops_folder_passes_with_all_that_is_not_ours() {
    let patch =
        "apiVersion: fitout.dev/v1alpha1\nkind: FleetRollout\nmetadata: {name: metrics}\nspec: {maxFailures: 1}\n";
    let completed = format!(
        "{}  overrides:\n  - {{clusterSelector: {{}}, spec: {{tokenSecretRef: {{name: a}}, capabilities: [routing], proxy: null}}}}\n",
        ENDPOINT.replace("      tokenSecretRef: {name: tokens}\n", "")
    );
    let files: [(&str, &[u8]); 15] = [
        ("README.md", b"# Fleet\n\n```yaml\napiVersion: fitout.dev/v1alpha1\n```\n"),
        ("base/kustomization.yaml", b"resources: [rollout.yaml]\n"),
        ("base/rollout.yaml", ROLLOUT.as_bytes()),
        ("prod/kustomization.yaml", b"resources: [../base]\npatches:\n- path: patch.yaml\n- path: ops.yaml\n"),
        ("prod/patch.yaml", patch.as_bytes()),
        ("prod/ops.yaml", b"- {op: remove, path: /spec/waves}\n"),
        ("apps/set.YML", SET.as_bytes()),
        ("apps/gateways.yaml", completed.as_bytes()),
        ("apps/values.yaml", b"replicaCount: 2\nkind: Region\n"),
        ("apps/empty.yaml", b"# nothing yet\n"),
        ("apps/flux.yaml", b"{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: a}}"),
        (
            "apps/private.yaml",
            b"{apiVersion: v1, kind: Secret, metadata: {name: private}, data: {a: 'ENC[]'}, sops: {}}",
        ),
        ("chart/Chart.yaml", b"name: chart\n"),
        ("chart/templates/set.yaml", b"apiVersion: fitout.dev/v1alpha1\n{{- if .Values.a }}\n"),
        (".github/workflows/a.yaml", b"apiVersion: fitout.dev/v0\n"),
    ];
    let run = verify(&files, "-f .").exits(0);
    assert_eq!((&*run.out, &*run.err), ("Verified 4 fitout objects\n", ""));

    let misspelt = patch.replace("maxFailures", "maxFailure");
    verify(&[files[3], ("prod/patch.yaml", misspelt.as_bytes())], "-f .").exits(1).says(&["patch.yaml:4:8"]);
    let unencoded = b"apiVersion: v1\nkind: Secret\nmetadata: {name: private}\ndata: {a: hunter2!}\n";
    let run = verify(&[files[6], ("private.yaml", unencoded)], "-f .").exits(1).says(&["data.a is not base64"]);
    assert!(!run.err.contains("hunter2"));
    verify(&files[..2], "-f .").exits(1).says(&["there is no fitout object"]);
    verify(&files[..2], "-f nowhere").exits(1).says(&["cannot read nowhere"]);
}

#[test]
fn every_controllers_examples_pass() {
    let controllers = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("..")).unwrap();
    let examples = controllers.map(|entry| entry.unwrap().path().join("examples")).filter(|folder| folder.is_dir());
    let mut command = Command::new(env!("CARGO_BIN_EXE_fitout"));
    command.env_clear().args(["verify", "-o", "json"]);
    examples.for_each(|folder| _ = command.arg("-f").arg(folder));
    let report = Run::of(&mut command).exits(0).json();
    assert!(items(&report, "/diagnostics").is_empty() && report["objects"].as_u64() > Some(20), "{report:#}");
}
