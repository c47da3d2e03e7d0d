//! Comparing sends with their neighbours in time.
//!
//! Rates drift, lists grow, and older posts have had longer to collect views. So a send is only ever
//! set against the sends just before and after it on the same list. Such a window is held as a
//! package, and from there on takes the same path as an A/B test.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::story::fingerprint;
use super::{Package, PastSend, Variant};

/// A history is cut into this many stretches of equally many sends. No window spans two.
pub const STRETCHES: usize = 5;
/// The most sends in a window.
const WINDOW: usize = 12;
/// Predictors are judged on smaller groups, so that a short history gives enough of them.
const GROUP: usize = 4;
/// With fewer sends than this, a group has one send less.
const SHORT_HISTORY: usize = 400;

/// Takes a history oldest first. A text may be in several windows, or in one twice.
pub fn windows(sends: &[PastSend]) -> Vec<Package> {
    let mut sends: Vec<&PastSend> = sends.iter().filter(|send| send.outcome.reaches(1)).collect();
    // An export often lists one day's sends by their results, and that order must not matter.
    for same_time in sends.chunk_by_mut(|a, b| a.date.is_some() && a.date == b.date) {
        same_time.sort_by_cached_key(|send| fingerprint(&send.text));
    }
    let mut runs: BTreeMap<(usize, &str), Vec<&PastSend>> = BTreeMap::new();
    for (place, send) in sends.iter().enumerate() {
        runs.entry((place * STRETCHES / sends.len(), &send.list)).or_default().push(send);
    }
    let variant = |send: &&PastSend| Variant {
        text: send.text.clone(),
        outcome: send.outcome,
        columns: send.columns.clone(),
        arms: Vec::new(),
    };
    let mut windows = Vec::new();
    for ((stretch, list), run) in &runs {
        for neighbours in even_chunks(run, WINDOW) {
            let day = neighbours[0].date.map(|date| format!("from {}", date.date()));
            let parts =
                [Some(format!("sends {:06}", windows.len() + 1)), day, Some(list.to_string())];
            let parts: Vec<_> =
                parts.into_iter().flatten().filter(|part| !part.is_empty()).collect();
            windows.push(Package {
                key: parts.join(", "),
                variants: neighbours.iter().map(variant).collect(),
                stretch: Some(*stretch as u8),
                ..Package::default()
            });
        }
    }
    windows
}

/// Chunks of at most `size` items, as equal as they can be. One of a single item is left out.
fn even_chunks<T>(items: &[T], size: usize) -> impl Iterator<Item = &[T]> {
    let count = items.len().div_ceil(size);
    let chunk =
        move |index: usize| &items[index * items.len() / count..(index + 1) * items.len() / count];
    (0..count).map(chunk).filter(|chunk| chunk.len() > 1)
}

/// The fingerprints of the sends whose text is in another stretch too, or in a test. Takes tests and
/// windows together.
pub fn recurring(packages: &[Package]) -> HashSet<u64> {
    let (mut first_seen, mut recurring) = (HashMap::new(), HashSet::new());
    if packages.iter().all(|package| package.stretch.is_none()) {
        return recurring;
    }
    for package in packages {
        for print in package.variants.iter().map(|variant| fingerprint(&variant.text)) {
            if *first_seen.entry(print).or_insert(package.stretch) != package.stretch {
                recurring.insert(print);
            }
        }
    }
    recurring
}

/// The groups of neighbours on which predictors are judged, from tests and windows together.
///
/// Each text is in at most one group, so each group is its own story. A [`recurring`] text is left
/// out: a predictor's luck with it would count many times, and every head of a ranker has seen it.
pub fn judged_groups(packages: &[Package]) -> Vec<Package> {
    let windows = || packages.iter().filter(|package| package.stretch.is_some());
    let sends: usize = windows().map(|window| window.variants.len()).sum();
    let size = if sends < SHORT_HISTORY { GROUP - 1 } else { GROUP };
    let (mut taken, mut groups) = (recurring(packages), Vec::new());
    for window in windows() {
        let new: Vec<_> =
            window.variants.iter().filter(|v| taken.insert(fingerprint(&v.text))).collect();
        for (part, variants) in (1..).zip(even_chunks(&new, size)) {
            groups.push(Package {
                key: format!("{}, part {part}", window.key),
                variants: variants.iter().copied().cloned().collect(),
                story: Some(groups.len() as u64),
                ..*window
            });
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::corpus::Outcome;

    #[test]
    fn windows_keep_to_one_list_and_a_weekly_subject_joins_nothing() {
        let send = |day: usize| PastSend {
            text: if day.is_multiple_of(7) {
                "The weekly digest".to_owned()
            } else {
                format!("Issue {day}")
            },
            list: ["members", "guests"][day % 2].to_owned(),
            outcome: Outcome::Amount(day as f64),
            ..PastSend::default()
        };
        let windows = windows(&(0..700).map(send).collect::<Vec<_>>());
        assert_eq!(windows.iter().map(|window| window.variants.len()).sum::<usize>(), 700);
        for days in windows.iter().map(Package::ctrs) {
            assert!(days.windows(2).all(|pair| pair[1] == pair[0] + 2.0) && days.len() <= WINDOW);
        }
        let groups = judged_groups(&windows);
        assert_eq!(groups.iter().map(|group| group.variants.len()).sum::<usize>(), 600);
        assert!(groups.iter().flat_map(Package::texts).all(|text| text.starts_with("Issue")));
    }
}
