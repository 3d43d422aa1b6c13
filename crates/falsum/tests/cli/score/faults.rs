//! The LLM critics against a server that doesn't behave.

use std::path::Path;
use std::time::Duration;

use serde_json::json;

use super::server::{Answer, KEY, Server, ask};
use super::{SCORE_LLM, items, scores};
use crate::support::{Ran, Scratch};

#[track_caller]
fn assert_blocked(ran: &Ran, scratch: &Scratch, words: &str) {
    assert!(ran.exits(2).finding("blocked").unwrap().contains(words), "{}", ran.stderr);
    assert!(ran.stderr.starts_with("BLOCKED") && !scratch.path("out.jsonl").exists());
}

fn numbered(count: usize) -> Scratch {
    items((0..count).map(|item| format!("item {item}")))
}

fn all_text_under(path: &Path) -> String {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| all_text_under(&entry.unwrap().path())).collect(),
        Err(_) => String::from_utf8_lossy(&std::fs::read(path).unwrap()).into_owned(),
    }
}

#[test]
fn an_absent_server_is_blocked() {
    // The port stays ours while its connection is open, but nothing listens on it any more.
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let _connection = (std::net::TcpStream::connect(address).unwrap(), listener.accept().unwrap());
    drop(listener);
    let scratch = numbered(3);
    assert_blocked(&ask(&scratch, SCORE_LLM, &format!("http://{address}")), &scratch, "can't be reached");
}

#[test]
fn a_rate_limit_is_waited_out() {
    let server = Server::chat(|seen| match seen.number {
        0 => Answer::error(429, "slow down").with_header("Retry-After: 2"),
        1 => Answer::error(529, "Overloaded"),
        _ => Answer::saying("reject"),
    });
    let scratch = numbered(1);
    server.ask(&scratch, SCORE_LLM).exits(0);
    let seen = server.asked();
    assert!(
        seen[1].at - seen[0].at >= Duration::from_secs(2)
            && seen[2].at - seen[1].at >= Duration::from_millis(750)
    );
    assert_eq!(scores(&scratch, "llm"), [Some(0.95)]);
}

#[test]
fn a_fault_that_waiting_cannot_mend_ends_the_run_at_once() {
    type Fault = fn() -> Answer;
    let cases: [(Fault, &str); 8] = [
        (|| Answer::error(400, "Your credit balance is too low to access the API."), "Add credit"),
        (|| Answer::error(400, "You have reached your specified API usage limits."), "raise the limit"),
        (|| Answer::error(401, "Incorrect API key"), "OPENAI_API_KEY"),
        (|| Answer::new(404, json!({ "error": "model 'tiny' not found" })), "model 'tiny' not found"),
        (
            || Answer::new(429, json!({ "error": { "message": "No credit", "code": "insufficient_quota" } })),
            "Add credit",
        ),
        (|| Answer::error(429, "later").with_header("Retry-After: 86400"), "a wait of 86400 s"),
        (|| Answer::new(307, "").with_header("Location: /elsewhere"), "redirects"),
        (|| Answer::new(200, "<html>Welcome</html>"), "something other than a chat reply"),
    ];
    for (answer, words) in cases {
        let (server, scratch) = (Server::chat(move |_| answer()), numbered(5));
        assert_blocked(&server.ask(&scratch, &format!("{SCORE_LLM} --concurrency 1")), &scratch, words);
        assert_eq!(server.asked().len(), 1, "{words}");
    }
}

#[test]
fn one_items_fault_leaves_only_that_item_unscored_and_uncached() {
    let server = Server::chat(|seen| match seen.text("candidate") {
        "item 1" => Answer::error(400, "the input length exceeds the context length"),
        "item 2" => Answer::new(500, "oops"),
        _ => Answer::saying("approve"),
    });
    let scratch = numbered(3);
    for requests in [4, 7] {
        let ran = server.ask(&scratch, &format!("{SCORE_LLM} --retries 1"));
        assert!(ran.exits(0).finding("unscored").unwrap().contains("exceeds the context length"));
        assert_eq!((scores(&scratch, "llm"), server.asked().len()), (vec![Some(0.05), None, None], requests));
    }
}

#[test]
fn a_server_that_hangs_is_timed_out() {
    let server = Server::chat(|_| {
        std::thread::sleep(Duration::from_secs(60));
        Answer::saying("approve")
    });
    let scratch = numbered(2);
    assert_blocked(
        &server.ask(&scratch, &format!("{SCORE_LLM} --timeout 0.3 --retries 0")),
        &scratch,
        "--timeout 0.3",
    );
}

#[test]
fn a_run_that_an_outage_ends_resumes_where_it_stopped() {
    let server = Server::chat(|seen| match seen.number {
        5..13 => Answer::error(503, "down"),
        _ => Answer::saying("approve"),
    });
    let (scratch, line) = (numbered(30), format!("{SCORE_LLM} --concurrency 1 --retries 0"));
    assert_blocked(&server.ask(&scratch, &line), &scratch, "The replies so far are kept");
    assert_eq!(server.asked().len(), 13);
    assert_eq!(server.ask(&scratch, &line).exits(0).json()["timings"]["llm"]["computed"], 25);
    assert_eq!(scores(&scratch, "llm"), [Some(0.05); 30]);
}

#[test]
fn parameters_that_a_model_refuses_are_dropped_once() {
    let server = Server::chat(|seen| {
        match ["temperature", "logprobs"].iter().find(|name| seen.body.get(name).is_some()) {
            Some(name) => Answer::error(
                400,
                &format!("Unsupported parameter: '{name}' is not supported with this model."),
            ),
            None => Answer::saying("reject"),
        }
    });
    let scratch = numbered(4);
    let ran = server.ask(&scratch, &format!("{SCORE_LLM} --concurrency 1"));
    assert!(
        ran.exits(0).finding("temperature-refused").is_some() && ran.finding("mapped-verdicts").is_some()
    );
    assert_eq!(server.asked().len(), 2 + 4);
}

