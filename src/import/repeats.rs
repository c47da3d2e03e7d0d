//! Blocks of rows that a file holds twice, as when a new export is pasted under an old one.

use std::hash::Hash;
use std::ops::Range;

use foldhash::{HashMap, HashMapExt};

use super::entry::Entry;
use super::numbers;
use crate::corpus::Outcome;

/// Rows with small numbers, as in a log with a row for each reader, are often alike by chance.
fn is_unlikely_to_recur(entry: &Entry) -> bool {
    match entry.outcome {
        Outcome::Counts(counts) => counts.impressions >= 50,
        Outcome::Rate(value) | Outcome::Amount(value) => value != 0.0 && value != 1.0,
    }
}

/// Drops the later copy of identical blocks. A single row that is like another stays, since two
/// real arms can be.
pub fn drop_copies(entries: &mut Vec<Entry>) {
    let firsts = first_places(entries.iter().map(|entry| Some(entry.row)));
    let mut keep = vec![true; entries.len()];
    for block in blocks(&firsts) {
        if entries[block.clone()].iter().any(is_unlikely_to_recur) {
            keep[block].fill(false);
        }
    }
    retain(entries, keep);
}

/// Where a block of dated sends comes again with other numbers, the later numbers count.
pub fn drop_outdated(sends: &mut Vec<Entry>) {
    // The same date and text is rare, and only then are the other cells compared.
    let firsts = first_places(sends.iter().map(|send| Some((send.date?, &send.text, send.list))));
    let mut keep = vec![true; sends.len()];
    let mut latest: Vec<usize> = (0..sends.len()).collect();
    let differ_in_numbers_only = |at: usize| {
        let is_number =
            |cell: &str| numbers::is_absent(cell) || numbers::parse_loosely(cell).is_some();
        let mut cells = sends[at].row.cells().zip(sends[firsts[at]].row.cells());
        cells.all(|(new, old)| new == old || is_number(new) && is_number(old))
    };
    for block in blocks(&firsts).filter(|block| block.clone().all(differ_in_numbers_only)) {
        for at in block {
            keep[std::mem::replace(&mut latest[firsts[at]], at)] = false;
        }
    }
    retain(sends, keep);
}

fn retain(entries: &mut Vec<Entry>, keep: Vec<bool>) {
    let mut keep = keep.into_iter();
    entries.retain(|_| keep.next().unwrap_or(true));
}

/// For each key, the place where it first stands.
fn first_places<K: Hash + Eq>(keys: impl ExactSizeIterator<Item = Option<K>>) -> Vec<usize> {
    let mut seen = HashMap::with_capacity(keys.len());
    keys.enumerate().map(|(at, key)| key.map_or(at, |key| *seen.entry(key).or_insert(at))).collect()
}

/// Stretches of rows that each repeat an earlier one, and are not all the same.
fn blocks(firsts: &[usize]) -> impl Iterator<Item = Range<usize>> {
    let mut at = 0;
    let stretches = std::iter::from_fn(move || {
        let mut start = (at..firsts.len()).find(|&place| firsts[place] != place)?;
        at = (start..firsts.len()).find(|&place| firsts[place] == place).unwrap_or(firsts.len());
        // If the original ends with two equal rows, the second belongs to it and not to the copy.
        if firsts[start] == firsts[start - 1] && firsts[start + 1..at].contains(&firsts[start]) {
            start += 1;
        }
        Some(start..at)
    });
    stretches
        .filter(|block| firsts[block.clone()].iter().any(|&first| first != firsts[block.start]))
}
