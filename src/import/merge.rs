//! Adds a later export to what a dataset holds. What is there already is replaced, never doubled.

use std::collections::BTreeMap;

use foldhash::HashSet;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::contents::{Contents, Origin, PackageKeys, unify_lists};
use super::outcome_columns::is_usual_name;
use super::pairing::{Pairing, renamed_lists};
use super::{ImportError, Measure, OutcomeForm};
use crate::corpus::{Package, PastSend, Variant, list_key};
use crate::invalid::excerpt;
use crate::limits;

/// Each test is compared with every earlier one of its name, and this bounds that work.
const MOST_COMPARISONS: usize = 25_000_000;

/// What became of an upload's tests and sends: together, and each kind apart.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Changes {
    #[serde(flatten)]
    pub all: ChangeCounts,
    pub tests: ChangeCounts,
    pub sends: ChangeCounts,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct ChangeCounts {
    pub new: usize,
    /// Already there, with other numbers.
    pub replaced: usize,
    pub unchanged: usize,
}

impl ChangeCounts {
    fn count<T: PartialEq>(&mut self, old: Option<T>, new: T) {
        *match old {
            None => &mut self.new,
            Some(old) if old == new => &mut self.unchanged,
            Some(_) => &mut self.replaced,
        } += 1;
    }
}

/// Refuses results that cannot be compared with the earlier ones. If the user has `chosen` the
/// outcome's column, its name may differ, unless both names are built-in ones such as opens and
/// clicks.
pub fn check_same_outcome(
    earlier: Option<&Measure>,
    later: Option<&Measure>,
    chosen: bool,
) -> Result<(), ImportError> {
    let counts = Measure { form: OutcomeForm::Counts, name: "clicks".to_owned() };
    let (old, new) = (earlier.unwrap_or(&counts), later.unwrap_or(&counts));
    let may_be_renamed = chosen && !(is_usual_name(&old.name) && is_usual_name(&new.name));
    let is_unnamed = earlier.is_none() || later.is_none();
    if old.form == new.form && (old.name == new.name || may_be_renamed || is_unnamed) {
        return Ok(());
    }
    Err(ImportError::File(format!(
        "this file's outcome is {new}, but the earlier results are {old}; choose the same outcome, \
         or upload it as a dataset of its own"
    )))
}

impl Contents {
    pub fn merge(&mut self, mut later: Self) -> Result<Changes, ImportError> {
        let is_dated = |contents: &Self| contents.sends.first().map(|send| send.date.is_some());
        if is_dated(self).zip(is_dated(&later)).is_some_and(|(old, new)| old != new) {
            let message = "sends with dates and sends without cannot be put in one order; upload \
                           this file as a dataset of its own";
            return Err(ImportError::File(message.to_owned()));
        }
        self.drop_sends_tested_in(&later);
        later.drop_sends_tested_in(self);
        unify_lists(self.sends.iter_mut().chain(&mut later.sends));
        self.rename_lists(&renamed_lists(&self.sends, &later.sends));
        let sends = merge_sends(&mut self.sends, std::mem::take(&mut later.sends));
        if self.sends.len() > limits::SENDS {
            let message = format!("the dataset would be over the limit of {} sends", limits::SENDS);
            return Err(ImportError::TooLarge(message));
        }
        let tests = self.merge_tests(later)?;
        let all = ChangeCounts {
            new: tests.new + sends.new,
            replaced: tests.replaced + sends.replaced,
            unchanged: tests.unchanged + sends.unchanged,
        };
        Ok(Changes { all, tests, sends })
    }

    fn rename_lists(&mut self, names: &BTreeMap<String, String>) {
        let keys: BTreeMap<_, _> =
            names.iter().map(|(old, new)| (list_key(old), list_key(new))).collect();
        let of_sends = self.sends.iter_mut().map(|send| (&mut send.list, names));
        let of_tests = self.origins.values_mut().map(|origin| (&mut origin.list, &keys));
        for (list, renamed) in of_sends.chain(of_tests) {
            if let Some(new) = renamed.get(list) {
                list.clone_from(new);
            }
        }
    }

    /// An export that was cut in the middle of a test shows one of its variants as a send. This
    /// drops the sends that are variants of a test which only the `other` export has.
    fn drop_sends_tested_in(&mut self, other: &Self) {
        let own: HashSet<_> =
            self.origins.values().map(|origin| (&origin.name, origin.days)).collect();
        let mut variants = HashSet::default();
        for package in &other.packages {
            if let Some(Origin { name, days: Some(days), list }) = other.origins.get(&package.key)
                && days[0] == days[1]
                && !own.contains(&(name, Some(*days)))
            {
                variants.extend(
                    package
                        .variants
                        .iter()
                        .map(|variant| (days[0], list.clone(), variant.text.clone())),
                );
            }
        }
        if variants.is_empty() {
            return;
        }
        let sent: HashSet<_> = other.sends.iter().map(|send| (send.date, &send.text)).collect();
        self.sends.retain(|send| {
            let as_variant =
                send.date.map(|date| (date.date(), list_key(&send.list), send.text.clone()));
            !as_variant.is_some_and(|variant| variants.contains(&variant))
                || sent.contains(&(send.date, &send.text))
        });
    }

