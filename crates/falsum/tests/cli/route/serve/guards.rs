//! What the server refuses.

use serde_json::json;

use super::client::{JSON, Reply, Served};
use super::with_sample_policy;
use crate::support::Scratch;

const ROW: &str = r#"{"keywords": 1}"#;
const TOKEN: &str = "0123456789abcdef-made-up";

#[test]
fn a_bad_request_is_told_what_is_wrong_and_decides_nothing() {
    let scratch = with_sample_policy();
    let served = Served::start(&scratch, "--max-body 400 --queue 2 --log log.jsonl");
    for (body, status, cause) in [
        (r#"{"keywords": "#.to_owned(), 400, "malformed"),
        (String::new(), 400, "malformed"),
        ("[".repeat(300), 400, "deep"),
        ("7".into(), 400, "isn't an object"),
        (r#"{"anser": "Hello"}"#.into(), 400, "no score `keywords`, and no text `answer`"),
        (format!(r#"[{ROW}, {{"keywords": 7}}]"#), 400, "in row 2, `keywords` is `7`"),
        (format!("[{ROW}, {ROW}, {ROW}]"), 413, "3 rows"),
        (json!({ "answer": "a".repeat(400) }).to_string(), 413, "400 bytes"),
    ] {
        let refusal = served.post(body).json(status);
        assert!(
            refusal["error"].as_str().unwrap().contains(cause) && refusal["remedy"].is_string(),
            "{refusal}"
        );
    }
    assert_eq!([served.get("/v1/decide").status, served.get("/v2").status], [405, 404]);
    assert_eq!(scratch.read("log.jsonl"), "");
}

#[test]
fn a_web_page_cant_use_a_server_without_a_token() {
    let scratch = with_sample_policy();
    let served = Served::start(&scratch, "");
    for (headers, status) in [
        (JSON.replace("localhost", "[::1]:80"), 200),
        (JSON.replace("localhost", "127.0.0.1:80").replace("json", "JSON; charset=utf-8"), 200),
        (JSON.replace("localhost", "localhost.example"), 403),
        (format!("{JSON}Origin: null\r\n"), 403),
        (JSON.replace("application/json", "text/plain"), 415),
        ("Host: localhost\r\n".into(), 415),
    ] {
        let reply = served.send("POST /v1/decide", &headers, ROW);
        assert!(reply.status == status && !reply.head.contains("access-control"), "{headers}: {reply:?}");
    }
}

#[test]
fn a_token_is_needed_off_loopback_guards_all_but_health_and_is_never_shown() {
    // There is no policy here, so nothing could listen even if the guard failed.
    let refusal = |flags, variables| Served::try_start(&Scratch::new(), flags, variables).err().unwrap();
    refusal("--host 0.0.0.0", &[]).is_refused(&["FALSUM_TOKEN"]);
    refusal("", &[("FALSUM_TOKEN", "")]).is_refused(&["16 or more"]);

    let scratch = with_sample_policy();
    scratch.write("token.txt", format!("{TOKEN}\n"));
    for (flags, variables) in [("--token-file token.txt", &[][..]), ("", &[("FALSUM_TOKEN", TOKEN)])] {
        let served = Served::try_start(&scratch, &format!("{flags} --log log.jsonl"), variables).unwrap();
        let with =
            |token: &str| format!("{}Authorization: Bearer {token}\r\n", JSON.replace("localhost", "router"));
        assert_eq!(served.send("POST /v1/decide", &with(TOKEN), ROW).json(200)["decision"], "stop");
        assert_eq!(served.send("POST /v1/decide", &with(&TOKEN[1..]), ROW).status, 401);
        assert_eq!(served.post(ROW).status, 401);
        assert_eq!(
            ["/health", "/metrics", "/openapi.json"].map(|path| served.get(path).status),
            [200, 401, 401]
        );
        assert!(!(served.stop().stderr + &scratch.read("log.jsonl")).contains(&TOKEN[1..]));
    }
}

#[test]
fn a_slow_client_is_cut_off_and_holds_up_no_other() {
    let scratch = with_sample_policy();
    let served = Served::start(&scratch, "--client-timeout 2");
    let silent = [served.open(""), served.open("POST /v1/decide HTTP/1.1\r\nHost: loc")];
    let unfinished = served.open(&format!("POST /v1/decide HTTP/1.1\r\n{JSON}Content-Length: 99\r\n\r\n{{"));
    served.post(ROW).json(200);
    Reply::read(unfinished).json(408);
    assert!(silent.into_iter().all(|stream| std::io::read_to_string(stream).is_ok()));
}

#[test]
fn the_log_goes_into_no_other_file() {
    let scratch = with_sample_policy();
    scratch.write("rows.jsonl", ROW).write("newer.jsonl", r#"{"log_format": 2}"#).write("own.txt", "");
    for (flags, cause) in [
        ("--log rows.jsonl", "isn't a log"),
        ("--log policy.json", "isn't a log"),
        ("--log own.txt --patterns own.txt", "overwrite"),
        ("--log newer.jsonl", "Upgrade"),
        ("--log -", "pipe"),
    ] {
        Served::try_start(&scratch, flags, &[]).err().unwrap().is_refused(&[cause]);
    }
    assert_eq!(scratch.read("rows.jsonl"), ROW);
}
