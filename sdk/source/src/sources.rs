//! From a spec to stored content, with each download shared by the objects of one namespace and login.

use std::{sync::Arc, time::Duration};

use fitout_sdk::{ContentId, Context, Error, Reason, Result};
use tokio::{sync::Semaphore, time::Instant};

use crate::{
    DIGEST_MISMATCH, NOT_FOUND, blocking,
    chart::Chart,
    fetched::{Fetched, Form, Package},
    git::{self, Checkout, Pollers, Remote, Tip},
    login::Login,
    repository,
    shared::Shared,
    spec::{ChartSpec, GitSpec, Origin, Reference, Source},
};

const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3_600);

/// Fetches for a whole process.
pub struct Sources {
    charts: Shared<Fetched>,
    folders: Shared<Fetched>,
    checkouts: Shared<Arc<Checkout>>,
    pollers: Pollers,
    /// Bounds the memory of unpacked sources.
    unpacking: Semaphore,
}

impl Default for Sources {
    fn default() -> Self {
        Self {
            // A publisher may replace a broken chart. A commit stays as it is.
            charts: Shared::new(HOUR, MINUTE),
            folders: Shared::new(HOUR, Duration::MAX),
            checkouts: Shared::new(MINUTE, Duration::MAX),
            pollers: Pollers::default(),
            unpacking: Semaphore::new(2),
        }
    }
}

impl Sources {
    /// What the source holds now, stored on the hub and held for this object.
    ///
    /// `last` is what the previous call gave: while that is still right, nothing is asked of any server. The object is
    /// reconciled again when the branch or tag that it follows moves.
    pub async fn fetch(&self, ctx: &Context, source: &Source, last: Option<&Fetched>) -> Result<Fetched> {
        source.check()?;
        let origin = source.origin()?;
        let is_of_source = |fetched: &&Fetched| fetched.source == origin.checksum();
        let last = last.filter(is_of_source).filter(|_| !ctx.is_forced());
        if let Some(pinned) = source.pinned.as_ref().filter(is_of_source) {
            if last != Some(pinned) && !ctx.hold_content(&pinned.content).await? {
                self.recover(ctx, origin, pinned).await?;
            }
            return Ok(pinned.clone());
        }
        let not_before = ctx.is_forced().then(Instant::now);
        match (origin, last) {
            (Origin::Chart(_), Some(last)) => Ok(last.clone()),
            (Origin::Chart(chart), None) => self.chart(ctx, chart, not_before).await,
            (Origin::Git(git), _) => {
                let remote = Remote::new(git, Login::read(ctx, git.secret_ref.as_ref()).await?)?;
                let reference = git.reference()?;
                let Tip { commit, since } = self.pollers.tip(ctx, &remote, &reference, git.interval()?).await?;
                match last.filter(|last| last.commit.as_ref() == Some(&commit)) {
                    Some(last) => Ok(last.clone()),
                    None => self.folder(ctx, git, &remote, (&reference, &commit), not_before.or(since)).await,
                }
            }
        }
    }

    /// Reads what was fetched from the hub. Only if it is gone there is it downloaded again.
    pub async fn open(&self, ctx: &Context, source: &Source, fetched: &Fetched) -> Result<Package> {
        let origin = source.origin()?;
        let mut stored = ctx.load_content(&fetched.content).await?;
        if stored.is_none() {
            self.recover(ctx, origin, fetched).await?;
            stored = ctx.load_content(&fetched.content).await?;
        }
        let stored = stored.ok_or_else(|| vanished(&fetched.content))?;
        let place = match origin {
            Origin::Chart(chart) => chart.name.clone(),
            Origin::Git(git) => format!("folder {}", git.folder()?),
        };
        let form = fetched.form;
        blocking(move || Package::from_bytes(form, &place, &stored)).await
    }

    /// Fetches exactly this again, for a hub that has lost it.
    pub(crate) async fn recover(&self, ctx: &Context, origin: Origin<'_>, lost: &Fetched) -> Result<()> {
        let again = match origin {
            Origin::Chart(chart) => self.chart(ctx, chart, None).await?,
            Origin::Git(git) => {
                let remote = Remote::new(git, Login::read(ctx, git.secret_ref.as_ref()).await?)?;
                let exact = GitSpec { commit: lost.commit.clone(), ..GitSpec::default() }.reference()?;
                self.folder(ctx, git, &remote, (&exact, &exact.full_name()), None).await?
            }
        };
        if again.content == lost.content {
            return Ok(());
        }
        let message = format!(
            "the hub has lost its copy of {}, and the source now gives something else under that name. To take that, \
             run `fitout reconcile` on this object, or change the version in its roll-out",
            lost.version
        );
        Err(Error::stalled(DIGEST_MISMATCH, message))
    }

