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
const STYLE: &str = "text/css; charset=utf-8";
const SCRIPT: &str = "text/javascript; charset=utf-8";

/// Each file's path, media type and content.
pub const FILES: &[(&str, &str, &str)] = &[
    ("/", "text/html; charset=utf-8", include_str!("../../assets/web/index.html")),
    file!("icon.svg", "image/svg+xml"),
    file!("styles/base.css", STYLE),
    file!("styles/controls.css", STYLE),
    file!("styles/page.css", STYLE),
    file!("styles/parts.css", STYLE),
    file!("styles/report-toolbar.css", STYLE),
    file!("app.js", SCRIPT),
    file!("history.js", SCRIPT),
    file!("sign-in.js", SCRIPT),
    file!("audiences/audience.js", SCRIPT),
    file!("audiences/audit.js", SCRIPT),
    file!("audiences/home.js", SCRIPT),
    file!("audiences/list.js", SCRIPT),
    file!("audiences/rankers.js", SCRIPT),
    file!("checks/check.js", SCRIPT),
    file!("checks/form.js", SCRIPT),
    file!("checks/list.js", SCRIPT),
    file!("checks/report.js", SCRIPT),
    file!("core/api.js", SCRIPT),
    file!("core/controls.js", SCRIPT),
    file!("core/dom.js", SCRIPT),
    file!("core/errors.js", SCRIPT),
    file!("core/format.js", SCRIPT),
    file!("core/loading.js", SCRIPT),
    file!("core/memory.js", SCRIPT),
    file!("core/poll.js", SCRIPT),
    file!("core/route.js", SCRIPT),
    file!("files/drop.js", SCRIPT),
    file!("files/reading.js", SCRIPT),
    file!("files/rows.js", SCRIPT),
    file!("files/upload.js", SCRIPT),
    file!("jobs/progress.js", SCRIPT),
    file!("jobs/replies.js", SCRIPT),
    file!("live/counts.js", SCRIPT),
    file!("live/list.js", SCRIPT),
    file!("live/start.js", SCRIPT),
    file!("live/test.js", SCRIPT),
    file!("predictors/budget.js", SCRIPT),
    file!("predictors/choices.js", SCRIPT),
    file!("predictors/encoders.js", SCRIPT),
    file!("predictors/model.js", SCRIPT),
    file!("predictors/personas.js", SCRIPT),
    file!("predictors/validity.js", SCRIPT),
    file!("rank/form.js", SCRIPT),
    file!("rank/lines.js", SCRIPT),
    file!("rank/rank.js", SCRIPT),
    file!("rank/result.js", SCRIPT),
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
