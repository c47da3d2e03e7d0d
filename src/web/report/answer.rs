//! The report's opening: what was found, in plain words.

use super::blocks::{count, interval, maybe, percent};
use super::terms::Terms;
use crate::service::jobs::Job;
use crate::validity::analysis::Analysis;
use crate::validity::screen::Screen;
use crate::validity::summary::{FEWEST_STORIES, Gap, Validity, Verdict};

pub struct Answer {
    pub headline: String,
    pub sentences: Vec<String>,
    pub cautions: Vec<String>,
}

impl Answer {
    pub fn of(job: &Job, analysis: &Analysis, terms: &Terms) -> Self {
        let Terms { packages, outcome, .. } = terms;
        let metrics = &analysis.rq1.metrics;
        let mut ranked: Vec<&Validity> = metrics.predictors.iter().collect();
        let merit = |p: &Validity| p.metrics.kendall_tau_b.mean.unwrap_or(-2.0);
        ranked.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        let best = ranked.iter().find(|predictor| predictor.verdict == Verdict::Meaningful);
        let chance = maybe(metrics.random_top1, percent);
        let headline = match best {
            Some(best) => format!(
                "“{}” picks {} {} of the time; chance is {}.",
                best.name,
                if metrics.history { "the best of a few neighbouring sends" } else { "the winner" },
                maybe(best.metrics.top1.mean, percent),
                maybe(best.random_top1, percent)
            ),
            None if ranked.iter().all(|predictor| predictor.verdict == Verdict::TooFewPackages) => {
                format!("There are too few {packages} to tell whether any predictor works.")
            }
            None => format!("No predictor was shown to rank these {packages} meaningfully."),
        };

        let tests = match metrics.screen {
            _ if metrics.history => "groups of neighbouring sends",
            Screen::All => "A/B tests, with or without a clear winner",
            Screen::Reliable => "A/B tests with a reliable winner",
            Screen::Strict => "A/B tests whose winner beat every other variant",
        };
        let mut sentences = vec![format!(
            "This rests on {} {tests}, where a random pick finds the winner {chance} of the time.",
            count(metrics.packages)
        )];
        sentences.extend(ranked.iter().map(|predictor| about(predictor, packages)));
        if let [first, second, ..] = ranked[..] {
            let between = |gap: &&Gap| {
                [&gap.a, &gap.b].iter().all(|name| [&first.name, &second.name].contains(name))
            };
            sentences
                .extend(metrics.gaps.iter().find(between).and_then(|gap| compare(gap, packages)));
        }
        let gains = analysis.ctr_gain.iter().flatten();
        sentences.extend(gains.filter(|gain| best.is_some_and(|best| best.name == gain.name)).map(|gain| {
            let change = interval(&gain.relative, percent);
            format!("Over all eligible tests, following “{}” instead of choosing at random changes the {outcome} by {change}.", gain.name)
        }));

        let mut cautions = job.warnings.clone();
        if metrics.partial {
            cautions.insert(0, format!("Partial: the job is {}, so these figures come from a random sample of its {packages}.", job.status));
        }
        Self { headline, sentences, cautions }
    }
}

fn about(predictor: &Validity, packages: &str) -> String {
    let (name, top1) = (&predictor.name, &predictor.metrics.top1);
    let picks = interval(top1, percent);
    let finding = match predictor.verdict {
        Verdict::TooFewPackages => {
            format!(
                "“{name}” scored {} {packages} of {} separate stories, and a verdict takes {FEWEST_STORIES} stories.",
                top1.n,
                top1.independent()
            )
        }
        Verdict::Meaningful => {
            format!("“{name}” works here: it picks the winner in {picks} of cases.")
        }
        Verdict::NotMeaningful if predictor.metrics.kendall_tau_b.above_zero() => {
            format!(
                "“{name}” beats chance by too little to matter: it picks the winner in {picks} of cases."
            )
        }
        Verdict::NotMeaningful => format!(
            "“{name}” was not shown to rank better than chance: it picks the winner in {picks} of cases."
        ),
    };
    match predictor.left_out {
        0 => finding,
        left_out => format!(
            "{finding} It left out {}; on the rest, chance is {}.",
            count(left_out),
            maybe(predictor.random_top1, percent)
        ),
    }
}

fn compare(gap: &Gap, packages: &str) -> Option<String> {
    let tau = &gap.metrics.kendall_tau_b;
    let (better, worse) = if tau.mean? >= 0.0 { (&gap.a, &gap.b) } else { (&gap.b, &gap.a) };
    Some(match gap.verdict {
        Verdict::TooFewPackages => return None,
        Verdict::Meaningful => format!("“{better}” is clearly better than “{worse}”."),
        Verdict::NotMeaningful if tau.above_zero() || tau.below_zero() => {
            format!("“{better}” is a little better than “{worse}”.")
        }
        Verdict::NotMeaningful => {
            format!("These {packages} cannot tell “{better}” from “{worse}”.")
        }
    })
}
