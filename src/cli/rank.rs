//! `rank`.

use std::io::{IsTerminal, Read};
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use reqwest::Method;

use super::client::{Client, Remote};
use super::predictor::{self, Caps};
use super::{Common, open, show};
use crate::invalid::Invalid;
use crate::limits;
use crate::predict::{FrozenRanker, Method as How, Predictor, PredictorSpec, RankerSpec};
use crate::ranker::{Encoder, Priority, Ranker};
use crate::service::packages::VariantInput;
use crate::service::rankings::basis::{OddsBasis, ValidatedBy};
use crate::service::rankings::document::Ranking;
use crate::service::rankings::request::Entry;
use crate::service::rankings::{RankingRequest, by_ranker};
use crate::service::scores::{Scores, ScoresRequest};
use crate::service::scoring::{views_of, words_of};

/// Their features are all in memory together.
const TEXTS_AT_ONCE: usize = 500;

#[derive(Args)]
pub struct Rank {
    /// Without any, each line of standard input is one
    texts: Vec<String>,
    #[arg(long, short, value_parser = predictor::parse, help = predictor::HELP)]
    predictor: Option<PredictorSpec>,
    /// A ranker written by `train --out`
    #[arg(long, value_name = "FILE", conflicts_with_all = ["predictor", "server", "validated_by"])]
    ranker_file: Option<PathBuf>,
    /// The built-in ranker on this encoder: english, large or multilingual
    #[arg(long, value_name = "NAME", conflicts_with_all = ["predictor", "ranker_file"])]
    encoder: Option<Encoder>,
    /// Score each text on its own, from one to 10,000, with its percentile, and store nothing
    #[arg(long, conflicts_with_all = ["explain", "validated_by", "assumed_ctr"])]
    each: bool,
    /// Show the words that stand out in each score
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
        if self.each { self.score(texts, common).await } else { self.rank(texts, common).await }
    }

    fn predictor(&self) -> PredictorSpec {
        let built_in = RankerSpec { encoder: self.encoder, ..RankerSpec::default() };
        self.predictor.clone().unwrap_or(PredictorSpec::Ranker(built_in))
    }

    /// The ranker, where it can be used without a database.
    fn local_ranker(&self) -> anyhow::Result<Option<Arc<Ranker>>> {
        if let Some(path) = &self.ranker_file {
            let mut bytes = Vec::new();
            open::file(path)?.take(limits::UPLOAD_BYTES).read_to_end(&mut bytes)?;
            let ranker = Ranker::from_bytes(&bytes);
            let ranker =
                ranker.map_err(|error| Invalid::new("--ranker-file", error.to_string()))?;
            return Ok(Some(Arc::new(ranker)));
        }
        let needs_service =
            self.remote.server.is_some() || matches!(self.validated_by, Some(ValidatedBy::Job(_)));
        Ok(match self.predictor() {
            PredictorSpec::Ranker(RankerSpec {
                ranker_id: None,
                ranker: None,
                encoder,
                name: _,
            }) if !needs_service => Some(Ranker::built_in(encoder.unwrap_or_default())?),
            _ => None,
        })
    }

    async fn score(&self, texts: Vec<String>, common: &Common) -> anyhow::Result<()> {
        let request = ScoresRequest { texts, predictor: Some(self.predictor()) };
        let texts = request.checked_texts()?;
        let scores = if let Some(ranker) = self.local_ranker()? {
            let (scorer, mut views) =
                (common.engine()?.scorer(ranker.encoder()).await?, Vec::new());
            for texts in texts.chunks(TEXTS_AT_ONCE) {
                let first = views.len();
                let field = |at| ScoresRequest::field(first + at);
                views.extend(views_of(&ranker, &scorer, texts, Priority::Prompt, field)?);
            }
            Scores::of(&ranker, &texts, &views)
        } else {
            Client::connect(&self.remote, common).await?.post("/v1/scores", &request).await?
        };
        common.print(&scores, || show::ranking::scores(&scores, &texts))
    }

    async fn rank(&self, texts: Vec<String>, common: &Common) -> anyhow::Result<()> {
        let request = RankingRequest {
            variants: texts.into_iter().map(VariantInput::Text).collect(),
            predictor: Some(self.predictor()),
            explain: Some(self.explain),
            validated_by: self.validated_by,
            assumed_ctr: self.assumed_ctr,
            max_cost_usd: self.caps.max_cost_usd,
            max_calls: self.caps.max_calls,
            ..RankingRequest::default()
        };
        let entries = request.entries()?;
        let ranking = match self.local_ranker()? {
            Some(ranker) => self.rank_here(&ranker, &entries, common).await?,
            None => {
                through_service(&Client::connect(&self.remote, common).await?, &request).await?
            }
        };
        common.print(&ranking, || show::ranking::describe(&ranking))
    }

    async fn rank_here(
        &self,
        ranker: &Ranker,
        entries: &[Entry],
        common: &Common,
    ) -> anyhow::Result<Ranking> {
        let frozen = match &self.ranker_file {
            Some(path) => FrozenRanker::own(ranker, None, Some(path.display().to_string())),
            None => FrozenRanker::built_in(ranker),
        };
        let basis = OddsBasis::of_ranker(&frozen, ranker, self.validated_by.is_some())?;
        let method = How::Ranker(frozen);
        let mut ranking =
            Ranking::new(&Predictor { name: method.kind().to_string(), method }, Some(basis));
        let (scorer, texts) =
            (common.engine()?.scorer(ranker.encoder()).await?, by_ranker::texts(entries));
        let views = views_of(ranker, &scorer, &texts, Priority::Prompt, by_ranker::field)?;
        ranking.complete(entries, by_ranker::scores(ranker, &texts, &views), self.assumed_ctr);
        if self.explain {
            let words = words_of(ranker, &scorer, &by_ranker::texts_to_explain(&ranking)?)?;
            by_ranker::add_words(&mut ranking, words);
        }
        Ok(ranking)
    }
}

async fn through_service(client: &Client, request: &RankingRequest) -> anyhow::Result<Ranking> {
    let create = client.request(Method::POST, "/v1/rankings").header("prefer", "wait=0");
    let mut ranking: Ranking = client.json(create.json(request)).await?;
    if let Some(job_id) = ranking.job_id {
        client.finish(job_id).await?;
        ranking = client.get(&format!("/v1/rankings/{}", ranking.id)).await?;
    }
    Ok(ranking)
}

fn read_lines() -> anyhow::Result<Vec<String>> {
    if std::io::stdin().is_terminal() {
        eprintln!("Type one text on each line, then press Ctrl-D.");
    }
    let mut bytes = Vec::new();
    std::io::stdin().take(limits::UPLOAD_BYTES + 1).read_to_end(&mut bytes)?;
    if bytes.len() as u64 > limits::UPLOAD_BYTES {
        let message = format!("is over the limit of {} MiB", limits::UPLOAD_BYTES >> 20);
        return Err(Invalid::new("standard input", message).into());
    }
    let input = crate::import::text(&bytes)?;
    Ok(input
        .split(['\n', '\r'])
        .filter(|line| !line.trim().is_empty())
        .map(str::to_owned)
        .collect())
}
