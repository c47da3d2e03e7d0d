//! A job's report: one page with no script and nothing to fetch.

mod answer;
mod blocks;
mod charts;
mod findings;
mod provenance;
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
    dataset: &'a str,
    answer: answer::Answer,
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
    let mut sections = findings::sections(job, analysis, &terms);
    sections.push(provenance::section(job, analysis, &terms));
    sections.retain(|section| !section.blocks.is_empty());
    let dataset = job.spec.dataset.as_ref().map_or("", |source| &source.name);
    let answer = answer::Answer::of(job, analysis, &terms);
    Report { style: STYLE, dataset, answer, sections, terms }.render()
}
