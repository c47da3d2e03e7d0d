//! What known tools call their columns, from `assets/layouts.toml`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use unicode_normalization::UnicodeNormalization;

use super::{DateOrder, RateUnit};

pub static KNOWN: LazyLock<Known> = LazyLock::new(|| {
    let mut known: Known =
        toml::from_str(include_str!("../../assets/layouts.toml")).expect("layouts.toml is valid");
    let amounts = known.amounts.values().flatten().cloned().collect();
    known.usual.insert(Role::Amount, vec![amounts]);
    known
});

/// A name without case, accents, spaces or punctuation.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(from = "String")]
pub struct Key(String);

impl Key {
    pub fn of(name: &str) -> Self {
        let letters = name.chars().take(100).nfd().filter(|c| c.is_alphanumeric());
        Self(letters.flat_map(char::to_lowercase).collect())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// `Headline` for `Headline 2`.
    pub fn without_number(&self) -> Option<Self> {
        let stem = self.0.trim_end_matches(|c: char| c.is_ascii_digit());
        (stem.len() < self.0.len()).then(|| Self(stem.to_owned()))
    }
}

impl From<String> for Key {
    fn from(name: String) -> Self {
        Self::of(&name)
    }
}

/// A job that a column can have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    /// Rows that share it are one test, whatever their dates.
    Test,
    /// Rows that share it are a test only if they ran together.
    Campaign,
    AdGroup,
    Text,
    /// The stem of `Headline 1`, `Headline 2` and so on.
    NumberedText,
    /// An internal name. Readers never saw it, so it is the text only if the user says so.
    Label,
    Impressions,
    /// The impressions of an email, which goes out once.
    Deliveries,
    Clicks,
    /// Stands for clicks in a report that has none.
    Interactions,
    Opens,
    ClickRate,
    OpenRate,
    /// Clicks as a share of something other than the impressions, such as the opens.
    OtherClickRate,
    Amount,
    Date,
    /// A post's date. An ad may have run long after it was created.
    Created,
    /// Gives the date if no other column does.
    Month,
    /// The last day of a reporting period.
    EndDate,
    /// The time of day, where the date has a column of its own.
    Time,
    Weekday,
    List,
    Image,
    /// The tool's own id of a send.
    Id,
    /// What the row is about; see [`Layout::kinds`].
    Kind,
    /// Never taken for a date or an outcome.
    Ignored,
}

pub type Tiers = Vec<Vec<Key>>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Known {
    pub placeholders: Vec<String>,
    pub totals: Vec<String>,
    pub averages: Vec<String>,
    pub amounts: BTreeMap<String, Vec<Key>>,
    pub usual: BTreeMap<Role, Tiers>,
    #[serde(rename = "layout")]
    pub layouts: Vec<Layout>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    pub tool: String,
    signs: Vec<Vec<Key>>,
    pub names: BTreeMap<Role, Tiers>,
    /// What its rates mean where the file leaves that open.
    pub rate_unit: Option<RateUnit>,
    pub date_order: Option<DateOrder>,
    /// It leaves a count of 0 blank.
    #[serde(default)]
    pub blank_is_zero: bool,
    /// The values of the `kind` column whose rows are read.
    #[serde(default)]
    pub kinds: Vec<Key>,
    pub test_marks: Option<TestMarks>,
    pub blocks: Option<Blocks>,
}

/// How a tool writes a test into its labels, as in `May letter | Combo 2`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestMarks {
    separator: char,
    variant: Vec<Key>,
    winner: Vec<Key>,
}

pub enum Mark<'a> {
    VariantOf(&'a str),
    /// The later send of a test's best text to everyone else.
    Winner,
}

/// The headings of a report that has a block of labelled values for each variant.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Blocks {
    pub report: String,
    pub starts_with: String,
    pub ends_with: String,
}

impl Known {
    pub fn recognise(&self, header: &[Key]) -> Option<&Layout> {
        let shows = |sign: &Vec<Key>| sign.iter().all(|name| header.contains(name));
        self.layouts.iter().find(|layout| layout.signs.iter().any(shows))
    }

    pub fn is_usual(&self, role: Role, key: &Key) -> bool {
        self.usual.get(&role).into_iter().flatten().any(|tier| tier.contains(key))
    }

    /// The word for a plain number with a usual name.
    pub fn amount_name(&self, key: &Key) -> Option<&str> {
        self.amounts.iter().find(|(_, keys)| keys.contains(key)).map(|(name, _)| name.as_str())
    }
}

impl TestMarks {
    pub fn read<'a>(&self, label: &'a str) -> Option<Mark<'a>> {
        let (name, mark) = label.rsplit_once(self.separator)?;
        let mark = Key::of(mark);
        if self.winner.contains(&mark) {
            return Some(Mark::Winner);
        }
        self.variant.contains(&mark.without_number()?).then(|| Mark::VariantOf(name.trim()))
    }
}