#[test]
fn the_key_shows_nowhere_even_when_the_server_repeats_it() {
    for status in [200, 400, 401, 403] {
        let server = Server::chat(move |seen| {
            let text = format!("You sent {}", seen.header("authorization").unwrap());
            if status == 200 { Answer::saying(&text) } else { Answer::error(status, &text) }
        });
        let scratch = numbered(1);
        let line = format!("{SCORE_LLM} --replies replies.jsonl --html page.html");
        let ran = ask(&scratch, &line, &format!("{}/v1?key={KEY}", server.url));
        let everything = [ran.stdout, ran.stderr, all_text_under(&scratch.path(""))].concat();
        assert!(!everything.contains(KEY) && everything.contains("key"), "{everything}");
        assert_eq!(server.asked().len(), 1);
    }
}

#[test]
fn a_damaged_cache_is_asked_for_again() {
    let (server, scratch) = (Server::chat(|_| Answer::saying("reject")), numbered(1));
    server.ask(&scratch, SCORE_LLM).exits(0);
    let cache = rusqlite::Connection::open(scratch.path(".cache/results-1.sqlite")).unwrap();
    cache.execute("UPDATE results SET value = CAST(replace(value, 'reject', 'accept') AS BLOB)", []).unwrap();
    server.ask(&scratch, SCORE_LLM).exits(0);
    assert_eq!((scores(&scratch, "llm"), server.asked().len()), (vec![Some(0.95)], 2));
}

#[test]
fn replies_that_cannot_be_cached_are_still_used() {
    let (server, scratch) = (Server::chat(|_| Answer::saying("reject")), numbered(1));
    let ran = server.ask(scratch.write(".cache", "a file where the folder should be"), SCORE_LLM);
    assert!(ran.exits(0).finding("cache-unusable").is_some());
    assert_eq!(scores(&scratch, "llm"), [Some(0.95)]);
}

#[test]
fn senseless_limits_are_refused() {
    let (server, scratch) = (Server::chat(|_| Answer::saying("reject")), numbered(1));
    for flag in
        ["--concurrency 0", "--concurrency 100000", "--timeout NaN", "--timeout inf", "--temperature 3"]
    {
        server.ask(&scratch, &format!("{SCORE_LLM} {flag}")).is_refused(&[flag.split(' ').next().unwrap()]);
    }
    let ran = server.ask(&scratch, &format!("{SCORE_LLM} --llm-key-env {KEY}"));
    assert!(!ran.exits(2).stderr.contains(KEY) && server.asked().is_empty());
}

#[test]
fn a_fault_under_a_200_is_retried_and_never_cached() {
    for reason in ["error", "abort"] {
        let server = Server::chat(move |seen| match seen.number {
            0..2 => Answer::new(
                200,
                json!({ "choices": [{ "message": { "content": "approve" }, "finish_reason": reason }] }),
            ),
            _ => Answer::saying("reject"),
        });
        let scratch = numbered(1);
        assert_blocked(
            &server.ask(&scratch, &format!("{SCORE_LLM} --retries 0")),
            &scratch,
            "reported an error",
        );
        server.ask(&scratch, SCORE_LLM).exits(0);
        assert_eq!((scores(&scratch, "llm"), server.asked().len()), (vec![Some(0.95)], 3));
    }
}

#[test]
fn a_parameter_that_an_error_names_is_lessened_and_then_dropped() {
    let server =
        Server::chat(|seen| match (seen.body["top_logprobs"].as_u64(), seen.body.get("temperature")) {
            (Some(6..), _) => Answer::error(400, "Invalid value for 'top_logprobs': must be at most 5."),
            (_, Some(_)) => Answer::error(422, "invalid temperature: only 1 is allowed for this model"),
            _ => Answer::saying("reject"),
        });
    server.ask(&numbered(2), &format!("{SCORE_LLM} --concurrency 1")).exits(0);
    let asked: Vec<_> = server.asked().iter().map(|seen| seen.body["top_logprobs"].clone()).collect();
    assert_eq!(asked, [20, 5, 5, 5]);

    let server = Server::chat(|seen| match seen.body.get("logprobs") {
        Some(_) => {
            Answer::new(400, json!([{ "error": { "message": "Logprobs is not enabled for this model" } }]))
        }
        None => Answer::saying("reject"),
    });
    server.ask(&numbered(1), SCORE_LLM).exits(0);
}

#[test]
fn a_flagged_text_leaves_only_its_own_row_unscored() {
    let server = Server::chat(|seen| match seen.text("candidate") {
        "item 0" => Answer::error(403, "This model requires moderation, and your input was flagged"),
        _ => Answer::saying("approve"),
    });
    let scratch = numbered(2);
    server.ask(&scratch, SCORE_LLM).exits(0);
    assert_eq!(scores(&scratch, "llm"), [None, Some(0.05)]);
}

#[test]
fn a_key_in_the_address_is_struck_however_it_is_echoed() {
    let server = Server::chat(|seen| {
        Answer::new(404, format!(r"No {} for open\/sesame99 or open%2fsesame99", seen.path))
    });
    let ran = ask(&numbered(1), SCORE_LLM, &format!("{}/v1?code=open/sesame99&key=tiny1", server.url));
    let said = ran.exits(2).stdout.clone() + &ran.stderr;
    assert!(said.contains("[key]") && !said.contains("sesame") && !said.contains("tiny1"), "{said}");
}
