//! Rankers, patterns and jobs on made-up histories of sends.

use copycast::corpus::{Counts, Outcome, PastSend, history};
use copycast::validity::patterns::{Patterns, TraitKind};
use copycast::validity::stats::logistic;
use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::{Binomial, Distribution, StandardNormal};
use serde_json::{Value, json};

use crate::rankings::at;
use crate::support::app::stdout;
use crate::support::{App, assert_near, items, made_up, number, text};

const PREFIX: &str = "Last chance: ";
const WEEKLY: &str = "Your weekly digest";

/// A daily newsletter whose open rate doubles while a prefix that costs it opens spreads.
fn drifting(seed: u64, count: usize) -> Vec<PastSend> {
    let mut rng = made_up::rng(seed);
    let first_day =
        chrono::NaiveDate::from_ymd_opt(2024, 1, 1).unwrap().and_hms_opt(9, 0, 0).unwrap();
    let send = |day: usize| {
        let progress = day as f64 / count as f64;
        let has_prefix = !day.is_multiple_of(7) && rng.random_bool(0.05 + 0.9 * progress);
        let text = match made_up::headline(&mut rng) {
            _ if day.is_multiple_of(7) => WEEKLY.to_owned(),
            text if has_prefix => format!("{PREFIX}{text}"),
            text => text,
        };
        let noise: f64 = StandardNormal.sample(&mut rng);
        let rate = logistic(-1.9 + 0.9 * progress - 0.2 * f64::from(has_prefix) + 0.1 * noise);
        let impressions = 4_000 + 10 * day as u64;
        let clicks = Binomial::new(impressions, rate).unwrap().sample(&mut rng);
        let date = Some(first_day + chrono::Days::new(day as u64));
        PastSend {
            text,
            date,
            outcome: Counts { impressions, clicks }.into(),
            ..PastSend::default()
        }
    };
    (0..count).map(send).collect()
}

fn csv_of(sends: &[PastSend]) -> String {
    let rows = sends.iter().map(|send| {
        let Counts { impressions, clicks } = send.outcome.counts().unwrap();
        format!("{},{},{impressions},{clicks}\n", send.date.unwrap(), send.text)
    });
    format!("date,subject,delivered,unique opens\n{}", rows.collect::<String>())
}

fn shuffled(mut sends: Vec<PastSend>, seed: u64) -> Vec<PastSend> {
    let mut outcomes: Vec<Outcome> = sends.iter().map(|send| send.outcome).collect();
    outcomes.shuffle(&mut made_up::rng(seed));
    sends.iter_mut().zip(outcomes).for_each(|(send, outcome)| send.outcome = outcome);
    sends
}

#[tokio::test]
async fn a_harmful_prefix_loses_though_it_spread_while_rates_doubled() {
    let app = App::start().await;
    let dataset = app.upload("name=daily", csv_of(&drifting(1, 420))).await.json(201)["id"].clone();
    let validity = app.train(&dataset).await["validity"].clone();
    assert!(validity["learned"] == true && validity["judged_on"] == "later_sends", "{validity}");
    assert!(
        ["in opens", "different stories"]
            .iter()
            .all(|words| text(&validity["summary"]).contains(words))
    );
    assert_eq!(items(&validity["more_data"]["curve"]).len(), 3);

    let plain = "A cheerful pilot rents a kayak in Lisbon";
    let own = json!({"kind": "ranker", "ranker": "daily"});
    let ranking =
        app.rank(json!({"variants": [format!("{PREFIX}{plain}"), plain], "predictor": own})).await;
    assert!((0.65..0.95).contains(&number(&at(&ranking, 1)["win_probability"])), "{ranking}");
    assert!(
        ranking["odds_basis"]["source"] == "history"
            && text(&ranking["odds_basis"]["summary"]).contains("opens")
    );

    let found = app.read(&format!("/v1/datasets/{}/patterns", text(&dataset))).await;
    let [pattern] = items(&found["patterns"]) else { panic!("{found}") };
    assert_eq!(pattern["phrase"], "last chance");
    assert_near(&pattern["effect"], -0.15, 0.03);
    assert!(text(&pattern["summary"]).contains("fewer opens"));
    assert!(
        items(&pattern["examples"])
            .iter()
            .filter(|example| text(example).starts_with(PREFIX))
            .count()
            == 2
    );

    // A job takes the history by itself, leaves no group out, and says what it is.
    let job = app
        .start_job(json!({"dataset_id": dataset, "predictors": [own, {"kind": "length"}]}))
        .await;
    assert!(text(&app.succeeded(&job).await["warnings"][0]).contains("no A/B result"));
    let metrics = app.read(&format!("{job}/metrics")).await;
    assert!(metrics["history"] == true && metrics["predictors"][0]["left_out"] == 0, "{metrics}");
    assert!(number(&metrics["predictors"][1]["kendall_tau_b"]["ci95"][1]) < 0.0);
    assert!(!app.get(&format!("{job}/report")).await.text().contains("A/B test"));
    app.dir.write("history.zip", app.get(&format!("{job}/bundle")).await.bytes);
    stdout(app.dir.command(&["verify", "history.zip"])).await;
}

#[tokio::test]
async fn shuffled_outcomes_seldom_teach_a_ranker_anything() {
    const RUNS: u64 = 20;
    let (app, sends) = (App::start().await, drifting(2, 200));
    let mut learned = 0;
    for seed in 0..RUNS {
        let ranker = app.train(&app.dataset(csv_of(&shuffled(sends.clone(), seed))).await).await;
        assert_ne!(ranker["validity"]["ranker"]["verdict"], "too_few_packages");
        learned += u64::from(ranker["validity"]["learned"] == true);
    }
    assert!(learned <= RUNS / 20, "{learned}");
}

