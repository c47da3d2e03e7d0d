//! The geometry of charts. The template draws them.

use super::numbers::{Format, count, interval};
use crate::validity::analysis::Analysis;
use crate::validity::bootstrap::Estimate;
use crate::validity::stats::{max, min};

/// A range that ends on round numbers.
struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

impl Axis {
    fn around(values: impl Iterator<Item = f64>) -> Self {
        let values: Vec<f64> = values.collect();
        let (low, high) = if values.is_empty() { (0.0, 1.0) } else { (min(&values), max(&values)) };
        let rough = if high > low { (high - low) / 5.0 } else { 0.1 };
        let power = 10f64.powf(rough.log10().floor());
        let step = power * [1.0, 2.0, 5.0].into_iter().find(|n| n * power >= rough).unwrap_or(10.0);
        let low = (low / step).floor() * step;
        Self { low, high: ((high / step).ceil() * step).max(low + step), step }
    }

    /// The place of a value between two coordinates.
    fn place(&self, value: f64, from: f64, to: f64) -> f64 {
        let exact = from + (value - self.low) / (self.high - self.low) * (to - from);
        (exact * 10.0).round() / 10.0
    }

    fn ticks(&self, from: f64, to: f64, format: Format) -> Vec<Tick> {
        let steps = ((self.high - self.low) / self.step).round() as usize;
        let values = (0..=steps).map(|index| self.low + index as f64 * self.step);
        let tick = |value: f64| Tick {
            at: self.place(value, from, to),
            label: short(&format((value * 1e9).round() / 1e9 + 0.0)),
        };
        values.map(tick).collect()
    }
}

/// Drops the trailing zeros of a tick's label.
fn short(label: &str) -> String {
    let number = label.trim_end_matches('%');
    let trimmed = if number.contains('.') {
        number.trim_end_matches('0').trim_end_matches('.')
    } else {
        number
    };
    format!("{trimmed}{}", &label[number.len()..])
}

pub struct Tick {
    pub at: f64,
    pub label: String,
}

/// Counts as shares of the first.
pub struct Bars {
    /// Each bar's label, count, and width in percent.
    pub rows: Vec<(String, String, f64)>,
}

impl Bars {
    pub fn new(counts: Vec<(String, usize)>) -> Self {
        let whole = counts.first().map_or(1, |first| first.1.max(1));
        let bar = |(label, n): (String, usize)| (label, count(n), (1000 * n / whole) as f64 / 10.0);
        Self { rows: counts.into_iter().map(bar).collect() }
    }
}

/// Estimates with their intervals, each against its own line for chance. Places are percentages.
pub struct Forest {
    pub title: String,
    pub ticks: Vec<Tick>,
    pub rows: Vec<ForestRow>,
}

pub struct ForestRow {
    pub label: String,
    pub value: String,
    pub colour: usize,
    pub chance: f64,
    /// The low end, the mean and the high end.
    pub places: Option<(f64, f64, f64)>,
}

impl Forest {
    /// Each row is a label, the index of its predictor, an estimate, and what chance would give.
    pub fn new(
        title: impl Into<String>,
        format: Format,
        rows: Vec<(String, usize, Estimate, f64)>,
    ) -> Self {
        let axis = Axis::around(
            rows.iter().flat_map(|row| row.2.ci95.into_iter().flatten().chain([row.3])),
        );
        let place = |value| axis.place(value, 6.0, 94.0);
        let row =
            |(label, predictor, estimate, chance): (String, usize, Estimate, f64)| ForestRow {
                label,
                chance: place(chance),
                value: interval(&estimate, format),
                colour: predictor % COLOURS,
                places: estimate
                    .mean
                    .zip(estimate.ci95)
                    .map(|(mean, [low, high])| (place(low), place(mean), place(high))),
            };
        Self {
            title: title.into(),
            ticks: axis.ticks(6.0, 94.0, format),
            rows: rows.into_iter().map(row).collect(),
        }
    }
}

/// A predictor's place in the job, which gives it the same colour in every chart.
pub fn predictor_index(analysis: &Analysis, name: &str) -> usize {
    analysis.rq1.metrics.predictors.iter().position(|p| p.name == name).unwrap_or(0)
}

const COLOURS: usize = 8;
const LEFT: f64 = 56.0;
const RIGHT: f64 = 616.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 222.0;

/// Estimates against another quantity, in a box of 640 by 270.
pub struct Plot {
    pub title: String,
    pub x_title: &'static str,
    pub x_ticks: Vec<Tick>,
    pub y_ticks: Vec<Tick>,
    pub series: Vec<Series>,
}

pub struct Series {
    pub name: String,
    /// The index of its predictor's colour, or `chance`.
    pub colour: String,
    /// Each point's x, and the y of its low end, mean and high end.
    pub points: Vec<(f64, f64, f64, f64)>,
}

/// A name, the index of its predictor (none for chance), and its points.
pub type Line = (String, Option<usize>, Vec<(f64, Estimate)>);

pub enum Along {
    /// An x is an index into these labels.
    Steps(Vec<String>),
    Scale(Format),
}

impl Plot {
    pub fn new(
        title: &str,
        x_title: &'static str,
        along: Along,
        format: Format,
        lines: Vec<Line>,
    ) -> Self {
        let points = || lines.iter().flat_map(|line| &line.2);
        let ys = Axis::around(
            points().flat_map(|point| point.1.ci95.into_iter().flatten().chain(point.1.mean)),
        );
        let (xs, x_ticks) = match along {
            Along::Steps(labels) => {
                let xs = Axis { low: -0.5, high: labels.len() as f64 - 0.5, step: 1.0 };
                let tick = |(index, label)| Tick { at: xs.place(index as f64, LEFT, RIGHT), label };
                let ticks = labels.into_iter().enumerate().map(tick).collect();
                (xs, ticks)
            }
            Along::Scale(format) => {
                let xs = Axis::around(points().map(|point| point.0).chain([0.0]));
                let ticks = xs.ticks(LEFT, RIGHT, format);
                (xs, ticks)
            }
        };
        let series = lines.iter().enumerate().map(|(index, (name, predictor, points))| {
            // A small shift keeps the intervals of different lines apart.
            let shift = (index as f64 - (lines.len() - 1) as f64 / 2.0) * 5.0;
            let place = |(x, estimate): &(f64, Estimate)| {
                let mean = estimate.mean?;
                let [low, high] =
                    estimate.ci95.unwrap_or([mean; 2]).map(|y| ys.place(y, BOTTOM, TOP));
                Some((
                    xs.place(*x, LEFT + shift, RIGHT + shift),
                    low,
                    ys.place(mean, BOTTOM, TOP),
                    high,
                ))
            };
            Series {
                name: name.clone(),
                colour: predictor
                    .map_or("chance".to_owned(), |index| (index % COLOURS).to_string()),
                points: points.iter().filter_map(place).collect(),
            }
        });
        Self {
            title: title.to_owned(),
            x_title,
            x_ticks,
            y_ticks: ys.ticks(BOTTOM, TOP, format),
            series: series.collect(),
        }
    }
}
