use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use crate::support::app::{output, send};
use crate::support::{App, assert_near, items, made_up, number, text};

const MIXED: &str = "test_id,headline,impressions,clicks,vendor,note
clear,Winner,2000,100,1,x
clear, Winner\u{a0},2000,100,2,x
clear,Loser,4000,40,0.5,x
clear,Tiny,10,1,9,x
close,One,4000,41,1,x
close,Two,4000,40,1,x
close,,4000,40,1,x
small,One,500,5,1,x
small,Two,500,6,1,x
alone,Only,9000,90,1,x
";

#[tokio::test]
async fn an_upload_answers_with_what_was_kept_and_dropped() {
    let app = App::start().await;
    let dataset = app.upload("name=Mixed", MIXED).await.json(201);
    let audit = &dataset["audit"];
    let counts =
        ["rows", "packages", "eligible_packages", "eligible_variants", "reliable", "strict"];
    assert_eq!(json!(counts.map(|name| &audit[name])), json!([10, 4, 2, 4, 1, 1]));
    assert_eq!(audit["skipped_rows"]["no_text"], 1);
    assert_eq!(
        audit["dropped"],
        json!({"packages_with_one_text": 1, "packages_without_outcomes": 0, "packages_too_small": 1, "variants_below_min_impressions": 3})
    );
    assert_eq!(audit["columns"]["scores"], json!(["vendor"]));
    assert_eq!(audit["lower_min_impressions"][0]["min_impressions"], 500);
    assert_eq!(audit["lower_min_impressions"][0]["eligible_packages"], 3);

    let packages = app.all(&format!("/v1/packages?dataset_id={}", text(&dataset["id"])), 3).await;
    let clear = packages.iter().find(|package| package["test_id"] == "clear").unwrap();
    assert_eq!(
        clear["variants"][2],
        json!({"text": "Winner", "impressions": 4000, "clicks": 200, "columns": {"vendor": 1.5}})
    );
    assert_eq!((packages.len(), &clear["evidence"]["strict"]), (4, &json!(true)));

    let path = format!("/v1/datasets/{}", text(&dataset["id"]));
    assert_eq!(app.read(&path).await, dataset);
    assert_eq!(app.delete(&path).await.status, 204);
    assert_eq!(app.all("/v1/packages", 10).await, Vec::<Value>::new());
}

#[tokio::test]
async fn a_preview_stores_nothing_and_a_repeat_is_a_new_dataset_that_names_its_twin() {
    let app = App::start().await;
    let first = app.upload("", MIXED).await.json(201);
    let preview = app.upload("preview=true&min_impressions=100", MIXED).await.json(200);
    assert_eq!((&preview["id"], &preview["audit"]["eligible_packages"]), (&Value::Null, &json!(3)));
    assert_eq!(app.all("/v1/datasets", 1).await.len(), 1);

    let form = Form::new()
        .text("min_impressions", "100")
        .part("file", Part::text(MIXED).file_name("may.csv"));
    let second = send(app.request(Method::POST, "/v1/datasets").multipart(form)).await.json(201);
    assert_eq!((&second["name"], &second["audit"]), (&json!("may.csv"), &preview["audit"]));
    assert_eq!(second["same_content"], json!([first["id"]]));
}

#[tokio::test]
async fn a_bad_count_refuses_the_whole_upload_and_names_its_row() {
    let app = App::start().await;
    for (row, cause) in [
        ("t,B,many,4", "\"impressions\" is \"many\""),
        ("t,B,100,-4", "\"clicks\" is \"-4\""),
        ("t,B,100,4.5", "not a whole number"),
        ("t,B,100,", "not a whole number"),
        ("t,A,1,200", "205 clicks exceed 101 impressions"),
        ("t,B, and more,100,4", "more cells than the header"),
        ("t,\"B,100,4\nt,C,100,4", "quote left open"),
        (",B,100,4", "must name its test"),
    ] {
        for line_end in ["\n", "\r\n"] {
            let file = format!("test_id,headline,impressions,clicks\n\nt,A,100,5\n{row}\n")
                .replace('\n', line_end);
            assert_eq!(app.upload("", file).await.refused(422, cause)["row"], 4, "{row}");
        }
    }
    assert_eq!(app.read("/v1/datasets").await["data"], json!([]));
}

