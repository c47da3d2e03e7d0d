//! Each head's penalty and lean, by cross-validation inside its own training folds.
//!
//! A head predicts lean × prior + fit(logit − lean × prior). The fit is linear in its target, so
//! two regressions, on the logit and on the prior, serve for every lean.

use super::design::{Design, Member};
use super::krylov::{self, Basis, Problem, add_scaled};
use super::{TrainError, kernel};
use crate::ranker::FOLDS;
use crate::ranker::features::Features;
use crate::validity::stats::{deviation, mean};

const PENALTIES: [f64; 16] =
    [1.0, 2.0, 4.0, 7.0, 10.0, 14.0, 20.0, 28.0, 40.0, 56.0, 80.0, 120.0, 200.0, 400.0, 1e3, 4e3];
/// Before any evidence, the prior is taken to hold in full, give or take a half.
const LEAN_PRECISION: f64 = 4.0;
const MOST_LEAN: f64 = 1.5;
/// With nothing learned, even a prior that did not help keeps texts from all tying.
const FAINT_LEAN: f64 = 0.05;
/// A head departs from the prior only if that gains this many standard errors, so that a few noisy
/// tests do no harm.
const EVIDENCE: f64 = 1.65;

pub struct Fitted {
    pub weights: Vec<f32>,
    pub bias: [f32; FOLDS],
    pub lean: [f32; FOLDS],
}

struct Trial {
    penalty: f64,
    lean: f64,
    /// The held-out loss of each group.
    losses: Vec<f64>,
}

struct Fits<'a> {
    design: &'a Design<'a>,
    prior: Option<&'a [f64]>,
    /// The folds that each pair of bases may not see.
    hidden: Vec<[usize; 2]>,
    /// For the logit, and then, if there is a prior, as many for it.
    bases: Vec<Basis>,
}

pub fn heads(
    design: &Design,
    features: &[Features],
    prior: Option<&[f64]>,
    report: &dyn Fn(f64) -> Result<(), TrainError>,
) -> Result<Fitted, TrainError> {
    let hidden: Vec<_> = (0..FOLDS).flat_map(|a| (a..FOLDS).map(move |b| [a, b])).collect();
    let logit = |member: &Member| member.logit;
    let of_prior = |member: &Member| prior.map_or(0.0, |prior| prior[member.text]);
    let targets: [&(dyn Fn(&Member) -> f64 + Sync); 2] = [&logit, &of_prior];
    let targets = &targets[..1 + usize::from(prior.is_some())];
    let problems: Vec<_> = targets
        .iter()
        .flat_map(|&target| hidden.iter().map(move |&hidden| Problem { hidden, target }))
        .collect();
    let fits =
        Fits { design, prior, bases: krylov::bases(design, features, &problems, report)?, hidden };

    let texts = design.texts.len();
    let (mut duals, mut bias, mut lean) = (Vec::new(), [0.0; FOLDS], [0.0; FOLDS]);
    for head in 0..FOLDS {
        let chosen = fits.choose(head);
        tracing::debug!(head, penalty = chosen.penalty, lean = chosen.lean, "head chosen");
        let blend = |part: fn(&Basis, f64, usize) -> Vec<f64>| {
            let [mut own, of_prior] =
                fits.both([head, head], |basis| part(basis, chosen.penalty, texts));
            add_scaled(&mut own, -chosen.lean, &of_prior);
            own
        };
        duals.push(blend(Basis::dual));
        bias[head] = -mean(blend(Basis::scores)).unwrap_or(0.0) as f32;
        lean[head] = chosen.lean as f32;
    }
    Ok(Fitted { weights: kernel::weights(features, &duals), bias, lean })
}

impl Fits<'_> {
    /// `part` of the fit to the logit, and of the fit to the prior, without these folds.
    fn both(&self, [a, b]: [usize; 2], part: impl Fn(&Basis) -> Vec<f64>) -> [Vec<f64>; 2] {
        let index = self.hidden.partition_point(|hidden| *hidden < [a.min(b), a.max(b)]);
        let none = Basis::default();
        [index, index + self.hidden.len()].map(|index| part(self.bases.get(index).unwrap_or(&none)))
    }

    fn choose(&self, head: usize) -> Trial {
        let total = |trial: &Trial| trial.losses.iter().sum::<f64>();
        let prior_alone = self.try_penalty(head, f64::INFINITY);
        let trials = PENALTIES.into_iter().map(|penalty| self.try_penalty(head, penalty));
        let Some(best) = trials.min_by(|a, b| total(a).total_cmp(&total(b))) else {
            return prior_alone;
        };
        let gains: Vec<f64> =
            prior_alone.losses.iter().zip(&best.losses).map(|(a, b)| a - b).collect();
        let error =
            deviation(&gains, 1).map_or(f64::INFINITY, |sd| sd * (gains.len() as f64).sqrt());
        if self.prior.is_none() || gains.iter().sum::<f64>() > EVIDENCE * error {
            return best;
        }
        Trial { lean: prior_alone.lean.max(FAINT_LEAN), ..prior_alone }
    }

    fn try_penalty(&self, head: usize, penalty: f64) -> Trial {
        // For each held-out group: with r what the fit leaves of the logit and z what it leaves of
        // the prior, the weighted sums of r², rz and z². Its loss is a quadratic in the lean.
        let mut sums: Vec<[f64; 3]> = Vec::new();
        for fold in (0..FOLDS).filter(|&fold| fold != head) {
            let [fit, fit_of_prior] =
                self.both([head, fold], |basis| basis.scores(penalty, self.design.texts.len()));
            for group in self.design.groups.iter().filter(|group| group.fold == fold) {
                let left = group.centred(|member| member.logit - fit[member.text]);
                let offered =
                    group.centred(|m| self.prior.map_or(0.0, |p| p[m.text]) - fit_of_prior[m.text]);
                sums.push(left.zip(offered).fold(
                    [0.0; 3],
                    |[rr, rz, zz], ((member, r), (_, z))| {
                        [
                            rr + member.weight * r * r,
                            rz + member.weight * r * z,
                            zz + member.weight * z * z,
                        ]
                    },
                ));
            }
        }
        let total =
            |index: usize| sums.iter().map(|sums| sums[index]).sum::<f64>() + LEAN_PRECISION;
        let lean =
            if self.prior.is_some() { (total(1) / total(2)).clamp(0.0, MOST_LEAN) } else { 0.0 };
        Trial {
            penalty,
            lean,
            losses: sums
                .iter()
                .map(|[rr, rz, zz]| rr - 2.0 * lean * rz + lean * lean * zz)
                .collect(),
        }
    }
}
