//! Sending one query until it is answered, or it is plain that it won't be.

use std::io::Read;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use falsum_evidence::interrupt::checkpoint;
use falsum_evidence::{Error, Result};
use reqwest::blocking;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::server::{Server, Service};
use super::wire::{self, Refused};
use super::{Api, LlmOptions, Query, Reply};
use crate::Unscored;

const FIRST_BACK_OFF: Duration = Duration::from_millis(500);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(30);
/// A server that asks for a longer wait ends the run, which can be resumed later.
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// How often a waiting request looks whether the run has ended.
const WAKE_EVERY: Duration = Duration::from_millis(50);
const LONGEST_LOOK_UP: Duration = Duration::from_secs(15);
const LARGEST_BODY: u64 = 32 << 20;
const LONGEST_MESSAGE: usize = 300;

/// Why a query got no reply.
pub(super) enum Failure {
    /// The server won't take this query, as when it is too long.
    Rejected(Unscored),
    /// A fault that may pass.
    Passing(Unscored),
    /// No other query would fare better.
    Fatal(Error),
}

struct Response {
    status: u16,
    wait: Option<Duration>,
    body: String,
}

/// What one request has learnt that the others need.
#[derive(Default)]
struct Learnt {
    refused: Refused,
    resume_at: Option<Instant>,
    is_reachable: bool,
}

pub(super) struct Exchange {
    given: Server,
    /// The same server in its own protocol, once it has turned out to be Ollama.
    native: OnceLock<Server>,
    http: blocking::Client,
    timeout: Duration,
    retries: u32,
    learnt: Mutex<Learnt>,
}

impl Exchange {
    pub fn new(server: Server, options: &LlmOptions) -> Result<Self> {
        // A redirect would carry Anthropic's key header, and the users' texts, to another host.
        let http = blocking::Client::builder()
            .redirect(reqwest::redirect::Policy::none())
            .user_agent(concat!("falsum/", env!("CARGO_PKG_VERSION")))
            .default_headers(server.headers()?);
        let http =
            if server.is_local() { http.no_proxy() } else { http }.build().map_err(Error::unexpected)?;
        let timeout = Duration::from_secs_f64(options.timeout);
        Ok(Self {
            given: server,
            native: OnceLock::new(),
            http,
            timeout,
            retries: options.retries,
            learnt: Mutex::default(),
        })
    }

    /// The server as the user named it.
    pub fn given_server(&self) -> &Server {
        &self.given
    }

    /// The server as it is spoken to.
    pub fn server(&self) -> &Server {
        self.native.get().unwrap_or(&self.given)
    }

    pub fn speak_to_ollama(&self) {
        self.native.get_or_init(|| self.given.as_ollama());
    }

    /// `jitter`, in [0, 1], spreads the retries of different queries. `ended` cuts any wait short.
    pub fn settle(&self, query: &Query, jitter: f64, ended: &OnceLock<Error>) -> Result<Reply, Failure> {
        let request = |refused| wire::request(&self.server().provenance, query, refused);
        let (reply, refused) = self.post(request, |body| self.redacted_reply(body), jitter, ended)?;
        Ok(Reply { has_own_temperature: refused.temperature, ..reply })
    }

    /// The same for any request. `parse` gives `None` for a body that isn't the reply to it.
    pub fn post<T>(
        &self,
        request: impl Fn(Refused) -> Value,
        parse: impl Fn(&Value) -> Option<T>,
        jitter: f64,
        ended: &OnceLock<Error>,
    ) -> Result<(T, Refused), Failure> {
        if self.server().lacks_key() {
            return Err(self.fatal("needs a key", self.key_remedy()));
        }
        let mut refused = self.learnt().refused;
        let (mut retries, mut retry_at) = (0, Instant::now());
        loop {
            self.wait(retry_at, ended)?;
            let request = request(refused);
            let post = self.http.post(self.server().endpoint.clone()).json(&request);
            let outcome = match self.receive(post, self.timeout) {
                Ok(Response { status: 400 | 403 | 422, body, .. })
                    if let Some(less) = refused.after(&request, &body) =>
                {
                    refused = less;
                    continue;
                }
                sent => sent.and_then(|response| self.read(&response, &parse)),
            };
            match outcome {
                Ok(reply) => {
                    self.learnt().refused = refused;
                    return Ok((reply, refused));
                }
                Err(Failure::Passing(_)) if retries < self.retries => {
                    let back_off = FIRST_BACK_OFF.saturating_mul(1 << retries.min(16)).min(LONGEST_BACK_OFF);
                    retry_at = Instant::now() + back_off.mul_f64(1.0 - jitter / 4.0);
                    retries += 1;
                }
                Err(failure) => return Err(failure),
            }
        }
    }

