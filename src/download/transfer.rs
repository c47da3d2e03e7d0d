//! Fetching a file over HTTP, from where an earlier attempt stopped.

use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use reqwest::{Client, StatusCode, header};

use super::progress::ProgressDisplay;
use super::{Bytes, DownloadError, Pin, Progress, check_hash};
use crate::blocking;

/// The limit for a file whose size is not pinned, so that a wrong server cannot fill the disk.
const MOST_BYTES: u64 = 1 << 30;
/// A broken download is given up after this many attempts in a row that get no further.
const FRUITLESS_ATTEMPTS: u32 = 3;

/// Completes `partial` and checks its hash. A download that breaks leaves it for the next call.
pub(super) async fn complete(
    url: &str,
    pin: Pin,
    partial: &Path,
    progress: &Progress,
) -> Result<(), DownloadError> {
    let client = Client::builder()
        .connect_timeout(Duration::from_secs(20))
        .read_timeout(Duration::from_secs(120))
        .build()?;
    let transfer = Transfer { client, url, pin, partial, shown: progress.show(partial) };
    let from_byte = transfer.length();
    tracing::info!(file = %partial.with_extension("").display(), from_byte, "downloading");
    match transfer.run().await {
        // The fault may have been in the bytes that were already there.
        Err(DownloadError::Hash { .. }) if from_byte > 0 => transfer.run().await,
        result => result,
    }
}

struct Transfer<'a> {
    client: Client,
    url: &'a str,
    pin: Pin,
    partial: &'a Path,
    shown: ProgressDisplay<'a>,
}

impl Transfer<'_> {
    fn length(&self) -> u64 {
        self.partial.metadata().map_or(0, |file| file.len())
    }

    async fn run(&self) -> Result<(), DownloadError> {
        let before = self.length();
        let (mut furthest, mut fruitless) = (before, 0);
        while let Err(error) = self.receive_rest().await {
            fruitless = if self.length() > furthest { 0 } else { fruitless + 1 };
            furthest = furthest.max(self.length());
            // A server that never sent anything is reported at once.
            if furthest == before
                || fruitless == FRUITLESS_ATTEMPTS
                || matches!(error, DownloadError::Disk(_))
            {
                return Err(error);
            }
            tracing::warn!(%error, from_byte = self.length(), "a download broke; resuming it");
            tokio::time::sleep(Duration::from_millis(100) + Duration::from_secs(fruitless.into()))
                .await;
        }
        let (file, pin) = (File::open(self.partial)?, self.pin);
        let checked =
            blocking(move || check_hash(&file, pin.sha256).and_then(|()| Ok(file.sync_all()?)));
        checked.await.inspect_err(|_| _ = std::fs::remove_file(self.partial))
    }

    async fn receive_rest(&self) -> Result<(), DownloadError> {
        let mut done = self.length();
        self.shown.set(Bytes { done, total: self.pin.size });
        if self.pin.size.is_some_and(|size| done >= size) {
            return Ok(());
        }
        let mut request = self.client.get(self.url);
        if done > 0 {
            request = request.header(header::RANGE, format!("bytes={done}-"));
        }
        let response = request.send().await?;
        if done > 0 && response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
            return Ok(());
        }
        let mut response = response.error_for_status()?;
        let mut file = File::options().create(true).append(true).open(self.partial)?;
        if response.status() != StatusCode::PARTIAL_CONTENT {
            // A server may ignore the range, and send the whole file.
            file.set_len(0)?;
            done = 0;
        }
        let announced = response.content_length().map(|rest| done.saturating_add(rest));
        while done <= self.pin.size.unwrap_or(MOST_BYTES)
            && let Some(chunk) = response.chunk().await?
        {
            file.write_all(&chunk)?;
            done += chunk.len() as u64;
            self.shown.set(Bytes { done, total: self.pin.size.or(announced) });
        }
        // Without a length, a connection that breaks looks like the end of the file.
        if announced.is_none() && self.pin.size.is_some_and(|size| done < size) {
            return Err(DownloadError::Incomplete(done));
        }
        Ok(())
    }
}
