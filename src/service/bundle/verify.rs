//! Recomputing a bundle, with no database and no network.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use uuid::Uuid;
use zip::ZipArchive;

use super::{
    ANALYSIS, FORMAT, MANIFEST, METRICS, Manifest, OBSERVATIONS, PACKAGES, SCORES, SPEC, results,
};
use crate::corpus::{Package, content_hash, story};
use crate::jobs::plan::packages_observed;
use crate::predict::{Predictor, Scoring};
use crate::providers::Usage;
use crate::service::study::StudyBuilder;
use crate::store::observations::Observation;
use crate::store::spec::JobSpec;
use crate::validity::study::Resampling;
use crate::{download, limits};

/// Platforms differ in the last digits of logarithms and the like.
const TOLERANCE: f64 = 1e-9;

/// Results that older formats lack: a field that marks an object, and that object's newer fields.
type NewerFields = &'static [(&'static str, &'static [&'static str])];
const SINCE_FORMAT_2: NewerFields = &[("left_out", &["random_top1", "calibration"])];
const SINCE_FORMAT_3: NewerFields = &[
    ("left_out", &["finding", "looks_reversed"]),
    ("replies", &["audience"]),
    ("funnel", &["persona_effects", "blends", "best_predictor"]),
];

#[derive(Debug, Serialize)]
pub struct Verified {
    pub job_id: Uuid,
    pub packages: usize,
    pub observations: u64,
    pub numbers: usize,
}

struct Bundle(ZipArchive<File>);

impl Bundle {
    fn open(&mut self, name: &str, limit: u64) -> Result<impl BufRead> {
        let file = self.0.by_name(name).with_context(|| format!("the bundle has no {name}"))?;
        ensure!(file.size() <= limit, "{name} is over the limit of {} MiB", limit >> 20);
        Ok(BufReader::with_capacity(1 << 16, file.take(limit)))
    }

    fn bytes(&mut self, name: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.open(name, limits::UNPACKED_BYTES)?.read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn json<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        serde_json::from_slice(&self.bytes(name)?).with_context(|| format!("{name} cannot be read"))
    }

    fn each_line<T: DeserializeOwned>(
        &mut self,
        name: &str,
        mut each: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        for (number, line) in (1..).zip(self.open(name, limits::CORPUS_BYTES)?.lines()) {
            let record = serde_json::from_str(&line?).map_err(anyhow::Error::from);
            record.and_then(&mut each).with_context(|| format!("{name}, line {number}"))?;
        }
        Ok(())
    }

    fn sha256(&mut self, name: &str) -> Result<String> {
        download::sha256(self.open(name, limits::CORPUS_BYTES)?)
            .with_context(|| format!("{name} is damaged"))
    }
}

/// Checks the hashes, reads every score from its reply again, and recomputes all results.
pub fn verify(file: File) -> Result<Verified> {
    let mut bundle = Bundle(ZipArchive::new(file).context("this is not a zip archive")?);
    let manifest: Manifest = bundle.json(MANIFEST)?;
    ensure!(
        (1..=FORMAT).contains(&manifest.format),
        "this bundle has format {}; upgrade copycast",
        manifest.format
    );
    for name in [SPEC, PACKAGES, OBSERVATIONS, SCORES, METRICS, ANALYSIS] {
        ensure!(
            manifest.files.get(name) == Some(&bundle.sha256(name)?),
            "{name} does not match its hash"
        );
    }
    let spec: JobSpec = bundle.json(SPEC)?;
    let mut packages = Vec::new();
    bundle.each_line(PACKAGES, |package: Package| {
        ensure!(
            package.eligible(1).is_some_and(|whole| whole == package),
            "the package is not eligible"
        );
        packages.push(package);
        Ok(())
    })?;
    ensure!(
        content_hash(&packages) == spec.packages_hash,
        "the packages are not those of the spec"
    );
    check_size(&spec, &packages, manifest.finished_packages)?;
    check_stories(spec.rules.resampling, &packages)?;

    let mut builder = StudyBuilder::new(&spec, packages, manifest.finished_packages);
    let mut observations = 0;
    bundle.each_line(OBSERVATIONS, |seen: Observation| {
        let predictor =
            spec.predictors.get(seen.predictor as usize).context("no such predictor")?;
        let package = builder.packages().get(seen.package as usize).context("no such package")?;
        check_observation(&seen, predictor, package)?;
        ensure!(builder.add(&seen), "the job did not plan this observation, or has it twice");
        observations += 1;
        Ok(())
    })?;
    let study = builder.finish();

    let mut numbers = 0;
    for (name, computed) in results(&study)? {
        if name == SCORES {
            ensure!(
                bundle.bytes(name)? == computed,
                "{name} does not follow from the observations"
            );
        } else {
            let mut computed = serde_json::from_slice(&computed)?;
            let is_of_release_0_1 =
                manifest.format == 1 && spec.rules.resampling == Resampling::Packages;
            if is_of_release_0_1 {
                take_out(&mut computed, SINCE_FORMAT_2);
            }
            if manifest.format < 3 {
                take_out(&mut computed, SINCE_FORMAT_3);
            }
            numbers += compare(name, &bundle.json(name)?, &computed)?;
        }
    }
    Ok(Verified { job_id: manifest.job_id, packages: study.finished, observations, numbers })
}

