//! The project's claims, and their ledger.

use falsum_claims::claim::{self, Project, Standing, State};
use falsum_claims::ledger::Ledger;
use falsum_evidence::wording::{counted, quoted, shell_word};
use falsum_evidence::{Code, ErrorKind, Finding, Level, Result};

use super::blocked;

pub(super) const LEDGER: Code = Code::Ledger;
const CLAIMS: Code = Code::Claims;

pub(super) fn claims(project: &Project) -> Result<Vec<Finding>> {
    let standings = match claim::survey(project) {
        Ok(standings) => standings,
        Err(error) if matches!(error.kind(), ErrorKind::Usage | ErrorKind::Version) => return Err(error),
        Err(error) if error.kind() == ErrorKind::Drift => {
            return Ok(vec![Finding::blocked(
                CLAIMS,
                "The claims can't be checked until the ledger is mended.",
            )]);
        }
        Err(error) => return Ok(vec![blocked(CLAIMS, "The claims", &error)]),
    };
    if standings.is_empty() {
        return Ok(vec![Finding::info(
            CLAIMS,
            "There are no claims here. `falsum claim init NAME` starts one.",
        )]);
    }
    let (passed, others): (Vec<_>, Vec<_>) = standings.iter().partition(|claim| claim.state == State::Pass);
    let summary = format!("{} of {} passed.", passed.len(), counted(standings.len(), "claim", "claims"));
    let summary = Finding::new(if others.is_empty() { Level::Ok } else { Level::Info }, CLAIMS, summary);
    Ok([summary].into_iter().chain(others.into_iter().map(unsettled)).collect())
}

fn unsettled(claim: &Standing) -> Finding {
    let is_routine = matches!(claim.state, State::Unlocked | State::Unrun | State::Retracted);
    let why = format!("falsum claim why {}", shell_word(&claim.name));
    let next = claim.next.as_ref().unwrap_or(&why);
    let message =
        format!("The claim {} is {}. {} Next: `{next}`.", quoted(&claim.name), claim.state, claim.reason);
    Finding::new(if is_routine { Level::Info } else { Level::Warn }, CLAIMS, message)
}

pub(super) fn ledger(project: &Project) -> Vec<Finding> {
    let path = project.ledger_path();
    if !path.exists() {
        // A ledger that the user named is one that they expect.
        let (level, remedy) = match project.ledger {
            Some(_) => (Level::Warn, "Check --ledger."),
            None => (Level::Info, "The first lock or registration starts it."),
        };
        return vec![Finding::new(
            level,
            LEDGER,
            format!("There is no ledger at {}. {remedy}", path.display()),
        )];
    }
    let chain = match Ledger::read_keeping(&path, |_| false) {
        Ok(ledger) => ledger.chain,
        Err(error) => return vec![blocked(LEDGER, "The ledger", &error)],
    };
    let as_check = |finding: Finding| match finding.code {
        Code::EmptyLedger => {
            Finding::warn(LEDGER, format!("{} If it had entries, restore it.", finding.message))
        }
        Code::Chain => Finding::ok(LEDGER, format!("{}: {}", path.display(), finding.message)),
        _ => Finding::new(finding.level, LEDGER, finding.message),
    };
    chain.findings(&path).into_iter().map(as_check).collect()
}
