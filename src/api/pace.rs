//! The least rate at which a request's body must arrive.
//!
//! A body has an allowance of time. Waiting for it uses that up, and bytes earn it back, though never
//! beyond what it started with, so a burst cannot pay for a trickle. Time in which the service is not
//! reading, as while an upload waits for its turn, costs nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody};
use axum::extract::Request;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use futures_util::{TryStreamExt, stream};

use super::{Problem, ProblemCode};
use crate::limits::{BODY_BYTES_PER_SECOND, CLIENT_SILENCE};

pub async fn require(request: Request, next: Next) -> Response {
    if request.body().is_end_stream() {
        return next.run(request).await;
    }
    // Extractors wrap a body's error in their own ways, so the cause is passed beside it.
    let too_slow = Arc::new(AtomicBool::new(false));
    let response = next.run(request.map(|body| paced(body, Arc::clone(&too_slow)))).await;
    if !too_slow.load(Ordering::Relaxed) {
        return response;
    }
    let detail = format!(
        "the body fell {} s behind the least rate of {BODY_BYTES_PER_SECOND} bytes a second; send \
         it again",
        CLIENT_SILENCE.as_secs()
    );
    Problem::new(ProblemCode::TimedOut, detail).into_response()
}

fn paced(body: Body, too_slow: Arc<AtomicBool>) -> Body {
    let start = (body.into_data_stream(), CLIENT_SILENCE, too_slow);
    let chunks = stream::try_unfold(start, |(mut chunks, allowance, too_slow)| async move {
        let started = Instant::now();
        let chunk =
            tokio::time::timeout(allowance, chunks.try_next()).await.map_err(|elapsed| {
                too_slow.store(true, Ordering::Relaxed);
                axum::Error::new(elapsed)
            })??;
        Ok::<_, axum::Error>(chunk.map(|chunk| {
            let earned = Duration::from_secs(chunk.len() as u64) / BODY_BYTES_PER_SECOND;
            let allowance = allowance.saturating_sub(started.elapsed()) + earned;
            (chunk, (chunks, allowance.min(CLIENT_SILENCE), too_slow))
        }))
    });
    Body::from_stream(chunks)
}
