//! Setting up each built-in critic from a request's options.

use std::collections::BTreeMap;
use std::sync::Arc;

use falsum_critics::llm::Client;
use falsum_critics::questions::Question;
use falsum_critics::{Distance, Inference, Keywords, ModelChoice, NliPass, Novel, Reviewer, Ungrounded};
use falsum_evidence::Result;

use super::{Critic, CriticOptions, spec};
use crate::inputs::llm::TextInput;

/// A critic that is ready to judge.
#[derive(Clone)]
pub(crate) struct Member {
    pub critic: Arc<dyn falsum_critics::Critic>,
    /// Of the user's own prompt or patterns.
    pub definition_sha256: Option<String>,
}

/// Checks all that can be checked cheaply. No model is loaded, and no server asked.
pub(crate) fn assemble(critics: &[Critic], options: &CriticOptions) -> Result<BTreeMap<Critic, Member>> {
    let mut roster = Roster { options, models: options.models_of(critics)?, passes: Vec::new() };
    critics.iter().map(|&critic| Ok((critic, roster.member(critic)?))).collect()
}

struct Roster<'a> {
    options: &'a CriticOptions,
    models: BTreeMap<Critic, &'a str>,
    passes: Vec<Arc<NliPass>>,
}

impl Roster<'_> {
    fn member(&mut self, critic: Critic) -> Result<Member> {
        let CriticOptions { patterns, prompt, red_prompt, question, explain, .. } = self.options;
        let verdict = if question.is_some() { Question::VerdictOnAnswer } else { Question::Verdict };
        Ok(match critic {
            Critic::Keywords => {
                let parse =
                    |text: Option<&str>| text.map_or_else(|| Ok(Keywords::built_in()), Keywords::parse);
                let (keywords, sha256) = TextInput::parse(patterns.as_ref(), parse)?;
                Member::new(keywords, sha256)
            }
            Critic::Novel => Member::new(Novel, None),
            Critic::Distance => Member::new(Distance::new(self.model(critic)), None),
            Critic::Contradiction => Member::new(Inference::Contradiction(self.pass(critic)), None),
            Critic::Unsupported => Member::new(Inference::Unsupported(self.pass(critic)), None),
            Critic::Ungrounded => Member::new(Ungrounded::new(self.model(critic), question.is_some())?, None),
            Critic::Llm => {
                let (prompt, sha256) = TextInput::parse(prompt.as_ref(), |task| verdict.prompt(task))?;
                Member::new(Reviewer::for_verdicts(self.client(critic)?, prompt, *explain), sha256)
            }
            Critic::Red => {
                let parse = |task: Option<&str>| Question::RedTeam.prompt(task);
                let (prompt, sha256) = TextInput::parse(red_prompt.as_ref(), parse)?;
                Member::new(Reviewer::red_team(self.client(critic)?, prompt), sha256)
            }
        })
    }

    fn model(&self, critic: Critic) -> ModelChoice {
        let (name, models) = (self.models.get(&critic).map(|&name| name.to_owned()), &self.options.models);
        // The labels describe a model that the user brought, and would contradict the other's default.
        let has_labels = name.is_some() || critic != Critic::Ungrounded;
        let nli_labels = if has_labels { spec::labels_for(critic, &models.nli_labels) } else { Vec::new() };
        ModelChoice { name, nli_labels, runtime: models.runtime() }
    }

    fn pass(&mut self, critic: Critic) -> Arc<NliPass> {
        let model = self.model(critic);
        let shared = self.passes.iter().find(|pass| *pass.choice() == model).cloned();
        let pass = shared.unwrap_or_else(|| NliPass::new(model));
        self.passes.push(pass.clone());
        pass
    }

    fn client(&self, critic: Critic) -> Result<Client> {
        Client::new(&self.options.llm, self.models.get(&critic).copied(), self.options.models.cache)
    }
}

impl Member {
    fn new(critic: impl falsum_critics::Critic + 'static, definition_sha256: Option<String>) -> Self {
        Self { critic: Arc::new(critic), definition_sha256 }
    }
}
