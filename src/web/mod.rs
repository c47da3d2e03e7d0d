//! What a browser gets: the web page, and a job's report.

pub mod report;

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use sha2::{Digest, Sha256};

macro_rules! file {
    ($name:literal, $media_type:expr) => {
        (concat!("/assets/", $name), $media_type, include_str!(concat!("../../assets/web/", $name)))
    };
}
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Each file's path, media type and content.
pub const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("../../assets/web/index.html")),
    file!("icon.svg", "image/svg+xml"),
    file!("style.css", "text/css; charset=utf-8"),
    file!("api.js", SCRIPT),
    file!("app.js", SCRIPT),
    file!("audit.js", SCRIPT),
    file!("dataset.js", SCRIPT),
    file!("dom.js", SCRIPT),
    file!("downloads.js", SCRIPT),
    file!("history.js", SCRIPT),
    file!("job.js", SCRIPT),
    file!("patterns.js", SCRIPT),
    file!("predictors.js", SCRIPT),
    file!("rank.js", SCRIPT),
    file!("upload.js", SCRIPT),
];

/// Nothing from elsewhere, and nothing inline but the report's own style sheet. The web page opens
/// a report from memory, where it inherits the page's policy, so one policy serves both.
pub fn content_security_policy() -> &'static str {
    static POLICY: LazyLock<String> = LazyLock::new(|| {
        format!(
            "default-src 'none'; script-src 'self'; style-src 'self' 'sha256-{}'; img-src 'self' \
             data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
            BASE64_STANDARD.encode(Sha256::digest(report::STYLE))
        )
    });
    &POLICY
}
