//! The paper's three research questions, its sensitivity checks, and what follows from them.

pub mod agreement;
pub mod robustness;
pub mod sensitivity;
pub mod strength;
pub mod worth;

use serde::Serialize;
use utoipa::ToSchema;

use super::audit::Funnel;
use super::ceiling::NoiseCeiling;
use super::pooling::Aggregation;
use super::screen::Screen;
use super::study::Study;
use crate::corpus::Outcome;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Analysis {
    pub funnel: Funnel,
    /// Does each predictor beat chance, and the others?
    pub rq1: agreement::Rq1,
    /// Does validity grow with the strength of the real effect?
    pub rq2: Option<Vec<strength::Strength>>,
    /// Does the result survive other pooling rules, seeds, personas, models and prompts?
    pub rq3: robustness::Rq3,
    pub sensitivity: Vec<sensitivity::Subset>,
    /// Validity against the number of draws.
    pub draws: Vec<worth::DrawCurve>,
    pub noise_ceiling: Option<NoiseCeiling>,
    pub power: Vec<worth::Detectable>,
    /// The CTR gained by following each predictor's pick instead of choosing at random.
    pub ctr_gain: Option<Vec<worth::CtrGain>>,
    /// Analyses that need packages which the job did not score.
    pub unavailable: Vec<Unavailable>,
    /// Shows which form the study's outcomes have.
    #[serde(skip)]
    pub first_outcome: Option<Outcome>,
}

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Unavailable {
    pub analysis: String,
    pub needs_screen: Screen,
    pub message: String,
}

#[derive(Clone, Copy, Debug)]
pub struct Options {
    pub screen: Screen,
    pub aggregation: Aggregation,
    /// How many disagreements to list for each pair of predictors.
    pub examples: usize,
}

impl Options {
    pub const DEFAULT_EXAMPLES: usize = 20;
}

impl Analysis {
    pub fn of(study: &Study, options: Options) -> Self {
        let Options { screen, aggregation, .. } = options;
        let cases = study.cases(screen);
        let scored = study.rules.screen;
        // Between different stories, a gap is not the effect of the wording.
        let everything =
            (scored == Screen::All && !study.rules.history).then(|| study.cases(Screen::All));

        let mut needs = vec![("rq2".to_owned(), Screen::All), ("ctr_gain".to_owned(), Screen::All)];
        needs.extend(Screen::EVERY.map(|screen| (format!("sensitivity.{screen}"), screen)));
        needs.retain(|(_, needed)| *needed < scored);
        let unavailable = needs.into_iter().map(|(analysis, needs_screen)| Unavailable {
            analysis,
            needs_screen,
            message: format!(
                "This job scored only {scored} packages. Run it with \"screen\": \
                 \"{needs_screen}\"; the answers it has are reused."
            ),
        });

        let rq1 = agreement::Rq1::of(study, &cases, options);
        Self {
            funnel: Funnel::of(&study.packages, 1),
            rq2: everything.as_ref().map(|all| strength::of(study, all, aggregation)),
            rq3: robustness::Rq3::of(study, &cases, &rq1.metrics),
            sensitivity: sensitivity::of(study, &rq1.metrics),
            draws: worth::draw_curves(study, &cases, aggregation),
            noise_ceiling: NoiseCeiling::of(&study.packages).filter(|_| !study.rules.history),
            power: worth::detectable(study, &cases, aggregation),
            ctr_gain: everything.as_ref().map(|all| worth::ctr_gains(study, all, aggregation)),
            unavailable: unavailable.collect(),
            first_outcome: study
                .packages
                .iter()
                .flat_map(|p| &p.variants)
                .map(|v| v.outcome)
                .next(),
            rq1,
        }
    }
}
