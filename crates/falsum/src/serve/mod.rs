//! `falsum route serve`: a [`Router`] over HTTP.
//!
//! `connections` accepts clients and limits their time, `access` says who may ask, and `api` answers.
//! `queue` gathers the rows of all requests into batches, before each critic that has to be run.

mod access;
mod api;
mod connections;
mod log;
mod metrics;
mod queue;

use std::net::{SocketAddr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::route::{PolicyInput, Router, RouterOptions};
use crate::{Error, Finding, Result};
use access::Access;
use log::Log;
use metrics::Metrics;
use queue::Queue;

/// What to serve, where, and within what limits.
pub struct Request {
    pub policy: PolicyInput,
    pub router: RouterOptions,
    pub address: SocketAddr,
    pub token_file: Option<PathBuf>,
    pub log: Option<PathBuf>,
    pub limits: Limits,
}

#[derive(Clone, Copy)]
pub struct Limits {
    /// The bytes of one request's body.
    pub body: usize,
    /// The rows that may wait for critics, which is also the longest list.
    pub queue: usize,
    /// The rows that a model gets at once.
    pub batch: usize,
    /// How long a request waits for critics.
    pub deadline: Duration,
    /// How long a client may take over its headers, its body or our reply.
    pub patience: Duration,
}

/// What every request shares.
struct Server {
    router: Arc<Router>,
    policy_sha256: String,
    access: Access,
    queue: Queue,
    log: Option<Log>,
    metrics: Arc<Metrics>,
    limits: Limits,
    warn: fn(&Finding),
}

/// Serves until SIGTERM or Ctrl-C, and then finishes what it has accepted. `announce` is told the address
/// once the models are loaded.
pub fn run(
    request: Request,
    announce: impl FnOnce(SocketAddr) -> Result<()>,
    warn: fn(&Finding),
) -> Result<()> {
    let Request { policy, router, address, token_file, log, limits } = request;
    let _guard = crate::guard_outputs();
    let access = Access::new(address.ip(), token_file.as_deref())?;
    log.as_deref().map(Log::check).transpose()?;
    let router = Arc::new(Router::load_with(policy, &router)?);
    router.findings().iter().for_each(warn);
    let listener = TcpListener::bind(address).map_err(|error| {
        Error::usage(format!("it can't listen on {address}: {error}"), "Give another `--port` or `--host`.")
    })?;
    let (log, metrics) = (log.as_deref().map(Log::open).transpose()?, Arc::default());
    let queue = Queue::start(&router, limits, &metrics)?;
    let policy_sha256 = router.policy().sha256();
    let server = Arc::new(Server { router, policy_sha256, access, queue, log, metrics, limits, warn });

    let is_stopping = connections::watch_signals().map_err(Error::unexpected)?;
    announce(listener.local_addr().map_err(Error::unexpected)?)?;
    connections::serve(listener, api::routes(server), limits, &is_stopping).map_err(Error::unexpected)
}
