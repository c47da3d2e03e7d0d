//! Letting a ranking that someone is waiting for go ahead of bulk work. Cores are shared by the
//! whole process, so this state is too.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// Under a steady stream of rankings, bulk work still gets a turn of this length after each wait.
const TURN: Duration = Duration::from_millis(10);
const LONGEST_WAIT: Duration = Duration::from_millis(60);

static RANKINGS: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// On a bulk thread, when its last wait ended.
    static RESUMED: Cell<Option<Instant>> = const { Cell::new(None) };
}

/// Whether a ranking is using the encoder now.
pub fn is_busy() -> bool {
    RANKINGS.load(Ordering::Relaxed) > 0
}

pub(super) fn run<T>(work: impl FnOnce() -> T) -> T {
    struct Leave;
    impl Drop for Leave {
        fn drop(&mut self) {
            RANKINGS.fetch_sub(1, Ordering::Relaxed);
        }
    }
    RANKINGS.fetch_add(1, Ordering::Relaxed);
    let _leave = Leave;
    work()
}

pub(super) fn mark_thread_as_bulk() {
    RESUMED.set(Some(Instant::now()));
    // Linux keeps a priority for each thread, so there it also yields to other processes.
    if cfg!(target_os = "linux") {
        _ = rustix::process::nice(5);
    }
}

/// On a bulk thread, waits for the rankings in progress. With thread priorities alone, they take
/// over twice as long.
pub(super) fn give_way() {
    if is_busy() && RESUMED.get().is_some_and(|resumed| resumed.elapsed() > TURN) {
        let started = Instant::now();
        while is_busy() && started.elapsed() < LONGEST_WAIT {
            std::thread::sleep(Duration::from_micros(500));
        }
        RESUMED.set(Some(Instant::now()));
    }
}
