//! With no nodes, nothing runs a hook. This has each one succeed.

use std::time::Duration;

use fitout_testkit::{Cluster, Value, json};

use crate::stage::text;

/// Does `work`, and returns its result with the names of the hook Jobs and Pods that came meanwhile, in order.
pub async fn finishing<T>(cluster: &Cluster, work: impl Future<Output = T>) -> (T, Vec<String>) {
    let mut names = Vec::new();
    let finish = async {
        loop {
            for job in cluster.list("Job", "").await.iter().filter(|job| job["status"]["succeeded"].is_null()) {
                let (namespace, name) = note(job, &mut names);
                cluster.complete_job(&namespace, &name).await;
            }
            for pod in cluster.list("Pod", "").await.iter().filter(|pod| pod["status"]["phase"] != "Succeeded") {
                let (namespace, name) = note(pod, &mut names);
                cluster.patch_status("Pod", &namespace, &name, json!({"phase": "Succeeded"})).await;
            }
            tokio::time::sleep(Duration::from_millis(200)).await;
        }
    };
    let result = tokio::select! {
        result = work => result,
        never = finish => never,
    };
    (result, names)
}

fn note(object: &Value, names: &mut Vec<String>) -> (String, String) {
    let name = text(object, "/metadata/name");
    names.extend(object["metadata"]["annotations"]["helm.sh/hook"].is_string().then(|| name.clone()));
    (text(object, "/metadata/namespace"), name)
}
