//! The paper's three research questions, its sensitivity checks, and what follows from them.

pub mod agreement;
pub mod blend;
pub mod gain;
pub mod personas;
pub mod robustness;
pub mod sample_size;
pub mod sensitivity;
pub mod strength;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::audit::Funnel;
use super::ceiling::NoiseCeiling;
use super::pooling::Aggregation;
use super::scored::Scored;
use super::screen::Screen;
use super::study::Study;
use crate::corpus::Outcome;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Analysis {
    pub funnel: Funnel,
    /// Did personas help? Each panel against the same model without them.
    pub persona_effects: Vec<personas::PersonaEffect>,
    /// Does each predictor add anything to the job's ranker?
    pub blends: Vec<blend::Blend>,
    /// What following the best predictor gains and costs. Null if none is meaningful.
    pub best_predictor: Option<gain::BestPredictor>,
    /// Does each predictor beat chance, and the others?
    pub rq1: agreement::Rq1,
    /// Does validity grow with the strength of the real effect? For the predictors that scored all
    /// eligible packages.
    pub rq2: Option<Vec<strength::Strength>>,
    /// Does the result survive other pooling rules, seeds, personas, models and prompts?
    pub rq3: robustness::Rq3,
    pub sensitivity: Vec<sensitivity::Subset>,
    /// Validity against the number of draws.
    pub draws: Vec<sample_size::DrawCurve>,
    pub noise_ceiling: Option<NoiseCeiling>,
    pub power: Vec<sample_size::Detectable>,
    /// The CTR gained by following a predictor's pick instead of choosing at random. For the
    /// predictors that scored all eligible packages, since a screen would inflate the gain.
    pub ctr_gain: Option<Vec<gain::CtrGain>>,
    /// Analyses that lack a predictor, because they need packages which it did not score.
    pub unavailable: Vec<Unavailable>,
    /// Shows which form the study's outcomes have.
    #[serde(skip)]
    pub first_outcome: Option<Outcome>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Unavailable {
    pub analysis: WiderAnalysis,
    pub needs_screen: Screen,
    pub message: String,
}

/// An analysis that may need a wider screen than the job's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WiderAnalysis {
    Rq2,
    CtrGain,
    #[serde(rename = "sensitivity.all")]
    SensitivityAll,
    #[serde(rename = "sensitivity.reliable")]
    SensitivityReliable,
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
        let Options { screen, aggregation, examples } = options;
        let scored = Scored::under(study, screen, aggregation);
        let wider = (screen != Screen::All).then(|| Scored::under(study, Screen::All, aggregation));
        let all = wider.as_ref().unwrap_or(&scored);
        let unavailable = Unavailable::of(study, all.predictors.len());
        // Between different stories, a gap is not the effect of the wording.
        let all = (!all.predictors.is_empty() && !study.rules.history).then_some(all);

        let funnel = Funnel::of(&study.packages, 1);
        let rq1 = agreement::Rq1::of(&scored, examples);
        let ctr_gain = all.map(|all| gain::ctr_gains(all, &all.predictors));
        let gains_on_all = ctr_gain.as_deref().unwrap_or_default();
        let variants = study.packages.iter().flat_map(|package| &package.variants);
        Self {
            funnel,
            persona_effects: personas::of(&scored),
            blends: blend::of(&scored),
            best_predictor: gain::BestPredictor::of(&scored, &rq1.metrics, gains_on_all, funnel),
            rq2: all.map(strength::of),
            rq3: robustness::Rq3::of(&scored, &rq1.metrics),
            sensitivity: sensitivity::of(study, &rq1.metrics),
            draws: sample_size::draw_curves(&scored),
            noise_ceiling: NoiseCeiling::of(&study.packages).filter(|_| !study.rules.history),
            power: sample_size::detectable(&scored),
            ctr_gain,
            unavailable,
            first_outcome: variants.map(|variant| variant.outcome).next(),
            rq1,
        }
    }
}

impl Unavailable {
    /// `on_all` is the number of predictors that scored all eligible packages.
    fn of(study: &Study, on_all: usize) -> Vec<Self> {
        let scored = study.rules.screen;
        let who = if on_all == 0 { "This job" } else { "This job's models" };
        let needs = [
            (WiderAnalysis::Rq2, Screen::All),
            (WiderAnalysis::CtrGain, Screen::All),
            (WiderAnalysis::SensitivityAll, Screen::All),
            (WiderAnalysis::SensitivityReliable, Screen::Reliable),
        ];
        let lacking =
            |&(_, needed): &(_, Screen)| needed < scored && on_all < study.predictors.len();
        let explained = |(analysis, needs_screen)| Self {
            analysis,
            needs_screen,
            message: format!(
                "{who} scored only {scored} packages. Run it with \"screen\": \"{needs_screen}\"; \
                 the answers it has are reused."
            ),
        };
        needs.into_iter().filter(lacking).map(explained).collect()
    }
}
