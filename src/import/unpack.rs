//! Files that may be gzipped.

use std::io::{BufRead, BufReader, Read};

use flate2::bufread::MultiGzDecoder;

use super::ImportError;
use super::allowance::{Allowance, too_large};
use crate::limits;

const GZIP: &[u8] = &[0x1f, 0x8b];

/// The plain bytes, which are counted against the allowance.
pub fn gunzip(bytes: Vec<u8>, allowance: &mut Allowance) -> Result<Vec<u8>, ImportError> {
    if !bytes.starts_with(GZIP) {
        return allowance.unpack(bytes.len() as u64).map(|()| bytes);
    }
    let unreadable = |error| ImportError::unreadable("gzip", error);
    let most = allowance.unpacked_bytes_left() + 1;
    let unpacked = || MultiGzDecoder::new(&bytes[..]).take(most);
    // Measured first, so that a file which is too large is refused without taking any memory.
    let size = std::io::copy(&mut unpacked(), &mut std::io::sink()).map_err(unreadable)?;
    allowance.unpack(size)?;
    let mut plain = Vec::with_capacity(size as usize);
    unpacked().read_to_end(&mut plain).map_err(unreadable)?;
    Ok(plain)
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
