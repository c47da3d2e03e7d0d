use std::collections::{HashMap, HashSet};
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::fake::CALL_USD;
use crate::support::{Act, App, Fake, assert_near, items, made_up, number, text};

fn panel_and_baseline() -> Value {
    json!([{"kind": "panel", "model": "fake/priced"}, {"kind": "baseline", "model": "fake/priced"}])
}

#[tokio::test]
async fn a_panel_and_a_baseline_make_thirty_distinct_calls_a_variant_and_their_metrics_follow() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let rows = made_up::rows(12, 3);
    let job = app.evaluate(&app.dataset(made_up::csv_of(&rows)).await, panel_and_baseline()).await;

    let calls = fake.calls();
    assert_eq!(
        calls.iter().map(|call| (&call.prompt, call.seed)).collect::<HashSet<_>>().len(),
        calls.len()
    );
    let mut intents: HashMap<(bool, &str), Vec<f64>> = HashMap::new();
    for call in &calls {
        let headline = call.headlines()[0];
        intents
            .entry((call.prompt.contains("Age:"), headline))
            .or_default()
            .push(call.intent(headline));
    }
    assert_eq!(intents.values().map(Vec::len).collect::<Vec<_>>(), [30; 72]);

    let metrics = app.read(&format!("{job}/metrics")).await;
    let top1 = [true, false].map(|is_panel| {
        let hit = |test: &&[made_up::Row]| {
            let best = |by: &dyn Fn(&made_up::Row) -> f64| {
                test.iter().max_by(|a, b| by(a).total_cmp(&by(b))).unwrap().text.clone()
            };
            best(&|row| intents[&(is_panel, &*row.text)].iter().sum())
                == best(&|row| row.clicks as f64 / row.impressions as f64)
        };
        rows.chunks(3).filter(hit).count() as f64 / 12.0
    });
    assert_near(&metrics["predictors"][0]["top1"]["mean"], top1[0], 1e-12);
    assert_near(&metrics["predictors"][1]["top1"]["mean"], top1[1], 1e-12);
    assert_near(&metrics["gaps"][0]["top1"]["mean"], top1[0] - top1[1], 1e-12);

    let status = app.read(&job).await;
    assert_eq!(status["progress"], json!({"done": 2160, "failed": 0, "total": 2160, "reused": 0}));
    assert_near(&status["cost_usd"], 2160.0 * CALL_USD, 1e-9);
    let observations = app.observations(&job).await;
    let last_persona = observations.iter().find(|o| o["persona"] == 9 && o["draw"] == 2).unwrap();
    let recorded = [
        "model",
        "model_version",
        "seed",
        "temperature",
        "persona_id",
        "input_tokens",
        "output_tokens",
    ];
    assert_eq!(
        json!(recorded.map(|name| &last_persona[name])),
        json!(["fake/priced", "fake-1", 44, 0.8, "retired-clerk", 100, 10])
    );
    assert_eq!(last_persona["reply"], json!({"click_intent": last_persona["score"]}).to_string());
    assert_eq!(observations.len(), 2160);
    assert!(
        app.server
            .log()
            .lines()
            .any(|line| line.contains("request_id") && line.contains(text(&status["id"])))
    );
}

#[tokio::test]
async fn a_repeat_makes_no_calls_unless_it_opts_out_or_changes_a_setting() {
    let fake = Fake::start().await;
    fake.script(|call| if call.seed == Some(43) { Act::Say("No.".into()) } else { Act::Answer });
    let app = App::with_config(&fake.config("")).await;
    let dataset = app.dataset(made_up::csv(5, 2)).await;
    let run = async |changes: Value, reuse: bool| {
        let mut predictor = json!({"kind": "baseline", "model": "fake/priced", "draws": 3});
        predictor.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        let mut request = json!({"dataset_id": dataset, "predictors": [predictor], "screen": "all", "reuse": reuse, "dry_run": true});
        let (estimate, before) =
            (app.post("/v1/jobs", request.clone()).await.json(200), fake.count());
        request["dry_run"] = json!(false);
        let job = app.start_job(request).await;
        app.succeeded(&job).await;
        (job, (number(&estimate["calls"]) as usize, fake.count() - before))
    };
    let (first, calls) = run(json!({}), true).await;
    assert_eq!(calls, (30, 40));
    let (repeat, calls) = run(json!({}), true).await;
    assert_eq!((calls, &app.read(&repeat).await["cost_usd"]), ((0, 0), &json!(0.0)));
    assert_eq!(
        app.read(&format!("{repeat}/metrics")).await,
        app.read(&format!("{first}/metrics")).await
    );
    assert_eq!(run(json!({}), false).await.1, (30, 40));
    assert_eq!(run(json!({"temperature": 0.5}), true).await.1, (30, 40));

    // Draw 1 was answered with seed 46, which is draw 4's own when there are five.
    let (wider, calls) = run(json!({"draws": 5}), true).await;
    assert_eq!(calls, (30, 40));
    let scored: Vec<_> =
        app.observations(&wider).await.into_iter().filter(|o| o["score"].is_number()).collect();
    assert_eq!(
        scored.iter().map(|o| format!("{} {}", o["text"], o["seed"])).collect::<HashSet<_>>().len(),
        50
    );
}

