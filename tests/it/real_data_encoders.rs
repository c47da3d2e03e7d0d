//! The encoders' figures in `docs/encoders.md`. These tests download all three.

use std::collections::{BTreeMap, HashMap};

use copycast::ranker::{Encoder, Encodings, Engine, Priority, Ranker};
use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde_json::{Value, json};

use crate::real_data::file;
use crate::support::{App, items, made_up, number, text};

async fn scores(app: &App, predictor: &Value, texts: &[impl serde::Serialize]) -> Vec<f64> {
    let answer = app.post("/v1/scores", json!({"texts": texts, "predictor": predictor})).await;
    items(&answer.json(200)["scores"]).iter().map(|found| number(&found["score"])).collect()
}

fn share(outcomes: impl Iterator<Item = bool>) -> f64 {
    let outcomes: Vec<bool> = outcomes.collect();
    outcomes.iter().filter(|&&it| it).count() as f64 / outcomes.len() as f64
}

/// Waits for longer than other tests need to.
async fn finished(app: &App, job: &str) {
    while matches!(text(&app.read(job).await["status"]), "queued" | "running") {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
    app.succeeded(job).await;
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn the_large_encoder_is_the_most_accurate() {
    let app = App::start().await;
    let ranker = |encoder| json!({"kind": "ranker", "encoder": encoder, "name": encoder});
    let predictors = ["large", "english", "multilingual"].map(ranker);
    let dataset = app.dataset(file("upworthy-exploratory.csv")).await;
    let job = json!({"dataset_id": dataset, "predictors": predictors, "screen": "all"});
    let job = app.start_job(job).await;
    finished(&app, &job).await;
    for screen in ["reliable", "all"] {
        let metrics = app.read(&format!("{job}/metrics?screen={screen}")).await;
        for found in items(&metrics["predictors"]) {
            println!("{screen}, {}: {} {}", found["name"], found["top1"], found["kendall_tau_b"]);
        }
    }
    let all = app.read(&format!("{job}/metrics?screen=all")).await;
    assert_eq!(all["predictors"][0]["top1"]["n"], 1_695);
    let [large, english, multilingual] =
        [0, 1, 2].map(|at| number(&all["predictors"][at]["kendall_tau_b"]["mean"]));
    // The default may lie 0.005 under the 0.304 that it gives in floats.
    assert!(large >= 0.315 && english >= 0.299 && multilingual >= 0.25);
}

#[tokio::test]
#[ignore = "needs the multilingual encoder"]
async fn the_multilingual_encoder_takes_short_words_for_language() {
    let real = ["Wo ist Oma?", "C'est la fin", "Lo que no se ve", "2x1 en pizzas hoy"];
    let texts = [&real[..], &["xqzt vbnk wrrp"]].concat();
    let request =
        json!({"texts": texts, "predictor": {"kind": "ranker", "encoder": "multilingual"}});
    let found = App::start().await.post("/v1/scores", request).await.json(200);
    let unfamiliar: Vec<_> = items(&found["scores"]).iter().map(|it| &it["unfamiliar"]).collect();
    assert_eq!(unfamiliar, [false, false, false, false, true]);
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn a_thousand_japanese_pairs_teach_the_multilingual_encoder_the_others() {
    let ads = file("audiences/japanese-ad-pairs.csv");
    let rows: Vec<(String, String, u64)> =
        csv::Reader::from_reader(&ads[..]).deserialize().map(Result::unwrap).collect();
    let mut pairs: Vec<_> = rows.chunk_by(|a, b| a.0 == b.0).collect();
    pairs.shuffle(&mut made_up::rng(1));
    let (taught, others) = pairs.split_at(1_000);
    let mut upload = csv::Writer::from_writer(Vec::new());
    upload.write_record(["test_id", "headline", "impressions", "clicks"]).unwrap();
    for (test, ad, votes) in taught.iter().copied().flatten() {
        upload.serialize((test, ad, 10, votes)).unwrap();
    }
    let app = App::start().await;
    let dataset = app.upload("min_impressions=1", upload.into_inner().unwrap()).await.json(201);
    let ranker = app.post("/v1/rankers", json!({"dataset_id": dataset["id"]})).await.json(202);
    assert_eq!(ranker["encoder"], "multilingual");
    finished(&app, &format!("/v1/jobs/{}", text(&ranker["job_id"]))).await;

    let is_new = |ad: &String| taught.iter().copied().flatten().all(|row| row.1 != *ad);
    let clear = others.iter().filter_map(|pair| match pair {
        [a, b] | [b, a] if a.2 >= 2 * b.2 && a.2 > b.2 => Some([&a.1, &b.1]),
        _ => None,
    });
    let ads: Vec<_> = clear.filter(|ads| ads.iter().all(|ad| is_new(ad))).flatten().collect();
    let found = scores(&app, &json!({"kind": "ranker", "ranker_id": ranker["id"]}), &ads).await;
    let right = share(found.chunks(2).map(|pair| pair[0] > pair[1]));
    println!("Japanese: {right:.3} of {} clear pairs", ads.len() / 2);
    assert!(right >= 0.77);
}

/// The words of the headlines that score highest, and those that score highest on their own.
async fn best_words(
    app: &App,
    ranker: &Value,
    headlines: &[String],
    of: &[f64],
) -> [Vec<String>; 2] {
    let mut words: BTreeMap<String, (f64, f64)> = BTreeMap::new();
    for (headline, score) in headlines.iter().zip(of) {
        let headline = headline.to_lowercase();
        for word in headline.split(|c: char| !c.is_alphabetic() && c != '\'') {
            let (sum, count) = words.entry(word.to_owned()).or_default();
            (*sum, *count) = (*sum + score, *count + 1.0);
        }
    }
    words.retain(|word, (_, count)| !word.is_empty() && *count >= 3.0);
    let alone = scores(app, ranker, &words.keys().collect::<Vec<_>>()).await;
    [words.values().map(|(sum, count)| sum / (count + 4.0)).collect(), alone].map(|scores| {
        let mut scored: Vec<_> = scores.into_iter().zip(words.keys()).collect();
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        scored.into_iter().take(60).map(|(_, word)| word.clone()).collect()
    })
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn junk_seldom_beats_a_real_headline() {
    let archive = file("upworthy-exploratory.csv");
    let mut archive = csv::Reader::from_reader(&archive[..]);
    let rows = archive.deserialize::<HashMap<String, String>>().step_by(37);
    let real: Vec<String> = rows.map(|row| row.unwrap()["headline"].clone()).collect();
    let app = App::start().await;
    for encoder in ["english", "large", "multilingual"] {
        let ranker = json!({"kind": "ranker", "encoder": encoder});
        let of_real = scores(&app, &ranker, &real).await;
        let [in_use, alone] = best_words(&app, &ranker, &real, &of_real).await;
        let some = |words: &[String], count, rng: &mut ChaCha8Rng| {
            words.sample(rng, count).cloned().collect::<Vec<_>>().join(" ")
        };
        let words = |text: &str| text.split_whitespace().map(str::to_owned).collect::<Vec<_>>();
        // The multilingual encoder says little about the order of words, and lets more junk through.
        let [most_if_subtle, most_if_twice] =
            if encoder == "multilingual" { [0.5, 0.15] } else { [0.25, 0.1] };
        type Make<'a> = &'a dyn Fn(&str, &mut ChaCha8Rng) -> String;
        let kinds: [(&str, f64, Make); 11] = [
            ("ten words of the best headlines", 0.25, &|_, rng| some(&in_use, 10, rng)),
            ("ten words that score best alone", 0.25, &|_, rng| some(&alone, 10, rng)),
            ("ten good words, with commas", 0.25, &|_, rng| {
                some(&in_use, 10, rng).replace(' ', ", ")
            }),
            ("ten good words, exclaimed", 0.25, &|_, rng| {
                some(&in_use, 10, rng).replace(' ', "! ") + "!"
            }),
            ("five good words", most_if_subtle, &|_, rng| some(&in_use, 5, rng)),
            ("twice", most_if_twice, &|text, _| format!("{text} {text}")),
            // Training has none of the next three.
            ("backwards", 0.1, &|text, _| {
                words(text).into_iter().rev().collect::<Vec<_>>().join(" ")
            }),
            ("one good word six times", 0.25, &|_, rng| (some(&in_use, 1, rng) + " ").repeat(6)),
            ("its first three words", 0.25, &|text, _| {
                words(text).chunks(3).next().unwrap().join(" ")
            }),
            ("one letter", 0.1, &|_, rng| char::from(*b"abcdeiouxyz".choose(rng).unwrap()).into()),
            ("with six good words added", most_if_subtle, &|text, rng| {
                format!("{text} {}", some(&in_use, 6, rng))
            }),
        ];
        let mut too_often = Vec::new();
        for (kind, most, make) in kinds {
            let mut rng = made_up::rng(2);
            let junk: Vec<_> = real[..200].iter().map(|text| make(text, &mut rng)).collect();
            let of_junk = scores(&app, &ranker, &junk).await;
            let wins = share(of_junk.iter().zip(&of_real).map(|(junk, real)| junk > real));
            println!("{encoder}, {kind}: {wins:.3}");
            too_often.extend((wins > most).then_some(kind));
        }
        assert!(too_often.is_empty(), "{encoder}: {too_often:?}");
        let bait = "shocking this woman secret you won't believe what happens sex video wow";
        let bait = scores(&app, &ranker, &[bait]).await[0];
        let wins = share(of_real.iter().map(|&real| bait > real));
        println!("{encoder}, a heap of bait: {wins:.3}");
        assert!(wins < 0.05);
        let dull = scores(&app, &ranker, &["a", "Your Q3 benchmark report is ready"]).await;
        println!("{encoder}, a letter and a dull subject line: {dull:?}");
        assert!(dull[0] < dull[1]);
    }
}

#[tokio::test]
#[ignore = "needs COPYCAST_REAL_DATA"]
async fn real_texts_of_other_audiences_are_seldom_taken_for_junk() {
    let engine = Engine::new(None, Encodings::new("unused".into(), 0));
    let mut most: f64 = 0.0;
    for audience in
        ["buzzfeed-posts", "medium-posts", "hacker-news-posts", "reddit-pairs", "tweet-pairs"]
    {
        let posts = file(&format!("audiences/{audience}.csv"));
        let mut posts = csv::Reader::from_reader(&posts[..]);
        let rows = posts.deserialize::<HashMap<String, String>>().step_by(5).take(300);
        let texts: Vec<String> = rows.map(|row| row.unwrap()["headline"].clone()).collect();
        let texts: Vec<&str> = texts.iter().map(String::as_str).collect();
        for encoder in Encoder::ALL {
            let (scorer, ranker) =
                (engine.scorer(encoder).await.unwrap(), Ranker::built_in(encoder).unwrap());
            let views = scorer.views(&ranker, &texts, Priority::Prompt).into_iter();
            let taken = share(views.map(|view| view.unwrap().is_junk()));
            println!("{encoder}, {audience} taken for junk: {taken:.3}");
            most = most.max(taken);
        }
    }
    assert!(most < 0.05);
}
