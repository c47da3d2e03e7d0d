//! From scores, and any live counts, to the chance that each contender is truly the best.
//!
//! A contender's true logit CTR is the test's level, plus its calibrated score, plus normal noise.
//! The level is unknown, and counts inform both it and the noise.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::corpus::Counts;
use crate::validity::calibration::Calibration;
use crate::validity::forecast::chance_of_highest;
use crate::validity::power::STANDARD_ERRORS;
use crate::validity::sequential;
use crate::validity::stats::{Z_95, logistic, logit, tie_rounded, two_digits};

const CLEAR: f64 = 0.8;
/// A text that is trusted less than this is called unfamiliar.
pub const FAMILIAR: f64 = 0.5;
/// A live test should hold the true winner with this probability.
const CONTENDERS: f64 = 0.9;
/// The level of a new test is barely known.
const LEVEL_VARIANCE: f64 = 4.0;
/// Stands in where nothing tells the audience's rate.
const EXAMPLE_CTR: f64 = 0.02;
/// Gauss–Hermite nodes and weights for a standard normal.
const NODES: [(f64, f64); 5] = [
    (-2.856_970_013_872_806, 0.011_257_411_327_720_7),
    (-1.355_626_179_974_266, 0.222_075_922_005_612_6),
    (0.0, 0.533_333_333_333_333_4),
    (1.355_626_179_974_266, 0.222_075_922_005_612_6),
    (2.856_970_013_872_806, 0.011_257_411_327_720_7),
];

/// One distinct text.
#[derive(Clone, Copy)]
pub struct Contender {
    pub score: f64,
    /// From 0 for a text unlike any in training, to 1.
    pub trust: f64,
    pub counts: Counts,
}

/// Each list is in the order of the contenders.
pub struct Odds {
    pub win_probability: Vec<f64>,
    /// Over the first contender.
    pub lift: Vec<Lift>,
    /// From 1. A higher rank never has lower odds.
    pub rank: Vec<usize>,
    posteriors: Vec<Posterior>,
    ctr_source: CtrSource,
}

/// `clear` when one variant wins with a probability of at least 0.8. With live counts, those must also
/// prove it, by the rule that ends an experiment.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RankingVerdict {
    Clear,
    TooClose,
}

/// The relative difference in true CTR: 0.1 is 10% more clicks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Lift {
    /// At the expected gap in log odds, so it is 0 between equals.
    pub mean: f64,
    #[schema(value_type = Vec<f64>)]
    pub ci95: [f64; 2],
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LiveTest {
    /// The indexes of the fewest variants that hold the true winner nine times in ten.
    pub variants: Vec<usize>,
    /// Enough to find a gap of the size expected between the first two, at α 0.05 and power 0.8.
    pub impressions_per_variant: u64,
    /// The same as clicks, which hardly depends on the CTR.
    pub clicks_per_variant: Option<u64>,
    pub assumed_ctr: f64,
    pub ctr_source: Option<CtrSource>,
}

/// Where a CTR comes from. `example` means that none is known: go by `clicks_per_variant`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum CtrSource {
    Counts,
    Request,
    Audience,
    Example,
}

/// What is known of one text's true logit CTR.
#[derive(Clone, Copy)]
struct Posterior {
    mean: f64,
    /// Given the level.
    variance: f64,
    /// How far the mean moves when the level is one standard deviation higher.
    with_level: f64,
}

impl Posterior {
    /// The mean and the standard deviation of this less `other`.
    fn minus(self, other: Self) -> (f64, f64) {
        let variance =
            self.variance + other.variance + (self.with_level - other.with_level).powi(2);
        (self.mean - other.mean, variance.sqrt())
    }
}

impl Odds {
    /// `ctr` is a typical rate that the user gives, in place of the calibration's.
    pub fn of(contenders: &[Contender], calibration: &Calibration, ctr: Option<f64>) -> Self {
        let (level, mut ctr_source) = match (ctr, calibration.base_logit) {
            (Some(ctr), _) => (logit(ctr), CtrSource::Request),
            (None, Some(level)) => (level, CtrSource::Audience),
            (None, None) => (logit(EXAMPLE_CTR), CtrSource::Example),
        };
        if contenders.iter().any(|contender| contender.counts.impressions > 0) {
            ctr_source = CtrSource::Counts;
        }
        let posteriors = posteriors(contenders, calibration, level);
        let win_probability = win_probabilities(&posteriors);
        // Odds that are too small to tell apart are ordered by the expected rate.
        let standing: Vec<_> = (win_probability.iter().zip(&posteriors))
            .map(|(&odds, text)| (tie_rounded(odds), text.mean))
            .collect();
        let lift = |(index, &text): (usize, &Posterior)| match index {
            0 => Lift { mean: 0.0, ci95: [0.0; 2] },
            _ => Lift::new(text, posteriors[0]),
        };
        Self {
            win_probability,
            lift: posteriors.iter().enumerate().map(lift).collect(),
            rank: ranks(&standing),
            posteriors,
            ctr_source,
        }
    }

