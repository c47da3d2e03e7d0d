//! What works for an audience, in plain words.
//!
//! Texts with a trait are compared with those without it, within tests and windows. The clearest
//! trait is taken first, and each later one must stand out in what the earlier ones leave, so that
//! one habit is not reported again as each of its words.

mod traits;

use std::collections::HashMap;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use traits::TraitKind;

use super::comparison::{self, Compared};
use super::stats::{logistic, mean, upper_quantile};
use crate::corpus::{Outcome, Package, story};
use traits::Trait;

/// The chance of stating any pattern where there is none. Half goes to the named traits, and half
/// to the phrases.
const ALPHA: f64 = 0.04;
/// A trait is looked at only if this many separate stories have it, and as many lack it.
const FEWEST_WITH_TRAIT: usize = 10;
const MOST_PATTERNS: usize = 12;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Patterns {
    /// The finding in plain words.
    pub summary: String,
    /// Those that stand out, the clearest first.
    pub patterns: Vec<Pattern>,
    /// How many traits, words and phrases were looked at.
    pub looked_at: usize,
    pub tests: usize,
    pub sends: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Pattern {
    pub kind: TraitKind,
    /// For the kind `phrase`.
    pub phrase: Option<String>,
    pub summary: String,
    /// Over texts without it, at a typical rate: 0.1 is 10% more.
    pub effect: f64,
    /// Widened for everything that was looked at, so that all intervals hold together 95% of the time.
    #[schema(value_type = Vec<f64>)]
    pub ci95: [f64; 2],
    /// The texts that have it.
    pub texts: usize,
    /// Two of them whose results are typical of the effect.
    pub examples: Vec<String>,
}

/// One text in one group.
struct Row<'a> {
    text: &'a str,
    group: usize,
    /// Rows of one story are not independent: a test that was run again, or a recurring send.
    story: usize,
    weight: f64,
    /// Its log value less its group's mean, and less the effects found so far.
    residual: f64,
    log_value: f64,
    /// How much of its log value was cut off, for lying far from its neighbours.
    cut_off: f64,
}

/// Takes a group's weighted mean out of its rows.
fn centre(group: &mut [Row]) {
    let mean = group.iter().map(|row| row.weight * row.residual).sum::<f64>()
        / group.iter().map(|row| row.weight).sum::<f64>();
    group.iter_mut().for_each(|row| row.residual -= mean);
}

/// A trait as a regressor.
struct Candidate {
    what: Trait,
    /// The rows of every group in which some texts have it and some do not. Each has 1 or 0, less the
    /// group's mean of that.
    contrasts: Vec<(usize, f64)>,
    /// The number of standard errors from which it stands out.
    critical_z: f64,
    effect: f64,
}

struct Table<'a> {
    rows: Vec<Row<'a>>,
    /// Each group's rows.
    groups: Vec<std::ops::Range<usize>>,
}

impl<'a> Table<'a> {
    fn of(packages: &'a [Package]) -> Self {
        let tests: Vec<_> =
            packages.iter().filter(|p| p.stretch.is_none()).map(Package::texts).collect();
        let mut test_stories = story::by_near_copies(&tests).0.into_iter();
        let (mut table, mut numbers) =
            (Self { rows: Vec::new(), groups: Vec::new() }, HashMap::new());
        for (package, groups) in packages.iter().zip(comparison::groups(packages)) {
            let of_test = package.stretch.is_none().then(|| test_stories.next()).flatten();
            for group in groups {
                let first = table.rows.len();
                for (at, Compared { text, log_value, weight }) in group.into_iter().enumerate() {
                    let send = package.stretch.map(|_| package.variants[at].outcome);
                    let next = numbers.len();
                    let story = *numbers
                        .entry(of_test.unwrap_or_else(|| story::fingerprint(text)))
                        .or_insert(next);
                    table.rows.push(Row {
                        text,
                        group: table.groups.len(),
                        story,
                        weight,
                        residual: log_value,
                        log_value,
                        cut_off: send.map_or(0.0, |send| send.log_value() - log_value),
                    });
                }
                centre(&mut table.rows[first..]);
                table.groups.push(first..table.rows.len());
            }
        }
        table
    }

    /// None for a trait that too few stories have, or lack.
    fn candidate(&self, what: Trait, with_trait: &[usize]) -> Option<Candidate> {
        let mut contrasts = Vec::new();
        for in_group in with_trait.chunk_by(|&a, &b| self.rows[a].group == self.rows[b].group) {
            let all = self.groups[self.rows[in_group[0]].group].clone();
            let weight = |row: usize| self.rows[row].weight;
            let share = in_group.iter().copied().map(weight).sum::<f64>()
                / all.clone().map(weight).sum::<f64>();
            if in_group.len() < all.len() {
                contrasts.extend(all.map(|row| (row, f64::from(in_group.contains(&row)) - share)));
            }
        }
        let is_common = |has_it: bool| {
            let rows = contrasts.iter().filter(|(_, contrast)| (*contrast > 0.0) == has_it);
            let mut stories = std::collections::HashSet::new();
            rows.into_iter().any(|&(row, _)| {
                stories.insert(self.rows[row].story) && stories.len() >= FEWEST_WITH_TRAIT
            })
        };
        (is_common(true) && is_common(false)).then_some(Candidate {
            what,
            contrasts,
            critical_z: 0.0,
            effect: 0.0,
        })
    }

