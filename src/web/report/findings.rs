//! The report's figures and tables, a section for each question.

use super::blocks::{Block, Section, count, decimal, interval, maybe, percent, points, usd};
use super::charts::{Along, Bars, Forest, Line, Plot};
use super::terms::Terms;
use crate::service::jobs::Job;
use crate::validity::analysis::Analysis;
use crate::validity::analysis::robustness::Breakdown;
use crate::validity::analysis::strength::Strength;
use crate::validity::bootstrap::Estimate;
use crate::validity::metrics::PerMetric;
use crate::validity::summary::{Validity, Verdict};

const DISPUTES_SHOWN: usize = 5;
const PAIRS_SHOWN: usize = 3;

pub fn sections(job: &Job, analysis: &Analysis, terms: &Terms) -> Vec<Section> {
    let choice = format!("Does the choice of {} matter?", terms.packages);
    let detectable = format!("What these {} can detect", terms.packages);
    [
        ("Each predictor against chance", against_chance(analysis, terms)),
        ("Predictors against each other", gaps(analysis, terms)),
        ("Do the odds hold?", odds(analysis, terms)),
        ("Which tests count", funnel(job, analysis)),
        ("Are clearer results easier to predict?", strength(analysis)),
        ("What following a predictor gains", gain(analysis, terms)),
        ("Does the pooling rule matter?", pooling(analysis)),
        ("Cost against validity", cost(analysis)),
        ("How many draws are enough?", draws(analysis)),
        (choice.as_str(), sensitivity(analysis, terms)),
        (detectable.as_str(), power(analysis, terms)),
        ("Where predictors disagree", disagreements(analysis, terms)),
    ]
    .map(|(title, blocks)| Section { title: title.to_owned(), blocks })
    .into()
}

fn index_of(analysis: &Analysis, name: &str) -> usize {
    analysis.rq1.metrics.predictors.iter().position(|p| p.name == name).unwrap_or(0)
}

fn verdict(verdict: Verdict, terms: &Terms) -> String {
    match verdict {
        Verdict::Meaningful => "meaningful",
        Verdict::NotMeaningful => "not meaningful",
        Verdict::TooFewPackages => return format!("too few {}", terms.packages),
    }
    .to_owned()
}

fn needs_all(analysis: &Analysis, name: &str) -> Vec<Block> {
    let missing = analysis.unavailable.iter().filter(|missing| missing.analysis == name);
    missing.map(|missing| Block::text(format!("Not available. {}", missing.message))).collect()
}

fn against_chance(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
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
            verdict(p.verdict, terms),
        ]
    });
    vec![
        Block::text(format!(
            "Bars are 95% intervals, and the dashed line is chance on the {} that each predictor scored. Kendall’s τ-b compares the whole \
             order, from −1 (reversed) to 1 (right). A predictor is meaningful if its τ-b is at \
             least {:.2} and the interval excludes 0.",
            terms.packages, metrics.threshold
        )),
        Block::Forest(Forest::new(
            "Picks the winner",
            percent,
            rows(|p| (p.metrics.top1, p.random_top1.unwrap_or(0.0))),
        )),
        Block::Forest(Forest::new(
            "Kendall’s τ-b",
            decimal,
            rows(|p| (p.metrics.kendall_tau_b, 0.0)),
        )),
        Block::table(
            [
                "Predictor",
                terms.heading,
                "Picks the worst",
                "Lift captured",
                "Spearman ρ",
                "Gamma",
                "Ties at the top",
                "Verdict",
            ],
            details,
        ),
    ]
}

