//! The API as the commands use it. Without `--server` the same router runs in this process, so a
//! command behaves the same either way.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use axum::Router;
use bytes::Bytes;
use clap::Args;
use http_body_util::BodyExt;
use indicatif::{ProgressBar, ProgressStyle};
use reqwest::{Method, RequestBuilder};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tower::ServiceExt;
use uuid::Uuid;

use super::failure::Stopped;
use super::open::{Opened, stop_signal};
use super::{Common, show};
use crate::api::{self, Exposure, Problem};
use crate::service::jobs::Job;
use crate::store::spec::Status;

#[derive(Args)]
pub struct Remote {
    /// Use the service at this URL. Its key, if it needs one, comes from COPYCAST_API_KEY
    #[arg(long, env = "COPYCAST_SERVER", value_name = "URL")]
    pub server: Option<reqwest::Url>,
}

pub struct Client {
    http: reqwest::Client,
    base: String,
    local: Option<(Router, Opened)>,
}

impl Client {
    pub async fn connect(remote: &Remote, common: &Common) -> anyhow::Result<Self> {
        let http = reqwest::Client::builder().connect_timeout(Duration::from_secs(10)).build()?;
        if let Some(server) = &remote.server {
            return Ok(Self {
                http,
                base: server.as_str().trim_end_matches('/').to_owned(),
                local: None,
            });
        }
        let opened = common.open().await?;
        let router = api::router(Arc::clone(&opened.service), Exposure::InProcess);
        Ok(Self { http, base: "http://localhost".to_owned(), local: Some((router, opened)) })
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let request = self.http.request(method, format!("{}{path}", self.base));
        std::env::var("COPYCAST_API_KEY").into_iter().fold(request, RequestBuilder::bearer_auth)
    }

    /// An answer that is no success becomes a [`Problem`].
    pub async fn send(&self, request: RequestBuilder) -> anyhow::Result<Bytes> {
        let (status, body) = match &self.local {
            Some((router, _)) => {
                let request = axum::http::Request::<reqwest::Body>::try_from(request.build()?)?;
                let response = router.clone().oneshot(request).await?;
                (response.status(), response.into_body().collect().await?.to_bytes())
            }
            None => {
                let response = request.send().await.context("the server cannot be reached")?;
                (response.status(), response.bytes().await?)
            }
        };
        if status.is_success() {
            return Ok(body);
        }
        let problem = serde_json::from_slice::<Problem>(&body);
        Err(problem
            .with_context(|| format!("the server answered {status}, and not as copycast does"))?
            .into())
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> anyhow::Result<T> {
        serde_json::from_slice(&self.send(request).await?)
            .context("the server's answer cannot be read; it may be another version of copycast")
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.json(self.request(Method::GET, path)).await
    }

    pub async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &impl Serialize,
    ) -> anyhow::Result<T> {
        self.json(self.request(Method::POST, path).json(body)).await
    }

    /// Sees a job to its end, with a progress bar, and works on it here unless the service is
    /// remote. Ctrl-C cancels it, so that nothing goes on spending unwatched.
    pub async fn finish(&self, job_id: Uuid) -> anyhow::Result<Job> {
        let path = format!("/v1/jobs/{job_id}");
        let interrupt = stop_signal()?;
        let workers = self.local.as_ref().map(|(_, Opened { service, .. })| {
            let stop = service.shutdown.child_token();
            (tokio::spawn(Arc::clone(service).work(Some(job_id), stop.clone())), stop)
        });
        let ended = tokio::select! {
            job = self.watch(&path) => job,
            () = interrupt => {
                _ = self.send(self.request(Method::POST, &format!("{path}/cancel"))).await;
                Err(Stopped::Interrupted.into())
            }
        };
        if let Some((workers, stop)) = workers {
            stop.cancel();
            workers.await?;
        }
        let job = ended?;
        let reason = job.reason.as_ref().map(|why| format!("{} {}", why.message, why.fix));
        let reason = reason.unwrap_or_default();
        match job.status {
            Status::Succeeded => Ok(job),
            Status::Paused => {
                let how = "The same command goes on from the answers so far; it takes --max-cost-usd and --max-calls.";
                Err(Stopped::Paused(format!("job {job_id} is paused. {reason}\n{how}")).into())
            }
            status => bail!("job {job_id} has ended as {status}. {reason}"),
        }
    }

    async fn watch(&self, path: &str) -> anyhow::Result<Job> {
        let bar = ProgressBar::new(0).with_finish(indicatif::ProgressFinish::AndClear);
        bar.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}")?);
        let (mut pause, mut told) = (Duration::from_millis(10), HashSet::new());
        loop {
            match self.get::<Job>(path).await {
                Ok(job) if !job.status.is_active() => return Ok(job),
                Ok(Job { reason, progress, cost_usd, seconds_left, .. }) => {
                    if let Some(reason) = reason.filter(|reason| told.insert(reason.code)) {
                        let said = show::plain(&format!("{} {}", reason.message, reason.fix));
                        bar.suspend(|| eprintln!("Waiting. {said}"));
                    }
                    bar.set_length(progress.total as u64);
                    bar.set_position((progress.done + progress.failed) as u64);
                    let left = seconds_left.map(|seconds| format!(", {seconds} s left"));
                    bar.set_message(show::usd(cost_usd) + &left.unwrap_or_default());
                }
                // The job goes on through a database's restart, and so does this.
                Err(error)
                    if error.downcast_ref::<Problem>().is_some_and(|p| p.code.is_passing()) => {}
                Err(error) => return Err(error),
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(250));
        }
    }
}
