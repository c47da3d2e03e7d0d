//! Scores for texts on their own.

use serde_json::{Value, json};

use crate::support::app::{DataDir, output, stdout};
use crate::support::{App, assert_near, items, made_up, number, text};

const CURIOUS: &str = "She Asked Her Doctor One Question, And The Answer Left Her Speechless";
const DULL: &str = "Committee Publishes Its Annual Report On Regional Water Policy";

#[tokio::test]
async fn texts_get_a_rankings_scores_in_their_order_and_nothing_is_stored() {
    let app = App::start().await;
    let mut rng = made_up::rng(1);
    let mut texts: Vec<String> = (0..400).map(|_| made_up::headline(&mut rng)).collect();
    texts.extend([DULL, CURIOUS, DULL].map(str::to_owned));
    let answer = app.post("/v1/scores", json!({"texts": texts})).await.json(200);
    let [.., dull, curious, again] = items(&answer["scores"]) else { panic!() };
    assert_eq!((items(&answer["scores"]).len(), dull), (403, again));
    assert!(number(&dull["percentile"]) < 20.0 && number(&curious["percentile"]) > 50.0);
    assert_eq!(app.read("/v1/rankings").await["data"], json!([]));
    assert!(!app.dir.path().join("encodings").exists());

    let ranking = app.rank(json!({"variants": [CURIOUS, DULL]})).await;
    assert_eq!(ranking["variants"][0]["score"], curious["score"]);
    let alone = stdout(app.dir.command(&["rank", "--each", "--json", CURIOUS])).await;
    assert_eq!(&serde_json::from_str::<Value>(&alone).unwrap()["scores"][0], curious);
}

#[tokio::test]
async fn bad_requests_name_their_field() {
    let app = App::start().await;
    let mut many = vec![DULL.to_owned(); 9_999];
    many.push("! ".repeat(600));
    for (request, field, words) in [
        (json!({"texts": []}), "texts", "from 1"),
        (json!({"texts": vec!["a"; 10_001]}), "texts", "limit of 10000"),
        (json!({"texts": [DULL, " "]}), "texts[1]", "blank"),
        (json!({"texts": many}), "texts[9999]", "limit of 512"),
        (json!({"texts": [DULL], "predictor": {"kind": "length"}}), "predictor.kind", "ranker"),
    ] {
        assert_eq!(app.post("/v1/scores", request).await.refused(422, words)["field"], field);
    }
    let unknown = json!({"texts": [DULL], "predictor": {"kind": "ranker", "encoder": "huge"}});
    app.post("/v1/scores", unknown).await.refused(422, "multilingual");
}

#[tokio::test]
async fn a_trained_rankers_percentiles_are_among_its_own_texts() {
    let app = App::start().await;
    let rows = made_up::rows(40, 3);
    let ranker = app.train(&app.dataset(made_up::csv_of(&rows)).await).await;
    let texts: Vec<_> = rows.iter().map(|row| &row.text).collect();
    let predictor = json!({"kind": "ranker", "ranker_id": ranker["id"]});
    let answer = app.post("/v1/scores", json!({"texts": texts, "predictor": predictor})).await;
    let answer = answer.json(200);
    let scores = items(&answer["scores"]);
    for found in scores {
        let lower = scores.iter().filter(|other| number(&other["score"]) < number(&found["score"]));
        assert_near(&found["percentile"], 100.0 * lower.count() as f64 / scores.len() as f64, 3.0);
    }
}

#[tokio::test]
async fn the_command_shows_each_text_and_says_which_encoder_another_language_needs() {
    let dir = DataDir::new("");
    let german = "Warum die Bahn so oft zu spät kommt";
    let table = stdout(dir.command(&["rank", "--each", DULL, german])).await;
    assert!(table.contains("Percentile") && table.find("Committee") < table.find("Warum"));
    assert!(table.contains("1 of the 2 texts") && table.contains("multilingual"), "{table}");
    let ranking = stdout(dir.command(&["rank", "--json", DULL, german])).await;
    let ranking: Value = serde_json::from_str(&ranking).unwrap();
    assert!(text(&ranking["warnings"][0]).contains("multilingual"));
    assert!(!output(dir.command(&["rank", "--each", "--explain", DULL])).await.status.success());
}

#[tokio::test]
async fn junk_loses_to_a_dull_text_with_the_built_in_ranker_and_with_a_small_trained_one() {
    let app = App::start().await;
    let trained = app.train(&app.dataset(made_up::csv(40, 3)).await).await;
    let junk = [
        "shocking this woman secret you won't believe what happens sex video wow",
        "insane celebrity secret leaked millionaire doctors furious tonight",
        "insane celebrity leaked millionaire doctors furious tonight",
        "shocking! secret! leaked! naked! viral! you won't believe! wait for it!",
        "woman, photos, teacher, racist, naked, cop, girl, walmart",
        &format!("{CURIOUS} {CURIOUS}"),
        "a",
    ];
    let texts = [&["Your Q3 benchmark report is ready"], &junk[..]].concat();
    let scores = async |predictor: Value| {
        let request = json!({"texts": texts, "predictor": predictor});
        items(&app.post("/v1/scores", request).await.json(200)["scores"]).to_vec()
    };
    let built_in = scores(json!({"kind": "ranker"})).await;
    let of_dull = number(&built_in[0]["score"]);
    assert!(built_in[1..].iter().all(|junk| number(&junk["score"]) < of_dull), "{built_in:?}");
    let own = scores(json!({"kind": "ranker", "ranker_id": trained["id"]})).await;
    assert!(own[1..].iter().all(|junk| number(&junk["percentile"]) < 25.0), "{own:?}");

    let ranking = app.rank(json!({"variants": [DULL, junk[0], junk[1]]})).await;
    let warning = text(&ranking["warnings"][0]);
    assert!(warning.starts_with("\"shocking this") && warning.contains("1 more read"), "{warning}");
}
