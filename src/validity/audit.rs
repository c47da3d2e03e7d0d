//! What a dataset can tell, before anything is spent on it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::ceiling::NoiseCeiling;
use super::power::Power;
use super::screen::{Evidence, Screen};
use super::summary::{DEFAULT_THRESHOLD, FEWEST_PACKAGES};
use crate::corpus::{Outcome, Package};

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
        let few = funnel.reliable < FEWEST_PACKAGES || dropped.packages_too_small > eligible.len();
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
