//! Each fit's penalty and lean, by validation inside the examples that it may see.
//!
//! A fit predicts lean × prior + ridge(logit − lean × prior). Ridge is linear in its target, so two
//! regressions, on the logit and on the prior, serve for every lean.

use rayon::prelude::*;

use super::design::{Design, Member, Part};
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
/// A fit departs from the prior only if that gains this many standard errors, so that a few noisy
/// tests do no harm.
const EVIDENCE: f64 = 1.65;
/// The first stretch of a history that is judged: one is needed to fit on, and one to choose by.
const FIRST_JUDGED: u8 = 2;
/// The learning curve has a point for fits on this many folds, and for the heads.
pub const CURVE_FOLDS: [usize; 2] = [2, 3];

/// A score for each text, where there is one.
pub type Scores = Vec<Option<f64>>;

pub struct Fitted {
    pub weights: Vec<f32>,
    pub bias: [f32; FOLDS],
    pub lean: [f32; FOLDS],
    /// Later sends, each scored by a fit on the stretches before its own.
    pub forward: Scores,
    /// Every text, scored by a fit on only some of the other folds.
    pub on_fewer_folds: [Scores; 2],
}

struct Trial {
    penalty: f64,
    lean: f64,
    /// The held-out loss of each group.
    losses: Vec<f64>,
}

impl Trial {
    fn clearly_beats(&self, other: &Self) -> bool {
        let gains: Vec<f64> = other.losses.iter().zip(&self.losses).map(|(a, b)| a - b).collect();
        let error =
            deviation(&gains, 1).map_or(f64::INFINITY, |sd| sd * (gains.len() as f64).sqrt());
        gains.iter().sum::<f64>() > EVIDENCE * error
    }
}

/// What a fit may see, and what it is then tried on.
type Validation = (Part, Part);

struct Fits<'a> {
    design: &'a Design<'a>,
    prior: Option<&'a [f64]>,
    /// What each pair of bases may see.
    parts: Vec<Part>,
    /// For the logit, and then, if there is a prior, as many for it.
    bases: Vec<Basis>,
}

/// `count` folds other than `head`.
fn fewer_folds(head: usize, count: usize) -> Part {
    Part::all_but(&(head..head + FOLDS - count).collect::<Vec<_>>())
}

pub fn heads(
    design: &Design,
    features: &[Features],
    spread: f64,
    prior: Option<&[f64]>,
    report: &dyn Fn(f64) -> Result<(), TrainError>,
) -> Result<Fitted, TrainError> {
    let mut parts: Vec<_> =
        (0..FOLDS).flat_map(|a| (a..FOLDS).map(move |b| Part::all_but(&[a, b]))).collect();
    parts.extend((0..FOLDS).map(|head| fewer_folds(head, CURVE_FOLDS[0])));
    let stretches = 1..if design.sends > 0 { FOLDS as u8 } else { 1 };
    parts.extend(stretches.clone().map(Part::Before));

    let logit = |member: &Member| member.logit;
    let of_prior = |member: &Member| prior.map_or(0.0, |prior| prior[member.text]);
    let targets: [&(dyn Fn(&Member) -> f64 + Sync); 2] = [&logit, &of_prior];
    let targets = &targets[..1 + usize::from(prior.is_some())];
    let groups = &design.groups;
    let problems: Vec<_> = targets
        .iter()
        .flat_map(|&target| parts.iter().map(move |&part| Problem { groups, part, target }))
        .collect();
    let fits =
        Fits { design, prior, bases: krylov::bases(features, spread, &problems, report)?, parts };

    let none = vec![None; design.texts.len()];
    let (mut duals, mut bias, mut lean) = (Vec::new(), [0.0; FOLDS], [0.0; FOLDS]);
    let (mut forward, mut on_fewer_folds) = (none.clone(), [none.clone(), none]);
    let mut departing = 0;
    for head in 0..FOLDS {
        let others = (0..FOLDS).filter(|&fold| fold != head);
        let validations: Vec<_> =
            others.map(|fold| (Part::all_but(&[head, fold]), Part::fold(fold))).collect();
        let (best, prior_alone) = (fits.best(&validations), fits.prior_alone(&validations));
        let departs = prior.is_none() || best.clearly_beats(&prior_alone);
        departing += usize::from(departs);
        let chosen = if departs { best } else { prior_alone };
        tracing::debug!(head, penalty = chosen.penalty, lean = chosen.lean, "head chosen");
        duals.push(fits.blend(Part::all_but(&[head]), &chosen, Basis::dual));
        let scores = fits.blend(Part::all_but(&[head]), &chosen, Basis::scores);
        bias[head] = -mean(scores).unwrap_or(0.0) as f32;
        lean[head] = chosen.lean as f32;
        for (count, scores) in CURVE_FOLDS.into_iter().zip(&mut on_fewer_folds) {
            fits.score((fewer_folds(head, count), Part::fold(head)), &chosen, scores);
        }
    }
    let steps: Vec<Validation> =
        stretches.map(|stretch| (Part::Before(stretch), Part::Stretch(stretch))).collect();
    for step in usize::from(FIRST_JUDGED - 1)..steps.len() {
        // What is judged has to be what is shipped: a fit of its own, or the prior alone.
        let choose = if 2 * departing > FOLDS { Fits::best } else { Fits::prior_alone };
        fits.score(steps[step], &choose(&fits, &steps[..step]), &mut forward);
    }
    Ok(Fitted { weights: kernel::weights(features, &duals), bias, lean, forward, on_fewer_folds })
}

