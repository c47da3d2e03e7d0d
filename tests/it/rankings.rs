use std::time::Duration;

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::app::send;
use crate::support::{Act, App, Fake, assert_near, items, made_up, number, text, until};

pub const CURIOUS: &str = "She Asked Her Doctor One Question. The Answer Left Her Speechless.";
pub const DULL: &str = "Committee Publishes Annual Report On Regional Water Policy";
pub const PLAIN: &str = "Five Small Habits That Make Mornings Easier";

pub fn at(ranking: &Value, index: usize) -> &Value {
    items(&ranking["variants"]).iter().find(|variant| variant["index"] == index).unwrap()
}

#[tokio::test]
async fn the_built_in_ranker_orders_variants_with_odds_and_stores_the_result() {
    let app = App::start().await;
    let ranking = app
        .rank(
            json!({"variants": [DULL, CURIOUS, format!(" {CURIOUS}")], "validated_by": "upworthy"}),
        )
        .await;
    let variants = items(&ranking["variants"]);
    let places: Vec<_> =
        variants.iter().map(|v| (number(&v["index"]), number(&v["rank"]))).collect();
    assert_eq!(places, [(1.0, 1.0), (2.0, 1.0), (0.0, 2.0)]);
    assert_near(
        &json!(variants.iter().map(|v| number(&v["win_probability"])).sum::<f64>()),
        1.0,
        1e-9,
    );
    assert_eq!((&ranking["verdict"], &ranking["live_test"]), (&json!("clear"), &Value::Null));
    let lift = &variants[0]["lift"];
    assert!(number(&lift["ci95"][0]) < number(&lift["mean"]) && number(&lift["mean"]) > 0.2);

    let path = format!("/v1/rankings/{}", text(&ranking["id"]));
    assert_eq!(app.read(&path).await, ranking);
    assert_eq!(app.all("/v1/rankings", 5).await, [ranking]);
    assert_eq!(app.delete(&path).await.status, 204);
    app.get(&path).await.refused(404, "no such ranking");

    let close = app.rank(json!({"variants": [PLAIN, PLAIN.replace("Five", "Six"), DULL]})).await;
    assert_eq!(close["verdict"], "too_close");
    assert!(items(&close["live_test"]["variants"]).contains(&json!(0)));
    assert!(number(&close["live_test"]["impressions_per_variant"]) > 1_000.0);
}

#[tokio::test]
async fn a_score_depends_on_neither_position_nor_neighbours() {
    // Separate processes, so that no cache can make them agree.
    let (first, second) = (App::start().await, App::start().await);
    let mut crowd: Vec<_> = made_up::rows(60, 1).into_iter().map(|row| row.text).collect();
    crowd.insert(37, PLAIN.to_owned());
    crowd.insert(3, DULL.repeat(9));
    let alone = first.rank(json!({"variants": [PLAIN, "Hi"]})).await;
    let typeset = first.rank(json!({"variants": ["It's \"free\"...", "It’s “free”…"]})).await;
    assert_eq!(at(&typeset, 0)["score"], at(&typeset, 1)["score"]);
    let among = second.rank(json!({"variants": crowd})).await;
    assert_eq!(at(&alone, 0)["score"], at(&among, 38)["score"]);
}

#[tokio::test]
async fn a_long_text_is_read_to_its_end_or_refused() {
    let app = App::start().await;
    let long = |end: &str| format!("{}{end}", "and so on ".repeat(150));
    let ranking = app.rank(json!({"variants": [long(CURIOUS), long(DULL)]})).await;
    assert_ne!(at(&ranking, 0)["score"], at(&ranking, 1)["score"]);
    let refused = app.post("/v1/rankings", json!({"variants": [PLAIN, "! ".repeat(600)]})).await;
    assert_eq!(refused.refused(422, "limit of 512")["field"], "variants[1].text");
}

#[tokio::test]
async fn unfamiliar_texts_get_even_odds_and_a_reason() {
    let app = App::start().await;
    for texts in [
        ["Warum die Bahn so oft zu spät kommt", "Diese Frau hat etwas Unglaubliches getan"],
        ["No vas a creer lo que pasó después", "Diez razones para visitar este pueblo en verano"],
        ["Почему поезда опаздывают", "この冬に読みたい本"],
        ["xqzt vbnk wrrp", "asdf qwer zxcv uiop"],
    ] {
        let ranking = app.rank(json!({"variants": texts})).await;
        assert_near(&at(&ranking, 0)["win_probability"], 0.5, 0.03);
        assert!(text(&ranking["warnings"][0]).contains("unlike anything"), "{texts:?}");
    }
    let shop = [
        "Spring sale: 20% off all sandals",
        "Last chance: free shipping ends tonight",
        "Your invoice is ready",
    ];
    assert_eq!(app.rank(json!({"variants": shop})).await["warnings"], json!([]));
}

