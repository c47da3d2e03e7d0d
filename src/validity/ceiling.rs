//! What a perfect predictor would score, given the noise in the real tests.

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Binomial, Distribution, Normal};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::metrics::Agreement;
use super::screen::{Evidence, Screen};
use super::stats::{logistic, true_variance};
use crate::corpus::{Counts, Outcome, Package};

/// About this many variants are simulated, by replaying a small dataset more often.
const SIMULATED_VARIANTS: usize = 100_000;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct NoiseCeiling {
    /// The standard deviation of true logit CTR within a test.
    pub true_logit_sd: f64,
    pub screens: Vec<ScreenCeiling>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ScreenCeiling {
    pub screen: Screen,
    pub top1: Option<f64>,
    pub kendall_tau_b: Option<f64>,
    /// Simulated packages that passed the screen.
    pub n: usize,
}

impl NoiseCeiling {
    /// None without counts, since the noise is then unknown.
    pub fn of(eligible: &[Package]) -> Option<Self> {
        let counts = |outcome: &Counts| (outcome.impressions, outcome.clicks);
        // Sorted, so that the simulation depends on the counts and not on their order.
        let of_package =
            |package: &Package| package.outcomes().into_iter().map(Outcome::counts).collect();
        let mut tests: Vec<Vec<Counts>> = eligible.iter().filter_map(of_package).collect();
        tests.iter_mut().for_each(|test| test.sort_by_key(counts));
        tests.sort_by(|a, b| a.iter().map(counts).cmp(b.iter().map(counts)));

        let variance = true_variance(tests.iter().map(|test| outcomes(test)))?;
        let rounds = (SIMULATED_VARIANTS / tests.iter().map(Vec::len).sum::<usize>()).clamp(1, 200);
        let replay_one = |index: usize| {
            let mut rng = ChaCha8Rng::seed_from_u64(42);
            rng.set_stream(index as u64);
            replay(&tests[index % tests.len()], variance, &mut rng)
        };
        let replays: Vec<_> = (0..rounds * tests.len()).into_par_iter().map(replay_one).collect();
        let under = |screen| {
            let passed = replays.iter().filter(|(evidence, _)| evidence.passes(screen));
            let passed: Vec<_> = passed.map(|replay| replay.1).collect();
            let Agreement { top1, kendall_tau_b, .. } = Agreement::mean(&passed);
            ScreenCeiling { screen, top1, kendall_tau_b, n: passed.len() }
        };
        Some(Self { true_logit_sd: variance.sqrt(), screens: Screen::EVERY.map(under).into() })
    }

    pub fn under(&self, screen: Screen) -> Option<&ScreenCeiling> {
        self.screens.iter().find(|ceiling| ceiling.screen == screen)
    }
}

fn outcomes(test: &[Counts]) -> Vec<Outcome> {
    test.iter().copied().map(Outcome::from).collect()
}

/// What is known of each variant's true logit CTR. `variance` is that of true logits within a test.
pub fn posterior(test: &[Counts], variance: f64) -> Vec<Normal<f64>> {
    let precision = |counts: &Counts| 1.0 / (variance + counts.logit_variance());
    let centre = test.iter().map(|o| o.logit() * precision(o)).sum::<f64>()
        / test.iter().map(precision).sum::<f64>();
    let of_variant = |counts: &Counts| {
        let trust = variance * precision(counts);
        Normal::new(
            centre + trust * (counts.logit() - centre),
            (trust * counts.logit_variance()).sqrt(),
        )
        .ok()
    };
    test.iter().filter_map(of_variant).collect()
}

/// Draws true rates from the posterior, runs the test again, and scores the truth against it.
fn replay(test: &[Counts], variance: f64, rng: &mut ChaCha8Rng) -> (Evidence, Agreement) {
    let rerun = |(counts, posterior): (&Counts, Normal<f64>)| {
        let logit = posterior.sample(rng);
        let clicks =
            Binomial::new(counts.impressions, logistic(logit)).map_or(0, |b| b.sample(rng));
        (logit, Counts { clicks, ..*counts })
    };
    let (truth, counts): (Vec<f64>, Vec<Counts>) =
        test.iter().zip(posterior(test, variance)).map(rerun).unzip();
    let ctrs: Vec<f64> = counts.iter().map(|counts| counts.ctr()).collect();
    (Evidence::of(&outcomes(&counts)), Agreement::of(&truth, &ctrs))
}
