//! Critics that fail or stall, a full queue, and stopping.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::client::{JSON, Reply, Served, until};
use super::with_policy;
use crate::score::server::{Answer, Server};

/// `keywords` stops a turnip, an LLM is asked about the rest, and the caller's own score would pass them.
fn served_with(llm: &Server, flags: &str) -> (crate::support::Scratch, Served) {
    let scratch = with_policy(&[("keywords", None, 0.5), ("llm", Some(0.1), 0.9), ("own", Some(0.5), 0.9)]);
    let served =
        Served::start(&scratch, &format!("--llm-url {}/v1 --model tiny --retries 0 {flags}", llm.url));
    (scratch, served)
}

fn row(answer: &str) -> Value {
    json!({ "source": "It opens at nine.", "answer": answer, "own": 0.0 })
}

/// It approves of everything, once the gate is free.
fn gated() -> (Server, Arc<Mutex<()>>) {
    let gate = Arc::new(Mutex::new(()));
    let shared = gate.clone();
    let llm = Server::chat(move |_| {
        drop(shared.lock());
        Answer::saying("APPROVE")
    });
    (llm, gate)
}

#[test]
fn a_failing_critic_defers_though_a_later_one_would_pass_and_is_used_again_once_it_is_well() {
    let is_down = Arc::new(AtomicBool::new(false));
    let shared = is_down.clone();
    let llm = Server::chat(move |_| {
        if shared.load(SeqCst) { Answer::error(500, "down") } else { Answer::saying("APPROVE") }
    });
    let (_scratch, served) = served_with(&llm, "");
    assert_eq!(served.post(row("A turnip")).json(200)["decided_by"], "keywords");
    assert!(llm.seen().is_empty());
    assert_eq!(served.post(row("At nine.")).json(200)["decided_by"], "llm");
    is_down.store(true, SeqCst);
    for _ in 0..12 {
        let answer = served.post(row("At nine.")).json(200);
        assert!(answer["decision"] == "defer" && answer["unscored"]["llm"].is_string(), "{answer}");
    }
    let is_failing = || served.get("/health").body.contains("critic-failing");
    assert!(is_failing());
    is_down.store(false, SeqCst);
    assert_eq!(served.post(row("At nine.")).json(200)["decision"], "pass");
    assert!(!is_failing());
    assert_eq!(served.stop().stderr.matches("`llm` is failing").count(), 1);
}

#[test]
fn at_the_deadline_only_the_rows_that_still_wait_are_deferred() {
    let (llm, gate) = gated();
    let _held = gate.lock().unwrap();
    let (_scratch, served) = served_with(&llm, "--deadline 2");
    let answers = served.post(json!([row("At nine."), row("A turnip")])).json(200);
    assert_eq!([&answers[0]["decision"], &answers[1]["decision"]], ["defer", "stop"]);
    assert_eq!(answers[0]["unscored"]["llm"], "no score came before the deadline");
}

#[test]
fn a_full_queue_refuses_at_once_and_sigterm_finishes_what_was_accepted() {
    let (llm, gate) = gated();
    let held = gate.lock().unwrap();
    let (scratch, served) = served_with(&llm, "--queue 3 --concurrency 1 --deadline 100 --log log.jsonl");
    let begin = |answer: &str| served.begin("POST /v1/decide", JSON, &row(answer).to_string());
    let mut accepted = vec![begin("One."), begin("Two.")];
    until(|| served.metric("queued_rows") == 2.0);
    // The cheap critic isn't held up by the dear one.
    assert_eq!(served.post(row("A turnip")).json(200)["decision"], "stop");
    accepted.push(begin("Three."));
    until(|| served.metric("queued_rows") == 3.0);
    let refused = served.post(row("Four."));
    assert!(refused.json(503)["error"] == "the queue is full" && refused.head.contains("retry-after"));
    assert_eq!(served.post(json!({ "keywords": 1 })).json(200)["decision"], "stop");

    let mut idle = served.open("GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n");
    idle.peek(&mut [0]).unwrap();
    served.terminate();
    std::io::read_to_string(&mut idle).unwrap();
    drop(held);
    for stream in accepted {
        assert_eq!(Reply::read(stream).json(200)["decision"], "pass");
    }
    served.wait().exits(0);
    assert_eq!(scratch.read("log.jsonl").lines().count(), 5);
}
