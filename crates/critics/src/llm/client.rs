//! Many queries, a few at a time.

use std::collections::HashMap;
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::Instant;

use falsum_data::cache::{Cache, Kind};
use falsum_evidence::interrupt::Interrupt;
use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Error, Finding, Result};
use indicatif::{ProgressBar, ProgressFinish};
use rayon::prelude::*;

use super::exchange::{Exchange, Failure};
use super::identity::Identity;
use super::record::{Key, Record};
use super::server::Server;
use super::{LlmOptions, LlmProvenance, Query, Reply};
use crate::Unscored;

/// After this many queries in a row without a reply, the fault is the server's and not theirs.
const MOST_FAILURES_IN_A_ROW: usize = 8;

/// What a client's queries have taken so far.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Spending {
    /// The queries that the server answered in this run. Cached and repeated ones cost nothing.
    pub answered: usize,
    /// The time that passed while it did.
    pub seconds: f64,
    /// The tokens that it read and wrote for them, where it counted.
    pub tokens: Option<[u64; 2]>,
}

#[derive(Default)]
struct Tally {
    spending: Spending,
    replies: usize,
    at_own_temperature: usize,
    failures_in_a_row: usize,
}

/// One model on one server.
pub struct Client {
    exchange: Exchange,
    uses_cache: bool,
    /// It is opened once the server has said which model it has.
    cache: OnceLock<Option<Cache>>,
    record: Option<Record>,
    replay_only: bool,
    concurrency: usize,
    tally: Mutex<Tally>,
}

impl Client {
    /// Checks the options and reads the key. It connects only when it has something to ask.
    pub fn new(options: &LlmOptions, model: Option<&str>, uses_cache: bool) -> Result<Self> {
        options.check()?;
        let server = Server::new(options, model, |name| std::env::var(name).ok())?;
        Ok(Self {
            uses_cache,
            cache: OnceLock::new(),
            record: options.replies.as_deref().map(Record::open).transpose()?,
            exchange: Exchange::new(server, options)?,
            replay_only: options.replay_only,
            concurrency: options.concurrency,
            tally: Mutex::default(),
        })
    }

    /// What `read` makes of each query's reply, in order. A server that answers none of them is BLOCKED.
    pub fn ask<T: Clone + Send>(
        &self,
        queries: &[Query],
        read: impl Fn(&Reply) -> Result<T, Unscored> + Sync,
    ) -> Result<Vec<Result<T, Unscored>>> {
        let keys: Vec<_> = queries.iter().map(|query| Key::new(self.provenance(), query)).collect();
        let recorded = |key: &Key| self.record.as_ref().and_then(|record| record.get(key));
        if self.cache.get().is_none() && keys.iter().any(|key| recorded(key).is_none()) {
            self.meet_server();
        }
        let (mut answers, mut missing) = (HashMap::new(), Vec::new());
        for (key, query) in keys.iter().zip(queries) {
            answers.entry(key).or_insert_with(|| {
                let cached = recorded(key).or_else(|| self.cached(key));
                missing.extend(cached.is_none().then_some((key, query)));
                cached.map(|reply| read(self.noted(key, &reply)))
            });
        }
        let fetched = self.fetch_all(&missing, &read);
        self.record.as_ref().map(Record::save).transpose()?;
        let fetched = fetched?;
        if let (Some(Err(failure)), 0) = (fetched.first(), self.tally(|tally| tally.replies)) {
            return Err(self.given_up(failure));
        }
        answers.extend(missing.iter().map(|&(key, _)| key).zip(fetched.into_iter().map(Some)));
        Ok(keys.iter().map(|key| answers[key].clone().expect("it was cached or fetched")).collect())
    }

    /// Finds out which protocol to speak and which cache holds this model's replies.
    fn meet_server(&self) {
        let server = self.exchange.given_server();
        let said = if self.replay_only { None } else { Identity::ask(&self.exchange) };
        let identity =
            if self.uses_cache { Identity::remember(server, said) } else { said.unwrap_or_default() };
        let cache = self.uses_cache.then(|| server.cache(Kind::Replies, &identity.digest));
        if identity.is_ollama {
            self.exchange.speak_to_ollama();
        }
        self.cache.get_or_init(|| cache);
    }

    fn cache(&self) -> Option<&Cache> {
        self.cache.get()?.as_ref()
    }

    fn cached(&self, key: &Key) -> Option<Reply> {
        serde_json::from_slice(&self.cache()?.get(&[key.in_cache()]).pop()??).ok()
    }

