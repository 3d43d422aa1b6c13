//! The LLMs that studies ask. Their replies are committed, so that figures recompute without a server.

use falsum_commands::inputs::llm::Api;
use falsum_commands::score::{Critic, CriticOptions};

use super::labelled::{LabelledSet, score_with};
use super::prelude::*;

/// The published study's critics, cheapest first.
pub(super) const PUBLISHED_CRITICS: [Critic; 4] =
    [Critic::Keywords, Critic::Contradiction, Critic::Llm, Critic::Red];

pub(super) struct Llm {
    name: &'static str,
    /// Its file in `reports/replies/`.
    record: &'static str,
    /// How to serve it and record its replies.
    remedy: &'static str,
}

pub(super) const SMOLLM: Llm = Llm {
    name: "SmolLM2-1.7B-Instruct-Q4_0",
    record: "smollm2-1.7b.jsonl",
    remedy: "Run `make replies` in Falsum's repository.",
};

pub(super) const QWEN: Llm = Llm {
    name: "qwen2.5:3b",
    record: "qwen2.5-3b.jsonl",
    remedy: "With Ollama running, type `ollama pull qwen2.5:3b` and then `falsum report critics/qwen --model qwen2.5:3b`.",
};

impl Llm {
    /// A set with the local critics' columns, and this LLM's as `llm` and `red`.
    pub(super) fn scored(&self, set: &LabelledSet, lab: &Lab, sheet: &mut Sheet) -> Result<TableInput> {
        let folder = lab.root.join("reports/replies");
        let mut options = self.options(set, lab);
        options.llm.replay_only = !lab.serves(self.name);
        if options.llm.replay_only && !folder.join(self.record).exists() {
            return Err(Error::blocked(format!("no reply of {} is recorded", self.name), self.remedy));
        }
        std::fs::create_dir_all(&folder).map_err(|error| Error::writing(&folder, &error))?;
        options.llm.replies = Some(folder.join(self.record));
        let report = score_with(set.scored(lab, sheet)?, &[Critic::Llm, Critic::Red], options, sheet)?;
        sheet.ran([
            &serde_json::json!({ "name": self.name, "replies": format!("reports/replies/{}", self.record) }),
        ]);
        Ok(report.table)
    }

    /// Options that ask the server itself, as a timing must.
    pub(super) fn live(&self, set: &LabelledSet, lab: &Lab) -> Result<CriticOptions> {
        let absent = || Error::blocked(format!("no server of {} is named", self.name), self.remedy);
        lab.serves(self.name).then(|| self.options(set, &lab.uncached())).ok_or_else(absent)
    }

    fn options(&self, set: &LabelledSet, lab: &Lab) -> CriticOptions {
        let mut options = set.options(lab);
        options.models.models = vec![self.name.to_owned()];
        options.llm = lab.llm.clone();
        // A recorded reply is found by these too. A verdict or a confidence is a few tokens.
        (options.llm.api, options.llm.max_tokens, options.llm.temperature) = (Some(Api::Ollama), 12, None);
        options
    }
}
