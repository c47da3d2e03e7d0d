//! Every bound on input. `docs/limits.md` states them for users.

pub const JSON_BODY_BYTES: usize = 2 << 20;
pub const UPLOAD_BYTES: u64 = 128 << 20;
pub const UNPACKED_BYTES: u64 = 256 << 20;
/// MIND and Reddit files are streamed, so this bounds disk and time rather than memory.
pub const CORPUS_BYTES: u64 = 8 << 30;
pub const ROWS: usize = 1_000_000;
pub const CELLS: usize = 30_000_000;
pub const COLUMNS: usize = 1_000;
pub const SCORE_COLUMNS: usize = 64;
/// The memory of an upload's score columns. Those that would pass it are not kept.
pub const SCORE_BYTES: u64 = 256 << 20;
pub const SHEETS: usize = 200;
pub const WORKBOOK_PARTS: usize = 10_000;
/// In a dataset, however many files it was made from.
pub const SENDS: usize = 1_000_000;
pub const COUNT: u64 = 1_000_000_000_000;

pub const VARIANTS: usize = 100;
pub const SCORED_TEXTS: usize = 10_000;
pub const TEXT_CHARS: usize = 2_000;
pub const NAME_CHARS: usize = 200;
pub const TEST_ID_CHARS: usize = 500;
pub const TEMPLATE_CHARS: usize = 8_000;
pub const EXPLAINED_WORDS: usize = 400;

pub const PREDICTORS: usize = 16;
pub const PERSONAS: usize = 100;
pub const DRAWS: usize = 100;
pub const RESAMPLES: usize = 100_000;
/// Packages, times resamples, times predictors and their gaps.
pub const BOOTSTRAP_WORK: u64 = 20_000_000_000;
pub const EXAMPLES: usize = 2_000;
pub const OBSERVATIONS_PER_JOB: u64 = 10_000_000;
pub const COST_USD: f64 = 1_000_000.0;
pub const TRAINING_TEXTS: usize = 60_000;
/// The large encoder's features take over three times the memory.
pub const LARGE_TRAINING_TEXTS: usize = 25_000;

pub const REPLY_BYTES: usize = 256 << 10;
pub const PAGE: usize = 1_000;
pub const EVENT_STREAMS: usize = 256;
pub const REQUESTS_IN_FLIGHT: usize = 512;
/// How long the service waits for a request's headers, or for more of its body.
pub const CLIENT_SILENCE: std::time::Duration = std::time::Duration::from_secs(30);
pub const BODY_BYTES_PER_SECOND: u32 = 1 << 10;
