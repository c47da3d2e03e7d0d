//! The sections about how far the findings depend on the tests, the personas and the draws.

use super::blocks::Block;
use super::charts::{Along, Bars, Forest, Line, Plot, predictor_index};
use super::numbers::{count, decimal, interval, maybe, percent};
use super::terms::{self, ORDER, Terms};
use crate::service::jobs::Job;
use crate::validity::analysis::Analysis;
use crate::validity::analysis::robustness::Breakdown;
use crate::validity::analysis::sensitivity::SubsetKind;
use crate::validity::analysis::strength::Strength;
use crate::validity::bootstrap::Estimate;
use crate::validity::screen::Screen;

pub fn funnel(job: &Job, analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let Some(source) = job.spec.dataset.as_ref().filter(|_| !job.spec.rules.history) else {
        return Vec::new();
    };
    let eligible = if terms.has_impressions {
        format!("Eligible: two texts with {} impressions", count(source.min_impressions))
    } else {
        "Eligible: two texts with a result".to_owned()
    };
    vec![
        Block::text(
            "Most A/B tests end without a winner that is more than noise, and no predictor can foresee noise. Tests are screened on their real results alone.",
        ),
        Block::Bars(Bars::new(vec![
            ("In the dataset".to_owned(), source.packages),
            (eligible, analysis.funnel.eligible_packages),
            (format!("Reliable: {}", terms.condition(Screen::Reliable)), analysis.funnel.reliable),
            (format!("Strict: {}", terms.condition(Screen::Strict)), analysis.funnel.strict),
        ])),
    ]
}

pub fn strength(analysis: &Analysis) -> Vec<Block> {
    let Some(all @ [first, ..]) = analysis.rq2.as_deref() else {
        return Vec::new();
    };
    // Without impressions, nothing says how clear a result is.
    if first.with_top1.n == 0 {
        return Vec::new();
    }
    let steps = || (0..).map(f64::from);
    let labels = first.bins.iter().map(|bin| format!("{} to {}", bin.p_to, bin.p_from)).collect();
    let mut lines: Vec<Line> = all
        .iter()
        .map(|s| {
            (
                s.name.clone(),
                Some(predictor_index(analysis, &s.name)),
                steps().zip(s.bins.iter().map(|bin| bin.top1)).collect(),
            )
        })
        .collect();
    // Predictors that scored the same tests share one line for chance.
    let chances = |s: &Strength| s.bins.iter().map(|bin| bin.random_top1).collect::<Vec<_>>();
    for (index, s) in all.iter().enumerate() {
        if all[..index].iter().all(|earlier| chances(earlier) != chances(s)) {
            let name =
                if index == 0 { "chance".to_owned() } else { format!("chance for {}", s.name) };
            let points =
                chances(s).into_iter().map(|mean| Estimate { mean, ..Estimate::default() });
            lines.push((name, None, steps().zip(points).collect()));
        }
    }
    let rows = all.iter().map(|s| {
        [
            s.name.clone(),
            count(s.with_top1.n),
            interval(&s.with_top1, decimal),
            interval(&s.with_spearman_rho, decimal),
        ]
    });
    vec![
        Block::text(format!(
            "All eligible tests, grouped by p: the chance of so large a lead if the top two texts were equally good.{}",
            terms::only_free_predictors(analysis)
        )),
        Block::Plot(Plot::new(
            "Picks the winner",
            "p of the real winner over the runner-up; clearer to the right",
            Along::Steps(labels),
            percent,
            lines,
        )),
        Block::table(
            ["Correlation of 1 − p", "Tests", "with picking the winner", "with Spearman ρ"],
            rows,
        ),
    ]
}

pub fn pooling(analysis: &Analysis) -> Vec<Block> {
    let forests = |title: &str, rows: &[Breakdown]| -> Vec<Block> {
        let forest = |panel: &[Breakdown]| {
            let index = predictor_index(analysis, &panel[0].name);
            let rows = panel
                .iter()
                .map(|row| (row.by.clone(), index, row.metrics.kendall_tau_b, 0.0))
                .collect();
            Block::Forest(Forest::new(
                format!("{ORDER} of “{}” {title}", panel[0].name),
                decimal,
                rows,
            ))
        };
        rows.chunk_by(|a, b| a.name == b.name).map(forest).collect()
    };
    let mut blocks = forests("under each pooling rule", &analysis.rq3.pooling);
    blocks.extend(forests("for each persona alone", &analysis.rq3.personas));
    blocks
}