    /// The variance of the residuals, for a row of weight 1.
    fn dispersion(&self) -> f64 {
        let squares: f64 =
            self.rows.iter().map(|row| row.weight * row.residual * row.residual).sum();
        squares / (self.rows.len() - self.groups.len()).max(1) as f64
    }

    /// A trait's effect on the residuals, and the standard error of that.
    ///
    /// The error is the larger of two: the usual one, and one that takes each story as a single
    /// observation. The usual one is too small when a few large results decide, and the other when
    /// many small ones happen to agree.
    fn measure(&self, candidate: &Candidate, dispersion: f64) -> (f64, f64) {
        let (mut information, mut by_story) = (0.0, Vec::new());
        for &(row, contrast) in &candidate.contrasts {
            let Row { story, weight, residual, .. } = self.rows[row];
            information += weight * contrast * contrast;
            by_story.push((story, weight * contrast * residual));
        }
        by_story.sort_by_key(|part| part.0);
        let scores = by_story
            .chunk_by(|a, b| a.0 == b.0)
            .map(|story| story.iter().map(|part| part.1).sum::<f64>());
        let (score, variance) =
            scores.fold((0.0, 0.0), |(sum, squares), score| (sum + score, squares + score * score));
        (score / information, f64::max(variance, dispersion * information).sqrt() / information)
    }

    /// Fits the effects of the chosen traits together, and leaves the rest in the rows.
    fn take_out(&mut self, chosen: &mut [Candidate]) {
        for _ in 0..20 {
            for candidate in &mut *chosen {
                let parts =
                    candidate.contrasts.iter().map(|&(row, contrast)| (&self.rows[row], contrast));
                let (score, information) =
                    parts.fold((0.0, 0.0), |(score, information), (row, contrast)| {
                        (
                            score + row.weight * contrast * row.residual,
                            information + row.weight * contrast * contrast,
                        )
                    });
                candidate.effect += score / information;
                for &(row, contrast) in &candidate.contrasts {
                    self.rows[row].residual -= score / information * contrast;
                }
            }
        }
    }

    fn candidates(&self, usual_length: usize) -> Vec<Candidate> {
        let traits: Vec<_> =
            self.rows.par_iter().map(|row| Trait::all_of(row.text, usual_length)).collect();
        let mut holders: foldhash::HashMap<Trait, Vec<usize>> = HashMap::default();
        for (row, traits) in traits.into_iter().enumerate() {
            traits.into_iter().for_each(|what| holders.entry(what).or_default().push(row));
        }
        let common: Vec<_> =
            holders.into_iter().filter(|(_, rows)| rows.len() >= FEWEST_WITH_TRAIT).collect();
        let mut candidates: Vec<_> =
            common.into_par_iter().filter_map(|(what, rows)| self.candidate(what, &rows)).collect();
        // Of those that are in just the same texts, the first is taken: a named trait, or the longer phrase.
        candidates.sort_by_cached_key(|c| {
            (c.what.kind, !c.what.phrase.contains(' '), c.what.phrase.clone())
        });
        let is_phrase = |candidate: &Candidate| candidate.what.kind == TraitKind::Phrase;
        for family in candidates.chunk_by_mut(|a, b| is_phrase(a) == is_phrase(b)) {
            let critical_z = upper_quantile(ALPHA / 4.0 / family.len() as f64);
            family.iter_mut().for_each(|candidate| candidate.critical_z = critical_z);
        }
        candidates
    }

    /// Takes the traits that stand out, one at a time, while any does.
    fn choose(&mut self, mut candidates: Vec<Candidate>) -> Vec<Candidate> {
        let mut chosen = Vec::new();
        while chosen.len() < MOST_PATTERNS {
            let dispersion = self.dispersion();
            // Of those that stand out, the one that explains most. Rounding lets equals tie.
            let explained = |candidate: &Candidate| {
                let (effect, error) = self.measure(candidate, dispersion);
                let information: f64 =
                    candidate.contrasts.iter().map(|&(row, c)| self.rows[row].weight * c * c).sum();
                (effect.abs() > candidate.critical_z * error)
                    .then(|| (1e3 * effect * effect * information / dispersion) as u64)
            };
            let standing = candidates
                .par_iter()
                .enumerate()
                .filter_map(|(at, c)| Some((explained(c)?, std::cmp::Reverse(at))));
            let Some((_, std::cmp::Reverse(best))) = standing.max() else { break };
            chosen.push(candidates.remove(best));
            self.take_out(&mut chosen);
        }
        chosen
    }

