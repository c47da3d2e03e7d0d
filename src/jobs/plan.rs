//! From a request to a frozen job with its tasks.

use std::collections::HashMap;
use std::sync::Arc;

use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::SeedableRng;
use uuid::Uuid;

use super::{budget, split};
use crate::corpus::{Package, content_hash, story};
use crate::invalid::{Invalid, InvalidKind, excerpt};
use crate::limits;
use crate::predict::{Method, Predictor, Scoring};
use crate::providers::Nanos;
use crate::ranker::Ranker;
use crate::store::jobs::{Caps, NewJob};
use crate::store::spec::{JobKind, JobSpec, Source};
use crate::store::tasks::{Task, TrainTask};
use crate::validity::audit::Funnel;
use crate::validity::bootstrap::DEFAULT_RESAMPLES;
use crate::validity::screen::{Evidence, Screen};
use crate::validity::study::{Resampling, Rules};
use crate::validity::summary::DEFAULT_THRESHOLD;

pub const DEFAULT_SEED: u64 = 42;
const DEFAULT_MAX_COST: Nanos = 5_000_000_000;

pub const DEFAULT_RULES: Rules = Rules {
    screen: Screen::Reliable,
    threshold: DEFAULT_THRESHOLD,
    resamples: DEFAULT_RESAMPLES,
    resampling: Resampling::Stories,
    history: false,
    free_predictors_score_all: false,
};

/// A predictor, with its ranker if it is one.
pub type Chosen = (Predictor, Option<Arc<Ranker>>);

pub struct Design {
    pub predictors: Vec<Chosen>,
    pub rules: Rules,
    pub seed: u64,
    pub sample: Option<usize>,
    pub reuse: bool,
    pub caps: Caps,
}

pub fn evaluation(
    mut design: Design,
    source: Source,
    dataset: &[Package],
) -> Result<NewJob, Invalid> {
    // Stories are traced through the whole dataset, since small tests link large ones.
    let traced: Option<Vec<u64>> = dataset.iter().map(|package| package.story).collect();
    let stories = traced.unwrap_or_else(|| story::of_packages(dataset));
    let eligible = |(index, package): (usize, &Package)| {
        let story = Some(stories[index]);
        Some((index, Package { story, ..package.eligible(source.min_impressions)? }))
    };
    let mut order: Vec<_> = dataset.iter().enumerate().filter_map(eligible).collect();
    order.shuffle(&mut ChaCha8Rng::seed_from_u64(design.seed));
    let (mut order, rest): (Vec<_>, Vec<_>) = order
        .into_iter()
        .partition(|(_, p)| Evidence::of(&p.outcomes()).passes(design.rules.screen));
    let planned = order.len().min(design.sample.unwrap_or(usize::MAX));
    if planned == 0 {
        return Err(nothing_to_score(dataset, source.min_impressions));
    }
    let series = design.predictors.len() * (design.predictors.len() + 1) / 2;
    let most = limits::BOOTSTRAP_WORK / (planned * series) as u64;
    if design.rules.resamples as u64 > most {
        let message = format!("the limit for {planned} packages and these predictors is {most}");
        return Err(Invalid::new("resamples", message));
    }
    // A pilot on a sample stays small, and nothing is computed from the rest of a history.
    design.rules.free_predictors_score_all = planned == order.len()
        && !rest.is_empty()
        && !design.rules.history
        && design.predictors.iter().any(|(predictor, _)| predictor.model_setup().is_none());
    order.extend(rest);
    let (origins, packages): (Vec<usize>, Vec<Package>) = order.into_iter().unzip();

    let mut heads = HashMap::new();
    for (index, (predictor, ranker)) in design.predictors.iter().enumerate() {
        check_column(predictor, dataset).map_err(|e| e.within(&format!("predictors[{index}]")))?;
        if let Some(ranker) = ranker {
            let unseen = ranker.unseen_heads(dataset);
            heads.insert(index, origins.iter().map(|&origin| unseen[origin].bits()).collect());
        }
    }
    freeze(JobKind::Evaluation, design, Some(source), packages, planned, &heads)
}

