//! Clients that go quiet or send slowly. The waits are the service's real ones, so they run at once.

use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::{App, made_up};

/// Sends the start and then a piece every half second, and returns all that is answered before the
/// service closes the connection.
async fn converse(app: &App, start: &str, pieces: impl Iterator<Item = &[u8]>) -> String {
    let mut stream = TcpStream::connect(app.url.trim_start_matches("http://")).await.unwrap();
    let (mut reader, mut writer) = stream.split();
    let send = async {
        writer.write_all(start.as_bytes()).await.unwrap();
        for piece in pieces {
            tokio::time::sleep(Duration::from_millis(500)).await;
            _ = writer.write_all(piece).await;
        }
        tokio::time::sleep(Duration::from_secs(120)).await;
    };
    let mut answer = Vec::new();
    tokio::select! {
        () = send => panic!("the connection stayed open: {start:.80}"),
        _ = reader.read_to_end(&mut answer) => String::from_utf8(answer).unwrap(),
    }
}

fn post(path: &str, media_type: &str, length: usize) -> String {
    format!(
        "POST {path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\
         Content-Type: {media_type}\r\nContent-Length: {length}\r\n\r\n"
    )
}

#[tokio::test]
async fn a_client_that_stalls_or_trickles_is_dropped_while_a_slow_upload_succeeds() {
    let app = App::with_config("encoder_dir = 'none'").await;
    let (nothing, trickle) = (std::iter::empty, || std::iter::repeat_n(&b" "[..], 240));
    let file = made_up::csv(1_000, 3);
    assert!(file.len() > 75 * 1_024);
    let csv = post("/v1/datasets", "text/csv", 10 << 20);
    let burst = csv.clone() + &file.repeat(10);
    let json = post("/v1/rankings", "application/json", 1_000);
    let form = post("/v1/datasets", "multipart/form-data; boundary=b", 1_000);
    let honest = post("/v1/datasets", "text/csv", file.len());
    let (silent, half_sent, idle, stalled, after_burst, json, form, honest) = tokio::join!(
        converse(&app, "", nothing()),
        converse(&app, "GET /healthz HTTP/1.1\r\nX-Slow: a", trickle()),
        converse(&app, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", nothing()),
        converse(&app, &csv, nothing()),
        converse(&app, &burst, trickle()),
        converse(&app, &json, trickle()),
        converse(&app, &form, trickle()),
        // This takes longer than any one wait that the service allows.
        converse(&app, &honest, file.as_bytes().chunks(file.len() / 75)),
    );
    assert_eq!([silent, half_sent], ["", ""]);
    assert!(idle.starts_with("HTTP/1.1 200"), "{idle}");
    for answer in [stalled, after_burst, json, form] {
        assert!(answer.starts_with("HTTP/1.1 408") && answer.contains("least rate"), "{answer}");
    }
    assert!(honest.starts_with("HTTP/1.1 201"), "{honest}");
}
