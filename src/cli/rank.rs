//! `rank`.

use std::io::{IsTerminal, Read};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use reqwest::Method;
use serde_json::Value;

use super::client::{Client, Remote};
use super::predictor::{self, Caps};
use super::show::{self, text};
use super::{Common, open};
use crate::invalid::Invalid;
use crate::limits;
use crate::predict::{Method as How, Predictor, PredictorSpec};
use crate::ranker::Ranker;
use crate::service::packages::VariantInput;
use crate::service::rankings::document::Ranking;
use crate::service::rankings::{RankingRequest, by_ranker};

#[derive(Args)]
pub struct Rank {
    /// Without any, each line of standard input is one
    texts: Vec<String>,
    #[arg(long, short, value_parser = predictor::parse, help = predictor::HELP)]
    predictor: Option<PredictorSpec>,
    /// A ranker written by `train --out`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["predictor", "server"])]
    ranker_file: Option<PathBuf>,
    /// Show the words that add most to each score, and take most from it
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    caps: Caps,
    #[command(flatten)]
    remote: Remote,
}

impl Rank {
    pub async fn run(self, common: &Common) -> anyhow::Result<()> {
        let texts = if self.texts.is_empty() { read_lines()? } else { self.texts.clone() };
        let request = RankingRequest {
            variants: texts.into_iter().map(VariantInput::Text).collect(),
            predictor: self.predictor.clone(),
            explain: Some(self.explain),
            max_cost_usd: self.caps.max_cost_usd,
            max_calls: self.caps.max_calls,
            ..RankingRequest::default()
        };
        request.entries()?;
        let built_in = matches!(self.predictor.clone().unwrap_or_default(), PredictorSpec::Ranker(spec) if spec.ranker_id.is_none());
        let ranking = if built_in && self.remote.server.is_none() {
            serde_json::to_value(self.without_database(&request, common).await?)?
        } else {
            through_service(&Client::connect(&self.remote, common).await?, &request).await?
        };
        common.print(&ranking, || show::ranking(&ranking))
    }

    async fn without_database(
        &self,
        request: &RankingRequest,
        common: &Common,
    ) -> anyhow::Result<Ranking> {
        let ranker = match &self.ranker_file {
            Some(path) => {
                let mut bytes = Vec::new();
                open::file(path)?.take(limits::UPLOAD_BYTES).read_to_end(&mut bytes)?;
                Arc::new(
                    Ranker::from_bytes(&bytes)
                        .map_err(|e| Invalid::new("--ranker-file", e.to_string()))?,
                )
            }
            None => Ranker::built_in()?,
        };
        let method = How::Ranker { ranker_id: None, ranker_hash: ranker.hash().to_owned() };
        let mut ranking = Ranking::new(&Predictor { name: method.kind().to_owned(), method });
        let scorer = common.engine()?.scorer().await?;
        by_ranker::rank(&ranker, &scorer, &mut ranking, &request.entries()?, self.explain)?;
        Ok(ranking)
    }
}

async fn through_service(client: &Client, request: &RankingRequest) -> anyhow::Result<Value> {
    let create = client.request(Method::POST, "/v1/rankings").header("prefer", "wait=0");
    let mut ranking = client.json(create.json(request)).await?;
    if let Some(job_id) = ranking["job_id"].as_str() {
        client.finish(job_id).await?;
        ranking = client.get(&format!("/v1/rankings/{}", text(&ranking["id"]))).await?;
    }
    anyhow::ensure!(ranking["status"] == "succeeded", "{}", text(&ranking["reason"]["message"]));
    Ok(ranking)
}

fn read_lines() -> anyhow::Result<Vec<String>> {
    if std::io::stdin().is_terminal() {
        eprintln!("Type one text on each line, then press Ctrl-D.");
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(limits::JSON_BODY_BYTES as u64).read_to_end(&mut bytes)?;
    let input = crate::import::text(&bytes)?;
    Ok(input
        .split(['\n', '\r'])
        .filter(|line| !line.trim().is_empty())
        .map(str::to_owned)
        .collect())
}
