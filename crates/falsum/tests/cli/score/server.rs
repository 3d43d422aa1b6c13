//! A scripted LLM server on a loopback port of its own.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Instant;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

pub const KEY: &str = "sk-test-0123456789abcdef";

/// A request as the server saw it.
#[derive(Debug, Clone)]
pub struct Seen {
    /// How many of its kind came before it: questions, or requests for a list.
    pub number: usize,
    pub at: Instant,
    pub path: String,
    pub body: Value,
    headers: Vec<(String, String)>,
}

impl Seen {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers
            .iter()
            .find(|(other, _)| other.eq_ignore_ascii_case(name))
            .map(|(_, value)| value.as_str())
    }

    pub fn prompt(&self) -> &str {
        self.body["messages"].as_array().unwrap().last().unwrap()["content"].as_str().unwrap()
    }

    /// The text between a tag and its closing tag.
    pub fn text(&self, tag: &str) -> &str {
        let (_, rest) = self.prompt().split_once(&format!("<{tag}>\n")).unwrap();
        rest.split_once(&format!("\n</{tag}>")).unwrap().0
    }
}

pub struct Answer {
    status: u16,
    body: String,
    header: Option<String>,
}

impl Answer {
    pub fn new(status: u16, body: impl ToString) -> Self {
        Self { status, body: body.to_string(), header: None }
    }

    /// A reply in OpenAI's format.
    pub fn saying(text: &str) -> Self {
        let choice = json!({ "index": 0, "message": { "role": "assistant", "content": text }, "finish_reason": "stop", "logprobs": null });
        Self::new(
            200,
            json!({ "choices": [choice], "usage": { "prompt_tokens": 50, "completion_tokens": 2 } }),
        )
    }

    pub fn error(status: u16, message: &str) -> Self {
        Self::new(status, json!({ "error": { "message": message } }))
    }

    pub fn with_header(self, header: &str) -> Self {
        Self { header: Some(header.into()), ..self }
    }
}

#[derive(Default)]
struct Log {
    seen: Mutex<Vec<Seen>>,
    in_flight: AtomicUsize,
    most_in_flight: AtomicUsize,
}

pub struct Server {
    pub url: String,
    http: Arc<tiny_http::Server>,
    log: Arc<Log>,
}

impl Server {
    pub fn start(script: impl Fn(&Seen) -> Answer + Send + Sync + 'static) -> Self {
        let http = Arc::new(tiny_http::Server::http("127.0.0.1:0").unwrap());
        let server =
            Self { url: format!("http://{}", http.server_addr()), http: http.clone(), log: Arc::default() };
        let (script, log) = (Arc::new(script), server.log.clone());
        std::thread::spawn(move || {
            for request in http.incoming_requests() {
                let (script, log) = (script.clone(), log.clone());
                std::thread::spawn(move || serve(request, &log, &*script));
            }
        });
        server
    }

    /// A server that has only a chat route.
    pub fn chat(script: impl Fn(&Seen) -> Answer + Send + Sync + 'static) -> Self {
        Self::start(
            move |seen| if seen.body.is_null() { Answer::error(404, "no such page") } else { script(seen) },
        )
    }

    pub fn seen(&self) -> Vec<Seen> {
        self.log.seen.lock().unwrap().clone()
    }

    /// The requests that asked the model something.
    pub fn asked(&self) -> Vec<Seen> {
        self.seen().into_iter().filter(|seen| !seen.body.is_null()).collect()
    }

    pub fn most_in_flight(&self) -> usize {
        self.log.most_in_flight.load(SeqCst)
    }

    /// Runs a command against this server, in OpenAI's format.
    pub fn ask(&self, scratch: &Scratch, line: &str) -> Ran {
        ask(scratch, line, &format!("{}/v1", self.url))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.http.unblock();
    }
}

/// Runs a command with an explicit server, and with a made-up key in place of any real one.
pub fn ask(scratch: &Scratch, line: &str, url: &str) -> Ran {
    let keys = ["OLLAMA_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"].map(|name| (name, KEY));
    Ran::of(scratch.command().envs(keys).args(line.split_whitespace()).args([
        "--llm-url",
        url,
        "--model",
        "tiny",
    ]))
}

fn serve(mut request: tiny_http::Request, log: &Log, script: &impl Fn(&Seen) -> Answer) {
    let is_get = *request.method() == tiny_http::Method::Get;
    let body = if is_get { Ok(Value::Null) } else { serde_json::from_reader(request.as_reader()) };
    let Ok(body) = body else { return };
    let headers =
        request.headers().iter().map(|header| (header.field.to_string(), header.value.to_string())).collect();
    let seen = {
        let mut all = log.seen.lock().unwrap();
        let number = all.iter().filter(|earlier| earlier.body.is_null() == is_get).count();
        let seen = Seen { number, at: Instant::now(), path: request.url().into(), body, headers };
        all.push(seen.clone());
        seen
    };
    log.most_in_flight.fetch_max(log.in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
    let answer = script(&seen);
    log.in_flight.fetch_sub(1, SeqCst);
    let mut response = tiny_http::Response::from_string(answer.body).with_status_code(answer.status);
    if let Some(header) = answer.header {
        response.add_header(header.parse::<tiny_http::Header>().unwrap());
    }
    let _ = request.respond(response);
}
