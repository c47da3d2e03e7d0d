//! A later export replaces what a dataset has of it, and never doubles it.

use reqwest::Method;
use serde_json::{Value, json};

use crate::exports::{fixture, read_with};
use crate::support::app::{Answer, send};
use crate::support::{App, text};

async fn add(app: &App, dataset: &Value, query: &str, file: impl Into<Vec<u8>>) -> Answer {
    let path = format!("/v1/datasets/{}/files?{query}", text(&dataset["id"]));
    send(app.request(Method::POST, &path).body(file.into())).await
}

fn changes(dataset: &Value) -> Value {
    json!(["new", "replaced", "unchanged"].map(|name| &dataset["merged"][name]))
}

/// Merges two files' rows, and checks that the result is that of the `whole`. Returns how many
/// were new, replaced and unchanged.
#[track_caller]
fn merged(header: &str, query: &str, [earlier, later, whole]: [&str; 3]) -> [usize; 3] {
    let read = |rows: &str| {
        read_with(format!("{header}\n{}", rows.replace(' ', "\n")), query).unwrap().contents
    };
    let (mut contents, whole) = (read(earlier), read(whole));
    let changes = contents.merge(read(later)).unwrap().all;
    assert_eq!((contents.hash(), &contents.sends), (whole.hash(), &whole.sends), "{later}");
    assert_eq!(contents.merge(read(later)).unwrap().all.new, 0, "{later} again");
    [changes.new, changes.replaced, changes.unchanged]
}

#[test]
fn a_dated_send_is_known_by_its_id_or_by_its_date_list_and_text() {
    let header = "date,list,title,views";
    let old = "2026-03-01T09:00:07,x,A,1 2026-03-01T09:00:07,y,A,2";
    let resent = "2026-03-01T18:00,x,A,3 2026-03-08T09:00,x,A,4";
    assert_eq!(merged(header, "", [old, resent, &format!("{old} {resent}")]), [2, 0, 0]);
    for later in
        ["2026-03-01T09:00,x,A,1 2026-03-01T09:00,y,A,9", "2026-03-01,x,A,1 2026-03-01,y,A,9"]
    {
        assert_eq!(merged(header, "", [old, later, later]), [0, 1, 1]);
    }
    let resaved = "2026-03-01T09:00,x,It's?,5";
    assert_eq!(merged(header, "", ["2026-03-01T09:00,x,It’s🌱,1", resaved, resaved]), [0, 1, 0]);
    let retitled = "v1,2026-03-01,Better,9";
    assert_eq!(
        merged("Content,Date,Video title,Views", "", ["v1,2026-03-01,First,1", retitled, retitled]),
        [0, 1, 0]
    );
}

#[test]
fn an_undated_send_is_known_by_its_text_and_its_neighbours() {
    for (files, expected) in [
        (["A,1 W,2 B,3 W,4", "B,5 W,6 C,7 W,8", "A,1 W,2 B,5 W,6 C,7 W,8"], [2, 2, 0]),
        (["W,0 A,1 W,2", "C,7 W,8", "W,0 A,1 W,2 C,7 W,8"], [2, 0, 0]),
        (["W,1 W,2", "W,1 W,3 W,4", "W,1 W,3 W,4"], [1, 1, 1]),
        (["B,2 C,3", "A,1 B,2", "A,1 B,2 C,3"], [1, 0, 1]),
    ] {
        assert_eq!(merged("title,views", "history=true", files), expected);
    }
}

