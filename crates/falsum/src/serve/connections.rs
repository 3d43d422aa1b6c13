//! Accepting clients, cutting off slow ones, and stopping without dropping a request.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use signal_hook::consts::{SIGINT, SIGTERM};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::{Notify, watch};
use tokio::task::JoinSet;
use tokio::time::{interval, sleep};

use super::Limits;

/// Under the usual limit of 1,024 open files. Further clients wait in the system's backlog.
const MOST_CONNECTIONS: usize = 900;
const LARGEST_HEADERS: usize = 64 << 10;
const LOOK_EVERY: Duration = Duration::from_millis(50);

/// A flag that the first SIGTERM or Ctrl-C sets. A second one ends the process.
pub(super) fn watch_signals() -> io::Result<Arc<AtomicBool>> {
    let is_stopping = Arc::<AtomicBool>::default();
    for signal in [SIGTERM, SIGINT] {
        signal_hook::flag::register_conditional_shutdown(signal, 128 + signal, is_stopping.clone())?;
        signal_hook::flag::register(signal, is_stopping.clone())?;
    }
    Ok(is_stopping)
}

pub(super) fn serve(
    listener: std::net::TcpListener,
    routes: axum::Router,
    limits: Limits,
    is_stopping: &AtomicBool,
) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    tokio::runtime::Builder::new_multi_thread().enable_all().build()?.block_on(async {
        let (listener, mut open) = (TcpListener::from_std(listener)?, JoinSet::new());
        let ((stop, stopped), mut looks) = (watch::channel(()), interval(LOOK_EVERY));
        while !is_stopping.load(Ordering::Relaxed) {
            tokio::select! {
                accepted = listener.accept(), if open.len() < MOST_CONNECTIONS => match accepted {
                    Ok((stream, _)) => drop(open.spawn(converse(stream, routes.clone(), limits, stopped.clone()))),
                    // As when the process is out of files, until some connections end.
                    Err(_) => sleep(LOOK_EVERY).await,
                },
                Some(_) = open.join_next() => {}
                _ = looks.tick() => {}
            }
        }
        drop((listener, stop));
        open.join_all().await;
        Ok(())
    })
}

async fn converse(stream: TcpStream, routes: axum::Router, limits: Limits, mut stopped: watch::Receiver<()>) {
    let _ = stream.set_nodelay(true);
    let (routes, asked) = (TowerToHyperService::new(routes), Notify::new());
    let service = service_fn(|request: hyper::Request<hyper::body::Incoming>| {
        asked.notify_one();
        routes.call(request)
    });
    let mut builder = http1::Builder::new();
    builder.timer(TokioTimer::new()).header_read_timeout(limits.patience).max_buf_size(LARGEST_HEADERS);
    let mut connection = std::pin::pin!(builder.serve_connection(TokioIo::new(stream), service));
    // hyper doesn't limit a client that won't read. This is time for a body, the critics, a reply and a pause.
    let (longest_turn, mut is_closing) = (limits.deadline + 3 * limits.patience, false);
    loop {
        tokio::select! {
            biased;
            _ = connection.as_mut() => return,
            () = asked.notified() => {}
            _ = stopped.changed(), if !is_closing => {
                is_closing = true;
                connection.as_mut().graceful_shutdown();
            }
            () = sleep(longest_turn) => return,
        }
    }
}
