//! What the user says about a file. Whatever is left open is found from the file itself.

use serde::de::DeserializeOwned;
use serde::de::value::{Error, StrDeserializer};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::invalid::{Invalid, excerpt};

/// What a rate without a percent sign means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum RateUnit {
    Percent,
    Fraction,
}

/// What a date such as 3/5/2026 means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

/// An option of an upload.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum UploadOption {
    PackageColumn,
    TextColumn,
    ImpressionsColumn,
    ClicksColumn,
    RateColumn,
    OutcomeColumn,
    DateColumn,
    ListColumn,
    RateUnit,
    DateOrder,
    History,
    Encoding,
    Sheet,
}

impl UploadOption {
    pub fn named(name: &str) -> Option<Self> {
        from_word(name).ok()
    }
}

impl std::fmt::Display for UploadOption {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, IntoParams, clap::Args)]
#[into_params(parameter_in = Query)]
#[serde(default)]
pub struct Choices {
    /// The column that names the test. Repeat it if several do so together
    #[arg(long, value_name = "NAME")]
    pub package_column: Vec<String>,
    /// The column with the headline. Repeat it to join several
    #[arg(long, value_name = "NAME")]
    pub text_column: Vec<String>,
    /// The column with the impressions or deliveries; blank for none
    #[arg(long, value_name = "NAME")]
    pub impressions_column: Option<String>,
    /// The column with the clicks or opens
    #[arg(long, value_name = "NAME")]
    pub clicks_column: Option<String>,
    /// A click or open rate, in place of clicks
    #[arg(long, value_name = "NAME")]
    pub rate_column: Option<String>,
    /// The result in any form: clicks, opens, a rate, or a plain number such as views
    #[arg(long, value_name = "NAME")]
    pub outcome_column: Option<String>,
    /// The column that says when a text went out; blank for none
    #[arg(long, value_name = "NAME")]
    pub date_column: Option<String>,
    /// The column that says who got a send; blank for none
    #[arg(long, value_name = "NAME")]
    pub list_column: Option<String>,
    /// What a rate without a percent sign means
    #[arg(long, value_enum)]
    #[param(inline)]
    pub rate_unit: Option<RateUnit>,
    /// Not an option. It is kept from one file, to check the unit of the next one's rates.
    #[arg(skip)]
    #[param(ignore)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub median_rate: Option<f64>,
    /// What a date such as 3/5/2026 means
    #[arg(long, value_enum)]
    #[param(inline)]
    pub date_order: Option<DateOrder>,
    /// Take every row as a send. Without dates, the first row is the oldest
    #[arg(long, num_args = 0..=1, require_equals = true, default_missing_value = "true", value_name = "BOOL")]
    pub history: Option<bool>,
    /// The file's encoding, such as windows-1252, macintosh or utf-16le
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    pub sheet: Option<String>,
}

fn from_word<T: DeserializeOwned>(word: &str) -> Result<T, Error> {
    T::deserialize(StrDeserializer::new(word))
}

impl Choices {
    /// Takes one option of a query.
    pub fn set(&mut self, option: UploadOption, value: &str) -> Result<(), Invalid> {
        const MOST_REPEATS: usize = 32;
        let refuse = |message: String| Invalid::new(option.to_string(), message);
        let unknown = |known: &str| refuse(format!("must be {known}, but is {}", excerpt(value)));
        if value.contains('\0') {
            return Err(refuse("holds a NUL character; remove it".to_owned()));
        }
        let text = value.to_owned();
        let too_often = match option {
            UploadOption::PackageColumn => {
                self.package_column.push(text);
                self.package_column.len() > MOST_REPEATS
            }
            UploadOption::TextColumn => {
                self.text_column.push(text);
                self.text_column.len() > MOST_REPEATS
            }
            UploadOption::ImpressionsColumn => self.impressions_column.replace(text).is_some(),
            UploadOption::ClicksColumn => self.clicks_column.replace(text).is_some(),
            UploadOption::RateColumn => self.rate_column.replace(text).is_some(),
            UploadOption::OutcomeColumn => self.outcome_column.replace(text).is_some(),
            UploadOption::DateColumn => self.date_column.replace(text).is_some(),
            UploadOption::ListColumn => self.list_column.replace(text).is_some(),
            UploadOption::Encoding => self.encoding.replace(text).is_some(),
            UploadOption::Sheet => self.sheet.replace(text).is_some(),
            UploadOption::RateUnit => {
                let unit = from_word(value).map_err(|_| unknown("percent or fraction"))?;
                self.rate_unit.replace(unit).is_some()
            }
            UploadOption::DateOrder => {
                let order = from_word(value).map_err(|_| unknown("day_first or month_first"))?;
                self.date_order.replace(order).is_some()
            }
            UploadOption::History => {
                let history = value.parse().map_err(|_| unknown("true or false"))?;
                self.history.replace(history).is_some()
            }
        };
        if too_often { Err(refuse("is given too often".to_owned())) } else { Ok(()) }
    }

