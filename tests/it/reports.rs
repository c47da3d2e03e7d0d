//! The answers that a report opens with, and what researchers take from a job.

use copycast::predict::panel::Panel;
use serde_json::{Value, json};

use crate::support::app::stdout;
use crate::support::fake::{CALL_USD, unit_hash};
use crate::support::{Act, App, Fake, assert_near, items, made_up, number, text};

/// A name, and the cell for a row.
type Column<'a> = (&'a str, &'a dyn Fn(&made_up::Row) -> f64);

/// Made-up tests with more columns.
fn csv_with(rows: &[made_up::Row], columns: &[Column]) -> String {
    let names: Vec<_> = columns.iter().map(|(name, _)| *name).collect();
    let mut csv = format!("test_id,headline,impressions,clicks,{}\n", names.join(","));
    for row @ made_up::Row { test, text, impressions, clicks } in rows {
        let cells: Vec<_> = columns.iter().map(|(_, cell)| cell(row).to_string()).collect();
        csv += &format!("{test},{text},{impressions},{clicks},{}\n", cells.join(","));
    }
    csv
}

async fn assert_bundle_verifies(app: &App, job: &str) {
    app.dir.write("study.zip", app.get(&format!("{job}/bundle")).await.bytes);
    stdout(app.dir.command(&["verify", "study.zip"])).await;
}

#[tokio::test]
async fn a_report_opens_with_personas_and_the_gain_and_cost_of_the_best() {
    let fake = Fake::start().await;
    fake.script(|call| {
        let has_persona = call.prompt.contains("Habits:");
        let intent = if has_persona {
            unit_hash(&call.prompt)
        } else {
            made_up::appeal(call.headlines()[0])
        };
        Act::Say(json!({"click_intent": intent}).to_string())
    });
    let app = App::with_config(&fake.config("")).await;
    let dataset = app.dataset(made_up::csv(120, 3)).await;
    let model = |kind: &str, name: &str| json!({"kind": kind, "name": name, "model": "fake/priced", "draws": 1, "audience": "gardeners"});
    let predictors =
        json!([model("baseline", "plain"), model("panel", "crowd"), {"kind": "length"}]);
    let request = json!({"dataset_id": dataset, "predictors": predictors, "resamples": 500, "name": "May pilot"});
    let job = app.start_job(request.clone()).await;
    app.succeeded(&job).await;

    let analysis = app.read(&format!("{job}/analysis")).await;
    let [effect] = items(&analysis["persona_effects"]) else { panic!("{analysis}") };
    assert_eq!(
        json!([effect["panel"], effect["baseline"], effect["finding"]]),
        json!(["crowd", "plain", "hurt"])
    );
    assert_near(
        &effect["gain"]["top1"]["mean"],
        -number(&analysis["rq1"]["gaps"][0]["top1"]["mean"]),
        1e-12,
    );
    let best = &analysis["best_predictor"];
    assert!(best["name"] == "plain" && best["gain"]["screen"] == "reliable", "{best}");
    assert_near(&best["cost_per_package_usd"], 3.0 * CALL_USD, 1e-12);
    let share = number(&analysis["funnel"]["reliable"]) / 120.0;
    assert_near(
        &best["gain"]["over_all_packages"],
        share * number(&best["gain"]["relative"]["mean"]),
        1e-12,
    );
    // The models were paid for the reliable tests alone, and the control scored them all.
    assert_eq!(fake.count() as f64, number(&analysis["funnel"]["reliable"]) * 3.0 * 11.0);
    let [gain] = items(&analysis["ctr_gain"]) else { panic!("{analysis}") };
    assert!(gain["name"] == "length" && gain["relative"]["n"] == 120 && share < 0.9);

    let report = app.get(&format!("{job}/report")).await.text();
    let opening = report.split_once("</header>").unwrap().0;
    for words in [
        "<h1>Personas made the predictions worse",
        "“crowd” (fake/priced as 10 personas)",
        "the readers as “gardeners”",
        "It costs about $0.0450 for 100 tests",
        "it has no ranker",
        "May pilot",
        "beat the runner-up",
        "1 is the same order",
    ] {
        assert!(opening.contains(words), "{words}");
    }
    assert!(!report.contains("Not available"));
    assert_bundle_verifies(&app, &job).await;

    // Reused answers cost this job nothing, but following the predictor still would.
    let again = app.start_job(request).await;
    assert_eq!(app.succeeded(&again).await["cost_usd"], 0.0);
    let best = &app.read(&format!("{again}/analysis")).await["best_predictor"];
    assert_near(&best["cost_per_package_usd"], 3.0 * CALL_USD, 3.0 * CALL_USD * 0.8);
}

