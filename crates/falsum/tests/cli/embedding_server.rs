//! `falsum retrieve --embed-url`, against a scripted server.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::score::server::{Answer, KEY, Seen, Server};
use crate::support::{Ran, Scratch};

const DOCUMENTS: usize = 70;

/// Document n lies at n degrees, and so does a query that ends in that number.
fn collection() -> Scratch {
    let scratch = Scratch::new();
    let rows: String = (0..DOCUMENTS).map(|number| format!("d{number},at {number}\n")).collect();
    scratch
        .write("corpus.csv", format!("id,text\n{rows}blank,\n"))
        .write("queries.txt", "near 12.2\nnear 65.9\n");
    scratch
}

fn texts(seen: &Seen) -> Vec<&str> {
    seen.body["input"].as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect()
}

/// The vectors come last first, as the protocol allows.
fn embedded(seen: &Seen, turn: f64) -> Value {
    let entry = |(index, text): (usize, &str)| {
        let angle = (text.rsplit(' ').next().unwrap().parse::<f64>().unwrap_or(0.0) + turn).to_radians();
        json!({ "object": "embedding", "index": index, "embedding": [angle.cos(), angle.sin()] })
    };
    json!({ "object": "list", "data": texts(seen).into_iter().enumerate().rev().map(entry).collect::<Vec<_>>() })
}

fn retrieve(scratch: &Scratch, url: &str, more: &[&str]) -> Ran {
    let line = "retrieve --corpus corpus.csv --queries queries.txt --model tiny -k 2 -o run.csv --embed-url";
    Ran::of(scratch.command().env("OPENAI_API_KEY", KEY).args(line.split(' ')).arg(url).args(more))
}

fn hits(scratch: &Scratch) -> Vec<String> {
    scratch.read("run.csv").lines().skip(1).map(|row| row.split(',').nth(1).unwrap().to_owned()).collect()
}

#[test]
fn it_speaks_openai_s_protocol_and_pays_for_a_text_once() {
    let is_replaced = Arc::new(AtomicBool::new(false));
    let is_other = is_replaced.clone();
    let server = Server::start(move |seen| {
        Answer::new(200, embedded(seen, if is_other.load(SeqCst) { 30.0 } else { 0.0 }))
    });
    let scratch = collection();
    let prompts = ["--json", "--query-prompt", "query: ", "--document-prompt", "passage: "];
    let ran = retrieve(&scratch, &server.url, &prompts);
    assert_eq!(
        ran.exits(0).json()["server"],
        json!({ "name": "tiny", "url": format!("{}/v1/embeddings", server.url), "dimensions": 2 })
    );
    assert_eq!(hits(&scratch), ["d12", "d13", "d66", "d65"]);
    let seen = server.seen();
    for request in &seen {
        assert_eq!((request.path.as_str(), &request.body["model"]), ("/v1/embeddings", &json!("tiny")));
        assert_eq!(request.header("authorization"), Some(format!("Bearer {KEY}").as_str()));
        assert!(texts(request).len() <= 32);
    }
    let sent: Vec<_> = seen.iter().skip(1).flat_map(texts).collect();
    assert!(
        sent.len() == DOCUMENTS + 2 && sent.contains(&"query: near 12.2") && sent.contains(&"passage: at 7")
    );

    retrieve(&scratch, &format!("{}/v1/embeddings", server.url), &prompts).exits(0);
    assert_eq!(server.seen().len(), seen.len() + 1, "only the probe is sent again");

    // Another model under the same name shares no vector with the first.
    is_replaced.store(true, SeqCst);
    scratch.write("queries.txt", "near 40.1\n");
    retrieve(&scratch, &server.url, &prompts).exits(0);
    assert_eq!(hits(&scratch), ["d40", "d41"]);
}

#[test]
fn a_passing_fault_is_retried_and_a_large_batch_is_halved() {
    let server = Server::start(|seen| match (seen.number, texts(seen).len()) {
        (1, _) => Answer::error(429, "slow down").with_header("Retry-After: 0"),
        (_, 9..) => Answer::error(413, "batch size is over 8"),
        _ => Answer::new(200, embedded(seen, 0.0)),
    });
    let scratch = collection();
    retrieve(&scratch, &server.url, &["--with", "dense"]).exits(0);
    assert_eq!(hits(&scratch), ["d12", "d13", "d66", "d65"]);
}

#[test]
fn a_reply_that_doesn_t_match_its_texts_is_blocked() {
    let faults: [fn(&mut Value); 5] = [
        |data| _ = data.as_array_mut().unwrap().pop(),
        |data| data[0]["index"] = data[1]["index"].clone(),
        |data| data[0]["embedding"] = json!([1.0, 0.0, 0.0]),
        |data| data[0]["embedding"] = json!([1.0, null]),
        |data| data[0]["embedding"] = json!([1e60, 0.0]),
    ];
    let scratch = collection();
    for spoil in faults {
        let server = Server::start(move |seen| {
            let mut reply = embedded(seen, 0.0);
            if seen.number > 0 {
                spoil(&mut reply["data"]);
            }
            Answer::new(200, reply)
        });
        retrieve(&scratch, &server.url, &[]).is_refused(&[
            "BLOCKED",
            "a vector for each text",
            "--embed-url",
        ]);
    }
    let server = Server::start(|seen| match texts(seen).contains(&"at 33") {
        true => Answer::error(400, &format!("too many tokens for {KEY}")),
        false => Answer::new(200, embedded(seen, 0.0)),
    });
    let ran = retrieve(&scratch, &server.url, &[]);
    ran.is_refused(&["refused the text `at 33`", "too many tokens"]);
    assert!(!ran.stderr.contains(KEY) && !scratch.path("run.csv").exists());
    retrieve(&scratch, &server.url, &["--embed-key-env", "FALSUM_NO_SUCH_KEY"])
        .is_refused(&["--embed-key-env"]);
}
