//! Cutting a job's packages into tasks.

use std::collections::HashMap;

use super::plan;
use crate::corpus::Package;
use crate::predict::Questions;
use crate::store::spec::JobSpec;
use crate::store::tasks::{AskTask, NewTask, ScoreTask, Task};

/// Packages in a task that needs no model: about two seconds of encoding, or one quick write.
const PACKAGES_TO_ENCODE: usize = 32;
const PACKAGES_TO_COPY: usize = 512;

/// Package by package, so that a job which stops early has whole packages to show. `heads` is by
/// predictor, for rankers.
pub fn tasks(
    spec: &JobSpec,
    packages: &[Package],
    heads: &HashMap<usize, Vec<i64>>,
) -> Vec<NewTask> {
    let JobSpec { predictors, reuse, .. } = spec;
    let questions: Vec<_> =
        predictors.iter().map(|p| p.model_setup().map(Questions::new)).collect();
    let mut repeats = HashMap::<i64, i64>::new();
    let mut tasks = Vec::new();
    for (first, package) in packages.iter().enumerate() {
        let texts = package.texts();
        for (index, predictor) in predictors.iter().enumerate() {
            let observed = plan::packages_observed(spec, predictor, packages.len());
            if first >= observed {
                continue;
            }
            let Some((setup, questions)) = predictor.model_setup().zip(questions[index].as_ref())
            else {
                tasks.extend(scoring(index, first, observed, heads.get(&index)));
                continue;
            };
            for group in setup.groups(texts.len()) {
                let variant = group.start as i16;
                let task = AskTask { predictor: index as i16, package: first as i32, variant };
                // A job asks anew for each package that has a text, and must not block itself.
                let question = reuse.then(|| {
                    let question = questions.about(&texts[group]);
                    let seen = repeats.entry(question).and_modify(|seen| *seen += 1).or_default();
                    question.wrapping_add(*seen)
                });
                tasks.push(NewTask { task: Task::Ask(task), question });
            }
        }
    }
    tasks
}

/// The batch that starts at this package, if one does.
pub fn scoring(
    predictor: usize,
    first: usize,
    packages: usize,
    heads: Option<&Vec<i64>>,
) -> Option<NewTask> {
    let size = if heads.is_some() { PACKAGES_TO_ENCODE } else { PACKAGES_TO_COPY };
    let end = packages.min(first + size);
    first.is_multiple_of(size).then(|| {
        let heads = heads.map(|heads| heads[first..end].to_vec());
        let packages = first as i32..end as i32;
        Task::Score(ScoreTask { predictor: predictor as i16, packages, heads }).into()
    })
}