/// A bundle may come from anyone, so its spec is held to the limits of a real job.
fn check_size(spec: &JobSpec, packages: &[Package], finished: usize) -> Result<()> {
    let setups = || spec.predictors.iter().filter_map(Predictor::model_setup);
    let within = spec.rules.resamples <= limits::RESAMPLES
        && spec.predictors.len() <= limits::PREDICTORS
        && setups().all(|a| a.draws <= limits::DRAWS && a.voices() <= limits::PERSONAS)
        && packages.iter().all(|package| package.variants.len() <= limits::VARIANTS)
        && finished <= packages.len()
        && (finished <= spec.planned_packages || spec.rules.free_predictors_score_all);
    ensure!(within, "the spec is not one that copycast could have made");
    let planned = spec.predictors.iter().flat_map(|predictor| {
        let observed = &packages[..packages_observed(spec, predictor, finished).min(finished)];
        observed.iter().map(|package| predictor.observations(package.variants.len()))
    });
    ensure!(
        planned.sum::<u64>() <= limits::OBSERVATIONS_PER_JOB,
        "the spec plans too many observations"
    );
    Ok(())
}

/// Stories were traced through tests that the bundle lacks, so only this much can be checked.
fn check_stories(resampling: Resampling, packages: &[Package]) -> Result<()> {
    let repeats = story::by_repeats(&packages.iter().map(Package::texts).collect::<Vec<_>>());
    let mut stories = HashMap::new();
    let agrees = |(package, repeat): (&Package, u64)| {
        package.story.is_some() == (resampling == Resampling::Stories)
            && *stories.entry(repeat).or_insert(package.story) == package.story
    };
    ensure!(
        packages.iter().zip(repeats).all(agrees),
        "the packages' stories do not follow from their texts"
    );
    Ok(())
}

fn check_observation(seen: &Observation, predictor: &Predictor, package: &Package) -> Result<()> {
    let variant = package.variants.get(seen.variant as usize).context("no such variant")?;
    let expected = match predictor.method.scoring() {
        Scoring::Model(setup) => {
            let usage = Usage {
                input_tokens: seen.input_tokens as u32,
                output_tokens: seen.output_tokens as u32,
            };
            ensure!(
                setup.model.has_charged(usage, seen.cost_nanos),
                "the cost does not follow from the tokens"
            );
            // Whether a reply was cut off or refused is the vendor's word, which cannot be checked.
            let reply = seen.reply.as_deref().filter(|_| seen.flaw.is_none());
            let (variants, draw) = (package.variants.len(), seen.draw as usize);
            let scores = reply.and_then(|reply| setup.read(variants, draw, reply).ok());
            scores.map(|scores| scores[if setup.listwise { seen.variant as usize } else { 0 }])
        }
        // Scoring again would take the encoder, which is a download.
        Scoring::Ranker(_) => seen.score,
        Scoring::Direct(direct) => direct.of(variant).ok(),
    };
    ensure!(seen.score == expected, "the score is {:?}, but should be {expected:?}", seen.score);
    ensure!(seen.score.is_some() != seen.flaw.is_some(), "it must have a score or a flaw");
    Ok(())
}

fn take_out(results: &mut Value, newer: NewerFields) {
    match results {
        Value::Object(fields) => {
            for (mark, names) in newer {
                if fields.contains_key(*mark) {
                    fields.retain(|name, _| !names.contains(&name.as_str()));
                }
            }
            fields.values_mut().for_each(|value| take_out(value, newer));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| take_out(item, newer)),
        Value::Null | Value::Bool(_) | Value::Number(_) | Value::String(_) => {}
    }
}

/// Returns how many numbers were compared. A result that is missing fails, and so does an extra one.
fn compare(path: &str, stored: &Value, computed: &Value) -> Result<usize> {
    match (stored, computed) {
        (Value::Object(stored), Value::Object(computed)) => {
            if let Some(extra) = stored.keys().find(|name| !computed.contains_key(*name)) {
                bail!("{path}.{extra} is no result of this job");
            }
            let field = |(name, computed): (&String, &Value)| {
                let stored =
                    stored.get(name).with_context(|| format!("{path}.{name} is missing"))?;
                compare(&format!("{path}.{name}"), stored, computed)
            };
            computed.iter().map(field).sum()
        }
        (Value::Array(stored), Value::Array(computed)) if stored.len() == computed.len() => (0
            ..stored.len())
            .map(|index| compare(&format!("{path}[{index}]"), &stored[index], &computed[index]))
            .sum(),
        _ => match stored.as_f64().zip(computed.as_f64()) {
            Some((a, b)) if (a - b).abs() <= TOLERANCE * a.abs().max(1.0) => Ok(1),
            None if stored == computed => Ok(0),
            _ => bail!("{path} is {stored}, but recomputes as {computed}"),
        },
    }
}
