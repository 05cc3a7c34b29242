//! The Secret that `secretRef` names, in the shapes that kubectl, Flux and Argo CD use.

use std::collections::BTreeMap;

use base64::{Engine, prelude::BASE64_STANDARD};
use fitout_sdk::{
    ContentId, Context, Error, LocalRef, Reason, Result, SecretData, SecretValue, check_ca_bundle, decode_text,
};
use serde_json::{Value, json};

/// Hosts that take a token as the password accept any user name.
const TOKEN_USER: &str = "git";

#[derive(Clone)]
pub(crate) enum Credentials {
    Basic { user: String, password: String },
    Bearer(String),
}

#[derive(Clone, Default)]
pub(crate) struct Login {
    /// Equal for Secrets of one namespace with equal contents. Downloads are shared only within it.
    pub(crate) scope: String,
    name: Option<String>,
    /// For the host that the spec names.
    own: Option<Credentials>,
    /// From a Docker configuration, which names the hosts itself.
    by_host: BTreeMap<String, Credentials>,
    pub(crate) ca: Option<String>,
    pub(crate) ssh_key: Option<String>,
    pub(crate) known_hosts: Option<String>,
}

impl Credentials {
    /// The value of the `Authorization` header.
    pub(crate) fn header(&self) -> String {
        match self {
            Self::Basic { user, password } => format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))),
            Self::Bearer(token) => format!("Bearer {token}"),
        }
    }
}

impl Login {
    pub(crate) async fn read(ctx: &Context, reference: Option<&LocalRef>) -> Result<Self> {
        let namespace = ctx.id().namespace();
        let Some(LocalRef { name }) = reference else { return Ok(Self { scope: namespace.into(), ..Self::default() }) };
        let secret = ctx.secret(name).await?;
        // Masking this word would garble every Git address.
        secret.get("username").filter(|user| user.expose() == b"git").into_iter().for_each(|user| ctx.reveal(user));
        let login = Self::parse(&secret)
            .map_err(|cause| Error::stalled(Reason::INVALID_SPEC, cause).about(format!("Secret {namespace}/{name}")))?;
        for credentials in login.own.iter().chain(login.by_host.values()) {
            let (Credentials::Basic { password: value, .. } | Credentials::Bearer(value)) = credentials;
            ctx.conceal(&SecretValue::new(value.as_str()));
        }
        let contents = ContentId::of(json!(Vec::from_iter(secret.iter())).to_string().as_bytes());
        Ok(Self { scope: format!("{namespace}/{contents}"), name: Some(name.clone()), ..login })
    }

    fn parse(secret: &SecretData) -> Result<Self, String> {
        // `echo` and editors add line ends, and Windows a byte-order mark.
        let text = |keys: &[&str]| -> Result<Option<String>, String> {
            let Some((key, value)) = keys.iter().find_map(|key| Some((key, secret.get(key)?))) else { return Ok(None) };
            let text = decode_text(value.expose()).map_err(|error| format!("{key}: {error}"))?.replace("\r\n", "\n");
            Ok(Some(text.trim_end_matches('\n').to_owned()).filter(|text| !text.is_empty()))
        };
        let own = match (text(&["username"])?, text(&["password", "token"])?, text(&["bearerToken"])?) {
            (_, _, Some(token)) if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err("bearerToken is not one word of ASCII. Give the token and nothing else".into());
            }
            (_, _, Some(token)) => Some(Credentials::Bearer(token)),
            (user, Some(password), None) => {
                Some(Credentials::Basic { user: user.unwrap_or_else(|| TOKEN_USER.into()), password })
            }
            (Some(_), None, None) => return Err("it has a username and no password. Add the key password".into()),
            (None, None, None) => None,
        };
        let login = Self {
            own,
            by_host: text(&[".dockerconfigjson", ".dockercfg"])?.map_or(Ok(BTreeMap::new()), |it| docker(&it))?,
            ca: text(&["ca.crt", "caFile"])?,
            ssh_key: text(&["identity", "ssh-privatekey", "sshPrivateKey"])?,
            known_hosts: text(&["known_hosts"])?,
            ..Self::default()
        };
        if let Some(Err(fault)) = login.ca.as_ref().map(|ca| check_ca_bundle(ca.as_bytes())) {
            return Err(format!("its CA {fault}. Give the PEM certificate that signed the server's own"));
        }
        if login.own.is_none() && login.by_host.is_empty() && login.ca.is_none() && login.ssh_key.is_none() {
            let keys = crate::some_of(&Vec::from_iter(secret.iter().map(|(key, _)| key)));
            return Err(format!(
                "it holds no login and no CA (its keys: {keys}). Give username and password, token, bearerToken, \
                 .dockerconfigjson, ca.crt, or identity and known_hosts"
            ));
        }
        Ok(login)
    }

    /// For the `HOST[:PORT]` that the spec names.
    pub(crate) fn for_own(&self, host: &str) -> Option<&Credentials> {
        self.own.as_ref().or_else(|| self.for_other(host))
    }

    /// For a host that some server pointed to: only if the Secret names it too.
    pub(crate) fn for_other(&self, host: &str) -> Option<&Credentials> {
        self.by_host.get(&registry_host(host))
    }

    /// Without the password for the host that the spec names.
    pub(crate) fn for_others(&self) -> Self {
        Self { own: None, ..self.clone() }
    }

    /// What to do when `host` has refused a request.
    pub(crate) fn advice(&self, host: &str) -> String {
        match &self.name {
            None => "Check the address. If it is private, name a Secret with a login in secretRef".into(),
            Some(name) if self.for_own(host).is_none() => format!("Secret {name} has no login for {host}. Add one"),
            Some(name) => format!("Check the address, and the login in Secret {name}"),
        }
    }
}

fn docker(text: &str) -> Result<BTreeMap<String, Credentials>, String> {
    let config: Value = serde_json::from_str(text)
        .map_err(|_| "its Docker configuration is not JSON. Make it with `kubectl create secret docker-registry`")?;
    let credentials = |entry: &Value| {
        let pair = entry["auth"].as_str().and_then(|auth| String::from_utf8(BASE64_STANDARD.decode(auth).ok()?).ok());
        let written_out = entry["username"].as_str().zip(entry["password"].as_str());
        let (user, password) = pair.as_deref().and_then(|pair| pair.split_once(':')).or(written_out)?;
        Some(Credentials::Basic { user: user.into(), password: password.into() })
    };
    let entries = config.get("auths").unwrap_or(&config).as_object().into_iter().flatten();
    Ok(entries.filter_map(|(key, entry)| Some((registry_host(key), credentials(entry)?))).collect())
}

/// Keys may be whole URLs, and Docker Hub goes by three names.
fn registry_host(key: &str) -> String {
    let address = key.split_once("://").map_or(key, |(_, address)| address);
    match address.split('/').next().unwrap_or_default().trim_end_matches(":443").to_ascii_lowercase().as_str() {
        "index.docker.io" | "registry-1.docker.io" => "docker.io".into(),
        host => host.into(),
    }
}
