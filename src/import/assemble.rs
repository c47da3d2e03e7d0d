//! Sums rows into variants and packages.

use std::collections::BTreeMap;

use super::{ImportError, Imported, Reading};
use crate::corpus::{Arm, Counts, Package, Variant};
use crate::invalid::excerpt;
use crate::limits;

/// One row of results.
pub struct Shown<'a> {
    pub row: usize,
    pub key: String,
    pub text: &'a str,
    pub image: Option<&'a str>,
    pub outcome: Counts,
    pub scores: Vec<Option<f64>>,
    pub faulty_window: bool,
}

#[derive(Default)]
pub struct Assembly<'a> {
    packages: BTreeMap<String, Vec<Shown<'a>>>,
}

impl<'a> Assembly<'a> {
    pub fn add(&mut self, mut shown: Shown<'a>) {
        self.packages.entry(std::mem::take(&mut shown.key)).or_default().push(shown);
    }

    pub fn finish(self, score_names: &[&str]) -> Result<Vec<Package>, ImportError> {
        let package = |(key, mut rows): (String, Vec<Shown>)| {
            rows.sort_by_key(|row| (row.text, row.image));
            let texts: Vec<_> = rows.chunk_by(|a, b| a.text == b.text).collect();
            if texts.len() > limits::VARIANTS {
                let message = format!(
                    "the test {} has {} different texts, over the limit of {}; check package_column",
                    excerpt(&key),
                    texts.len(),
                    limits::VARIANTS
                );
                return Err(ImportError::Row { row: rows[0].row, message });
            }
            let variants = texts.into_iter().map(|rows| variant(rows, score_names));
            Ok(Package {
                key,
                variants: variants.collect::<Result<_, _>>()?,
                faulty_window: rows.iter().any(|row| row.faulty_window),
            })
        };
        self.packages.into_iter().map(package).collect()
    }
}

fn total(rows: &[Shown]) -> Counts {
    rows.iter().map(|row| row.outcome).sum()
}

fn variant(rows: &[Shown], score_names: &[&str]) -> Result<Variant, ImportError> {
    let outcome = total(rows).checked().map_err(|invalid| {
        let culprit = rows.iter().find(|row| row.outcome.checked().is_err()).unwrap_or(&rows[0]);
        let message = format!("summed for {}, {invalid}", excerpt(culprit.text));
        ImportError::Row { row: culprit.row, message }
    })?;
    let average = |(index, name): (usize, &&str)| {
        let mut values: Vec<f64> = rows.iter().filter_map(|row| row.scores[index]).collect();
        // Sorted, so that the sum does not depend on the order of the rows.
        values.sort_by(f64::total_cmp);
        let mean = values.iter().map(|value| value / values.len() as f64).sum();
        (!values.is_empty()).then(|| ((*name).to_owned(), mean))
    };
    let arm = |rows: &[Shown]| Some(Arm { image: rows[0].image?.to_owned(), outcome: total(rows) });
    Ok(Variant {
        text: rows[0].text.to_owned(),
        outcome: outcome.into(),
        columns: score_names.iter().enumerate().filter_map(average).collect(),
        arms: rows.chunk_by(|a, b| a.image == b.image).filter_map(arm).collect(),
    })
}

/// Texts with their outcomes, by group.
pub type Groups = BTreeMap<String, BTreeMap<String, Counts>>;

/// Keeps the ten most shown texts of each group, as the paper does for MIND and Reddit.
pub fn ten_most_shown(
    groups: Groups,
    min_impressions: u64,
    reading: Reading,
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
        Package { key, variants, faulty_window: false }
    };
    if groups.is_empty() {
        return Err(ImportError::File("no row has both a text and impressions".to_owned()));
    }
    Ok(Imported { packages: groups.into_iter().map(package).collect(), reading, min_impressions })
}
