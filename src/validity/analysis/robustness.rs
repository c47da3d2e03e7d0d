//! RQ3: whether a result depends on the pooling rule, the seeds, a persona, the model or the prompt.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::validity::bootstrap::Estimate;
use crate::validity::metrics::{Agreement, PerMetric};
use crate::validity::pooling::Aggregation;
use crate::validity::scored::Scored;
use crate::validity::stats::deviation;
use crate::validity::study::{Case, Profile, StudiedPredictor};
use crate::validity::summary::Metrics;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Rq3 {
    /// Each panel under each of the six rules.
    pub pooling: Vec<Breakdown>,
    /// Each persona of each panel on its own.
    pub personas: Vec<Breakdown>,
    /// For predictors with at least three draws.
    pub seed_stability: Vec<SeedStability>,
    /// Models and prompts side by side.
    pub predictors: Vec<SideBySide>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Breakdown {
    pub name: String,
    /// The pooling rule or the persona.
    pub by: String,
    #[serde(flatten)]
    #[schema(inline)]
    pub metrics: PerMetric<Estimate>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SeedStability {
    pub name: String,
    /// Packages that all three thirds scored.
    pub n: usize,
    /// The sample SD of each metric over three disjoint thirds of the draws.
    #[schema(inline, value_type = PerMetric<Option<f64>>)]
    pub sd: Agreement,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct SideBySide {
    pub name: String,
    #[serde(flatten)]
    pub profile: Profile,
    pub top1: Estimate,
    pub kendall_tau_b: Estimate,
}

impl Rq3 {
    pub fn of(scored: &Scored, metrics: &Metrics) -> Self {
        let Scored { study, cases, .. } = scored;
        let (mut by_rule, mut by_persona) = (Vec::new(), Vec::new());
        for panel in study.predictors.iter().filter(|predictor| !predictor.personas.is_empty()) {
            for rule in Aggregation::EVERY {
                let pooled = |case: &Case| case.agreement(panel.scores(case, rule).as_deref());
                by_rule.push(((panel, rule.to_string()), cases.par_iter().map(pooled).collect()));
            }
            for (persona, id) in panel.personas.iter().enumerate() {
                let alone = |case: &Case| {
                    let answers = &panel.answers[case.index];
                    let means = answers.persona_means(persona, 0..answers.draws());
                    case.agreement(means.into_iter().collect::<Option<Vec<_>>>().as_deref())
                };
                by_persona.push(((panel, id.clone()), cases.par_iter().map(alone).collect()));
            }
        }
        let estimate = |rows: Vec<((&StudiedPredictor, String), Vec<Agreement>)>| {
            let (labels, series): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
            let rows = labels.into_iter().zip(scored.bootstrap().agreements(series));
            rows.map(|((s, by), metrics)| Breakdown { name: s.name.clone(), by, metrics }).collect()
        };
        let stability = |predictor| SeedStability::of(predictor, cases, metrics.aggregation);
        let sides = study.predictors.iter().zip(&metrics.predictors).map(|(s, valid)| SideBySide {
            name: s.name.clone(),
            profile: s.profile.clone(),
            top1: valid.metrics.top1,
            kendall_tau_b: valid.metrics.kendall_tau_b,
        });
        Self {
            pooling: estimate(by_rule),
            personas: estimate(by_persona),
            seed_stability: study.predictors.iter().filter_map(stability).collect(),
            predictors: sides.collect(),
        }
    }
}

impl SeedStability {
    fn of(predictor: &StudiedPredictor, cases: &[Case], rule: Aggregation) -> Option<Self> {
        let thirds_of = |case: &Case| {
            let answers = &predictor.answers[case.index];
            let step = if predictor.rotates { case.ctrs.len() } else { 1 };
            let size = answers.draws() / step / 3 * step;
            let third = |index: usize| {
                let scores = answers.scores_from(rule, index * size..(index + 1) * size)?;
                Some(Agreement::of(&scores, &case.ctrs))
            };
            Some([third(0)?, third(1)?, third(2)?])
        };
        let packages: Vec<_> = cases.par_iter().filter_map(thirds_of).collect();
        let means = [0, 1, 2]
            .map(|third| Agreement::mean(&packages.iter().map(|p| p[third]).collect::<Vec<_>>()));
        let sd = |metric: fn(&Agreement) -> Option<f64>| {
            deviation(&means.iter().map(metric).collect::<Option<Vec<_>>>()?, 1)
        };
        (!packages.is_empty()).then(|| Self {
            name: predictor.name.clone(),
            n: packages.len(),
            sd: Agreement::from_fn(sd),
        })
    }
}
