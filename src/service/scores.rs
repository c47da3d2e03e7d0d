//! Scores for texts on their own. Nothing is stored.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::rankings::document::{junk_note, unfamiliar_note};
use super::{Result, Service};
use crate::bounded;
use crate::invalid::{self, Invalid};
use crate::predict::PredictorSpec;
use crate::ranker::odds::FAMILIAR;
use crate::ranker::{Ranker, View};
use crate::validity::stats::tie_rounded;
use crate::{blocking, limits};

#[derive(Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({"texts": ["The Library Stayed Open All Night"]})))]
pub struct ScoresRequest {
    /// From 1 to 10,000.
    #[schema(value_type = Vec<bounded::Text>, min_items = 1, max_items = 10000)]
    pub texts: Vec<String>,
    /// A ranker. Defaults to the built-in one.
    #[schema(value_type = Option<crate::predict::RankerSpec>)]
    pub predictor: Option<PredictorSpec>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct Scores {
    /// In the request's order.
    pub scores: Vec<TextScore>,
    /// Anything that should change how far you trust them.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize, ToSchema)]
pub struct TextScore {
    /// The same as in a ranking.
    pub score: f64,
    /// From 0 to 100: the share of the ranker's training texts that score lower. Null for a ranker
    /// that release 0.1 trained.
    pub percentile: Option<f64>,
    /// The text is far from anything the ranker was trained on, so its score counts for little.
    pub unfamiliar: bool,
}

impl ScoresRequest {
    pub fn field(index: usize) -> String {
        format!("texts[{index}]")
    }

    /// Trimmed, once the whole request has been checked.
    pub fn checked_texts(&self) -> std::result::Result<Vec<&str>, Invalid> {
        if !(1..=limits::SCORED_TEXTS).contains(&self.texts.len()) {
            let (count, limit) = (self.texts.len(), limits::SCORED_TEXTS);
            let message =
                format!("must hold from 1 to the limit of {limit} texts, and holds {count}");
            return Err(Invalid::new("texts", message));
        } else if !matches!(self.predictor, None | Some(PredictorSpec::Ranker(_))) {
            let message = "must be ranker; other predictors go in a ranking or a job";
            return Err(Invalid::new("predictor.kind", message));
        }
        let texts = self.texts.iter().enumerate();
        texts.map(|(at, text)| invalid::text(&Self::field(at), text, limits::TEXT_CHARS)).collect()
    }
}

impl Scores {
    pub fn of(ranker: &Ranker, texts: &[impl AsRef<str>], views: &[View]) -> Self {
        let scores = texts.iter().zip(views).map(|(text, view)| {
            let score = ranker.mean_score(view);
            TextScore {
                score: tie_rounded(score),
                percentile: ranker.percentile(score),
                unfamiliar: ranker.trust(text.as_ref(), view) < FAMILIAR,
            }
        });
        let scores: Vec<_> = scores.collect();
        let unfamiliar = scores.iter().filter(|score| score.unfamiliar).count();
        let meaning = "Such a text's score means little.";
        let note = unfamiliar_note(unfamiliar, scores.len(), meaning, Some(ranker.encoder()));
        let junk = (0..scores.len()).filter(|&at| views[at].is_junk() && !scores[at].unfamiliar);
        let junk_note = junk_note(junk.map(|at| texts[at].as_ref()).collect());
        Self { scores, warnings: note.into_iter().chain(junk_note).collect() }
    }
}

impl Service {
    pub async fn scores(&self, request: &ScoresRequest) -> Result<Scores> {
        let texts = request.checked_texts()?;
        let spec = request.predictor.clone().unwrap_or_default();
        let (_, ranker) = self.resolve(&spec).await.map_err(|error| error.within("predictor"))?;
        let ranker = ranker.ok_or_else(|| anyhow::anyhow!("only a ranker passes the check"))?;
        let views = self.views(&ranker, &texts, ScoresRequest::field).await?;
        let texts: Vec<String> = texts.into_iter().map(str::to_owned).collect();
        Ok(blocking(move || Scores::of(&ranker, &texts, &views)).await)
    }
}
