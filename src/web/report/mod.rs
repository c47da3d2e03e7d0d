//! A job's report: one page with no script and nothing to fetch.

mod blocks;
mod charts;
mod numbers;
mod opening;
mod predictors;
mod provenance;
mod robustness;
mod terms;

use askama::Template;

use crate::service::jobs::Job;
use crate::validity::analysis::Analysis;
use crate::validity::analysis::agreement::Disputed;
use blocks::{Block, Section};
use terms::Terms;

pub const STYLE: &str = include_str!("../../../templates/report.css");

#[derive(Template)]
#[template(path = "report.html")]
struct Report<'a> {
    style: &'a str,
    /// The job's name and its dataset's.
    subject: String,
    opening: opening::Opening,
    sections: Vec<Section>,
    terms: Terms,
}

impl Report<'_> {
    fn outcome_of(&self, variant: &Disputed) -> String {
        (self.terms.format)(variant.ctr)
    }
}

pub fn render(job: &Job, analysis: &Analysis) -> askama::Result<String> {
    let terms = Terms::of(job, analysis);
    let choice = format!("Does the choice of {} matter?", terms.packages);
    let detectable = format!("What these {} can detect", terms.packages);
    let sections = [
        ("The predictors", opening::each_predictor(job, analysis, &terms)),
        ("Each predictor against chance", predictors::against_chance(analysis, &terms)),
        ("Predictors against each other", predictors::gaps(analysis, &terms)),
        ("What each adds to the ranker", predictors::blends(analysis, &terms)),
        ("What following a predictor gains", predictors::gain(analysis, &terms)),
        ("Cost against validity", predictors::cost(analysis)),
        ("Do the odds hold?", predictors::odds(analysis, &terms)),
        ("Which tests count", robustness::funnel(job, analysis, &terms)),
        ("Are clearer results easier to predict?", robustness::strength(analysis)),
        ("Does the pooling rule matter?", robustness::pooling(analysis)),
        ("How many draws are enough?", robustness::draws(analysis)),
        (choice.as_str(), robustness::sensitivity(analysis, &terms)),
        (detectable.as_str(), robustness::power(analysis, &terms)),
        ("Where predictors disagree", predictors::disagreements(analysis, &terms)),
        ("Provenance", provenance::blocks(job, analysis, &terms)),
    ];
    let sections = sections.into_iter().filter(|(_, blocks)| !blocks.is_empty());
    let sections = sections.map(|(title, blocks)| Section { title: title.to_owned(), blocks });
    let dataset = job.spec.dataset.as_ref().map(|source| source.name.as_str());
    Report {
        style: STYLE,
        subject: job.name.as_deref().into_iter().chain(dataset).collect::<Vec<_>>().join(" · "),
        opening: opening::Opening::of(job, analysis, &terms),
        sections: sections.collect(),
        terms,
    }
    .render()
}
