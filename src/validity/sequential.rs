//! Deciding a live test in a way that stays valid however often it is looked at.
//!
//! Two variants are compared only within periods (the Mantel–Haenszel score), so neither falling
//! rates nor moving shares can mislead. The score is judged by a mixture likelihood ratio, which
//! gives an interval for the gap that holds at all times at once.

use crate::corpus::Counts;

/// The chance of ever naming a winner that is not better than every other variant.
const ALPHA: f64 = 0.05;
/// The size of gap, in log odds, that is found soonest.
const TYPICAL_GAP: f64 = 0.3;
/// A variant can be called no different once it is surely not this much better than the one to
/// use, and not twice this much worse.
const SMALL_GAIN: f64 = 0.05;

/// The evidence on one variant against another.
#[derive(Clone, Copy, Default)]
struct Comparison {
    /// Its clicks, less those expected if the two were equal.
    excess: f64,
    /// The variance of that, which measures the information.
    variance: f64,
    pooled: Counts,
}

impl Comparison {
    fn of(periods: &[impl AsRef<[Counts]>], a: usize, b: usize) -> Self {
        let mut sums = Self::default();
        for period in periods.iter().map(AsRef::as_ref) {
            let (Some(&a), Some(&b)) = (period.get(a), period.get(b)) else { continue };
            if a.impressions == 0 || b.impressions == 0 {
                continue;
            }
            let both: Counts = [a, b].into_iter().sum();
            let (shown, rate) = (both.impressions as f64, both.ctr());
            let (ours, theirs) = (a.impressions as f64, b.impressions as f64);
            sums.excess += a.clicks as f64 - ours * rate;
            sums.variance += ours * theirs * rate * (1.0 - rate) / (shown - 1.0);
            sums.pooled += both;
        }
        sums
    }

    /// The estimated gap in log odds.
    fn gap(self) -> f64 {
        self.excess / self.variance.max(f64::MIN_POSITIVE)
    }
}

/// [`SMALL_GAIN`] in log odds, at this rate.
fn small_gap(ctr: f64) -> f64 {
    SMALL_GAIN.ln_1p() / (1.0 - ctr.min(0.9))
}

/// Half the width of the interval for a gap, at this much information.
fn radius(variance: f64, variants: usize) -> f64 {
    // Any of the variants could be the false winner, and each errs on one side only.
    let alpha = 2.0 * ALPHA / variants as f64;
    let spread = 1.0 + TYPICAL_GAP * TYPICAL_GAP * variance;
    (spread * (spread.ln() - 2.0 * alpha.ln())).sqrt() / (TYPICAL_GAP * variance)
}

/// Whether a rival that trails by `gap` is beaten, or is too close to matter.
fn is_settled(gap: f64, radius: f64, small_gap: f64) -> bool {
    gap > radius || (radius - gap <= small_gap && gap + radius <= 2.0 * small_gap)
}

fn rivals(
    periods: &[impl AsRef<[Counts]>],
    variants: usize,
    leader: usize,
) -> impl Iterator<Item = (usize, Comparison)> {
    let rivals = (0..variants).filter(move |&rival| rival != leader);
    rivals.map(move |rival| (rival, Comparison::of(periods, leader, rival)))
}

/// The variant that has beaten every other. Each period holds the counts of its variants.
pub fn winner(periods: &[impl AsRef<[Counts]>], variants: usize) -> Option<usize> {
    let beats = |(_, pair): (usize, Comparison)| pair.gap() > radius(pair.variance, variants);
    (0..variants).find(|&leader| rivals(periods, variants, leader).all(beats))
}

/// Whether too little is left to gain over using `leader`.
pub fn is_good_enough(periods: &[impl AsRef<[Counts]>], variants: usize, leader: usize) -> bool {
    rivals(periods, variants, leader).all(|(_, pair)| {
        is_settled(pair.gap(), radius(pair.variance, variants), small_gap(pair.pooled.ctr()))
    })
}

/// About how many more impressions, over all variants, would end the test. `gaps` has the lead of
/// `leader` to be expected over each variant, and `ctr` is the rate to be expected.
pub fn impressions_needed(
    periods: &[impl AsRef<[Counts]>],
    leader: usize,
    gaps: &[f64],
    shares: &[f64],
    ctr: f64,
) -> f64 {
    let needed = |(rival, pair): (usize, Comparison)| {
        let amounts =
            std::iter::successors(Some(pair.variance.max(1.0)), |variance| Some(variance * 1.1));
        let enough = |&variance: &f64| {
            is_settled(gaps[rival].abs(), radius(variance, shares.len()), small_gap(ctr))
        };
        let variance = amounts.skip(1).take(200).find(enough).unwrap_or(pair.variance);
        let per_impression = ctr * (1.0 - ctr) / (1.0 / shares[leader] + 1.0 / shares[rival]);
        (variance - pair.variance) / per_impression
    };
    rivals(periods, shares.len(), leader).map(needed).fold(0.0, f64::max)
}

