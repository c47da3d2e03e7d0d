//! The same metrics on other choices of packages.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::corpus::Package;
use crate::validity::scored::Scored;
use crate::validity::screen::Screen;
use crate::validity::study::Study;
use crate::validity::summary::Metrics;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Subset {
    pub subset: SubsetKind,
    /// Under a wider screen than the job's own, it has only the free predictors.
    #[serde(flatten)]
    pub metrics: Metrics,
}

/// A screen; or the screen that was asked for, less some suspect packages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum SubsetKind {
    All,
    Reliable,
    Strict,
    WithoutFaultyWindow,
    WithoutImageConfounds,
}

impl From<Screen> for SubsetKind {
    fn from(screen: Screen) -> Self {
        match screen {
            Screen::All => Self::All,
            Screen::Reliable => Self::Reliable,
            Screen::Strict => Self::Strict,
        }
    }
}

pub fn of(study: &Study, main: &Metrics) -> Vec<Subset> {
    let (screen, rule) = (main.screen, main.aggregation);
    let under = |other: Screen| {
        let metrics = if other == screen {
            main.clone()
        } else {
            let scored = Scored::under(study, other, rule);
            (!scored.predictors.is_empty()).then(|| Metrics::of(&scored))?
        };
        Some(Subset { subset: other.into(), metrics })
    };
    let without = |subset: SubsetKind, is_suspect: fn(&Package) -> bool| {
        let mut cases = study.cases(screen);
        cases.retain(|case| !is_suspect(case.package));
        let metrics = if cases.len() == main.packages {
            main.clone()
        } else {
            Metrics::of(&Scored::of_cases(study, cases, screen, rule))
        };
        Subset { subset, metrics }
    };
    let mut subsets: Vec<_> = Screen::EVERY.into_iter().filter_map(under).collect();
    subsets.push(without(SubsetKind::WithoutFaultyWindow, |package| package.faulty_window));
    subsets.push(without(SubsetKind::WithoutImageConfounds, Package::images_differ));
    subsets
}
