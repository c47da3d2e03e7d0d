use reqwest::Method;
use serde_json::{Value, json};

use crate::support::app::{DataDir, output, send, stdout};
use crate::support::{App, text};

#[tokio::test]
async fn without_keys_a_foreign_host_or_origin_is_refused() {
    let app = App::start().await;
    let status = async |path, name, value: &str| {
        send(app.request(Method::GET, path).header(name, value)).await.status
    };
    for path in ["/v1/jobs", "/", "/metrics"] {
        for (name, value) in [
            ("host", "elsewhere.example"),
            ("host", "localhost.elsewhere.example"),
            ("origin", "http://elsewhere.example"),
            ("origin", "http://127.0.0.1:1"),
            ("origin", "null"),
        ] {
            assert_eq!(status(path, name, value).await, 403, "{path} {value}");
        }
        for (name, value) in [("host", "localhost:8080"), ("host", "[::1]"), ("origin", &app.url)] {
            assert_eq!(status(path, name, value).await, 200, "{path} {value}");
        }
    }
}

#[tokio::test]
async fn a_forwarded_request_needs_a_key_and_is_told_why() {
    let app = App::start().await;
    let forwarded = |path, name| app.request(Method::GET, path).header(name, "192.0.2.1");
    for name in [
        "forwarded",
        "x-forwarded-for",
        "x-forwarded-host",
        "x-forwarded-proto",
        "x-real-ip",
        "cf-connecting-ip",
        "true-client-ip",
        "via",
    ] {
        for path in ["/v1/jobs", "/", "/metrics"] {
            send(forwarded(path, name)).await.refused(403, &format!("the header {name} shows"));
        }
        assert_eq!(send(forwarded("/readyz", name)).await.status, 200);
    }
    let key = stdout(app.dir.command(&["keys", "create"])).await;
    send(forwarded("/v1/jobs", "x-forwarded-for").bearer_auth(key.trim())).await.json(200);
}

#[tokio::test]
async fn once_a_key_exists_every_request_needs_one() {
    let app = App::start().await;
    let create = async |arguments: &[&str]| {
        serde_json::from_str::<Value>(&stdout(app.dir.command(arguments)).await).unwrap()
    };
    let (full, reader) = (
        create(&["keys", "create", "--json"]).await,
        create(&["keys", "create", "--json", "--read-only"]).await,
    );
    let body = json!({"variants": ["One", "Three"], "predictor": {"kind": "length"}});
    let statuses = async |key: &str| {
        let request = |method| {
            app.request(method, "/v1/rankings").bearer_auth(key).header("host", "copy.example")
        };
        [
            send(request(Method::GET)).await.status,
            send(request(Method::POST).json(&body)).await.status,
        ]
    };
    assert_eq!(statuses("cc_wrong").await, [401, 401]);
    assert_eq!(statuses(text(&reader["key"])).await, [200, 403]);
    assert_eq!(statuses(text(&full["key"])).await, [200, 200]);
    for (path, status) in [("/metrics", 401), ("/healthz", 200), ("/readyz", 200), ("/", 200)] {
        assert_eq!(app.get(path).await.status, status, "{path}");
    }

    let stored: String = sqlx::query_scalar("select string_agg(api_keys::text, '') from api_keys")
        .fetch_one(&mut app.dir.database().await)
        .await
        .unwrap();
    let listed = stdout(app.dir.command(&["keys", "list"])).await;
    assert!(
        listed.contains("read-only")
            && !(stored + &listed + &app.server.log()).contains(&text(&full["key"])[3..])
    );
    for key in [&full, &reader] {
        stdout(app.dir.command(&["keys", "revoke", text(&key["id"])])).await;
    }
    assert_eq!(statuses(text(&full["key"])).await, [401, 401]);
    app.get("/v1/jobs").await.refused(401, "keys create");
}

#[tokio::test]
async fn it_will_not_start_open_on_another_address() {
    let ended = output(DataDir::new("").command(&["serve", "--listen", "0.0.0.0:0"])).await;
    assert_eq!(ended.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&ended.stderr).contains("needs an API key"));
}

#[tokio::test]
async fn prometheus_sees_requests_by_route() {
    let app = App::start().await;
    app.get("/v1/jobs/unknown").await;
    let metrics = app.get("/metrics").await.text();
    assert!(
        metrics.contains(
            "copycast_http_request_seconds_count{route=\"/v1/jobs/{id}\",status=\"404\"} 1"
        ),
        "{metrics}"
    );
    assert!(metrics.contains("copycast_jobs{status=\"running\"} 0"));
}
