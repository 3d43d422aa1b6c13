//! `falsum route fit`.

use falsum_calibration::Sample;
use falsum_calibration::route::{Fit, Problem, Profile, Rows, Stage, StageTally, Tally, Trial};
use falsum_data::table::Table;
use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_stats::Clusters;
use rayon::prelude::*;

use super::{
    Candidate, FitBounds, FitIntervals, FitReport, FitRequest, OwnScale, Policy, PolicyStage, StageReport,
    findings,
};
use crate::FORMAT;
use crate::inputs::labels::{Groups, Labelled, Reading, Scores};
use crate::score::setup::Setup;
use crate::score::{Critic, CriticOptions};
use crate::stored::Stored;

/// Finds the cheapest policy, among those of about the best coverage, that the labels can certify.
pub fn fit(request: &FitRequest) -> Result<FitReport> {
    let _guard = crate::guard_outputs();
    let mut problem = request.problem()?;
    request.output.as_deref().map(falsum_data::output::check_writable).transpose()?;
    let mut data = request.input.read(request.cluster.as_deref().as_slice())?;
    let clusters = data.clusters(request.cluster.as_deref())?;
    // The promise is about items like the labelled ones, so the table's other rows must be like them.
    data.selection(clusters.as_ref().map(|groups| groups.of_row.as_slice())).map_or(Ok(()), Err)?;
    problem.attempt = problem.attempt.or(data.round.filter(|&round| round > 1).map(usize::from));
    check_critics(&data)?;
    let mut noticed: Vec<_> = data.findings.iter().cloned().chain(data.unlabelled()).collect();
    let scoring = setup(request, &data.table, &mut noticed)?;
    let rows = labelled_rows(&data, clusters.as_ref());

    let fitted = Fitted { request, fit: problem.fit(&rows), problem, rows };
    let policy = fitted.fit.policy().map(|trial| fitted.policy(trial, scoring));
    noticed.extend(policy.as_ref().and_then(taken_as_given));
    let output = request.output.as_deref().filter(|_| policy.is_some());
    policy.as_ref().zip(output).map(|(policy, path)| falsum_data::json::write(path, policy)).transpose()?;
    let mut report = fitted.report(policy);
    report.output = output.map(|path| path.display().to_string());
    report.findings = [noticed, findings::of_fit(&fitted, &report)].concat();
    Ok(report)
}

/// How the built-in critics were run: as the request says, and otherwise as `score` recorded. A request
/// that names the candidates speaks for all the critics.
fn setup(request: &FitRequest, table: &Table, noticed: &mut Vec<Finding>) -> Result<Setup> {
    let mut options = request.scoring.clone().unwrap_or_else(|| CriticOptions::new(""));
    let is_declared = !options.candidate.is_empty();
    let Some(recorded) = Setup::of_scores_in(&request.input.table, table)? else {
        return Setup::of(&options, false);
    };
    recorded.check_columns(&options, table)?;
    recorded.complete(&mut options, noticed)?;
    recorded.renewed(&options).map(|setup| if is_declared { setup } else { setup.limited_to(&recorded) })
}

fn taken_as_given(policy: &Policy) -> Option<Finding> {
    let unknown = policy
        .stages
        .iter()
        .filter(|stage| stage.built_in.is_none() && stage.critic.parse::<Critic>().is_ok());
    let names: Vec<_> = unknown.map(|stage| &stage.critic).collect();
    let message = format!(
        "Nothing says how {} was scored, so the policy needs such a column and won't run on raw text. To let it, \
         give `route fit` the flags that `score` had, from --candidate on.",
        listed(&names)
    );
    (!names.is_empty()).then(|| Finding::info(Code::ScoresTakenAsGiven, message))
}

fn own_scale(stage: &Stage, reading: Reading) -> OwnScale {
    let [low, high] = reading.range();
    let score = |p_stop: f64| match reading.higher_is_better {
        true => high - p_stop * (high - low),
        false => low + p_stop * (high - low),
    };
    OwnScale { pass: stage.pass_up_to.map(score), stop: stage.stop_from.map(score) }
}

fn check_critics(data: &Labelled) -> Result<()> {
    let fault = |scores: &Scores| {
        let sample = Sample::new(&data.labels, &scores.p_stop);
        let cause = format!("no labelled row has a score in {}", quoted(&scores.name));
        let empty =
            sample.is_empty().then(|| Error::input(cause, "Score those rows, or leave this critic out."));
        empty.or_else(|| scores.reversal(&sample))
    };
    data.critics
        .par_iter()
        .find_map_first(fault)
        .map_or(Ok(()), |error| Err(error.in_file(data.table.name())))
}

fn labelled_rows(data: &Labelled, clusters: Option<&Groups>) -> Rows {
    let rows: Vec<_> = (0..data.labels.len()).filter(|&row| data.labels[row].is_some()).collect();
    let clusters = clusters.map(|groups| Clusters::from_labels(rows.iter().map(|&row| groups.of_row[row])));
    let column = |scores: &Scores| rows.iter().map(|&row| scores.p_stop[row].unwrap_or(f64::NAN)).collect();
    let stops = rows.iter().map(|&row| data.labels[row] == Some(true)).collect();
    Rows { stops, scores: data.critics.iter().map(column).collect(), clusters }
}

/// A finished fit, with all that went into it.
pub(super) struct Fitted<'a> {
    pub request: &'a FitRequest,
    pub problem: Problem,
    pub rows: Rows,
    pub fit: Fit,
}

