//! From a file's bytes to its text.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8};

use super::{ImportError, Question, UploadOption};
use crate::invalid::excerpt;

/// The text, and the encoding that was used: the one `named`, or else the library's guess.
pub fn decode<'a>(
    bytes: &'a [u8],
    named: Option<&str>,
) -> Result<(Cow<'a, str>, &'static Encoding), Box<Question>> {
    let encoding = match named {
        Some(name) => Encoding::for_label_no_replacement(name.as_bytes())
            .ok_or_else(|| ask(format!("there is no encoding {}", excerpt(name)), None))?,
        None => guess(bytes),
    };
    let (text, encoding, damaged) = encoding.decode(bytes);
    let is_utf16 = [encoding_rs::UTF_16LE, encoding_rs::UTF_16BE].contains(&encoding);
    if let Some(at) = text.find('\0') {
        let problem = "holds a NUL character, so this is either UTF-16 or no text file";
        let likely = if at == 0 { "utf-16be" } else { "utf-16le" };
        return Err(ask(problem.to_owned(), Some(likely))
            .in_row(row_at(text.as_bytes(), at))
            .into());
    } else if named.is_none()
        && !is_utf16
        && let Some(at) = stray_byte(bytes)
    {
        let problem = "has a character that is not UTF-8, in a file where others are";
        // Japanese and Chinese encodings hold bits of valid UTF-8 by chance.
        let likely =
            (!encoding.is_single_byte() && !damaged).then(|| encoding.name().to_lowercase());
        return Err(ask(problem.to_owned(), likely.as_deref()).in_row(row_at(bytes, at)).into());
    } else if damaged {
        let at = text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        let question = ask(format!("is not valid {}", encoding.name()), None);
        return Err(question.in_row(row_at(text.as_bytes(), at)).into());
    }
    Ok((text, encoding))
}

/// The text of input for which no encoding can be named.
pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, ImportError> {
    decode(bytes, None).map(|(text, _)| text).map_err(|question| ImportError::Row {
        row: question.row.unwrap_or(1),
        message: format!("{}; save it as UTF-8", question.problem),
    })
}

/// Whether the bytes are plainly UTF-8, so that an earlier file's encoding would garble them.
pub fn is_utf8(bytes: &[u8]) -> bool {
    str::from_utf8(bytes).is_ok() && !bytes.contains(&0)
}

fn guess(bytes: &[u8]) -> &'static Encoding {
    // The detector is slow and needs only a sample, from the place where encodings begin to differ.
    let start = Encoding::ascii_valid_up_to(bytes).saturating_sub(16);
    let end = bytes.len().min(start + (256 << 10));
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[start..end], end == bytes.len());
    // A Western domain as the hint keeps a lone £ or ï from being taken for another code page.
    detector.guess(Some(b"uk"), Utf8Detection::Allow)
}

/// The first byte that is not UTF-8, in a file that also has multi-byte UTF-8. Any encoding would
/// garble one or the other.
fn stray_byte(bytes: &[u8]) -> Option<usize> {
    let at = str::from_utf8(bytes).err()?.valid_up_to();
    bytes.utf8_chunks().any(|chunk| !chunk.valid().is_ascii()).then_some(at)
}

/// As a spreadsheet numbers it: a line break between quotes starts no row.
fn row_at(bytes: &[u8], at: usize) -> usize {
    let outside_quotes = bytes[..at].split(|&byte| byte == b'"').step_by(2);
    1 + outside_quotes.flatten().filter(|&&byte| byte == b'\n').count()
}

fn ask(problem: String, likely: Option<&str>) -> Question {
    let usual = [UTF_8.name(), "windows-1252", "macintosh", "utf-16le", "utf-16be", "shift_jis"];
    let question =
        Question::new(UploadOption::Encoding, problem, usual.map(str::to_lowercase).into());
    Question { likely: likely.into_iter().map(str::to_owned).collect(), ..question }
}
