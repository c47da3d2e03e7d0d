//! Times each feature through HTTP and the command line, on a usual input and on one ten times
//! larger, all made up. `cargo bench -- calls` runs one part. It reads `/proc`, so it needs Linux.

#![allow(clippy::unwrap_used, clippy::panic)]

mod calls;
mod data;
mod experiments;
mod measure;
mod rankings;
mod reading;
#[allow(dead_code, unused_imports)]
#[path = "../../tests/it/support/mod.rs"]
mod support;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let chosen: Vec<_> =
        std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
    let wanted = |part: &str| chosen.is_empty() || chosen.iter().any(|name| name == part);
    if wanted("rankings") {
        rankings::run().await;
    }
    if wanted("reading") {
        reading::run().await;
    }
    if wanted("import") {
        data::import().await;
    }
    if wanted("calls") {
        calls::run().await;
    }
    if wanted("experiments") {
        experiments::run().await;
    }
    if wanted("training") {
        data::training().await;
    }
}
