//! The routes, and what each answers.

use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use serde::Serialize;
use serde_json::{Value, json};

use super::{Access, Limits, Server, log, metrics};
use crate::Error;

const JSON: &str = "application/json";
const HEALTH: &str = "/health";

/// Why a request gets no decision.
pub(super) struct Refusal {
    status: StatusCode,
    cause: String,
    remedy: String,
}

impl Refusal {
    pub fn new(status: StatusCode, cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { status, cause: cause.into(), remedy: remedy.into() }
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self::new(StatusCode::BAD_REQUEST, error.cause(), error.remedy())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut response = reply(&json!({ "error": self.cause, "remedy": self.remedy }));
        *response.status_mut() = self.status;
        response.headers_mut().extend(match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"))),
            StatusCode::SERVICE_UNAVAILABLE => Some((header::RETRY_AFTER, HeaderValue::from_static("1"))),
            _ => None,
        });
        response
    }
}

fn reply(value: &impl Serialize) -> Response {
    ([(header::CONTENT_TYPE, JSON)], serde_json::to_vec(value).unwrap_or_default()).into_response()
}

pub(super) fn routes(server: Arc<Server>) -> axum::Router {
    let unknown =
        || async { Refusal::new(StatusCode::NOT_FOUND, "there is no such page", "POST rows to /v1/decide.") };
    axum::Router::new()
        .route("/v1/decide", post(decide))
        .route(HEALTH, get(health))
        .route("/metrics", get(measures))
        .route("/openapi.json", get(description))
        .fallback(unknown)
        .layer(middleware::from_fn_with_state(server.clone(), admit))
        .with_state(server)
}

/// A load balancer's probe carries no token.
async fn admit(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let is_open = request.uri().path() == HEALTH && matches!(server.access, Access::Bearer(_));
    let mut response = match if is_open { Ok(()) } else { server.access.check(request.headers()) } {
        Ok(()) => next.run(request).await,
        Err(refusal) => refusal.into_response(),
    };
    server.metrics.count(metrics::RESPONSES, &[response.status().as_str()], 1);
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}

async fn decide(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    body: Body,
) -> Result<Response, Refusal> {
    let (rows, is_list) = match receive(&headers, body, server.limits).await? {
        Value::Array(rows) => (rows, true),
        row => (vec![row], false),
    };
    if rows.len() > server.limits.queue {
        let cause = format!("the list has {} rows, and the limit is {}", rows.len(), server.limits.queue);
        return Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, cause, "Split it, or raise `--queue`."));
    }
    let started = Instant::now();
    let Some(routed) = server.queue.decide(server.router.read(&rows)?).await else {
        let remedy = "Try again in a moment, and hold the item back until then.";
        return Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the queue is full", remedy));
    };
    server.metrics.decided(&routed, started.elapsed());
    let logged =
        server.log.as_ref().map(|file| file.append(&log::lines(rows, &routed, &server.policy_sha256)));
    if let Some(Err(fault)) = logged {
        server.metrics.count(metrics::UNLOGGED, &[], routed.len());
        fault.iter().for_each(server.warn);
    }
    server.router.news().iter().for_each(server.warn);
    Ok(if is_list { reply(&routed) } else { reply(&routed[0]) })
}

/// A page may post a form or plain text anywhere, but JSON only to a server that agrees, and this one never does.
async fn receive(headers: &HeaderMap, body: Body, limits: Limits) -> Result<Value, Refusal> {
    let kind = headers.get(header::CONTENT_TYPE).and_then(|kind| kind.to_str().ok()?.split(';').next());
    if !kind.is_some_and(|kind| kind.trim().eq_ignore_ascii_case(JSON)) {
        let remedy = format!("Send the header `Content-Type: {JSON}`.");
        return Err(Refusal::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "the body isn't marked as JSON",
            remedy,
        ));
    }
    let malformed =
        |cause: String| Refusal::new(StatusCode::BAD_REQUEST, cause, "Send one object, or a list.");
    let bytes = match tokio::time::timeout(limits.patience, Limited::new(body, limits.body).collect()).await {
        Ok(Ok(body)) => body.to_bytes(),
        Ok(Err(error)) if error.is::<LengthLimitError>() => {
            let cause = format!("the body is over {} bytes", limits.body);
            return Err(Refusal::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                cause,
                "Split it, or raise `--max-body`.",
            ));
        }
        Ok(Err(_)) => return Err(malformed("the body broke off".into())),
        Err(_) => {
            let remedy = "Send it at once, or raise `--client-timeout`.";
            return Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, "the body came too slowly", remedy));
        }
    };
    let text = std::str::from_utf8(&bytes).map_err(|_| malformed("the body isn't UTF-8".into()))?;
    serde_json::from_str(&falsum_data::json::standard(text.trim_start_matches('\u{feff}'))?)
        .map_err(|error| malformed(format!("the JSON is malformed: {error}")))
}

/// Always 200, since a restart mends none of these. Anyone may read it, so it has codes and no messages.
async fn health(State(server): State<Arc<Server>>) -> Response {
    let findings = server.router.findings().into_iter().chain(server.log.as_ref().and_then(log::Log::fault));
    let warnings: Vec<_> = findings.map(|finding| finding.code).collect();
    reply(&json!({ "status": if warnings.is_empty() { "ok" } else { "warning" }, "warnings": warnings }))
}

async fn measures(State(server): State<Arc<Server>>) -> Response {
    let text = server.metrics.print(&server.router, server.queue.len());
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response()
}

/// The OpenAPI document, with this policy's own fields.
async fn description(State(server): State<Arc<Server>>) -> Response {
    let mut document: Value = serde_json::from_str(include_str!("openapi.json")).unwrap_or_default();
    let fields = &mut document["components"]["schemas"]["Row"]["properties"];
    for name in server.router.text_fields() {
        fields[name] = json!({ "type": ["string", "array", "null"], "items": {}, "description": "A text" });
    }
    for stage in &server.router.policy().stages {
        let [low, high] = stage.reading.scale.unwrap_or([0.0, 1.0]);
        let about = format!("A ready score, from {low} to {high}");
        fields[&stage.critic] =
            json!({ "type": ["number", "string", "boolean", "null"], "description": about });
    }
    document["info"]["version"] = env!("CARGO_PKG_VERSION").into();
    document["info"]["x-policy-sha256"] = server.policy_sha256.as_str().into();
    document["info"]["x-critics"] = json!(server.router.critics());
    if matches!(server.access, Access::Bearer(_)) {
        document["security"] = json!([{ "token": [] }]);
    }
    reply(&document)
}
