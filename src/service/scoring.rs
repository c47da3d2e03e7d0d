//! Running the encoder for a request.
//!
//! Long work is done in steps, each with its own turn in a queue of its own. So it ends when its
//! client has gone, and never takes the place of a short request.

use std::sync::Arc;

use super::{Result, Service};
use crate::blocking;
use crate::invalid::Invalid;
use crate::ranker::{Priority, Ranker, Scorer, View, Word};

/// The text in one step. With the default encoder it takes about a fifth of a second on two cores.
const STEP_BYTES: usize = 6_000;
/// A token stands for at least a byte, so a shorter text hardly ever has too many.
const SHORT_TEXT_BYTES: usize = 500;
/// Up to this many texts are looked up in the cache on the async thread.
const FEW_TEXTS: usize = 10;

/// Names the field of the request that holds the text at an index.
pub type FieldName = fn(usize) -> String;

impl Service {
    pub(super) async fn views(
        &self,
        ranker: &Arc<Ranker>,
        texts: &[&str],
        field: FieldName,
    ) -> Result<Vec<View>> {
        let scorer = self.resources.engine.scorer(ranker.encoder()).await?;
        if texts.len() <= FEW_TEXTS
            && let Some(known) = texts.iter().map(|text| scorer.known_view(ranker, text)).collect()
        {
            return Ok(known);
        }
        let steps = steps(texts, ranker.encoder().slowness());
        let (queue, priority) = match steps.len() {
            ..=1 => (&self.encoding, Priority::Prompt),
            _ => (&self.long_encoding, Priority::Long),
        };
        if priority == Priority::Long {
            self.refuse_too_long(&scorer, texts, field).await?;
        }
        let mut views = Vec::new();
        for step in steps {
            let (turn, scorer, ranker) =
                (queue.turn().await?, Arc::clone(&scorer), Arc::clone(ranker));
            let first = views.len();
            let more = blocking(move || {
                let _turn = turn;
                views_of(&ranker, &scorer, &borrowed(&step), priority, |at| field(first + at))
            });
            views.extend(more.await?);
        }
        Ok(views)
    }

    /// Checks all lengths first, so that no text is refused after the others have been encoded.
    async fn refuse_too_long(
        &self,
        scorer: &Arc<Scorer>,
        texts: &[&str],
        field: FieldName,
    ) -> Result<()> {
        let long = texts.iter().enumerate().filter(|(_, text)| text.len() > SHORT_TEXT_BYTES);
        let long: Vec<_> = long.map(|(index, &text)| (index, text.to_owned())).collect();
        let (turn, scorer) = (self.long_encoding.turn().await?, Arc::clone(scorer));
        blocking(move || {
            let _turn = turn;
            for (index, text) in long {
                scorer
                    .tokens(&text)
                    .map_err(|error| Invalid::new(field(index), error.to_string()))?;
            }
            Ok(())
        })
        .await
    }

    pub(super) async fn words(
        &self,
        ranker: &Arc<Ranker>,
        texts: &[&str],
    ) -> Result<Vec<Vec<Word>>> {
        let scorer = self.resources.engine.scorer(ranker.encoder()).await?;
        let mut words = Vec::new();
        for step in steps(texts, ranker.encoder().slowness() * Scorer::EXPLAIN_PASSES as f64) {
            let turn = self.long_encoding.turn().await?;
            let (scorer, ranker) = (Arc::clone(&scorer), Arc::clone(ranker));
            let more = blocking(move || {
                let _turn = turn;
                words_of(&ranker, &scorer, &borrowed(&step))
            });
            words.extend(more.await?);
        }
        Ok(words)
    }
}

/// Blocks until all texts are done.
pub fn views_of(
    ranker: &Ranker,
    scorer: &Scorer,
    texts: &[&str],
    priority: Priority,
    field: impl Fn(usize) -> String,
) -> std::result::Result<Vec<View>, Invalid> {
    let views = scorer.views(ranker, texts, priority).into_iter().enumerate();
    views.map(|(at, view)| view.map_err(|e| Invalid::new(field(at), e.to_string()))).collect()
}

/// Blocks until all texts are done.
pub fn words_of(
    ranker: &Ranker,
    scorer: &Scorer,
    texts: &[&str],
) -> std::result::Result<Vec<Vec<Word>>, Invalid> {
    scorer.explain(ranker, texts).map_err(|error| Invalid::new("explain", error.to_string()))
}

/// Cuts texts into steps of about equal work. `cost` is the work for each byte, which is 1 for the
/// default encoder.
fn steps(texts: &[&str], cost: f64) -> Vec<Vec<String>> {
    /// Every text has a token at each end.
    const END_BYTES: usize = 8;
    let most = (STEP_BYTES * rayon::current_num_threads().div_ceil(2)) as f64;
    let (mut steps, mut filled) = (Vec::<Vec<String>>::new(), 0.0);
    for &text in texts {
        let work = (text.len() + END_BYTES) as f64 * cost;
        match steps.last_mut().filter(|_| filled + work <= most) {
            Some(step) => step.push(text.to_owned()),
            None => {
                steps.push(vec![text.to_owned()]);
                filled = 0.0;
            }
        }
        filled += work;
    }
    steps
}

fn borrowed(texts: &[String]) -> Vec<&str> {
    texts.iter().map(String::as_str).collect()
}