#[tokio::test]
async fn the_ranker_scores_all_tests_and_is_blended_with_the_others() {
    let app = App::start().await;
    let columns: [Column; 2] = [
        ("appeal", &|row| made_up::appeal(&row.text)),
        ("noise", &|row| unit_hash((1, &row.text))),
    ];
    let dataset = app.dataset(csv_with(&made_up::rows(120, 3), &columns)).await;
    let column = |name: &str| json!({"kind": "column", "column": name, "name": name});
    let predictors = json!([{"kind": "ranker"}, column("appeal"), column("noise")]);
    let job = app.start_job(json!({"dataset_id": dataset, "predictors": predictors})).await;
    let progress = app.succeeded(&job).await["progress"].clone();
    assert_eq!(progress["done"], progress["total"]);

    let analysis = app.read(&format!("{job}/analysis")).await;
    let on_all =
        app.read(&format!("{}/analysis", app.evaluate(&dataset, predictors.clone()).await)).await;
    for name in ["ctr_gain", "rq2", "unavailable"] {
        assert_eq!(analysis[name], on_all[name], "{name}");
    }
    assert!(
        number(&analysis["rq1"]["packages"]) < 110.0
            && analysis["ctr_gain"][0]["relative"]["n"] == 120
    );
    let findings: Vec<_> =
        items(&analysis["blends"]).iter().map(|blend| text(&blend["finding"])).collect();
    assert_eq!(findings, ["adds", "not_shown"]);
    let report = app.get(&format!("{job}/report")).await.text();
    assert!(
        report.contains("“appeal”) adds to it") && report.contains("“noise”) was not shown to add")
    );
    assert_bundle_verifies(&app, &job).await;

    let pilot =
        app.start_job(json!({"dataset_id": dataset, "predictors": predictors, "sample": 10})).await;
    assert_eq!(app.succeeded(&pilot).await["progress"]["total"], 10 * 3 * 3);
    assert!(
        !app.get(&format!("{pilot}/report")).await.text().contains("following a predictor gains")
    );
}

#[tokio::test]
async fn a_reversed_column_is_named_and_can_be_flipped() {
    let app = App::start().await;
    let dullness = |row: &made_up::Row| 1.0 - made_up::appeal(&row.text);
    let dataset = app.dataset(csv_with(&made_up::rows(60, 3), &[("dullness", &dullness)])).await;
    let mut taus = Vec::new();
    for reversed in [false, true] {
        let job = app
            .evaluate(
                &dataset,
                json!([{"kind": "column", "column": "dullness", "reversed": reversed}]),
            )
            .await;
        let found = &app.read(&format!("{job}/metrics")).await["predictors"][0];
        let report = app.get(&format!("{job}/report")).await.text();
        assert_eq!(found["looks_reversed"], !reversed);
        assert_eq!(
            [report.contains("flip the column"), report.contains("works")],
            [!reversed, reversed]
        );
        taus.push(number(&found["kendall_tau_b"]["mean"]));
        assert_bundle_verifies(&app, &job).await;
    }
    assert!(taus[1] > 0.5 && (taus[0] + taus[1]).abs() < 1e-12);
}

#[tokio::test]
async fn no_result_is_offered_as_a_predictor() {
    let rows = made_up::rows(40, 3);
    let ctr = |row: &made_up::Row| row.clicks as f64 / row.impressions as f64;
    let better = |row: &made_up::Row| {
        rows.iter().filter(|r| r.test == row.test && ctr(r) > ctr(row)).count() as f64
    };
    let unrelated = |row: &made_up::Row| (100.0 * unit_hash(&row.text)).round();
    let (log, rounded) =
        (|row: &made_up::Row| ctr(row).ln(), |row: &made_up::Row| (1e4 * ctr(row)).round() / 100.0);
    let (mark, value) = (
        |row: &made_up::Row| f64::from(better(row) == 0.0),
        |row: &made_up::Row| 0.4 * row.clicks as f64,
    );
    let mut columns: Vec<Column> = vec![
        ("a", &log),
        ("b", &rounded),
        ("c", &better),
        ("d", &mark),
        ("e", &value),
        ("my_score", &log),
    ];
    let results = [
        "Unique Opens",
        "Unsubscribes",
        "Revenue",
        "Hard Bounces",
        "conversionRate",
        "Amount spent (USD)",
        "Abmeldungen",
        "Likes",
        "Avg. CPC",
        "test_week",
    ];
    let predictions = ["vendor", "predicted_ctr", "Score", "OpenAI", "clickbait", "generated"];
    columns.extend(results.iter().chain(&predictions).map(|&name| (name, &unrelated as _)));

    let app = App::start().await;
    let dataset = app.upload("clicks_column=clicks", csv_with(&rows, &columns)).await.json(201);
    assert_eq!(dataset["audit"]["columns"]["scores"], json!(predictions));
    let job = app.evaluate(&dataset["id"], json!([{"kind": "column", "column": "a"}])).await;
    assert!(app.get(&format!("{job}/report")).await.text().contains("is not itself a result"));
}

