//! Sums placed rows into packages, and puts sends in order.

use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};

use chrono::NaiveDate;

use super::columns::Columns;
use super::contents::{Contents, Origin, PackageKeys, unify_lists};
use super::entry::Entry;
use super::header::Header;
use super::layout::Role;
use super::placing::{Placed, Test};
use super::scores::{ScoreColumns, mean};
use super::{DateOrder, FileReport, ImportError, Imported, UploadOption, dates, upworthy};
use crate::corpus::{Arm, Counts, Outcome, Package, PastSend, Variant, list_key};
use crate::invalid::{self, excerpt};
use crate::limits;

pub struct Assembler<'a> {
    pub header: &'a Header<'a>,
    pub columns: &'a Columns,
    pub scores: ScoreColumns<'a>,
    /// False if the entries' dates may have day and month the wrong way round.
    pub knows_days: bool,
    pub date_order: Option<DateOrder>,
}

impl Assembler<'_> {
    pub fn contents(&self, placed: Placed) -> Result<Contents, ImportError> {
        let mut contents = Contents { sends: self.sends(placed.sends)?, ..Contents::default() };
        unify_lists(contents.sends.iter_mut());
        let column = |key: &str| self.header.keys.iter().position(|other| other.as_str() == key);
        let (created_at, week) = (column("createdat"), column("testweek"));
        let end_date = self.header.first(Role::EndDate, |_| true);
        let mut keys = PackageKeys::default();
        for test in placed.tests {
            let faulty_window = test.entries.iter().any(|entry| {
                let cell = |column: Option<usize>| column.map(|column| entry.row.cell(column));
                upworthy::in_faulty_window(&test.name, cell(created_at), cell(week))
            });
            let variants = self.variants(&test)?;
            let list = test.entries[0].list;
            let list = if test.entries.iter().all(|entry| entry.list == list) {
                list_key(list)
            } else {
                String::new()
            };
            let origin = Origin { days: self.days(&test.entries, end_date), list, name: test.name };
            let package = Package {
                key: keys.take_free(&origin),
                variants,
                faulty_window,
                ..Package::default()
            };
            contents.push(package, origin);
        }
        contents.packages.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(contents)
    }

    /// The first and the last day of a test.
    fn days(&self, entries: &[Entry], end_date: Option<usize>) -> Option<[NaiveDate; 2]> {
        let order = self.date_order.unwrap_or(DateOrder::DayFirst);
        let end =
            |entry: &Entry| Some(dates::parse(entry.row.cell(end_date?))?.under(order)?.date());
        let first = entries.iter().filter_map(Entry::day).min().filter(|_| self.knows_days)?;
        Some([first, entries.iter().filter_map(|entry| entry.day().max(end(entry))).max()?])
    }

    fn variants(&self, test: &Test) -> Result<Vec<Variant>, ImportError> {
        let mut entries: Vec<&Entry> = test.entries.iter().collect();
        entries.sort_by_key(|&entry| (&entry.text, self.image(entry)));
        let texts: Vec<_> = entries.chunk_by(|a, b| a.text == b.text).collect();
        if texts.len() > limits::VARIANTS {
            let (name, count, most) = (excerpt(&test.name), texts.len(), limits::VARIANTS);
            let problem =
                format!("the test {name} has {count} different texts, over the limit of {most}");
            let mut question = self.header.ask(UploadOption::PackageColumn, problem, &[]);
            question.alternatives.push(UploadOption::History);
            return Err(question.in_row(entries[0].row.number).into());
        }
        let arm = |entries: &[&Entry]| {
            let outcome = entries.iter().map(|entry| entry.outcome.counts()).sum::<Option<_>>()?;
            Some(Arm { image: self.image(entries[0])?.to_owned(), outcome })
        };
        let variant = |entries: &[&Entry]| {
            Ok(Variant {
                text: entries[0].text.to_string(),
                outcome: combined(entries)?,
                columns: self.scores.means(entries),
                arms: entries
                    .chunk_by(|a, b| self.image(a) == self.image(b))
                    .filter_map(arm)
                    .collect(),
            })
        };
        texts.into_iter().map(variant).collect()
    }

    fn image<'e>(&self, entry: &Entry<'e>) -> Option<&'e str> {
        self.columns.image.map(|column| entry.row.cell(column))
    }

    /// Oldest first. Sends of the same moment keep the file's order, read from its older end.
    fn sends(&self, mut entries: Vec<Entry>) -> Result<Vec<PastSend>, ImportError> {
        let steps = |direction: Ordering| {
            entries.windows(2).filter(|pair| pair[0].date.cmp(&pair[1].date) == direction).count()
        };
        if steps(Ordering::Greater) > steps(Ordering::Less) {
            entries.reverse();
        }
        entries.sort_by_key(|entry| entry.date);

        let tells_sends_apart = |column: usize| {
            let mut seen = HashSet::new();
            entries
                .iter()
                .map(|entry| entry.row.cell(column))
                .all(|id| invalid::text("", id, limits::NAME_CHARS).is_ok() && seen.insert(id))
        };
        let id = self.header.first(Role::Id, tells_sends_apart);
        let send = |entry: &Entry| {
            Ok(PastSend {
                text: entry.text.to_string(),
                date: entry.date,
                list: entry.list.to_owned(),
                source_id: id.map(|column| entry.row.cell(column).to_owned()),
                outcome: combined(&[entry])?,
                columns: self.scores.means(&[entry]),
            })
        };
        entries.iter().map(send).collect()
    }
}