    async fn chart(&self, ctx: &Context, spec: &ChartSpec, not_before: Option<Instant>) -> Result<Fetched> {
        let login = Login::read(ctx, spec.secret_ref.as_ref()).await?;
        let source = Origin::Chart(spec).checksum();
        let key = format!("{} {} {source}", login.scope, spec.insecure);
        let make = || async {
            let package = repository::download(spec, &login).await?;
            let _turn = self.unpacking.acquire().await;
            let chart = blocking(move || Ok(Chart::from_package(&package)?)).await;
            let chart = chart.map_err(|error| error.about(repository::title(spec)))?;
            let (content, form) = store(ctx, Package::Chart(chart)).await?;
            Ok(Fetched { source: source.clone(), content, form, version: spec.version.clone(), commit: None })
        };
        held(ctx, &self.charts, &key, not_before, make).await
    }

    /// `commit` is where `reference` was last seen.
    async fn folder(
        &self,
        ctx: &Context,
        spec: &GitSpec,
        remote: &Remote,
        (reference, commit): (&Reference, &str),
        not_before: Option<Instant>,
    ) -> Result<Fetched> {
        let (source, path) = (Origin::Git(spec).checksum(), spec.folder()?);
        let checkout_key = format!("{} {} {commit}", remote.scope(), reference.full_name());
        let make = || async {
            let fetch = self.check_out(remote, reference, commit);
            let checkout = self.checkouts.get(&checkout_key, not_before, fetch).await?;
            let (commit, version) = (checkout.commit.clone(), reference.version(&checkout.commit));
            let _turn = self.unpacking.acquire().await;
            let package = git::build(checkout, &path, remote).await;
            let package = package.map_err(|error| error.about(format!("{remote} at {version}")))?;
            let (content, form) = store(ctx, package).await?;
            Ok(Fetched { source: source.clone(), content, form, version, commit: Some(commit) })
        };
        held(ctx, &self.folders, &format!("{checkout_key} {source}"), not_before, make).await
    }

    /// The outcome is kept under `commit`. If it may be of another, the poller has to see that move, or it would miss
    /// a move back.
    async fn check_out(&self, remote: &Remote, reference: &Reference, commit: &str) -> Result<Arc<Checkout>> {
        let checkout = Checkout::fetch(remote, reference).await;
        let may_have_moved = match &checkout {
            _ if matches!(reference, Reference::Commit(_)) => false,
            Ok(checkout) => checkout.commit != commit,
            Err(error) => error.reason() == Reason::LIMIT_EXCEEDED,
        };
        if may_have_moved {
            self.pollers.poll(remote).await;
        }
        checkout.map(Arc::new)
    }
}

impl Source {
    /// Checks all that needs no server.
    pub fn check(&self) -> Result<()> {
        match self.origin()? {
            Origin::Chart(chart) => repository::check(chart),
            Origin::Git(git) => {
                git::check_url(git)?;
                git.reference()?;
                git.folder()?;
                git.interval().map(drop)
            }
        }
    }
}

/// The shared outcome, made again if its content has been collected since.
async fn held<F: Future<Output = Result<Fetched>>>(
    ctx: &Context,
    shared: &Shared<Fetched>,
    key: &str,
    mut not_before: Option<Instant>,
    make: impl Fn() -> F,
) -> Result<Fetched> {
    let mut is_second_try = false;
    loop {
        let fetched = shared.get(key, not_before, Box::pin(make())).await?;
        let seen = Instant::now();
        if ctx.hold_content(&fetched.content).await? {
            return Ok(fetched);
        }
        if is_second_try {
            return Err(vanished(&fetched.content));
        }
        (not_before, is_second_try) = (Some(seen), true);
    }
}

async fn store(ctx: &Context, package: Package) -> Result<(ContentId, Form)> {
    let form = package.form();
    let bytes = blocking(move || package.into_bytes()).await?;
    Ok((ctx.store_content(&bytes).await?, form))
}

fn vanished(content: &ContentId) -> Error {
    Error::retry(NOT_FOUND, format!("the hub's copy of the source ({content}) was deleted just after it was stored"))
}
