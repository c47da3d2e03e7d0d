//! The odds on other audiences, and reworded copies of Upworthy's tests.

use std::collections::{BTreeMap, HashMap};

use copycast::validity::calibration::Calibration;
use copycast::validity::stats::{deviation, mean, normal_cdf};
use rand::RngExt;
use serde_json::json;

use crate::real_data::file;
use crate::support::{App, items, made_up, number, text};

/// Each audience's file, with the column of its outcome.
const AUDIENCES: [(&str, &str); 5] = [
    ("buzzfeed-posts", "reactions"),
    ("medium-posts", "claps"),
    ("hacker-news-pairs", "points"),
    ("reddit-pairs", "score"),
    ("tweet-pairs", "retweets"),
];

pub type Record = HashMap<String, String>;

pub fn records(name: &str) -> Vec<Record> {
    csv::Reader::from_reader(&file(name)[..]).deserialize().map(Result::unwrap).collect()
}

/// Winners and losers that differ twofold, among wordings of one link or posts of one day.
pub fn clear_pairs<'a>(records: &'a [Record], outcome: &str) -> Vec<[&'a str; 2]> {
    let mut groups: BTreeMap<_, Vec<(&str, f64)>> = BTreeMap::new();
    for record in records {
        let group = record.get("test_id").map_or_else(|| &record["date"][..10], String::as_str);
        let post = (record["headline"].trim(), record[outcome].parse().unwrap());
        groups.entry((group, record.get("publication"))).or_default().push(post);
    }
    let of_group = |posts: Vec<(&'a str, f64)>| -> Vec<_> {
        let pairs = posts.iter().flat_map(|a| posts.iter().map(move |b| (a, b)));
        pairs
            .filter(|(a, b)| a.1 >= 2.0 * b.1 && a.1 > 0.0 && a.0 != b.0)
            .map(|(a, b)| [a.0, b.0])
            .collect()
    };
    groups.into_values().flat_map(of_group).collect()
}

/// The winner's score less the loser's, for each pair.
pub async fn gaps(app: &App, predictor: serde_json::Value, pairs: &[[&str; 2]]) -> Vec<f64> {
    let texts: std::collections::BTreeSet<&str> = pairs.iter().flatten().copied().collect();
    let mut scores = HashMap::new();
    for chunk in texts.into_iter().collect::<Vec<_>>().chunks(99) {
        let variants = [chunk, &chunk[..1]].concat();
        let ranking = app.rank(json!({"variants": variants, "predictor": predictor})).await;
        let scored = items(&ranking["variants"]).iter();
        scores.extend(scored.map(|v| (text(&v["text"]).to_owned(), number(&v["score"]))));
    }
    pairs.iter().map(|[winner, loser]| scores[*winner] - scores[*loser]).collect()
}

pub fn log_loss(odds: Calibration, gaps: &[f64]) -> f64 {
    let chance = |gap: f64| {
        normal_cdf(odds.working_slope() * gap / odds.noise_sd(&[gap, 0.0]) / 2f64.sqrt())
    };
    mean(gaps.iter().map(|&gap| -chance(gap).ln())).unwrap()
}

/// The mean of the slopes, and how far a new audience's may be expected to lie from it.
fn starting_point(slopes: &[f64]) -> Calibration {
    let slope_sd = deviation(slopes, 1).unwrap() * (1.0 + 1.0 / slopes.len() as f64).sqrt();
    Calibration {
        slope: mean(slopes.iter().copied()).unwrap(),
        slope_sd,
        ..Calibration::STARTING_POINT
    }
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn real_data_the_default_odds_beat_a_coin_on_audiences_left_out_of_their_fit() {
    let app = App::start().await;
    let mut all_gaps = Vec::new();
    for (name, outcome) in AUDIENCES {
        let records = records(&format!("audiences/{name}.csv"));
        all_gaps.push(gaps(&app, json!({"kind": "ranker"}), &clear_pairs(&records, outcome)).await);
    }
    let best_slope = |gaps: &Vec<f64>| {
        let loss = |slope| {
            log_loss(Calibration { slope, slope_sd: 0.0, ..Calibration::STARTING_POINT }, gaps)
        };
        let losses =
            (-50..=100).map(|step| f64::from(step) / 100.0).map(|slope| (slope, loss(slope)));
        losses.min_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0
    };
    let slopes: Vec<f64> = all_gaps.iter().map(best_slope).collect();
    let mut losses = Vec::new();
    for (index, gaps) in all_gaps.iter().enumerate() {
        let others = starting_point(&[&slopes[..index], &slopes[index + 1..]].concat());
        losses.push(log_loss(others, gaps));
        println!(
            "{}: {} clear pairs, {:.1}% right, slope {}, log loss {:.4}",
            AUDIENCES[index].0,
            gaps.len(),
            100.0 * mean(gaps.iter().map(|&gap| f64::from(gap > 0.0))).unwrap(),
            slopes[index],
            losses[index]
        );
    }
    let (fitted, shipped) = (starting_point(&slopes), Calibration::STARTING_POINT);
    println!(
        "mean log loss {:.4}; fitted on all: {fitted:?}",
        mean(losses.iter().copied()).unwrap()
    );
    assert!(
        mean(losses.iter().copied()).unwrap() < 0.693 && losses.iter().all(|&loss| loss <= 0.71)
    );
    assert!(
        (fitted.slope - shipped.slope).abs() < 0.02
            && (fitted.slope_sd - shipped.slope_sd).abs() < 0.02
    );
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn real_data_rewording_the_399_does_not_flatter_the_ranker() {
    let app = App::start().await;
    let job = app
        .start_job(json!({"dataset_id": app.dataset(file("upworthy-exploratory.csv")).await}))
        .await;
    app.succeeded(&job).await;
    let original = app.read(&format!("{job}/metrics")).await["predictors"][0].clone();
    assert_eq!(original["left_out"], 0);
    let scores = app.get(&format!("{job}/scores")).await.bytes;
    let rows: Vec<(String, String, u64, u64, f64)> =
        csv::Reader::from_reader(&scores[..]).deserialize().map(Result::unwrap).collect();

    type Change = fn(&mut Vec<&str>, usize);
    let changes: [(&str, Change); 3] = [
        ("added", |words, _| words.push("Today")),
        ("dropped", |words, at| _ = words.remove(at)),
        ("changed", |words, at| words[at] = "Really"),
    ];
    for (name, change) in changes {
        let mut rng = made_up::rng(1);
        let reworded = rows.iter().map(|(test, text, impressions, clicks, _)| {
            let mut words: Vec<&str> = text.split_whitespace().collect();
            let at = rng.random_range(0..words.len());
            change(&mut words, at);
            made_up::Row {
                test: test.clone(),
                text: words.join(" "),
                impressions: *impressions,
                clicks: *clicks,
            }
        });
        let job = app
            .evaluate(
                &app.dataset(made_up::csv_of(&reworded.collect::<Vec<_>>())).await,
                json!([{"kind": "ranker"}]),
            )
            .await;
        let found = &app.read(&format!("{job}/metrics")).await["predictors"][0];
        println!(
            "a word {name}: top-1 {} against {}, {} left out",
            found["top1"]["mean"], original["top1"]["mean"], found["left_out"]
        );
        assert!(number(&found["top1"]["mean"]) <= number(&original["top1"]["mean"]) + 0.02);
        assert!(number(&found["left_out"]) <= 0.05 * 399.0);
    }
}