#[tokio::test]
async fn packages_can_get_their_outcomes_later_and_a_job_keeps_what_it_ran_on() {
    let app = App::start().await;
    let package = app
        .post(
            "/v1/packages",
            json!({"variants": ["Short", {"text": "A longer one"}], "test_id": "may"}),
        )
        .await
        .json(201);
    let (id, path) = (&package["dataset_id"], format!("/v1/packages/{}", text(&package["id"])));
    let dataset = format!("/v1/datasets/{}", text(id));
    assert_eq!(app.read(&dataset).await["audit"]["dropped"]["packages_without_outcomes"], 1);
    app.post("/v1/jobs", json!({"dataset_id": id})).await.refused(422, "add outcomes");
    app.post("/v1/packages", json!({"dataset_id": id, "variants": ["A", "B"], "test_id": "may"}))
        .await
        .refused(409, "already has");

    let set = async |short: u64, long: u64| {
        let variants = [("Short", short), ("A longer one", long)]
            .map(|(text, clicks)| json!({"text": text, "impressions": 5000, "clicks": clicks}));
        send(
            app.request(Method::PUT, &format!("{path}/outcomes"))
                .json(&json!({"variants": variants})),
        )
        .await
        .json(200)
    };
    assert_eq!(set(50, 150).await["evidence"]["reliable"], true);
    assert_eq!(app.read(&dataset).await["audit"]["reliable"], 1);
    let job = app.evaluate(id, json!([{"kind": "length"}])).await;

    set(150, 50).await;
    assert_eq!(app.delete(&path).await.status, 204);
    assert_eq!(app.read(&dataset).await["audit"]["packages"], 0);
    app.delete(&dataset).await;
    let validity = &app.read(&format!("{job}/metrics")).await["predictors"][0];
    assert_eq!(
        (&validity["top1"]["mean"], &validity["verdict"]),
        (&json!(1.0), &json!("too_few_packages"))
    );
}

#[tokio::test]
async fn the_audit_recovers_the_true_spread_and_sees_differing_images() {
    let app = App::start().await;
    let audit = app.upload("", made_up::csv(1_500, 3)).await.json(201)["audit"].clone();
    assert_near(&audit["noise_ceiling"]["true_logit_sd"], (1.0f64 / 12.0).sqrt(), 0.015);
    // The `appeal` column is the truth, so its validity is what the ceiling should come to.
    let job = app
        .evaluate(
            &app.dataset(made_up::csv(1_500, 3)).await,
            json!([{"kind": "column", "column": "appeal"}]),
        )
        .await;
    let truth =
        &app.read(&format!("{job}/metrics")).await["predictors"][0]["kendall_tau_b"]["mean"];
    assert_near(
        &audit["noise_ceiling"]["screens"][0]["kendall_tau_b"],
        truth.as_f64().unwrap(),
        0.04,
    );

    let images = "test_id,headline,eyecatcher_id,impressions,clicks\na,X,1,4000,9\na,Y,2,4000,9\nb,X,1,4000,9\nb,Y,1,4000,9\n";
    assert_eq!(
        items(&app.upload("", images).await.json(201)["audit"]["screens"])[0]["images_differ"],
        1
    );
}

#[tokio::test]
async fn a_history_is_previewed_stored_audited_and_listed() {
    let app = App::start().await;
    let file = include_str!("../../examples/made-up-history.csv");
    let preview = app.upload("preview=true", file).await.json(200);
    let dataset = app.upload("", file).await.json(201);
    let audit = &dataset["audit"];
    assert_eq!((audit, &dataset["first_rows"]), (&preview["audit"], &Value::Null));
    assert_eq!(
        json!([
            audit["sends"],
            audit["packages"],
            audit["tool"],
            audit["encoding"],
            audit["outcome"],
            audit["min_impressions"]
        ]),
        json!([400, 0, "Mailchimp", "UTF-8", {"form": "counts", "name": "opens"}, 3000])
    );
    assert_eq!(audit["history"]["first_date"], "2024-05-06T09:30:00");
    assert_eq!(audit["history"]["largest_lists"], json!([{"name": "Garden club", "sends": 400}]));
    assert!(!items(&audit["columns"]["scores"]).contains(&json!("Open Rate")));

    let sends = app.all(&format!("/v1/datasets/{}/sends", text(&dataset["id"])), 150).await;
    assert!(sends.len() == 400 && sends.is_sorted_by_key(|send| text(&send["date"])));
    let sum = |field: &str| sends.iter().map(|send| number(&send[field])).sum::<f64>();
    assert_near(&audit["totals"]["impressions"], sum("impressions"), 0.0);
    assert_near(&audit["totals"]["average_rate"], sum("clicks") / sum("impressions"), 1e-12);
    for field in ["text", "date", "list", "impressions", "clicks"] {
        assert_eq!(preview["first_rows"][0][field], sends[399][field]);
    }
    assert_eq!(app.read("/v1/packages").await["data"], json!([]));

    let long: String = (0..2_500).map(|n| format!("Post {n},{n}\n")).collect();
    let dataset = app.upload("history=true", format!("title,views\n{long}")).await.json(201);
    let sends = app.all(&format!("/v1/datasets/{}/sends", text(&dataset["id"])), 700).await;
    assert!(sends.iter().map(|send| number(&send["value"]) as i32).eq(0..2_500));
    let counted = json!({"dataset_id": dataset["id"], "variants": ["A", "B"]});
    app.post("/v1/packages", counted).await.refused(422, "plain number");
}

