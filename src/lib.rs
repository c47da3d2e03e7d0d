//! Ranks headlines before they are tested, and measures how far any predictor can be trusted.
//!
//! The stable interfaces are the HTTP API, the MCP tools and the command line. A module imports only
//! those that follow it in this list.

pub mod cli;

pub mod mcp;

pub mod api;

pub mod web;

pub mod service;

pub mod jobs;

pub mod store;

pub mod experiment;

pub mod predict;

pub mod providers;

pub mod ranker;

pub mod import;

pub mod validity;

pub mod corpus;

pub mod bounded;
pub mod config;
pub mod download;
pub mod invalid;
pub mod limits;

/// Runs CPU-heavy work off the async threads. A panic in it continues in the caller.
pub(crate) async fn blocking<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(tokio::task::JoinError::try_into_panic) {
        Ok(value) => value,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        // The runtime is shutting down, and is about to drop the caller too.
        Err(Err(_)) => std::future::pending().await,
    }
}
