//! From a file's bytes to its text.

use std::borrow::Cow;
use std::io::{BufRead, BufReader, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use flate2::bufread::MultiGzDecoder;

use super::ImportError;
use crate::limits;

const GZIP: &[u8] = &[0x1f, 0x8b];

pub fn too_large(limit: u64) -> ImportError {
    ImportError::TooLarge(format!("the file unpacks to more than the limit of {} MiB", limit >> 20))
}

pub fn gunzip(bytes: Vec<u8>) -> Result<Vec<u8>, ImportError> {
    if !bytes.starts_with(GZIP) {
        return Ok(bytes);
    }
    let unreadable = |error| ImportError::unreadable("gzip", error);
    let unpacked = || MultiGzDecoder::new(&bytes[..]).take(limits::UNPACKED_BYTES + 1);
    // Measured first, so that a file which is too large is refused without taking any memory.
    let size = std::io::copy(&mut unpacked(), &mut std::io::sink()).map_err(unreadable)?;
    if size > limits::UNPACKED_BYTES {
        return Err(too_large(limits::UNPACKED_BYTES));
    }
    let mut plain = Vec::with_capacity(size as usize);
    unpacked().read_to_end(&mut plain).map_err(unreadable)?;
    Ok(plain)
}

pub fn text(bytes: &[u8]) -> Result<Cow<'_, str>, ImportError> {
    // The detector is slow and needs only a sample, from the place where encodings begin to differ.
    let start = encoding_rs::Encoding::ascii_valid_up_to(bytes).saturating_sub(16);
    let end = bytes.len().min(start + (256 << 10));
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[start..end], end == bytes.len());
    // A Western domain as the hint keeps a lone £ or ï from being taken for another code page.
    let (text, encoding, damaged) = detector.guess(Some(b"uk"), Utf8Detection::Allow).decode(bytes);
    if damaged {
        let message = format!("part of it is not valid {}; save it as UTF-8", encoding.name());
        return Err(ImportError::unreadable("text", message));
    }
    if let Some(at) = text.find('\0') {
        let message = "holds a NUL character, so this is no text file; save it as CSV in UTF-8, \
                       or as xlsx";
        let row = text[..at].matches('\n').count() + 1;
        return Err(ImportError::Row { row, message: message.to_owned() });
    }
    Ok(text)
}

/// Calls `each` with the number and the bytes of every line of a file, gzipped or not, holding
/// only one line at a time.
pub fn stream_lines(
    file: impl Read,
    mut each: impl FnMut(usize, &[u8]) -> Result<(), ImportError>,
) -> Result<(), ImportError> {
    const LINE_BYTES: u64 = 1 << 20;
    let unreadable = |error| ImportError::unreadable("lines of text", error);
    let mut file = BufReader::with_capacity(1 << 16, file);
    let plain: Box<dyn BufRead> = if file.fill_buf().map_err(unreadable)?.starts_with(GZIP) {
        Box::new(BufReader::new(MultiGzDecoder::new(file)))
    } else {
        Box::new(file)
    };
    let mut plain = plain.take(limits::CORPUS_BYTES + 1);
    let mut line = Vec::new();
    for row in 1.. {
        line.clear();
        let read =
            plain.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).map_err(unreadable)?;
        if plain.limit() == 0 {
            return Err(too_large(limits::CORPUS_BYTES));
        } else if read as u64 == LINE_BYTES {
            return Err(ImportError::TooLarge(format!("row {row} is over the limit of 1 MiB")));
        } else if read == 0 {
            break;
        } else if !line.trim_ascii().is_empty() {
            each(row, line.trim_ascii_end())?;
        }
    }
    Ok(())
}
