//! What `route fit` is asked for, and whether that makes sense.

use std::path::PathBuf;

use falsum_calibration::route::Problem;
use falsum_evidence::wording::{did_you_mean, listed, quoted};
use falsum_evidence::{Error, Result};

use super::Promise;
use crate::Settings;
use crate::inputs::labels::{LabelledTable, same_name};
use crate::score::CriticOptions;

/// The search tries every set of up to four critics, so their number is bounded.
const MOST_CRITICS: usize = 10;
/// Far above any price, and low enough that no sum of costs overflows.
const HIGHEST_COST: f64 = 1e15;
const MOST_ATTEMPTS: f64 = 1e3;

/// The labels, the critics and the promise to fit a policy for.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct FitRequest {
    /// A random sample of the items that the policy will meet, with labels and every critic's scores.
    pub input: LabelledTable,
    /// What must hold.
    pub promise: Promise,
    /// Each critic's cost for one item, in any one unit. Without any, each costs 1.
    pub costs: Vec<(String, f64)>,
    /// The cost of a deferral. With one, the cheapest policy wins whatever its coverage.
    pub defer_cost: Option<f64>,
    /// The critic of `input` that votes on whatever the others leave.
    pub fallback: Option<String>,
    /// The column that groups related rows. Every row is used, and the promise is still about items.
    pub cluster: Option<String>,
    /// The share of rows to learn thresholds from, in place of the usual one. Zero needs a lone critic.
    pub learn_share: Option<f64>,
    /// Which fit on a growing sample this is, counted from 1. A later one is tested more strictly, so that
    /// labelling more after a refusal doesn't buy further chances of a false promise.
    pub attempt: Option<usize>,
    /// How the built-in critics' columns were made, for the policy to remember. Without it, or the record
    /// that `score` leaves beside a file, the policy takes those columns as given.
    pub scoring: Option<CriticOptions>,
    /// Where to write the policy, if one is certified.
    pub output: Option<PathBuf>,
    /// The seed of the split, and the confidence of the report's intervals.
    pub settings: Settings,
}

impl FitRequest {
    /// A bound on the error rate among decided items, at 95% confidence.
    pub fn new(input: LabelledTable, max_error: f64) -> Self {
        Self {
            input,
            promise: Promise::new(max_error),
            costs: Vec::new(),
            defer_cost: None,
            fallback: None,
            cluster: None,
            learn_share: None,
            attempt: None,
            scoring: None,
            output: None,
            settings: Settings::default(),
        }
    }

    pub(super) fn problem(&self) -> Result<Problem> {
        self.settings.check()?;
        self.check_numbers()?;
        let fallback = self.fallback.as_deref().map(|name| self.place_of(name, "--fallback")).transpose()?;
        let stages = self.input.critics.len() - usize::from(fallback.is_some());
        if !(1..=MOST_CRITICS).contains(&stages) {
            let choices = self.input.table.choices();
            let remedy = format!(
                "Name from 1 to {MOST_CRITICS} columns with --critic, apart from any fallback.{choices}"
            );
            return Err(Error::usage(format!("there are {stages} critics to route between"), remedy));
        }
        if stages > 1 && self.learn_share == Some(0.0) {
            let remedy = "Give --learn-share more than 0, or name one critic.";
            return Err(Error::usage("choosing between critics takes rows to learn from", remedy));
        }
        let (promise, defer_cost, learn_share) = (self.promise, self.defer_cost, self.learn_share);
        let costs = self.costs_in_order(fallback)?;
        Ok(Problem {
            promise,
            costs,
            fallback,
            defer_cost,
            learn_share,
            attempt: self.attempt,
            seed: self.settings.seed,
        })
    }

    fn check_numbers(&self) -> Result<()> {
        let is_rate = |value: f64| value > 0.0 && value < 1.0;
        let is_cost = |value: f64| (0.0..=HIGHEST_COST).contains(&value);
        let check = |flag: &str, value: Option<f64>, is_valid: &dyn Fn(f64) -> bool, range: &str| match value
        {
            Some(value) if !is_valid(value) => {
                Err(Error::usage(format!("{flag} is {value}"), format!("Give it {range}.")))
            }
            _ => Ok(()),
        };
        let (rate, cost) = ("a share above 0 and below 1: 0.05 means 5%", "a number from 0 to 1e15");
        let Promise { max_error, max_missed, confidence, .. } = self.promise;
        check("--max-error", Some(max_error), &is_rate, rate)?;
        check("--max-missed", max_missed, &is_rate, rate)?;
        let is_confidence = |value| value > 0.5 && value < 1.0;
        check(
            "--confidence",
            Some(confidence),
            &is_confidence,
            "a value above 0.5 and below 1: 0.95 means 95%",
        )?;
        check("--learn-share", self.learn_share, &|value| value == 0.0 || is_rate(value), "a share below 1")?;
        let is_attempt = |value| (1.0..=MOST_ATTEMPTS).contains(&value);
        check(
            "--attempt",
            self.attempt.map(|attempt| attempt as f64),
            &is_attempt,
            "a number from 1 to 1000",
        )?;
        check("--defer-cost", self.defer_cost, &is_cost, cost)?;
        self.costs.iter().try_for_each(|(_, value)| check("--cost", Some(*value), &is_cost, cost))
    }

    fn place_of(&self, name: &str, flag: &str) -> Result<usize> {
        let names = || self.input.critics.iter().map(|critic| &critic.name);
        names().position(|critic| same_name(critic, name)).ok_or_else(|| {
            Error::usage(
                format!("{flag} names {}, which is no critic", quoted(name)),
                did_you_mean(name, names()),
            )
        })
    }

    /// A fallback may go without a price, which [`Problem`] reads from a zero.
    fn costs_in_order(&self, fallback: Option<usize>) -> Result<Vec<f64>> {
        let mut costs = vec![None; self.input.critics.len()];
        for (name, cost) in &self.costs {
            if costs[self.place_of(name, "--cost")?].replace(*cost).is_some() {
                return Err(Error::usage(format!("{} is given two costs", quoted(name)), "Give it one."));
            }
        }
        let unpriced = (0..costs.len()).filter(|&place| costs[place].is_none() && Some(place) != fallback);
        let unpriced: Vec<_> = unpriced.map(|place| &self.input.critics[place].name).collect();
        if !self.costs.is_empty() && !unpriced.is_empty() {
            let remedy = "Give every critic's cost, as in --cost A=1,B=10.";
            return Err(Error::usage(format!("there is no cost for {}", listed(unpriced)), remedy));
        }
        let usual = |place| if Some(place) == fallback { 0.0 } else { 1.0 };
        Ok(costs.iter().enumerate().map(|(place, cost)| cost.unwrap_or_else(|| usual(place))).collect())
    }
}
