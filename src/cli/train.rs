//! `train`.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::Args;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;

use super::Common;
use super::client::{Client, Remote};
use super::show::{self, validity};
use super::upload::FileOptions;
use crate::invalid::Invalid;
use crate::ranker::{Assessment, Encoder};
use crate::service::jobs::{Job, ResumeRequest};
use crate::service::page::Page;
use crate::service::rankers::{Ranker, RankerRequest};
use crate::store::spec::Status;
use crate::validity::patterns::Patterns;
use crate::{blocking, ranker};

#[derive(Args)]
pub struct Train {
    /// A/B tests or past sends: CSV, TSV, xlsx, JSON or JSON Lines, gzipped or not
    #[arg(required_unless_present = "corpus", value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The name of the stored ranker; one in use gets its next version [default: that of the file]
    #[arg(long)]
    name: Option<String>,
    /// Write the ranker to a file, and use no database. It then learns from these files alone, without
    /// leaning on the built-in ranker
    #[arg(long, value_name = "FILE", conflicts_with_all = ["server", "name", "corpus"])]
    out: Option<PathBuf>,
    /// english, large or multilingual [default: by the language of the texts]
    #[arg(long, value_name = "NAME")]
    encoder: Option<Encoder>,
    #[command(flatten)]
    remote: Remote,
    #[command(flatten)]
    file_options: FileOptions,
}

#[derive(Serialize)]
struct Stored {
    #[serde(flatten)]
    ranker: Ranker,
    patterns: Patterns,
}

#[derive(Serialize)]
struct Written<'a> {
    file: &'a Path,
    hash: &'a str,
    encoder: Encoder,
    validity: Assessment,
    patterns: Patterns,
}

/// `usage` is the option of `rank` that names the ranker.
fn describe(found: &Assessment, patterns: &Patterns, encoder: Encoder, usage: &str) -> String {
    format!(
        "{}\n\n{}\n\nIts encoder is {}. Rank with it:\n  copycast rank {usage} TEXT TEXT",
        validity::assessment(found),
        validity::patterns(patterns),
        encoder.name()
    )
}

impl Train {
    pub async fn run(self, common: &Common) -> anyhow::Result<()> {
        match &self.out {
            Some(out) => self.write(out, common).await,
            None => self.store(common).await,
        }
    }

    async fn store(&self, common: &Common) -> anyhow::Result<()> {
        let client = Client::connect(&self.remote, common).await?;
        let (dataset_id, dataset) = self.file_options.upload(&client, &self.files, common).await?;
        let request = RankerRequest { dataset_id, name: self.name.clone(), encoder: self.encoder };
        let started = start(&client, &request, &dataset.name).await?;
        client.finish(started.job_id.context("its training job has been deleted")?).await?;

        let stored = Stored {
            ranker: client.get(&format!("/v1/rankers/{}", started.id)).await?,
            patterns: client.get(&format!("/v1/datasets/{dataset_id}/patterns")).await?,
        };
        let Ranker { name, encoder, validity, .. } = &stored.ranker;
        let validity = validity.as_ref().context("the ranker was not trained")?;
        let usage = format!("--predictor {}", show::shell_word(&format!("ranker:{name}")));
        common.print(&stored, || describe(validity, &stored.patterns, *encoder, &usage))
    }

    async fn write(&self, out: &Path, common: &Common) -> anyhow::Result<()> {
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
        let written = Written { file: out, hash: ranker.hash(), encoder, validity, patterns };
        let usage = format!("--ranker-file {}", out.display());
        common.print(&written, || describe(&written.validity, &written.patterns, encoder, &usage))
    }
}

/// Continues an unfinished training of this very ranker, or starts one.
async fn start(
    client: &Client,
    request: &RankerRequest,
    dataset_name: &str,
) -> anyhow::Result<Ranker> {
    let rankers: Page<Ranker> = client.get("/v1/rankers?limit=1000").await?;
    let unfinished = rankers.data.into_iter().find_map(|ranker| {
        let is_same = ranker.dataset_id == request.dataset_id
            && ranker.name == request.name.as_deref().unwrap_or(dataset_name)
            && request.encoder.is_none_or(|encoder| ranker.encoder == encoder);
        let is_over = matches!(ranker.status, Status::Succeeded | Status::Failed);
        Some((ranker.job_id.filter(|_| is_same && !is_over)?, ranker))
    });
    let Some((job_id, ranker)) = unfinished else {
        return client.post("/v1/rankers", request).await;
    };
    client.post::<Job>(&format!("/v1/jobs/{job_id}/resume"), &ResumeRequest::default()).await?;
    Ok(ranker)
}