pub fn draws(analysis: &Analysis) -> Vec<Block> {
    let curves = &analysis.draws;
    let mut counts: Vec<usize> =
        curves.iter().flat_map(|curve| &curve.points).map(|point| point.draws).collect();
    counts.sort_unstable();
    counts.dedup();
    let lines = curves.iter().map(|curve| {
        let points = curve
            .points
            .iter()
            .map(|p| (counts.partition_point(|&n| n < p.draws) as f64, p.kendall_tau_b));
        (curve.name.clone(), Some(predictor_index(analysis, &curve.name)), points.collect())
    });
    let rows = curves.iter().map(|curve| {
        let stability = analysis
            .rq3
            .seed_stability
            .iter()
            .find(|s| s.name == curve.name)
            .map(|s| s.sd)
            .unwrap_or_default();
        let used = curve.points.last().map_or(0, |point| point.draws);
        [
            curve.name.clone(),
            format!("{used} {}", curve.unit),
            curve.enough.to_string(),
            maybe(stability.kendall_tau_b, decimal),
            maybe(stability.top1, percent),
        ]
    });
    let labels = Along::Steps(counts.iter().map(ToString::to_string).collect());
    let blocks = vec![
        Block::text(
            "A draw is one answer from a model. Fewer are enough when they lose at most 0.02 of τ-b, with 95% confidence. The seed SD is the spread over three disjoint thirds of the draws.",
        ),
        Block::Plot(Plot::new(
            ORDER,
            "Draws for each persona, or rotations",
            labels,
            decimal,
            lines.collect(),
        )),
        Block::table(["Predictor", "Used", "Enough", "Seed SD of τ-b", "Seed SD of top-1"], rows),
    ];
    if curves.is_empty() { Vec::new() } else { blocks }
}

pub fn sensitivity(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let main = &analysis.rq1.metrics;
    let subsets = analysis.sensitivity.iter().filter(|subset| match subset.subset {
        SubsetKind::All | SubsetKind::Reliable | SubsetKind::Strict => subset.metrics.packages > 0,
        // Leaving out what a dataset does not have would only repeat a row.
        SubsetKind::WithoutFaultyWindow | SubsetKind::WithoutImageConfounds => {
            (1..main.packages).contains(&subset.metrics.packages)
        }
    });
    let label = |subset| match subset {
        SubsetKind::All => "all eligible",
        SubsetKind::Reliable => "reliable",
        SubsetKind::Strict => "strict",
        SubsetKind::WithoutFaultyWindow => "without Upworthy’s faulty months",
        SubsetKind::WithoutImageConfounds => "with the same images",
    };
    let rows = subsets.flat_map(|subset| {
        subset.metrics.predictors.iter().enumerate().map(|(index, p)| {
            let once = |text: String| if index == 0 { text } else { String::new() };
            [
                once(label(subset.subset).to_owned()),
                p.name.clone(),
                count(p.metrics.top1.n),
                maybe(p.random_top1, percent),
                interval(&p.metrics.top1, percent),
                interval(&p.metrics.kendall_tau_b, decimal),
            ]
        })
    });
    let meanings = format!(
        "In the reliable ones, {}. In the strict ones, {}.",
        terms.condition(Screen::Reliable),
        terms.condition(Screen::Strict)
    );
    vec![
        Block::Text(meanings),
        Block::table(
            [terms.heading, "Predictor", "n", "Chance", "Picks the winner", "Order (τ-b)"],
            rows,
        ),
    ]
}

pub fn power(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let metrics = &analysis.rq1.metrics;
    let ceiling = analysis.noise_ceiling.as_ref().and_then(|ceiling| ceiling.under(metrics.screen));
    let ceiling = ceiling.and_then(|ceiling| ceiling.top1.zip(ceiling.kendall_tau_b)).map(|(top1, tau)| {
        format!(
            "The real results are noisy too: by simulation, even a predictor that knew each true {} would pick about {:.0}% of these winners, with τ-b {tau:.2}.",
            terms.outcome, 100.0 * top1
        )
    });
    // A predictor that ties everywhere has no spread to judge by.
    let varying = analysis.power.iter().filter(|row| row.power.smallest_detectable > 0.0);
    let rows = varying.map(|row| {
        let name = row
            .minus
            .as_ref()
            .map_or(row.name.clone(), |other| format!("{} minus {other}", row.name));
        [
            name,
            count(row.power.n),
            decimal(row.power.smallest_detectable),
            count(row.power.packages_needed),
        ]
    });
    let needed = format!("{} needed for {:.2}", terms.heading, metrics.threshold);
    let table =
        Block::table(["At power 0.8", terms.heading, "Smallest detectable τ-b", &needed], rows);
    ceiling
        .map(Block::Text)
        .into_iter()
        .chain((!analysis.power.is_empty()).then_some(table))
        .collect()
}
