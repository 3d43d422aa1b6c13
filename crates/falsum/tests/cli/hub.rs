//! Fetching models, from a hub on loopback.

use std::net::TcpListener;
use std::path::PathBuf;
use std::sync::Arc;

use tiny_http::{Header, Method, Response, Server};

use crate::embed::{EMBED, computed, matrix, scratch};
use crate::support::{Ran, Scratch};

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const POOLING: &str = "1_Pooling/config.json";

/// Runs with an empty hub cache of its own, against a hub on loopback.
fn with_hub(scratch: &Scratch, port: u16, line: &str, variables: &[(&str, &str)]) -> Ran {
    let mut command = scratch.command();
    for inherited in ["HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_HUB_OFFLINE", "HF_TOKEN", "HF_TOKEN_PATH"]
    {
        command.env_remove(inherited);
    }
    command.env("HF_HOME", scratch.path("hub-home")).env("HF_ENDPOINT", format!("http://127.0.0.1:{port}"));
    Ran::of(
        command.env("NO_PROXY", "127.0.0.1").envs(variables.iter().copied()).args(line.split_whitespace()),
    )
}

fn listener() -> (TcpListener, u16) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

/// Serves a folder as the model `owner/tiny`, with the headers that the hub's clients read.
fn serve(folder: PathBuf) -> (Arc<Server>, u16) {
    serve_with(folder, |_, _| 200)
}

/// `tamper` may change the content of each download, and gives its status.
fn serve_with(
    folder: PathBuf,
    tamper: impl Fn(&str, &mut Vec<u8>) -> u16 + Send + 'static,
) -> (Arc<Server>, u16) {
    let (listener, port) = listener();
    let server = Arc::new(Server::from_listener(listener, None).unwrap());
    let serving = server.clone();
    std::thread::spawn(move || {
        for request in serving.incoming_requests() {
            let file =
                request.url().strip_prefix("/owner/tiny/resolve/").and_then(|rest| rest.split_once('/'));
            let response = match file.and_then(|(_, file)| std::fs::read(folder.join(file)).ok()) {
                Some(mut bytes) => {
                    let tag = Header::from_bytes("X-Linked-ETag", falsum_data::hash::sha256(&bytes)).unwrap();
                    let commit = Header::from_bytes("X-Repo-Commit", COMMIT).unwrap();
                    let is_download = *request.method() == Method::Get;
                    let status = if is_download { tamper(request.url(), &mut bytes) } else { 200 };
                    Response::from_data(bytes)
                        .with_status_code(status)
                        .with_chunked_threshold(usize::MAX)
                        .with_header(tag)
                        .with_header(commit)
                }
                None => Response::from_data([]).with_status_code(404),
            };
            let _ = request.respond(response);
        }
    });
    (server, port)
}

#[test]
fn a_model_is_fetched_once_and_then_needs_no_hub() {
    let scratch = scratch();
    let (server, port) = serve(scratch.path("tiny"));
    let line = format!("{EMBED} --model owner/tiny");
    let offline = [("HF_HUB_OFFLINE", "1")];
    assert!(with_hub(&scratch, port, &line, &offline).exits(2).stderr.contains("HF_HUB_OFFLINE is set"));
    assert!(
        with_hub(&scratch, port, &format!("{EMBED} --model owner/other"), &[])
            .exits(2)
            .stderr
            .contains("doesn't serve")
    );
    assert_eq!(with_hub(&scratch, port, &line, &[]).exits(0).json()["model"]["revision"], COMMIT);
    assert!(scratch.path("hub-home/hub/models--owner--tiny/refs/main").exists());
    server.unblock();
    assert_eq!(computed(&with_hub(&scratch, port, &line, &offline)), 0);
}

#[test]
fn a_hub_that_is_closed_or_silent_blocks_the_work() {
    let scratch = scratch();
    let (silent, port) = listener();
    let ran = with_hub(&scratch, port, EMBED, &[("HF_HUB_DOWNLOAD_TIMEOUT", "1")]);
    assert!(ran.exits(2).finding("blocked").unwrap().contains("no answer in 1s"));
    drop(silent);
    let ran = with_hub(&scratch, port, EMBED, &[]);
    assert!(ran.exits(2).stderr.contains("BLOCKED") && ran.stderr.contains("can't be fetched"), "{ran:?}");
    assert!(!scratch.path("out.npy").exists());
}

#[test]
fn a_bad_download_is_blocked_and_leaves_nothing_behind() {
    let scratch = scratch();
    scratch.write(&format!("tiny/{POOLING}"), r#"{"pooling_mode_cls_token": true}"#);
    let line = format!("{EMBED} --model owner/tiny --no-cache");
    type Fault = fn(&mut Vec<u8>) -> u16;
    let faults: [Fault; 4] = [
        |_| 503,
        |_| 403,
        |bytes| {
            bytes.pop();
            200
        },
        |bytes| {
            bytes.fill(b' ');
            200
        },
    ];
    for fault in faults {
        let tamper =
            move |url: &str, bytes: &mut Vec<u8>| if url.ends_with(POOLING) { fault(bytes) } else { 200 };
        let (_server, port) = serve_with(scratch.path("tiny"), tamper);
        assert!(with_hub(&scratch, port, &line, &[]).exits(2).finding("blocked").is_some());
    }
    let (_server, port) = serve(scratch.path("tiny"));
    with_hub(&scratch, port, &line, &[]).exits(0);
    let fetched = matrix(&scratch);
    scratch.run(&format!("{EMBED} --model tiny --no-cache")).exits(0);
    assert_eq!(fetched, matrix(&scratch));
}

#[test]
fn a_damaged_file_in_the_cache_is_refused_and_deleting_it_mends_it() {
    let (scratch, line) = (scratch(), format!("{EMBED} --model owner/tiny"));
    let (_server, port) = serve(scratch.path("tiny"));
    let home = scratch.path("me");
    let run = || with_hub(&scratch, port, &line, &[("HOME", home.to_str().unwrap()), ("HF_HOME", "~/hf")]);
    run().exits(0);
    let cached = format!("me/hf/hub/models--owner--tiny/snapshots/{COMMIT}/{POOLING}");
    assert!(scratch.path(&cached).exists());
    scratch.write(&cached, r#"{"error": "Service Unavailable"}"#);
    assert!(run().exits(2).stderr.contains("names no mode"));
    std::fs::remove_file(scratch.path(&cached)).unwrap();
    run().exits(0);
}
