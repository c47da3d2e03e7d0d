//! What a ranking's odds rest on: the calibration, and the words for it.

use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use crate::blocking;
use crate::invalid::Invalid;
use crate::predict::{FrozenRanker, Method, Predictor};
use crate::ranker::{Judged, Ranker};
use crate::service::{Result, Service};
use crate::store::spec::{JobKind, Status};
use crate::validity::calibration::Calibration;
use crate::validity::summary::FEWEST_STORIES;

const STORIES_DIFFER: &str = "Those are different stories and no A/B test, so the odds for a choice of \
                              wording are kept cautious.";

/// A finished job's id, or `upworthy` for the built-in ranker's own readers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ValidatedBy {
    Upworthy,
    Job(Uuid),
}

impl std::str::FromStr for ValidatedBy {
    type Err = &'static str;

    fn from_str(name: &str) -> std::result::Result<Self, Self::Err> {
        match name {
            "upworthy" => Ok(Self::Upworthy),
            id => id.parse().map(Self::Job).map_err(|_| "must be a job's id, or \"upworthy\""),
        }
    }
}

impl Serialize for ValidatedBy {
    fn serialize<S: serde::Serializer>(
        &self,
        serializer: S,
    ) -> std::result::Result<S::Ok, S::Error> {
        match self {
            Self::Upworthy => serializer.serialize_str("upworthy"),
            Self::Job(id) => id.serialize(serializer),
        }
    }
}

impl<'de> Deserialize<'de> for ValidatedBy {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct OddsBasis {
    pub source: OddsSource,
    /// The same in plain words.
    pub summary: String,
    #[serde(flatten)]
    pub calibration: Calibration,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OddsSource {
    /// Nothing is known of these readers.
    OtherAudiences,
    Upworthy,
    /// Held-out results of the ranker's own training.
    Training,
    /// The job that `validated_by` names.
    Job,
    /// Later sends of the history that it was trained on, or of the job that is named.
    History,
    /// The predictor has no calibration.
    CountsAlone,
}

impl OddsBasis {
    fn new(source: OddsSource, calibration: Calibration, summary: impl Into<String>) -> Self {
        let mut summary = summary.into();
        if calibration.is_reversed() {
            summary +=
                " There, higher scores did worse, so the order is the reverse of the scores.";
        } else if calibration.slope <= calibration.slope_sd && source == OddsSource::Job {
            summary += " There it did no better than chance, so its scores hardly move the odds.";
        }
        Self { source, summary, calibration }
    }

    pub fn counts_alone() -> Self {
        let summary = "The odds rest on the live counts alone, because this predictor has not been \
                       checked against real results.";
        Self::new(OddsSource::CountsAlone, Calibration::COUNTS_ALONE, summary)
    }

    /// For a ranking that release 0.1 left waiting for its model.
    pub(super) fn of_earlier_job(calibration: Calibration) -> Self {
        Self::new(OddsSource::Job, calibration, "The odds rest on the job that was named.")
    }

