//! Rankers trained on made-up audiences.

use rand::seq::SliceRandom;
use serde_json::{Value, json};

use crate::support::app::{SERVE, command};
use crate::support::made_up::{self, Row};
use crate::support::{App, assert_near, items, number, text};

/// These readers click on dull things, and pass over crime.
fn planted(text: &str) -> f64 {
    let has = |words: &[&str]| f64::from(words.iter().any(|word| text.contains(word)));
    0.6 * has(&["ladder", "carpet", "lamp", "clock", "tent", "map", "tractor"])
        - 0.6 * has(&["steals", "burns", "hides"])
        + 0.3 * has(&["plumber", "tailor", "banker", "miner", "driver"])
}

fn own(ranker: &Value) -> Value {
    json!({"kind": "ranker", "ranker_id": ranker["id"], "name": "own"})
}

#[tokio::test]
async fn a_planted_preference_is_learned_and_any_process_can_use_the_ranker() {
    let app = App::start().await;
    let dataset = app.dataset(made_up::csv_of(&made_up::rows_with(2, 150, 3, planted))).await;
    let ranker = app.train(&dataset).await;
    let validity = &ranker["validity"];
    assert_eq!(validity["learned"], true, "{validity}");
    assert!(
        number(&validity["ranker"]["kendall_tau_b"]["mean"]) > 0.5
            && number(&validity["built_in"]["kendall_tau_b"]["mean"]) < 0.1,
        "{validity}"
    );

    let job = app.evaluate(&dataset, json!([own(&ranker), {"kind": "ranker"}])).await;
    let metrics = app.read(&format!("{job}/metrics")).await;
    assert_eq!(metrics["predictors"][0]["kendall_tau_b"], validity["ranker"]["kendall_tau_b"]);
    assert_eq!(metrics["predictors"][1]["top1"], validity["built_in"]["top1"]);

    let other =
        App::run(crate::support::app::DataDir::new(""), command(app.dir.path(), &SERVE)).await;
    let request = json!({"variants": ["A young singer steals a piano in Lisbon", "A young singer buys a ladder in Lisbon"], "predictor": own(&ranker)});
    let ranking = other.rank(request.clone()).await;
    assert_eq!(json!([ranking["variants"][0]["index"], ranking["verdict"]]), json!([1, "clear"]));
    assert_eq!(app.delete(&format!("/v1/rankers/{}", text(&ranker["id"]))).await.status, 204);
    other.post("/v1/rankings", request).await.refused(422, "no trained ranker");
}

#[tokio::test]
async fn shuffled_labels_give_chance_even_on_a_copy_of_the_training_data() {
    let app = App::start().await;
    let mut rows = made_up::rows_with(3, 150, 3, planted);
    let mut rng = made_up::rng(4);
    for test in rows.chunks_mut(3) {
        let mut texts: Vec<_> = test.iter().map(|row| row.text.clone()).collect();
        texts.shuffle(&mut rng);
        test.iter_mut().zip(texts).for_each(|(row, text)| row.text = text);
    }
    // Each test is run three times, so a leak between folds would be rewarded handsomely.
    let renamed = |suffix: &str, change: fn(&str) -> String| -> Vec<Row> {
        rows.iter()
            .map(|row| Row {
                test: format!("{}{suffix}", row.test),
                text: change(&row.text),
                ..*row
            })
            .collect()
    };
    let mut training = renamed("a", str::to_owned);
    training.extend(renamed("b", |text| format!("{text}!")));
    training.extend(renamed("c", |text| format!("{text} today")));
    let ranker = app.train(&app.dataset(made_up::csv_of(&training)).await).await;
    let validity = &ranker["validity"];
    assert_near(&validity["ranker"]["kendall_tau_b"]["mean"], 0.0, 0.13);
    assert!(
        validity["learned"] == false && text(&validity["summary"]).contains("learned nothing"),
        "{validity}"
    );

    let copy = app.dataset(made_up::csv_of(&renamed("new", str::to_uppercase))).await;
    let job = app.evaluate(&copy, json!([own(&ranker)])).await;
    let found = &app.read(&format!("{job}/metrics")).await["predictors"][0];
    assert_eq!(found["left_out"], 0);
    assert_near(&found["kendall_tau_b"]["mean"], 0.0, 0.13);
}

#[tokio::test]
async fn a_copied_story_is_scored_by_the_one_head_that_never_saw_it() {
    let app = App::start().await;
    let rows = made_up::rows_with(5, 60, 2, planted);
    let dataset = app.dataset(made_up::csv_of(&rows)).await;
    let ranker = app.train(&dataset).await;
    let scores = async |dataset: &Value| {
        let job = app.evaluate(dataset, json!([own(&ranker)])).await;
        let seen = app.observations(&job).await.into_iter();
        seen.map(|seen| (text(&seen["text"]).to_owned(), seen["score"].as_f64()))
            .collect::<std::collections::BTreeMap<_, _>>()
    };
    let original = scores(&dataset).await;
    let copied: Vec<_> = rows
        .iter()
        .map(|row| Row { test: format!("new {}", row.test), text: row.text.clone(), ..*row })
        .collect();
    assert_eq!(scores(&app.dataset(made_up::csv_of(&copied)).await).await, original);
    let averaged = app
        .rank(json!({"variants": [rows[0].text, rows[1].text], "predictor": own(&ranker)}))
        .await;
    assert!(
        items(&averaged["variants"])
            .iter()
            .all(|v| (number(&v["score"]) - original[text(&v["text"])].unwrap()).abs() > 1e-6)
    );

    // One test that mixes many stories has been seen, in part, by every head.
    let mixed: Vec<_> = rows[..40]
        .iter()
        .map(|row| Row { test: "mixed".into(), text: row.text.clone(), ..*row })
        .collect();
    assert!(
        scores(&app.dataset(made_up::csv_of(&mixed)).await).await.values().all(Option::is_none)
    );
}

#[tokio::test]
async fn thirty_noisy_tests_of_readers_like_upworthys_do_no_harm() {
    let app = App::start().await;
    let texts: Vec<_> =
        made_up::rows_with(6, 30, 3, |_| 0.0).into_iter().map(|row| row.text).collect();
    let built_in = app.rank(json!({"variants": texts})).await;
    let score = |wanted: &str| {
        items(&built_in["variants"])
            .iter()
            .find(|v| v["text"] == wanted)
            .map_or(0.0, |v| number(&v["score"]))
    };
    let row = |(index, text): (usize, &String)| {
        let logit = score(text) + 0.6 * (made_up::appeal(text) - 0.5) - 3.5;
        Row {
            test: (index / 3).to_string(),
            text: text.clone(),
            impressions: 4_000,
            clicks: (4_000.0 * logit.exp()) as u64,
        }
    };
    let rows: Vec<_> = texts.iter().enumerate().map(row).collect();
    let validity = app.train(&app.dataset(made_up::csv_of(&rows)).await).await["validity"].clone();
    assert!(
        number(&validity["gain"]["mean"]) > -0.05 && number(&validity["lean"]) > 0.6,
        "{validity}"
    );
    app.post("/v1/rankers", json!({"dataset_id": app.dataset(made_up::csv(9, 2)).await}))
        .await
        .refused(422, "takes 10 tests");
}
