//! The same metrics on other choices of packages.

use serde::Serialize;
use utoipa::ToSchema;

use crate::corpus::Package;
use crate::validity::screen::Screen;
use crate::validity::study::Study;
use crate::validity::summary::Metrics;

#[derive(Clone, Debug, Serialize, ToSchema)]
pub struct Subset {
    /// A screen, `without_faulty_window` or `without_image_confounds`.
    pub subset: String,
    #[serde(flatten)]
    pub metrics: Metrics,
}

pub fn of(study: &Study, main: &Metrics) -> Vec<Subset> {
    let (screen, rule) = (main.screen, main.aggregation);
    let under = |other: Screen| Subset {
        subset: other.to_string(),
        metrics: if other == screen { main.clone() } else { Metrics::of(study, other, rule) },
    };
    let without = |subset: &str, suspect: fn(&Package) -> bool| {
        let mut cases = study.cases(screen);
        cases.retain(|case| !suspect(case.package));
        let metrics = if cases.len() == main.packages {
            main.clone()
        } else {
            Metrics::of_cases(study, &cases, screen, rule)
        };
        Subset { subset: subset.to_owned(), metrics }
    };
    let scored = Screen::EVERY.into_iter().filter(|&other| other >= study.rules.screen);
    let mut subsets: Vec<_> = scored.map(under).collect();
    subsets.push(without("without_faulty_window", |package| package.faulty_window));
    subsets.push(without("without_image_confounds", Package::images_differ));
    subsets
}