#[tokio::test]
async fn observations_download_as_one_csv_that_a_spreadsheet_will_not_run() {
    let fake = Fake::start().await;
    fake.script(
        |call| if call.number % 500 == 7 { Act::Say(" =1+1;@x".to_owned()) } else { Act::Answer },
    );
    let app = App::with_config(&fake.config("")).await;
    let mut rows = made_up::rows(140, 3);
    rows[0].text = "=SUM(A1); \"café\"".to_owned();
    let dataset = app.dataset(made_up::csv_of(&rows)).await;
    let job = app
        .evaluate(&dataset, json!([{"kind": "panel", "model": "fake/priced", "draws": 1}]))
        .await;

    let (listed, file) =
        (app.observations(&job).await, app.get(&format!("{job}/observations.csv")).await);
    let mut reader = csv::Reader::from_reader(&file.bytes[..]);
    let read: Vec<std::collections::HashMap<String, String>> =
        reader.deserialize().map(Result::unwrap).collect();
    assert!(read.len() == listed.len() && read.len() > 4_200);
    for (row, seen) in read.iter().zip(&listed) {
        assert_eq!(
            [&row["test_id"], &row["persona_id"]],
            [text(&seen["test_id"]), text(&seen["persona_id"])]
        );
        assert_eq!(
            (row["text"].trim_start_matches('\''), row["score"].parse().ok()),
            (text(&seen["text"]), seen["score"].as_f64())
        );
        assert!(row.values().all(|cell| !cell.trim_start().starts_with(['=', '+', '-', '@'])));
    }
    assert!(
        read[0]["persona"]
            .contains(&Panel::built_in().personas[0].attribute("description").unwrap())
    );

    let failed = app.all(&format!("{job}/observations?failed=true"), 2).await;
    let flawed: Vec<Value> = listed.into_iter().filter(|seen| !seen["flaw"].is_null()).collect();
    assert!(failed == flawed && failed.len() == 9, "{}", failed.len());
    app.get(&format!("/v1/jobs/{}/observations.csv", text(&dataset))).await.refused(404, "job");
}

#[tokio::test]
async fn two_jobs_are_compared_on_the_tests_that_they_share() {
    let app = App::start().await;
    let mut rows = made_up::rows(60, 3);
    let (column, length) =
        (json!({"kind": "column", "column": "appeal"}), json!({"kind": "length"}));
    let shared = app.dataset(made_up::csv_of(&rows[30..150])).await;
    let together = app.evaluate(&shared, json!([column, length])).await;
    let a = app.evaluate(&app.dataset(made_up::csv_of(&rows[..150])).await, json!([column])).await;
    let disjoint =
        app.evaluate(&app.dataset(made_up::csv_of(&rows[150..])).await, json!([length])).await;
    rows.reverse();
    rows.iter_mut().for_each(|row| row.test.insert(0, 'x'));
    let other = app.dataset(made_up::csv_of(&rows[15..150])).await;
    let b = app.evaluate(&other, json!([length])).await;
    let with = async |job: &str| {
        app.get(&format!("{a}/comparison?with={}", job.rsplit('/').next().unwrap())).await
    };

    let found = with(&b).await.json(200);
    assert_eq!(
        json!([found["packages"], found["only_in_a"], found["only_in_b"]]),
        json!([40, 10, 5])
    );
    let expected = app.read(&format!("{together}/metrics")).await;
    assert_eq!(found["gaps"], expected["gaps"]);
    assert_eq!(found["predictors_b"][0], expected["predictors"][1]);

    let narrow = app.start_job(json!({"dataset_id": other, "predictors": [length]})).await;
    app.succeeded(&narrow).await;
    assert_eq!(with(&narrow).await.json(200)["screen"], "reliable");
    with(&format!("{narrow}&screen=all")).await.refused(422, "a job that scored only reliable");
    with(&disjoint).await.refused(422, "no test with the same texts");
    with(text(&other)).await.refused(422, "names no evaluation");
}