impl Fitted<'_> {
    pub fn name(&self, critic: usize) -> &str {
        &self.request.input.critics[critic].name
    }

    fn policy(&self, trial: &Trial, scoring: Setup) -> Policy {
        let mut open: Vec<_> = (0..self.rows.len()).collect();
        let describe = |stage: &Stage| {
            let (column, scores) =
                (&self.request.input.critics[stage.critic], &self.rows.scores[stage.critic]);
            let fitted_scores = Profile::of(&open.iter().map(|&row| scores[row]).collect::<Vec<_>>())
                .in_clusters(self.rows.clusters.as_ref());
            open.retain(|&row| stage.decide(scores[row]).is_none());
            // Another tool's column may have a built-in critic's name, but not its direction and scale too.
            let is_ours = column.joined.is_none() && column.reading == Reading::default();
            PolicyStage {
                critic: column.name.clone(),
                pass_up_to: stage.pass_up_to,
                stop_from: stage.stop_from,
                reading: column.reading,
                cost: self.problem.costs[stage.critic],
                built_in: column.name.parse().ok().filter(|&critic| is_ours && scoring.describes(critic)),
                fitted_scores,
            }
        };
        let stages: Vec<_> = trial.cascade.stages.iter().map(describe).collect();
        Policy {
            kind: Policy::FILE.kind.into(),
            format: Policy::FILE.format,
            promise: self.problem.promise,
            fitted_on: self.request.input.provenance(),
            seed: self.problem.seed,
            scoring: Some(scoring).filter(|_| stages.iter().any(|stage| stage.built_in.is_some())),
            stages,
        }
    }

    fn report(&self, policy: Option<Policy>) -> FitReport {
        let (chosen, problem) = (self.fit.policy(), &self.problem);
        let tally = chosen.map(|trial| &trial.tally);
        let dearest = problem.costs.iter().copied().fold(0.0, f64::max);
        let stages = chosen.map_or_else(Vec::new, |trial| self.stages(trial));
        let names = (0..problem.costs.len()).map(|critic| self.name(critic).to_owned());
        let is_dropped = |name: &String| chosen.is_some() && stages.iter().all(|stage| stage.critic != *name);
        let sequence = self.fit.sequence.iter().enumerate().filter(|(_, trial)| trial.tally.decided() > 0);
        let mut frontier: Vec<_> = sequence
            .map(|(place, trial)| self.candidate(trial, self.fit.certified.contains(&place)))
            .collect();
        let outcome = |step: &Candidate| (step.coverage, step.error_rate, step.cost_per_item, step.certified);
        frontier.dedup_by_key(|step| outcome(step));
        let advice = if chosen.is_some() { None } else { problem.advice(&self.rows, &self.fit) };
        let clusters = self.rows.clusters.as_ref().map(Clusters::count);
        let in_clusters = |labels: usize, count: usize| {
            (labels as f64 * count as f64 / self.rows.len() as f64).ceil() as usize
        };
        FitReport {
            format: FORMAT,
            certified: chosen.is_some(),
            coverage: tally.map(Tally::coverage),
            error_rate: tally.and_then(Tally::error_rate),
            miss_rate: tally.and_then(Tally::miss_rate),
            ci: tally.map(|tally| self.intervals(tally)).unwrap_or_default(),
            bounds: tally.map(|tally| self.bounds(tally)).unwrap_or_default(),
            cost_per_item: chosen.map(|trial| problem.cost(trial)),
            saving: chosen.filter(|_| dearest > 0.0).map(|trial| 1.0 - problem.critic_cost(trial) / dearest),
            labels_needed: advice.map(|advice| advice.labels),
            clusters_needed: advice.zip(clusters).map(|(advice, count)| in_clusters(advice.labels, count)),
            next_attempt: advice.and_then(|advice| advice.attempt),
            attempt: problem.attempt,
            clusters,
            promise: problem.promise,
            defer_cost: problem.defer_cost,
            labels: self.request.input.provenance(),
            settings: self.request.settings,
            learned_from: self.fit.learned_from,
            tested_on: self.rows.len() - self.fit.learned_from,
            dropped: names.filter(is_dropped).collect(),
            stages,
            frontier,
            alternatives: self.fit.alternatives.iter().map(|trial| self.candidate(trial, false)).collect(),
            policy,
            output: None,
            findings: Vec::new(),
        }
    }

    fn intervals(&self, tally: &Tally) -> FitIntervals {
        let [coverage, error_rate, miss_rate] =
            tally.rates().map(|rate| rate.interval(self.request.settings.alpha));
        FitIntervals { coverage, error_rate, miss_rate }
    }

    fn bounds(&self, tally: &Tally) -> FitBounds {
        let doubt = self.problem.tested().promise.doubt();
        let [_, error_rate, miss_rate] = tally.rates().map(|rate| rate.upper_bound(doubt));
        FitBounds { error_rate, miss_rate }
    }

    fn stages(&self, trial: &Trial) -> Vec<StageReport> {
        let describe = |(stage, tally): (&Stage, &StageTally)| StageReport {
            critic: self.name(stage.critic).to_owned(),
            own_scale: own_scale(stage, self.request.input.critics[stage.critic].reading),
            reached: tally.reached,
            passed: tally.passed,
            stopped: tally.stopped,
            errors: tally.errors(),
        };
        trial.cascade.stages.iter().zip(&trial.tally.stages).map(describe).collect()
    }

    fn candidate(&self, trial: &Trial, certified: bool) -> Candidate {
        Candidate {
            critics: trial.cascade.stages.iter().map(|stage| self.name(stage.critic).to_owned()).collect(),
            coverage: trial.tally.coverage(),
            error_rate: trial.tally.error_rate(),
            miss_rate: trial.tally.miss_rate(),
            cost_per_item: self.problem.cost(trial),
            certified,
        }
    }
}
