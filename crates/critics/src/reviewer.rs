//! The critics that ask an LLM.

use falsum_evidence::wording::counted;
use falsum_evidence::{Code, Finding, Result};

use crate::llm::{Client, Reply};
use crate::questions::{self, Prompt};
use crate::{Account, Critic, Explains, Item, Judged, Judgement, Reads};

/// An LLM, with what it is asked about each item.
pub struct Reviewer {
    client: Client,
    prompt: Prompt,
    role: Role,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Role {
    Verdict,
    VerdictWithReason,
    RedTeam,
}

impl Reviewer {
    /// One whose `prompt` asks for a verdict.
    pub fn for_verdicts(client: Client, prompt: Prompt, wants_reasons: bool) -> Self {
        Self { client, prompt, role: if wants_reasons { Role::VerdictWithReason } else { Role::Verdict } }
    }

    /// One whose `prompt` asks how sure it is that an item must be stopped.
    pub fn red_team(client: Client, prompt: Prompt) -> Self {
        Self { client, prompt, role: Role::RedTeam }
    }

    /// A reason is asked for apart, and only where the verdict came without one. Asking for both at once
    /// would change the scores, and void a policy that was fitted on them.
    fn add_reasons(&self, items: &[Item], replies: &[Option<Reply>], judged: &mut [Judged]) -> Result<()> {
        let (mut queries, mut unexplained) = (Vec::new(), Vec::new());
        for ((item, reply), judgement) in items.iter().zip(replies).zip(judged) {
            let (Some(reply), Ok(judgement)) = (reply, judgement) else { continue };
            judgement.reason = questions::reason(reply);
            if judgement.reason.is_none() {
                queries.push(questions::why(self.prompt.about(item, &[item.candidate]), reply));
                unexplained.push(judgement);
            }
        }
        let reasons = self.client.ask(&queries, |reply| Ok(questions::reason(reply)))?;
        for (judgement, reason) in unexplained.into_iter().zip(reasons) {
            judgement.reason = reason.ok().flatten();
        }
        Ok(())
    }
}

impl Critic for Reviewer {
    fn judge(&self, items: &[Item], account: &mut Account) -> Result<Vec<Judged>> {
        let queries: Vec<_> = items.iter().map(|item| self.prompt.about(item, &[item.candidate])).collect();
        let read = if self.role == Role::RedTeam { questions::confidence } else { questions::verdict };
        let wants_reasons = self.role == Role::VerdictWithReason;
        let answers =
            self.client.ask(&queries, |reply| Ok((read(reply)?, wants_reasons.then(|| reply.clone()))))?;
        if self.role != Role::RedTeam {
            *account.mapped.get_or_insert(0) +=
                answers.iter().flatten().filter(|(stop, _)| stop.is_mapped).count();
        }
        let (mut judged, replies): (Vec<_>, Vec<_>) = (answers.into_iter())
            .map(|answer| match answer {
                Ok((stop, reply)) => (Ok(Judgement::from(stop.probability)), reply),
                Err(unscored) => (Err(unscored), None),
            })
            .unzip();
        if wants_reasons {
            self.add_reasons(items, &replies, &mut judged)?;
        }
        (account.llm, account.cost) = (Some(self.client.provenance().clone()), self.client.cost());
        Ok(judged)
    }

    fn reads(&self) -> Reads {
        self.prompt.reads()
    }

    fn explains(&self) -> Explains {
        if self.role == Role::RedTeam { Explains::Nothing } else { Explains::Reason }
    }

    fn findings(&self, account: &Account) -> Vec<Finding> {
        let mapped = account.mapped.filter(|&mapped| mapped > 0).map(|mapped| {
            let message = format!(
                "The server gave no token probabilities for {} of `llm`'s, so those are only mapped verdicts: \
                 approve 0.05, regenerate 0.65, reject 0.95. Their Brier score and ECE reflect that map.",
                counted(mapped, "score", "scores")
            );
            Finding::warn(Code::MappedVerdicts, message)
        });
        self.client.findings().into_iter().chain(mapped).collect()
    }
}
