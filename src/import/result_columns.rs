//! Telling results from predictions, among the numeric columns that have no role. A column that is
//! known only after the send would look like an excellent predictor, and be of no use.

use std::cmp::Ordering;

use super::entry::Entry;
use super::header::Header;
use super::layout::Role;
use super::numbers::Number;
use crate::corpus::Outcome;

/// A name with a word that starts so is that of a prediction, whatever else it says.
const PREDICTIONS: &str = "pred forecast expected score scoring rating intent prob model clickbait \
    prognos vorhers bewertung previs prévis prévu prédi puntua";
/// Words that name a result when they stand alone.
const RESULT_WORDS: &str = "open opens opened opener openers click clicks clicked clickers clic clics \
    ctr ctor cvr cpc cpm cpa cpv rpm roas roi rate rates ratio per lift winner won significance \
    view views viewed viewers reach reached read reads readers sent sends order orders sale sales \
    lead leads cost costs spend spent conv like likes dislikes share shares reply replies comment \
    comments save saves results frequency quote taux tasa coste costo coût umsatz kosten ventes ventas";
/// Words that name a row's place or time, which is no prediction either.
const BOOKKEEPING_WORDS: &str = "id week month year date timestamp";
/// Parts of words that name a result, also within a compound.
const RESULT_STEMS: &str = "subscri unsub bounce spam complain abuse forward deliver recipient \
    impression revenue earning income purchase conversion converted signup donation engage \
    interaction follower watch retention session visit \
    klick ffnung geoffnet abmeld abgemeldet zugestellt zustell empfanger einnahme bestellung \
    ouvert cliqu desabonn desinscri rebond destinatai revenu \
    apertura abierto rebote entrega destinatari ingreso suscri";

/// Enough for a verdict, and quick on any file.
const SAMPLED_ROWS: usize = 5_000;
/// A column follows the outcome if it moves with it this many times, and never against it.
const FEWEST_STEPS: usize = 20;

/// Whether a column's name is that of a result, or of something else that is no prediction.
pub fn is_named_as_result(header: &Header, column: usize, outcome: Outcome) -> bool {
    use Role::*;
    let words = words_of(&header.names[column]);
    // Beside views or points, a bare "Score" is the site's own count of votes.
    if matches!(outcome, Outcome::Amount(_)) && header.has(column, Amount) {
        return true;
    } else if PREDICTIONS.split(' ').any(|start| words.iter().any(|word| word.starts_with(start))) {
        return false;
    }
    let roles = [
        Impressions,
        Deliveries,
        Clicks,
        Interactions,
        Opens,
        ClickRate,
        OpenRate,
        OtherClickRate,
        Amount,
        Id,
        Ignored,
    ];
    roles.into_iter().any(|role| header.has(column, role))
        || [RESULT_WORDS, BOOKKEEPING_WORDS]
            .iter()
            .flat_map(|list| list.split(' '))
            .any(|known| words.iter().any(|word| word == known))
        || RESULT_STEMS.split(' ').any(|stem| header.keys[column].as_str().contains(stem))
}

/// In lower case, split at punctuation and inside `camelCase`.
fn words_of(name: &str) -> Vec<String> {
    // Split, this name would begin with "open".
    let letters: Vec<char> = name.replace("OpenAI", "openai").chars().collect();
    let same_word = |a: &char, b: &char| {
        a.is_alphabetic() && b.is_alphabetic() && !(a.is_lowercase() && b.is_uppercase())
    };
    letters.chunk_by(same_word).map(|word| String::from_iter(word).to_lowercase()).collect()
}

/// A file's first rows, in the orders that a function of the outcome would follow.
pub struct OutcomeOrders<'a> {
    rows: &'a [Entry<'a>],
    orders: Vec<Vec<Sorted<'a>>>,
}

struct Sorted<'a> {
    /// Rows are compared only within it.
    group: Option<&'a str>,
    key: f64,
    entry: &'a Entry<'a>,
}

impl<'a> OutcomeOrders<'a> {
    /// By the outcome and by its count of clicks; through the whole file, and within each test.
    pub fn new(entries: &'a [Entry<'a>]) -> Self {
        let rows = &entries[..entries.len().min(SAMPLED_ROWS)];
        let keys: [fn(Outcome) -> Option<f64>; 2] =
            [|outcome| Some(outcome.value()), |outcome| Some(outcome.counts()?.clicks as f64)];
        let sorted = |key: fn(Outcome) -> Option<f64>, within_tests: bool| {
            let place = |entry: &'a Entry<'a>| {
                let group = entry.group.as_deref().filter(|_| within_tests);
                Some(Sorted { group, key: key(entry.outcome)?, entry })
            };
            let mut sorted: Vec<_> = rows.iter().filter_map(place).collect();
            sorted.sort_by(|a, b| a.group.cmp(&b.group).then(a.key.total_cmp(&b.key)));
            sorted
        };
        let orders = keys.into_iter().flat_map(|key| [sorted(key, false), sorted(key, true)]);
        Self { rows, orders: orders.collect() }
    }

    /// Whether a column is the outcome again, or rises or falls with it without an exception, as a
    /// lift, a rank or the mark of a winner does.
    pub fn are_followed_by(&self, cell: impl Fn(&Entry) -> Option<Number>) -> bool {
        let equals = |scale: f64| {
            self.rows.iter().all(|entry| {
                cell(entry).is_none_or(|number| {
                    let truth = entry.outcome.value() * scale;
                    let rounding = 0.501 / 10f64.powi(number.decimals.min(12) as i32);
                    (number.value - truth).abs() <= rounding.min(0.1 * truth.abs())
                })
            })
        };
        let follows = |order: &Vec<Sorted>| {
            let step = |[a, b]: &[Sorted; 2]| {
                (a.group == b.group && a.key != b.key).then_some(())?;
                cell(a.entry)?.value.partial_cmp(&cell(b.entry)?.value).filter(|step| step.is_ne())
            };
            let mut steps = order.array_windows().filter_map(step);
            let first: Option<Ordering> = steps.next();
            let same = steps.try_fold(1, |count, step| (Some(step) == first).then_some(count + 1));
            same.is_some_and(|count| count >= FEWEST_STEPS)
        };
        let has_values = self.rows.iter().any(|entry| cell(entry).is_some());
        has_values && (equals(1.0) || equals(100.0) || self.orders.iter().any(follows))
    }
}
