//! A live test: a frozen prediction, counts by period, and the shares and the decision that follow.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::corpus::Counts;
use crate::invalid::Invalid;
use crate::ranker::odds::{Contender, Odds};
use crate::validity::calibration::Calibration;
use crate::validity::sequential;
use crate::validity::stats::two_digits;

/// This much of the traffic is always split evenly, so that a wrong prediction is overturned.
const EVEN_SHARE: f64 = 0.3;
/// A period lasts this many impressions for each variant, and at least an eighth of all before it.
/// So a test of any length has few periods.
const PERIOD_IMPRESSIONS: u64 = 250;
const PERIOD_GROWTH: u64 = 8;

/// What a predictor said before there were any counts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prediction {
    /// One for each of the variants that the test began with.
    pub scores: Vec<PredictedScore>,
    /// None for a predictor that gives no odds.
    pub calibration: Option<Calibration>,
    pub assumed_ctr: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct PredictedScore {
    pub score: f64,
    /// From 0 for a text of which the predictor knows nothing, to 1.
    pub trust: f64,
}

impl Prediction {
    /// Takes the counts of every variant. One that was added late is taken to be average.
    fn odds(&self, counts: &[Counts]) -> Odds {
        let contender = |(index, &counts): (usize, &Counts)| {
            let PredictedScore { score, trust } =
                self.scores.get(index).copied().unwrap_or_default();
            Contender { score, trust, counts }
        };
        let contenders: Vec<_> = counts.iter().enumerate().map(contender).collect();
        Odds::of(
            &contenders,
            &self.calibration.unwrap_or(Calibration::COUNTS_ALONE),
            self.assumed_ctr,
        )
    }

    /// Each variant's chance by the prediction alone.
    pub fn chances(&self) -> Option<Vec<f64>> {
        let no_counts = vec![Counts::default(); self.scores.len()];
        self.calibration.map(|_| self.odds(&no_counts).win_probability)
    }
}

/// A stretch in which the shares stay the same. Both lists are by variant.
#[derive(Clone, Debug, PartialEq)]
pub struct Period {
    pub shares: Vec<f64>,
    pub counts: Vec<Counts>,
}

impl AsRef<[Counts]> for Period {
    fn as_ref(&self) -> &[Counts] {
        &self.counts
    }
}

impl Period {
    fn total(&self) -> Counts {
        self.counts.iter().copied().sum()
    }
}

/// How a test ended, and which variant to use.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ending {
    pub cause: EndedBy,
    pub winner: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema, sqlx::Type)]
#[serde(rename_all = "snake_case")]
#[sqlx(type_name = "text", rename_all = "snake_case")]
pub enum EndedBy {
    /// The counts show that one variant is better than every other.
    Evidence,
    /// The counts show that little is left to gain.
    SmallGain,
    /// It was stopped before the counts could tell.
    Stop,
}

#[derive(Clone, Debug)]
pub struct LiveTest {
    pub prediction: Prediction,
    /// Never empty. The last is the current one.
    pub periods: Vec<Period>,
    pub ending: Option<Ending>,
}

impl LiveTest {
    pub fn start(prediction: Prediction) -> Self {
        let variants = prediction.scores.len();
        let mut test = Self { prediction, periods: Vec::new(), ending: None };
        test.begin_period(variants);
        test
    }

    fn current(&self) -> &Period {
        &self.periods[self.periods.len() - 1]
    }

    pub fn variants(&self) -> usize {
        self.current().shares.len()
    }

    pub fn shares(&self) -> &[f64] {
        &self.current().shares
    }

    /// Everything that was posted for a variant.
    pub fn total(&self, variant: usize) -> Counts {
        self.periods.iter().filter_map(|period| period.counts.get(variant).copied()).sum()
    }

    pub fn corrected_counts(&self) -> Vec<Counts> {
        sequential::corrected_for_period(&self.periods, self.variants())
    }

    /// From the prediction and the counts together.
    pub fn odds(&self) -> Odds {
        self.prediction.odds(&self.corrected_counts())
    }

