//! The API's answers as text for people.

use comfy_table::{ContentArrangement, Table};
use serde_json::Value;

use crate::validity::summary::FEWEST_STORIES;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn items(value: &Value) -> impl DoubleEndedIterator<Item = &Value> + Clone {
    value.as_array().into_iter().flatten()
}

/// A user's text must not reach the terminal as an escape sequence.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

pub fn lines(lines: Vec<String>) -> String {
    lines.iter().map(|line| plain(line)).collect::<Vec<_>>().join("\n")
}

pub fn table<const N: usize>(header: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let mut table = Table::new();
    table
        .load_style(comfy_table::presets::NOTHING)
        .set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(header).add_rows(rows.map(|row| row.map(|cell| plain(&cell))));
    table.trim_fmt()
}

fn number(value: &Value, format: impl Fn(f64) -> String) -> String {
    value.as_f64().map_or("-".to_owned(), format)
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn decimal(value: f64) -> String {
    format!("{value:.3}")
}

pub fn usd(value: &Value) -> String {
    number(
        value,
        |usd| if usd > 0.0 && usd < 0.1 { format!("${usd:.4}") } else { format!("${usd:.2}") },
    )
}

fn interval(estimate: &Value, format: fn(f64) -> String) -> String {
    let [mean, low, high] =
        [&estimate["mean"], &estimate["ci95"][0], &estimate["ci95"][1]].map(|v| number(v, format));
    // From so few tests, an interval would look surer than it is.
    let too_few = estimate["stories"]
        .as_u64()
        .or(estimate["n"].as_u64())
        .is_some_and(|n| n < FEWEST_STORIES as u64);
    if too_few || estimate["mean"].is_null() { mean } else { format!("{mean} ({low} to {high})") }
}

fn warnings(document: &Value) -> impl Iterator<Item = String> {
    items(&document["warnings"]).map(|warning| format!("Note: {}", text(warning)))
}

pub fn scores(scores: &Value, texts: &[&str]) -> String {
    let rows = items(&scores["scores"]).zip(texts).map(|(found, &text)| {
        let percentile = number(&found["percentile"], |percentile| format!("{percentile:.0}"));
        [number(&found["score"], decimal), percentile, text.to_owned()]
    });
    let table = table(["Score", "Percentile", "Text"], rows);
    format!("{table}\n\n{}", lines(warnings(scores).collect())).trim_end().to_owned()
}

pub fn ranking(ranking: &Value) -> String {
    let variants = || items(&ranking["variants"]);
    let rows = variants().map(|variant| {
        let lift = interval(&variant["lift"], |lift| format!("{:+.0}%", 100.0 * lift));
        [
            variant["rank"].to_string(),
            number(&variant["win_probability"], |p| match p {
                _ if variant["copy_of"].is_number() => "copy".to_owned(),
                ..0.01 => "<1%".to_owned(),
                0.99.. => ">99%".to_owned(),
                _ => format!("{:.0}%", 100.0 * p),
            }),
            if variant["index"] == 0 { "-".to_owned() } else { lift },
            number(&variant["score"], decimal),
            text(&variant["text"]).to_owned(),
        ]
    });
    let mut notes = Vec::new();
    for variant in variants().filter(|variant| variant["words"].is_array()) {
        let effect = |word: &Value| word["effect"].as_f64().unwrap_or(0.0);
        let mut words: Vec<_> =
            items(&variant["words"]).filter(|word| word["stands_out"] == true).collect();
        words.sort_by(|a, b| effect(b).abs().total_cmp(&effect(a).abs()));
        let words: Vec<_> =
            words.iter().map(|w| format!("{} {:+.2}", text(&w["word"]), effect(w))).collect();
        let words = if words.is_empty() { "none stands out".to_owned() } else { words.join(", ") };
        notes.push(format!("Words in rank {}: {words}", variant["rank"]));
    }
    let test = &ranking["live_test"];
    match text(&ranking["verdict"]) {
        "clear" => notes.push("There is a clear favourite.".to_owned()),
        "too_close" if test.is_object() => {
            let worth = variants()
                .filter(|variant| items(&test["variants"]).any(|index| *index == variant["index"]));
            let texts: Vec<_> =
                worth.map(|variant| format!("“{}”", text(&variant["text"]))).collect();
            let size = if test["ctr_source"] == "example" {
                format!("until each has about {} clicks", test["clicks_per_variant"])
            } else {
                let ctr = number(&test["assumed_ctr"], percent);
                format!(
                    "with about {} impressions each, at a rate of {ctr}",
                    test["impressions_per_variant"]
                )
            };
            notes
                .push(format!("Too close to call. Test these live, {size}: {}.", texts.join(", ")));
        }
        _ => {}
    }
    notes.extend(ranking["odds_basis"]["summary"].as_str().map(str::to_owned));
    notes.extend(warnings(ranking));
    let table = table(["Rank", "Wins", "Lift over the first (95%)", "Score", "Text"], rows);
    format!("{table}\n\n{}", lines(notes)).trim_end().to_owned()
}

pub fn estimate(estimate: &Value) -> String {
    let mut said = vec![match (estimate["calls"].as_u64(), estimate["cost_usd"].is_null()) {
        (Some(0), _) => format!(
            "Scoring {} tests takes no model call, and costs nothing.",
            estimate["packages"]
        ),
        (_, true) => format!(
            "Scoring {} tests takes {} model calls.",
            estimate["packages"], estimate["calls"]
        ),
        (_, false) => format!(
            "Scoring {} tests takes {} model calls, and costs about {}. The cap is {}.",
            estimate["packages"],
            estimate["calls"],
            usd(&estimate["cost_usd"]),
            usd(&estimate["max_cost_usd"])
        ),
    }];
    if estimate["within_caps"] == false {
        said.push(
            "That is over a cap, where the job will pause; see --max-cost-usd and --max-calls."
                .to_owned(),
        );
    }
    said.extend(warnings(estimate));
    lines(said)
}

fn validity_table<'a>(rows: impl Iterator<Item = (String, &'a Value)>, history: bool) -> String {
    let rows = rows.map(|(name, row)| {
        let (top1, tau) = (&row["top1"], &row["kendall_tau_b"]);
        [
            name,
            top1["n"].to_string(),
            interval(top1, percent),
            number(&row["random_top1"], percent),
            interval(tau, decimal),
            text(&row["verdict"]).replace('_', " "),
        ]
    });
    table(
        [
            "Predictor",
            if history { "Groups of sends" } else { "Tests" },
            "Picks the winner (95%)",
            "Chance",
            "Kendall τ-b (95%)",
            "Verdict",
        ],
        rows,
    )
}

