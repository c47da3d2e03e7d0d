use reqwest::Method;
use serde_json::json;

use crate::measure::{growth, median, show, show_time, timed};
use crate::rankings::headlines;
use crate::support::app::{send, stdout};
use crate::support::{App, made_up, number, text};

/// Rows as wide as those of Upworthy's official files, with their images and long ledes.
fn wide_csv(rows: usize) -> String {
    let lede =
        "<p>Some words that lead into the story, and \"\"quote\"\" someone’s view.</p> ".repeat(7);
    let row = |(index, row): (usize, made_up::Row)| {
        format!(
            "{},{},{:024},\"{lede}\",{},{},{}\n",
            row.test,
            row.text,
            index % 2,
            row.impressions,
            row.clicks,
            201_400 + index % 50
        )
    };
    let rows: String = made_up::rows(rows / 5, 5).into_iter().enumerate().map(row).collect();
    format!("clickability_test_id,headline,eyecatcher_id,lede,impressions,clicks,test_week\n{rows}")
}

/// A newsletter tool's export, newest first, with a send every hour from the given one.
pub fn history_csv(hours: std::ops::Range<usize>) -> String {
    let texts = headlines(&mut made_up::rng(7), hours.end);
    let row = |hour: usize| {
        let date = chrono::DateTime::UNIX_EPOCH + chrono::TimeDelta::hours(380_000 + hour as i64);
        let (date, delivered, opens) =
            (date.format("\"%b %d, %Y %I:%M %P\",%A"), 9_000 + hour % 700, 2_000 + hour % 900);
        let rate = 100.0 * opens as f64 / delivered as f64;
        format!(
            "Letter {hour},\"{}\",List {},{date},{},{delivered},{opens},{rate:.2}%,{},{},id{hour}\n",
            texts[hour],
            hour % 3,
            delivered + 12,
            opens + 600,
            hour % 7
        )
    };
    let header = "Title,Subject,List,Send Date,Send Weekday,Total Recipients,\
                  Successful Deliveries,Unique Opens,Open Rate,Total Opens,Unsubscribes,Unique Id";
    format!("{header}\n{}", hours.rev().map(row).collect::<String>())
}

async fn import_histories(app: &App) {
    for sends in [10_000, 100_000] {
        let file = history_csv(0..sends);
        let name = format!("HTTP: import {sends} sends, {} MB", file.len() / 1_000_000);
        let ((dataset, took), memory) =
            growth(app.server.child.id(), timed(app.dataset(file))).await;
        show(&name, format!("{took:.2} s, {memory} MB"));
        let path = format!("/v1/datasets/{}", text(&dataset));
        let later = app.request(Method::POST, &format!("{path}/files"));
        let (answer, took) = timed(send(later.body(history_csv(sends - 500..sends + 500)))).await;
        assert_eq!(answer.json(201)["merged"]["new"], 500);
        show_time(&format!("HTTP: add an export of 1000 sends to {sends}"), took);
        let page = format!("{path}/sends?limit=1000&cursor={}", sends / 2);
        show_time(
            &format!("HTTP: list 1000 of {sends} sends"),
            median(3, async || app.read(&page).await).await,
        );
    }
}

pub async fn import() {
    let mut app = App::start().await;
    app.server.logged("the encoder is loaded").await;
    import_histories(&app).await;
    for rows in [10_500, 105_000] {
        let file = wide_csv(rows);
        let size = format!("{rows} rows");
        let ((dataset, took), memory) =
            growth(app.server.child.id(), timed(app.dataset(file.clone()))).await;
        show(
            &format!("HTTP: import {size}, {} MB", file.len() / 1_000_000),
            format!("{took:.2} s, {memory} MB"),
        );
        let request = json!({"dataset_id": dataset, "predictors": [{"kind": "length"}, {"kind": "column", "column": "test_week"}], "screen": "all"});
        let (job, took) = timed(app.start_job(request)).await;
        show_time(&format!("HTTP: create a job on {size}"), took);
        show_time(
            &format!("HTTP: run length and column on {size}"),
            timed(app.succeeded(&job)).await.1,
        );
        for resource in ["metrics", "analysis"] {
            show_time(
                &format!("HTTP: {resource} on {size}"),
                median(3, async || app.read(&format!("{job}/{resource}")).await).await,
            );
        }
        show_time(
            &format!("HTTP: delete the dataset of {size}"),
            timed(app.delete(&format!("/v1/datasets/{}", text(&dataset)))).await.1,
        );
        app.dir.write("tests.csv", file);
        show_time(
            &format!("CLI: study of {size} by length, to a report"),
            timed(stdout(app.dir.command(&["study", "tests.csv", "-p", "length"]))).await.1,
        );
    }
}

pub async fn training() {
    for variants in [2_000, 20_000] {
        let mut rows = made_up::rows(variants / 4, 4);
        rows.iter_mut()
            .zip(headlines(&mut made_up::rng(12), variants))
            .for_each(|(row, text)| row.text = text);
        let mut app = App::start().await;
        app.server.logged("the encoder is loaded").await;
        let dataset = app.dataset(made_up::csv_of(&rows)).await;
        let ((_, took), memory) = growth(app.server.child.id(), timed(app.train(&dataset))).await;
        let fitting = number(&app.server.logged("heads fitted").await["seconds"]);
        show(
            &format!("HTTP: train on {variants} variants"),
            format!("{took:.1} s, of which {fitting:.1} s after encoding; {memory} MB"),
        );
        app.dir.write("tests.csv", made_up::csv_of(&rows));
        show_time(
            &format!("CLI: train on {variants} variants"),
            timed(stdout(app.dir.command(&["train", "tests.csv", "--out", "ranker"]))).await.1,
        );
    }
}