    /// The options that are set, as the pairs of a query.
    pub fn pairs(&self) -> Vec<(UploadOption, String)> {
        let word = |value: Option<clap::builder::PossibleValue>| Some(value?.get_name().to_owned());
        let unit = word(self.rate_unit.as_ref().and_then(clap::ValueEnum::to_possible_value));
        let order = word(self.date_order.as_ref().and_then(clap::ValueEnum::to_possible_value));
        let history = self.history.map(|history| history.to_string());
        let others = [
            (UploadOption::RateUnit, unit.as_slice()),
            (UploadOption::DateOrder, order.as_slice()),
            (UploadOption::History, history.as_slice()),
            (UploadOption::Encoding, self.encoding.as_slice()),
            (UploadOption::Sheet, self.sheet.as_slice()),
        ];
        let options = self.columns().into_iter().chain(others);
        options.flat_map(|(option, all)| all.iter().map(move |one| (option, one.clone()))).collect()
    }

    /// The options that name columns.
    pub(super) fn columns(&self) -> [(UploadOption, &[String]); 8] {
        [
            (UploadOption::PackageColumn, &self.package_column),
            (UploadOption::TextColumn, &self.text_column),
            (UploadOption::ImpressionsColumn, self.impressions_column.as_slice()),
            (UploadOption::ClicksColumn, self.clicks_column.as_slice()),
            (UploadOption::RateColumn, self.rate_column.as_slice()),
            (UploadOption::OutcomeColumn, self.outcome_column.as_slice()),
            (UploadOption::DateColumn, self.date_column.as_slice()),
            (UploadOption::ListColumn, self.list_column.as_slice()),
        ]
    }

    /// The column that was chosen for the outcome, by any of its three options.
    pub fn outcome(&self) -> Option<&String> {
        self.outcome_column.as_ref().or(self.clicks_column.as_ref()).or(self.rate_column.as_ref())
    }

    /// Fills open columns from the choices for an earlier file, where this one `has` them too.
    pub(super) fn or_columns_of(&self, earlier: &Self, has: impl Fn(&str) -> bool) -> Self {
        let fits = |name: &String| name.is_empty() || has(name);
        let one = |given: &Option<String>, earlier: &Option<String>| {
            given.clone().or(earlier.clone().filter(fits))
        };
        let several = |given: &[String], earlier: &[String]| {
            if given.is_empty() && earlier.iter().all(fits) { earlier } else { given }.to_vec()
        };
        let same_outcome = self.outcome().is_none() && earlier.outcome().is_some_and(fits);
        let outcome = if same_outcome { earlier } else { self };
        let regrouped = self.history.is_some() || !self.package_column.is_empty();
        let grouping = if regrouped { self } else { earlier };
        // An earlier choice of no impressions holds only for the outcome that it was made with.
        let impressions = earlier.impressions_column.clone();
        let impressions = impressions.filter(|name| same_outcome || !name.is_empty());
        Self {
            package_column: several(&self.package_column, &grouping.package_column),
            history: grouping.history,
            text_column: several(&self.text_column, &earlier.text_column),
            impressions_column: one(&self.impressions_column, &impressions),
            clicks_column: outcome.clicks_column.clone(),
            rate_column: outcome.rate_column.clone(),
            outcome_column: outcome.outcome_column.clone(),
            date_column: one(&self.date_column, &earlier.date_column),
            list_column: one(&self.list_column, &earlier.list_column),
            ..self.clone()
        }
    }
}
