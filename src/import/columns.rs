//! Which column holds what.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::numbers::is_absent;
use super::table::{Row, Table};
use super::{Choices, ImportError};
use crate::invalid::excerpt;

/// What a rate without a percent sign means.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub enum RateUnit {
    Percent,
    Fraction,
}

/// The file's columns, by what they were used for.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Mapping {
    /// Two columns when ad groups are told apart by their campaign.
    pub package: Vec<String>,
    pub text: String,
    pub impressions: String,
    pub clicks: Option<String>,
    /// Clicks were worked out from this rate, and are only as exact as it is.
    pub rate: Option<String>,
    pub image: Option<String>,
    /// Numeric columns, kept for the `column` predictor.
    pub scores: Vec<String>,
    pub all: Vec<String>,
}

/// A job that a column can have. Names are compared as [`key`] leaves them, and a later tier is
/// looked at only when the earlier ones find nothing.
struct Role {
    option: &'static str,
    holds: &'static str,
    tiers: &'static [&'static str],
}

const TEST: Role = Role {
    option: "package_column",
    holds: "the test that a row belongs to",
    tiers: &[
        "clickabilitytestid testid experimentid packageid",
        "test testname abtest experiment experimentname package",
    ],
};
const AD_GROUP: Role =
    Role { tiers: &["adgroupid adsetid", "adgroup adgroupname adset adsetname"], ..TEST };
const CAMPAIGN: Role = Role { tiers: &["campaignid", "campaign campaignname"], ..TEST };
const TEXT: Role = Role {
    option: "text_column",
    holds: "the headline",
    tiers: &[
        "headline headlines headlinetext adheadline title subject subjectline emailsubject itemname",
        "text varianttext copy adcopy adtext",
    ],
};
const IMPRESSIONS: Role = Role {
    option: "impressions_column",
    holds: "the impressions",
    tiers: &[
        "impressions impression impr imps visibleimpressions delivered deliveries \
         successfuldeliveries emailsdelivered",
        "sent sends emailssent recipients totalrecipients views",
    ],
};
const CLICKS: Role = Role {
    option: "clicks_column",
    holds: "the clicks",
    tiers: &["clicks click linkclicks clicksall uniqueclicks uniquelinkclicks totalclicks opens \
         uniqueopens totalopens"],
};
const RATE: Role = Role {
    option: "rate_column",
    holds: "the click rate",
    tiers: &["ctr vctr rate clickrate clickthroughrate openrate uniqueopenrate ctrall \
         ctrlinkclickthroughrate"],
};
const IMAGE: &str = "eyecatcherid image imageid";

