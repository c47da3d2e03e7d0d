use std::time::Duration;

use rustix::process::Signal;
use serde_json::Value;

use crate::support::app::{DataDir, Process, output, stdout};
use crate::support::{Act, App, Fake, made_up, text};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/made-up-newsletter.csv");

async fn json(dir: &DataDir, arguments: &[&str]) -> Value {
    serde_json::from_str(&stdout(dir.command(&[arguments, &["--json"]].concat())).await).unwrap()
}

#[tokio::test]
async fn rank_needs_no_database_and_agrees_with_a_server() {
    let (dir, app) = (DataDir::new(""), App::start().await);
    let texts = ["Council Meets On Tuesday", "This Dog Waited 3 Years For One Knock\u{1b}[2J"];
    let local = json(&dir, &["rank", texts[0], texts[1]]).await;
    assert_eq!(
        json(&dir, &["rank", texts[0], texts[1], "--server", &app.url]).await["variants"],
        local["variants"]
    );

    let mut piped = dir.command(&["rank", "--explain"]);
    piped.stdin(
        std::fs::File::open(
            dir.write("lines", format!("\u{feff}{}\r\n\r\n{}\r\n", texts[0], texts[1])),
        )
        .unwrap(),
    );
    let table = stdout(piped).await;
    assert!(
        table.find("This Dog") < table.find("Council")
            && table.contains("Words in rank 1")
            && !table.contains('\u{1b}'),
        "{table}"
    );
    assert!(!dir.path().join("postgres").exists());
    for arguments in
        [&["rank", "Alone"][..], &["study", "missing.csv"], &["rank", "A", "B", "-p", "oracle"]]
    {
        assert_eq!(output(dir.command(arguments)).await.status.code(), Some(2), "{arguments:?}");
    }
}

#[tokio::test]
async fn the_example_leads_to_a_report_and_a_trained_ranker_beside_a_running_server() {
    let app = App::start().await;
    let said = stdout(app.dir.command(&["study", EXAMPLE, "--server", &app.url])).await;
    assert!(said.contains("90 tests") && said.contains("ranker minus length"), "{said}");
    assert!(
        std::fs::read_to_string(app.dir.path().join("made-up-newsletter-report.html"))
            .unwrap()
            .contains("Provenance")
    );

    let ranker = json(&app.dir, &["train", EXAMPLE]).await;
    assert_eq!(ranker["validity"]["learned"], true, "{ranker}");
    let texts =
        ["You won't believe how these beans beat hail", "5 ways to protect beans from hail"];
    let ranking = json(
        &app.dir,
        &["rank", "-p", &format!("ranker:{}", text(&ranker["id"])), texts[0], texts[1]],
    )
    .await;
    assert_eq!(
        (&ranking["variants"][0]["index"], app.all("/v1/datasets", 5).await.len()),
        (&Value::from(1), 1)
    );
}

#[tokio::test]
async fn train_writes_a_ranker_file_that_holds_no_text() {
    let dir = DataDir::new("");
    dir.write(
        "tests.csv",
        made_up::csv_of(&made_up::rows_with(8, 20, 2, |text| f64::from(text.len() > 40))),
    );
    json(&dir, &["train", "tests.csv", "--out", "ours.safetensors"]).await;
    let file = std::fs::read(dir.path().join("ours.safetensors")).unwrap();
    assert!(!String::from_utf8_lossy(&file).contains("farmer"));
    let ours =
        json(&dir, &["rank", "A farmer", "A pilot", "--ranker-file", "ours.safetensors"]).await;
    assert_ne!(ours["variants"], json(&dir, &["rank", "A farmer", "A pilot"]).await["variants"]);
}

#[tokio::test]
async fn a_study_stopped_by_its_cap_or_by_ctrl_c_continues_with_the_same_command() {
    let fake = Fake::start().await;
    let dir = DataDir::new(&fake.config("max_concurrency = 8"));
    dir.write("tests.csv", made_up::csv(30, 2));
    let study = |more: &[&str]| {
        dir.command(
            &[&["study", "tests.csv", "--screen", "all", "-p", "baseline:fake/priced"], more]
                .concat(),
        )
    };
    assert!(stdout(study(&["--dry-run"])).await.contains("1800 model calls, and costs about $0.3"));
    assert_eq!(
        (output(study(&["--max-calls", "100"])).await.status.code(), fake.count()),
        (Some(3), 100)
    );

    fake.script(|_| Act::Slow(Duration::from_millis(50)));
    let mut running = Process::spawn(study(&["--max-calls", "5000"]));
    fake.reached(300).await;
    assert_eq!(running.stop(Signal::INT).await.code(), Some(130));
    assert!(fake.count() < 1_800 && dir.postgres_pid().is_none());

    fake.script(|_| Act::Answer);
    assert!(stdout(study(&["--bundle", "study.zip"])).await.contains("1800 calls"));
    stdout(dir.command(&["verify", "study.zip"])).await;
    assert_eq!(fake.count(), 1_800);
    assert!(
        stdout(dir.command(&["rank", "One", "Two", "-p", "panel:fake/priced"]))
            .await
            .contains("Two")
    );
}
