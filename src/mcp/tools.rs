//! The tools. All but `rank` have the name of the API's operation that gives the same answer.

use std::sync::{Arc, LazyLock};
use std::time::Duration;

use super::arguments::{
    DatasetId, ExperimentArguments, ExperimentId, PAGE_SIZE, PageArguments, RankArguments,
};
use super::tool::{About, Effect, Tool};
use crate::invalid::Invalid;
use crate::service::datasets::Dataset;
use crate::service::experiments::ExperimentQuery;
use crate::service::experiments::document::Experiment;
use crate::service::page::Page;
use crate::service::rankers::Ranker;
use crate::service::rankings::document::Ranking;
use crate::service::{Error, Result, Service};
use crate::validity::patterns::Patterns;

pub static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    vec![
        Tool::new(RANK, rank),
        Tool::new(LIST_RANKERS, list_rankers),
        Tool::new(LIST_DATASETS, list_datasets),
        Tool::new(DATASET_PATTERNS, dataset_patterns),
        Tool::new(CREATE_EXPERIMENT, create_experiment),
        Tool::new(LIST_EXPERIMENTS, list_experiments),
        Tool::new(GET_EXPERIMENT, get_experiment),
    ]
});

const RANK: About = About {
    name: "rank",
    title: "Rank headlines",
    effect: Effect::Adds,
    description: "Rank 2 to 100 drafts of one headline, subject line or ad by the clicks that they \
        should get. Pass `ranker` if list_rankers has one for these readers. The variants come back \
        best first, each with its `index` in the request and its `win_probability`. `verdict` says \
        whether the first is a clear pick, `odds_basis` what the odds rest on, `warnings` what should \
        lower your trust, and `live_test` what a real test would take. Scores compare only within \
        one ranker. It is free, and the ranking is kept in the user's history.",
};

async fn rank(service: Arc<Service>, arguments: RankArguments) -> Result<Ranking> {
    // Only a model is waited for.
    let patience = Duration::ZERO;
    service.create_ranking(&arguments.into(), patience, None).await.map_err(in_arguments)
}

const LIST_RANKERS: About = About {
    name: "list_rankers",
    title: "List the user's rankers",
    effect: Effect::Reads,
    description: "List the rankers that were trained on the user's own results, newest first. One \
        whose `status` is `succeeded` can be used by its `name`. `validity` says how well it did on \
        texts that it never saw, and `dataset_id` is its audience. The built-in ranker is not \
        listed, and is always there.",
};

async fn list_rankers(service: Arc<Service>, page: PageArguments) -> Result<Page<Ranker>> {
    service.rankers(page.into()).await
}

const LIST_DATASETS: About = About {
    name: "list_datasets",
    title: "List the user's audiences",
    effect: Effect::Reads,
    description: "List the user's audiences, newest first. Each is a dataset of past A/B tests or \
        sends, with an `audit` of how much it holds. Pass its `id` to dataset_patterns.",
};

async fn list_datasets(service: Arc<Service>, page: PageArguments) -> Result<Page<Dataset>> {
    service.datasets(page.into()).await
}

const DATASET_PATTERNS: About = About {
    name: "dataset_patterns",
    title: "See what works for an audience",
    effect: Effect::Reads,
    description: "Find what works for one audience: the traits, words and phrases that went with \
        better or worse results in its past tests and sends, each with the size of its effect. Use \
        it before drafting. They are associations, so rank the drafts as well.",
};

async fn dataset_patterns(service: Arc<Service>, dataset: DatasetId) -> Result<Patterns> {
    service.patterns(dataset.dataset_id).await
}

const CREATE_EXPERIMENT: About = About {
    name: "create_experiment",
    title: "Start a live test",
    effect: Effect::Adds,
    description: "Start a live test of some texts, or of a ranking that was too close to call. The \
        answer gives each variant's `share` of the traffic. This shows nothing to readers: the \
        user's site or mailer serves the variants, and posts their counts to copycast's API. Each \
        call starts another test, so ask the user first.",
};

async fn create_experiment(
    service: Arc<Service>,
    arguments: ExperimentArguments,
) -> Result<Experiment> {
    service.create_experiment(&arguments.into(), None).await.map_err(in_arguments)
}

const LIST_EXPERIMENTS: About = About {
    name: "list_experiments",
    title: "List live tests",
    effect: Effect::Reads,
    description: "List live tests with their counts and decisions, newest first, 10 to a page by \
        default. Pass `test_id` to find one by its name, or `finished` for only those that have \
        ended or have not.",
};

async fn list_experiments(
    service: Arc<Service>,
    query: ExperimentQuery,
) -> Result<Page<Experiment>> {
    service.experiments(ExperimentQuery { limit: query.limit.or(Some(PAGE_SIZE)), ..query }).await
}

const GET_EXPERIMENT: About = About {
    name: "get_experiment",
    title: "Read a live test",
    effect: Effect::Reads,
    description: "Read a live test: its counts, its shares, and its `decision`, which `summary` puts \
        in words. While that is `continue` there is no winner, however high a `win_probability` is.",
};

async fn get_experiment(service: Arc<Service>, experiment: ExperimentId) -> Result<Experiment> {
    service.experiment(experiment.id).await
}

/// A tool takes the ranker's fields at the top, and the API inside `predictor`.
fn in_arguments(error: Error) -> Error {
    match error {
        Error::Invalid(invalid) => {
            let field = invalid.field.trim_start_matches("predictor.").to_owned();
            Invalid { field, ..invalid }.into()
        }
        other => other,
    }
}