    /// One GET, without retries. `None` means that the server has no such page.
    pub fn get(&self, url: reqwest::Url) -> Result<Option<String>> {
        let outcome =
            self.receive(self.http.get(url), self.timeout).and_then(|response| match response.status {
                200..=299 => Ok(Some(response.body)),
                404 | 405 => Ok(None),
                _ => self.read(&response, |_| Some(None)),
            });
        outcome.map_err(|failure| match failure {
            Failure::Fatal(error) => error,
            Failure::Passing(why) | Failure::Rejected(why) => {
                self.blocked(&format!("isn't well: {}", why.reason), "Read its log, and try again.")
            }
        })
    }

    /// The JSON of a page that the server needn't have, or else null. An error means that it can't tell now.
    pub fn look_up(&self, url: reqwest::Url) -> Result<Value> {
        match self.receive(self.http.get(url), self.timeout.min(LONGEST_LOOK_UP)) {
            Ok(Response { status: 200, body, .. }) => Ok(serde_json::from_str(&body).unwrap_or_default()),
            Ok(Response { status: 408 | 429 | 500 | 502.., .. }) | Err(_) => {
                Err(self.blocked("doesn't list its models now", "Try again."))
            }
            Ok(_) => Ok(Value::Null),
        }
    }

    fn learnt(&self) -> MutexGuard<'_, Learnt> {
        self.learnt.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One request's `Retry-After` holds them all back, since a rate limit is on the account.
    fn wait(&self, retry_at: Instant, ended: &OnceLock<Error>) -> Result<(), Failure> {
        loop {
            checkpoint();
            if let Some(error) = ended.get() {
                return Err(Failure::Fatal(error.clone()));
            }
            let until = self.learnt().resume_at.map_or(retry_at, |resume_at| resume_at.max(retry_at));
            match until.checked_duration_since(Instant::now()) {
                Some(left) => std::thread::sleep(left.min(WAKE_EVERY)),
                None => return Ok(()),
            }
        }
    }

    fn receive(&self, request: blocking::RequestBuilder, timeout: Duration) -> Result<Response, Failure> {
        let response = request.timeout(timeout).send().map_err(|error| self.unsent(error))?;
        self.learnt().is_reachable = true;
        let (status, wait) = (response.status().as_u16(), retry_after(response.headers(), SystemTime::now()));
        let mut body = Vec::new();
        match response.take(LARGEST_BODY).read_to_end(&mut body) {
            Ok(length) if length as u64 == LARGEST_BODY => Err(Failure::Rejected(Unscored::new(
                format_args!("the reply was over {} MiB", LARGEST_BODY >> 20),
            ))),
            Ok(_) => Ok(Response { status, wait, body: String::from_utf8_lossy(&body).into_owned() }),
            Err(_) => Err(Failure::Passing(Unscored::new("the reply broke off or timed out"))),
        }
    }

    fn unsent(&self, error: reqwest::Error) -> Failure {
        let error = error.without_url();
        let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
        let cause = self.server().redact(&causes.last().map(ToString::to_string).unwrap_or_default());
        if error.is_timeout() {
            Failure::Passing(Unscored::new(format_args!(
                "no reply came within --timeout {}",
                self.timeout.as_secs_f64()
            )))
        } else if error.is_connect() && !self.learnt().is_reachable {
            let start =
                if self.server().provenance.api == Api::Ollama { "Run `ollama serve`" } else { "Start it" };
            self.fatal(
                format!("can't be reached: {cause}"),
                format!("{start}, or name another with {}.", self.server().service.url_flag),
            )
        } else {
            Failure::Passing(Unscored::with_detail("the connection failed", &cause))
        }
    }

