//! `mcp`.

use std::sync::Arc;

use super::Common;
use super::open::stop_signal;
use crate::mcp;

pub async fn run(common: &Common) -> anyhow::Result<()> {
    let opened = common.open().await?;
    // An assistant starts this long before its first ranking, and gives up on a slow one.
    super::serve::load_encoder(&opened.service);
    tokio::select! {
        served = mcp::serve_stdio(Arc::clone(&opened.service)) => served,
        () = stop_signal()? => Ok(()),
    }
}
