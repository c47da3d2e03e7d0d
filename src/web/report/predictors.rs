//! The sections about how good each predictor is.

use super::blocks::Block;
use super::charts::{Along, Forest, Plot, predictor_index};
use super::numbers::{change, count, decimal, interval, maybe, percent, points, usd};
use super::terms::{self, ORDER, Terms};
use crate::validity::analysis::Analysis;
use crate::validity::analysis::blend::BlendFinding;
use crate::validity::bootstrap::Estimate;
use crate::validity::metrics::PerMetric;
use crate::validity::summary::{Validity, Verdict};

const DISPUTES_SHOWN: usize = 5;
const PAIRS_SHOWN: usize = 3;

pub fn against_chance(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let metrics = &analysis.rq1.metrics;
    let rows = |of: fn(&Validity) -> (Estimate, f64)| {
        let predictors = metrics.predictors.iter().enumerate();
        predictors.map(|(i, p)| (p.name.clone(), i, of(p).0, of(p).1)).collect()
    };
    let details = metrics.predictors.iter().zip(&analysis.rq1.behaviour).map(|(p, behaviour)| {
        let PerMetric { top1, bottom1, lift, spearman_rho, gamma, .. } = p.metrics;
        [
            p.name.clone(),
            count(top1.n),
            maybe(bottom1.mean, percent),
            maybe(lift.mean, decimal),
            maybe(spearman_rho.mean, decimal),
            format!("{} (n\u{a0}{})", maybe(gamma.mean, decimal), count(gamma.n)),
            count(behaviour.tied_at_top),
            p.finding.in_words().to_owned(),
        ]
    });
    vec![
        Block::text(format!(
            "Bars are 95% intervals, and the dashed line is chance on the {} that each predictor scored. \
             An order counts as meaningful if its τ-b is at least {:.2} and the interval excludes 0.",
            terms.packages, metrics.threshold
        )),
        Block::Forest(Forest::new(
            "Picks the winner",
            percent,
            rows(|p| (p.metrics.top1, p.random_top1.unwrap_or(0.0))),
        )),
        Block::Forest(Forest::new(ORDER, decimal, rows(|p| (p.metrics.kendall_tau_b, 0.0)))),
        Block::table(
            [
                "Predictor",
                terms.heading,
                "Picks the worst",
                "Lift captured",
                "Spearman ρ",
                "Gamma",
                "Ties at the top",
                "Finding",
            ],
            details,
        ),
    ]
}

pub fn gaps(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let gaps = &analysis.rq1.metrics.gaps;
    let rows = gaps.iter().map(|gap| {
        let PerMetric { top1, kendall_tau_b, .. } = &gap.metrics;
        [
            format!("{} minus {}", gap.a, gap.b),
            count(top1.n),
            interval(top1, points),
            interval(kendall_tau_b, decimal),
            match gap.verdict {
                Verdict::Meaningful => "meaningful",
                Verdict::NotMeaningful => "not meaningful",
                Verdict::TooFewPackages => "too few to tell",
            }
            .to_owned(),
        ]
    });
    let blocks = vec![
        Block::text(format!(
            "Each gap is paired: it uses only the {} that both predictors scored.",
            terms.packages
        )),
        Block::table(
            ["Gap", terms.heading, "Picks the winner, in points", "Order (τ-b)", "Verdict"],
            rows,
        ),
    ];
    if gaps.is_empty() { Vec::new() } else { blocks }
}

pub fn blends(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let Some(first) = analysis.blends.first() else { return Vec::new() };
    let rows = analysis.blends.iter().map(|blend| {
        let finding = match blend.finding {
            BlendFinding::Adds => "adds",
            BlendFinding::NotShown => "not shown to add",
            BlendFinding::TooFewPackages => "too few to tell",
        };
        [
            blend.name.clone(),
            count(blend.gain.top1.n),
            format!("{:.0}%", 100.0 * blend.weight),
            interval(&blend.gain.top1, points),
            interval(&blend.gain.kendall_tau_b, decimal),
            finding.to_owned(),
        ]
    });
    vec![
        Block::text(format!(
            "Each predictor is blended with “{}”, and the blend is compared with that ranker alone. \
             The blend’s weight is always fitted on other stories than the one it is scored on.",
            first.ranker
        )),
        Block::table(
            [
                "Blended with",
                terms.heading,
                "Its weight",
                "Gain in picking the winner, in points",
                "Gain in order (τ-b)",
                "Finding",
            ],
            rows,
        ),
    ]
}

