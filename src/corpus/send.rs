//! A history: texts that went out one by one, in no test.

use std::collections::BTreeMap;

use chrono::NaiveDateTime;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use unicode_normalization::UnicodeNormalization;

use super::{Outcome, Package, content_hash};

/// One newsletter, post or video, with its result. A history holds them oldest first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct PastSend {
    pub text: String,
    /// None in a history that is known only by its order.
    pub date: Option<NaiveDateTime>,
    /// The readers that it went to; empty where the source names none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub list: String,
    /// The tool's own id, by which a later export knows a send whose text has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_id: Option<String>,
    pub outcome: Outcome,
    /// Scores that came with the upload, by column name.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub columns: BTreeMap<String, f64>,
}

/// What a list is known by, however its name was typed.
pub fn list_key(name: &str) -> String {
    let name = name.trim_end_matches('.');
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfkc().collect::<String>().to_lowercase()
    }
}

/// The [`content_hash`] of the tests, and with it each send's text, list, date and outcome, in any
/// order.
pub fn dataset_hash(packages: &[Package], sends: &[PastSend]) -> String {
    let of_tests = content_hash(packages);
    if sends.is_empty() {
        return of_tests;
    }
    let digest = |send: &PastSend| -> [u8; 32] {
        let mut hash = Sha256::new();
        for words in [&send.text, &list_key(&send.list)] {
            hash.update((words.len() as u64).to_le_bytes());
            hash.update(words);
        }
        hash.update(send.date.map_or(i64::MIN, |date| date.and_utc().timestamp()).to_le_bytes());
        hash.update(send.outcome.to_bytes());
        hash.finalize().into()
    };
    let mut digests: Vec<_> = sends.iter().map(digest).collect();
    digests.sort_unstable();
    hex::encode(Sha256::new_with_prefix(of_tests).chain_update(digests.concat()).finalize())
}
