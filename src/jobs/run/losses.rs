//! Telling when a predictor is losing most of its packages to unusable replies.

use std::collections::HashMap;

/// A package is lost once one of its variants cannot get enough answers.
#[derive(Default)]
pub struct Losses {
    /// The packages that are being worked on.
    open: HashMap<i32, Open>,
    kept: u32,
    /// By how many the lost packages outnumber the kept ones, over the worst stretch that ends now.
    lead: u32,
}

#[derive(Default)]
struct Open {
    tasks: usize,
    lost: bool,
}

impl Losses {
    pub fn start_task(&mut self, package: i32) {
        self.open.entry(package).or_default().tasks += 1;
    }

    pub fn finish_task(&mut self, package: i32) {
        let Some(open) = self.open.get_mut(&package) else { return };
        open.tasks -= 1;
        if open.tasks == 0 && self.open.remove(&package).is_some_and(|open| !open.lost) {
            self.kept += 1;
            self.lead = self.lead.saturating_sub(1);
        }
    }

    /// Returns true if it is now clear that most packages are being lost.
    pub fn lose(&mut self, package: i32) -> bool {
        let Some(open) = self.open.get_mut(&package) else { return false };
        self.lead += u32::from(!std::mem::replace(&mut open.lost, true));
        // A long job has longer runs of bad luck, so it takes a longer lead to be sure.
        self.lead >= 4 + (1 + self.kept / 4).ilog2()
    }
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};

    use super::*;

    /// The package at which it gives up, if it does.
    fn gives_up(seed: u64, share_lost: impl Fn(i32) -> f64) -> Option<i32> {
        let (mut losses, mut rng) =
            (Losses::default(), rand_chacha::ChaCha8Rng::seed_from_u64(seed));
        (0..5_000).find(|&package| {
            losses.start_task(package);
            let clear = rng.random_bool(share_lost(package)) && losses.lose(package);
            losses.finish_task(package);
            clear
        })
    }

    #[test]
    fn a_few_lost_packages_are_borne_and_most_are_not() {
        assert!((0..100).filter_map(|seed| gives_up(seed, |_| 0.15)).count() <= 2);
        assert_eq!(gives_up(0, |_| 1.0), Some(3));
        let late = gives_up(0, |package| if package < 1_000 { 0.0 } else { 0.9 });
        assert!((1_000..1_030).contains(&late.unwrap()));
    }
}