    /// The contenders, best first.
    pub fn order(&self) -> Vec<usize> {
        let mut order: Vec<usize> = (0..self.rank.len()).collect();
        order.sort_by_key(|&contender| self.rank[contender]);
        order
    }

    pub fn verdict(&self, contenders: &[Contender]) -> RankingVerdict {
        let counts: Vec<Counts> = contenders.iter().map(|contender| contender.counts).collect();
        let is_proven = |favourite: usize| {
            self.ctr_source != CtrSource::Counts
                || sequential::winner(&[&counts], counts.len()) == Some(favourite)
        };
        let favourite = self.win_probability.iter().position(|&odds| odds >= CLEAR);
        if favourite.is_some_and(is_proven) {
            RankingVerdict::Clear
        } else {
            RankingVerdict::TooClose
        }
    }

    pub fn typical_ctr(&self) -> f64 {
        logistic(self.posteriors.iter().map(|text| text.mean).sum::<f64>() / self.rank.len() as f64)
    }

    /// The size of gap in log odds to be expected between two contenders, whichever is ahead.
    pub fn likely_gap(&self, a: usize, b: usize) -> f64 {
        let (gap, sd) = self.posteriors[a].minus(self.posteriors[b]);
        gap.hypot(sd)
    }

    /// The test that would settle it. Its `variants` are places among the contenders.
    pub fn live_test(&self) -> Option<LiveTest> {
        let mut order = self.order();
        let [best, second] = [*order.first()?, *order.get(1)?];
        let held =
            |count: usize| order[..count].iter().map(|&at| self.win_probability[at]).sum::<f64>();
        // Tied contenders are all in or all out.
        let is_enough = |&count: &usize| {
            held(count) >= CONTENDERS && self.rank[order[count]] > self.rank[order[count - 1]]
        };
        order.truncate((2..order.len()).find(is_enough).unwrap_or(order.len()));

        let (ctr, gap) = (self.typical_ctr(), self.likely_gap(best, second));
        let needed = 2.0 * STANDARD_ERRORS.powi(2) / (ctr * (1.0 - ctr) * gap * gap);
        Some(LiveTest {
            variants: order,
            impressions_per_variant: two_digits(needed),
            clicks_per_variant: Some(two_digits(needed * ctr)),
            assumed_ctr: tie_rounded(ctr),
            ctr_source: Some(self.ctr_source),
        })
    }
}

/// From 1 for the highest. Equal values share a rank.
pub fn ranks<T: PartialOrd>(values: &[T]) -> Vec<usize> {
    values.iter().map(|own| 1 + values.iter().filter(|&other| other > own).count()).collect()
}

impl Lift {
    fn new(text: Posterior, first: Posterior) -> Self {
        let (gap, sd) = text.minus(first);
        let at = |z: f64| logistic(first.mean + gap + z * sd) / logistic(first.mean) - 1.0;
        Self { mean: at(0.0), ci95: [-Z_95, Z_95].map(at) }
    }
}

/// Each score as far as it is trusted, less the average. An unfamiliar text is taken to be as good
/// as the weakest familiar one, so that gibberish never outranks a real headline.
fn trusted_scores(contenders: &[Contender]) -> Vec<f64> {
    let most_trust = contenders.iter().map(|c| c.trust).fold(0.0, f64::max);
    let familiar = contenders.iter().filter(|c| c.trust >= most_trust.min(FAMILIAR));
    let weakest = familiar.map(|c| c.score).fold(f64::INFINITY, f64::min);
    let leads: Vec<_> = contenders.iter().map(|c| c.trust * (c.score - weakest)).collect();
    let centre = leads.iter().sum::<f64>() / leads.len() as f64;
    leads.into_iter().map(|lead| tie_rounded(lead - centre)).collect()
}

/// Laplace's approximation, which stays sound with few clicks or none.
fn posteriors(
    contenders: &[Contender],
    calibration: &Calibration,
    usual_level: f64,
) -> Vec<Posterior> {
    let scores = trusted_scores(contenders);
    let noise = calibration.noise_sd(&scores).powi(2);
    let priors: Vec<f64> = scores.iter().map(|score| calibration.working_slope() * score).collect();

    let start = |contender: &Contender| Posterior {
        mean: contender.counts.logit(),
        variance: noise,
        with_level: 0.0,
    };
    let mut texts: Vec<Posterior> = contenders.iter().map(start).collect();
    for _ in 0..40 {
        // Around the current mean, the counts act as one normal reading with this precision.
        let reading = |(contender, text): (&Contender, &Posterior)| {
            let (shown, rate) = (contender.counts.impressions as f64, logistic(text.mean));
            let precision = shown * rate * (1.0 - rate);
            let step =
                (contender.counts.clicks as f64 - shown * rate) / precision.max(f64::MIN_POSITIVE);
            (text.mean + step.clamp(-50.0, 50.0), noise * precision / (1.0 + noise * precision))
        };
        let readings: Vec<(f64, f64)> = contenders.iter().zip(&texts).map(reading).collect();
        let (mut level, mut precision) = (usual_level / LEVEL_VARIANCE, 1.0 / LEVEL_VARIANCE);
        for (prior, (value, share)) in priors.iter().zip(&readings) {
            level += (value - prior) * share / noise;
            precision += share / noise;
        }
        let mut moved: f64 = 0.0;
        for ((text, prior), (value, share)) in texts.iter_mut().zip(&priors).zip(readings) {
            let mean = share * value + (1.0 - share) * (level / precision + prior);
            moved = moved.max((mean - text.mean).abs());
            // Newton's method overshoots from far away.
            let mean = mean.clamp(text.mean - 2.0, text.mean + 2.0);
            *text = Posterior {
                mean,
                variance: noise * (1.0 - share),
                with_level: (1.0 - share) / precision.sqrt(),
            };
        }
        if moved < 1e-10 {
            break;
        }
    }
    texts
}

