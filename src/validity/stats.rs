//! Small pieces of statistics that several analyses share.

use crate::corpus::Outcome;

/// The normal quantile of a two-sided 95% interval.
pub const Z_95: f64 = 1.959_963_984_540_054;

pub fn normal_cdf(z: f64) -> f64 {
    0.5 * libm::erfc(-z / std::f64::consts::SQRT_2)
}

/// The z that a standard normal exceeds with this probability.
pub fn upper_quantile(probability: f64) -> f64 {
    // Newton's method on the logarithm of the tail. That is concave, and the start lies above the
    // answer, so each step comes closer.
    let target = probability.ln();
    (0..8).fold((-2.0 * target).sqrt(), |z, _| {
        let (tail, density) = (normal_cdf(-z), (-z * z / 2.0).exp() / std::f64::consts::TAU.sqrt());
        z + (tail.ln() - target) * tail / density
    })
}

/// Wilson's 95% interval for a share of `n` trials.
pub fn wilson_interval(share: f64, n: usize) -> [f64; 2] {
    let spread = Z_95 * Z_95 / n as f64;
    let margin = (spread * share * (1.0 - share) + spread * spread / 4.0).sqrt();
    [-margin, margin].map(|step| (share + spread / 2.0 + step) / (1.0 + spread))
}

pub fn logit(rate: f64) -> f64 {
    (rate / (1.0 - rate)).ln()
}

/// Rounds a rough count up to two significant digits.
pub fn two_digits(count: f64) -> u64 {
    let unit = 10f64.powf(count.log10().floor() - 1.0).max(1.0);
    ((count / unit).ceil() * unit) as u64
}

pub fn logistic(logit: f64) -> f64 {
    1.0 / (1.0 + (-logit).exp())
}

/// Rounds a score so that those equal to nine decimals tie, whatever order they were summed in.
pub fn tie_rounded(score: f64) -> f64 {
    // From here up a float holds no ninth decimal, and scaling it could overflow.
    if score.abs() > 1e7 { score } else { (score * 1e9).round() / 1e9 + 0.0 }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, n) = values.into_iter().fold((0.0, 0usize), |(sum, n), v| (sum + v, n + 1));
    (n > 0).then(|| sum / n as f64)
}

/// The standard deviation, with `lost` degrees of freedom: 0 for a population, 1 for a sample.
pub fn deviation(values: &[f64], lost: usize) -> Option<f64> {
    let centre = mean(values.iter().copied())?;
    let squares: f64 = values.iter().map(|v| (v - centre).powi(2)).sum();
    (values.len() > lost).then(|| (squares / (values.len() - lost) as f64).sqrt())
}

/// Interpolates between neighbours, as NumPy does. `sorted` must not be empty.
pub fn quantile(sorted: &[f64], share: f64) -> f64 {
    let at = share * (sorted.len() - 1) as f64;
    let (below, above) = (sorted[at.floor() as usize], sorted[at.ceil() as usize]);
    below + (above - below) * at.fract()
}

pub fn max(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

pub fn min(values: &[f64]) -> f64 {
    values.iter().copied().fold(f64::INFINITY, f64::min)
}

/// Ranks from 1 for the lowest, ties sharing the average. Quadratic, for the few values of a package.
pub fn ranks(values: &[f64]) -> Vec<f64> {
    let rank = |value: &f64| {
        let below = values.iter().filter(|other| *other < value).count();
        let tied = values.iter().filter(|other| *other == value).count();
        below as f64 + (tied + 1) as f64 / 2.0
    };
    values.iter().map(rank).collect()
}

/// Pearson's correlation of weighted points (weight, x, y); none when either side is constant.
pub fn correlation(points: impl Iterator<Item = (f64, f64, f64)>) -> Option<f64> {
    let [mut n, mut sx, mut sy, mut xx, mut yy, mut xy] = [0.0; 6];
    for (weight, x, y) in points {
        n += weight;
        sx += weight * x;
        sy += weight * y;
        xx += weight * x * x;
        yy += weight * y * y;
        xy += weight * x * y;
    }
    let spread = (n * xx - sx * sx) * (n * yy - sy * sy);
    (spread > 0.0).then(|| (n * xy - sx * sy) / spread.sqrt())
}

fn binomial_variance(test: &[Outcome]) -> f64 {
    mean(test.iter().map(|outcome| outcome.log_variance())).unwrap_or(f64::INFINITY)
}

/// How much a test says about a variance: its precision, up to a point, so that neither tiny nor
/// huge tests decide.
pub fn test_weight(test: &[Outcome]) -> f64 {
    binomial_variance(test).max(0.1).powi(-2)
}

/// How much true logit CTR varies within a test: the observed variance less the binomial part.
pub fn true_variance(tests: impl Iterator<Item: AsRef<[Outcome]>>) -> Option<f64> {
    let (mut excess, mut total) = (0.0, 0.0);
    for test in tests {
        let test = test.as_ref();
        let logits: Vec<_> = test.iter().map(|outcome| outcome.log_value()).collect();
        let Some(observed) = deviation(&logits, 1) else { continue };
        let weight = (test.len() - 1) as f64 * test_weight(test);
        excess += weight * (observed * observed - binomial_variance(test));
        total += weight;
    }
    (total > 0.0).then(|| (excess / total).max(0.0))
}