pub fn metrics(metrics: &Value, job: &Value) -> String {
    let predictors = items(&metrics["predictors"]).map(|row| (text(&row["name"]).to_owned(), row));
    let gaps = items(&metrics["gaps"])
        .map(|row| (format!("{} minus {}", text(&row["a"]), text(&row["b"])), row));
    let held = items(&metrics["predictors"]).filter(|row| row["calibration"].is_object());
    let mut said: Vec<_> = held
        .map(|row| {
            let [error, loss, even] =
                ["error", "log_loss", "even_log_loss"].map(|name| &row["calibration"][name]);
            format!(
                "The odds of {} were off by {} on average; log loss {}, against {} for even odds.",
                text(&row["name"]),
                number(error, percent),
                number(loss, decimal),
                number(even, decimal)
            )
        })
        .collect();
    if job["calls"] != 0 {
        let cost = (job["cost_usd"] != 0.0).then(|| format!(", for {}", usd(&job["cost_usd"])));
        said.push(format!("The job made {} calls{}.", job["calls"], cost.unwrap_or_default()));
    }
    said.extend(warnings(job));
    format!(
        "{}\n\n{}",
        validity_table(predictors.chain(gaps), metrics["history"] == true),
        lines(said)
    )
}

pub fn assessment(validity: &Value) -> String {
    let rows = [("this ranker", "ranker"), ("built-in ranker", "built_in")]
        .map(|(name, key)| (name.to_owned(), &validity[key]));
    let table = validity_table(
        rows.into_iter().filter(|(_, row)| row.is_object()),
        validity["judged_on"] == "later_sends",
    );
    format!("{table}\n\n{}", text(&validity["summary"]))
}

pub fn patterns(found: &Value) -> String {
    let mut said = vec![format!("What works for these readers: {}", text(&found["summary"]))];
    for pattern in items(&found["patterns"]) {
        said.push(format!("- {}", text(&pattern["summary"])));
        said.extend(items(&pattern["examples"]).map(|example| format!("    “{}”", text(example))));
    }
    lines(said)
}

/// A word as it has to be typed in a shell.
pub fn shell_word(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:@".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", plain(word).replace('\'', "'\\''"))
    }
}
