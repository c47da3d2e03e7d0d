//! `study`: from a file of real tests to a report.

use std::io::IsTerminal;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use reqwest::Method;
use serde_json::{Value, json};

use super::Common;
use super::client::{Client, Remote};
use super::predictor::{self, Caps};
use super::show::{self, items, text};
use super::upload::FileOptions;
use crate::predict::PredictorSpec;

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
    #[arg(long, value_parser = ["all", "reliable", "strict"])]
    screen: Option<String>,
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

impl Study {
    pub async fn run(self, common: &Common) -> anyhow::Result<()> {
        let client = Client::connect(&self.remote, common).await?;
        let dataset = self.file_options.upload(&client, &self.files, common).await?;

        let mut request = json!({
            "dataset_id": dataset["id"],
            "predictors": self.predictors,
            "history": self.sends.then_some(true),
            "screen": self.screen,
            "sample": self.sample,
            "max_cost_usd": self.caps.max_cost_usd,
            "max_calls": self.caps.max_calls,
            "dry_run": true,
        });
        let estimate = client.post("/v1/jobs", &request).await?;
        common.tell(&show::estimate(&estimate));
        if self.dry_run {
            return common.print(&json!({"dataset": dataset, "estimate": estimate}), || {
                "Nothing was started.".to_owned()
            });
        }
        request["dry_run"] = json!(false);
        let id = self.start(&client, &request, &estimate).await?;
        let job = client.finish(&id).await?;

        let metrics = client.get(&format!("/v1/jobs/{id}/metrics")).await?;
        let report = self.report.clone().unwrap_or_else(|| {
            let name =
                std::path::Path::new(text(&dataset["name"])).file_prefix().unwrap_or_default();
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
        let all = json!({"dataset": dataset, "job": job, "metrics": metrics, "report": report});
        common.print(&all, || {
            format!("{}\nThe report is in {}.", show::metrics(&metrics, &job), report.display())
        })
    }

    /// Continues the job that has this very spec, or makes it.
    async fn start(
        &self,
        client: &Client,
        request: &Value,
        estimate: &Value,
    ) -> anyhow::Result<String> {
        let jobs = client
            .get(&format!(
                "/v1/jobs?kind=evaluation&limit=1000&dataset_id={}",
                text(&request["dataset_id"])
            ))
            .await?;
        let earlier = items(&jobs["data"])
            .find(|job| job["spec"] == estimate["spec"] && job["status"] != "failed");
        if let Some(done) = earlier.filter(|job| job["status"] == "succeeded") {
            return Ok(text(&done["id"]).to_owned());
        }
        if estimate["calls"] != 0 && !self.yes && std::io::stdin().is_terminal() {
            eprint!("Make these calls? [y/N] ");
            let answer = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
            anyhow::ensure!(answer.trim().to_lowercase().starts_with('y'), "nothing was started");
        }
        let job = match earlier {
            Some(job) => {
                client.post(&format!("/v1/jobs/{}/resume", text(&job["id"])), &self.caps).await?
            }
            None => client.post("/v1/jobs", request).await?,
        };
        Ok(text(&job["id"]).to_owned())
    }
}
