//! Microsoft's MIND news logs, from the user's own files.

use std::io::Read;

use super::allowance::past_limit;
use super::assemble::{Groups, ten_most_shown};
use super::unpack::stream_lines;
use super::{FileReport, ImportError, Imported};
use crate::corpus::Counts;
use crate::{invalid, limits};

const MIN_IMPRESSIONS: u64 = 200;

struct Article {
    subcategory: String,
    title: String,
    outcome: Counts,
}

/// A package is the ten most shown articles of a subcategory.
pub fn read(news: impl Read, behaviors: impl Read) -> Result<Imported, ImportError> {
    let refuse = |row, message: &str| ImportError::Row { row, message: message.to_owned() };
    let mut report = FileReport::default();
    let mut articles = foldhash::HashMap::<Vec<u8>, Article>::default();
    stream_lines(news, |row, line| {
        let line = str::from_utf8(line).map_err(|_| refuse(row, "of news.tsv is not UTF-8"))?;
        let [id, _, subcategory, title] = line.splitn(5, '\t').take(4).collect::<Vec<_>>()[..]
        else {
            return Err(refuse(row, "of news.tsv lacks its id, category, subcategory or title"));
        };
        if row > limits::ROWS {
            return Err(past_limit(limits::ROWS, "rows"));
        } else if title.trim().is_empty() {
            report.skipped_rows.no_text += 1;
            return Ok(());
        }
        let checked = |field, text, limit| {
            invalid::text(field, text, limit).map_err(ImportError::in_row(row))
        };
        let article = Article {
            subcategory: checked("the subcategory", subcategory, limits::NAME_CHARS)?.to_owned(),
            title: checked("the title", title, limits::TEXT_CHARS)?.to_owned(),
            outcome: Counts::default(),
        };
        articles.insert(checked("the id", id.trim_start_matches('\u{feff}'), 64)?.into(), article);
        Ok(())
    })?;
    stream_lines(behaviors, |row, line| {
        report.rows += 1;
        let shown = line.splitn(5, |&byte| byte == b'\t').nth(4).unwrap_or_default();
        for impression in shown.split(|&byte| byte == b' ') {
            let [id @ .., b'-', label @ (b'0' | b'1')] = impression else {
                let message = "of behaviors.tsv lacks labelled impressions such as N123-1 in its \
                               fifth column; use the training or validation split";
                return Err(refuse(row, message));
            };
            if let Some(article) = articles.get_mut(id) {
                article.outcome += Counts { impressions: 1, clicks: u64::from(*label == b'1') };
            }
        }
        Ok(())
    })?;

    let mut groups = Groups::new();
    for article in articles.into_values().filter(|a| a.outcome.impressions >= MIN_IMPRESSIONS) {
        *groups.entry(article.subcategory).or_default().entry(article.title).or_default() +=
            article.outcome;
    }
    ten_most_shown(groups, MIN_IMPRESSIONS, report)
}
