//! A job's report: one page with no script and nothing to fetch.

mod answer;
mod blocks;
mod charts;
mod findings;
mod provenance;

use askama::Template;

use crate::service::jobs::Job;
use crate::validity::analysis::Analysis;
use blocks::{Block, Section};

pub const STYLE: &str = include_str!("../../../templates/report.css");

#[derive(Template)]
#[template(path = "report.html")]
struct Report<'a> {
    style: &'a str,
    dataset: &'a str,
    answer: answer::Answer,
    sections: Vec<Section>,
}

pub fn render(job: &Job, analysis: &Analysis) -> askama::Result<String> {
    let mut sections = findings::sections(job, analysis);
    sections.push(provenance::section(job, analysis));
    sections.retain(|section| !section.blocks.is_empty());
    let dataset = job.spec.dataset.as_ref().map_or("", |source| &source.name);
    Report { style: STYLE, dataset, answer: answer::Answer::of(job, analysis), sections }.render()
}
