//! The real server on a free loopback port, and a client that shows exactly what it sends.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::{Ran, Scratch};

pub const JSON: &str = "Host: localhost\r\nContent-Type: application/json\r\n";
/// Only a test that is about to fail waits this long.
const PATIENCE: Duration = Duration::from_secs(120);

pub struct Served {
    process: Child,
    address: String,
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Reply {
    pub fn read(mut stream: TcpStream) -> Self {
        let mut bytes = Vec::new();
        // A server that refuses a body unread may reset the connection after its reply.
        let _ = stream.read_to_end(&mut bytes);
        let text = String::from_utf8(bytes).unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap_or_else(|| panic!("no reply: {text:?}"));
        Self { status: head[9..12].parse().unwrap(), head: head.to_lowercase(), body: body.into() }
    }

    #[track_caller]
    pub fn json(&self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.body);
        serde_json::from_str(&self.body).unwrap()
    }
}

impl Served {
    #[track_caller]
    pub fn start(scratch: &Scratch, flags: &str) -> Self {
        Self::try_start(scratch, flags, &[]).unwrap()
    }

    /// The error is what a server that wouldn't start left.
    pub fn try_start(scratch: &Scratch, flags: &str, variables: &[(&str, &str)]) -> Result<Self, Ran> {
        let mut command = Command::new(env!("CARGO_BIN_EXE_falsum"));
        command.args(format!("route serve policy.json --port 0 {flags}").split_whitespace());
        command.current_dir(scratch.path("")).env("FALSUM_CACHE", scratch.path(".served"));
        command.env_remove("FALSUM_TOKEN").env("OPENAI_API_KEY", "none").envs(variables.iter().copied());
        let mut process = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(process.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().strip_prefix("Listening on http://").unwrap_or_default().to_owned();
        let served = Self { process, address };
        if served.address.starts_with("127.0.0.1:") { Ok(served) } else { Err(served.wait()) }
    }

    /// Sends these bytes, and leaves the connection open.
    pub fn open(&self, text: &str) -> TcpStream {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        let _ = stream.write_all(text.as_bytes());
        stream
    }

    pub fn begin(&self, line: &str, headers: &str, body: &str) -> TcpStream {
        let length = body.len();
        self.open(&format!(
            "{line} HTTP/1.1\r\n{headers}Connection: close\r\nContent-Length: {length}\r\n\r\n{body}"
        ))
    }

    pub fn send(&self, line: &str, headers: &str, body: &str) -> Reply {
        Reply::read(self.begin(line, headers, body))
    }

    pub fn post(&self, body: impl ToString) -> Reply {
        self.send("POST /v1/decide", JSON, &body.to_string())
    }

    pub fn get(&self, path: &str) -> Reply {
        self.send(&format!("GET {path}"), JSON, "")
    }

    #[track_caller]
    pub fn metric(&self, name: &str) -> f64 {
        let metrics = self.get("/metrics").body;
        let value = metrics.lines().find_map(|line| line.strip_prefix(&format!("falsum_{name} ")));
        value.unwrap_or_else(|| panic!("no {name} in {metrics}")).parse().unwrap()
    }

    pub fn terminate(&self) {
        let script = format!("kill -TERM {}", self.process.id());
        assert!(Command::new("sh").args(["-c", &script]).status().unwrap().success());
    }

    pub fn stop(self) -> Ran {
        self.terminate();
        self.wait()
    }

    pub fn wait(mut self) -> Ran {
        let stderr = std::io::read_to_string(self.process.stderr.take().unwrap()).unwrap();
        assert!(!stderr.contains("panicked at"), "{stderr}");
        Ran { code: self.process.wait().unwrap().code().unwrap_or(-1), stdout: String::new(), stderr }
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[track_caller]
pub fn until(is_so: impl Fn() -> bool) {
    let started = Instant::now();
    while !is_so() {
        assert!(started.elapsed() < PATIENCE, "it never came about");
        std::thread::sleep(Duration::from_millis(10));
    }
}
