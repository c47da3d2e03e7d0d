//! What a job would cost, and what a job or a training found, as text for people.

use super::{decimal, lines, notes, or_dash, percent, table, usd, with_interval};
use crate::ranker::{Assessment, JudgedOn};
use crate::service::estimate::Estimate as DryRun;
use crate::service::jobs::Job;
use crate::validity::bootstrap::Estimate;
use crate::validity::patterns::Patterns;
use crate::validity::summary::{FEWEST_STORIES, Finding, Metrics, Verdict};

pub fn dry_run(dry_run: &DryRun) -> String {
    let (tests, calls) = (dry_run.packages, dry_run.effort.calls);
    let mut said = vec![match dry_run.effort.cost_usd {
        _ if calls == 0 => format!("Scoring {tests} tests takes no model call, and costs nothing."),
        None => format!("Scoring {tests} tests takes {calls} model calls."),
        Some(cost) => format!(
            "Scoring {tests} tests takes {calls} model calls, and costs about {}. The cap is {}.",
            usd(cost),
            usd(dry_run.max_cost_usd)
        ),
    }];
    if !dry_run.within_caps {
        said.push(
            "That is over a cap, where the job will pause; see --max-cost-usd and --max-calls."
                .to_owned(),
        );
    }
    said.extend(notes(&dry_run.warnings));
    lines(said)
}

/// A predictor, or the gap between two.
struct Row {
    name: String,
    top1: Estimate,
    chance: Option<f64>,
    tau: Estimate,
    verdict: Verdict,
}

fn figure(estimate: Estimate, format: fn(f64) -> String) -> String {
    // From so few tests, an interval would look surer than it is.
    let interval = estimate.ci95.filter(|_| estimate.independent() >= FEWEST_STORIES);
    or_dash(estimate.mean, |mean| {
        interval.map_or_else(|| format(mean), |interval| with_interval(mean, interval, format))
    })
}

fn validity_table(rows: impl Iterator<Item = Row>, is_history: bool) -> String {
    let rows = rows.map(|row| {
        // A gap has no chance to be held against, and counts in either direction.
        let finding = row.chance.map(|_| Finding::of(row.verdict, &row.top1, &row.tau, row.chance));
        let verdict = match row.verdict {
            Verdict::Meaningful if finding == Some(Finding::OrdersOnly) => {
                "meaningful order; its pick may be chance"
            }
            Verdict::NotMeaningful if finding == Some(Finding::Reversed) => {
                "not meaningful; looks reversed"
            }
            Verdict::Meaningful => "meaningful",
            Verdict::NotMeaningful => "not meaningful",
            Verdict::TooFewPackages => "too few packages",
        };
        [
            row.name,
            row.top1.n.to_string(),
            figure(row.top1, percent),
            or_dash(row.chance, percent),
            figure(row.tau, decimal),
            verdict.to_owned(),
        ]
    });
    let unit = if is_history { "Groups of sends" } else { "Tests" };
    table(
        ["Predictor", unit, "Picks the winner (95%)", "Chance", "Kendall τ-b (95%)", "Verdict"],
        rows,
    )
}

pub fn metrics(metrics: &Metrics, job: &Job) -> String {
    let predictors = metrics.predictors.iter().map(|predictor| Row {
        name: predictor.name.clone(),
        top1: predictor.metrics.top1,
        chance: predictor.random_top1,
        tau: predictor.metrics.kendall_tau_b,
        verdict: predictor.verdict,
    });
    let gaps = metrics.gaps.iter().map(|gap| Row {
        name: format!("{} minus {}", gap.a, gap.b),
        top1: gap.metrics.top1,
        chance: None,
        tau: gap.metrics.kendall_tau_b,
        verdict: gap.verdict,
    });
    let odds = metrics.predictors.iter().filter_map(|predictor| {
        let check = predictor.calibration.as_ref()?;
        Some(format!(
            "The odds of {} were off by {} on average; log loss {}, against {} for even odds.",
            predictor.name,
            percent(check.error),
            decimal(check.log_loss),
            decimal(check.even_log_loss)
        ))
    });
    let mut said: Vec<_> = odds.collect();
    if job.calls > 0 {
        let cost = (job.cost_usd > 0.0).then(|| format!(", for {}", usd(job.cost_usd)));
        said.push(format!("The job made {} calls{}.", job.calls, cost.unwrap_or_default()));
    }
    said.extend(notes(&job.warnings));
    format!("{}\n\n{}", validity_table(predictors.chain(gaps), metrics.history), lines(said))
}

pub fn assessment(validity: &Assessment) -> String {
    let rankers = [("this ranker", Some(validity.ranker)), ("built-in ranker", validity.built_in)];
    let rows = rankers.into_iter().filter_map(|(name, held_out)| {
        held_out.map(|held_out| Row {
            name: name.to_owned(),
            top1: held_out.top1,
            chance: held_out.random_top1,
            tau: held_out.kendall_tau_b,
            verdict: held_out.verdict,
        })
    });
    let table = validity_table(rows, validity.judged_on == JudgedOn::LaterSends);
    format!("{table}\n\n{}", validity.summary)
}

pub fn patterns(found: &Patterns) -> String {
    let mut said = vec![format!("What works for these readers: {}", found.summary)];
    for pattern in &found.patterns {
        said.push(format!("- {}", pattern.summary));
        said.extend(pattern.examples.iter().map(|example| format!("    “{example}”")));
    }
    lines(said)
}
