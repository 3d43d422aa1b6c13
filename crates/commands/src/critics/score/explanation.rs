//! The columns that say why a row got its score.

use falsum_critics::{Explains, Judgement};
use falsum_data::table::{Column, Table};
use falsum_evidence::Result;

use super::Critic;

pub(super) fn names(critic: Critic, explains: Explains) -> Vec<String> {
    let parts: &[_] = match explains {
        Explains::Nothing => &[],
        Explains::Reason => &["reason"],
        Explains::Sentences => &["sentence", "start", "end", "evidence"],
    };
    parts.iter().map(|part| format!("{critic}_{part}")).collect()
}

/// Whether a table has a critic's explanations.
pub(crate) fn is_in(table: &Table, critic: &str) -> bool {
    table.names().iter().any(|name| matches!(name.strip_prefix(critic), Some("_sentence" | "_reason")))
}

/// Offsets count characters, so that `candidate[start:end]` is the sentence in Python.
pub(super) fn write(
    critic: Critic,
    explains: Explains,
    judgements: &[Option<Judgement>],
    candidates: &Column,
    table: &mut Table,
) -> Result<()> {
    let judgements = || judgements.iter().map(Option::as_ref);
    match &names(critic, explains)[..] {
        [reason] => table.set_texts(
            reason,
            judgements().map(|own| own.and_then(|own| own.reason.as_deref()).unwrap_or("")),
        ),
        [sentence, start, end, evidence] => {
            let worst =
                || judgements().zip(candidates.texts()).map(|(own, text)| Some((own?.worst()?, text)));
            table.set_texts(
                sentence,
                worst().map(|own| own.map_or("", |(remark, text)| &text[remark.span.clone()])),
            )?;
            for (name, side) in [(start, 0), (end, 1)] {
                let offsets = worst().map(|own| {
                    own.map(|(remark, text)| {
                        text[..[remark.span.start, remark.span.end][side]].chars().count()
                    })
                });
                table.set_values(name, offsets.map(Into::into))?;
            }
            table.set_texts(evidence, worst().map(|own| own.map_or("", |(remark, _)| &remark.evidence)))
        }
        _ => Ok(()),
    }
}
