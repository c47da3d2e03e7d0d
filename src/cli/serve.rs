//! `serve` and `worker`.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::Common;
use super::open::stop_signal;
use crate::api::{self, Exposure};
use crate::invalid::Invalid;
use crate::mcp;
use crate::ranker::Encoder;
use crate::service::Service;

#[derive(Args)]
pub struct Serve {
    /// Any address but loopback needs an API key
    #[arg(long, default_value = "127.0.0.1:8080", env = "COPYCAST_LISTEN", value_name = "ADDRESS")]
    listen: String,
}

impl Serve {
    pub async fn run(self, common: &Common) -> anyhow::Result<()> {
        let resolved =
            tokio::net::lookup_host(&self.listen).await.ok().and_then(|mut all| all.next());
        let address: SocketAddr =
            resolved.ok_or_else(|| Invalid::new("--listen", "must be HOST:PORT"))?;
        let opened = common.open().await?;
        let service = &opened.service;
        let exposure =
            if address.ip().is_loopback() { Exposure::Loopback } else { Exposure::Network };
        if exposure == Exposure::Network
            && service.keys().await?.iter().all(|key| key.revoked_at.is_some())
        {
            let message = format!(
                "{address} is not loopback, so it needs an API key; make one with `copycast keys create`"
            );
            return Err(Invalid::new("--listen", message).into());
        }
        let listener = tokio::net::TcpListener::bind(address).await;
        let listener = listener
            .with_context(|| format!("cannot listen on {address}; choose another with --listen"))?;
        let url = format!("http://{}", listener.local_addr()?);

        load_encoder(service);
        let router =
            api::router_with_mcp(Arc::clone(service), exposure, mcp::route(Arc::clone(service)));
        let http = tokio::spawn(api::serve(listener, router, service.shutdown.clone()));
        let working = work_until_signalled(service)?;
        tracing::info!(url, "listening");
        working.await;
        _ = tokio::time::timeout(Duration::from_secs(4), http).await;
        Ok(())
    }
}

/// The first ranking should not have to wait for the encoder, nor readiness for its download.
pub fn load_encoder(service: &Service) {
    let resources = Arc::clone(&service.resources);
    tokio::spawn(async move {
        match resources.engine.scorer(Encoder::default()).await {
            Ok(_) => tracing::info!("the encoder is loaded"),
            Err(error) => tracing::error!(%error, "rankers will not work until this is fixed"),
        }
    });
}

pub async fn work(common: &Common) -> anyhow::Result<()> {
    let opened = common.open().await?;
    let working = work_until_signalled(&opened.service)?;
    tracing::info!("working");
    working.await;
    Ok(())
}

/// A signal drains the workers. A second one ends them at once.
fn work_until_signalled(service: &Arc<Service>) -> std::io::Result<impl Future<Output = ()>> {
    // Each request and each model call takes a socket, and the usual soft limit is 1,024.
    let files = getrlimit(Resource::Nofile);
    _ = setrlimit(Resource::Nofile, Rlimit { current: files.maximum, ..files });
    let signal = stop_signal()?;
    let workers = tokio::spawn(Arc::clone(service).work(None, service.shutdown.clone()));
    Ok(async move {
        signal.await;
        tracing::info!("stopping once the calls in flight are stored");
        service.shutdown.cancel();
        if let Ok(again) = stop_signal() {
            tokio::select! { _ = workers => {}, () = again => {} }
        }
    })
}