    /// The requests wait on the network, so they get threads of their own, however few cores there are.
    fn fetch_all<T: Send>(
        &self,
        queries: &[(&Key, &Query)],
        read: &(impl Fn(&Reply) -> Result<T, Unscored> + Sync),
    ) -> Result<Vec<Result<T, Unscored>>> {
        if queries.is_empty() {
            return Ok(Vec::new());
        } else if self.replay_only {
            let lacking = counted(queries.len(), "reply", "replies");
            let cause = format!("the record lacks {lacking} from {}", self.provenance().name);
            return Err(Error::blocked(
                cause,
                "Record them from a server, with the same prompt and options.",
            ));
        }
        let threads = self.concurrency.min(queries.len());
        let interrupt = Interrupt::current();
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(threads).start_handler(move |_| interrupt.obey());
        let pool = pool.build().map_err(Error::unexpected)?;
        let progress = ProgressBar::new(queries.len() as u64).with_finish(ProgressFinish::AndClear);
        let (ended, started) = (OnceLock::new(), Instant::now());
        let fetch = |&(key, query): &(&Key, &Query)| {
            let reply =
                self.fetch(key, query, &ended).map_err(|error| ended.get_or_init(|| error).clone())?;
            progress.inc(1);
            Ok(reply.and_then(|reply| read(self.noted(key, &reply))))
        };
        let answers = pool.install(|| queries.par_iter().with_max_len(1).map(fetch).collect());
        self.tally(|tally| tally.spending.seconds += started.elapsed().as_secs_f64());
        answers
    }

    fn fetch(&self, key: &Key, query: &Query, ended: &OnceLock<Error>) -> Result<Result<Reply, Unscored>> {
        let (failure, is_about_the_query) = match self.exchange.settle(query, key.fraction(), ended) {
            Ok(reply) => {
                self.keep(key, &reply);
                return Ok(Ok(reply));
            }
            Err(Failure::Fatal(error)) => return Err(error),
            Err(Failure::Rejected(failure)) => (failure, true),
            Err(Failure::Passing(failure)) => (Unscored { is_fault: true, ..failure }, false),
        };
        let is_hopeless = self.tally(|tally| {
            // A server that has replied before is working, however many texts it finds too long.
            tally.failures_in_a_row += usize::from(!is_about_the_query || tally.replies == 0);
            tally.failures_in_a_row >= MOST_FAILURES_IN_A_ROW
        });
        if is_hopeless { Err(self.given_up(&failure)) } else { Ok(Err(failure)) }
    }

    /// Each reply is cached as it comes, so that a run can stop at any point and lose none that it paid for.
    fn keep(&self, key: &Key, reply: &Reply) {
        self.tally(|tally| {
            tally.failures_in_a_row = 0;
            tally.spending.answered += 1;
            if let Some([read, written]) = reply.usage {
                let total = tally.spending.tokens.get_or_insert_default();
                *total = [total[0].saturating_add(read), total[1].saturating_add(written)];
            }
        });
        if let Some(cache) = self.cache() {
            cache.put(&[(key.in_cache(), serde_json::json!(reply).to_string().into_bytes())]);
        }
    }

    fn noted<'a>(&self, key: &Key, reply: &'a Reply) -> &'a Reply {
        self.record.iter().for_each(|record| record.add(key, reply));
        self.tally(|tally| {
            tally.replies += 1;
            tally.at_own_temperature += usize::from(reply.has_own_temperature);
        });
        reply
    }

    fn given_up(&self, failure: &Unscored) -> Error {
        let detail = failure.detail.as_ref().map(|detail| format!(": {detail}")).unwrap_or_default();
        let is_cached = self.cache().is_some_and(|cache| cache.finding().is_none());
        let kept = if is_cached { " The replies so far are kept." } else { "" };
        let remedy = format!("Mend that, or raise --timeout or --retries, and run this again.{kept}");
        self.exchange.blocked(&format!("isn't giving replies: {}{detail}", failure.reason), remedy)
    }

    fn tally<T>(&self, with: impl FnOnce(&mut Tally) -> T) -> T {
        with(&mut self.tally.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Which model, and where.
    pub fn provenance(&self) -> &LlmProvenance {
        &self.exchange.server().provenance
    }

    /// The running totals.
    pub fn spending(&self) -> Spending {
        self.tally(|tally| tally.spending)
    }

    /// What the replies so far call for.
    pub fn findings(&self) -> Vec<Finding> {
        let replies = self.tally(|tally| tally.at_own_temperature);
        let message = format!(
            "{} takes no temperature, so {} came at its own, and may differ if asked for again.",
            self.provenance(),
            counted(replies, "reply", "replies")
        );
        let refused = (replies > 0).then(|| Finding::warn(Code::TemperatureRefused, message));
        refused.into_iter().chain(self.cache().and_then(Cache::finding)).collect()
    }
}
