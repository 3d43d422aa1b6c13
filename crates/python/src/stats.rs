//! The statistics of `compare`, on plain lists. A second list is subtracted from the first, pair by pair.

use falsum::{Error, Result, Settings};
use falsum_stats::{Bootstrap, Clusters, MeanEstimate, mean, paired_permutation, power};
use pyo3::prelude::*;

use crate::error::raised;
use crate::work::in_pool;

const MOST_RESAMPLES: i64 = 10_000_000;

/// The mean, its interval's ends and its standard error.
#[pyfunction]
pub fn bootstrap(
    py: Python,
    first: Vec<f64>,
    second: Option<Vec<f64>>,
    resamples: i64,
    alpha: f64,
    seed: u64,
) -> PyResult<(f64, f64, f64, f64)> {
    in_pool(py, move || {
        check_alpha(alpha)?;
        let values = differences(first, second)?;
        let interval = Bootstrap::new(seed, alpha).with_resamples(counted(resamples)?).mean(&values);
        let ([low, high], estimate) = interval
            .zip(MeanEstimate::new(&values, &Clusters::singletons(values.len())))
            .ok_or_else(too_few)?;
        Ok((estimate.mean, low, high, estimate.standard_error))
    })
}

/// The mean difference and its two-sided p.
#[pyfunction]
pub fn permutation(
    py: Python,
    first: Vec<f64>,
    second: Vec<f64>,
    resamples: i64,
    seed: u64,
) -> PyResult<(f64, f64)> {
    in_pool(py, move || {
        let values = differences(first, Some(second))?;
        Ok((
            mean(&values).ok_or_else(too_few)?,
            paired_permutation(&values, counted(resamples)?, seed).p_value,
        ))
    })
}

/// `None` when the differences don't vary.
#[pyfunction]
pub fn cohens_d(first: Vec<f64>, second: Vec<f64>) -> PyResult<Option<f64>> {
    Ok(falsum_stats::cohens_d(&differences(first, Some(second)).map_err(raised)?))
}

/// `None` when no number would do.
#[pyfunction]
pub fn pairs_needed(difference: f64, deviation: f64, alpha: f64, power: f64) -> PyResult<Option<usize>> {
    check_alpha(alpha).map_err(raised)?;
    let (cause, remedy) = if !(alpha < power && power < 1.0) {
        (format!("the power is {power}"), "Give it a value above alpha and below 1, such as 0.8.")
    } else if !(difference.is_finite() && deviation.is_finite() && deviation >= 0.0) {
        (
            format!("the difference is {difference} and its deviation is {deviation}"),
            "Give finite numbers, and a deviation of 0 or more.",
        )
    } else {
        return Ok((deviation > 0.0)
            .then(|| power::pairs_needed(difference / deviation, alpha, power))
            .flatten());
    };
    Err(raised(Error::usage(cause, remedy)))
}

fn differences(mut first: Vec<f64>, second: Option<Vec<f64>>) -> Result<Vec<f64>> {
    if let Some(second) = second {
        if second.len() != first.len() {
            let cause = format!("one list has {} values, and the other {}", first.len(), second.len());
            return Err(Error::input(cause, "Give both systems' scores on the same queries, in one order."));
        }
        first.iter_mut().zip(second).for_each(|(first, second)| *first -= second);
    }
    match first.iter().position(|value| !value.is_finite()) {
        Some(index) => Err(Error::input(
            format!("the value at index {index} isn't a finite number"),
            "Score that query, or leave it out.",
        )),
        None if first.len() < 2 => Err(too_few()),
        None => Ok(first),
    }
}

fn too_few() -> Error {
    Error::input("there are fewer than two values", "Give a score for each query.")
}

fn counted(resamples: i64) -> Result<usize> {
    let remedy = format!("Give a number from 1 to {MOST_RESAMPLES}.");
    let refusal = || Error::usage(format!("there can't be {resamples} resamples"), remedy);
    (1..=MOST_RESAMPLES).contains(&resamples).then_some(resamples as usize).ok_or_else(refusal)
}

fn check_alpha(alpha: f64) -> Result<()> {
    let mut settings = Settings::default();
    settings.alpha = alpha;
    settings.check()
}
