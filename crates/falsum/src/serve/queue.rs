//! A queue before each critic that is run, so that concurrent requests share its batches.
//!
//! A worker takes whatever has gathered while it was busy, so a lone request waits for nothing. Each stage
//! has its own, so a row that the cheap critic decides never stands behind the dear one's.

use std::sync::{Arc, Mutex, mpsc};
use std::thread;

use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::Limits;
use super::metrics::{self, Metrics};
use crate::route::{Opinion, Routed, Router, Row, Task};
use crate::{Error, Result};

pub(super) struct Queue {
    router: Arc<Router>,
    stages: Vec<mpsc::Sender<Job>>,
    room: Arc<Semaphore>,
    limits: Limits,
}

struct Job {
    task: Task,
    /// The row's place in its request.
    row: usize,
    request: Arc<Waiting>,
}

/// A request's room is free only when its last job is gone, so that jobs can't pile up behind a stuck critic.
struct Waiting {
    opinions: UnboundedSender<(usize, usize, Opinion)>,
    _room: OwnedSemaphorePermit,
}

impl Queue {
    pub fn start(router: &Arc<Router>, limits: Limits, metrics: &Arc<Metrics>) -> Result<Self> {
        let start = |stage| {
            let (sender, jobs) = mpsc::channel();
            let jobs = Arc::new(Mutex::new(jobs));
            // An LLM answers each row apart, and a batch would wait for its slowest.
            let (workers, batch) = router.requests_at_once(stage).map_or((1, limits.batch), |many| (many, 1));
            for _ in 0..workers {
                let (router, jobs, metrics) = (router.clone(), jobs.clone(), metrics.clone());
                thread::Builder::new().spawn(move || work(&router, &jobs, batch, &metrics))?;
            }
            Ok(sender)
        };
        let stages: std::io::Result<_> = (0..router.policy().stages.len()).map(start).collect();
        let room = Arc::new(Semaphore::new(limits.queue));
        Ok(Self { router: router.clone(), stages: stages.map_err(Error::unexpected)?, room, limits })
    }

    /// How many rows have been let in, and aren't yet done with.
    pub fn len(&self) -> usize {
        self.limits.queue - self.room.available_permits()
    }

    /// `None`, at once, if there is no room. Rows that are undecided at the deadline are deferred.
    pub async fn decide(&self, mut rows: Vec<Row>) -> Option<Vec<Routed>> {
        let tasks =
            rows.iter().enumerate().filter_map(|(place, row)| Some((place, self.router.next_task(row)?)));
        let tasks: Vec<_> = tasks.collect();
        let mut open = tasks.len();
        let _room = self.room.clone().try_acquire_many_owned(open.try_into().ok()?).ok()?;
        let (opinions, mut heard) = unbounded_channel();
        let request = Arc::new(Waiting { opinions, _room });
        let send =
            |row, task: Task| drop(self.stages[task.stage].send(Job { task, row, request: request.clone() }));
        tasks.into_iter().for_each(|(row, task)| send(row, task));
        let follow = async {
            while open > 0 {
                let Some((row, stage, opinion)) = heard.recv().await else { break };
                rows[row].hear(stage, opinion);
                match self.router.next_task(&rows[row]) {
                    Some(task) => send(row, task),
                    None => open -= 1,
                }
            }
        };
        let _ = tokio::time::timeout(self.limits.deadline, follow).await;
        Some(rows.into_iter().map(|row| self.router.finish(row)).collect())
    }
}

fn work(router: &Router, jobs: &Mutex<mpsc::Receiver<Job>>, batch: usize, metrics: &Metrics) {
    // No work is spent on a request that has been answered, or whose client has gone.
    let is_wanted = |job: &Job| !job.request.opinions.is_closed();
    let next_batch = || {
        let jobs = jobs.lock().ok()?;
        let first = jobs.iter().find(is_wanted)?;
        Some(Vec::from_iter([first].into_iter().chain(jobs.try_iter().filter(is_wanted)).take(batch)))
    };
    while let Some(jobs) = next_batch() {
        let tasks: Vec<_> = jobs.iter().map(|job| job.task.clone()).collect();
        let critic = [router.policy().stages[tasks[0].stage].critic.as_str()];
        metrics.count(metrics::BATCHES, &critic, 1);
        metrics.count(metrics::BATCHED_ROWS, &critic, tasks.len());
        for (Job { task, row, request }, opinion) in jobs.into_iter().zip(router.judge(&tasks)) {
            let opinions = request.opinions.clone();
            // First, or a client that asks again at once could find its own last row still taking up room.
            drop(request);
            let _ = opinions.send((row, task.stage, opinion));
        }
    }
}