#[tokio::test]
async fn all_questions_come_in_one_answer_and_the_command_names_its_own_options() {
    let app = App::start().await;
    let file =
        "Date,text_column,Delivered,Opened,Clicked\n3/5/26,A,900,300,9\n4/5/26,B,900,200,8\n";
    let problem = app.upload("", file).await.refused(422, "date_order=day_first");
    let asked: Vec<_> = items(&problem["questions"]).iter().map(|q| text(&q["field"])).collect();
    assert_eq!(asked, ["text_column", "clicks_column", "date_order"]);
    assert_eq!(problem["questions"][1]["likely"], json!(["Opened", "Clicked"]));
    assert_eq!((&problem["field"], items(&problem["choices"]).len()), (&json!("text_column"), 5));
    let answers = "text_column=text_column&clicks_column=Opened&date_order=day_first";
    assert_eq!(
        app.upload(answers, file).await.json(201)["audit"]["history"]["last_date"],
        "2026-05-04T00:00:00"
    );
    app.upload("date_order=soon", file).await.refused(422, "day_first or month_first");

    app.dir.write("sends.csv", file);
    for more in [["--server", &app.url], ["--out", "ranker"]] {
        let ended = output(app.dir.command(&["train", "sends.csv", more[0], more[1]])).await;
        let said = String::from_utf8_lossy(&ended.stderr);
        let named =
            ["\"text_column\"", "--text-column", "--clicks-column", "--date-order=day_first"];
        assert!(
            ended.status.code() == Some(2) && named.iter().all(|name| said.contains(name)),
            "{said}"
        );
    }
}

#[tokio::test]
async fn a_small_list_gets_a_lower_threshold_and_a_dataset_can_be_changed() {
    let app = App::start().await;
    let rows: String = (0..40).map(|n| format!("{n},A,{},200\n{n},B,700,150\n", 600 + n)).collect();
    let file = format!("test,subject,delivered,opens\n{rows}");
    let shown = |dataset: &Value| {
        let audit = &dataset["audit"];
        json!([
            audit["min_impressions"],
            audit["min_impressions_lowered_from"],
            audit["eligible_packages"]
        ])
    };
    let dataset = app.upload("", file.clone()).await.json(201);
    assert_eq!(shown(&dataset), json!([500, 3000, 40]));
    assert!(text(&dataset["audit"]["notes"][0]).contains("from 3000 to 500"));
    assert_eq!(
        shown(&app.upload("min_impressions=3000", file).await.json(201)),
        json!([3000, null, 0])
    );

    let path = format!("/v1/datasets/{}", text(&dataset["id"]));
    let patch = async |body: Value| send(app.request(Method::PATCH, &path).json(&body)).await;
    let renamed = patch(json!({"name": " Letters "})).await.json(200);
    assert_eq!((&renamed["name"], &renamed["audit"]), (&json!("Letters"), &dataset["audit"]));
    let raised = patch(json!({"min_impressions": 630})).await.json(200);
    assert_eq!((&raised["name"], shown(&raised)), (&json!("Letters"), json!([630, null, 10])));
    patch(json!({"name": " "})).await.refused(422, "blank");
    app.delete(&path).await;
    patch(json!({"name": "Gone"})).await.refused(404, "dataset");
}
