//! Receiving files. They go to disk as they arrive, so their size never bears on memory.

use std::sync::Arc;

use axum::extract::{FromRequest, Multipart, Request};
use axum::http::header;
use bytes::Bytes;
use futures_util::{Stream, TryStreamExt};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncWriteExt, BufWriter};
use tokio::sync::OwnedSemaphorePermit;

use super::Problem;
use super::extract::{broken_body, declared_length, idempotency, parse_query};
use crate::import::{Choices, UploadOption};
use crate::invalid::Invalid;
use crate::service::uploads::{Part, Upload, UploadOptions};
use crate::service::{Error, Service};

const MOST_PARTS: usize = 64;
const OPTION_BYTES: usize = 4 << 10;

/// The body as one file, or a multipart form whose other fields are options.
pub struct Received {
    pub upload: Upload,
    /// Held for as long as the files take up disk.
    pub turn: OwnedSemaphorePermit,
}

/// Splits a query in two, since only the choices may be repeated.
fn parse_options(query: &str) -> Result<(UploadOptions, Choices), Invalid> {
    let mut choices = Choices::default();
    let mut others = form_urlencoded::Serializer::new(String::new());
    for (name, value) in form_urlencoded::parse(query.as_bytes()) {
        match UploadOption::named(&name) {
            Some(option) => choices.set(option, &value)?,
            None => _ = others.append_pair(&name, &value),
        }
    }
    Ok((parse_query(&others.finish())?, choices))
}

impl FromRequest<Arc<Service>> for Received {
    type Rejection = Problem;

    async fn from_request(request: Request, service: &Arc<Service>) -> Result<Self, Problem> {
        let (headers, mut query) =
            (request.headers().clone(), request.uri().query().unwrap_or_default().to_owned());
        let limit = parse_options(&query)?.0.byte_limit();
        // A key that added a file to one dataset must not answer for another.
        let target =
            request.uri().path().strip_prefix("/v1/datasets").unwrap_or_default().to_owned();
        if declared_length(&headers) > limit {
            return Err(Problem::too_large("the upload", limit));
        }
        let turn = service.upload_turn().await?;
        // The hash covers the files and not their framing, which differs between two sends.
        let mut spool = Spool { limit, received: 0, hash: Sha256::new(), parts: Vec::new() };
        let media_type =
            headers.get(header::CONTENT_TYPE).map(|value| value.as_bytes().to_ascii_lowercase());
        if !media_type.is_some_and(|media_type| media_type.starts_with(b"multipart/")) {
            spool
                .receive(service.new_part("file", None)?, request.into_body().into_data_stream())
                .await?;
        } else {
            // The parser buffers whatever precedes a field, so the whole body needs a bound too.
            let bounded = request.map(|body| {
                axum::body::Body::new(http_body_util::Limited::new(
                    body,
                    limit as usize + (1 << 20),
                ))
            });
            let mut form = Multipart::from_request(bounded, service).await.map_err(broken_body)?;
            for count in 1.. {
                let Some(mut field) = form.next_field().await.map_err(broken_body)? else { break };
                let name = field.name().unwrap_or_default().to_owned();
                if count > MOST_PARTS {
                    return Err(
                        Invalid::new("body", format!("has more than {MOST_PARTS} parts")).into()
                    );
                } else if field.file_name().is_some() || name == "file" {
                    spool.receive(service.new_part(&name, field.file_name())?, field).await?;
                    continue;
                }
                let mut value = Vec::new();
                while let Some(chunk) = field.chunk().await.map_err(broken_body)? {
                    value.extend_from_slice(&chunk);
                    if value.len() > OPTION_BYTES {
                        return Err(Invalid::new(
                            name,
                            "is too long for an option; send it as a file",
                        )
                        .into());
                    }
                }
                form_urlencoded::Serializer::new(&mut query)
                    .append_pair(&name, &String::from_utf8_lossy(&value));
            }
        }
        let idempotency =
            idempotency(&headers, || spool.hash.chain_update(&query).chain_update(target))?;
        let (options, choices) = parse_options(&query)?;
        Ok(Self { upload: Upload { options, choices, parts: spool.parts, idempotency }, turn })
    }
}

struct Spool {
    limit: u64,
    received: u64,
    hash: Sha256,
    parts: Vec<Part>,
}

impl Spool {
    async fn receive<E: std::fmt::Display>(
        &mut self,
        part: Part,
        chunks: impl Stream<Item = Result<Bytes, E>>,
    ) -> Result<(), Problem> {
        let file = tokio::fs::File::from_std(part.file.try_clone().map_err(Error::from)?);
        let mut file = BufWriter::with_capacity(1 << 20, file);
        let mut chunks = std::pin::pin!(chunks.map_err(broken_body));
        while let Some(chunk) = chunks.try_next().await? {
            self.received += chunk.len() as u64;
            if self.received > self.limit {
                return Err(Problem::too_large("the upload", self.limit));
            }
            self.hash.update(&chunk);
            file.write_all(&chunk).await.map_err(Error::from)?;
        }
        file.flush().await.map_err(Error::from)?;
        self.parts.push(part);
        Ok(())
    }
}
