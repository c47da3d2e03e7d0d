//! How a file was read, for the audit.

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::outcome_columns::usual_name;
use super::{Choices, DateOrder, Measure, OutcomeForm};
use crate::corpus::Outcome;

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct FileReport {
    /// Data rows of the latest upload, the skipped ones too.
    pub rows: usize,
    pub skipped_rows: SkippedRows,
    /// Which column was used for what; null when the source is no table.
    pub columns: Option<Mapping>,
    /// The tool whose export this was recognised as.
    pub tool: Option<String>,
    /// Null for a workbook, or when the source is no table.
    pub encoding: Option<String>,
    /// The sheet that was read, of a workbook with several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// All of that workbook's sheets.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sheets: Vec<String>,
    /// How dates such as 3/5/2026 were read; null when there are none.
    pub date_order: Option<DateOrder>,
    /// Null when nothing is known but that there are impressions and clicks.
    pub outcome: Option<Measure>,
}

/// The file's columns, by what they were used for.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Mapping {
    /// The test or campaign. Two columns when ad groups are told apart by their campaign.
    pub package: Vec<String>,
    /// Several are joined with ` + `.
    pub text: String,
    /// Null when the outcome is a rate alone or a plain number.
    pub impressions: Option<String>,
    pub clicks: Option<String>,
    /// Beside impressions, clicks were worked out from this rate, and are only as exact as it is.
    pub rate: Option<String>,
    /// A plain number.
    pub amount: Option<String>,
    pub date: Option<String>,
    pub list: Option<String>,
    pub image: Option<String>,
    /// Numeric columns, offered to the `column` predictor.
    pub scores: Vec<String>,
    pub all: Vec<String>,
}

impl Mapping {
    pub fn outcome(&self) -> Option<&String> {
        self.clicks.as_ref().or(self.rate.as_ref()).or(self.amount.as_ref())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct SkippedRows {
    pub no_text: usize,
    /// Rows that were never shown, or whose counts are all blank.
    pub no_impressions: usize,
    pub totals: usize,
    pub repeated_headers: usize,
    /// Only in Reddit's file. Anywhere else such a row refuses the upload.
    pub malformed: usize,
    /// Rows of a block that the file holds twice.
    #[serde(default)]
    pub repeated_rows: usize,
    /// Rows with a text such as `[MULTIPLE VARIATIONS]`.
    #[serde(default)]
    pub placeholders: usize,
    /// A test's winning text, sent later to everyone else.
    #[serde(default)]
    pub winners: usize,
    /// Descriptions, images and the like, in a report of assets.
    #[serde(default)]
    pub not_headlines: usize,
    /// Rows whose result is blank.
    #[serde(default)]
    pub no_outcome: usize,
    /// Sends whose date is blank.
    #[serde(default)]
    pub no_date: usize,
}

impl SkippedRows {
    /// Each count, with words for it.
    pub fn each(&mut self) -> [(&'static str, &mut usize); 11] {
        [
            ("without a text", &mut self.no_text),
            ("without impressions", &mut self.no_impressions),
            ("totals", &mut self.totals),
            ("repeated headers", &mut self.repeated_headers),
            ("malformed", &mut self.malformed),
            ("repeated in a block", &mut self.repeated_rows),
            ("placeholders", &mut self.placeholders),
            ("winners sent after their test", &mut self.winners),
            ("not headlines", &mut self.not_headlines),
            ("without an outcome", &mut self.no_outcome),
            ("without a date", &mut self.no_date),
        ]
    }
}

/// One of a file's rows, as it was read.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct PreviewRow {
    /// As a spreadsheet numbers it.
    pub row: usize,
    /// Null for a send.
    pub test_id: Option<String>,
    pub text: String,
    #[schema(value_type = Option<String>)]
    pub date: Option<NaiveDateTime>,
    pub list: Option<String>,
    #[serde(flatten)]
    pub outcome: OutcomeFields,
}

/// An outcome as the API shows it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
pub struct OutcomeFields {
    /// Null until the result is in, and in a dataset that has no impressions.
    pub impressions: Option<u64>,
    pub clicks: Option<u64>,
    /// The rate or the plain number, in a dataset that has no impressions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<f64>,
}

impl From<Outcome> for OutcomeFields {
    fn from(outcome: Outcome) -> Self {
        let shown = outcome.counts().filter(|counts| counts.impressions > 0);
        let (impressions, clicks) = shown.map(|counts| (counts.impressions, counts.clicks)).unzip();
        Self { impressions, clicks, value: outcome.counts().is_none().then(|| outcome.value()) }
    }
}

impl FileReport {
    /// Fills in the outcome, which reports from release 0.1 lack.
    pub fn with_outcome(self) -> Self {
        let name = || usual_name(self.columns.as_ref()?.outcome()?);
        let counts = || Some(Measure { form: OutcomeForm::Counts, name: name()?.to_owned() });
        Self { outcome: self.outcome.clone().or_else(counts), ..self }
    }

    /// The choices that give these columns, for a dataset from release 0.1, which stored none.
    pub fn choices(&self) -> Choices {
        let Some(columns) = self.columns.clone() else { return Choices::default() };
        Choices {
            package_column: columns.package,
            text_column: vec![columns.text],
            impressions_column: columns.impressions,
            clicks_column: columns.clicks,
            rate_column: columns.rate,
            ..Choices::default()
        }
    }

    pub fn form(&self) -> OutcomeForm {
        self.outcome.as_ref().map(|measure| measure.form).unwrap_or_default()
    }

    /// Adds the counts of another file of the same upload. All else stays as in the first file.
    pub(super) fn absorb(&mut self, mut other: Self) {
        self.rows += other.rows;
        self.offer_scores_of(&other);
        let both = self.skipped_rows.each().into_iter().zip(other.skipped_rows.each());
        both.for_each(|((_, ours), (_, theirs))| *ours += *theirs);
    }

    /// Also lists the score columns that another file of the dataset brought.
    pub fn offer_scores_of(&mut self, other: &Self) {
        let (Some(ours), Some(theirs)) = (&mut self.columns, &other.columns) else { return };
        for name in &theirs.scores {
            if !ours.scores.contains(name) {
                ours.scores.push(name.clone());
            }
        }
    }
}
