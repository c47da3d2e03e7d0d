//! Telling a broken model from a few texts that it cannot handle.

use std::collections::HashSet;

/// Failures since the last success.
#[derive(Default)]
pub struct Streak {
    failures: usize,
    tasks: HashSet<i32>,
}

impl Streak {
    /// Failures on this many different texts are not the fault of one of them.
    const TASKS: usize = 3;

    pub fn extend(&mut self, task: i32) {
        self.failures += 1;
        self.tasks.insert(task);
    }

    pub fn end(&mut self) {
        self.failures = 0;
        self.tasks.clear();
    }

    pub fn len(&self) -> usize {
        self.failures
    }

    /// Where there are fewer `tasks` than it takes to tell, all of them must be failing.
    pub fn is_general(&self, tasks: usize) -> bool {
        self.tasks.len() >= Self::TASKS.min(tasks)
    }
}
