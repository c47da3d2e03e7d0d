//! Scores as CSV, for a spreadsheet.

use crate::validity::analysis::Options;
use crate::validity::study::Study;

/// A row for each variant, and a column for each predictor. The file can be uploaded again, and its
/// columns used as predictors.
pub fn scores(study: &Study, options: Options) -> Result<Vec<u8>, csv::Error> {
    // Without the byte order mark, Excel does not read UTF-8.
    let mut csv = csv::Writer::from_writer("\u{feff}".as_bytes().to_vec());
    let names = study.predictors.iter().map(|subject| as_text(&subject.name));
    csv.write_record(
        ["test_id", "headline", "impressions", "clicks"]
            .map(str::to_owned)
            .into_iter()
            .chain(names),
    )?;
    for case in study.cases(options.screen) {
        let scores: Vec<_> =
            study.predictors.iter().map(|s| s.scores(&case, options.aggregation)).collect();
        for (index, variant) in case.package.variants.iter().enumerate() {
            let counts =
                [variant.outcome.impressions, variant.outcome.clicks].map(|n| n.to_string());
            let scores =
                scores.iter().map(|s| s.as_ref().map_or(String::new(), |s| s[index].to_string()));
            let texts = [as_text(&case.package.key), as_text(&variant.text)];
            csv.write_record(texts.into_iter().chain(counts).chain(scores))?;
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
