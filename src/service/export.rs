//! Scores and observations as CSV, for a spreadsheet.

use super::observations::Resolved;
use super::usd;
use crate::corpus::Outcome;
use crate::predict::panel::Persona;
use crate::validity::analysis::Options;
use crate::validity::study::Study;

/// Without it, Excel does not read UTF-8.
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A row for each variant, and a column for each predictor. The file can be uploaded again, and its
/// columns used as predictors.
pub fn scores(study: &Study, options: Options) -> Result<Vec<u8>, csv::Error> {
    let mut csv = csv::Writer::from_writer(BYTE_ORDER_MARK.as_bytes().to_vec());
    let names = study.predictors.iter().map(|studied| as_text(&studied.name));
    let first = study.packages.first().and_then(|package| package.variants.first());
    let outcome_names: &[&str] = match first.map(|variant| variant.outcome).unwrap_or_default() {
        Outcome::Counts(_) => &["impressions", "clicks"],
        Outcome::Rate(_) => &["rate"],
        Outcome::Amount(_) => &["outcome"],
    };
    let fixed = ["test_id", "headline"].iter().chain(outcome_names);
    csv.write_record(fixed.map(|name| (*name).to_owned()).chain(names))?;
    for case in study.cases(options.screen) {
        let scores: Vec<_> =
            study.predictors.iter().map(|s| s.scores(&case, options.aggregation)).collect();
        for (index, variant) in case.package.variants.iter().enumerate() {
            let outcome = match variant.outcome {
                Outcome::Counts(counts) => {
                    vec![counts.impressions.to_string(), counts.clicks.to_string()]
                }
                Outcome::Rate(value) | Outcome::Amount(value) => vec![value.to_string()],
            };
            let scores =
                scores.iter().map(|s| s.as_ref().map_or(String::new(), |s| s[index].to_string()));
            let texts = [as_text(&case.package.key), as_text(&variant.text)];
            csv.write_record(texts.into_iter().chain(outcome).chain(scores))?;
        }
    }
    finish(csv)
}

type Cell = fn(&Resolved) -> String;

const OBSERVATION_COLUMNS: &[(&str, Cell)] = &[
    ("test_id", |row| as_text(&row.package.key)),
    ("text", |row| as_text(&row.variant.text)),
    ("impressions", |row| or_blank(row.variant.outcome.counts().map(|counts| counts.impressions))),
    ("clicks", |row| or_blank(row.variant.outcome.counts().map(|counts| counts.clicks))),
    ("outcome", |row| or_blank(Some(row.variant.outcome.value()).filter(|v| v.is_finite()))),
    ("predictor", |row| as_text(&row.predictor.name)),
    ("kind", |row| row.predictor.method.kind().to_string()),
    ("persona_id", |row| text_or_blank(row.persona.map(|persona| &persona.id))),
    ("persona", |row| text_or_blank(row.persona.map(spelled_out).as_ref())),
    ("draw", |row| row.observation.draw.to_string()),
    ("attempt", |row| row.observation.attempt.to_string()),
    ("score", |row| or_blank(row.observation.score)),
    ("flaw", |row| or_blank(row.observation.flaw)),
    ("model", |row| text_or_blank(row.observation.model.as_ref())),
    ("model_version", |row| text_or_blank(row.observation.model_version.as_ref())),
    ("seed", |row| or_blank(row.observation.seed)),
    ("temperature", |row| or_blank(row.observation.temperature)),
    ("input_tokens", |row| row.observation.input_tokens.to_string()),
    ("output_tokens", |row| row.observation.output_tokens.to_string()),
    ("cost_usd", |row| usd(row.observation.cost_nanos).to_string()),
    ("latency_ms", |row| row.observation.latency_ms.to_string()),
    ("reused", |row| row.observation.reused.to_string()),
    ("reply", |row| text_or_blank(row.observation.reply.as_ref())),
];

pub fn observations_header() -> Vec<u8> {
    let names: Vec<_> = OBSERVATION_COLUMNS.iter().map(|(name, _)| *name).collect();
    format!("{BYTE_ORDER_MARK}{}\n", names.join(",")).into_bytes()
}

pub fn observations<'a>(rows: impl Iterator<Item = Resolved<'a>>) -> Result<Vec<u8>, csv::Error> {
    // A spreadsheet that splits at semicolons would start a new cell inside an unquoted text.
    let mut csv =
        csv::WriterBuilder::new().quote_style(csv::QuoteStyle::NonNumeric).from_writer(Vec::new());
    for row in rows {
        csv.write_record(OBSERVATION_COLUMNS.iter().map(|(_, cell)| cell(&row)))?;
    }
    finish(csv)
}

fn spelled_out(persona: &Persona) -> String {
    let named = |name: &String| Some(format!("{name}: {}", persona.attribute(name)?));
    persona.attributes.keys().filter_map(named).collect::<Vec<_>>().join(" | ")
}

fn or_blank(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn text_or_blank(text: Option<&String>) -> String {
    or_blank(text.map(|text| as_text(text)))
}

fn finish(csv: csv::Writer<Vec<u8>>) -> Result<Vec<u8>, csv::Error> {
    csv.into_inner().map_err(|unflushed| unflushed.into_error().into())
}

/// A leading apostrophe keeps a spreadsheet from running a text as a formula.
fn as_text(text: &str) -> String {
    if text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}
