//! How far a download is, for a terminal and for whoever waits for the file.

use std::path::Path;

use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::watch;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bytes {
    pub done: u64,
    /// None if neither the pin nor the server gives a size.
    pub total: Option<u64>,
}

/// Follows one download at a time. Its clones show the same one.
#[derive(Clone, Debug, Default)]
pub struct Progress(watch::Sender<Option<Bytes>>);

impl Progress {
    /// None unless a file is being downloaded, by this process or by one that it waits for.
    pub fn bytes(&self) -> Option<Bytes> {
        *self.0.borrow()
    }

    pub(super) fn show(&self, partial: &Path) -> ProgressDisplay<'_> {
        let name = partial.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let bar = ProgressBar::no_length().with_message(name);
        let template = "{msg} {wide_bar} {bytes}/{total_bytes} {eta}";
        if let Ok(style) = ProgressStyle::with_template(template) {
            bar.set_style(style);
        }
        ProgressDisplay { progress: self, bar }
    }
}

/// A download is shown until this is dropped.
pub(super) struct ProgressDisplay<'a> {
    progress: &'a Progress,
    bar: ProgressBar,
}

impl ProgressDisplay<'_> {
    pub(super) fn set(&self, bytes: Bytes) {
        self.progress.0.send_replace(Some(bytes));
        self.bar.set_length(bytes.total.unwrap_or(bytes.done));
        self.bar.set_position(bytes.done);
    }
}

impl Drop for ProgressDisplay<'_> {
    fn drop(&mut self) {
        self.progress.0.send_replace(None);
        self.bar.finish_and_clear();
    }
}