    fn read<T>(&self, response: &Response, parse: impl Fn(&Value) -> Option<T>) -> Result<T, Failure> {
        let Service { reply, url_flag, route_flags, .. } = self.server().service;
        let Response { status, wait, body } = response;
        let message = || -> String {
            self.server().redact(&wire::error_message(body)).trim().chars().take(LONGEST_MESSAGE).collect()
        };
        let fatal = |remedy: &str| self.fatal(format!("answered {status}: {}", message()), remedy);
        let unscored = || Unscored::with_detail(format_args!("the server answered {status}"), &message());
        Err(match status {
            200..=299 => match serde_json::from_str(body).ok() {
                Some(json) if wire::reports_a_fault(&json) => {
                    Failure::Passing(Unscored::with_detail("the server reported an error", &message()))
                }
                Some(json) if let Some(reply) = parse(&json) => return Ok(reply),
                _ => {
                    self.fatal(format!("sent something other than {reply}"), format!("Check {route_flags}."))
                }
            },
            300..=399 => self.fatal("redirects elsewhere", format!("Give {url_flag} the final address.")),
            // The message is left out, because it may quote part of the key.
            401 if self.server().has_key() => self.fatal("refused the key", self.key_remedy()),
            401 => self.fatal("needs a key", self.key_remedy()),
            403 if wire::is_about_the_text(body) => Failure::Rejected(unscored()),
            402 | 403 => fatal("Check the account's credit, and that it may use this model."),
            404 | 405 => {
                fatal(&format!("Check --model, {route_flags}. Ollama needs `ollama pull MODEL` first."))
            }
            400 | 429 if wire::is_out_of_credit(body) => {
                fatal("Add credit or raise the limit, and run this again.")
            }
            408 | 409 | 429 | 500.. => match *wait {
                Some(wait) if wait > LONGEST_WAIT => {
                    self.fatal(format!("asks for a wait of {} s", wait.as_secs()), "Run this again then.")
                }
                wait => {
                    let mut learnt = self.learnt();
                    learnt.resume_at = learnt.resume_at.max(wait.map(|wait| Instant::now() + wait));
                    Failure::Passing(unscored())
                }
            },
            _ => Failure::Rejected(unscored()),
        })
    }

    fn redacted_reply(&self, body: &Value) -> Option<Reply> {
        let reply = wire::reply(self.server().provenance.api, body)?;
        Some(Reply { text: self.server().redact(&reply.text), ..reply })
    }

    fn key_remedy(&self) -> String {
        let is_exposed = self.server().endpoint.scheme() == "http" && !self.server().is_local();
        let note = match is_exposed {
            true => format!(
                " Over plain HTTP, a key is sent only if {} names it.",
                self.server().service.key_flag
            ),
            false => String::new(),
        };
        format!("Export a valid one as {}.{note}", self.server().key_variable)
    }

    fn fatal(&self, what: impl AsRef<str>, remedy: impl Into<String>) -> Failure {
        Failure::Fatal(self.blocked(what.as_ref(), remedy))
    }

    pub fn blocked(&self, what: &str, remedy: impl Into<String>) -> Error {
        Error::blocked(
            format!("{} at {} {what}", self.server().service.name, self.server().provenance.url),
            remedy,
        )
    }
}

/// `Retry-After` is seconds or a date (RFC 9110, 10.2.3). OpenAI adds a finer header of its own.
fn retry_after(headers: &HeaderMap, now: SystemTime) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok().map(str::trim);
    let number = |name, per_second: f64| {
        let seconds = header(name)?.parse::<f64>().ok().filter(|count| *count >= 0.0)? / per_second;
        Some(Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX))
    };
    let date = || httpdate::parse_http_date(header("retry-after")?).ok()?.duration_since(now).ok();
    number("retry-after-ms", 1000.0).or_else(|| number("retry-after", 1.0)).or_else(date)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        let now = httpdate::parse_http_date("Fri, 25 Dec 2026 08:00:00 GMT").unwrap();
        let wait = |name: &'static str, value: &str| {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            retry_after(&headers, now)
        };
        assert_eq!(wait("retry-after", "2"), Some(Duration::from_secs(2)));
        assert_eq!(wait("retry-after-ms", "1500"), Some(Duration::from_millis(1500)));
        assert_eq!(wait("retry-after", "Fri, 25 Dec 2026 08:00:07 GMT"), Some(Duration::from_secs(7)));
        assert_eq!(wait("retry-after", "1e300"), Some(Duration::MAX));
        for ignored in ["Fri, 25 Dec 2026 07:00:00 GMT", "-1", "NaN", "soon"] {
            assert_eq!(wait("retry-after", ignored), None);
        }
    }
}
