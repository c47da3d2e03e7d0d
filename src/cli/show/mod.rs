//! The API's answers as text for people.

pub mod audit;
pub mod ranking;
pub mod validity;

use comfy_table::{ContentArrangement, Table};

/// A user's text must not reach the terminal as an escape sequence.
pub fn plain(text: &str) -> String {
    text.replace(char::is_control, " ")
}

fn lines(lines: Vec<String>) -> String {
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

fn or_dash(value: Option<f64>, format: impl Fn(f64) -> String) -> String {
    value.map_or("-".to_owned(), format)
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}

fn decimal(value: f64) -> String {
    format!("{value:.3}")
}

pub fn usd(usd: f64) -> String {
    if usd > 0.0 && usd < 0.1 { format!("${usd:.4}") } else { format!("${usd:.2}") }
}

fn with_interval(mean: f64, [low, high]: [f64; 2], format: impl Fn(f64) -> String) -> String {
    format!("{} ({} to {})", format(mean), format(low), format(high))
}

fn notes(warnings: &[String]) -> impl Iterator<Item = String> {
    warnings.iter().map(|warning| format!("Note: {warning}"))
}

/// A word as it has to be typed in a shell.
pub fn shell_word(word: &str) -> String {
    if word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:@".contains(c)) {
        word.to_owned()
    } else {
        format!("'{}'", plain(word).replace('\'', "'\\''"))
    }
}