    /// What a ranker's odds rest on when no job is named.
    pub fn of_ranker(
        frozen: &FrozenRanker,
        ranker: &Ranker,
        upworthy: bool,
    ) -> std::result::Result<Self, Invalid> {
        let own = *ranker.calibration();
        let outcome = ranker.outcome_name().unwrap_or("clicks");
        Ok(match (frozen.is_built_in(), upworthy, ranker.judged()) {
            (false, true, _) => return Err(only_for_the_built_in_ranker()),
            (true, true, _) => Self::new(
                OddsSource::Upworthy,
                own,
                "The odds are for Upworthy's readers of 2013–15, from A/B tests that the ranker had \
                 not seen. For other readers they are too sure.",
            ),
            (true, false, _) => Self::new(
                OddsSource::OtherAudiences,
                Calibration::STARTING_POINT,
                "Nothing is known of your readers, so the odds are cautious: they rest on how the \
                 built-in ranker did on five other audiences, which was little better than a coin. \
                 For sharper ones, train a ranker on your own results.",
            ),
            (false, false, Judged::NotAtAll) => Self::new(
                OddsSource::OtherAudiences,
                own,
                "This ranker had too few results to be checked on, so its odds are as cautious as \
                 those for unknown readers.",
            ),
            (false, false, Judged::OnSends(sends)) => Self::new(
                OddsSource::History,
                own,
                format!(
                    "The odds are for the most {outcome}, and rest on {sends} of your sends, later than those that the ranker had learned from. {STORIES_DIFFER}"
                ),
            ),
            (false, false, Judged::OnTests(stories)) => Self::new(
                OddsSource::Training,
                own,
                format!(
                    "The odds are for the most {outcome}, and rest on {}your own A/B tests, each scored without having been seen.",
                    stories.map_or(String::new(), |count| format!("{count} separate stories in "))
                ),
            ),
        })
    }
}

fn only_for_the_built_in_ranker() -> Invalid {
    let message =
        "\"upworthy\" is only for the built-in ranker; name a job that checked this predictor";
    Invalid::new("validated_by", message)
}

/// Whether both give scores of the same meaning.
fn is_same(a: &Predictor, b: &Predictor) -> bool {
    match (&a.method, &b.method) {
        (Method::Ranker(a), Method::Ranker(b)) => a.ranker_hash == b.ranker_hash,
        (Method::Length, Method::Length) => true,
        _ => a.model_setup().zip(b.model_setup()).is_some_and(|(a, b)| a.is_like(b)),
    }
}

impl Service {
    /// None for a predictor that has no calibration.
    pub(in crate::service) async fn odds_basis(
        &self,
        predictor: &Predictor,
        ranker: Option<&Ranker>,
        validated_by: Option<ValidatedBy>,
    ) -> Result<Option<OddsBasis>> {
        Ok(match (validated_by, predictor.ranker().zip(ranker)) {
            (Some(ValidatedBy::Job(id)), _) => Some(self.basis_from_job(id, predictor).await?),
            (upworthy, Some((frozen, ranker))) => {
                Some(OddsBasis::of_ranker(frozen, ranker, upworthy.is_some())?)
            }
            (Some(ValidatedBy::Upworthy), None) => Err(only_for_the_built_in_ranker())?,
            (None, None) => None,
        })
    }

    async fn basis_from_job(&self, job_id: Uuid, predictor: &Predictor) -> Result<OddsBasis> {
        let refuse = |message: &str| Invalid::new("validated_by", message);
        let job = self.store.job(job_id).await?;
        let job =
            job.filter(|job| job.kind == JobKind::Evaluation && job.status == Status::Succeeded);
        let job = job.ok_or_else(|| refuse("must name an evaluation job that has succeeded"))?;
        let index = job.spec.predictors.iter().position(|other| is_same(other, predictor));
        let index = index.ok_or_else(|| {
            refuse(match predictor.model_setup() {
                Some(_) => "that job has no predictor with the same model, prompt, panel, draws and temperature",
                None => "that job did not check this predictor, or checked another version of it; run a new one",
            })
        })?;
        let fit = async {
            let _turn = self.heavy.turn().await?;
            let study = self.study(&job).await?;
            let fit = move || Calibration::fit(&study.held_out_tests(&study.predictors[index]));
            Result::Ok(blocking(fit).await)
        };
        let (calibration, stories) =
            self.calibrations.get_or_insert_async(&(job_id, index), fit).await?;
        if stories < FEWEST_STORIES {
            let message = format!(
                "that job scored {stories} separate stories, and it takes {FEWEST_STORIES}"
            );
            return Err(refuse(&message).into());
        }
        let dataset = job.spec.dataset.as_ref().map_or("", |source| &source.name);
        if job.spec.rules.history {
            let summary = format!(
                "The odds rest on how this predictor did on the past sends in “{dataset}”. {STORIES_DIFFER}"
            );
            return Ok(OddsBasis::new(OddsSource::History, calibration.for_wordings(), summary));
        }
        let summary = format!(
            "The odds rest on how this predictor did on {stories} separate stories in “{dataset}”, none of which it had seen."
        );
        Ok(OddsBasis::new(OddsSource::Job, calibration, summary))
    }
}
