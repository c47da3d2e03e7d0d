//! Which rows are sends, what their outcome is, and in which order they stand.

use serde_json::json;

use crate::exports::{outcomes, questions, read_with};
use crate::support::{App, made_up, text};

fn dates(cells: &[&str], query: &str) -> Vec<String> {
    let sends = read_with(history(cells), query).unwrap().contents.sends;
    sends.iter().map(|send| send.date.unwrap().format("%F %R").to_string()).collect()
}

fn history(dates: &[&str]) -> String {
    let rows: String =
        dates.iter().zip(1..).map(|(date, n)| format!("\"{date}\",Post {n},{n}\n")).collect();
    format!("date,headline,points\n{rows}")
}

#[test]
fn a_column_may_mix_formats_and_zones() {
    assert_eq!(
        dates(
            &[
                "3/23/17 15:00",
                "9-Mar-17",
                "4/1/17",
                "2017-03-09T23:30:00-05:00",
                "42800.5",
                "2. Mai 2017"
            ],
            ""
        ),
        [
            "2017-03-06 12:00",
            "2017-03-09 00:00",
            "2017-03-10 04:30",
            "2017-03-23 15:00",
            "2017-04-01 00:00",
            "2017-05-02 00:00"
        ]
    );
}

#[test]
fn a_month_stands_for_its_first_day() {
    let months = [
        "2026-03",
        "2026/3",
        "03/2026",
        "03.2026",
        "Mar 2026",
        "Mar-2026",
        "March, 2026",
        "März 2026",
        "marzo de 2026",
        "2026 Mar",
        "2026年3月",
    ];
    assert_eq!(dates(&months, ""), ["2026-03-01 00:00"; 11]);
    for cell in ["2026-13", "Mar-26", "3/26"] {
        assert_eq!(
            questions(history(&["2026-02", "2026-03", cell]), ""),
            "date_column()",
            "{cell}"
        );
    }
}

#[test]
fn a_column_of_months_gives_the_date_if_no_other_does() {
    let file = |header: &str, [first, second]: [&str; 2]| {
        format!("{header},Title,Views\n{first},A,1\n{second},B,2\n")
    };
    for name in ["Month", "Period"] {
        let months = file(name, ["Apr 2026", "Mar 2026"]);
        assert_eq!(outcomes(months.clone(), ""), "2 1");
        assert_eq!(outcomes(months, "history=true"), "1 2");
        let with_days = file(&format!("{name},When"), ["2026-03,2026-03-20", "2026-03,2026-03-10"]);
        assert_eq!(outcomes(with_days, ""), "2 1");
    }
}

#[test]
fn sharing_a_month_makes_emails_neither_a_test_nor_copies() {
    let file = |rows: &[(u8, &str)]| {
        let row =
            |((month, text), n): (&(u8, &str), u8)| format!("K,2026-0{month},{text},100,{n}\n");
        let rows: String = rows.iter().zip(1..).map(row).collect();
        format!("Campaign,Month,Subject,Delivered,Opens\n{rows}")
    };
    let weekly = file(&[(3, "A"), (3, "B"), (3, "A"), (3, "B"), (4, "C")]);
    assert_eq!(outcomes(weekly, ""), "100/1 100/2 100/3 100/4 100/5");
    assert_eq!(outcomes(file(&[(3, "A"), (3, "B"), (4, "A"), (4, "B")]), ""), "[200/4 200/6]");
}

#[test]
fn day_and_month_are_asked_about_only_where_nothing_tells() {
    let open = ["3/5/2026", "4/5/2026"];
    assert_eq!(questions(history(&open), ""), "date_order()");
    assert_eq!(dates(&open, "date_order=month_first"), ["2026-03-05 00:00", "2026-04-05 00:00"]);
    assert_eq!(dates(&["3/5/2026", "13/5/2026"], "")[0], "2026-05-03 00:00");
    assert_eq!(dates(&["03.05.2026"], "")[0], "2026-05-03 00:00");
    assert_eq!(dates(&["5/5/2026"], "")[0], "2026-05-05 00:00");
    let with_weekday = "Date,Weekday,Title,Views\n3/5/2026,Thursday,A,9\n";
    assert_eq!(
        read_with(with_weekday, "").unwrap().contents.sends[0].date.unwrap().to_string(),
        "2026-03-05 00:00:00"
    );
    // Tests are the same whichever way their dates are meant.
    let tests = "Campaign,Date,Subject,Delivered,Opens\na,3/5/26,A,9,1\na,3/5/26,B,9,2\n";
    assert_eq!(outcomes(tests, ""), "[9/1 9/2]");

    for (cells, row) in [
        (["13/5/2026", "14/5/2026", "5/15/2026"], "row 4"),
        (["2026-03-05", "soon", "2026-03-07"], "row 3"),
    ] {
        assert!(read_with(history(&cells), "").err().unwrap().to_string().starts_with(row));
    }
}

