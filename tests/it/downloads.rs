//! The cache of pinned files, against a mirror that can break.

use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use copycast::download::{Bytes, Cache, HubFile, Progress, sha256};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

use crate::support::app::{DataDir, output, stdout};
use crate::support::until;

const SIZE: usize = 300_000;

fn content() -> Vec<u8> {
    (0..SIZE).map(|at| (at % 251) as u8).collect()
}

#[derive(Clone, Copy)]
enum Reply {
    Rest,
    BreakAfter(usize),
    HangAfter(usize),
    IgnoreRange,
    Unavailable,
}

struct Mirror {
    cache: Cache,
    file: HubFile,
    /// The first byte that each request asked for.
    starts: Arc<Mutex<Vec<usize>>>,
    dir: TempDir,
}

impl Mirror {
    /// Gives these replies in turn, and then repeats the last.
    async fn start(replies: &'static [Reply]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (dir, starts) = (tempfile::tempdir().unwrap(), Arc::<Mutex<Vec<_>>>::default());
        let cache = Cache {
            root: dir.path().join("ours"),
            hub_cache: Some(dir.path().join("hub")),
            hub_endpoint: format!("http://{}", listener.local_addr().unwrap()),
        };
        let seen = Arc::clone(&starts);
        tokio::spawn(async move {
            let mut hanging = Vec::new();
            for &reply in replies.iter().chain(std::iter::repeat(replies.last().unwrap())) {
                let mut stream = BufReader::new(listener.accept().await.unwrap().0);
                let mut head = String::new();
                while stream.read_line(&mut head).await.unwrap() > 2 {}
                assert!(head.starts_with("GET /made-up/model/resolve/abc/weights.bin "));
                let range = head.lines().find_map(|line| line.strip_prefix("range: bytes="));
                let from = range.map_or(0, |range| range.trim_end_matches('-').parse().unwrap());
                seen.lock().unwrap().push(from);
                let status = if from > 0 { 206 } else { 200 };
                let (status, from, to) = match reply {
                    Reply::Rest => (status, from, SIZE),
                    Reply::BreakAfter(sent) | Reply::HangAfter(sent) => (status, from, from + sent),
                    Reply::IgnoreRange => (200, 0, SIZE),
                    Reply::Unavailable => (503, SIZE, SIZE),
                };
                let length = SIZE - from;
                let head = format!(
                    "HTTP/1.1 {status} -\r\nConnection: close\r\nContent-Length: {length}\r\n\r\n"
                );
                _ = stream.write_all(&[head.as_bytes(), &content()[from..to]].concat()).await;
                hanging.extend(matches!(reply, Reply::HangAfter(_)).then_some(stream));
            }
        });
        let file = HubFile {
            repository: "made-up/model",
            revision: "abc",
            name: "weights.bin",
            sha256: sha256(&content()[..]).unwrap().leak(),
            size: SIZE as u64,
        };
        Self { cache, file, starts, dir }
    }

    async fn obtain_sound(&self) -> PathBuf {
        let path = self.cache.obtain(&self.file, &Progress::default()).await.unwrap();
        assert_eq!(path, self.cache.root.join("model/weights.bin"));
        assert!(std::fs::read(&path).unwrap() == content());
        path
    }

    async fn failure(&self) -> String {
        self.cache.obtain(&self.file, &Progress::default()).await.unwrap_err().to_string()
    }

    fn starts(&self) -> Vec<usize> {
        self.starts.lock().unwrap().clone()
    }

    fn write(&self, name: &str, bytes: &[u8]) -> PathBuf {
        let path = self.dir.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, bytes).unwrap();
        path
    }
}

/// Changes a few bytes, and keeps the size and the time of modification.
fn damage(path: &Path) {
    let file = std::fs::File::options().write(true).open(path).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all_at(b"damage", 1_000).unwrap();
    file.set_modified(modified).unwrap();
}

#[tokio::test]
async fn a_download_that_breaks_goes_on_from_where_it_stopped() {
    use Reply::{BreakAfter, Rest, Unavailable};
    let mirror = Mirror::start(&[BreakAfter(1_000), Unavailable, BreakAfter(5_000), Rest]).await;
    mirror.obtain_sound().await;
    assert_eq!(mirror.starts(), [0, 1_000, 1_000, 6_000]);
}

#[tokio::test]
async fn an_interrupted_download_shows_its_progress_and_is_resumed_by_the_next() {
    let mirror = Mirror::start(&[Reply::HangAfter(7_000), Reply::Rest]).await;
    let (own, waiting) = (Progress::default(), Progress::default());
    let part = Some(Bytes { done: 7_000, total: Some(SIZE as u64) });
    let both_show = until("both show it", async || {
        (own.bytes() == part && waiting.bytes() == part).then_some(())
    });
    tokio::select! {
        _ = mirror.cache.obtain(&mirror.file, &own) => panic!("it ended"),
        _ = mirror.cache.obtain(&mirror.file, &waiting) => panic!("it ended"),
        () = both_show => {}
    }
    assert_eq!((own.bytes(), waiting.bytes()), (None, None));
    mirror.obtain_sound().await;
    assert_eq!(mirror.starts(), [0, 7_000]);
}

