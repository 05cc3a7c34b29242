//! Works out one endpoint's address and CA, and reports what the federations made of them.

pub mod ca;
mod ingress;

use std::time::Duration;

use fitout_sdk::{Context, Desired, Error, Rbac, Reason, Reconciler, Result};
use kube::Api;

use crate::{
    address::{Address, Host},
    api::{EndpointFacts, ThanosEndpoint, ThanosEndpointSpec, ThanosFederation},
    receipt::Receipt,
};

const NOT_PUBLISHED: Reason = Reason::new("NotPublished");
/// Leaves room for the prefixes and suffixes of what is named after an endpoint.
const MAX_NAME: usize = 200;

pub struct Endpoints;

impl Reconciler for Endpoints {
    type Kind = ThanosEndpoint;

    fn rbac(&self) -> Rbac {
        Rbac::default().manage("", &["secrets"]).read("networking.k8s.io", &["ingresses"])
    }

    async fn reconcile(&self, endpoint: &ThanosEndpoint, ctx: &Context) -> Result<()> {
        let facts = resolve(&endpoint.spec, ctx).await?;
        ctx.set_status(&facts);

        let mut receipts = Receipt::all(&endpoint.metadata);
        receipts.retain(|receipt| receipt.facts == facts);
        let refusals: Vec<Error> = receipts.iter().filter_map(Receipt::refusal).collect();
        if refusals.len() < receipts.len() {
            refusals.iter().for_each(|refusal| ctx.note(refusal.to_string()));
            return Ok(());
        }
        let message = "no ThanosFederation has published it yet. If that lasts, check that one selects it and is Ready";
        Err(Error::gravest(refusals).unwrap_or_else(|| Error::waiting(NOT_PUBLISHED, message)))
    }

    async fn clean_up(&self, endpoint: &ThanosEndpoint, ctx: &Context) -> Result<()> {
        for federation in Receipt::all(&endpoint.metadata).iter().map(Receipt::federation) {
            // Not watched: the removal of the receipt is what wakes us. This is for a federation removed by force.
            let federations = Api::<ThanosFederation>::namespaced(ctx.hub().client(), federation.namespace());
            if federations.get_metadata_opt(federation.name()).await?.is_some() {
                ctx.wake_after(Duration::from_secs(60));
                let message = format!(
                    "{federation} has not withdrawn it yet. If that lasts, look at the federation's status, \
                     or set spec.deletionPolicy to Orphan here"
                );
                return Err(Error::waiting(Reason::DELETING, message));
            }
        }
        Ok(())
    }
}

async fn resolve(spec: &ThanosEndpointSpec, ctx: &Context) -> Result<EndpointFacts> {
    let name = ctx.id().name();
    if name.len() > MAX_NAME {
        let message = format!("metadata.name is longer than {MAX_NAME} characters. Choose a shorter one");
        return Err(Error::stalled(Reason::INVALID_SPEC, message));
    }
    let host = match &spec.ingress {
        Some(ingress) => ingress::host(ingress, ctx).await.map_err(|error| error.about("spec.ingress"))?,
        None => Host::parse(spec.host.as_deref().unwrap_or_default())
            .map_err(|fault| Error::stalled(Reason::INVALID_SPEC, fault).about("spec.host"))?,
    };
    let ca = ca::read(spec, ctx).await?;
    let mut desired = Desired::default();
    if let Some(ca) = &ca {
        desired.on_hub(ca::copy(name, ca));
    }
    ctx.apply(desired).await?.ready()?;
    let address = Address { host, port: spec.port };
    Ok(EndpointFacts { address: Some(address.to_string()), ca_checksum: ca.as_ref().map(ca::checksum) })
}
