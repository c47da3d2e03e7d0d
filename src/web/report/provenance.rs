//! Where a report's numbers come from.

use super::blocks::Block;
use super::numbers::{count, usd};
use super::terms::Terms;
use crate::predict::{FrozenRanker, Predictor, Scoring};
use crate::service::jobs::Job;
use crate::validity::analysis::Analysis;
use crate::validity::study::{ModelUsage, Resampling};

pub fn blocks(job: &Job, analysis: &Analysis, terms: &Terms) -> Vec<Block> {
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
            "{} {} under the screen “{}”, in the order of seed {}{}",
            count(spec.planned_packages),
            terms.packages,
            spec.rules.screen,
            spec.seed,
            if spec.rules.free_predictors_score_all {
                "; predictors that ask no model scored all eligible ones too"
            } else {
                ""
            }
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
        add(&format!("“{}”", predictor.name), describe(predictor, &side.profile.usage));
    }
    let check = "To check these numbers, download the job’s bundle and run “copycast verify” on it. \
                 The method follows Maiorano (arXiv 2609.25010), whose “Kendall τ” is gamma here. \
                 The built-in ranker was trained on the Upworthy Research Archive (Matias, Munger, \
                 Aubin Le Quere and Ebersole, 2021; CC BY 4.0).";
    vec![Block::Facts(facts), Block::text(check)]
}

fn describe(predictor: &Predictor, usage: &ModelUsage) -> String {
    let what = predictor.in_words();
    match predictor.method.scoring() {
        Scoring::Ranker(FrozenRanker { ranker_id, ranker_hash, .. }) => {
            let id = ranker_id.map(|id| format!(" ({id})")).unwrap_or_default();
            format!(
                "{what}{id}, using only heads that never saw the story that they score; SHA-256 {ranker_hash}"
            )
        }
        Scoring::Direct(_) => what,
        Scoring::Model(setup) => {
            let versions: Vec<_> = usage.model_versions.iter().map(String::as_str).collect();
            let mut parts = vec![
                what,
                format!("answered as {}", versions.join(", ")),
                format!("prompt {}", setup.prompt),
            ];
            parts.extend(
                setup.panel.as_ref().map(|panel| format!("panel {}@{}", panel.name, panel.version)),
            );
            parts.push(format!(
                "{} {}",
                setup.draws,
                if setup.draws == 1 { "draw" } else { "draws" }
            ));
            parts.extend(
                setup.model.temperature.then(|| format!("temperature {}", setup.temperature)),
            );
            parts.extend(setup.model.seed.then(|| format!("seeds from {}", setup.first_seed())));
            parts.push(format!("{} unusable replies", count(usage.unusable_replies)));
            parts.join(", ")
        }
    }
}
