//! Every probe: its name, its group and what it needs.

use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Code, Error, Finding, Result};

use super::case::{Halt, Probed};
use super::{Case, design, judges, leakage, record, statistics};

/// Probes that answer one question.
#[derive(Debug, Clone, Copy)]
pub struct Group {
    /// What `--groups` calls it.
    pub name: &'static str,
    /// What its probes ask.
    pub question: &'static str,
}

/// Every group, in the order of an audit.
pub const GROUPS: [Group; 6] = [
    Group { name: "ledger", question: "Was the claim registered, and does the record still stand?" },
    Group { name: "stats", question: "Are the numbers possible, and more than chance?" },
    Group { name: "design", question: "Was the experiment fair?" },
    Group { name: "negative", question: "Is it too soon to say that something doesn't work?" },
    Group { name: "judge", question: "Can the judge be trusted?" },
    Group { name: "ranking", question: "Do the verdicts support a ranking?" },
];

/// One check.
#[derive(Debug, Clone, Copy)]
pub struct Probe {
    /// Its name, which is that of its findings' code.
    pub name: &'static str,
    code: Code,
    /// Its number in Measurement Mirror, where it has one.
    pub number: Option<u8>,
    /// The name of its group.
    pub group: &'static str,
    /// The keys without which it can't run.
    pub needs: &'static [&'static str],
    rule: fn(&Case) -> Probed,
}

/// What a probe would need in order to run, in words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lacks(pub Vec<String>);

impl Probe {
    /// The probe's findings: at least one.
    pub fn run(&self, case: &Case) -> Result<Vec<Finding>, Lacks> {
        let missing = self.needs.iter().filter(|key| !case.inputs.has(key));
        let missing: Vec<_> = missing.map(|key| format!("`{key}`")).collect();
        if !missing.is_empty() {
            return Err(Lacks(missing));
        }
        match (self.rule)(case) {
            Ok(findings) => Ok(findings),
            Err(Halt::Lacks(what)) => Err(Lacks(vec![what])),
            Err(Halt::NotFinite(key)) => {
                let message = format!("`{key}` isn't finite, so it shows nothing. Find what broke the run.");
                Ok(vec![Finding::fail(self.code, message)])
            }
        }
    }
}

/// The probes that a word names: a group, a probe or a probe's number.
pub fn named(word: &str) -> Result<Vec<&'static Probe>> {
    let lower = word.trim().to_lowercase();
    let is_named = |probe: &&Probe| {
        [probe.name, probe.group].contains(&&*lower)
            || probe.number.is_some_and(|number| lower.parse() == Ok(number))
    };
    let probes: Vec<_> = PROBES.iter().filter(is_named).collect();
    if probes.is_empty() {
        let names = GROUPS.iter().map(|group| group.name).chain(PROBES.iter().map(|probe| probe.name));
        return Err(Error::usage(
            format!("{} is neither a group nor a probe", quoted(word)),
            did_you_mean(word, names),
        ));
    }
    Ok(probes)
}

const fn probe(
    group: &'static str,
    number: u8,
    code: Code,
    needs: &'static [&'static str],
    rule: fn(&Case) -> Probed,
) -> Probe {
    Probe {
        name: code.as_str(),
        code,
        number: if number == UNNUMBERED { None } else { Some(number) },
        group,
        needs,
        rule,
    }
}

const UNNUMBERED: u8 = 0;

/// Every probe, in the order of an audit.
pub static PROBES: [Probe; 25] = [
    probe("ledger", 1, Code::Chain, &[], record::chain),
    probe("ledger", 1, Code::Registration, &["claim_id"], record::registration),
    probe("ledger", 12, Code::Cascade, &["claim_id"], |case| {
        Ok(vec![record::cascade(&case.history, &case.claim_id)])
    }),
    probe("stats", 4, Code::Range, &["acc"], statistics::range),
    probe("stats", 4, Code::Chance, &["acc", "n"], statistics::chance),
    probe("stats", UNNUMBERED, Code::Continuous, &["acc"], statistics::continuous),
    probe("stats", 4, Code::Leakage, &["train_items", "test_items"], leakage::leakage),
    probe("stats", 5, Code::Seeds, &["seed_results"], statistics::seeds),
    probe("stats", 7, Code::TooGood, &["acc"], statistics::too_good),
    probe("stats", 8, Code::Power, &["n", "min_detectable_effect"], statistics::power),
    probe("stats", 9, Code::Multiplicity, &["check_multiplicity"], record::multiplicity),
    probe("stats", 10, Code::Grim, &["acc", "n"], statistics::grim),
    probe("design", 2, Code::FairBaseline, &["acc", "competing_acc"], design::fair_baseline),
    probe("design", 3, Code::Gaming, &["reward_terms"], design::gaming),
    probe("design", 6, Code::Scope, &["claimed_scope", "tested_scope"], design::scope),
    probe("design", 11, Code::Falsifiability, &["claim_id"], record::falsifiability),
    probe("negative", 13, Code::Negative, &["angles"], record::negative),
    probe("judge", UNNUMBERED, Code::JudgeParse, &[], judges::parsing),
    probe("judge", 14, Code::JudgeConsistency, &["score_pairs"], judges::consistency),
    probe("judge", 15, Code::JudgeBias, &["pairwise_results"], judges::position_bias),
    probe("judge", 16, Code::InterRater, &["ratings_matrix"], judges::inter_rater),
    probe("judge", 17, Code::JudgeScoreSanity, &["scores"], judges::score_sanity),
    probe("judge", 18, Code::JudgeSwap, &["forward_results", "swapped_results"], judges::swap),
    probe("ranking", 19, Code::JudgeTransitivity, &["matches"], judges::transitivity),
    probe("ranking", 20, Code::RankingStability, &["scores_a", "scores_b"], judges::ranking_stability),
];
