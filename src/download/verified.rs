//! Checking a large file's hash without reading it at every start.
//!
//! The kernel moves a file's change time (ctime) at every write, and no program can set it back. So
//! a file that has the same inode and change time as when it was hashed has not been written since.

use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{DownloadError, check_hash, sha256};

/// Some file systems count time in whole seconds, so a write that comes within this of the last one
/// may leave the change time as it was.
const CLOCK_STEP: Duration = Duration::from_secs(2);
/// A failing disk changes bytes without any write, which only a new hash can find.
const TRUSTED_FOR: Duration = Duration::from_secs(24 * 60 * 60);

/// `records` is a folder with a small file for each path that has passed.
pub(super) fn check(records: &Path, path: &Path, expected: &str) -> Result<(), DownloadError> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    let changed = Duration::new(metadata.ctime() as u64, metadata.ctime_nsec() as u32);
    let (device, inode, size) = (metadata.dev(), metadata.ino(), metadata.len());
    let state =
        format!("{expected} {device} {inode} {size} {changed:?} {:?}", metadata.modified()?);

    let record = records.join(sha256(path.canonicalize()?.as_os_str().as_bytes())?);
    let age = |time: SystemTime| time.elapsed().ok();
    let recorded = record.metadata().and_then(|record| record.modified()).ok();
    if recorded.and_then(age).is_some_and(|age| age < TRUSTED_FOR)
        && std::fs::read_to_string(&record).is_ok_and(|then| then == state)
    {
        return Ok(());
    }
    let settled = UNIX_EPOCH.checked_add(changed).and_then(age).is_some_and(|age| age > CLOCK_STEP);
    check_hash(&file, expected)?;
    if settled {
        // A cache that cannot be written costs only time.
        _ = std::fs::create_dir_all(records).and_then(|()| std::fs::write(record, state));
    }
    Ok(())
}