pub fn odds(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let predictors = analysis.rq1.metrics.predictors.iter();
    let rows: Vec<_> = predictors
        .filter_map(|p| {
            let check = p.calibration.as_ref()?;
            let (loss, even) = (decimal(check.log_loss), decimal(check.even_log_loss));
            Some([p.name.clone(), count(check.n), percent(check.error), loss, even])
        })
        .collect();
    if rows.is_empty() {
        return Vec::new();
    }
    vec![
        Block::text(
            "The error is the mean gap between the odds that a ranker gave and how often such variants won. A log loss below that of even odds means that its odds were worth having.",
        ),
        Block::table(["Predictor", terms.heading, "Error", "Log loss", "With even odds"], rows),
    ]
}

pub fn gain(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let Some(gains) = &analysis.ctr_gain else { return Vec::new() };
    let rows = gains
        .iter()
        .map(|gain| (gain.name.clone(), predictor_index(analysis, &gain.name), gain.relative, 0.0))
        .collect();
    vec![
        Block::text(format!(
            "This uses all eligible tests, since before a test nobody knows whether it will have a clear winner.{}",
            terms::only_free_predictors(analysis)
        )),
        Block::Forest(Forest::new(
            format!("Gain in {} over a random pick", terms.outcome),
            change,
            rows,
        )),
    ]
}

pub fn cost(analysis: &Analysis) -> Vec<Block> {
    let sides = &analysis.rq3.predictors;
    if sides.iter().all(|side| side.profile.model.is_none()) {
        return Vec::new();
    }
    let priced = sides.iter().enumerate().filter_map(|(i, s)| {
        Some((s.name.clone(), Some(i), vec![(s.profile.usage.cost_usd?, s.kendall_tau_b)]))
    });
    let rows = sides.iter().map(|side| {
        let (profile, usage) = (&side.profile, &side.profile.usage);
        [
            side.name.clone(),
            profile
                .model
                .iter()
                .chain(&profile.prompt)
                .cloned()
                .reduce(|a, b| format!("{a}, {b}"))
                .unwrap_or("–".to_owned()),
            count(usage.replies),
            count(usage.reused),
            usage.cost_usd.map_or("unknown".to_owned(), usd),
            maybe(usage.mean_latency_ms, |ms| format!("{ms:.0} ms")),
            maybe(side.kendall_tau_b.mean, decimal),
        ]
    });
    let plot = Plot::new(
        ORDER,
        "Cost in this job; reused answers are free",
        Along::Scale(usd),
        decimal,
        priced.collect(),
    );
    let mut blocks = vec![Block::table(
        [
            "Predictor",
            "Model and prompt",
            "Paid replies",
            "Reused",
            "Cost",
            "Latency",
            "Order (τ-b)",
        ],
        rows,
    )];
    if sides.iter().any(|side| side.profile.usage.cost_usd > Some(0.0)) {
        blocks.insert(0, Block::Plot(plot));
    }
    blocks
}

pub fn disagreements(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let pairs =
        analysis.rq1.disagreements.iter().filter(|pair| pair.different_picks > 0).take(PAIRS_SHOWN);
    let blocks = pairs.flat_map(|pair| {
        let (a, b) = (pair.a.clone(), pair.b.clone());
        let text = format!(
            "“{a}” and “{b}” pick differently in {} of {} {}. “{a}” does better in {}, and “{b}” in {}; a tie counts as picking each tied text. These have the clearest real results:",
            count(pair.different_picks), count(pair.n), terms.packages, count(pair.a_right), count(pair.b_right)
        );
        let packages = pair.packages.iter().take(DISPUTES_SHOWN).cloned().collect();
        [Block::Text(text), Block::Disputes { a, b, packages }]
    });
    blocks.collect()
}
