//! The options that `study` and `train` share, and the upload that follows from them.

use std::path::PathBuf;

use clap::Args;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::client::Client;
use super::open;
use crate::import::Choices;

#[derive(Args, Serialize)]
#[command(next_help_heading = "Reading the file")]
pub struct Reading {
    #[command(flatten)]
    #[serde(flatten)]
    pub choices: Choices,
    /// Smaller variants are not evaluated [default: 3000]
    #[arg(long, value_name = "N")]
    pub min_impressions: Option<u64>,
    /// A public corpus. Upworthy's are downloaded; the others are read from your files
    #[arg(long, value_parser = ["upworthy-exploratory", "upworthy-holdout", "upworthy-confirmatory", "mind", "reddit"])]
    pub corpus: Option<String>,
}

impl Reading {
    /// The same files and options give the same dataset as last time, which is what lets a command
    /// continue where it stopped.
    pub async fn upload(&self, client: &Client, files: &[PathBuf]) -> anyhow::Result<Value> {
        let mut hash = Sha256::new_with_prefix(serde_json::to_vec(self)?);
        for path in files {
            hash.update(crate::download::sha256(open::file(path)?)?);
        }
        // Stored keys end in "-0", and have to match for a paused job to be continued.
        let key = format!("{}-0", hex::encode(hash.finalize()));
        let mut form = Form::new();
        for path in files {
            form = form.part("file", Part::file(path).await?);
        }
        let request = client.request(Method::POST, "/v1/datasets").query(self);
        let request = request.header("idempotency-key", key);
        client.json(if files.is_empty() { request } else { request.multipart(form) }).await
    }
}