fn win_probabilities(texts: &[Posterior]) -> Vec<f64> {
    // A level that moves every text alike changes nothing.
    let level_matters = texts.iter().any(|text| text.with_level != texts[0].with_level);
    let mut wins = vec![0.0; texts.len()];
    for &(z, weight) in if level_matters { &NODES[..] } else { &[(0.0, 1.0)] } {
        let normals: Vec<_> =
            texts.iter().map(|t| (t.mean + z * t.with_level, t.variance.sqrt())).collect();
        wins.iter_mut()
            .zip(chance_of_highest(&normals))
            .for_each(|(win, chance)| *win += weight * chance);
    }
    wins
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use rand_chacha::ChaCha8Rng;
    use rand_chacha::rand_core::SeedableRng;

    use super::*;
    use crate::validity::stats::normal_cdf;

    const SHARP: Calibration =
        Calibration { slope: 1.0, slope_sd: 0.0, residual_sd: 0.25, base_logit: Some(-4.2) };

    fn odds(calibration: Calibration, variants: &[(f64, u64, u64)]) -> Odds {
        let contender = |&(score, impressions, clicks): &(f64, u64, u64)| Contender {
            score,
            trust: 1.0,
            counts: Counts { impressions, clicks },
        };
        Odds::of(&variants.iter().map(contender).collect::<Vec<_>>(), &calibration, None)
    }

    #[test]
    fn an_unsure_slope_gives_a_pair_its_exact_odds() {
        let unsure = Calibration { slope: 0.2, slope_sd: 0.25, ..SHARP };
        for gap in [0.1, 1.0, 50.0] {
            let exact = normal_cdf(0.2 * gap / (0.25 * (2.0f64 + gap * gap).sqrt()));
            let found = odds(unsure, &[(gap, 0, 0), (0.0, 0, 0)]).win_probability[0];
            assert!((found - exact).abs() < 5e-4, "{gap}");
        }
    }

    #[test]
    fn rank_odds_and_lift_follow_the_scores_however_unsure_the_slope() {
        let mut rng = ChaCha8Rng::seed_from_u64(1);
        for _ in 0..300 {
            let slope = rng.random_range(-0.3..1.0);
            let variants: Vec<_> =
                (0..rng.random_range(2..9)).map(|_| (rng.random_range(-2.0..2.0), 0, 0)).collect();
            let odds = odds(Calibration { slope, slope_sd: 0.25, ..SHARP }, &variants);
            assert_eq!(odds.rank, ranks(&variants));
            assert!(odds.order().is_sorted_by_key(|&at| -tie_rounded(odds.win_probability[at])));
            assert!(odds.order().is_sorted_by_key(|&at| -odds.lift[at].mean));
        }
    }

    #[test]
    fn counts_take_over_from_the_score_as_they_grow() {
        let favourite = |shown: u64| {
            odds(SHARP, &[(0.4, shown, shown / 100), (0.0, shown, shown / 50)]).win_probability[0]
        };
        assert!(favourite(0) > 0.85 && favourite(100) > 0.7, "{}", favourite(100));
        assert!(favourite(100) > favourite(1_000) && favourite(20_000) < 0.001);
        let lift = odds(SHARP, &[(0.4, 1_000_000, 300_000), (0.0, 1_000_000, 360_000)]).lift[1];
        assert!(
            (lift.mean - 0.2).abs() < 0.002 && lift.ci95[0] < 0.2 && lift.ci95[1] > 0.2,
            "{lift:?}"
        );
    }

    #[test]
    fn extreme_counts_still_give_probabilities() {
        const MOST: u64 = crate::limits::COUNT;
        for a in [(0, 0), (1, 0), (1, 1), (MOST, 0), (MOST, MOST), (MOST, MOST / 2)] {
            for b in [(0, 0), (10, 0), (MOST, 1), (MOST, MOST), (MOST, MOST / 2)] {
                let odds = odds(SHARP, &[(0.0, a.0, a.1), (0.1, b.0, b.1), (0.2, 0, 0)]);
                assert!(
                    (odds.win_probability.iter().sum::<f64>() - 1.0).abs() < 1e-9,
                    "{a:?} {b:?}"
                );
                assert!(odds.lift.iter().all(|lift| lift.mean.is_finite()), "{a:?} {b:?}");
            }
        }
    }
}