type OfBasis = fn(&Basis, f64, usize) -> Vec<f64>;

impl Fits<'_> {
    /// A result of the fit to the logit, and of the fit to the prior, on this part.
    fn both(&self, part: Part, penalty: f64, result: OfBasis) -> [Vec<f64>; 2] {
        let index = self.parts.iter().position(|other| *other == part).unwrap_or(self.bases.len());
        let none = Basis::default();
        [index, index + self.parts.len()].map(|index| {
            result(self.bases.get(index).unwrap_or(&none), penalty, self.design.texts.len())
        })
    }

    fn blend(&self, part: Part, chosen: &Trial, result: OfBasis) -> Vec<f64> {
        let [mut own, of_prior] = self.both(part, chosen.penalty, result);
        add_scaled(&mut own, -chosen.lean, &of_prior);
        own
    }

    fn prior_of(&self, member: &Member) -> f64 {
        self.prior.map_or(0.0, |prior| prior[member.text])
    }

    /// Fills in the scores of the texts that the fit is tried on.
    fn score(&self, (seen, tried): Validation, chosen: &Trial, scores: &mut Scores) {
        let own = self.blend(seen, chosen, Basis::scores);
        for group in &self.design.groups {
            for member in group.members.iter().filter(|member| tried.holds(group, member)) {
                scores[member.text] = Some(own[member.text] + chosen.lean * self.prior_of(member));
            }
        }
    }

    fn best(&self, validations: &[Validation]) -> Trial {
        let total = |trial: &Trial| trial.losses.iter().sum::<f64>();
        let trials =
            PENALTIES.into_par_iter().map(|penalty| self.try_penalty(validations, penalty));
        trials
            .min_by(|a, b| total(a).total_cmp(&total(b)))
            .unwrap_or_else(|| self.prior_alone(validations))
    }

    fn prior_alone(&self, validations: &[Validation]) -> Trial {
        let trial = self.try_penalty(validations, f64::INFINITY);
        Trial { lean: trial.lean.max(FAINT_LEAN), ..trial }
    }

    fn try_penalty(&self, validations: &[Validation], penalty: f64) -> Trial {
        // For each held-out group: with r what the fit leaves of the logit and z what it leaves of
        // the prior, the weighted sums of r², rz and z². Its loss is a quadratic in the lean.
        let mut sums: Vec<[f64; 3]> = Vec::new();
        for &(seen, tried) in validations {
            let [fit, fit_of_prior] = self.both(seen, penalty, Basis::scores);
            for group in &self.design.groups {
                let left = group.centred(tried, |member| member.logit - fit[member.text]);
                let offered = group.centred(tried, |m| self.prior_of(m) - fit_of_prior[m.text]);
                let products = left
                    .zip(offered)
                    .map(|((member, r), (_, z))| [r * r, r * z, z * z].map(|p| member.weight * p));
                sums.extend(products.reduce(|a, b| [a[0] + b[0], a[1] + b[1], a[2] + b[2]]));
            }
        }
        let total =
            |index: usize| sums.iter().map(|sums| sums[index]).sum::<f64>() + LEAN_PRECISION;
        let lean =
            if self.prior.is_some() { (total(1) / total(2)).clamp(0.0, MOST_LEAN) } else { 0.0 };
        let losses = sums.iter().map(|[rr, rz, zz]| rr - 2.0 * lean * rz + lean * lean * zz);
        Trial { penalty, lean, losses: losses.collect() }
    }
}