#[tokio::test]
async fn listwise_shows_every_variant_in_every_place_equally_often() {
    let fake = Fake::start().await;
    fake.script(|call| Act::Say(json!({"click_intents": call.headlines().into_iter().map(made_up::appeal).collect::<Vec<_>>()}).to_string()));
    let app = App::with_config(&fake.config("")).await;
    let predictors = json!([{"kind": "listwise", "model": "fake/priced"}, {"kind": "column", "column": "appeal"}]);
    let dataset = app.dataset(made_up::csv(5, 4)).await;
    let job = app.evaluate(&dataset, predictors.clone()).await;

    let mut places: HashMap<(String, usize), usize> = HashMap::new();
    for call in fake.calls() {
        call.headlines()
            .into_iter()
            .enumerate()
            .for_each(|(place, text)| *places.entry((text.to_owned(), place)).or_default() += 1);
    }
    assert_eq!(places.into_values().collect::<Vec<_>>(), [2; 80]);
    assert_near(&app.read(&job).await["cost_usd"], 40.0 * CALL_USD, 1e-9);
    assert_eq!(
        app.read(&format!("{job}/metrics")).await["gaps"][0]["kendall_tau_b"]["ci95"],
        json!([0.0, 0.0])
    );
    let repeat = app.evaluate(&dataset, predictors).await;
    assert_eq!(fake.count(), 40);
    assert_eq!(
        app.get(&format!("{repeat}/scores")).await.text(),
        app.get(&format!("{job}/scores")).await.text()
    );
}

#[tokio::test]
async fn panels_are_versioned_and_prompts_follow_the_design() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let persona = |id: &str, lean: &str| json!({"id": id, "age_group": id, "gender": "female", "platform": "Email", "news_engagement": "active", "description": "Reads {{audience}}", "lean": lean});
    let create = async |lean| {
        app.post(
            "/v1/panels?name=ours",
            json!({"_version": "1.0", "personas": [persona("a", lean), persona("b", "none")]}),
        )
        .await
        .json(201)
    };
    let first = create("green").await;
    assert_eq!(create("blue").await["id"], "ours@2");
    assert_eq!(app.read("/v1/panels/ours@1").await, first);
    assert_eq!(
        json!(app.all("/v1/panels", 1).await.iter().map(|p| &p["id"]).collect::<Vec<_>>()),
        json!(["ours@2", "ours@1", "upworthy-2014@1"])
    );

    let request = |mut predictor: Value| {
        (predictor["model"], predictor["draws"]) = (json!("fake/m"), json!(1));
        json!({"variants": ["One {{persona.id}}", "Two"], "predictor": predictor})
    };
    let template = "You lean {{ persona.lean }}. {{headline}} Give JSON with click_intent.";
    for (predictor, has, lacks) in [
        (json!({"kind": "panel", "panel": "ours"}), "You are this person", "blue"),
        (
            json!({"kind": "panel", "panel": "ours", "framing": "third_person"}),
            "Habits: Reads {{audience}}",
            "You are",
        ),
        (
            json!({"kind": "panel", "panel": "ours@1", "template": template}),
            "You lean green. <headline>One {{persona.id}}</headline>",
            "blue",
        ),
        (
            json!({"kind": "baseline", "audience": "keen gardeners"}),
            "typical one of the keen gardeners",
            "2014",
        ),
        (json!({"kind": "baseline", "wording": "audience"}), "appeals to U.S.", "You are"),
    ] {
        let before = fake.count();
        app.rank(request(predictor)).await;
        let prompts: String =
            fake.calls()[before..].iter().map(|call| call.prompt.clone()).collect();
        assert!(prompts.contains(has) && !prompts.contains(lacks), "{prompts}");
    }
    for (predictor, cause) in [
        (json!({"kind": "panel", "template": template}), "which the persona \"barista\" lacks"),
        (json!({"kind": "panel", "template": "{{headline}} click_intent"}), "the same prompt"),
        (
            json!({"kind": "baseline", "template": "Rate it: click_intent"}),
            "must hold {{headline}}",
        ),
        (
            json!({"kind": "baseline", "template": "{{headline}} {{mood}} click_intent"}),
            "unknown placeholder \"mood\"",
        ),
        (json!({"kind": "baseline", "template": "{{headline}}"}), "click_intent"),
        (json!({"kind": "baseline", "framing": "third_person"}), "only for a panel"),
        (json!({"kind": "panel", "panel": "ours@3"}), "no such panel"),
    ] {
        app.post("/v1/rankings", request(predictor)).await.refused(422, cause);
    }
}