#[test]
fn a_test_is_known_by_its_name_its_texts_and_its_days() {
    let header = "test,headline,impressions,clicks";
    let files = [
        "t,A,9,1 t,B,9,2",
        "t,B,20,5 t,C,20,6 u,A,9,1 u,B,9,1",
        "t,A,9,1 t,B,20,5 t,C,20,6 u,A,9,1 u,B,9,1",
    ];
    assert_eq!(merged(header, "", files), [1, 1, 0]);
    assert_eq!(
        merged(
            header,
            "",
            ["t,A,9,1 t,B,9,2", "t,C,9,1 t,D,9,2", "t,A,9,1 t,B,9,2 u,C,9,1 u,D,9,2"]
        ),
        [1, 0, 0]
    );

    let header = "campaign,date,subject,delivered,opens";
    let (march, april) =
        ("K,2026-03-01,A,9,1 K,2026-03-01,B,9,2", "K,2026-04-01,A,9,3 K,2026-04-01,C,9,4");
    let both = format!("{march} {april}");
    assert_eq!(merged(header, "", [march, april, &both]), [1, 0, 0]);
    assert_eq!(merged(header, "", [april, &both, &both]), [1, 0, 1]);
    let (x, y) =
        ("K,x,2026-03-01,A,9,1 K,x,2026-03-01,B,9,2", "K,y,2026-03-01,A,9,3 K,y,2026-03-01,B,9,4");
    let lists = format!("{x} {y}");
    assert_eq!(
        merged("campaign,list,date,subject,delivered,opens", "", [&lists, y, &lists]),
        [0, 0, 1]
    );
    // An export that was cut in the middle of a test.
    assert_eq!(merged(header, "", ["K,2026-03-01,A,9,1", march, march]), [1, 0, 0]);
}

#[test]
fn scores_that_a_later_export_lacks_are_kept() {
    let read = |file: &str| read_with(file, "").unwrap().contents;
    let mut contents =
        read("test,date,title,views,vendor\nt,,A,1,0.1\nt,,B,2,0.7\n,2026-03-01,C,3,0.4\n");
    contents.merge(read("test,date,title,views\nt,,A,5\nt,,B,6\n,2026-03-01,C,7\n")).unwrap();
    let (variant, send) = (&contents.packages[0].variants[1], &contents.sends[0]);
    assert_eq!(
        [
            variant.outcome.value(),
            variant.columns["vendor"],
            send.outcome.value(),
            send.columns["vendor"]
        ],
        [6.0, 0.7, 7.0, 0.4]
    );
}

#[tokio::test]
async fn a_later_export_is_read_with_the_earlier_choices() {
    let app = App::start().await;
    let whole = String::from_utf8(fixture("mailchimp-combos.csv")).unwrap();
    let march: String = whole.split_inclusive('\n').take(4).collect();
    let dataset =
        app.upload("clicks_column=Unique Opens", march.replace(",920,", ",700,")).await.json(201);
    let test = app.read("/v1/packages").await["data"][0].clone();

    let preview = add(&app, &dataset, "preview=true", whole.clone()).await.json(200);
    assert_eq!((changes(&preview), &preview["audit"]["packages"]), (json!([2, 1, 0]), &json!(2)));
    assert_eq!(app.read(&format!("/v1/datasets/{}", text(&dataset["id"]))).await, dataset);

    let keyed = async |dataset: &Value| {
        let path = format!("/v1/datasets/{}/files", text(&dataset["id"]));
        send(
            app.request(Method::POST, &path).header("idempotency-key", "april").body(whole.clone()),
        )
        .await
    };
    let added = keyed(&dataset).await.json(201);
    assert_eq!((&added["audit"], &added["merged"]), (&preview["audit"], &preview["merged"]));
    assert_eq!(added["merged"]["sends"], json!({"new": 1, "replaced": 0, "unchanged": 0}));
    assert_eq!(keyed(&dataset).await.json(201), added);
    assert_eq!(changes(&add(&app, &dataset, "", whole.clone()).await.json(201)), json!([0, 0, 3]));
    assert_eq!(
        app.read(&format!("/v1/packages/{}", text(&test["id"]))).await["variants"][1]["clicks"],
        920
    );

    let at_once = app.upload("clicks_column=Unique Opens", whole.clone()).await.json(201);
    assert_eq!(at_once["same_content"], json!([dataset["id"]]));
    keyed(&at_once).await.refused(422, "different request");
    add(&app, &dataset, "clicks_column=Unique Clicks", whole.clone())
        .await
        .refused(422, "are opens over impressions");
    add(&app, &dataset, "", "date,title,views\n2026-05-01,A,9\n")
        .await
        .refused(422, "plain number of views");
    add(&app, &dataset, "history=true", "title,delivered,opens\nA,9,1\n")
        .await
        .refused(422, "without");
    add(&app, &json!({"id": test["id"]}), "", whole).await.refused(404, "dataset");
}

