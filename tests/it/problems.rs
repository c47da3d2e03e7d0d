//! Errors carry a code and their parts, so that a client can word them with its own labels.

use serde_json::{Value, json};

use crate::support::app::output;
use crate::support::{App, Fake, made_up, text};

fn parts(problem: &Value) -> Value {
    json!([problem["code"], problem["field"], problem["row"]])
}

#[tokio::test]
async fn a_problem_has_a_code_and_a_message_that_names_no_field() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    let (two, long) = (json!(["One", "Two"]), "long ".repeat(2_000));
    let unpriced = json!({"kind": "baseline", "model": "fake/new"});
    for (request, code, field) in [
        (json!({"variants": ["One", " "]}), "blank", "variants[1].text"),
        (json!({"variants": [long, "Two"]}), "too_long", "variants[0].text"),
        (json!({"variants": two, "max_cost_usd": -1}), "out_of_range", "max_cost_usd"),
        (json!({"variants": two, "predictor": unpriced}), "unpriced_model", "max_calls"),
    ] {
        let problem = app.post("/v1/rankings", request).await.json(422);
        assert_eq!(parts(&problem), json!([code, field, null]));
        let message = text(&problem["message"]);
        assert_eq!(problem["detail"], format!("{field}: {message}"));
        assert!(["variants", "max_c"].iter().all(|name| !message.contains(name)), "{message}");
    }
    assert_eq!(app.get("/v1/nothing").await.json(404)["code"], "not_found");

    let unclear = app.upload("", "test_id,headline,p,q\n1,One,5,9\n1,Two,7,3\n").await.json(422);
    assert_eq!(unclear["code"], "file_questions");
    assert!(text(&unclear["detail"]).contains("_column"));
    assert!(!text(&unclear["message"]).contains("_column"), "{unclear}");
}

#[tokio::test]
async fn a_command_names_its_own_options_and_leaves_the_users_words_alone() {
    let fake = Fake::start().await;
    let app = App::with_config(&fake.config("")).await;
    app.dir.write("tests.csv", made_up::csv(30, 2));
    let study = ["study", "tests.csv", "--screen", "all", "--server", &app.url, "-p"];
    for (arguments, words) in [
        (&["rank", "One", " "][..], "text 2: is blank"),
        (&[&study[..], &["baseline:fake/new"]].concat(), "--max-calls: is needed"),
        (&[&study[..], &["column:max_calls"]].concat(), "no column \"max_calls\""),
    ] {
        let ended = output(app.dir.command(arguments)).await;
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(ended.status.code() == Some(2) && said.contains(words), "{said}");
    }
}