#[test]
fn sends_stand_oldest_first_whichever_way_the_file_runs() {
    assert_eq!(
        outcomes(history(&["2026-03-01", "2026-03-02", "2026-03-02", "2026-03-03"]), ""),
        "1 2 3 4"
    );
    assert_eq!(
        outcomes(history(&["2026-03-03", "2026-03-02", "2026-03-02", "2026-03-01"]), ""),
        "4 3 2 1"
    );
    let undated = "title,claps\nTotal eclipse,3\nAverage Joe,\"1,200\"\nSum of us,2\n";
    assert_eq!(questions(undated, ""), "package_column()");
    assert_eq!(outcomes(undated, "history=true"), "3 1200 2");
}

#[test]
fn the_hash_covers_sends_and_not_their_order() {
    let hash = |rows: &str| {
        read_with(format!("date,list,title,views\n{rows}"), "").unwrap().contents.hash()
    };
    let first = hash("2026-03-01,a,A,1\n2026-03-01,a,B,2\n");
    assert_eq!(first, hash("\"Mar 1, 2026\",a,B,2\n2026-03-01,a,A,1.0\n"));
    for other in ["2026-03-02,a,B,2", "2026-03-01,b,B,2", "2026-03-01,a,C,2", "2026-03-01,a,B,3"] {
        assert_ne!(first, hash(&format!("2026-03-01,a,A,1\n{other}\n")), "{other}");
    }
}

#[test]
fn the_outcome_is_found_in_each_form_and_keeps_its_name() {
    for (header, cells, name, expected) in [
        ("reactions", "27851", "reactions", "27851"),
        ("id,Kudos", "7,-2", "kudos", "-2"),
        ("words,score", "700,12", "points", "12"),
        ("clicks", "12", "clicks", "12"),
        ("Open rate", "0.41", "opens", "rate=0.41"),
        ("Opened", "41%", "opens", "rate=0.41"),
        ("Views,Clicks", "900,12", "clicks", "900/12"),
        ("Sent,Öffnungsrate", "45000,\"41,5 %\"", "opens", "45000/18675"),
    ] {
        let file = format!("date,title,{header}\n2026-03-01,A,{cells}\n");
        assert_eq!(outcomes(file.clone(), ""), expected, "{header}");
        assert_eq!(read_with(file, "").unwrap().report.outcome.unwrap().name, name);
    }
    assert_eq!(
        questions("date,title,views,likes\n2026-03-01,A,9,1\n", ""),
        "outcome_column(views|likes)"
    );
    // Tests may have a plain number too. A text that was posted twice does not count double.
    let reposts =
        "test_id,headline,points,date\ng,A,10,2018-04-03\ng,B,12,2018-07-09\ng,A,8,2018-08-01\n";
    assert_eq!(outcomes(reposts, ""), "[9 12]");
}

#[test]
fn a_campaign_is_a_test_only_of_texts_that_ran_together() {
    let file = |shown: &str, rows: &[(&str, u8, &str)]| {
        let row = |((list, day, text), n): (&(&str, u8, &str), u8)| {
            format!("K,{list},2026-03-0{day},{text},100,{n}\n")
        };
        format!(
            "Campaign,List,Date,Headline,{shown},Clicks\n{}",
            rows.iter().zip(1..).map(row).collect::<String>()
        )
    };
    for (shown, rows, expected) in [
        (
            "Delivered",
            &[("x", 1, "A"), ("x", 1, "B"), ("x", 2, "A"), ("x", 3, "C")][..],
            "[100/1 100/2] 100/3 100/4",
        ),
        (
            "Delivered",
            &[("x", 1, "A"), ("x", 1, "B"), ("x", 8, "A"), ("x", 8, "C")],
            "[100/1 100/2] [100/3 100/4]",
        ),
        ("Delivered", &[("x", 1, "A"), ("y", 1, "B")], "100/1 100/2"),
        (
            "Impressions",
            &[("x", 1, "A"), ("x", 2, "A"), ("x", 2, "B"), ("x", 3, "B")],
            "[200/3 200/7]",
        ),
        ("Impressions", &[("x", 1, "A"), ("x", 1, "A"), ("x", 2, "B")], "200/3 100/3"),
    ] {
        assert_eq!(outcomes(file(shown, rows), ""), expected, "{rows:?}");
    }
    let with_ids = "test_id,date,headline,impressions,clicks\nt,2026-03-01,A,9,1\nt,2026-03-09,B,9,2\n,2026-03-05,C,9,3\n";
    assert_eq!(outcomes(with_ids, ""), "[9/1 9/2] 9/3");
    assert_eq!(outcomes(with_ids, "history=true"), "9/1 9/3 9/2");
}

