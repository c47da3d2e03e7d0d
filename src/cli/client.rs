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
use serde_json::Value;
use tower::ServiceExt;

use super::open::{Opened, stop_signal};
use super::show::text;
use super::{Common, Stopped};
use crate::api::{self, Exposure, Problem};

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

    pub async fn json(&self, request: RequestBuilder) -> anyhow::Result<Value> {
        serde_json::from_slice(&self.send(request).await?)
            .context("the server's answer is not JSON")
    }

    pub async fn get(&self, path: &str) -> anyhow::Result<Value> {
        self.json(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, body: &impl Serialize) -> anyhow::Result<Value> {
        self.json(self.request(Method::POST, path).json(body)).await
    }

    /// Sees a job to its end, with a progress bar, and works on it here unless the service is
    /// remote. Ctrl-C cancels it, so that nothing goes on spending unwatched.
    pub async fn finish(&self, job_id: &str) -> anyhow::Result<Value> {
        let (path, only) = (format!("/v1/jobs/{job_id}"), Some(job_id.parse()?));
        let interrupt = stop_signal()?;
        let workers = self.local.as_ref().map(|(_, Opened { service, .. })| {
            let stop = service.shutdown.child_token();
            (tokio::spawn(Arc::clone(service).work(only, stop.clone())), stop)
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
        let reason = format!("{} {}", text(&job["reason"]["message"]), text(&job["reason"]["fix"]));
        match text(&job["status"]) {
            "succeeded" => Ok(job),
            "paused" => {
                let how = "To resume, run the same command again; it takes --max-cost-usd and --max-calls.";
                Err(Stopped::Paused(format!("job {job_id} is paused. {reason}\n{how}")).into())
            }
            status => bail!("job {job_id} has ended as {status}. {reason}"),
        }
    }

    async fn watch(&self, path: &str) -> anyhow::Result<Value> {
        let bar = ProgressBar::new(0).with_finish(indicatif::ProgressFinish::AndClear);
        bar.set_style(ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}")?);
        let (mut pause, mut told) = (Duration::from_millis(10), HashSet::new());
        loop {
            let job = match self.get(path).await {
                // The job goes on through a database's restart, and so does this.
                Err(error)
                    if error
                        .downcast_ref::<Problem>()
                        .is_some_and(|p| matches!(p.status, 429 | 503)) =>
                {
                    None
                }
                job => Some(job?),
            };
            if let Some(job) = job {
                if !matches!(text(&job["status"]), "queued" | "running") {
                    return Ok(job);
                }
                let reason = &job["reason"];
                if reason.is_object() && told.insert(reason["code"].to_string()) {
                    let (message, fix) = (text(&reason["message"]), text(&reason["fix"]));
                    bar.suspend(|| eprintln!("Waiting. {message} {fix}"));
                }
                let count = |name: &str| job["progress"][name].as_u64().unwrap_or(0);
                bar.set_length(count("total"));
                bar.set_position(count("done") + count("failed"));
                let left =
                    job["seconds_left"].as_f64().map(|seconds| format!(", {seconds} s left"));
                bar.set_message(super::show::usd(&job["cost_usd"]) + &left.unwrap_or_default());
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(Duration::from_millis(250));
        }
    }
}