#[tokio::test]
async fn live_counts_move_the_odds_by_their_weight() {
    let app = App::start().await;
    let after = async |impressions: u64| {
        let variant = |text: &str, rate: u64| json!({"text": text, "impressions": impressions, "clicks": impressions * rate / 100});
        app.rank(json!({"variants": [variant(CURIOUS, 1), variant(DULL, 2)], "validated_by": "upworthy"})).await
    };
    assert_eq!(after(100).await["variants"][0]["index"], 0);
    let settled = after(50_000).await;
    assert_eq!(settled["variants"][0]["index"], 1);
    assert!(number(&settled["variants"][0]["win_probability"]) > 0.999);
}

#[tokio::test]
async fn a_words_effect_is_what_the_score_loses_without_it() {
    let app = App::start().await;
    let ranking =
        app.rank(json!({"variants": [PLAIN, PLAIN.replace("Small ", "")], "explain": true})).await;
    let word = &at(&ranking, 0)["words"][1];
    assert_eq!(word["word"], "Small");
    assert_near(
        &word["effect"],
        number(&at(&ranking, 0)["score"]) - number(&at(&ranking, 1)["score"]),
        1e-8,
    );
    assert_eq!(
        app.read(&format!("/v1/rankings/{}?explain=true", text(&ranking["id"]))).await,
        ranking
    );
}

#[tokio::test]
async fn a_panel_shows_each_personas_scores_and_a_slow_model_is_polled() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let panel = json!({"kind": "panel", "model": "fake/priced"});
    let ranking = app.rank(json!({"variants": [CURIOUS, DULL, DULL], "predictor": panel})).await;
    assert_eq!(fake.count(), 60);
    let personas = items(&at(&ranking, 0)["personas"]);
    assert_eq!(personas.len(), 10);
    assert_near(
        &at(&ranking, 0)["score"],
        personas.iter().map(|p| number(&p["score"])).sum::<f64>() / 10.0,
        1e-8,
    );
    assert_eq!(at(&ranking, 0)["win_probability"], Value::Null);
    assert_eq!(at(&ranking, 1)["rank"], at(&ranking, 2)["rank"]);

    fake.script(|_| Act::Slow(Duration::from_millis(500)));
    let request = json!({"variants": [PLAIN, DULL], "predictor": {"kind": "baseline", "model": "fake/priced"}});
    let accepted =
        send(app.request(Method::POST, "/v1/rankings").header("prefer", "wait=0").json(&request))
            .await;
    assert_eq!(accepted.status, 202);
    let location = accepted.headers["location"].to_str().unwrap();
    let done =
        until("it is ranked", async || Some(app.get(location).await).filter(|a| a.status == 200))
            .await;
    assert_eq!(items(&done.json(200)["variants"]).len(), 2);
}

#[tokio::test]
async fn a_model_gets_odds_from_a_job_that_validated_it_whatever_that_jobs_screen() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let (dataset, baseline) = (
        app.dataset(made_up::csv(400, 2)).await,
        json!({"kind": "baseline", "model": "fake/m", "draws": 2}),
    );
    let mut lifts = Vec::new();
    for screen in ["all", "reliable"] {
        let job = app
            .start_job(json!({"dataset_id": dataset, "predictors": [baseline], "screen": screen}))
            .await;
        let id = app.succeeded(&job).await["id"].clone();
        let ranking = app
            .rank(json!({"variants": [PLAIN, DULL], "predictor": baseline, "validated_by": id}))
            .await;
        let gap = number(&at(&ranking, 1)["score"]) - number(&at(&ranking, 0)["score"]);
        assert_eq!(number(&at(&ranking, 1)["win_probability"]) > 0.5, gap > 0.0);
        let ends = [0, 1].map(|end| number(&at(&ranking, 1)["lift"]["ci95"][end]).ln_1p());
        lifts.push((ends[0] + ends[1]) / 2.0 / gap);

        let other =
            json!({"kind": "baseline", "model": "fake/m", "draws": 2, "wording": "audience"});
        app.post(
            "/v1/rankings",
            json!({"variants": [PLAIN, DULL], "predictor": other, "validated_by": id}),
        )
        .await
        .refused(422, "same model");
    }
    // Logit CTR is the appeal, and a score is half the appeal plus noise with half its variance.
    for slope in lifts {
        assert_near(&json!(slope), 4.0 / 3.0, 0.2);
    }
}
