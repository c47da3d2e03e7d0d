//! What odds rest on, and that a ranking agrees with itself.

use serde_json::{Value, json};

use crate::rankings::{CURIOUS, DULL, PLAIN, at};
use crate::support::made_up::{self, Row};
use crate::support::{App, Fake, assert_near, items, number, text};

const MIRACLE: &str = "Our vitamin cures cancer. Doctors are hiding it.";

fn odds(ranking: &Value, index: usize) -> f64 {
    number(&at(ranking, index)["win_probability"])
}

fn column(ranking: &Value, name: &str) -> Value {
    items(&ranking["variants"]).iter().map(|variant| variant[name].clone()).collect()
}

#[tokio::test]
async fn the_default_odds_are_cautious_and_upworthys_are_sharp_in_the_same_order() {
    let app = App::start().await;
    let variants = json!([DULL, MIRACLE]);
    let unknown = app.rank(json!({"variants": variants})).await;
    let upworthy = app.rank(json!({"variants": variants, "validated_by": "upworthy"})).await;
    assert_eq!(column(&unknown, "index"), column(&upworthy, "index"));
    assert!(odds(&unknown, 1) < 0.65 && odds(&upworthy, 1) > 0.8, "{unknown}");
    for (ranking, verdict, source, words) in [
        (&unknown, "too_close", "other_audiences", "Nothing is known of your readers"),
        (&upworthy, "clear", "upworthy", "Upworthy's readers"),
    ] {
        assert!(ranking["verdict"] == verdict && ranking["odds_basis"]["source"] == source);
        assert!(text(&ranking["odds_basis"]["summary"]).contains(words));
    }
    for (validated_by, kind, cause) in
        [("upworthy", "length", "only for the built-in"), ("x", "ranker", "a job's id")]
    {
        let request = json!({"variants": variants, "validated_by": validated_by, "predictor": {"kind": kind}});
        assert_eq!(
            app.post("/v1/rankings", request).await.refused(422, cause)["field"],
            "validated_by"
        );
    }
}

#[tokio::test]
async fn a_job_earns_a_ranker_sharper_odds_or_reverses_them() {
    let app = App::start().await;
    let texts: Vec<_> =
        made_up::rows_with(11, 50, 2, |_| 0.0).into_iter().map(|row| row.text).collect();
    let scored = app.rank(json!({"variants": texts})).await;
    for (slope, favourite) in [(3.0, 0), (-3.0, 1)] {
        let row = |(index, text): (usize, &String)| {
            let logit =
                slope * number(&at(&scored, index)["score"]) + 0.2 * made_up::appeal(text) - 1.5;
            let clicks = (9_000.0 * copycast::validity::stats::logistic(logit)) as u64;
            Row { test: (index / 2).to_string(), text: text.clone(), impressions: 9_000, clicks }
        };
        let rows: Vec<_> = texts.iter().enumerate().map(row).collect();
        let dataset = app.dataset(made_up::csv_of(&rows)).await;
        let job = app.evaluate(&dataset, json!([{"kind": "ranker"}, {"kind": "length"}])).await;
        let id = &app.read(&job).await["id"];
        let ranking = app.rank(json!({"variants": [CURIOUS, DULL], "validated_by": id})).await;
        assert!(
            odds(&ranking, favourite) > 0.95 && at(&ranking, favourite)["rank"] == 1,
            "{ranking}"
        );
        assert_eq!(text(&ranking["odds_basis"]["summary"]).contains("reverse"), slope < 0.0);

        let metrics = app.read(&format!("{job}/metrics")).await;
        let check = &metrics["predictors"][0]["calibration"];
        assert_near(&check["even_log_loss"], 2f64.ln(), 1e-9);
        assert_eq!(number(&check["log_loss"]) < 2f64.ln(), slope > 0.0);
        assert_eq!(metrics["predictors"][1]["calibration"], Value::Null);
    }
}

#[tokio::test]
async fn a_ranker_that_cannot_be_judged_is_unsure_and_its_rankings_outlast_it() {
    let app = App::start().await;
    let crime = |text: &str| {
        3.0 + f64::from(text.contains("steals") || text.contains("burns") || text.len() > 42)
    };
    let file = made_up::csv_of(&made_up::rows_with(12, 20, 4, crime));
    let ranker = app.train(&app.upload("name=Crime", file).await.json(201)["id"]).await;
    let variants =
        ["A stubborn teacher steals a bicycle in Toronto", "A shy poet buys a map in Peru"];
    let request =
        json!({"variants": variants, "predictor": {"kind": "ranker", "ranker_id": ranker["id"]}});
    let ranking = app.rank(request).await;
    assert!(odds(&ranking, 0).max(odds(&ranking, 1)) < 0.75, "{ranking}");
    assert!(text(&ranking["odds_basis"]["summary"]).contains("too few results"));
    let test = &ranking["live_test"];
    assert!(test["ctr_source"] == "audience" && number(&test["assumed_ctr"]) > 0.35, "{test}");

    let path = format!("/v1/rankings/{}", text(&ranking["id"]));
    app.delete(&format!("/v1/rankers/{}", text(&ranker["id"]))).await;
    assert_eq!(app.read(&path).await["predictor"]["ranker_name"], "Crime");
    app.get(&format!("{path}?explain=true")).await.refused(409, "has been deleted");
}