#[tokio::test]
async fn a_sample_is_seeded_and_metrics_take_only_narrower_screens() {
    let app = App::start().await;
    let dataset = app.dataset(made_up::csv(200, 3)).await;
    let sample = async |seed: u32| {
        let job = app.start_job(json!({"dataset_id": dataset, "predictors": [{"kind": "length"}], "sample": 20, "seed": seed})).await;
        app.succeeded(&job).await;
        (app.get(&format!("{job}/scores")).await.text(), job)
    };
    let (scores, job) = sample(1).await;
    assert_eq!(scores.lines().count(), 61);
    assert_eq!(sample(1).await.0, scores);
    assert_ne!(sample(2).await.0, scores);
    assert!(number(&app.read(&format!("{job}/metrics?screen=strict")).await["packages"]) < 20.0);
    app.get(&format!("{job}/metrics?screen=all")).await.refused(422, "\"screen\": \"all\"");
    app.post(
        "/v1/jobs",
        json!({"dataset_id": dataset, "predictors": [{"kind": "column", "column": "x"}]}),
    )
    .await
    .refused(422, "appeal");
    app.post(
        "/v1/jobs",
        json!({"dataset_id": dataset, "predictors": [{"kind": "length"}, {"kind": "length"}]}),
    )
    .await
    .refused(422, "is taken");
}

#[tokio::test]
async fn a_cancelled_job_keeps_whole_packages_and_resumes_without_repeating_a_call() {
    let fake = Fake::start().await;
    fake.script(|_| Act::Slow(Duration::from_millis(20)));
    let app = App::with_config(&fake.config("max_concurrency = 8")).await;
    let dataset = app.dataset(made_up::csv(40, 2)).await;
    let job = app
        .start_job(
            json!({"dataset_id": dataset, "predictors": panel_and_baseline(), "screen": "all"}),
        )
        .await;
    let events = tokio::spawn(
        app.request(reqwest::Method::GET, &format!("{job}/events")).send().await.unwrap().text(),
    );
    fake.reached(600).await;
    assert_eq!(
        app.post(&format!("{job}/cancel"), json!({})).await.json(200)["status"],
        "cancelled"
    );

    let events = events.await.unwrap().unwrap();
    let events: Vec<Value> = events
        .lines()
        .filter_map(|line| serde_json::from_str(line.strip_prefix("data: ")?).ok())
        .collect();
    assert!(
        events
            .iter()
            .any(|event| event["seconds_left"].is_number() && number(&event["cost_usd"]) > 0.0)
    );
    assert_eq!(events.last().unwrap()["status"], "cancelled");
    let metrics = app.read(&format!("{job}/metrics")).await;
    assert_eq!(metrics["partial"], true);
    assert!((3.0..40.0).contains(&number(&metrics["packages"])));
    assert!(
        items(&metrics["predictors"])
            .iter()
            .all(|p| p["left_out"] == 0 && p["top1"]["n"] == metrics["packages"])
    );

    fake.script(|_| Act::Answer);
    app.post(&format!("{job}/resume"), json!({})).await.json(200);
    app.succeeded(&job).await;
    assert_eq!(
        (fake.count(), &app.read(&format!("{job}/metrics")).await["partial"]),
        (4_800, &json!(false))
    );
    app.post(&format!("{job}/cancel"), json!({})).await.refused(409, "already succeeded");
    assert_eq!(app.delete(&job).await.status, 204);
    let left = sqlx::query_scalar::<_, i64>("select count(*) from observations");
    assert_eq!(left.fetch_one(&mut app.dir.database().await).await.unwrap(), 0);
}

#[tokio::test]
async fn a_large_job_blocks_neither_a_ranking_nor_a_second_job() {
    let fake = Fake::start().await;
    fake.script(|_| Act::Slow(Duration::from_millis(10)));
    let app = App::with_config(&fake.config("max_concurrency = 4")).await;
    let baseline = json!({"kind": "baseline", "model": "fake/m"});
    let large = app.start_job(json!({"dataset_id": app.dataset(made_up::csv(1_000, 3)).await, "predictors": [baseline], "screen": "all"})).await;
    fake.reached(20).await;
    app.rank(json!({"variants": ["One", "Two"], "predictor": baseline})).await;
    app.evaluate(
        &app.dataset(made_up::csv_of(&made_up::rows_with(9, 3, 2, made_up::appeal))).await,
        json!([baseline]),
    )
    .await;
    assert_eq!(app.read(&large).await["status"], "running");
    assert!(fake.count() < 9_000, "{}", fake.count());
}

#[tokio::test]
async fn two_values_of_seed_share_no_draw() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let dataset = app.dataset(made_up::csv(1, 2)).await;
    let mut sent = HashSet::new();
    for seed in [42, 43, 41, 0, 2_000_000_000] {
        let before = fake.count();
        let predictor = json!({"kind": "baseline", "model": "fake/priced", "seed": seed});
        let job = app.evaluate(&dataset, json!([predictor])).await;
        assert_eq!(app.read(&job).await["progress"]["reused"], 0);
        let seeds: HashSet<_> = fake.calls()[before..].iter().flat_map(|call| call.seed).collect();
        assert!(seeds.len() == 30 && seeds.is_disjoint(&sent), "{seed}");
        assert!(seeds.iter().all(|seed| (0..1 << 31).contains(seed)));
        assert!(seed != 42 || seeds == (42..72).collect());
        sent.extend(seeds);
    }
}