#[tokio::test]
async fn it_starts_again_if_the_server_ignores_the_range_or_the_first_part_was_wrong() {
    let mirror = Mirror::start(&[Reply::BreakAfter(1_000), Reply::IgnoreRange]).await;
    mirror.obtain_sound().await;
    assert_eq!(mirror.starts(), [0, 1_000]);

    let mirror = Mirror::start(&[Reply::Rest]).await;
    mirror.write("ours/model/weights.bin.part", b"wrong");
    mirror.obtain_sound().await;
    assert_eq!(mirror.starts(), [5, 0]);
}

#[tokio::test]
async fn a_download_is_kept_only_if_its_hash_is_the_pinned_one() {
    let mut mirror = Mirror::start(&[Reply::Unavailable, Reply::Rest]).await;
    assert!(mirror.failure().await.contains("503"));
    mirror.file.sha256 = "00";
    assert!(mirror.failure().await.contains("not the pinned 00"));
    assert_eq!(std::fs::read_dir(mirror.cache.root.join("model")).unwrap().count(), 0);
}

#[tokio::test]
async fn a_sound_file_is_hashed_once_a_day_and_a_damaged_one_is_replaced() {
    let mirror = Mirror::start(&[Reply::Rest, Reply::Unavailable, Reply::Rest]).await;
    let record = until("its hash is recorded", async || {
        mirror.obtain_sound().await;
        std::fs::read_dir(mirror.cache.root.join("verified")).ok()?.next()
    });
    let record = std::fs::File::open(record.await.unwrap().path()).unwrap();
    for (hours, hashed_again) in [(23, false), (25, true)] {
        let then = SystemTime::now() - Duration::from_secs(hours * 3_600);
        record.set_modified(then).unwrap();
        mirror.obtain_sound().await;
        assert_eq!(record.metadata().unwrap().modified().unwrap() > then, hashed_again);
    }
    damage(&mirror.obtain_sound().await);
    assert!(mirror.failure().await.contains("weights.bin is damaged"));
    mirror.obtain_sound().await;
    assert_eq!(mirror.starts(), [0, 0, 0]);
}

#[tokio::test]
async fn a_copy_in_the_hugging_face_cache_is_used_while_its_hash_is_right() {
    let mirror = Mirror::start(&[Reply::Rest]).await;
    let copy = mirror.write("hub/models--made-up--model/snapshots/other/weights.bin", &content());
    mirror.obtain_sound().await;
    assert!(mirror.starts().is_empty());

    damage(&copy);
    let damaged = std::fs::read(&copy).unwrap();
    mirror.obtain_sound().await;
    assert_eq!(mirror.starts(), [0]);
    assert!(std::fs::read(&copy).unwrap() == damaged);
}

#[tokio::test]
async fn the_encoder_comes_from_the_hugging_face_cache_wherever_that_is_set_to_be() {
    let arguments = ["rank", "One", "Two", "--json"];
    let ranked = |printed: &[u8]| {
        serde_json::from_slice::<serde_json::Value>(printed).unwrap()["variants"].clone()
    };
    let expected = ranked(stdout(DataDir::new("").command(&arguments)).await.as_bytes());
    let encoder = std::env::var_os("COPYCAST_ENCODER_DIR")
        .map_or(Cache::of_user().root.join("all-mpnet-base-v2"), PathBuf::from);
    let mirror = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("http://{}", mirror.local_addr().unwrap());
    tokio::spawn(axum::serve(mirror, axum::Router::new()).into_future());

    let places = [("HF_HUB_CACHE", ""), ("HF_HOME", "hub"), ("HOME", ".cache/huggingface/hub")];
    for (variable, below) in places {
        let dir = DataDir::new("");
        let model = "models--sentence-transformers--all-mpnet-base-v2";
        let snapshots = dir.path().join("set").join(below).join(model).join("snapshots");
        std::fs::create_dir_all(&snapshots).unwrap();
        std::os::unix::fs::symlink(&encoder, snapshots.join("abc")).unwrap();
        let mut rank = dir.command(&arguments);
        rank.env_clear().env("HOME", dir.path()).env("HF_ENDPOINT", &endpoint);
        rank.env(variable, dir.path().join("set"));
        let ended = output(rank).await;
        assert!(ended.status.success(), "{}", String::from_utf8_lossy(&ended.stderr));
        assert_eq!(ranked(&ended.stdout), expected, "{variable}");
    }
}
