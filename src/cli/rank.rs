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
use crate::predict::{FrozenRanker, Method as How, Predictor, PredictorSpec};
use crate::ranker::Ranker;
use crate::service::packages::VariantInput;
use crate::service::rankings::basis::{OddsBasis, ValidatedBy};
use crate::service::rankings::document::Ranking;
use crate::service::rankings::{RankingRequest, by_ranker};

#[derive(Args)]
pub struct Rank {
    /// Without any, each line of standard input is one
    texts: Vec<String>,
    #[arg(long, short, value_parser = predictor::parse, help = predictor::HELP)]
    predictor: Option<PredictorSpec>,
    /// A ranker written by `train --out`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["predictor", "server", "validated_by"])]
    ranker_file: Option<PathBuf>,
    /// Show the words that add most to each score, and take most from it
    #[arg(long)]
    explain: bool,
    /// What the odds rest on: a finished job's id, or `upworthy`
    #[arg(long, value_name = "JOB")]
    validated_by: Option<ValidatedBy>,
    /// Your usual rate, such as 0.25, by which a live test is sized
    #[arg(long, value_name = "RATE")]
    assumed_ctr: Option<f64>,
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
            validated_by: self.validated_by,
            assumed_ctr: self.assumed_ctr,
            max_cost_usd: self.caps.max_cost_usd,
            max_calls: self.caps.max_calls,
            ..RankingRequest::default()
        };
        request.entries()?;
        let built_in = matches!(self.predictor.clone().unwrap_or_default(), PredictorSpec::Ranker(spec) if spec.ranker_id.is_none() && spec.ranker.is_none());
        let needs_job = matches!(self.validated_by, Some(ValidatedBy::Job(_)));
        let ranking = if self.ranker_file.is_some()
            || (built_in && !needs_job && self.remote.server.is_none())
        {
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
        let frozen = match &self.ranker_file {
            Some(path) => FrozenRanker::own(&ranker, None, Some(path.display().to_string())),
            None => FrozenRanker::built_in(&ranker),
        };
        let basis = OddsBasis::of_ranker(&frozen, &ranker, self.validated_by.is_some())?;
        let method = How::Ranker(frozen);
        let mut ranking =
            Ranking::new(&Predictor { name: method.kind().to_owned(), method }, Some(basis));
        let (scorer, entries) = (common.engine()?.scorer().await?, request.entries()?);
        ranking.complete(
            &entries,
            by_ranker::scores(&ranker, &scorer, &entries)?,
            self.assumed_ctr,
        );
        if self.explain {
            by_ranker::explain(&ranker, &scorer, &mut ranking)?;
        }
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
