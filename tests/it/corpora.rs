//! Public corpora, from made-up files in their formats.

use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::json;
use tokio::net::TcpListener;

use crate::exports::{clean, gzip};
use crate::support::App;
use crate::support::app::{DataDir, SERVE, send};

async fn serve_file(content: String) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let router = axum::Router::new().route("/download/{id}/", axum::routing::get(content));
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

#[tokio::test]
async fn an_upworthy_split_is_fetched_by_name_and_checked() {
    let url = serve_file(clean()).await;
    let dir = DataDir::new(&format!("upworthy_url = '{url}'"));
    let mut serve = dir.command(&SERVE);
    serve.env("XDG_CACHE_HOME", dir.path()).env("HOME", dir.path()).env("HF_ENDPOINT", &url);
    let app = App::run(dir, serve).await;
    app.upload("corpus=upworthy-holdout", "").await.refused(424, "not the pinned 93832660");

    // A cached file is checked too.
    let cache = if cfg!(target_os = "macos") { "Library/Caches/" } else { "" };
    app.dir.write(&format!("{cache}copycast/corpora/upworthy-holdout.csv"), clean());
    app.upload("corpus=upworthy-holdout", "").await.refused(424, "upworthy-holdout.csv is damaged");
}

#[tokio::test]
async fn mind_keeps_the_ten_most_shown_articles_of_each_subcategory() {
    let app = App::start().await;
    let news: String = (0..14)
        .map(|n| {
            format!(
                "N{n}\tsports\t{}\t\"Quoted title {n}\tAbstract\turl\t[]\t[]\n",
                if n < 12 { "golf" } else { "chess" }
            )
        })
        .collect();
    // Article n is shown 215 − n times, but the last only 100 times; one showing in ten is clicked.
    let log = (0..215).map(|row| {
        let shown = (0..14).filter(|&n| row < if n == 13 { 100 } else { 215 - n });
        let shown: Vec<_> = shown.map(|n| format!("N{n}-{}", u8::from(row % 10 == 0))).collect();
        format!("{row}\tU1\t11/11/2019 9:05:58 AM\t\t{}\n", shown.join(" "))
    });
    let file = |name: &'static str, bytes: Vec<u8>| Part::bytes(bytes).file_name(name);
    let form = Form::new()
        .part("news", file("a", news.into()))
        .part("behaviors", file("b", gzip(log.collect::<String>())));
    let dataset =
        send(app.request(Method::POST, "/v1/datasets?corpus=mind").multipart(form)).await.json(201);
    assert_eq!(
        (&dataset["audit"]["variants"], &dataset["audit"]["eligible_variants"]),
        (&json!(11), &json!(10))
    );
    let golf = &app.read("/v1/packages").await["data"][0];
    assert_eq!(
        golf["variants"][0],
        json!({"text": "\"Quoted title 0", "impressions": 215, "clicks": 22, "columns": {}})
    );
    app.upload("corpus=mind", "x").await.refused(422, "news and behaviors");
}

#[tokio::test]
async fn reddit_sums_votes_by_title_and_skips_malformed_rows() {
    let app = App::start().await;
    let file = "#image_id,unixtime,title,number_of_upvotes,subreddit,number_of_downvotes
7,1,Cats &amp; dogs,200,aww,50
7,2,\"A broken row,5
7,3, Cats &amp; dogs ,100,aww,50
7,4,\"Look, a cat\",250,aww,250
7,5,Elsewhere,900,pics,1
7,6,No votes,,aww,
";
    let audit = app.upload("corpus=reddit", gzip(file)).await.json(201)["audit"].clone();
    assert_eq!(
        json!([audit["packages"], audit["eligible_packages"], audit["skipped_rows"]["malformed"]]),
        json!([2, 1, 2])
    );
    let aww = &app.read("/v1/packages").await["data"][1];
    assert_eq!(
        aww["variants"][0],
        json!({"text": "Cats & dogs", "impressions": 400, "clicks": 300, "columns": {}})
    );
}
