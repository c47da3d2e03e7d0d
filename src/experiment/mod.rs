//! A live test: a frozen prediction, counts by period, and the shares and the decision that follow.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::corpus::Counts;
use crate::invalid::{Invalid, in_range};
use crate::ranker::odds::{Contender, Odds};
use crate::validity::calibration::Calibration;
use crate::validity::sequential;
use crate::validity::stats::two_digits;

/// No variant gets more of the traffic, so that a wrong prediction is overturned.
const LARGEST_SHARE: f64 = 0.85;
/// Shares follow the chances raised to this power. The plain chances would give likely losers more
/// traffic, and a story is over too soon for that exploring to pay off.
const SHARPNESS: i32 = 3;
/// A period lasts this many impressions for each variant, and at least an eighth of all before it.
/// So a test of any length has few periods.
const PERIOD_IMPRESSIONS: u64 = 250;
const PERIOD_GROWTH: u64 = 8;

/// What a predictor said before there were any counts. Stored experiments hold it as JSON.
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
    ///
    /// `period` is the one whose shares they were shown by, if that is not the current one.
    pub fn add(
        &mut self,
        increments: &[(usize, Counts)],
        period: Option<usize>,
    ) -> Result<(), Invalid> {
        let current = self.periods.len() - 1;
        let period = in_range("period", period.unwrap_or(current), 0..=current)?;
        let mut added = vec![Counts::default(); self.periods[period].counts.len()];
        let last = added.len() - 1;
        for (place, &(variant, counts)) in increments.iter().enumerate() {
            let field = || format!("variants[{place}]");
            let message = || format!("must be from 0 to {last}");
            let sum = added
                .get_mut(variant)
                .ok_or_else(|| Invalid::new("index", message()).within(&field()))?;
            *sum += counts;
            let so_far = self.periods[..=period].iter().filter_map(|p| p.counts.get(variant));
            let totals = [so_far.copied().sum(), self.total(variant)];
            let check = |total| [total, *sum].into_iter().sum::<Counts>().checked().map(drop);
            totals.into_iter().try_for_each(check).map_err(|invalid| {
                Invalid::new(invalid.field, format!("with the earlier counts, {}", invalid.message))
                    .within(&field())
            })?;
        }
        for (variant, Counts { mut impressions, mut clicks }) in added.into_iter().enumerate() {
            // A click can be reported after its impression, and goes to the latest period with room.
            for counts in self.periods[..=period]
                .iter_mut()
                .rev()
                .filter_map(|period| period.counts.get_mut(variant))
            {
                counts.impressions += std::mem::take(&mut impressions);
                let placed = clicks.min(counts.impressions - counts.clicks);
                counts.clicks += placed;
                clicks -= placed;
            }
        }
        Ok(())
    }

    /// Whether these are late clicks for only some variants. Until the others' have come too, the
    /// counts are not fit to decide on.
    pub fn has_partial_late_clicks(&self, increments: &[(usize, Counts)]) -> bool {
        let is_left_out = |variant| increments.iter().all(|&(posted, _)| posted != variant);
        increments.iter().any(|(_, counts)| counts.clicks > counts.impressions)
            && (0..self.variants()).any(is_left_out)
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

    /// Senders may post one variant at a time, so a period lasts until each has impressions.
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
            // Where the odds are even, the predictor's own order is the best guess.
            let (odds, scores) = (self.odds(), &self.prediction.scores);
            let score = |variant: usize| scores.get(variant).map_or(0.0, |s| s.score * s.trust);
            let leaders = (0..self.variants()).rev().filter(|&variant| odds.rank[variant] == 1);
            let best = leaders.max_by(|&a, &b| score(a).total_cmp(&score(b)));
            self.end(EndedBy::Stop, best.unwrap_or_default());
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
        let weights = odds.win_probability.iter().map(|chance| chance.powi(SHARPNESS));
        let total: f64 = weights.clone().sum();
        let least = (1.0 - LARGEST_SHARE) / (variants - 1) as f64;
        let share = |weight: f64| least + (LARGEST_SHARE - least) * weight / total;
        self.push_period(weights.map(share).collect());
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