#[test]
fn rows_without_a_date_or_a_result_are_counted_and_a_newer_paste_wins() {
    let file = "date,publication,title,views\n2026-03-01,x,A,1\n2026-03-02,y,B,2\n,x,Draft,5\n2026-03-04,x,New,\n\
                2026-03-01,x,A,11\n2026-03-02,y,B,12\n2026-03-03,x,A,13\nTotal,,All posts,44\n";
    assert_eq!(outcomes(file, ""), "11 12 13");
    let imported = read_with(file, "").unwrap();
    let skipped = imported.report.skipped_rows;
    assert_eq!(
        [skipped.no_date, skipped.no_outcome, skipped.repeated_rows, skipped.totals],
        [1, 1, 2, 1]
    );
    assert_eq!(imported.contents.sends[1].list, "y");
    assert_eq!(read_with(file, "list_column=").unwrap().contents.sends[1].list, "");
}

/// Sixty sends, each with the cell `best` or `other`.
fn alternating(outcome: &str, best: &str, other: &str) -> String {
    let mut rng = made_up::rng(1);
    let row = |day: usize| {
        let (text, cell) = (made_up::headline(&mut rng), [best, other][day % 2]);
        format!("2026-{:02}-{:02},{text},{cell},{}\n", 1 + day / 20, 1 + day % 20, day % 7)
    };
    format!("Date,Title,{outcome},vendor\n{}", (0..60).map(row).collect::<String>())
}

#[tokio::test]
async fn a_report_names_a_historys_outcome_and_its_groups() {
    let app = App::start().await;
    for (file, shown) in [
        (alternating("Views", "8086", "12"), ["Real views", "<td>8,086</td>"]),
        (alternating("Open rate", "41.5%", "30%"), ["Real open rate", "<td>41.50%</td>"]),
    ] {
        let predictors = json!([{"kind": "length"}, {"kind": "column", "column": "vendor"}]);
        let job = app.evaluate(&app.dataset(file).await, predictors).await;
        let report = app.get(&format!("{job}/report")).await.text();
        for part in shown.into_iter().chain(["groups of sends"]) {
            assert!(report.contains(part), "{part}: {report}");
        }
        for part in ["CTR", "tests", "Tests"] {
            assert!(!report.contains(part), "{part}: {report}");
        }
    }
}

#[tokio::test]
async fn a_rankers_name_is_the_same_in_any_case() {
    let app = App::start().await;
    let mut rankers = Vec::new();
    for query in ["name=Newsletter", "name=newsletter"] {
        let dataset = app.upload(query, alternating("Views", "90", "12")).await.json(201);
        rankers.push(app.train(&dataset["id"]).await);
    }
    assert_eq!([&rankers[0]["version"], &rankers[1]["version"]], [1, 2]);
    for (name, ranker) in [("newsletter@1", &rankers[0]), ("NEWSLETTER", &rankers[1])] {
        let predictor = json!({"kind": "ranker", "ranker": name});
        let ranking = app.rank(json!({"variants": ["One", "Two"], "predictor": predictor})).await;
        assert_eq!(ranking["predictor"]["ranker_id"], ranker["id"]);
        let started = app.post("/v1/experiments", json!({"ranking_id": ranking["id"]})).await;
        let stop = format!("/v1/experiments/{}/stop", text(&started.json(201)["id"]));
        app.post(&stop, json!({})).await.json(200);
    }
    let records = app.read("/v1/track-records").await;
    assert_eq!(records["data"][0]["finished"], 2, "{records}");
}
