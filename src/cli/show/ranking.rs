//! Rankings and scores as text for people.

use super::{decimal, lines, notes, or_dash, percent, table, with_interval};
use crate::ranker::odds::{CtrSource, LiveTest, RankingVerdict};
use crate::service::rankings::document::{Ranked, Ranking};
use crate::service::scores::Scores;

pub fn scores(scores: &Scores, texts: &[&str]) -> String {
    let rows = scores.scores.iter().zip(texts).map(|(found, &text)| {
        let percentile = or_dash(found.percentile, |percentile| format!("{percentile:.0}"));
        let doubt = if found.unfamiliar { " (unfamiliar)" } else { "" };
        [decimal(found.score), percentile + doubt, text.to_owned()]
    });
    let table = table(["Score", "Percentile", "Text"], rows);
    format!("{table}\n\n{}", lines(notes(&scores.warnings).collect())).trim_end().to_owned()
}

pub fn describe(ranking: &Ranking) -> String {
    let mut said: Vec<_> = ranking.variants.iter().filter_map(words).collect();
    said.extend(match ranking.verdict {
        Some(RankingVerdict::Clear) => Some("There is a clear favourite.".to_owned()),
        Some(RankingVerdict::TooClose) => {
            ranking.live_test.as_ref().map(|test| live_test(test, &ranking.variants))
        }
        None => None,
    });
    said.extend(ranking.odds_basis.as_ref().map(|basis| basis.summary.clone()));
    said.extend(notes(&ranking.warnings));
    let header = ["Rank", "Wins", "Lift over the first (95%)", "Score", "Text"];
    let table = table(header, ranking.variants.iter().map(row));
    format!("{table}\n\n{}", lines(said)).trim_end().to_owned()
}

fn row(variant: &Ranked) -> [String; 5] {
    let wins = or_dash(variant.win_probability, |chance| match chance {
        _ if variant.copy_of.is_some() => "copy".to_owned(),
        ..0.01 => "<1%".to_owned(),
        0.99.. => ">99%".to_owned(),
        _ => format!("{:.0}%", 100.0 * chance),
    });
    let lift = variant.lift.filter(|_| variant.index > 0).map_or("-".to_owned(), |lift| {
        with_interval(lift.mean, lift.ci95, |lift| format!("{:+.0}%", 100.0 * lift))
    });
    [variant.rank.to_string(), wins, lift, decimal(variant.score), variant.text.clone()]
}

fn words(variant: &Ranked) -> Option<String> {
    if variant.words.is_empty() {
        return None;
    }
    let mut words: Vec<_> = variant.words.iter().filter(|word| word.stands_out).collect();
    words.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
    let words: Vec<_> = words.iter().map(|w| format!("{} {:+.2}", w.word, w.effect)).collect();
    let words = if words.is_empty() { "none stands out".to_owned() } else { words.join(", ") };
    Some(format!("Words in rank {}: {words}", variant.rank))
}

fn live_test(test: &LiveTest, variants: &[Ranked]) -> String {
    let worth = variants.iter().filter(|variant| test.variants.contains(&variant.index));
    let texts: Vec<_> = worth.map(|variant| format!("“{}”", variant.text)).collect();
    let size = match (test.ctr_source, test.clicks_per_variant) {
        (Some(CtrSource::Example), Some(clicks)) => format!("until each has about {clicks} clicks"),
        _ => format!(
            "with about {} impressions each, at a rate of {}",
            test.impressions_per_variant,
            percent(test.assumed_ctr)
        ),
    };
    format!("Too close to call. Test these live, {size}: {}.", texts.join(", "))
}
