//! Pulls a chart from an OCI registry.
//!
//! oci-client logs in. The manifest and the chart come through our own client, which bounds them, and keeps the login
//! from the store that a registry redirects to.

use fitout_sdk::{ContentId, Error, Result};
use oci_client::{
    Reference, RegistryOperation,
    client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol},
    errors::OciDistributionError,
    manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest},
    secrets::RegistryAuth,
};
use reqwest::header::WWW_AUTHENTICATE;
use url::Url;

use super::{
    Download,
    http::{Accept, CONNECT_TIMEOUT, Client, READ_TIMEOUT, host, no_answer},
    with_other_prefix,
};
use crate::{DENIED, DIGEST_MISMATCH, INVALID_SOURCE, NOT_FOUND, UNREACHABLE, chart::Chart, login::Credentials};

/// The second is from before Helm 3.7.
const CHART_TYPES: [&str; 2] = ["application/vnd.cncf.helm.chart.content.v1.tar+gzip", "application/tar+gzip"];
const MAX_MANIFEST: usize = 4 << 20;

/// `chart` is `oci://HOST/PATH/NAME`.
pub(super) async fn pull(client: &Client<'_>, chart: &Url, version: &str) -> Result<Download> {
    // A tag cannot hold a plus, so Helm writes an underscore.
    let tag = version.replace('+', "_");
    let reference = Reference::with_tag(host(chart).into(), chart.path().trim_matches('/').into(), tag.clone());
    let scheme = if client.allows_plain { "http" } else { "https" };
    let url = |path: &str| {
        let url = Url::parse(&format!("{scheme}://{}/v2/{path}", reference.resolve_registry()));
        url.map_err(|_| Error::stalled(INVALID_SOURCE, "the registry's address is no URL. Correct it"))
    };
    let credentials = log_in(client, &url("")?, &reference, client.credentials(chart)).await?;
    let get = async |path: String, accept: Accept| {
        let url = url(&format!("{}/{path}", reference.repository()))?;
        client.get_as(&url, accept, credentials.as_ref()).await
    };

    let accept = Accept::Type(OCI_IMAGE_MEDIA_TYPE);
    let answer = match get(format!("manifests/{tag}"), accept).await {
        Err(missing) if missing.reason() == NOT_FOUND => {
            get(format!("manifests/{}", with_other_prefix(&tag)), accept).await.map_err(|_| missing)?
        }
        answer => answer?,
    };
    let stated = answer.0.headers().get("docker-content-digest").and_then(|digest| digest.to_str().ok()?.parse().ok());
    let manifest = answer.bytes(MAX_MANIFEST).await?;
    let manifest_digest = verified(&manifest, stated.as_ref(), "manifest")?;

    let layer = chart_layer(&manifest).ok_or_else(|| {
        Error::stalled(
            INVALID_SOURCE,
            "this is no Helm chart, and may be an image. Check chart.repository and chart.name",
        )
    })?;
    let package = get(format!("blobs/{layer}"), Accept::Anything).await?.bytes(Chart::MAX_BYTES).await?;
    let package_digest = verified(&package, Some(&layer), "archive")?;
    Ok(Download { package, digests: vec![manifest_digest, package_digest] })
}

fn chart_layer(manifest: &[u8]) -> Option<ContentId> {
    let OciImageManifest { layers, .. } = serde_json::from_slice(manifest).ok()?;
    layers.iter().find(|layer| CHART_TYPES.contains(&&*layer.media_type))?.digest.parse().ok()
}

fn verified(bytes: &[u8], stated: Option<&ContentId>, what: &str) -> Result<ContentId> {
    let found = ContentId::of(bytes);
    let Some(stated) = stated.filter(|stated| **stated != found) else { return Ok(found) };
    let message = format!("its {what} has the digest {found}, and the registry says {stated}. Publish it again");
    Err(Error::stalled(DIGEST_MISMATCH, message))
}

/// What to send with each request: a token from the service that the registry names, or else the login itself.
async fn log_in(
    client: &Client<'_>,
    root: &Url,
    reference: &Reference,
    credentials: Option<&Credentials>,
) -> Result<Option<Credentials>> {
    let probe = client.send(root, Accept::Anything, None).await?.0;
    let challenge = probe.headers().get(WWW_AUTHENTICATE).and_then(|challenge| challenge.to_str().ok());
    let Some(challenge) = challenge.map(str::to_ascii_lowercase).filter(|it| it.starts_with("bearer")) else {
        return Ok(credentials.cloned());
    };
    let realm =
        challenge.split_once("realm=").and_then(|(_, rest)| rest.trim_start_matches('"').split(['"', ',']).next());
    let realm = realm.and_then(|realm| Url::parse(realm).ok()).ok_or_else(|| unusable(root))?;
    client.check_scheme(&realm)?;
    let login = match credentials {
        Some(Credentials::Bearer(_)) => return Ok(credentials.cloned()),
        // Whoever answers after a redirect has no say in where the login goes.
        Some(Credentials::Basic { user, password }) if probe.url().origin() == root.origin() => {
            RegistryAuth::Basic(user.clone(), password.clone())
        }
        _ => RegistryAuth::Anonymous,
    };
    let ca = client.login.ca.iter().flat_map(|bundle| pem::parse_many(bundle).unwrap_or_default());
    let config = ClientConfig {
        protocol: if client.allows_plain { ClientProtocol::Http } else { ClientProtocol::Https },
        extra_root_certificates: ca
            .map(|block| Certificate { encoding: CertificateEncoding::Der, data: block.into_contents() })
            .collect(),
        connect_timeout: Some(CONNECT_TIMEOUT),
        read_timeout: Some(READ_TIMEOUT),
        ..ClientConfig::default()
    };
    let token = async { oci_client::Client::try_from(config)?.auth(reference, &login, RegistryOperation::Pull).await };
    match token.await {
        Ok(token) => Ok(token.map(Credentials::Bearer)),
        Err(OciDistributionError::RequestError(error)) => Err(no_answer(&realm, error)),
        // The status is not passed on, so this may also be an outage.
        Err(OciDistributionError::AuthenticationFailure(_)) => {
            let refused = Error::stalled(DENIED, format!("{} gives no token for it", host(&realm)));
            Err(refused.remedy(client.login.advice(reference.registry())))
        }
        Err(_) => Err(unusable(root)),
    }
}

fn unusable(root: &Url) -> Error {
    Error::retry(UNREACHABLE, format!("{} does not hand out tokens as a registry does. Check the address", host(root)))
}
