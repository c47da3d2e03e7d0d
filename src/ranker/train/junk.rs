//! Fitting the junk head. No result goes into it.

use super::design::{Group, Member, Part};
use super::krylov::{self, Problem};
use super::{TrainError, kernel};
use crate::ranker::features::Features;
use crate::ranker::junk::MARGIN;
use crate::validity::stats::mean;

const PENALTY: f64 = 1.0;
/// What the head is to give each of three examples: a real text, another form of it, and junk.
const TARGETS: [f64; 3] = [0.0, 0.0, 1.0];

/// Takes the features of the examples, and gives the head's weights and its threshold.
pub fn fit(features: &[Features], spread: f64) -> Result<(Vec<f32>, f32), TrainError> {
    let member = |text: usize| Member { text, fold: 0, logit: TARGETS[text % 3], weight: 1.0 };
    let group = |first| Group { stretch: None, members: (first..first + 3).map(member).collect() };
    let groups: Vec<Group> = (0..features.len()).step_by(3).map(group).collect();
    let problem = Problem { groups: &groups, part: Part::fold(0), target: &|member| member.logit };
    let basis = krylov::bases(features, spread, &[problem], &|_| Ok(()))?.remove(0);
    let scores = basis.scores(PENALTY, features.len());
    let of_real = mean(scores.chunks(3).flat_map(|three| [three[0], three[1]])).unwrap_or(0.0);
    let weights = kernel::weights(features, &[basis.dual(PENALTY, features.len())]);
    Ok((weights, of_real as f32 + MARGIN))
}