/// Counts are summed. A rate or a plain number is averaged, so that no text wins by being posted
/// more often.
fn combined(entries: &[&Entry]) -> Result<Outcome, ImportError> {
    let average = || {
        let mut values: Vec<_> = entries.iter().map(|entry| entry.outcome.value()).collect();
        mean(&mut values).unwrap_or_default()
    };
    match entries[0].outcome {
        Outcome::Rate(_) => Ok(Outcome::Rate(average().min(1.0))),
        Outcome::Amount(_) => Ok(Outcome::Amount(average())),
        Outcome::Counts(_) => {
            let total: Counts = entries.iter().filter_map(|entry| entry.outcome.counts()).sum();
            total.checked().map(Outcome::from).map_err(|invalid| {
                let is_wrong =
                    |entry: &&&Entry| entry.outcome.counts().is_some_and(|c| c.checked().is_err());
                let culprit = entries.iter().find(is_wrong).unwrap_or(&entries[0]);
                culprit.row.refuse(format!(
                    "in all for {}, {}",
                    excerpt(&culprit.text),
                    invalid.message
                ))
            })
        }
    }
}

/// Texts with their outcomes, by group.
pub type Groups = BTreeMap<String, BTreeMap<String, Counts>>;

/// Keeps the ten most shown texts of each group, as the paper does for MIND and Reddit.
pub fn ten_most_shown(
    groups: Groups,
    min_impressions: u64,
    report: FileReport,
) -> Result<Imported, ImportError> {
    let package = |(key, texts): (String, BTreeMap<String, Counts>)| {
        let mut texts: Vec<_> = texts.into_iter().collect();
        texts.sort_by_key(|(_, counts)| std::cmp::Reverse(counts.impressions));
        texts.truncate(10);
        texts.sort_by(|a, b| a.0.cmp(&b.0));
        let variant = |(text, counts): (String, Counts)| Variant {
            text,
            outcome: counts.into(),
            ..Variant::default()
        };
        let variants = texts.into_iter().map(variant).collect();
        Package { key, variants, ..Package::default() }
    };
    if groups.is_empty() {
        return Err(ImportError::File("no row has both a text and impressions".to_owned()));
    }
    let packages = groups.into_iter().map(package).collect();
    let contents = Contents { packages, ..Contents::default() };
    Ok(Imported { contents, report, min_impressions: Some(min_impressions), ..Imported::default() })
}
