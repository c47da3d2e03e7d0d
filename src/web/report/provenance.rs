//! Where a report's numbers come from.

use super::blocks::{Block, Section, count, usd};
use super::terms::Terms;
use crate::predict::{FrozenRanker, Method, Predictor};
use crate::service::jobs::Job;
use crate::validity::analysis::Analysis;
use crate::validity::study::{Profile, Resampling};

pub fn section(job: &Job, analysis: &Analysis, terms: &Terms) -> Section {
    let (spec, metrics) = (&job.spec, &analysis.rq1.metrics);
    let mut facts = vec![("Job".to_owned(), format!("{}, {}", job.id, job.status))];
    let mut add = |name: &str, value: String| facts.push((name.to_owned(), value));
    add(
        "Made",
        format!("{} UTC, by copycast {}", job.created_at.format("%Y-%m-%d %H:%M"), spec.copycast),
    );
    if let Some(source) = &spec.dataset {
        add("Dataset", format!("{}, SHA-256 {}", source.name, source.content_hash));
    }
    add(
        "Scored",
        format!(
            "{} {} under the screen “{}”, in the order of seed {}",
            count(spec.planned_packages),
            terms.packages,
            spec.rules.screen,
            spec.seed
        ),
    );
    add(
        "Intervals",
        format!(
            "percentile bootstrap over {}, {} resamples; panels pooled by {}",
            match spec.rules.resampling {
                Resampling::Stories if !spec.rules.history => "stories",
                Resampling::Stories | Resampling::Packages => terms.packages,
            },
            count(spec.rules.resamples),
            metrics.aggregation
        ),
    );
    add(
        "Model calls",
        format!(
            "{}, of which {} retries; {} at known prices",
            count(job.calls),
            count(job.retries),
            usd(job.cost_usd)
        ),
    );
    for (predictor, side) in spec.predictors.iter().zip(&analysis.rq3.predictors) {
        add(&format!("“{}”", predictor.name), describe(predictor, &side.profile));
    }
    let check = "To check these numbers, download the job’s bundle and run “copycast verify” on it. \
                 The method follows Maiorano (arXiv 2609.25010), whose “Kendall τ” is gamma here. \
                 The built-in ranker was trained on the Upworthy Research Archive (Matias, Munger, \
                 Aubin Le Quere and Ebersole, 2021; CC BY 4.0).";
    Section {
        title: "Provenance".to_owned(),
        blocks: vec![Block::Facts(facts), Block::text(check)],
    }
}

fn describe(predictor: &Predictor, profile: &Profile) -> String {
    match &predictor.method {
        Method::Ranker(FrozenRanker { ranker_id, ranker_hash, ranker_name, .. }) => {
            let which = match (ranker_id, ranker_name) {
                (Some(id), Some(name)) => format!("the ranker “{name}” ({id})"),
                (Some(id), None) => format!("ranker {id}"),
                (None, _) => "the built-in ranker".to_owned(),
            };
            format!(
                "{which}, using only heads that never saw the story that they score; SHA-256 {ranker_hash}"
            )
        }
        Method::Column { column } => format!("the uploaded column “{column}”"),
        Method::Length => "a control: the longer text wins".to_owned(),
        Method::Panel(setup) | Method::Baseline(setup) | Method::Listwise(setup) => {
            let versions: Vec<_> = profile.model_versions.iter().map(String::as_str).collect();
            let mut parts = vec![
                format!("{} (answered as {})", setup.model.id(), versions.join(", ")),
                format!("prompt {}", setup.prompt),
            ];
            parts.extend(
                setup.panel.as_ref().map(|panel| format!("panel {}@{}", panel.name, panel.version)),
            );
            parts.push(format!("{} draws", setup.draws));
            parts.extend(
                setup.model.temperature.then(|| format!("temperature {}", setup.temperature)),
            );
            parts.extend(setup.model.seed.then(|| format!("seeds from {}", setup.first_seed())));
            parts.push(format!("{} unusable replies", count(profile.unusable_replies)));
            parts.join(", ")
        }
    }
}
