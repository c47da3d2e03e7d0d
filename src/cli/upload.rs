//! The options that `study` and `train` share, and the upload that follows from them.

use std::io::Read;
use std::path::PathBuf;

use anyhow::Context;
use clap::Args;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde::Serializer;
use serde_json::Value;
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::client::Client;
use super::{Common, open, show};
use crate::import::{Choices, Examples, Importer, UploadOption};
use crate::invalid::Invalid;
use crate::limits;
use crate::service::datasets::Dataset;
use crate::validity::audit::default_min_impressions;

#[derive(Args)]
#[command(next_help_heading = "Reading the file")]
pub struct FileOptions {
    #[command(flatten)]
    choices: Choices,
    /// Smaller variants and sends are not evaluated [default: 3000, or less if that leaves too few]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(..=limits::COUNT))]
    min_impressions: Option<u64>,
    /// A public corpus. Upworthy's are downloaded; the others are read from your files
    #[arg(long, value_parser = ["upworthy-exploratory", "upworthy-holdout", "upworthy-confirmatory", "mind", "reddit"])]
    pub corpus: Option<String>,
}

impl FileOptions {
    /// Uploads the files and tells their audit. The same files and options give the same dataset as
    /// last time, which is what lets a command continue where it stopped.
    pub async fn upload(
        &self,
        client: &Client,
        files: &[PathBuf],
        common: &Common,
    ) -> anyhow::Result<(Uuid, Dataset)> {
        let key = self.idempotency_key(files)?;
        let mut form = Form::new();
        for path in files {
            form = form.part("file", Part::file(path).await?);
        }
        let request = client.request(Method::POST, "/v1/datasets").query(&self.choices.pairs());
        let request =
            request.query(&[self.min_impressions.map(|least| ("min_impressions", least))]);
        let request = request.query(&[self.corpus.as_ref().map(|corpus| ("corpus", corpus))]);
        let request = request.header("idempotency-key", key);
        let request = if files.is_empty() { request } else { request.multipart(form) };
        let dataset: Dataset = client.json(request).await?;
        common.tell(&show::audit::describe(&dataset));
        Ok((dataset.id.context("the server did not store the dataset")?, dataset))
    }

    /// Reads the files here, and stores nothing.
    pub fn examples(&self, files: &[PathBuf]) -> anyhow::Result<Examples> {
        let mut importer = Importer::new(self.choices.clone(), Choices::default());
        for path in files {
            let mut bytes = Vec::new();
            let size = open::file(path)?.take(limits::UPLOAD_BYTES + 1).read_to_end(&mut bytes)?;
            if size as u64 > limits::UPLOAD_BYTES {
                let message = format!("is over the limit of {} MiB", limits::UPLOAD_BYTES >> 20);
                return Err(Invalid::new(path.display().to_string(), message).into());
            }
            importer.add_examples(bytes).with_context(|| path.display().to_string())?;
        }
        Ok(importer.examples())
    }

    pub fn min_impressions(&self, examples: &Examples) -> u64 {
        let automatic = || default_min_impressions(&examples.packages, &examples.sends);
        self.min_impressions.unwrap_or_else(automatic).max(1)
    }

    /// Stored keys have to match for a paused job to be continued. They hash a JSON object that
    /// always has the fields below, and end in "-0".
    fn idempotency_key(&self, files: &[PathBuf]) -> anyhow::Result<String> {
        use UploadOption::*;
        let mut given = self.choices.pairs();
        let mut fields: Vec<(String, Value)> = Vec::new();
        for option in [
            PackageColumn,
            TextColumn,
            ImpressionsColumn,
            ClicksColumn,
            RateColumn,
            RateUnit,
            Sheet,
        ] {
            let first = given.iter().position(|(other, _)| *other == option);
            fields.push((option.to_string(), first.map(|at| given.remove(at).1).into()));
        }
        fields.push(("min_impressions".to_owned(), self.min_impressions.into()));
        fields.push(("corpus".to_owned(), self.corpus.clone().into()));
        fields.extend(given.into_iter().map(|(option, value)| (option.to_string(), value.into())));
        let mut json = serde_json::Serializer::new(Vec::new());
        json.collect_map(fields)?;

        let mut hash = Sha256::new_with_prefix(json.into_inner());
        for path in files {
            hash.update(crate::download::sha256(open::file(path)?)?);
        }
        Ok(format!("{}-0", hex::encode(hash.finalize())))
    }
}