    /// Gives back what was cut off, as far as the chosen traits explain it. Otherwise a large effect
    /// would be taken for a run of outliers, and understated.
    fn restore(&mut self, chosen: &mut [Candidate]) {
        for _ in 0..30 {
            let (dispersion, mut moved) = (self.dispersion(), 0.0);
            for group in &self.groups {
                let rows = &mut self.rows[group.clone()];
                for row in &mut *rows {
                    let reach = comparison::FARTHEST * (dispersion / row.weight).sqrt();
                    let room = (row.residual + row.cut_off).clamp(-reach, reach) - row.residual;
                    let back = room.clamp(row.cut_off.min(0.0), row.cut_off.max(0.0));
                    (row.residual, row.cut_off) = (row.residual + back, row.cut_off - back);
                    moved += back.abs();
                }
                centre(rows);
            }
            if moved < 1e-3 {
                break;
            }
            self.take_out(chosen);
        }
    }

    /// The typical log value of the texts that those with a trait are compared with.
    fn level_without(&self, candidate: &Candidate) -> f64 {
        let without = candidate.contrasts.iter().filter(|(_, contrast)| *contrast < 0.0);
        mean(without.map(|&(row, _)| self.rows[row].log_value)).unwrap_or(0.0)
    }

    fn examples(&self, candidate: &Candidate) -> (usize, Vec<String>) {
        let with_trait = candidate.contrasts.iter().filter(|(_, contrast)| *contrast > 0.0);
        let mut rows: Vec<&Row> = with_trait.map(|&(row, _)| &self.rows[row]).collect();
        rows.sort_by_key(|row| row.text);
        rows.dedup_by_key(|row| row.text);
        rows.sort_by(|a, b| a.residual.abs().total_cmp(&b.residual.abs()));
        (rows.len(), rows.iter().take(2).map(|row| row.text.to_owned()).collect())
    }
}

impl Patterns {
    /// Takes tests and windows together. `outcome_name` is a plural, such as "opens".
    pub fn of(packages: &[Package], outcome_name: &str) -> Self {
        let mut table = Table::of(packages);
        let mut lengths: Vec<usize> =
            table.rows.iter().map(|row| row.text.chars().count()).collect();
        lengths.sort_unstable();
        let usual_length = lengths.get(lengths.len() / 2).copied().unwrap_or(0);
        let candidates = table.candidates(usual_length);
        let looked_at = candidates.len();
        let mut chosen = table.choose(candidates);
        if !chosen.is_empty() {
            table.restore(&mut chosen);
        }

        let mut outcomes = packages.iter().flat_map(Package::outcomes);
        let is_amount = outcomes.all(|outcome| matches!(outcome, Outcome::Amount(_)));
        let relative = |level: f64, gap: f64| {
            let ratio = match is_amount {
                true if level > 1e-6 => (level + gap).exp_m1().max(0.0) / level.exp_m1(),
                true => gap.exp(),
                false => logistic(level + gap) / logistic(level),
            };
            ratio - 1.0
        };
        let dispersion = table.dispersion();
        let pattern = |candidate: &Candidate| {
            let margin = candidate.critical_z * table.measure(candidate, dispersion).1;
            // One that later traits turned out to explain is no finding.
            (candidate.effect.abs() > margin).then(|| {
                let level = table.level_without(candidate);
                let [low, effect, high] =
                    [-margin, 0.0, margin].map(|step| relative(level, candidate.effect + step));
                let [near, far] = if effect > 0.0 { [low, high] } else { [high, low] };
                let [size, near, far] = [effect, near, far].map(|share| 100.0 * share.abs());
                let (texts, examples) = table.examples(candidate);
                Pattern {
                    kind: candidate.what.kind,
                    phrase: Some(candidate.what.phrase.clone()).filter(|phrase| !phrase.is_empty()),
                    summary: format!(
                        "{} get {size:.0}% {} {outcome_name} ({near:.0}% to {far:.0}%).",
                        candidate.what.in_words(usual_length),
                        if effect > 0.0 { "more" } else { "fewer" }
                    ),
                    effect,
                    ci95: [low, high],
                    texts,
                    examples,
                }
            })
        };
        let patterns: Vec<_> = chosen.iter().filter_map(pattern).collect();
        let (windows, tests): (Vec<_>, Vec<_>) =
            packages.iter().partition(|package| package.stretch.is_some());
        let sends = windows.iter().map(|window| window.variants.len()).sum();
        Self {
            summary: summary(patterns.len(), looked_at, sends > 0),
            patterns,
            looked_at,
            tests: tests.len(),
            sends,
        }
    }
}

fn summary(found: usize, looked_at: usize, has_sends: bool) -> String {
    if found == 0 {
        return "Nothing stands out yet. With more results, smaller effects can show.".to_owned();
    }
    let caution = if has_sends {
        " Sends differ in subject as well as wording, so test a pattern before you rely on it."
    } else {
        ""
    };
    let verb = if found == 1 { "stands" } else { "stand" };
    format!(
        "{found} of {looked_at} traits, words and phrases {verb} out, allowing for how many were looked at.{caution}"
    )
}
