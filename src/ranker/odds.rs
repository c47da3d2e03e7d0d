//! From scores, and any live counts, to the chance that each variant is truly the best.
//!
//! A variant's true logit CTR is the test's level, plus its calibrated score, plus normal noise.
//! The level is unknown, and counts inform both it and the noise.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Calibration;
use crate::corpus::Counts;
use crate::validity::power::STANDARD_ERRORS;
use crate::validity::stats::{Z_95, logistic, normal_cdf};

const CLEAR: f64 = 0.8;
/// A live test should hold the true winner with this probability.
const CONTENDERS: f64 = 0.9;
/// The level of a new test is barely known.
const LEVEL_VARIANCE: f64 = 4.0;
/// Gauss–Hermite nodes and weights for a standard normal.
const NODES: [(f64, f64); 5] = [
    (-2.856_970_013_872_806, 0.011_257_411_327_720_7),
    (-1.355_626_179_974_266, 0.222_075_922_005_612_6),
    (0.0, 0.533_333_333_333_333_4),
    (1.355_626_179_974_266, 0.222_075_922_005_612_6),
    (2.856_970_013_872_806, 0.011_257_411_327_720_7),
];

#[derive(Clone, Copy)]
pub struct Belief {
    /// The first variant with the same text, which is usually this one.
    pub same_as: usize,
    pub score: f64,
    pub trust: f64,
    pub outcome: Counts,
}

pub struct Odds {
    pub win_probability: Vec<f64>,
    pub lift: Vec<Lift>,
    pub call: Call,
    pub live_test: Option<LiveTest>,
}

/// `clear` when one variant wins with a probability of at least 0.8.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Call {
    Clear,
    TooClose,
}

/// The relative difference in true CTR: 0.1 is 10% more clicks.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct Lift {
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
    pub assumed_ctr: f64,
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
    pub fn of(beliefs: &[Belief], calibration: &Calibration) -> Self {
        let firsts: Vec<usize> = (0..beliefs.len()).filter(|&i| beliefs[i].same_as == i).collect();
        let copies = |first: usize| beliefs.iter().filter(move |belief| belief.same_as == first);
        let merged = |&first: &usize| {
            let mut outcome = Counts::default();
            copies(first).for_each(|copy| outcome += copy.outcome);
            Belief { outcome, ..beliefs[first] }
        };
        let texts = posteriors(&firsts.iter().map(merged).collect::<Vec<_>>(), calibration);
        let wins = win_probabilities(&texts);

        let mut order: Vec<usize> = (0..texts.len()).collect();
        order.sort_by(|&a, &b| wins[b].total_cmp(&wins[a]));
        let clear = order.len() > 1 && wins[order[0]] >= CLEAR;
        let live_test = (order.len() > 1 && !clear).then(|| {
            let enough =
                |count: &usize| order[..*count].iter().map(|&i| wins[i]).sum::<f64>() >= CONTENDERS;
            let count = (2..order.len()).find(enough).unwrap_or(order.len());
            LiveTest::new(
                order[..count].iter().map(|&i| firsts[i]).collect(),
                texts[order[0]],
                texts[order[1]],
            )
        });
        let text_of = |belief: &Belief| firsts.partition_point(|&first| first < belief.same_as);
        let lift = |belief: &Belief| match text_of(belief) {
            0 => Lift { mean: 0.0, ci95: [0.0; 2] },
            text => Lift::new(texts[text], texts[0]),
        };
        Self {
            win_probability: beliefs
                .iter()
                .map(|b| wins[text_of(b)] / copies(b.same_as).count() as f64)
                .collect(),
            lift: beliefs.iter().map(lift).collect(),
            call: if clear { Call::Clear } else { Call::TooClose },
            live_test,
        }
    }
}

impl Lift {
    fn new(text: Posterior, first: Posterior) -> Self {
        let (gap, sd) = text.minus(first);
        let at = |z: f64| logistic(first.mean + gap + z * sd) / logistic(first.mean) - 1.0;
        Self {
            mean: NODES.iter().map(|&(z, weight)| weight * at(z)).sum(),
            ci95: [-Z_95, Z_95].map(at),
        }
    }
}

impl LiveTest {
    fn new(variants: Vec<usize>, best: Posterior, second: Posterior) -> Self {
        let ((gap, sd), ctr) = (best.minus(second), logistic(best.mean));
        let needed = 2.0 * STANDARD_ERRORS.powi(2) / (ctr * (1.0 - ctr) * (gap * gap + sd * sd));
        // Two digits are all that such an estimate deserves.
        let unit = 10f64.powf(needed.log10().floor() - 1.0).max(1.0);
        Self {
            variants,
            impressions_per_variant: ((needed / unit).ceil() * unit) as u64,
            assumed_ctr: ctr,
        }
    }
}

