//! Scores as CSV, for a spreadsheet.

use crate::corpus::Outcome;
use crate::validity::analysis::Options;
use crate::validity::study::Study;

/// A row for each variant, and a column for each predictor. The file can be uploaded again, and its
/// columns used as predictors.
pub fn scores(study: &Study, options: Options) -> Result<Vec<u8>, csv::Error> {
    // Without the byte order mark, Excel does not read UTF-8.
    let mut csv = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    let names = study.predictors.iter().map(|subject| as_text(&subject.name));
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
    csv.into_inner().map_err(|unflushed| unflushed.into_error().into())
}

/// A leading apostrophe keeps a spreadsheet from running a text as a formula.
fn as_text(text: &str) -> String {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}")
    } else {
        text.to_owned()
    }
}
