//! How a report writes its numbers.

use crate::validity::bootstrap::Estimate;

pub type Format = fn(f64) -> String;

fn with_minus(number: String) -> String {
    number.replace('-', "−")
}

pub fn percent(share: f64) -> String {
    with_minus(format!("{:.1}%", 100.0 * share))
}

pub fn rate(share: f64) -> String {
    format!("{:.2}%", 100.0 * share)
}

/// A plain number, with up to three decimals.
pub fn amount(value: f64) -> String {
    let digits = format!("{:.3}", value.abs());
    let (whole, fraction) = digits.split_at(digits.len() - ".000".len());
    let sign = if value < 0.0 { "−" } else { "" };
    format!("{sign}{}{}", count(whole), fraction.trim_end_matches('0').trim_end_matches('.'))
}

pub fn points(gap: f64) -> String {
    with_minus(format!("{:+.1}", 100.0 * gap))
}

/// A relative change, with its sign.
pub fn change(share: f64) -> String {
    format!("{}%", points(share))
}

pub fn decimal(value: f64) -> String {
    with_minus(format!("{value:.3}"))
}

pub fn usd(amount: f64) -> String {
    if amount > 0.0 && amount < 0.000_05 {
        "under $0.0001".to_owned()
    } else if amount > 0.0 && amount < 0.1 {
        format!("${amount:.4}")
    } else {
        format!("${amount:.2}")
    }
}

pub fn count(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

pub fn maybe(value: Option<f64>, format: Format) -> String {
    value.map_or("–".to_owned(), format)
}

pub fn interval(estimate: &Estimate, format: Format) -> String {
    match estimate.mean.zip(estimate.ci95) {
        Some((mean, [low, high])) => {
            format!("{} ({}\u{a0}to\u{a0}{})", format(mean), format(low), format(high))
        }
        None => maybe(estimate.mean, format),
    }
}
