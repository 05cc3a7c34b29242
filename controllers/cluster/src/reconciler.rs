//! Reports on a cluster, and keeps it registered for as long as objects refer to it.

use fitout_sdk::{ClusterFacts, Context, Error, Rbac, Reason, Reconciler, Result, TargetCluster, names};

use crate::{
    referrers::{self, Referrers},
    secret,
};

pub struct Clusters;

impl Reconciler for Clusters {
    type Kind = TargetCluster;

    fn rbac(&self) -> Rbac {
        Rbac::default().read("", &["secrets"]).allow("", &["secrets"], &["patch"]).read(names::GROUP, &["*"]).allow(
            names::GROUP,
            &["*"],
            &["patch"],
        )
    }

    async fn reconcile(&self, cluster: &TargetCluster, ctx: &Context) -> Result<()> {
        if let Some(freeze) = cluster.spec.freeze.as_ref().filter(|freeze| freeze.is_active()) {
            ctx.note(freeze.to_string());
            freeze.remaining().into_iter().for_each(|remaining| ctx.wake_after(remaining));
        }
        let mut facts = facts(cluster);
        secret::hold(ctx, &cluster.spec.kubeconfig_secret_ref.name, &mut facts).await?;
        let probed = probe(ctx, &mut facts).await;
        facts.reachable = Some(match &probed {
            Ok(()) => true,
            // A cluster that was swapped for another does answer.
            Err(error) => error.reason() == Reason::CLUSTER_CHANGED,
        });
        ctx.set_status(&facts);
        probed
    }

    async fn clean_up(&self, cluster: &TargetCluster, ctx: &Context) -> Result<()> {
        const NAMED: usize = 10;
        let referrers = Referrers::watch(ctx).await?.some().await?;
        if referrers.is_empty() {
            return secret::release_all(ctx, &cluster.spec.kubeconfig_secret_ref.name, facts(cluster)).await;
        }
        let named: Vec<String> = referrers.iter().take(NAMED).map(ToString::to_string).collect();
        let more =
            if referrers.len() > NAMED { format!(" and {} more", referrers.len() - NAMED) } else { String::new() };
        let message = format!(
            "it is still the cluster of {}{more}. Deleting them deletes what they applied there, and a roll-out asks \
             before it does. To leave the cluster as it is, set spec.deletionPolicy to Orphan here",
            named.join(", ")
        );
        Err(Error::waiting(Reason::DELETING, message))
    }

    async fn abandon(&self, cluster: &TargetCluster, ctx: &Context) -> Result<()> {
        secret::release_all(ctx, &cluster.spec.kubeconfig_secret_ref.name, facts(cluster)).await
    }

    async fn orphan(&self, cluster: &TargetCluster, ctx: &Context) -> Result<()> {
        for referrer in Referrers::watch(ctx).await?.all().await? {
            referrers::free(ctx, &referrer).await?;
        }
        secret::release_all(ctx, &cluster.spec.kubeconfig_secret_ref.name, facts(cluster)).await
    }
}

fn facts(cluster: &TargetCluster) -> ClusterFacts {
    cluster.status.as_ref().map(|status| status.own.clone()).unwrap_or_default()
}

async fn probe(ctx: &Context, facts: &mut ClusterFacts) -> Result<()> {
    let target = ctx.cluster(ctx.id().name()).await?;
    ctx.annotate(names::IDENTITY, facts.identity.insert(target.identity().await?));
    if target.endpoint().insecure || !target.endpoint().server.starts_with("https:") {
        ctx.note("TLS is not verified, so whoever is on the way to this cluster can take its credentials");
    }
    facts.kubeconfig_checksum = target.kubeconfig_checksum();
    ctx.set_version(facts.kubernetes_version.insert(target.version().await?.to_string()).as_str());
    Ok(())
}
