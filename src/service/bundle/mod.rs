//! A job in one zip archive, from which anyone can recompute its numbers.

mod verify;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufWriter, Seek, Write};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

pub use verify::{Verified, verify};

use super::results::StudyQuery;
use super::{Result, Service, export};
use crate::blocking;
use crate::validity::analysis::Analysis;
use crate::validity::study::Study;

const FORMAT: u32 = 3;
const MANIFEST: &str = "manifest.json";
const SPEC: &str = "spec.json";
const PACKAGES: &str = "packages.jsonl";
const OBSERVATIONS: &str = "observations.jsonl";
const SCORES: &str = "scores.csv";
const METRICS: &str = "metrics.json";
const ANALYSIS: &str = "analysis.json";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: u32,
    job_id: Uuid,
    /// The results rest on this many packages, counting from the first.
    finished_packages: usize,
    /// The SHA-256 of every other file.
    files: BTreeMap<String, String>,
}

/// The files that follow from the observations, under the job's own screen.
fn results(study: &Study) -> Result<[(&'static str, Vec<u8>); 3]> {
    let options = StudyQuery::default().options(study.rules.screen)?;
    let analysis = Analysis::of(study, options);
    Ok([
        (SCORES, export::scores(study, options)?),
        (METRICS, serde_json::to_vec_pretty(&analysis.rq1.metrics)?),
        (ANALYSIS, serde_json::to_vec_pretty(&analysis)?),
    ])
}

/// Hashes each file as it is written.
struct Archive {
    zip: BufWriter<ZipWriter<File>>,
    files: Vec<(&'static str, Sha256)>,
}

impl Archive {
    fn start(&mut self, name: &'static str) -> Result<()> {
        let options = SimpleFileOptions::default()
            .compression_level(Some(2))
            .large_file(name == OBSERVATIONS);
        self.zip.flush()?;
        self.zip.get_mut().start_file(name, options)?;
        self.files.push((name, Sha256::new()));
        Ok(())
    }

    fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.files.last_mut().into_iter().for_each(|(_, hash)| hash.update(bytes));
        Ok(self.zip.write_all(bytes)?)
    }

    fn line(&mut self, record: &impl Serialize) -> Result<()> {
        let mut line = serde_json::to_vec(record)?;
        line.push(b'\n');
        self.write(&line)
    }

    fn add(&mut self, name: &'static str, bytes: &[u8]) -> Result<()> {
        self.start(name)?;
        self.write(bytes)
    }
}

impl Service {
    /// Returns the archive as a temporary file, at its start.
    pub async fn bundle(&self, id: Uuid) -> Result<File> {
        let job = self.evaluation(id).await?;
        let _turn = self.heavy.turn().await?;
        let zip = BufWriter::with_capacity(1 << 16, ZipWriter::new(self.scratch_file()?));
        let mut archive = Archive { zip, files: Vec::new() };
        archive.add(SPEC, &serde_json::to_vec_pretty(&job.spec.0)?)?;
        archive.start(OBSERVATIONS)?;
        let (study, mut archive) =
            self.study_while(&job, archive, |archive, seen| archive.line(seen)).await?;
        blocking(move || {
            archive.start(PACKAGES)?;
            study.packages.iter().try_for_each(|package| archive.line(package))?;
            results(&study)?.iter().try_for_each(|(name, bytes)| archive.add(name, bytes))?;
            let hashes = archive
                .files
                .drain(..)
                .map(|(name, hash)| (name.to_owned(), hex::encode(hash.finalize())));
            let manifest = Manifest {
                format: FORMAT,
                job_id: id,
                finished_packages: study.finished_by_any(),
                files: hashes.collect(),
            };
            archive.add(MANIFEST, &serde_json::to_vec_pretty(&manifest)?)?;
            let mut file =
                archive.zip.into_inner().map_err(|unflushed| unflushed.into_error())?.finish()?;
            file.rewind()?;
            Ok(file)
        })
        .await
    }
}