#[test]
fn shuffled_outcomes_seldom_show_a_pattern() {
    const RUNS: u64 = 400;
    // Heavy tails, as reactions have, are the hard case.
    let mut rng = made_up::rng(3);
    let viral = |send: PastSend| PastSend {
        outcome: Outcome::Amount(rng.random::<f64>().powi(-2).floor()),
        ..send
    };
    for sends in [drifting(3, 600), drifting(4, 600).into_iter().map(viral).collect()] {
        let stated = (0..RUNS).filter(|&seed| {
            !Patterns::of(&history::windows(&shuffled(sends.clone(), seed)), "opens")
                .patterns
                .is_empty()
        });
        let stated = stated.count() as u64;
        println!("a pattern was stated in {stated} of {RUNS} runs");
        assert!(stated <= RUNS / 20);
    }
}

#[test]
fn each_list_is_compared_only_with_itself() {
    // Members click far more than guests, and get nearly all the questions. Only numbers matter.
    let mut rng = made_up::rng(5);
    let send = |day: usize| {
        let (is_member, has_number) = (day.is_multiple_of(2), rng.random_bool(0.3));
        let is_question = rng.random_bool(if is_member { 0.9 } else { 0.1 });
        let number = if has_number { format!("{} times: ", day % 50) } else { String::new() };
        PastSend {
            text: format!(
                "{number}{}{}",
                made_up::headline(&mut rng),
                if is_question { "?" } else { "." }
            ),
            list: is_member.to_string(),
            outcome: Outcome::Rate(
                if is_member { 0.2 } else { 0.02 }
                    * (1.0 + 0.2 * f64::from(has_number) + 0.3 * rng.random::<f64>()),
            ),
            ..PastSend::default()
        }
    };
    let found = Patterns::of(&history::windows(&(0..500).map(send).collect::<Vec<_>>()), "clicks");
    assert_eq!(
        found.patterns.iter().map(|pattern| pattern.kind).collect::<Vec<_>>(),
        [TraitKind::Number]
    );
}

#[tokio::test]
async fn a_name_follows_its_newest_version_and_a_version_never_changes() {
    let app = App::start().await;
    let dataset =
        app.upload("name=news@work", csv_of(&drifting(6, 60))).await.json(201)["id"].clone();
    let (first, second) = (app.train(&dataset).await, app.train(&dataset).await);
    let rank = async |name: &str| {
        app.post(
            "/v1/rankings",
            json!({"variants": ["One", "Two"], "predictor": {"kind": "ranker", "ranker": name}}),
        )
        .await
    };
    let used = async |name: &str| -> Value {
        rank(name).await.json(200)["predictor"]["ranker_id"].clone()
    };
    assert_eq!(
        [used("news@work").await, used("news@work@1").await],
        [&second, &first].map(|r| r["id"].clone())
    );

    app.delete(&format!("/v1/rankers/{}", text(&second["id"]))).await;
    assert_eq!(used("news@work").await, first["id"]);
    assert_eq!(app.train(&dataset).await["version"], 3);
    assert_eq!(
        rank("news@work@2").await.refused(422, "no trained ranker")["field"],
        "predictor.ranker"
    );
}

#[tokio::test]
async fn a_rankers_own_language_is_familiar_to_it() {
    let app = App::start().await;
    let things = ["Tomaten", "Rosen", "Gurken", "Bohnen", "Äpfel", "Kräuter", "Tulpen", "Kürbisse"];
    let topics = [
        "Warum {} im Winter leiden",
        "So schützen Sie {} vor Frost",
        "{} richtig düngen",
        "Die besten {} für den Balkon",
        "Wann man {} schneidet",
    ];
    let texts = topics.iter().flat_map(|topic| things.map(|thing| topic.replace("{}", thing)));
    let sends: Vec<_> = drifting(7, 40)
        .into_iter()
        .zip(texts)
        .map(|(send, text)| PastSend { text, ..send })
        .collect();
    let ranker = app.train(&app.dataset(csv_of(&sends)).await).await;
    let variants = ["Schädlingsbekämpfung ohne Chemie", "Herbstliche Gartenarbeiten leichtgemacht"];
    let request =
        json!({"variants": variants, "predictor": {"kind": "ranker", "ranker_id": ranker["id"]}});
    assert_eq!(app.rank(request).await["warnings"], json!([]));
}

#[test]
fn a_large_effect_is_stated_in_full_whatever_the_outcomes_scale() {
    let forms: [fn(f64) -> Outcome; 3] =
        [|x| Outcome::Rate(0.2 * x), |x| Outcome::Amount(900.0 * x), |x| Outcome::Amount(0.05 * x)];
    for form in forms {
        let mut rng = made_up::rng(7);
        let send = |day: usize| {
            let (mark, factor) = if day.is_multiple_of(20) { ("?", 2.0) } else { (".", 1.0) };
            PastSend {
                text: format!("{}{mark}", made_up::headline(&mut rng)),
                outcome: form(factor * rng.random_range(0.95..1.05)),
                ..PastSend::default()
            }
        };
        let sends: Vec<_> = (0..300).map(send).collect();
        let found = Patterns::of(&history::windows(&sends), "opens").patterns;
        assert_eq!(found[0].kind, TraitKind::Question);
        assert!((found[0].effect - 1.0).abs() < 0.05, "{found:?}");
    }
}