    /// Two tests are the same if they share a name and a text, and ran at the same time.
    fn merge_tests(&mut self, mut later: Self) -> Result<ChangeCounts, ImportError> {
        let mut changes = ChangeCounts::default();
        let mut keys =
            PackageKeys(self.packages.iter().map(|package| package.key.clone()).collect());
        let mut earlier = BTreeMap::<String, Vec<(Package, Origin)>>::new();
        for package in std::mem::take(&mut self.packages) {
            let origin = self.origin(&package.key);
            earlier.entry(origin.name.clone()).or_default().push((package, origin));
        }
        self.origins.clear();
        let mut comparisons = 0;
        for mut package in std::mem::take(&mut later.packages) {
            let mut origin = later.origin(&package.key);
            let is_same = |(old, old_origin): &mut (Package, Origin)| {
                old_origin.may_be_same_as(&origin)
                    && old
                        .variants
                        .iter()
                        .any(|old| package.variants.iter().any(|new| new.text == old.text))
            };
            let namesakes = earlier.get_mut(&origin.name);
            comparisons += namesakes.as_ref().map_or(0, |all| all.len());
            if comparisons > MOST_COMPARISONS {
                let name = excerpt(&origin.name);
                return Err(ImportError::TooLarge(format!(
                    "too many tests share a name, such as {name}, to be merged"
                )));
            }
            let mut same: Vec<_> =
                namesakes.into_iter().flat_map(|all| all.extract_if(.., is_same)).collect();
            for (old, old_origin) in &mut same {
                old.variants.sort_by(|a, b| a.text.cmp(&b.text));
                origin.days = origin.days.or(old_origin.days);
                for old in &old.variants {
                    match package.variants.iter_mut().find(|new| new.text == old.text) {
                        Some(new) => keep_other_scores(&mut new.columns, &old.columns),
                        None => package.variants.push(old.clone()),
                    }
                }
            }
            package.variants.sort_by(|a, b| a.text.cmp(&b.text));
            if package.variants.len() > limits::VARIANTS {
                let (name, most) = (excerpt(&origin.name), limits::VARIANTS);
                return Err(ImportError::File(format!(
                    "the test {name} would be over the limit of {most} texts"
                )));
            }
            let old = same.first().map(|(old, _)| old);
            package.key = old.map_or_else(|| keys.take_free(&origin), |old| old.key.clone());
            changes.count(old.map(|old| results(&old.variants)), results(&package.variants));
            self.push(package, origin);
        }
        earlier.into_values().flatten().for_each(|(package, origin)| self.push(package, origin));
        self.packages.sort_by(|a, b| a.key.cmp(&b.key));
        Ok(changes)
    }
}

/// Keeps the scores of columns that the later export lacks.
fn keep_other_scores(new: &mut BTreeMap<String, f64>, old: &BTreeMap<String, f64>) {
    for (name, &score) in old {
        new.entry(name.clone()).or_insert(score);
    }
}

fn results(variants: &[Variant]) -> Vec<(&str, [u8; 16])> {
    variants.iter().map(|variant| (variant.text.as_str(), variant.outcome.to_bytes())).collect()
}

fn merge_sends(sends: &mut Vec<PastSend>, later: Vec<PastSend>) -> ChangeCounts {
    let replaces = Pairing::of(sends, &later);

    // A new send goes before the next one that was already there, or else at the end.
    let mut changes = ChangeCounts::default();
    let mut added = Vec::new();
    let mut before = sends.len();
    for (mut send, replaces) in later.into_iter().zip(replaces).rev() {
        let old = replaces.map(|at| &sends[at]);
        changes.count(old.map(|old| (&old.text, old.outcome)), (&send.text, send.outcome));
        let Some(at) = replaces else {
            added.push((before, send));
            continue;
        };
        let old = std::mem::take(&mut sends[at]);
        keep_other_scores(&mut send.columns, &old.columns);
        send.source_id = send.source_id.or(old.source_id);
        if send.list.is_empty() {
            send.list = old.list;
        }
        (sends[at], before) = (send, at);
    }
    let mut all: Vec<_> = added.into_iter().rev().chain(sends.drain(..).enumerate()).collect();
    all.sort_by_key(|(place, send)| (send.date, *place));
    sends.extend(all.into_iter().map(|(_, send)| send));
    changes
}
