//! An assessment in plain words.

use super::assess::{Assessment, HeldOut, JudgedOn, MoreData};
use crate::validity::summary::{FEWEST_STORIES, Verdict};

/// A gain in τ-b below this is not worth collecting more results for.
const SLIGHT_GAIN: f64 = 0.03;

/// `judged_texts` is the number of texts in the packages that it was judged on.
pub fn of(assessment: &Assessment, judged_texts: usize) -> String {
    let Assessment { ranker, built_in, judged_on, .. } = assessment;
    if ranker.verdict == Verdict::TooFewPackages {
        let shortfall = match judged_on {
            JudgedOn::Tests => format!(
                "Its {} tests form {} separate stories, and it takes {FEWEST_STORIES} to judge a ranker.",
                ranker.top1.n,
                ranker.top1.independent()
            ),
            JudgedOn::LaterSends => {
                "It takes about 150 sends with different texts to judge a ranker.".to_owned()
            }
        };
        return format!(
            "{shortfall} So nothing can be said of what it has learned, and its odds stay cautious."
        );
    }
    let results = match judged_on {
        JudgedOn::Tests => "tests",
        JudgedOn::LaterSends => "sends",
    };
    let finding = match built_in {
        Some(_) if assessment.learned => {
            "It has learned something about your readers that the built-in ranker lacks.".to_owned()
        }
        None if assessment.learned => "It has learned to beat chance.".to_owned(),
        _ if ranker.kendall_tau_b.above_zero() => {
            format!(
                "It beats chance, but has learned nothing beyond the built-in ranker that these {results} can show."
            )
        }
        _ => format!(
            "It has learned nothing that these {results} can show: it does no better than chance."
        ),
    };
    let more_data = assessment.more_data.as_ref().map_or("", |more| about_more_data(more, ranker));
    let pick_may_be_chance = *judged_on == JudgedOn::Tests
        && ranker.kendall_tau_b.above_zero()
        && ranker.random_top1.is_some_and(|chance| !ranker.top1.above(chance));
    let doubt = if pick_may_be_chance {
        " That holds for the whole order: its first pick is not yet clearly better than a random one."
    } else {
        ""
    };
    format!("{finding}{doubt} {} {more_data}", figures(assessment, judged_texts))
}

fn figures(assessment: &Assessment, judged_texts: usize) -> String {
    let percent = |share: Option<f64>| format!("{:.0}%", 100.0 * share.unwrap_or(0.0));
    let both = |share: fn(&HeldOut) -> Option<f64>| {
        let built_in = assessment
            .built_in
            .map(|found| format!(", the built-in ranker {}", percent(share(&found))));
        (percent(share(&assessment.ranker)), built_in.unwrap_or_default())
    };
    let outcome = assessment.outcome_name.as_deref().unwrap_or("clicks");
    match assessment.judged_on {
        JudgedOn::Tests => {
            let (own, built_in) = both(|found| found.top1.mean);
            format!(
                "On {} tests that it never saw, it picks the text with the most {outcome} {own} of the time{built_in}, and a random pick {}.",
                assessment.ranker.top1.n,
                percent(assessment.random_top1)
            )
        }
        JudgedOn::LaterSends => {
            let (own, built_in) =
                both(|found| found.kendall_tau_b.mean.map(|tau| (1.0 + tau) / 2.0));
            format!(
                "On {judged_texts} sends later than those it was trained on, it tells which of two neighbours \
                 did better in {outcome} {own} of the time{built_in}, and a coin 50%. That compares different \
                 stories: choosing between wordings of one is harder, and its odds allow for that."
            )
        }
    }
}

fn about_more_data(more: &MoreData, ranker: &HeldOut) -> &'static str {
    let most = more.gain_from_doubling.ci95.map_or(f64::INFINITY, |[_, high]| high);
    if more.helps {
        "It was still improving as results were added, so more would help."
    } else if most < SLIGHT_GAIN && ranker.kendall_tau_b.above_zero() {
        "The second half of the results added little, so more of the same would too."
    } else {
        "Whether more results would help is too early to tell."
    }
}
