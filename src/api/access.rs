//! Who may do what.

use std::net::IpAddr;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::header;
use axum::http::uri::Authority;
use axum::middleware::Next;
use axum::response::Response;
use tokio::sync::Semaphore;

use super::{ApiResult, Problem, ProblemCode};
use crate::limits;
use crate::service::Service;
use crate::service::keys::Access;

/// Who can reach the router.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exposure {
    /// Only this process, which could read the database anyway.
    InProcess,
    Loopback,
    Network,
}

/// Marks a request to the MCP server that may only read. Those are all POSTs, so the tools decide.
#[derive(Clone, Copy)]
pub struct ReadOnlyKey;

impl Problem {
    pub fn read_only_key() -> Self {
        Self::new(ProblemCode::Forbidden, "this key is read-only")
    }
}

pub struct Guard {
    service: Arc<Service>,
    exposure: Exposure,
    room: Semaphore,
}

impl Guard {
    pub fn new(service: Arc<Service>, exposure: Exposure) -> Self {
        Self { service, exposure, room: Semaphore::new(limits::REQUESTS_IN_FLIGHT) }
    }

    async fn check(&self, request: &mut axum::http::request::Parts) -> ApiResult<()> {
        let authorization =
            request.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        let bearer = authorization.and_then(|value| value.split_once(' '));
        let key = bearer
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
            .map(|(_, key)| key.trim());
        match self.service.access(key).await? {
            Access::Full => Ok(()),
            Access::ReadOnly if request.method.is_safe() => Ok(()),
            Access::ReadOnly if request.uri.path() == super::MCP_PATH => {
                request.extensions.insert(ReadOnlyKey);
                Ok(())
            }
            Access::ReadOnly => Err(Problem::read_only_key()),
            Access::NoKeys if self.exposure == Exposure::Loopback => check_local(request),
            Access::NoKeys | Access::Denied => {
                let detail = "send a valid API key as `Authorization: Bearer KEY`; `copycast keys create` makes one";
                Err(Problem::new(ProblemCode::Unauthorized, detail))
            }
        }
    }
}

/// Whether proxies add a header of this name, which is in lower case.
fn is_forwarding_header(name: &str) -> bool {
    name.contains("forwarded")
        || ["-real-ip", "-client-ip", "-connecting-ip"].iter().any(|end| name.ends_with(end))
        || matches!(name, "via" | "client-ip" | "x-envoy-external-address")
}

/// Without keys, this is all that keeps a web page elsewhere from driving the service: directly,
/// which shows in `Origin`, or by rebinding its own name to loopback, which shows in `Host`.
/// A proxy on this machine makes anyone's request look local, and shows in the headers that it adds.
fn check_local(request: &axum::http::request::Parts) -> ApiResult<()> {
    if let Some(name) = request.headers.keys().find(|name| is_forwarding_header(name.as_str())) {
        let detail = format!(
            "the header {name} shows that this request was forwarded by a proxy, and without API \
             keys the service would be open to all who reach that proxy; make a key with \
             `copycast keys create`"
        );
        return Err(Problem::new(ProblemCode::Forbidden, detail));
    }
    let header = |name| request.headers.get(name).map(|value| value.to_str().unwrap_or_default());
    let host =
        header(header::HOST).or(request.uri.authority().map(Authority::as_str)).unwrap_or_default();
    let is_local = host.parse::<Authority>().is_ok_and(|authority| {
        let name = authority.host().trim_matches(['[', ']']);
        name.eq_ignore_ascii_case("localhost")
            || name.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback())
    });
    let foreign = if !is_local {
        "Host"
    } else if header(header::ORIGIN)
        .is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
    {
        "Origin"
    } else {
        return Ok(());
    };
    let detail = format!(
        "without API keys, a foreign {foreign} is refused; use localhost, or make a key with \
         `copycast keys create`"
    );
    Err(Problem::new(ProblemCode::Forbidden, detail))
}

pub async fn admit(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> ApiResult<Response> {
    let overloaded = |_| {
        Problem::new(
            ProblemCode::RateLimited,
            format!("over the limit of {} requests in flight", limits::REQUESTS_IN_FLIGHT),
        )
    };
    let _room = guard.room.try_acquire().map_err(overloaded)?;
    let (mut parts, body) = request.into_parts();
    if guard.exposure != Exposure::InProcess {
        guard.check(&mut parts).await?;
    }
    Ok(next.run(Request::from_parts(parts, body)).await)
}

/// Pages hold no data and must load before signing in, so they need no key.
pub async fn admit_to_page(
    State(guard): State<Arc<Guard>>,
    request: Request,
    next: Next,
) -> ApiResult<Response> {
    let (parts, body) = request.into_parts();
    if let Err(foreign) = check_local(&parts)
        && guard.service.access(None).await? == Access::NoKeys
    {
        return Err(foreign);
    }
    Ok(next.run(Request::from_parts(parts, body)).await)
}