/// A job that has a model score the texts of one ranking.
pub fn ranking(
    predictor: Predictor,
    package: Package,
    reuse: bool,
    caps: Caps,
) -> Result<NewJob, Invalid> {
    let predictors = vec![(predictor, None)];
    let design =
        Design { predictors, rules: DEFAULT_RULES, seed: DEFAULT_SEED, sample: None, reuse, caps };
    freeze(JobKind::Ranking, design, None, vec![package], 1, &HashMap::new())
}

/// A job of one task. Its progress counts variants.
pub fn training(source: Source, packages: Vec<Package>) -> Result<NewJob, Invalid> {
    let caps = Caps { cost: Some(0), calls: None };
    let design = Design {
        predictors: Vec::new(),
        rules: DEFAULT_RULES,
        seed: DEFAULT_SEED,
        sample: None,
        reuse: false,
        caps,
    };
    let count = packages.len();
    let mut job =
        freeze(JobKind::Training, design, Some(source), packages, count, &HashMap::new())?;
    job.total = job.packages.iter().map(|package| package.variants.len() as u64).sum();
    job.tasks.push(Task::Train(TrainTask { packages: 0..count as i32 }).into());
    Ok(job)
}

fn freeze(
    kind: JobKind,
    design: Design,
    dataset: Option<Source>,
    packages: Vec<Package>,
    planned: usize,
    heads: &HashMap<usize, Vec<i64>>,
) -> Result<NewJob, Invalid> {
    let spec = JobSpec {
        dataset,
        predictors: design.predictors.into_iter().map(|chosen| chosen.0).collect(),
        rules: design.rules,
        seed: design.seed,
        planned_packages: planned,
        packages_hash: content_hash(&packages),
        reuse: design.reuse,
        copycast: env!("CARGO_PKG_VERSION").to_owned(),
    };
    let observations = |predictor: &Predictor| -> u64 {
        let observed = &packages[..packages_observed(&spec, predictor, packages.len())];
        observed.iter().map(|package| predictor.observations(package.variants.len())).sum()
    };
    let total = spec.predictors.iter().map(observations).sum();
    if total > limits::OBSERVATIONS_PER_JOB {
        let limit = limits::OBSERVATIONS_PER_JOB;
        let message = format!(
            "would make {total} observations, over the limit of {limit} for a job; use fewer \
             draws or a sample"
        );
        return Err(Invalid::new("predictors", message));
    }
    budget::check_bounded(&spec.predictors, &packages[..planned], design.caps)?;
    Ok(NewJob {
        name: None,
        id: Uuid::now_v7(),
        kind,
        caps: Caps { cost: design.caps.cost.or(Some(DEFAULT_MAX_COST)), ..design.caps },
        total,
        tasks: split::tasks(&spec, &packages, heads),
        spec,
        packages,
    })
}

/// Of how many packages a predictor makes observations, counting from the first of `all`.
pub fn packages_observed(spec: &JobSpec, predictor: &Predictor, all: usize) -> usize {
    match predictor.method.scoring() {
        Scoring::Ranker(_) if spec.rules.free_predictors_score_all => all,
        // A direct score of the other packages is read off them when it is needed.
        Scoring::Ranker(_) | Scoring::Direct(_) | Scoring::Model(_) => spec.planned_packages,
    }
}

fn check_column(predictor: &Predictor, dataset: &[Package]) -> Result<(), Invalid> {
    let Method::Column { column, .. } = &predictor.method else { return Ok(()) };
    let columns = || dataset.iter().flat_map(|p| &p.variants).flat_map(|v| v.columns.keys());
    if columns().any(|name| name == column) {
        return Ok(());
    }
    let known: std::collections::BTreeSet<_> = columns().collect();
    let message = format!(
        "the dataset has no column {} in which every cell is a number or blank; it has {known:?}",
        excerpt(column)
    );
    Err(Invalid::new("column", message))
}

fn nothing_to_score(dataset: &[Package], min_impressions: u64) -> Invalid {
    match Funnel::of(dataset, min_impressions).eligible_packages {
        0 => Invalid::new(
            "dataset_id",
            format!(
                "no package has two variants with {min_impressions} impressions or more; add \
                 outcomes, or upload it with a lower minimum of impressions"
            ),
        )
        .of_kind(InvalidKind::NoEligibleTests),
        eligible => Invalid::new(
            "screen",
            format!("none of the {eligible} eligible packages passes it; use the screen \"all\""),
        ),
    }
}