fn gaps(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let gaps = &analysis.rq1.metrics.gaps;
    let rows = gaps.iter().map(|gap| {
        let PerMetric { top1, kendall_tau_b, .. } = &gap.metrics;
        [
            format!("{} minus {}", gap.a, gap.b),
            count(top1.n),
            interval(top1, points),
            interval(kendall_tau_b, decimal),
            verdict(gap.verdict, terms),
        ]
    });
    let blocks = vec![
        Block::text(format!(
            "Each gap is paired: it uses only the {} that both predictors scored.",
            terms.packages
        )),
        Block::table(["Gap", terms.heading, "Picks the winner, in points", "τ-b", "Verdict"], rows),
    ];
    if gaps.is_empty() { Vec::new() } else { blocks }
}

fn odds(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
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

fn funnel(job: &Job, analysis: &Analysis) -> Vec<Block> {
    let Some(source) = job.spec.dataset.as_ref().filter(|_| !job.spec.rules.history) else {
        return Vec::new();
    };
    vec![
        Block::text(
            "Most A/B tests end without a winner that is more than noise, and no predictor can foresee noise. Tests are screened on their real results alone.",
        ),
        Block::Bars(Bars::new(vec![
            ("In the dataset".to_owned(), source.packages),
            (
                format!(
                    "Eligible: two variants with {} impressions",
                    count(source.min_impressions)
                ),
                analysis.funnel.eligible_packages,
            ),
            ("Reliable: the winner beats the runner-up".to_owned(), analysis.funnel.reliable),
            ("Strict: the winner beats every other".to_owned(), analysis.funnel.strict),
        ])),
    ]
}

fn strength(analysis: &Analysis) -> Vec<Block> {
    let Some(all @ [first, ..]) = analysis.rq2.as_deref() else {
        return needs_all(analysis, "rq2");
    };
    let steps = || (0..).map(f64::from);
    let labels = first.bins.iter().map(|bin| format!("{} to {}", bin.p_to, bin.p_from)).collect();
    let mut lines: Vec<Line> = all
        .iter()
        .enumerate()
        .map(|(i, s)| {
            (s.name.clone(), Some(i), steps().zip(s.bins.iter().map(|bin| bin.top1)).collect())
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

fn gain(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let Some(gains) = &analysis.ctr_gain else { return needs_all(analysis, "ctr_gain") };
    let rows = gains
        .iter()
        .enumerate()
        .map(|(i, gain)| (gain.name.clone(), i, gain.relative, 0.0))
        .collect();
    vec![
        Block::text(
            "This uses all eligible tests, since before a test nobody knows whether it will have a clear winner.",
        ),
        Block::Forest(Forest::new(
            format!("Gain in {} over a random pick", terms.outcome),
            percent,
            rows,
        )),
    ]
}

fn pooling(analysis: &Analysis) -> Vec<Block> {
    let forests = |title: &str, rows: &[Breakdown]| -> Vec<Block> {
        let forest = |panel: &[Breakdown]| {
            let index = index_of(analysis, &panel[0].name);
            let rows = panel
                .iter()
                .map(|row| (row.by.clone(), index, row.metrics.kendall_tau_b, 0.0))
                .collect();
            Block::Forest(Forest::new(format!("τ-b of “{}” {title}", panel[0].name), decimal, rows))
        };
        rows.chunk_by(|a, b| a.name == b.name).map(forest).collect()
    };
    let mut blocks = forests("under each pooling rule", &analysis.rq3.pooling);
    blocks.extend(forests("for each persona alone", &analysis.rq3.personas));
    blocks
}

fn cost(analysis: &Analysis) -> Vec<Block> {
    let sides = &analysis.rq3.predictors;
    if sides.iter().all(|side| side.profile.model.is_none()) {
        return vec![Block::text("No predictor in this job calls a model, so it cost nothing.")];
    }
    let priced = sides.iter().enumerate().filter_map(|(i, s)| {
        Some((s.name.clone(), Some(i), vec![(s.profile.cost_usd?, s.kendall_tau_b)]))
    });
    let rows = sides.iter().map(|side| {
        let profile = &side.profile;
        [
            side.name.clone(),
            profile
                .model
                .iter()
                .chain(&profile.prompt)
                .cloned()
                .reduce(|a, b| format!("{a}, {b}"))
                .unwrap_or("–".to_owned()),
            count(profile.replies),
            count(profile.reused),
            profile.cost_usd.map_or("unknown".to_owned(), usd),
            maybe(profile.mean_latency_ms, |ms| format!("{ms:.0} ms")),
            maybe(side.kendall_tau_b.mean, decimal),
        ]
    });
    let plot = Plot::new(
        "Kendall’s τ-b",
        "Cost in this job; reused answers are free",
        Along::Scale(usd),
        decimal,
        priced.collect(),
    );
    let mut blocks = vec![Block::table(
        ["Predictor", "Model and prompt", "Paid replies", "Reused", "Cost", "Latency", "τ-b"],
        rows,
    )];
    if sides.iter().any(|side| side.profile.cost_usd > Some(0.0)) {
        blocks.insert(0, Block::Plot(plot));
    }
    blocks
}

fn draws(analysis: &Analysis) -> Vec<Block> {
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
        (curve.name.clone(), Some(index_of(analysis, &curve.name)), points.collect())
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
            "Fewer draws are enough when they lose at most 0.02 of τ-b, with 95% confidence. Seed stability is the SD over three disjoint thirds of the draws.",
        ),
        Block::Plot(Plot::new(
            "Kendall’s τ-b",
            "Draws for each persona, or rotations",
            labels,
            decimal,
            lines.collect(),
        )),
        Block::table(["Predictor", "Used", "Enough", "Seed SD of τ-b", "Seed SD of top-1"], rows),
    ];
    if curves.is_empty() { Vec::new() } else { blocks }
}

fn sensitivity(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let main = &analysis.rq1.metrics;
    // Leaving out what a dataset does not have would only repeat a row.
    let subsets = analysis
        .sensitivity
        .iter()
        .filter(|s| !s.subset.starts_with("without") || s.metrics.packages != main.packages);
    let rows = subsets.flat_map(|subset| {
        subset.metrics.predictors.iter().enumerate().map(|(index, p)| {
            let once = |text: String| if index == 0 { text } else { String::new() };
            [
                once(subset.subset.replace('_', " ")),
                p.name.clone(),
                count(p.metrics.top1.n),
                maybe(p.random_top1, percent),
                interval(&p.metrics.top1, percent),
                interval(&p.metrics.kendall_tau_b, decimal),
            ]
        })
    });
    vec![Block::table([terms.heading, "Predictor", "n", "Chance", "Picks the winner", "τ-b"], rows)]
}

fn power(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let metrics = &analysis.rq1.metrics;
    let ceiling = analysis.noise_ceiling.as_ref().and_then(|ceiling| ceiling.under(metrics.screen));
    let ceiling = ceiling.and_then(|ceiling| ceiling.top1.zip(ceiling.kendall_tau_b)).map(|(top1, tau)| {
        format!(
            "The real results are noisy too: by simulation, even a predictor that knew each true {} would pick about {:.0}% of these winners, with τ-b {tau:.2}.",
            terms.outcome, 100.0 * top1
        )
    });
    let rows = analysis.power.iter().map(|row| {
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

fn disagreements(analysis: &Analysis, terms: &Terms) -> Vec<Block> {
    let pairs =
        analysis.rq1.disagreements.iter().filter(|pair| pair.different_picks > 0).take(PAIRS_SHOWN);
    let blocks = pairs.flat_map(|pair| {
        let (a, b) = (pair.a.clone(), pair.b.clone());
        let text = format!(
            "“{a}” and “{b}” pick differently in {} of {} {}. “{a}” is the one that is right in {}, and “{b}” in {}. These have the clearest real results:",
            count(pair.different_picks), count(pair.n), terms.packages, count(pair.a_right), count(pair.b_right)
        );
        let packages = pair.packages.iter().take(DISPUTES_SHOWN).cloned().collect();
        [Block::Text(text), Block::Disputes { a, b, packages }]
    });
    blocks.collect()
}