#[tokio::test]
async fn a_ranking_by_another_releases_ranker_is_not_explained_by_this_one() {
    let app = App::start().await;
    let ranking = app.rank(json!({"variants": [PLAIN, DULL]})).await;
    let mut earlier = ranking.clone();
    earlier["predictor"]["ranker_hash"] = json!("0".repeat(64));
    earlier["variants"][0]["score"] = json!(number(&ranking["variants"][0]["score"]) + 0.1);
    let rewrite = sqlx::query("update rankings set result = $1::json").bind(earlier.to_string());
    rewrite.execute(&mut app.dir.database().await).await.unwrap();
    let explain = format!("/v1/rankings/{}?explain=true", text(&ranking["id"]));
    app.get(&explain).await.refused(409, "replaced by an upgrade");
}

#[tokio::test]
async fn copies_are_one_contender_and_what_the_ranker_cannot_see_ties() {
    let app = App::start().await;
    let (straight, curly) = ("It's \"Free\" For One Day", " It’s “Free” For One Day\n");
    let once = app.rank(json!({"variants": [straight, DULL]})).await;
    let twice = app.rank(json!({"variants": [straight, DULL, curly]})).await;
    assert_eq!(column(&twice, "copy_of"), json!([null, 0, null]));
    assert_eq!(column(&twice, "rank"), json!([1, 1, 2]));
    assert_eq!([0, 1, 2].map(|index| odds(&twice, index)), [odds(&once, 0), odds(&once, 1), 0.0]);
    assert_eq!(twice["live_test"]["variants"], json!([0, 1]));
    assert_eq!(app.rank(json!({"variants": [DULL, DULL]})).await["live_test"], Value::Null);

    let shouted = app.rank(json!({"variants": [PLAIN, PLAIN.to_uppercase()]})).await;
    assert_eq!(column(&shouted, "rank"), json!([1, 1]));
    assert_eq!(at(&shouted, 1)["lift"]["mean"], 0.0);
    assert!(text(&shouted["warnings"][0]).contains("cannot see, such as case"));
}

#[tokio::test]
async fn an_unfamiliar_text_is_ranked_by_its_odds_and_rare_english_is_not_unfamiliar() {
    let app = App::start().await;
    let foreign = ["Warum die Bahn so oft zu spät kommt", "xqzt vbnk wrrp", "この冬に読みたい本"];
    for validated_by in [Value::Null, json!("upworthy")] {
        let variants =
            [&foreign[..], &[DULL, "Minutes Of The Board", "Notice Of Annual Meeting"]].concat();
        let ranking = app.rank(json!({"variants": variants, "validated_by": validated_by})).await;
        assert!(items(&ranking["variants"]).is_sorted_by_key(|v| -number(&v["win_probability"])));
        assert!((0..6).all(|index| at(&ranking, index)["unfamiliar"] == (index < 3)), "{ranking}");
        let odds = |index| number(&at(&ranking, index)["win_probability"]);
        assert!((3..6).all(|familiar| odds(1) <= odds(familiar) + 1e-9), "{ranking}");
    }
    let rare = [
        "Are You Overpaying?",
        "Unboxing skincare bestsellers",
        "Kubernetes autoscaling explained",
    ];
    assert_eq!(app.rank(json!({"variants": rare})).await["warnings"], json!([]));
}

#[tokio::test]
async fn live_counts_rank_a_predictor_that_has_no_calibration() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let variant =
        |text: &str, clicks: u64| json!({"text": text, "impressions": 100_000, "clicks": clicks});
    for predictor in
        [json!({"kind": "length"}), json!({"kind": "baseline", "model": "fake/priced"})]
    {
        for (long, short) in [(100, 9_000), (9_000, 100)] {
            let variants = [variant(DULL, long), variant("Short", short)];
            let ranking = app.rank(json!({"variants": variants, "predictor": predictor})).await;
            assert_eq!(ranking["variants"][0]["index"], usize::from(short > long));
            assert!(
                ranking["verdict"] == "clear" && ranking["odds_basis"]["source"] == "counts_alone"
            );
        }
    }
}

#[tokio::test]
async fn a_live_test_is_sized_by_the_rate_that_is_given() {
    let app = App::start().await;
    let test = async |ctr: Value| {
        app.rank(json!({"variants": [PLAIN, DULL], "assumed_ctr": ctr})).await["live_test"].clone()
    };
    let (opens, clicks) = (test(json!(0.4)).await, test(json!(0.004)).await);
    assert_eq!(json!([opens["assumed_ctr"], opens["ctr_source"]]), json!([0.4, "request"]));
    let ratio =
        number(&clicks["impressions_per_variant"]) / number(&opens["impressions_per_variant"]);
    assert_near(&json!(ratio), 0.4 * 0.6 / (0.004 * 0.996), 6.0);
    assert_eq!(test(Value::Null).await["ctr_source"], "example");
    app.post("/v1/rankings", json!({"variants": [PLAIN, DULL], "assumed_ctr": 40}))
        .await
        .refused(422, "assumed_ctr");
}
