//! Texts' features on disk, so that training and checks encode only what is new.
//!
//! Each text has one file, named by a hash of its tokens. Any file may be deleted at any time, and
//! one that cannot be read or written only costs its encoding, so processes share the folder
//! without locks. The files that were used longest ago go first.

use std::fs::{DirBuilder, File};
use std::io::{self, Read};
use std::os::unix::fs::DirBuilderExt;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;

use sha2::{Digest, Sha256};

use super::encoder::Network;
use super::features::Features;

/// Part of every file's name. Any change to the arithmetic needs a new one.
const VERSION: &str = "1";
/// One part in this many of the limit is cleared at a time, since clearing lists every file.
const CLEARED_SHARE: u64 = 16;
/// Nothing is written with less free space than this, since the database often shares the disk.
const LEAST_FREE_BYTES: u64 = 2 << 30;

pub struct Encodings {
    folder: PathBuf,
    most_bytes: u64,
    /// What may still be written before room has to be made.
    room: Mutex<u64>,
}

impl Encodings {
    pub fn new(folder: PathBuf, most_bytes: u64) -> Self {
        Self { folder, most_bytes, room: Mutex::new(0) }
    }

    fn path(&self, network: &Network, ids: &[u32]) -> PathBuf {
        let hash = Sha256::new_with_prefix(VERSION).chain_update(network.weights.sha256);
        let hash = hash.chain_update(bytemuck::cast_slice::<_, u8>(ids)).finalize();
        self.folder.join(hex::encode(&hash[..16]))
    }

    pub(super) fn get(&self, network: &Network, ids: &[u32]) -> Option<Features> {
        let mut file = File::open(self.path(network, ids)).ok()?;
        let mut bytes = vec![0; network.dimensions() + size_of::<u32>()];
        file.read_exact(&mut bytes).ok()?;
        _ = file.set_modified(SystemTime::now());
        let (features, sum) = bytes.split_at(network.dimensions());
        (sum == checksum(features)).then(|| bytemuck::cast_slice::<_, i8>(features).into())
    }

    pub(super) fn put(&self, network: &Network, ids: &[u32], features: &[i8]) {
        let features: &[u8] = bytemuck::cast_slice(features);
        let bytes = [features, &checksum(features)].concat();
        let write = || match self.take_room(bytes.len() as u64)? {
            true => std::fs::write(self.path(network, ids), &bytes),
            false => Ok(()),
        };
        if let Err(error) = write() {
            tracing::debug!(%error, "an encoding could not be kept");
        }
    }

    fn take_room(&self, bytes: u64) -> io::Result<bool> {
        if bytes > self.most_bytes {
            return Ok(false);
        }
        // Features give away much of a text, so only their owner may read them.
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let disk = rustix::fs::statvfs(&self.folder)?;
        if disk.f_bavail.saturating_mul(disk.f_frsize) < LEAST_FREE_BYTES {
            return Ok(false);
        }
        let mut room = self.room.lock().unwrap_or_else(PoisonError::into_inner);
        if *room < bytes {
            let cleared = (self.most_bytes / CLEARED_SHARE).max(bytes);
            self.shrink_to(self.most_bytes - cleared)?;
            *room = cleared;
        }
        *room -= bytes;
        Ok(true)
    }

    fn shrink_to(&self, most_bytes: u64) -> io::Result<()> {
        let describe = |entry: std::fs::DirEntry| {
            let file = entry.metadata().ok()?;
            Some((file.modified().ok()?, file.len(), entry.path()))
        };
        let mut files: Vec<_> = self.folder.read_dir()?.flatten().filter_map(describe).collect();
        files.sort_unstable();
        let mut total: u64 = files.iter().map(|&(_, bytes, _)| bytes).sum();
        for (_, bytes, path) in files {
            if total <= most_bytes {
                break;
            }
            _ = std::fs::remove_file(path);
            total -= bytes;
        }
        Ok(())
    }
}

/// For noticing a file that a crash left half written.
fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    const NETWORK: &Network = Network::ALL[0];

    fn features(value: u32) -> Features {
        vec![value as i8; NETWORK.dimensions()].into()
    }

    #[test]
    fn a_damaged_file_or_another_networks_is_not_used() {
        let dir = tempfile::tempdir().unwrap();
        let encodings = Encodings::new(dir.path().join("new"), 1 << 20);
        encodings.put(NETWORK, &[1], &features(1));
        assert!(encodings.get(NETWORK, &[1]) == Some(features(1)));
        assert!(encodings.get(Network::ALL[2], &[1]).is_none());

        let path = encodings.path(NETWORK, &[1]);
        let mut bytes = std::fs::read(&path).unwrap();
        bytes[100] = 0;
        for damaged in [&bytes[..], &bytes[..50]] {
            std::fs::write(&path, damaged).unwrap();
            assert!(encodings.get(NETWORK, &[1]).is_none());
        }
    }

    #[test]
    fn it_stays_within_its_limit_across_restarts_and_keeps_what_is_in_use() {
        let (dir, limit) = (tempfile::tempdir().unwrap(), 500_000);
        for start in [0, 20] {
            let encodings = Encodings::new(dir.path().to_owned(), limit);
            for id in start..start + 20 {
                encodings.put(NETWORK, &[id], &features(id));
                let age = Duration::from_secs((100 - id).into());
                let file = File::open(encodings.path(NETWORK, &[id])).unwrap();
                file.set_modified(SystemTime::now() - age).unwrap();
                assert!(encodings.get(NETWORK, &[0]).is_some());
                let files = dir.path().read_dir().unwrap();
                assert!(files.map(|f| f.unwrap().metadata().unwrap().len()).sum::<u64>() <= limit);
            }
            assert!(encodings.get(NETWORK, &[start + 19]).is_some());
            assert!(encodings.get(NETWORK, &[start + 1]).is_none());
        }
    }
}