    /// Adds each variant's new counts, or nothing if they are impossible. [`Self::advance`] follows.
    pub fn add(&mut self, increments: &[(usize, Counts)]) -> Result<(), Invalid> {
        let mut added = vec![Counts::default(); self.variants()];
        for (place, &(variant, counts)) in increments.iter().enumerate() {
            let field = || format!("variants[{place}]");
            let message = || format!("must be from 0 to {}", self.variants() - 1);
            let sum = added
                .get_mut(variant)
                .ok_or_else(|| Invalid::new("index", message()).within(&field()))?;
            *sum += counts;
            let total: Counts = [self.total(variant), *sum].into_iter().sum();
            total.checked().map_err(|invalid| {
                Invalid::new(invalid.field, format!("with the earlier counts, {}", invalid.message))
                    .within(&field())
            })?;
        }
        for (variant, Counts { mut impressions, mut clicks }) in added.into_iter().enumerate() {
            // A click can be reported after its impression, and goes to the latest period with room.
            for counts in
                self.periods.iter_mut().rev().filter_map(|period| period.counts.get_mut(variant))
            {
                counts.impressions += std::mem::take(&mut impressions);
                let placed = clicks.min(counts.impressions - counts.clicks);
                counts.clicks += placed;
                clicks -= placed;
            }
        }
        Ok(())
    }

    /// Ends the test if the counts allow it, or else moves the shares if a period is full.
    pub fn advance(&mut self) {
        if self.ending.is_some() {
            return;
        }
        let variants = self.variants();
        let good_enough =
            |&leader: &usize| sequential::is_good_enough(&self.periods, variants, leader);
        if let Some(winner) = sequential::winner(&self.periods, variants) {
            self.end(EndedBy::Evidence, winner);
        } else if (0..variants).any(|leader| good_enough(&leader))
            && let Some(leader) = self.odds().order().into_iter().find(good_enough)
        {
            self.end(EndedBy::SmallGain, leader);
        } else if self.period_is_full() {
            self.begin_period(variants);
        }
    }

    /// Senders may post one variant at a time, so a period waits until it has heard of them all.
    fn period_is_full(&self) -> bool {
        let shown = self.current().total().impressions;
        let all: u64 = self.periods.iter().map(|period| period.total().impressions).sum();
        shown >= (PERIOD_IMPRESSIONS * self.variants() as u64).max((all - shown) / PERIOD_GROWTH)
            && self.current().counts.iter().all(|counts| counts.impressions > 0)
    }

    pub fn add_variants(&mut self, count: usize) {
        self.begin_period(self.variants() + count);
    }

    pub fn stop(&mut self) {
        if self.ending.is_none() {
            self.end(EndedBy::Stop, self.odds().order()[0]);
        }
    }

    fn end(&mut self, cause: EndedBy, winner: usize) {
        self.ending = Some(Ending { cause, winner });
        self.push_period(
            (0..self.variants()).map(|variant| f64::from(variant == winner)).collect(),
        );
    }

    fn begin_period(&mut self, variants: usize) {
        let odds = self.prediction.odds(&sequential::corrected_for_period(&self.periods, variants));
        let share = |chance: &f64| EVEN_SHARE / variants as f64 + (1.0 - EVEN_SHARE) * chance;
        self.push_period(odds.win_probability.iter().map(share).collect());
    }

    fn push_period(&mut self, shares: Vec<f64>) {
        self.periods.push(Period { counts: vec![Counts::default(); shares.len()], shares });
    }

    /// About how many more impressions it takes to end, given its [`Self::odds`].
    pub fn impressions_needed(&self, odds: &Odds) -> Option<u64> {
        if self.ending.is_some() {
            return None;
        }
        // Rates fall as a story ages, so the latest clicks are the best guide.
        let mut recent = Counts::default();
        for period in self.periods.iter().rev() {
            if recent.clicks < 50 {
                recent += period.total();
            }
        }
        let ctr = if recent.clicks > 0 { recent.ctr().min(0.99) } else { odds.typical_ctr() };
        let leader = odds.order()[0];
        let gaps: Vec<f64> =
            (0..self.variants()).map(|rival| odds.likely_gap(leader, rival)).collect();
        let needed =
            sequential::impressions_needed(&self.periods, leader, &gaps, self.shares(), ctr);
        Some(two_digits(needed.max(100.0)))
    }
}