/// Each variant's totals, as if it had been shown evenly through all periods.
///
/// A variant's rate in a period is taken to be its own appeal times the period's level. Neither
/// count is ever raised above the real one, so the correction adds no false certainty.
pub fn corrected_for_period(periods: &[impl AsRef<[Counts]>], variants: usize) -> Vec<Counts> {
    // A period in which only one variant was shown cannot tell its level from that variant's appeal.
    let shown_in = |period: &[Counts]| period.iter().filter(|c| c.impressions > 0).count();
    let mut periods: Vec<&[Counts]> = periods.iter().map(AsRef::as_ref).collect();
    if periods.iter().any(|period| shown_in(period) > 1) {
        periods.retain(|period| shown_in(period) > 1);
    }
    let periods = &periods;
    let of_variant = |variant: usize| {
        periods.iter().map(move |period| period.get(variant).copied().unwrap_or_default())
    };
    let exposure = |variant: usize, levels: &[f64]| -> f64 {
        of_variant(variant).zip(levels).map(|(c, level)| c.impressions as f64 * level).sum()
    };
    let totals: Vec<Counts> = (0..variants).map(|variant| of_variant(variant).sum()).collect();
    let by_period: Vec<Counts> = periods.iter().map(|p| p.iter().copied().sum()).collect();
    let ratio =
        |clicks: u64, exposure: f64| if exposure > 0.0 { clicks as f64 / exposure } else { 0.0 };

    // Iterative proportional fitting, which finds the most likely appeals and levels.
    let (mut appeals, mut levels) = (vec![1.0; variants], vec![0.0; periods.len()]);
    for _ in 0..200 {
        for ((level, period), total) in levels.iter_mut().zip(periods).zip(&by_period) {
            let exposure = period.iter().zip(&appeals).map(|(c, a)| c.impressions as f64 * a);
            *level = ratio(total.clicks, exposure.sum());
        }
        let mut moved: f64 = 0.0;
        for (variant, appeal) in appeals.iter_mut().enumerate() {
            // One made-up average click keeps the fit finite where a variant has next to none.
            let next = (totals[variant].clicks as f64 + 1.0) / (exposure(variant, &levels) + 1.0);
            moved = moved.max((next - std::mem::replace(appeal, next)).abs());
        }
        if moved < 1e-5 {
            break;
        }
    }

    let shown: f64 = by_period.iter().map(|total| total.impressions as f64).sum();
    let level =
        by_period.iter().zip(&levels).map(|(total, level)| total.impressions as f64 * level);
    let level = level.sum::<f64>() / shown.max(1.0);
    let corrected = |(variant, total): (usize, &Counts)| {
        let rate = (ratio(total.clicks, exposure(variant, &levels)) * level).min(1.0);
        match (rate * total.impressions as f64).round() as u64 {
            clicks if clicks <= total.clicks => Counts { clicks, ..*total },
            _ => Counts { impressions: (total.clicks as f64 / rate).round() as u64, ..*total },
        }
    };
    totals.iter().enumerate().map(corrected).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counts<const N: usize>(all: [(u64, u64); N]) -> Vec<Counts> {
        all.map(|(impressions, clicks)| Counts { impressions, clicks }).into()
    }

    #[test]
    fn a_variant_that_had_the_good_hours_does_not_win_by_them() {
        // The second is a quarter better in both periods, and far worse in the totals.
        let periods =
            [counts([(90_000, 7_200), (10_000, 1_000)]), counts([(10_000, 200), (90_000, 2_250)])];
        assert_eq!(winner(&periods, 2), Some(1));
        let corrected = corrected_for_period(&periods, 2);
        assert!((corrected[1].ctr() / corrected[0].ctr() - 1.25).abs() < 0.002, "{corrected:?}");
        assert!(corrected[0].clicks <= 7_400 && corrected[1].clicks == 3_250);

        let steady = [counts([(1_000, 50), (3_000, 90)]), counts([(4_000, 200), (1_000, 30)])];
        assert_eq!(corrected_for_period(&steady, 2), counts([(5_000, 250), (4_000, 120)]));
    }

    #[test]
    fn a_period_of_one_variant_corrects_nothing() {
        for alone in [(1_000, 10), (20_000, 0)] {
            let periods = [counts([(300, 0), (300, 4)]), counts([alone, (0, 0)])];
            assert_eq!(corrected_for_period(&periods, 2), periods[0]);
        }
    }

    #[test]
    fn nothing_is_decided_without_counts_to_compare() {
        for period in
            [[(0, 0), (0, 0)], [(9_000, 900), (0, 0)], [(9_000, 0), (9_000, 0)], [(1, 1), (1, 0)]]
        {
            let periods = [counts(period)];
            assert!(winner(&periods, 2).is_none() && !is_good_enough(&periods, 2, 0), "{period:?}");
        }
    }
}
