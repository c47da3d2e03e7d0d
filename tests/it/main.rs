//! Drives the real binary over HTTP. Each test has its own data directory, and so its own Postgres.

#![allow(clippy::unwrap_used, clippy::panic)]

mod access;
mod analysis;
mod backups;
mod budgets;
mod cli;
mod cluster;
mod corpora;
mod crashes;
mod datasets;
mod downloads;
mod exports;
mod failures;
mod full_disk;
mod fuzz;
mod histories;
mod idempotency;
mod inflation;
mod jobs;
mod limits;
mod merging;
mod misreads;
mod odds;
mod openapi;
mod rankers;
mod rankings;
mod real_data;
mod real_odds;
mod released;
mod replies;
mod slow_clients;
mod statistics;
mod support;
mod tools;
mod vendors;
