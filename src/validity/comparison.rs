//! What results say about texts: groups of texts that the same readers saw, each weighted by its
//! information. Training and the search for patterns both start here.

use std::collections::BTreeMap;

use super::stats::{deviation, mean, quantile, true_variance};
use crate::corpus::{Outcome, Package};

/// The variance in logit CTR within a test that no text explains. It keeps huge tests from
/// drowning the rest.
const UNEXPLAINED: f64 = 0.04;
/// Sends, and outcomes without impressions, vary by very different amounts from one source to the
/// next. This share of what they vary by is taken to be unexplained.
const UNEXPLAINED_SHARE: f64 = 0.75;
/// Where images vary, this share of the weight compares texts across images, and the rest within.
const ACROSS_IMAGES: f64 = 0.3;
/// A send counts as at most this many SDs from its neighbours. Beyond that lie resends, tests to
/// colleagues and posts that went viral.
pub const FARTHEST: f64 = 3.0;

/// One text's result within a group. Only its difference from the others means anything.
#[derive(Clone, Copy)]
pub struct Compared<'a> {
    pub text: &'a str,
    pub log_value: f64,
    pub weight: f64,
}

/// For each test or window, its groups.
pub fn groups(packages: &[Package]) -> Vec<Vec<Vec<Compared<'_>>>> {
    let spread = |wanted: fn(&&Package) -> bool| {
        let shown = packages.iter().filter(wanted).filter_map(|package| package.eligible(1));
        UNEXPLAINED_SHARE * true_variance(shown.map(|package| package.outcomes())).unwrap_or(0.0)
    };
    let among_sends = spread(|package| package.stretch.is_some()).max(0.002);
    let without_counts = spread(|package| package.stretch.is_none() && !has_counts(package));
    let sds = packages.iter().filter(|package| package.stretch.is_some()).filter_map(|window| {
        deviation(&window.outcomes().into_iter().map(Outcome::log_value).collect::<Vec<_>>(), 1)
    });
    let reach = FARTHEST * mean(sds).unwrap_or(0.0);
    let of_package = |package| match package {
        &Package { stretch: Some(_), .. } => vec![of_window(package, among_sends, reach)],
        _ if has_counts(package) => of_test(package, UNEXPLAINED),
        _ => of_test(package, without_counts.max(UNEXPLAINED)),
    };
    packages.iter().map(of_package).collect()
}

fn has_counts(package: &Package) -> bool {
    package.variants.iter().all(|variant| variant.outcome.counts().is_some())
}

fn compared(text: &str, outcome: Outcome, share: f64, unexplained: f64) -> Compared<'_> {
    Compared {
        text,
        log_value: outcome.log_value(),
        weight: share / (outcome.log_variance() + unexplained),
    }
}

fn of_window(window: &Package, unexplained: f64, reach: f64) -> Vec<Compared<'_>> {
    let sends =
        window.variants.iter().map(|send| compared(&send.text, send.outcome, 1.0, unexplained));
    let mut sends: Vec<_> = sends.collect();
    let mut values: Vec<f64> = sends.iter().map(|send| send.log_value).collect();
    values.sort_by(f64::total_cmp);
    let median = quantile(&values, 0.5);
    sends
        .iter_mut()
        .for_each(|send| send.log_value = send.log_value.clamp(median - reach, median + reach));
    sends
}

/// Small variants count too, by their information.
fn of_test(package: &Package, unexplained: f64) -> Vec<Vec<Compared<'_>>> {
    let mut shown: BTreeMap<Option<&str>, Vec<(&str, Outcome)>> = BTreeMap::new();
    for variant in &package.variants {
        let arms = variant.arms.iter().map(|arm| (Some(arm.image.as_str()), arm.outcome.into()));
        for (image, outcome) in arms.chain([(None, variant.outcome)]).filter(|arm| arm.1.reaches(1))
        {
            shown.entry(image).or_default().push((&variant.text, outcome));
        }
    }
    // With one image or none, both comparisons are the same.
    let images_vary = shown.len() > 2;
    shown.retain(|image, texts| texts.len() > 1 && (images_vary || image.is_none()));
    let groups = shown.into_iter().map(|(image, texts)| {
        let share = match image {
            None if images_vary => ACROSS_IMAGES,
            None => 1.0,
            Some(_) => 1.0 - ACROSS_IMAGES,
        };
        texts
            .into_iter()
            .map(|(text, outcome)| compared(text, outcome, share, unexplained))
            .collect()
    });
    groups.collect()
}