/// Laplace's approximation, which stays sound with few clicks or none.
fn posteriors(beliefs: &[Belief], calibration: &Calibration) -> Vec<Posterior> {
    let noise = calibration.residual_sd.powi(2);
    // An unfamiliar text is taken to be as good as the average familiar one.
    let trust: f64 = beliefs.iter().map(|belief| belief.trust).sum();
    let centre =
        beliefs.iter().map(|b| b.trust * b.score).sum::<f64>() / trust.max(f64::MIN_POSITIVE);
    let prior = |belief: &Belief| calibration.slope * belief.trust * (belief.score - centre);

    let start = |belief: &Belief| Posterior {
        mean: belief.outcome.logit(),
        variance: noise,
        with_level: 0.0,
    };
    let mut texts: Vec<Posterior> = beliefs.iter().map(start).collect();
    for _ in 0..40 {
        // Around the current mean, the counts act as one normal reading with this precision.
        let reading = |(belief, text): (&Belief, &Posterior)| {
            let (shown, rate) = (belief.outcome.impressions as f64, logistic(text.mean));
            let precision = shown * rate * (1.0 - rate);
            let step =
                (belief.outcome.clicks as f64 - shown * rate) / precision.max(f64::MIN_POSITIVE);
            (text.mean + step.clamp(-50.0, 50.0), noise * precision / (1.0 + noise * precision))
        };
        let readings: Vec<(f64, f64)> = beliefs.iter().zip(&texts).map(reading).collect();
        let (mut level, mut precision) =
            (calibration.base_logit / LEVEL_VARIANCE, 1.0 / LEVEL_VARIANCE);
        for (belief, (value, share)) in beliefs.iter().zip(&readings) {
            level += (value - prior(belief)) * share / noise;
            precision += share / noise;
        }
        let mut moved: f64 = 0.0;
        for ((text, belief), (value, share)) in texts.iter_mut().zip(beliefs).zip(readings) {
            let mean = share * value + (1.0 - share) * (level / precision + prior(belief));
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

/// For independent normals, each a mean and a standard deviation: the chance that each is highest.
pub fn chance_of_highest(normals: &[(f64, f64)]) -> Vec<f64> {
    const REACH: f64 = 6.0;
    let mut x =
        normals.iter().map(|(mean, sd)| mean - REACH * sd).fold(f64::NEG_INFINITY, f64::max);
    let at = |x: f64| -> Vec<f64> {
        normals.iter().map(|(mean, sd)| normal_cdf((x - mean) / sd)).collect()
    };
    let (mut below, mut chances) = (at(x), vec![0.0; normals.len()]);
    // Each step is small for every normal that has not yet been passed, however narrow it is.
    while let Some(sd) =
        normals.iter().filter(|(mean, sd)| x < mean + REACH * sd).map(|n| n.1).reduce(f64::min)
    {
        x = (x + sd / 10.0).max(x.next_up());
        let next = at(x);
        let middle = || below.iter().zip(&next).map(|(a, b)| (a + b) / 2.0);
        let all_below: f64 = middle().product();
        for (index, middle) in middle().enumerate() {
            chances[index] += (next[index] - below[index]) * all_below / middle;
        }
        below = next;
    }
    let total: f64 = chances.iter().sum();
    chances.into_iter().map(|chance| chance / total).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const CALIBRATION: Calibration =
        Calibration { slope: 1.0, residual_sd: 0.25, base_logit: -4.2 };

    fn odds(variants: &[(f64, u64, u64)]) -> Odds {
        let belief = |(same_as, &(score, impressions, clicks)): (usize, &(f64, u64, u64))| Belief {
            same_as,
            score,
            trust: 1.0,
            outcome: Counts { impressions, clicks },
        };
        Odds::of(&variants.iter().enumerate().map(belief).collect::<Vec<_>>(), &CALIBRATION)
    }

    #[test]
    fn two_normals_match_the_closed_form() {
        for (gap, a, b) in [(0.3, 0.25, 0.25), (0.1, 0.001, 0.4), (-1.0, 0.5, 0.01)] {
            let exact = normal_cdf(gap / f64::hypot(a, b));
            assert!((chance_of_highest(&[(gap, a), (0.0, b)])[0] - exact).abs() < 5e-4);
        }
    }

    #[test]
    fn counts_take_over_from_the_score_as_they_grow() {
        let favourite = |shown: u64| {
            odds(&[(0.4, shown, shown / 100), (0.0, shown, shown / 50)]).win_probability[0]
        };
        assert!(favourite(0) > 0.85 && favourite(100) > 0.7, "{}", favourite(100));
        assert!(favourite(100) > favourite(1_000) && favourite(20_000) < 0.001);
        let lift = odds(&[(0.4, 1_000_000, 300_000), (0.0, 1_000_000, 360_000)]).lift[1];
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
                let odds = odds(&[(0.0, a.0, a.1), (0.1, b.0, b.1), (0.2, 0, 0)]);
                assert!(
                    (odds.win_probability.iter().sum::<f64>() - 1.0).abs() < 1e-9,
                    "{a:?} {b:?}"
                );
                assert!(odds.lift.iter().all(|lift| lift.mean.is_finite()), "{a:?} {b:?}");
            }
        }
    }
}