#[tokio::test]
async fn an_earlier_encoding_or_order_of_dates_gives_way_to_a_file_that_is_clear() {
    let app = App::start().await;
    let file = |row: &[u8]| [b"date,title,views\n", row].concat();
    let dataset = app
        .upload("encoding=macintosh&date_order=day_first", file(b"3/1/26,It\xd5s,1"))
        .await
        .json(201);
    add(&app, &dataset, "", file(b"3/2/26,More\xc9,2")).await.json(201);
    add(&app, &dataset, "", file("3/30/26,Café,3".as_bytes())).await.json(201);
    let sends = app.all(&format!("/v1/datasets/{}/sends", text(&dataset["id"])), 50).await;
    let read: Vec<_> =
        sends.iter().map(|send| (&text(&send["date"])[5..10], text(&send["text"]))).collect();
    assert_eq!(read, [("01-03", "It’s"), ("02-03", "More…"), ("03-30", "Café")]);
}

#[tokio::test]
async fn files_that_are_added_at_once_all_count() {
    let app = App::start().await;
    let file = |day: u8| format!("date,title,views\n2026-03-0{day},Post,{day}\n");
    let dataset = app.upload("", file(1)).await.json(201);
    let adding = (2..8).map(|day| add(&app, &dataset, "", file(day)));
    for answer in futures_util::future::join_all(adding).await {
        assert_eq!(changes(&answer.json(201)), json!([1, 0, 0]));
    }
    assert_eq!(
        app.read(&format!("/v1/datasets/{}", text(&dataset["id"]))).await["audit"]["sends"],
        7
    );
}

#[test]
fn a_renamed_list_stays_one_list() {
    let header = "Date,Subject,List,Delivered,Opens";
    let rows = |list: &str, opens: &[u32]| {
        let row = |(opens, day)| format!("2026-01-0{day},S{day},{list},5000,{opens}");
        opens.iter().zip(1..).map(row).collect::<Vec<_>>().join(" ")
    };
    let old = rows("Main", &[2000, 2000]);
    for (opens, expected) in [([2000, 2000], [0, 0, 2]), ([2000, 2100], [0, 1, 1])] {
        let new = rows("News", &opens);
        assert_eq!(merged(header, "", [&old, &new, &new]), expected);
    }
    let files = [&old, &rows("News", &[2000]), &rows("News", &[2000, 2000])];
    assert_eq!(merged(header, "", files.map(String::as_str)), [0, 0, 1]);

    // Another list that got the same emails.
    let mut contents =
        read_with(format!("{header}\n{}", old.replace(' ', "\n")), "").unwrap().contents;
    let other = format!("{header}\n{}", rows("Guests", &[900, 950]).replace(' ', "\n"));
    assert_eq!(contents.merge(read_with(other, "").unwrap().contents).unwrap().all.new, 2);
}

#[tokio::test]
async fn an_earlier_unit_never_makes_rates_a_hundred_times_off() {
    let app = App::start().await;
    for (name, query, earlier, later, expected) in [
        ("Open rate", "", "45.2", "0.41", Some(0.41)),
        ("Open rate", "", "0.452", "41", Some(0.41)),
        ("Open rate (%)", "", "45.2", "0.41", None),
        ("CTR", "", "2.1", "0.9", Some(0.009)),
        ("CTR", "", "2.1", "0.021", None),
        ("CTR", "rate_unit=fraction", "0.008", "0.009", Some(0.009)),
        ("CTR", "rate_unit=fraction", "0.008", "0.9", None),
    ] {
        let file = |day: u8, rate: &str| format!("Date,Subject,{name}\n2026-01-0{day},A,{rate}\n");
        let dataset = app.upload(query, file(1, earlier)).await.json(201);
        let answer = add(&app, &dataset, "preview=true", file(8, later)).await;
        match expected {
            Some(rate) => assert_eq!(answer.json(200)["first_rows"][0]["value"], rate, "{later}"),
            None => assert_eq!(answer.refused(422, "a fraction")["field"], "rate_unit"),
        }
    }
}
