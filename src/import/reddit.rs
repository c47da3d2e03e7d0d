//! SNAP's Reddit resubmissions, from the user's own file: one image, posted under many titles.

use std::io::Read;

use super::allowance::past_limit;
use super::assemble::{Groups, ten_most_shown};
use super::unpack::stream_lines;
use super::{FileReport, ImportError, Imported};
use crate::corpus::Counts;
use crate::{invalid, limits};

const MIN_VOTES: u64 = 300;
const COLUMNS: [&str; 5] =
    ["#image_id", "subreddit", "title", "number_of_upvotes", "number_of_downvotes"];

/// A package is the ten most voted titles of an image in a subreddit; a click is an upvote.
pub fn read(file: impl Read) -> Result<Imported, ImportError> {
    let mut report = FileReport::default();
    let mut groups = Groups::new();
    let mut header: Option<([usize; 5], usize)> = None;
    // Line by line, so that a stray quote spoils one row and not all that follow.
    let mut parser = csv_core::Reader::new();
    stream_lines(file, |row, line| {
        let cells = split(&mut parser, line);
        let Some((columns, width)) = header else {
            let find = |name| cells.iter().position(|cell| cell == name);
            let found: Option<Vec<usize>> = COLUMNS.into_iter().map(find).collect();
            let message = || format!("is not Reddit's header, which names {}", COLUMNS.join(", "));
            let found = found.and_then(|found| found.try_into().ok());
            header = Some((
                found.ok_or_else(|| ImportError::Row { row, message: message() })?,
                cells.len(),
            ));
            return Ok(());
        };
        report.rows += 1;
        if report.rows > limits::ROWS {
            return Err(past_limit(limits::ROWS, "rows"));
        }
        let whole = (cells.len() == width).then(|| columns.map(|column| cells[column].trim()));
        match whole.and_then(submission) {
            Some((_, title, _)) if title.is_empty() => report.skipped_rows.no_text += 1,
            Some((_, _, votes)) if votes.impressions == 0 => {
                report.skipped_rows.no_impressions += 1
            }
            Some((key, title, votes)) => {
                *groups.entry(key).or_default().entry(title).or_default() += votes
            }
            None => report.skipped_rows.malformed += 1,
        }
        Ok(())
    })?;
    ten_most_shown(groups, MIN_VOTES, report)
}

fn submission([image, subreddit, title, up, down]: [&str; 5]) -> Option<(String, String, Counts)> {
    let (up, down) = (u64::from(up.parse::<u32>().ok()?), u64::from(down.parse::<u32>().ok()?));
    let key = format!("{image} / {subreddit}");
    let title = html_escape::decode_html_entities(title).trim().to_owned();
    invalid::text("", &key, limits::NAME_CHARS).ok()?;
    if !title.is_empty() {
        invalid::text("", &title, limits::TEXT_CHARS).ok()?;
    }
    Some((key, title, Counts { impressions: up + down, clicks: up }))
}

fn split(parser: &mut csv_core::Reader, line: &[u8]) -> Vec<String> {
    let (mut bytes, mut ends) = (vec![0; line.len() + 1], [0; 64]);
    parser.reset();
    let (_, _, written, ended) = parser.read_record(line, &mut bytes, &mut ends);
    let (_, _, _, last) = parser.read_record(&[], &mut bytes[written..], &mut ends[ended..]);
    let mut start = 0;
    let cell = |&end: &usize| {
        String::from_utf8_lossy(&bytes[std::mem::replace(&mut start, end)..end]).into_owned()
    };
    ends[..ended + last].iter().map(cell).collect()
}
