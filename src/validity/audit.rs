//! What a dataset can tell, before anything is spent on it.

use std::collections::{BTreeMap, HashSet};

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ceiling::NoiseCeiling;
use super::power::Power;
use super::screen::{Evidence, Screen};
use super::summary::{DEFAULT_THRESHOLD, FEWEST_STORIES};
use crate::corpus::{Counts, DEFAULT_MIN_IMPRESSIONS, Outcome, Package, PastSend};

/// How many packages are left after each step of screening.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Funnel {
    /// Packages with two or more variants of at least `min_impressions`.
    pub eligible_packages: usize,
    pub eligible_variants: usize,
    pub reliable: usize,
    pub strict: usize,
}

impl Funnel {
    pub fn of(packages: &[Package], min_impressions: u64) -> Self {
        let mut funnel = Self::default();
        for package in packages {
            let mut large: Vec<Outcome> = package.outcomes();
            large.retain(|outcome| outcome.reaches(min_impressions));
            if large.len() >= 2 {
                let evidence = Evidence::of(&large);
                funnel.eligible_packages += 1;
                funnel.eligible_variants += large.len();
                funnel.reliable += usize::from(evidence.reliable);
                funnel.strict += usize::from(evidence.strict);
            }
        }
        funnel
    }

    pub fn passing(&self, screen: Screen) -> usize {
        match screen {
            Screen::All => self.eligible_packages,
            Screen::Reliable => self.reliable,
            Screen::Strict => self.strict,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Screening {
    pub packages: usize,
    pub variants: usize,
    pub min_impressions: u64,
    #[serde(flatten)]
    pub funnel: Funnel,
    pub dropped: Dropped,
    pub screens: Vec<ScreenAudit>,
    pub noise_ceiling: Option<NoiseCeiling>,
    /// What a lower `min_impressions` would keep, when small tests leave few packages eligible.
    pub lower_min_impressions: Vec<LowerThreshold>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Dropped {
    pub packages_with_one_text: usize,
    pub packages_without_outcomes: usize,
    /// Packages in which fewer than two variants reach `min_impressions`.
    pub packages_too_small: usize,
    pub variants_below_min_impressions: usize,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ScreenAudit {
    pub screen: Screen,
    pub packages: usize,
    /// Packages whose texts were not shown with the same images.
    pub images_differ: usize,
    /// Upworthy tests from the months when its randomisation was probably faulty.
    pub faulty_window: usize,
    /// The τ-b that these packages can tell from chance.
    pub power: Option<Power>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct LowerThreshold {
    pub min_impressions: u64,
    #[serde(flatten)]
    pub funnel: Funnel,
}

impl Screening {
    pub fn of(packages: &[Package], min_impressions: u64) -> Self {
        let mut dropped = Dropped::default();
        let mut eligible = Vec::new();
        for package in packages {
            let shown =
                || package.variants.iter().filter_map(|v| Some(v.outcome.counts()?.impressions));
            dropped.variants_below_min_impressions +=
                shown().filter(|n| (1..min_impressions).contains(n)).count();
            match package.eligible(min_impressions) {
                Some(package) => eligible.push(package),
                None if package.variants.len() < 2 => dropped.packages_with_one_text += 1,
                None if shown().all(|n| n == 0) => dropped.packages_without_outcomes += 1,
                None => dropped.packages_too_small += 1,
            }
        }
        let funnel = Funnel::of(&eligible, min_impressions);
        let few = funnel.reliable < FEWEST_STORIES || dropped.packages_too_small > eligible.len();
        Self {
            packages: packages.len(),
            variants: packages.iter().map(|package| package.variants.len()).sum(),
            min_impressions,
            funnel,
            dropped,
            screens: Screen::EVERY.map(|screen| ScreenAudit::of(&eligible, screen)).into(),
            noise_ceiling: NoiseCeiling::of(&eligible),
            lower_min_impressions: if few {
                lower_thresholds(packages, funnel)
            } else {
                Vec::new()
            },
        }
    }
}

impl ScreenAudit {
    fn of(eligible: &[Package], screen: Screen) -> Self {
        let passed: Vec<_> =
            eligible.iter().filter(|p| Evidence::of(&p.outcomes()).passes(screen)).collect();
        let sizes: Vec<_> = passed.iter().map(|package| package.variants.len()).collect();
        Self {
            screen,
            packages: passed.len(),
            images_differ: passed.iter().filter(|package| package.images_differ()).count(),
            faulty_window: passed.iter().filter(|package| package.faulty_window).count(),
            power: Power::of_tau_by_chance(&sizes, DEFAULT_THRESHOLD),
        }
    }
}

/// The round thresholds at which more packages become eligible.
fn lower_thresholds(packages: &[Package], mut best: Funnel) -> Vec<LowerThreshold> {
    let gains = |min_impressions| {
        let funnel = Funnel::of(packages, min_impressions);
        (funnel.eligible_packages > best.eligible_packages).then(|| {
            best = funnel;
            LowerThreshold { min_impressions, funnel }
        })
    };
    [10_000, 3_000, 2_000, 1_000, 500, 200, 100, 1].into_iter().filter_map(gains).collect()
}

/// 3,000, unless that leaves too few tests or sends where a lower threshold would leave many more.
pub fn default_min_impressions(packages: &[Package], sends: &[PastSend]) -> u64 {
    const LOWEST: u64 = 100;
    /// Sends teach about a third as much as tests do, and are compared several at a time.
    const FEWEST_SENDS: usize = 10 * FEWEST_STORIES;
    let for_one_kind = |kept: &dyn Fn(u64) -> usize, enough: usize| {
        let (now, most) = (kept(DEFAULT_MIN_IMPRESSIONS), kept(LOWEST));
        let too_few = now < enough && (most > 2 * now || most >= enough);
        let keeps_most =
            |&least: &u64| 10 * kept(least) >= 9 * most && kept(least) >= enough.min(most);
        let lower = [2_000, 1_000, 500, 200, LOWEST].into_iter().find(keeps_most);
        lower.filter(|_| too_few).unwrap_or(DEFAULT_MIN_IMPRESSIONS)
    };
    let tests = |least| {
        let large = |package: &Package| {
            package.variants.iter().filter(|v| v.outcome.reaches(least)).count()
        };
        packages.iter().filter(|package| large(package) >= 2).count()
    };
    let sent = |least| sends.iter().filter(|send| send.outcome.reaches(least)).count();
    let for_tests = for_one_kind(&tests, FEWEST_STORIES);
    // A few small sends beside enough tests are no reason to let small variants in.
    if tests(for_tests) >= FEWEST_STORIES {
        for_tests
    } else {
        for_tests.min(for_one_kind(&sent, FEWEST_SENDS))
    }
}

/// A dataset's sends.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct HistoryAudit {
    /// Such as `2026-03-05T11:00:00`. Null if the sends have no dates.
    #[schema(value_type = Option<String>)]
    pub first_date: Option<NaiveDateTime>,
    #[schema(value_type = Option<String>)]
    pub last_date: Option<NaiveDateTime>,
    pub distinct_texts: usize,
    pub sends_below_min_impressions: usize,
    /// Sends are compared within their list. Those that name none count as one list.
    pub lists: usize,
    /// Sends that are the only one on their list, and so have nothing to be compared with.
    pub sends_alone_on_their_list: usize,
    /// Up to ten of the named lists, the largest first.
    pub largest_lists: Vec<ListSize>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct ListSize {
    pub name: String,
    pub sends: usize,
}

impl HistoryAudit {
    /// Takes sends oldest first. None if there are none.
    pub fn of(sends: &[PastSend], min_impressions: u64) -> Option<Self> {
        let mut lists = BTreeMap::<&str, usize>::new();
        sends.iter().for_each(|send| *lists.entry(&send.list).or_default() += 1);
        let mut named: Vec<_> = lists.iter().filter(|(name, _)| !name.is_empty()).collect();
        named.sort_by_key(|&(_, &sends)| std::cmp::Reverse(sends));
        let size = |(&name, &sends): (&&str, &usize)| ListSize { name: name.to_owned(), sends };
        Some(Self {
            first_date: sends.first()?.date,
            last_date: sends.last()?.date,
            distinct_texts: sends.iter().map(|send| &send.text).collect::<HashSet<_>>().len(),
            sends_below_min_impressions: sends
                .iter()
                .filter(|s| !s.outcome.reaches(min_impressions))
                .count(),
            lists: lists.len(),
            sends_alone_on_their_list: lists.values().filter(|&&sends| sends == 1).count(),
            largest_lists: named.into_iter().take(10).map(size).collect(),
        })
    }
}

/// Over all variants and sends, to hold against the tool's own figures.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, ToSchema)]
pub struct Totals {
    /// Null in a dataset without impressions.
    pub impressions: Option<u64>,
    /// Clicks or opens.
    pub clicks: Option<u64>,
    /// All clicks over all impressions, or the mean of rates that come alone. From 0 to 1.
    pub average_rate: Option<f64>,
    /// The sum of plain numbers.
    pub amount: Option<f64>,
    pub average_amount: Option<f64>,
}

impl Totals {
    pub fn of(packages: &[Package], sends: &[PastSend]) -> Self {
        let tested = packages.iter().flat_map(|package| &package.variants).map(|v| v.outcome);
        let outcomes: Vec<Outcome> = tested.chain(sends.iter().map(|send| send.outcome)).collect();
        let sum = || outcomes.iter().map(|outcome| outcome.value()).sum::<f64>();
        let mean = || Some(sum() / outcomes.len() as f64);
        match outcomes.first() {
            None => Self::default(),
            Some(Outcome::Rate(_)) => Self { average_rate: mean(), ..Self::default() },
            Some(Outcome::Amount(_)) => {
                Self { amount: Some(sum()), average_amount: mean(), ..Self::default() }
            }
            Some(Outcome::Counts(_)) => {
                let total: Counts = outcomes.iter().filter_map(|outcome| outcome.counts()).sum();
                Self {
                    impressions: Some(total.impressions),
                    clicks: Some(total.clicks),
                    average_rate: (total.impressions > 0).then(|| total.ctr()),
                    ..Self::default()
                }
            }
        }
    }
}