/// A name without case, spaces or punctuation.
fn key(name: &str) -> String {
    name.chars().take(100).filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn among(names: &str, key: &str) -> bool {
    names.split(' ').any(|name| name == key)
}

fn is_numbered_headline(key: &str) -> bool {
    key.strip_prefix("headline").is_some_and(|number| number.parse::<u8>().is_ok())
}

/// The place of the header: the row near the top that names the most roles, and at least two.
pub fn header_row(table: &Table, choices: &Choices) -> Option<usize> {
    let roles: [(&[Role], &Option<String>); 5] = [
        (&[TEST, AD_GROUP, CAMPAIGN], &choices.package_column),
        (&[TEXT], &choices.text_column),
        (&[IMPRESSIONS], &choices.impressions_column),
        (&[CLICKS], &choices.clicks_column),
        (&[RATE], &choices.rate_column),
    ];
    let named = |row: Row| {
        let keys: Vec<_> = row.cells().map(key).collect();
        let found = |(roles, chosen): &&(&[Role], &Option<String>)| match chosen {
            Some(name) if keys.contains(&key(name)) => true,
            _ => {
                let mut tiers = roles.iter().flat_map(|role| role.tiers);
                tiers.any(|tier| keys.iter().any(|key| among(tier, key)))
            }
        };
        roles.iter().filter(found).count()
    };
    let scored = table.rows().take(50).map(named).enumerate().filter(|&(_, roles)| roles >= 2);
    scored.min_by_key(|&(_, roles)| std::cmp::Reverse(roles)).map(|(place, _)| place)
}

#[derive(Clone, Copy)]
pub enum Response {
    Clicks(usize),
    Rate(usize),
}

pub struct Columns {
    /// The place of the header among the table's rows.
    pub header: usize,
    pub names: Vec<String>,
    keys: Vec<String>,
    pub package: Vec<usize>,
    pub text: usize,
    pub impressions: usize,
    pub response: Response,
    pub image: Option<usize>,
}

impl Columns {
    pub fn find(table: &Table, choices: &Choices) -> Result<Self, ImportError> {
        let header = header_row(table, choices).map_or_else(|| widest_row(table), Ok)?;
        let names = table.rows().nth(header).into_iter().flat_map(Row::cells);
        let names: Vec<String> = names.map(str::to_owned).collect();
        let keys: Vec<String> = names.iter().map(|name| key(name)).collect();
        let finder = Finder { names: &names, keys: &keys };

        let text = match finder.find(&TEXT, &choices.text_column)? {
            Some(text) => text,
            None => finder.sole_numbered_headline(table.rows().skip(header + 1))?,
        };
        let package = finder.package(&choices.package_column)?;
        let impressions = finder.find(&IMPRESSIONS, &choices.impressions_column)?;
        let impressions = impressions.ok_or_else(|| finder.missing(&IMPRESSIONS))?;
        let response = finder.response(choices)?;
        let (Response::Clicks(responses) | Response::Rate(responses)) = response;
        if impressions == responses || package.contains(&text) {
            let role = if impressions == responses { &CLICKS } else { &TEXT };
            return Err(finder.refuse(role, "one column cannot serve two purposes".to_owned()));
        }
        let image = keys.iter().position(|key| among(IMAGE, key));
        Ok(Self { header, names, keys, package, text, impressions, response, image })
    }

    pub fn by_key(&self, key: &str) -> Option<usize> {
        self.keys.iter().position(|other| other == key)
    }

    /// A rate that stands beside the clicks.
    pub fn spare_rate(&self) -> Option<usize> {
        self.keys.iter().position(|key| among(RATE.tiers[0], key))
    }

    /// Named columns without a role.
    pub fn others(&self) -> impl Iterator<Item = usize> {
        let (Response::Clicks(response) | Response::Rate(response)) = self.response;
        (0..self.names.len()).filter(move |column| {
            let name = &self.names[*column];
            ![self.text, self.impressions, response].contains(column)
                && !self.package.contains(column)
                && self.image != Some(*column)
                && !name.is_empty()
                && self.names.iter().filter(|other| *other == name).count() == 1
        })
    }

    pub fn mapping(&self, scores: impl Iterator<Item = usize>) -> Mapping {
        let name = |column: usize| self.names[column].clone();
        let (clicks, rate) = match self.response {
            Response::Clicks(column) => (Some(name(column)), None),
            Response::Rate(column) => (None, Some(name(column))),
        };
        Mapping {
            package: self.package.iter().copied().map(name).collect(),
            text: name(self.text),
            impressions: name(self.impressions),
            clicks,
            rate,
            image: self.image.map(name),
            scores: scores.map(name).collect(),
            all: self.names.clone(),
        }
    }
}

/// Where no name is known, the first full row is the header from which the user has to choose.
fn widest_row(table: &Table) -> Result<usize, ImportError> {
    let widths = table.rows().take(50).map(|row| row.cells().filter(|c| !c.is_empty()).count());
    match widths.enumerate().min_by_key(|&(_, width)| std::cmp::Reverse(width)) {
        Some((place, 4..)) => Ok(place),
        _ => Err(ImportError::File(
            "this is not one table with a row for each variant; export one with columns for the \
             test, the headline, impressions and clicks"
                .to_owned(),
        )),
    }
}

struct Finder<'a> {
    names: &'a [String],
    keys: &'a [String],
}

