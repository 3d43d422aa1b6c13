//! Each statement against every chunk of the source. As in MiniCheck, the chunk that supports it best counts,
//! and then the statement that is supported least.

use falsum_evidence::Result;
use falsum_models::Checker;
use rayon::prelude::*;

use super::Prepared;
use crate::grounding::{Check, checks, count, sentences, source, too_long_a_sentence};
use crate::{Account, Item, Judged, Judgement, Remark, Unscored};

/// An item's statements, and the chunks of its source.
type Parts = (Vec<Check>, Vec<String>);

pub(super) fn judge(
    model: &Checker,
    items: &[Item],
    account: &mut Account,
    prepared: Prepared,
) -> Result<Vec<Judged>> {
    let split = |item: &Item| {
        let chunks = model.chunks(&source::readable(item.source), sentences::of_line)?;
        Ok(chunks.map_err(Unscored::new).and_then(|chunks| Ok((checks(item)?, chunks))))
    };
    let parts: Vec<Result<Parts, Unscored>> = items.par_iter().map(split).collect::<Result<_>>()?;
    let mut pairs = Vec::new();
    for (checks, chunks) in parts.iter().flatten() {
        for check in checks {
            pairs.extend(chunks.iter().map(|chunk| [chunk.as_str(), &check.claim]));
        }
    }
    prepared(pairs.len());
    let mut doubts = model.doubts(pairs)?.into_iter();
    let mut judge = |(checks, chunks): Parts| {
        let own: Vec<_> = doubts.by_ref().take(checks.len() * chunks.len()).collect();
        let own = own.into_iter().collect::<Result<Vec<_>, _>>().map_err(|_| too_long_a_sentence())?;
        let remark = |(check, doubts): (Check, &[f64])| Remark {
            score: doubts.iter().copied().fold(1.0, f64::min),
            ..check.remark
        };
        let remarks: Vec<_> = checks.into_iter().zip(own.chunks(chunks.len().max(1))).map(remark).collect();
        count(&remarks, account);
        let score = remarks.iter().map(|remark| remark.score).fold(0.0, f64::max);
        Ok(Judgement { score, reason: None, remarks })
    };
    Ok(parts.into_iter().map(|parts| parts.and_then(&mut judge)).collect())
}
