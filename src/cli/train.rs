//! `train`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::{Value, json};

use super::Common;
use super::client::{Client, Remote};
use super::show::{self, items, text};
use super::upload::FileOptions;
use crate::invalid::Invalid;
use crate::{blocking, ranker};

#[derive(Args)]
pub struct Train {
    /// A/B tests or past sends: CSV, TSV, xlsx, JSON or JSON Lines, gzipped or not
    #[arg(required_unless_present = "corpus", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The name of the stored ranker; one in use gets its next version [default: that of the file]
    #[arg(long)]
    name: Option<String>,
    /// Write the ranker to a file and store nothing. It then learns from these files alone, without
    /// leaning on the built-in ranker
    #[arg(long, value_name = "FILE", conflicts_with_all = ["server", "name", "corpus"])]
    out: Option<PathBuf>,
    /// english, large or multilingual [default: by the language of the texts]
    #[arg(long, value_name = "NAME")]
    encoder: Option<ranker::Encoder>,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    file_options: FileOptions,
}

impl Train {
    pub async fn run(self, common: &Common) -> anyhow::Result<()> {
        let (ranker, usage) = match &self.out {
            Some(out) => {
                (self.write(out, common).await?, format!("--ranker-file {}", out.display()))
            }
            None => {
                let ranker = self.store(common).await?;
                let usage = format!(
                    "--predictor {}",
                    show::shell_word(&format!("ranker:{}", text(&ranker["name"])))
                );
                (ranker, usage)
            }
        };
        common.print(&ranker, || {
            format!(
                "{}\n\n{}\n\nIts encoder is {}. Rank with it:\n  copycast rank {usage} TEXT TEXT",
                show::assessment(&ranker["validity"]),
                show::patterns(&ranker["patterns"]),
                text(&ranker["encoder"])
            )
        })
    }

    async fn store(&self, common: &Common) -> anyhow::Result<Value> {
        let client = Client::connect(&self.remote, common).await?;
        let dataset = self.file_options.upload(&client, &self.files, common).await?;
        let rankers = client.get("/v1/rankers?limit=1000").await?;
        let unfinished = items(&rankers["data"]).find(|ranker| {
            ranker["dataset_id"] == dataset["id"]
                && ranker["name"] == self.name.as_deref().unwrap_or(text(&dataset["name"]))
                && self.encoder.is_none_or(|encoder| ranker["encoder"] == encoder.name())
                && ranker["job_id"].is_string()
                && !matches!(text(&ranker["status"]), "succeeded" | "failed")
        });
        let ranker = match unfinished {
            Some(ranker) => {
                client
                    .post(&format!("/v1/jobs/{}/resume", text(&ranker["job_id"])), &json!({}))
                    .await?;
                ranker.clone()
            }
            None => {
                client
                    .post("/v1/rankers", &json!({"dataset_id": dataset["id"], "name": self.name, "encoder": self.encoder}))
                    .await?
            }
        };
        client.finish(text(&ranker["job_id"])).await?;
        let mut ranker = client.get(&format!("/v1/rankers/{}", text(&ranker["id"]))).await?;
        ranker["patterns"] =
            client.get(&format!("/v1/datasets/{}/patterns", text(&dataset["id"]))).await?;
        Ok(ranker)
    }

    async fn write(&self, out: &Path, common: &Common) -> anyhow::Result<Value> {
        let examples = self.file_options.examples(&self.files)?;
        let min_impressions = self.file_options.min_impressions(&examples);
        let lessons = ranker::Lessons::from(examples);
        let encoder = ranker::check_trainable(&lessons, self.encoder)
            .map_err(|error| Invalid::new("FILE", error.to_string()))?;
        // Made now, so that a folder which cannot be written is found before the work is done.
        let folder =
            out.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(folder)
            .with_context(|| format!("{} cannot be written", out.display()))?;

        let scorer = common.engine()?.scorer(encoder).await?;
        let patterns = lessons.patterns();
        let bar = ProgressBar::new(1_000)
            .with_style(ProgressStyle::with_template("{wide_bar} {percent}% {eta}")?);
        let (ranker, validity) = blocking(move || {
            let proceed = |share: f64| {
                bar.set_position((share * 1_000.0) as u64);
                true
            };
            ranker::train(&lessons, min_impressions, None, &scorer, &proceed)
        })
        .await?;
        std::fs::write(out, ranker.to_bytes())?;
        Ok(
            json!({"file": out, "hash": ranker.hash(), "encoder": encoder, "validity": validity, "patterns": patterns}),
        )
    }
}
