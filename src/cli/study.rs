//! `study`: from a file of real tests to a report.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use reqwest::Method;
use serde::Serialize;
use uuid::Uuid;

use super::Common;
use super::client::{Client, Remote};
use super::predictor::{self, Caps};
use super::show::validity;
use super::upload::FileOptions;
use crate::predict::PredictorSpec;
use crate::service::datasets::Dataset;
use crate::service::estimate::Estimate;
use crate::service::jobs::{Job, JobRequest};
use crate::service::page::Page;
use crate::store::spec::Status;
use crate::validity::screen::Screen;
use crate::validity::summary::Metrics;

#[derive(Args)]
pub struct Study {
    /// Test results: CSV, TSV, xlsx, JSON or JSON Lines, gzipped or not
    #[arg(required_unless_present = "corpus", value_name = "FILE")]
    files: Vec<PathBuf>,
    #[arg(long = "predictor", short, value_parser = predictor::parse, help = predictor::HELP,
          value_name = "PREDICTOR", default_values = ["ranker", "length"])]
    predictors: Vec<PredictorSpec>,
    /// Score past sends against their neighbours [default: where the file has no test to score]
    #[arg(long)]
    sends: bool,
    /// Which tests are scored [default: reliable, and all for past sends]
    #[arg(long, value_name = "all|reliable|strict", value_parser = screen)]
    screen: Option<Screen>,
    /// The job's name, which its report shows
    #[arg(long)]
    name: Option<String>,
    /// Score only this many tests, chosen at random
    #[arg(long, value_name = "N")]
    sample: Option<usize>,
    /// Where to save the report [default: the file's name, as NAME-report.html, in this folder]
    #[arg(long, visible_alias = "out", value_name = "FILE")]
    report: Option<PathBuf>,
    /// Also save the bundle, for `copycast verify`
    #[arg(long, value_name = "FILE")]
    bundle: Option<PathBuf>,
    /// Show the audit and the cost, and stop
    #[arg(long)]
    dry_run: bool,
    /// Do not ask before calling a model
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    caps: Caps,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    file_options: FileOptions,
}

#[derive(Serialize)]
struct DryRun<'a> {
    dataset: &'a Dataset,
    estimate: &'a Estimate,
}

#[derive(Serialize)]
struct Finished {
    dataset: Dataset,
    job: Job,
    metrics: Metrics,
    report: PathBuf,
}

fn screen(name: &str) -> Result<Screen, serde::de::value::Error> {
    serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(name))
}

impl Study {
    pub async fn run(self, common: &Common) -> anyhow::Result<()> {
        let client = Client::connect(&self.remote, common).await?;
        let (dataset_id, dataset) = self.file_options.upload(&client, &self.files, common).await?;

        let mut request = JobRequest {
            dataset_id,
            name: self.name.clone(),
            predictors: Some(self.predictors.clone()),
            history: self.sends.then_some(true),
            screen: self.screen,
            sample: self.sample,
            max_cost_usd: self.caps.max_cost_usd,
            max_calls: self.caps.max_calls,
            dry_run: Some(true),
            ..JobRequest::default()
        };
        let estimate = client.post("/v1/jobs", &request).await?;
        common.tell(&validity::dry_run(&estimate));
        if self.dry_run {
            let dry_run = DryRun { dataset: &dataset, estimate: &estimate };
            return common.print(&dry_run, || "Nothing was started.".to_owned());
        }
        request.dry_run = None;
        let id = self.start(&client, &request, &estimate).await?;
        let job = client.finish(id).await?;

        let metrics = client.get(&format!("/v1/jobs/{id}/metrics")).await?;
        let report = self.report.clone().unwrap_or_else(|| {
            let name = std::path::Path::new(&dataset.name).file_prefix().unwrap_or_default();
            PathBuf::from(format!("{}-report.html", name.to_string_lossy()))
        });
        for (resource, path) in [("report", Some(&report)), ("bundle", self.bundle.as_ref())] {
            let Some(path) = path else { continue };
            let bytes = client
                .send(client.request(Method::GET, &format!("/v1/jobs/{id}/{resource}")))
                .await?;
            std::fs::write(path, bytes)
                .with_context(|| format!("{} cannot be written", path.display()))?;
        }
        let all = Finished { dataset, job, metrics, report };
        common.print(&all, || {
            let metrics = validity::metrics(&all.metrics, &all.job);
            format!("{metrics}\nThe report is in {}.", all.report.display())
        })
    }

    /// Continues the job that has this very spec, or makes it.
    async fn start(
        &self,
        client: &Client,
        request: &JobRequest,
        estimate: &Estimate,
    ) -> anyhow::Result<Uuid> {
        let path = format!("/v1/jobs?kind=evaluation&limit=1000&dataset_id={}", request.dataset_id);
        let spec = serde_json::to_value(&estimate.spec)?;
        let earlier = client.get::<Page<Job>>(&path).await?.data.into_iter().find(|job| {
            job.status != Status::Failed
                && request.name.as_ref().is_none_or(|name| job.name.as_deref() == Some(name.trim()))
                && serde_json::to_value(&job.spec).is_ok_and(|other| other == spec)
        });
        if let Some(done) = earlier.as_ref().filter(|job| job.status == Status::Succeeded) {
            return Ok(done.id);
        }
        if estimate.effort.calls > 0 && !self.yes && std::io::stdin().is_terminal() {
            eprint!("Make these calls? [y/N] ");
            let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
            anyhow::ensure!(answer.trim().to_lowercase().starts_with('y'), "nothing was started");
        }
        let job: Job = match earlier {
            Some(job) => client.post(&format!("/v1/jobs/{}/resume", job.id), &self.caps).await?,
            None => client.post("/v1/jobs", request).await?,
        };
        Ok(job.id)
    }
}
