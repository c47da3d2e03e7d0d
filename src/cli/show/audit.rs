//! A dataset's audit as text for people.

use super::lines;
use crate::import::{FileReport, Mapping};
use crate::service::datasets::{Audit, Dataset};
use crate::validity::audit::{HistoryAudit, Screening, Totals};

pub fn describe(dataset: &Dataset) -> String {
    let Audit { findings, report, notes, .. } = &dataset.audit;
    let screening = &findings.screening;
    let held = [
        (screening.packages, "tests"),
        (screening.variants, "variants"),
        (findings.sends, "sends"),
    ];
    let mut said =
        vec![tally(&dataset.name, held).unwrap_or_else(|| format!("{}: empty.", dataset.name))];
    said.extend(source(report));
    said.extend(report.columns.as_ref().map(columns));
    let outcome = report.outcome.as_ref().map_or("clicks", |measure| &measure.name);
    said.extend(totals(findings.totals, outcome));
    said.extend(tally(
        "Skipped rows",
        report.skipped_rows.clone().each().map(|(why, rows)| (*rows, why)),
    ));
    said.extend(findings.history.as_ref().map(history));
    if screening.packages > 0 {
        said.extend(tests(screening, findings.totals.impressions.is_some()));
    }
    said.extend(notes.iter().map(|note| format!("Note: {note}")));
    lines(said)
}

/// Leaves out what there is none of.
fn tally<const N: usize>(heading: &str, counts: [(usize, &str); N]) -> Option<String> {
    let counts = counts.into_iter().filter(|&(count, _)| count > 0);
    let counts: Vec<_> = counts.map(|(count, what)| format!("{count} {what}")).collect();
    (!counts.is_empty()).then(|| format!("{heading}: {}.", counts.join(", ")))
}

fn source(report: &FileReport) -> Option<String> {
    let encoding = report.encoding.as_ref().filter(|&encoding| encoding != "UTF-8");
    match (&report.tool, encoding) {
        (None, None) => None,
        (Some(tool), None) => Some(format!("Read as an export from {tool}.")),
        (None, Some(encoding)) => Some(format!("Read as {encoding}.")),
        (Some(tool), Some(encoding)) => {
            Some(format!("Read as an export from {tool}, in {encoding}."))
        }
    }
}

fn columns(mapping: &Mapping) -> String {
    let package = (!mapping.package.is_empty()).then(|| mapping.package.join(" + "));
    let roles = [
        ("test", package.as_ref()),
        ("text", Some(&mapping.text)),
        ("impressions", mapping.impressions.as_ref()),
        ("outcome", mapping.outcome()),
        ("date", mapping.date.as_ref()),
        ("list", mapping.list.as_ref()),
    ];
    let used = roles.into_iter().filter_map(|(role, name)| Some(format!("{role} \"{}\"", name?)));
    format!("Columns: {}.", used.collect::<Vec<_>>().join(", "))
}

fn totals(totals: Totals, outcome: &str) -> Option<String> {
    if let Some((sum, average)) = totals.amount.zip(totals.average_amount) {
        return Some(format!("In all {sum:.0} {outcome}, {average:.1} on average."));
    }
    let percent = 100.0 * totals.average_rate?;
    Some(match totals.clicks.zip(totals.impressions) {
        Some((clicks, shown)) => {
            format!("In all {clicks} {outcome} of {shown} impressions, or {percent:.2}%.")
        }
        None => format!("The average rate of {outcome} is {percent:.2}%."),
    })
}

fn history(history: &HistoryAudit) -> String {
    let dates = history.first_date.zip(history.last_date);
    let span = dates.map_or("in the file's order".to_owned(), |(first, last)| {
        format!("from {} to {}", first.date(), last.date())
    });
    let lists =
        if history.lists > 1 { format!(", on {} lists", history.lists) } else { String::new() };
    format!("The sends run {span}{lists}.")
}

fn tests(screening: &Screening, has_impressions: bool) -> Vec<String> {
    let Screening { funnel, dropped, min_impressions, .. } = screening;
    let dropped = [
        (dropped.packages_with_one_text, "tests with one text"),
        (dropped.packages_without_outcomes, "tests without outcomes"),
        (dropped.packages_too_small, "tests that are too small"),
        (dropped.variants_below_min_impressions, "variants with too few impressions"),
    ];
    let (eligible, reliable, strict) = (funnel.eligible_packages, funnel.reliable, funnel.strict);
    let mut said = Vec::from_iter(tally("Not evaluated", dropped));
    said.push(if has_impressions {
        format!(
            "{eligible} tests have two variants with {min_impressions} impressions or more; \
             {reliable} have a reliable winner, and {strict} a strict one."
        )
    } else {
        format!("{eligible} tests have two variants; {reliable} have a clear winner.")
    });
    said.extend(screening.lower_min_impressions.iter().map(|lower| {
        format!(
            "With --min-impressions {}: {} tests, {} reliable.",
            lower.min_impressions, lower.funnel.eligible_packages, lower.funnel.reliable
        )
    }));
    said
}
