//! Which rows are tests, and which are sends.

use std::collections::{BTreeMap, BTreeSet};

use chrono::NaiveDate;

use super::entry::Entry;
use crate::corpus::Counts;

/// The rows of one test, under the name that their source gives it.
pub struct Test<'a> {
    pub name: String,
    pub entries: Vec<Entry<'a>>,
}

#[derive(Default)]
pub struct Placed<'a> {
    pub tests: Vec<Test<'a>>,
    pub sends: Vec<Entry<'a>>,
}

/// What it takes for the rows of a group to be a test.
#[derive(Clone, Copy, PartialEq)]
pub enum Rule {
    /// The user or a test id says so, or there are no dates to go by.
    Always,
    /// For emails: texts that went to the same list on the same day.
    SentTogether,
    /// For ads, which have a row for each day or period: texts that share a day with another.
    RanTogether,
}

/// `lack_days` says that dates name only a month.
pub fn place(entries: Vec<Entry>, rule: Rule, lack_days: bool) -> Placed {
    let mut placed = Placed::default();
    let mut groups = BTreeMap::<String, Vec<Entry>>::new();
    for mut entry in entries {
        match entry.group.take() {
            Some(name) => groups.entry(name).or_default().push(entry),
            None => placed.sends.push(entry),
        }
    }
    for (name, entries) in groups {
        // A campaign's one date may stand on its first row only.
        let days: BTreeSet<_> = entries.iter().filter_map(Entry::day).collect();
        let partly_dated = days.len() <= 1 && entries.iter().any(|entry| entry.date.is_none());
        let tests = match rule {
            Rule::Always => vec![entries],
            _ if partly_dated && texts(&entries).len() >= 2 => vec![entries],
            _ if entries.len() == 1 => {
                placed.sends.extend(entries);
                continue;
            }
            Rule::SentTogether => sent_together(entries, lack_days, &mut placed.sends),
            Rule::RanTogether => ran_together(entries, &mut placed.sends),
        };
        placed.tests.extend(tests.into_iter().map(|entries| Test { name: name.clone(), entries }));
    }
    placed.sends.sort_by_key(|send| send.row.number);
    placed
}

fn texts(entries: &[Entry]) -> BTreeSet<String> {
    entries.iter().map(|entry| entry.text.to_string()).collect()
}

/// The same texts on several days are one test, as those of an automated email are. Sharing a month
/// does not show that texts went out together, unless they are all that the campaign has.
fn sent_together<'a>(
    entries: Vec<Entry<'a>>,
    lack_days: bool,
    sends: &mut Vec<Entry<'a>>,
) -> Vec<Vec<Entry<'a>>> {
    let fewest_texts = if lack_days { texts(&entries).len().max(2) } else { 2 };
    let mut mailings = BTreeMap::<_, Vec<Entry>>::new();
    entries
        .into_iter()
        .for_each(|entry| mailings.entry((entry.day(), entry.list)).or_default().push(entry));
    let mut tests = BTreeMap::<_, Vec<Entry>>::new();
    for ((day, list), mailing) in mailings {
        match texts(&mailing) {
            texts if texts.len() >= fewest_texts && day.is_some() => {
                tests.entry((list, texts)).or_default().extend(mailing)
            }
            _ => sends.extend(mailing),
        }
    }
    let mut tests: Vec<_> = tests.into_values().collect();
    tests.sort_by_key(|test| test[0].day());
    tests
}

fn ran_together<'a>(entries: Vec<Entry<'a>>, sends: &mut Vec<Entry<'a>>) -> Vec<Vec<Entry<'a>>> {
    let mut days = BTreeMap::<Option<NaiveDate>, BTreeSet<&str>>::new();
    entries.iter().for_each(|entry| _ = days.entry(entry.day()).or_default().insert(&entry.text));
    let tested = days.into_values().filter(|texts| texts.len() >= 2).flatten();
    let tested: BTreeSet<String> = tested.map(str::to_owned).collect();
    let (test, alone): (Vec<_>, Vec<_>) =
        entries.into_iter().partition(|entry| tested.contains(&*entry.text));

    // An ad's day may be split by device, age or the like, and is still one send.
    let mut whole = BTreeMap::<_, Entry>::new();
    for entry in alone {
        let counts = entry.outcome.counts();
        let add = |day: &mut Entry| {
            day.outcome = day.outcome.counts().into_iter().chain(counts).sum::<Counts>().into();
        };
        whole.entry((entry.date, entry.list, entry.text.clone())).and_modify(add).or_insert(entry);
    }
    sends.extend(whole.into_values());
    if test.is_empty() { Vec::new() } else { vec![test] }
}
