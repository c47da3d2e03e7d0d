//! No validity figure can be raised by repeating, rewording or leaving out.

use serde_json::{Value, json};

use crate::support::made_up::{self, Row};
use crate::support::{App, assert_near, number};

/// The rows again as new tests, with each text changed.
fn reworded(rows: &[Row], copy: usize, change: impl Fn(&str) -> String) -> Vec<Row> {
    let row =
        |row: &Row| Row { test: format!("{} {copy}", row.test), text: change(&row.text), ..*row };
    rows.iter().map(row).collect()
}

#[tokio::test]
async fn ten_tests_pasted_ten_times_are_ten_stories() {
    let app = App::start().await;
    let rows = made_up::rows(10, 3);
    let ending = |copy: usize| ["", " today", "!", " again"][copy % 4];
    let pasted =
        (0..10).flat_map(|copy| reworded(&rows, copy, |text| format!("{text}{}", ending(copy))));
    let dataset = app.dataset(made_up::csv_of(&pasted.collect::<Vec<_>>())).await;
    let tau = async |dataset: &Value| {
        let job = app.evaluate(dataset, json!([{"kind": "length"}])).await;
        let found = app.read(&format!("{job}/metrics")).await["predictors"][0].clone();
        assert_eq!(found["verdict"], "too_few_packages");
        found["kendall_tau_b"].clone()
    };
    let (once, pasted) =
        (tau(&app.dataset(made_up::csv_of(&rows)).await).await, tau(&dataset).await);
    assert_eq!(json!([pasted["n"], pasted["stories"]]), json!([100, 10]));
    (0..2).for_each(|end| assert_near(&pasted["ci95"][end], number(&once["ci95"][end]), 0.04));

    let validity = &app.train(&dataset).await["validity"];
    assert!(validity["learned"] == false && validity["ranker"]["verdict"] == "too_few_packages");
}

#[tokio::test]
async fn a_reworded_copy_of_the_training_tests_is_scored_out_of_fold() {
    let app = App::start().await;
    // Most of this can only be learned by heart, since nothing in the words predicts it.
    let planted = |text: &str| 2.0 * made_up::appeal(text) + f64::from(text.len() > 42);
    let rows = made_up::rows_with(13, 120, 3, planted);
    let ranker = app.train(&app.dataset(made_up::csv_of(&rows)).await).await;
    let honest = number(&ranker["validity"]["ranker"]["kendall_tau_b"]["mean"]);
    let own = json!({"kind": "ranker", "ranker_id": ranker["id"]});
    let changes: [fn(&str) -> String; 3] = [
        |text| format!("{text} today"),
        |text| text.replacen("A ", "", 1),
        |text| text.replace(" in ", " near "),
    ];
    for change in changes {
        let dataset = app.dataset(made_up::csv_of(&reworded(&rows, 1, change))).await;
        let job = app.evaluate(&dataset, json!([own])).await;
        let found = &app.read(&format!("{job}/metrics")).await["predictors"][0];
        assert!(number(&found["kendall_tau_b"]["mean"]) < honest + 0.07, "{honest} {found}");
        assert!(number(&found["left_out"]) <= 6.0, "{found}");
    }
    // New texts in the same formula are no copies.
    let fresh = app.dataset(made_up::csv_of(&made_up::rows_with(14, 60, 3, planted))).await;
    let job = app.evaluate(&fresh, json!([own])).await;
    assert!(number(&app.read(&format!("{job}/metrics")).await["predictors"][0]["left_out"]) <= 1.0);
}

#[tokio::test]
async fn each_predictor_is_set_against_chance_on_the_tests_that_it_scored() {
    let app = App::start().await;
    let without_scores = made_up::csv_of(&made_up::rows_with(2, 40, 5, made_up::appeal));
    let without_scores = without_scores
        .lines()
        .skip(1)
        .map(|line| format!("{},\n", line.rsplit_once(',').unwrap().0));
    let dataset = app.dataset(made_up::csv(40, 2) + &without_scores.collect::<String>()).await;
    let job = app
        .evaluate(&dataset, json!([{"kind": "column", "column": "appeal"}, {"kind": "length"}]))
        .await;
    let metrics = app.read(&format!("{job}/metrics")).await;
    assert_near(&metrics["predictors"][0]["random_top1"], 0.5, 0.02);
    assert_near(&metrics["predictors"][1]["random_top1"], 0.35, 0.02);
    assert_eq!(
        app.all("/v1/results", 5).await[0]["random_top1"],
        metrics["predictors"][0]["random_top1"]
    );
    let chance =
        format!("chance is {:.1}%", 100.0 * number(&metrics["predictors"][0]["random_top1"]));
    assert!(app.get(&format!("{job}/report")).await.text().contains(&chance));
}
