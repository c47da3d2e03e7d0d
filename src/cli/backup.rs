//! `backup` and `restore`. They work on the database itself, with or without a running service.

use std::path::Path;

use anyhow::Context;
use serde::Serialize;

use super::{Common, open};
use crate::invalid::Invalid;
use crate::store::backup::Backups;

#[derive(Serialize)]
struct Done<'a> {
    file: &'a Path,
    bytes: u64,
}

pub async fn backup(path: &Path, common: &Common) -> anyhow::Result<()> {
    let name = path.display().to_string();
    if path.exists() {
        return Err(Invalid::new(name, "exists, and is not overwritten; name a new file").into());
    }
    // It gets its name only once it is whole, so that a failed backup is never taken for one.
    let partial = tempfile::NamedTempFile::new_in(std::path::absolute(path)?.with_file_name(""))
        .map_err(|error| Invalid::new(&name, format!("cannot be made: {}", error.kind())))?;
    let interrupt = open::stop_signal()?;
    let config = common.load_config()?;
    let database = common.database(&config).await?;
    let backups = Backups::connect(&database, config.postgres_bin_dir).await?;
    tokio::select! {
        dumped = backups.dump(partial.as_file()) => dumped?,
        () = interrupt => anyhow::bail!("interrupted; no backup was made"),
    }
    let file = partial.persist_noclobber(path).with_context(|| format!("{name} cannot be made"))?;
    let done = Done { file: path, bytes: file.metadata()?.len() };
    common.print(&done, || format!("Saved {name}."))
}

pub async fn restore(path: &Path, common: &Common) -> anyhow::Result<()> {
    let (file, config) = (open::file(path)?, common.load_config()?);
    let done = Done { file: path, bytes: file.metadata()?.len() };
    let database = common.database(&config).await?;
    Backups::connect(&database, config.postgres_bin_dir).await?.restore(file).await?;
    common.print(&done, || format!("Restored {}.", path.display()))
}
