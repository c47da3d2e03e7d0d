//! Noticing that the cluster's disk is full.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// With less than this, rows cannot be stored.
const ROOM_FOR_ROWS: u64 = 1 << 20;
/// Postgres makes its log in files of 16 MiB. If one does not fit, it removes it and stops, so a
/// disk that has stopped Postgres can show this much as free.
const ROOM_FOR_LOG: u64 = 17 << 20;

/// Whether the disk was full at the last look. Its clones share that.
#[derive(Clone, Debug, Default)]
pub struct Disk(Arc<AtomicBool>);

impl Disk {
    pub fn is_full(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    /// Looks again, and logs a change.
    pub(super) async fn look(&self, folder: &Path, postgres_answers: impl Future<Output = bool>) {
        let (free_bytes, was_full) = (free_bytes(folder), self.is_full());
        let is_full = free_bytes < ROOM_FOR_ROWS
            || free_bytes < ROOM_FOR_LOG && (was_full || !postgres_answers.await);
        self.0.store(is_full, Ordering::Relaxed);
        let folder = folder.display();
        if is_full && !was_full {
            tracing::error!(%folder, free_bytes, "the disk is full; work waits until space is freed");
        } else if was_full && !is_full {
            tracing::info!(%folder, free_bytes, "the disk has room again");
        }
    }
}

/// What an ordinary user can still write there.
fn free_bytes(folder: &Path) -> u64 {
    match rustix::fs::statvfs(folder) {
        Ok(disk) if disk.f_files > 0 && disk.f_favail == 0 => 0,
        Ok(disk) if disk.f_blocks > 0 => disk.f_bavail.saturating_mul(disk.f_frsize),
        // Some file systems do not say.
        _ => u64::MAX,
    }
}
