//! Two jobs against each other, on the tests that both scored.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};
use uuid::Uuid;

use super::results::StudyQuery;
use super::{Error, Result, Service};
use crate::invalid::Invalid;
use crate::validity::between_studies::{PairedMetrics, SharedTests};
use crate::validity::pooling::Aggregation;
use crate::validity::screen::Screen;
use crate::{blocking, limits};

#[derive(Clone, Copy, Debug, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct ComparisonQuery {
    /// The id of the other job.
    pub with: Uuid,
    /// The narrower of the jobs' screens, which is the default, or a still narrower one.
    #[param(inline)]
    pub screen: Option<Screen>,
    /// How panels are pooled. Defaults to `mean`.
    #[param(inline)]
    pub aggregation: Option<Aggregation>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Comparison {
    /// The job in the path.
    pub job_a: Uuid,
    /// The job that `with` names.
    pub job_b: Uuid,
    #[serde(flatten)]
    pub metrics: PairedMetrics,
}

impl Service {
    pub async fn comparison(&self, id: Uuid, query: ComparisonQuery) -> Result<Comparison> {
        let refuse = |message: String| Error::from(Invalid::new("with", message));
        let a = self.evaluation(id).await?;
        let b = self.evaluation(query.with).await.map_err(|error| match error {
            Error::NotFound(_) | Error::Conflict(_) => {
                refuse("names no evaluation; send the id of one".to_owned())
            }
            error => error,
        })?;
        let of_other = b.spec.rules.screen;
        if query.screen.is_some_and(|screen| screen < of_other) {
            return Err(refuse(format!(
                "names a job that scored only {of_other} packages; compare under that screen"
            )));
        }
        let asked =
            StudyQuery { screen: query.screen, aggregation: query.aggregation, examples: None };
        let options = asked.options(a.spec.rules.screen.max(b.spec.rules.screen))?;
        let turn = self.heavy.turn().await?;
        let (a, b) = (self.study(&a).await?, self.study(&b).await?);
        blocking(move || {
            let _turn = turn;
            let shared = SharedTests::of(&a, &b, options.screen, options.aggregation);
            let series = (a.predictors.len() + 1) * (b.predictors.len() + 1) - 1;
            if shared.count() == 0 {
                return Err(refuse(format!(
                    "names a job that has finished no test with the same texts and results as this \
                     one, under the screen \"{}\"; run both on the same dataset",
                    options.screen
                )));
            } else if (shared.count() * series * a.rules.resamples) as u64 > limits::BOOTSTRAP_WORK
            {
                return Err(refuse(format!(
                    "gives too many pairs of predictors for {} tests; use a narrower screen, or \
                     jobs with fewer predictors",
                    shared.count()
                )));
            }
            Ok(Comparison { job_a: id, job_b: query.with, metrics: shared.metrics() })
        })
        .await
    }
}