impl Finder<'_> {
    fn matching(&self, test: impl Fn(usize) -> bool) -> Vec<usize> {
        (0..self.names.len()).filter(|&column| test(column)).collect()
    }

    fn list(&self, columns: &[usize]) -> String {
        let shown = columns.iter().take(40).map(|&column| excerpt(&self.names[column]));
        shown.collect::<Vec<_>>().join(", ")
    }

    fn refuse(&self, role: &Role, problem: String) -> ImportError {
        ImportError::Choice {
            field: role.option,
            message: format!("{problem}; name the column for {} with {}", role.holds, role.option),
            columns: self.names.iter().filter(|name| !name.is_empty()).cloned().collect(),
        }
    }

    fn all(&self) -> String {
        self.list(&self.matching(|column| !self.names[column].is_empty()))
    }

    fn missing(&self, role: &Role) -> ImportError {
        self.refuse(role, format!("none of {} is a usual name for {}", self.all(), role.holds))
    }

    fn ambiguous(&self, role: &Role, columns: &[usize]) -> ImportError {
        self.refuse(role, format!("each of {} could be {}", self.list(columns), role.holds))
    }

    fn find(&self, role: &Role, chosen: &Option<String>) -> Result<Option<usize>, ImportError> {
        let candidates = if let Some(name) = chosen {
            let exact = self.matching(|column| self.names[column] == name.trim());
            let loose = || self.matching(|c| !self.keys[c].is_empty() && self.keys[c] == key(name));
            let found = if exact.is_empty() { loose() } else { exact };
            if found.is_empty() {
                let problem = format!("there is no column {} among {}", excerpt(name), self.all());
                return Err(self.refuse(role, problem));
            }
            found
        } else {
            let mut tiers = role.tiers.iter().map(|t| self.matching(|c| among(t, &self.keys[c])));
            tiers.find(|found| !found.is_empty()).unwrap_or_default()
        };
        match candidates[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            _ => Err(self.ambiguous(role, &candidates)),
        }
    }

    fn package(&self, chosen: &Option<String>) -> Result<Vec<usize>, ImportError> {
        let test = self.find(&TEST, chosen)?;
        if chosen.is_some() {
            return Ok(test.into_iter().collect());
        }
        // Ad groups of different campaigns often share a name, so together they name one test.
        let ads = [self.find(&CAMPAIGN, &None)?, self.find(&AD_GROUP, &None)?];
        let all: Vec<usize> = test.into_iter().chain(ads.into_iter().flatten()).collect();
        match all.len() {
            0 => Err(self.missing(&TEST)),
            2.. if test.is_some() => Err(self.ambiguous(&TEST, &all)),
            _ => Ok(all),
        }
    }

    fn response(&self, choices: &Choices) -> Result<Response, ImportError> {
        if choices.rate_column.is_some() && choices.clicks_column.is_some() {
            return Err(self.refuse(&CLICKS, "clicks and a rate cannot both be used".to_owned()));
        }
        if choices.rate_column.is_none()
            && let Some(column) = self.find(&CLICKS, &choices.clicks_column)?
        {
            let is_rate =
                among(RATE.tiers[0], &self.keys[column]) || self.names[column].contains('%');
            return Ok(if is_rate { Response::Rate(column) } else { Response::Clicks(column) });
        }
        let rate = self.find(&RATE, &choices.rate_column)?;
        rate.map(Response::Rate).ok_or_else(|| self.missing(&CLICKS))
    }

    /// An ad report has `Headline 1` to `Headline 15`, which is usable only if one is in use.
    fn sole_numbered_headline<'r>(
        &self,
        rows: impl Iterator<Item = Row<'r>> + Clone,
    ) -> Result<usize, ImportError> {
        let in_use = |column| rows.clone().any(|row| !is_absent(row.cell(column)));
        let used =
            self.matching(|column| is_numbered_headline(&self.keys[column]) && in_use(column));
        match used[..] {
            [] => Err(self.missing(&TEXT)),
            [only] => Ok(only),
            _ => {
                let problem = format!(
                    "each row is an ad with several headlines ({}), and its counts belong to no \
                     single one",
                    self.list(&used)
                );
                Err(self.refuse(&TEXT, problem))
            }
        }
    }
}
