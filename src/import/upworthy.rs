//! What is particular to the Upworthy Research Archive (Matias, Munger, Aubin Le Quere and
//! Ebersole, 2021, CC BY 4.0).

use chrono::DateTime;

use super::ImportError;
use super::table::Table;
use crate::corpus::Pair;
use crate::invalid::{self, excerpt};
use crate::limits;

/// One official split: its path at osf.io, and its SHA-256.
pub struct Split {
    pub path: &'static str,
    pub sha256: &'static str,
}

pub const EXPLORATORY: Split = Split {
    path: "download/3vqmp/",
    sha256: "8368313b060f4015a0c6fb34e6d788163cee29554144aba9390b14922eb9d8ce",
};
pub const HOLDOUT: Split = Split {
    path: "download/ynf3k/",
    sha256: "93832660b831aca16bbe314c60dba4a6815b0a5f9cdded1217671cfbfa5186ea",
};
pub const CONFIRMATORY: Split = Split {
    path: "download/vy8mj/",
    sha256: "b2a88288c88f2b67d40413c9bdbebe79a1c0b5d9a9354180549f59f3bfff685f",
};

/// Whether a test ran while Upworthy's randomisation was probably faulty. Its ids are 24 hex
/// digits that begin with a Unix time; any other id is not Upworthy's.
pub(super) fn in_faulty_window(id: &str, created_at: Option<&str>, week: Option<&str>) -> bool {
    let inside = |date: &str| ("2013-06-25"..="2014-01-10").contains(&date);
    if id.len() != 24 || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return false;
    }
    if let Some(date) = created_at.and_then(|time| time.get(..10)).filter(|d| d.starts_with("201"))
    {
        return inside(date);
    }
    let made = i64::from_str_radix(&id[..8], 16).ok().and_then(DateTime::from_timestamp_secs);
    made.is_some_and(|time| inside(&time.date_naive().to_string()))
        || week
            .and_then(|week| week.parse().ok())
            .is_some_and(|w: u32| (201_326..=201_352).contains(&w))
}

/// Reads a table of pairs with a known winner, or returns none if the table is not one.
pub(super) fn pairs(table: &Table) -> Option<Result<Vec<Pair>, ImportError>> {
    let header = table.rows().next()?;
    let column = |name: &str| header.cells().position(|cell| cell.eq_ignore_ascii_case(name));
    let (test, image) = (column("clickability_test_id")?, column("eyecatcher_id")?);
    let (first, second, higher) =
        (column("headline_1")?, column("headline_2")?, column("higher_CTR")?);
    let pairs = table.rows().skip(1).map(|row| {
        let (winner, loser) = match row.cell(higher) {
            "1" | "1.0" => (first, second),
            "2" | "2.0" => (second, first),
            other => {
                let message = format!("higher_CTR is {}, which is not 1 or 2", excerpt(other));
                return Err(ImportError::Row { row: row.number, message });
            }
        };
        let text = |column| {
            let text = invalid::text("a headline", row.cell(column), limits::TEXT_CHARS);
            text.map(str::to_owned).map_err(ImportError::in_row(row.number))
        };
        Ok(Pair {
            test: row.cell(test).to_owned(),
            image: row.cell(image).to_owned(),
            winner: text(winner)?,
            loser: text(loser)?,
        })
    });
    Some(pairs.collect())
}
