//! Whether a judge answers, repeats itself, agrees with another and tells items apart.

use falsum_evidence::{Code, Level};
use falsum_stats::binomial::at_least;

use super::{Chance, Check, Share};
use crate::intervals::Sampling;
use crate::kappa::Ratings;

const MOST_UNPARSED: f64 = 0.10;
const MOST_FLIPS: f64 = 0.20;
const FEWEST_RATED: usize = 3;
const POOR_KAPPA: f64 = 0.20;
const FAIR_KAPPA: f64 = 0.40;
const MOST_ON_ONE_SCORE: f64 = 0.90;

/// The share of verdicts that couldn't be parsed.
pub fn parsing<T>(verdicts: impl IntoIterator<Item = Option<T>>) -> Check {
    const CODE: Code = Code::JudgeParse;
    let Some(unparsed) = Share::of(verdicts.into_iter().map(|verdict| verdict.is_none())) else {
        return Check::without_input(CODE, "no verdict");
    };
    let (level, meaning) = match unparsed.value() {
        1.0 => (Level::Fail, " There is nothing to check: read the judge's replies, and mend its prompt."),
        share if share > MOST_UNPARSED => {
            (Level::Warn, " The rest may be the easy items, which would flatter the judge.")
        }
        _ => (Level::Ok, ""),
    };
    Check::of_share(level, CODE, format!("{unparsed} verdicts couldn't be parsed.{meaning}"), unparsed)
        .by_chance(Chance::AllAlike(unparsed.of))
}

/// ⑭ The share of items whose verdict changed when the judge was asked again. Each item lists its verdicts.
pub fn consistency<T: PartialEq, R: AsRef<[Option<T>]>>(items: impl IntoIterator<Item = R>) -> Check {
    const CODE: Code = Code::JudgeConsistency;
    let has_flipped = |verdicts: R| {
        let parsed: Vec<_> = verdicts.as_ref().iter().flatten().collect();
        (parsed.len() > 1).then(|| parsed.iter().any(|verdict| *verdict != parsed[0]))
    };
    let Some(flips) = Share::of(items.into_iter().filter_map(has_flipped)) else {
        return Check::without_input(CODE, "no item with two parsed verdicts");
    };
    let (level, meaning) = match flips.value() > MOST_FLIPS {
        true => (Level::Fail, " One run of this judge is noise: lower its temperature, or take a majority."),
        false => (Level::Ok, ""),
    };
    Check::of_share(
        level,
        CODE,
        format!("{flips} items got another verdict when asked again.{meaning}"),
        flips,
    )
    .by_chance(Chance::Known(at_least(flips.count, flips.of, MOST_FLIPS)))
}

/// ⑯ Cohen's κ between two judges. Judges who never use a second category are taken to have κ = 1.
pub fn inter_rater<T: PartialOrd>(pairs: impl IntoIterator<Item = (Option<T>, Option<T>)>) -> Check {
    const CODE: Code = Code::InterRater;
    let pairs: Vec<_> = pairs.into_iter().filter_map(|(first, second)| first.zip(second)).collect();
    let items = pairs.len();
    if items == 0 {
        return Check::without_input(CODE, "no item that both judges rated");
    } else if items < FEWEST_RATED {
        let message =
            format!("Both judges rated only {items} of the items; κ needs at least {FEWEST_RATED}.");
        return Check::new(Level::Fail, CODE, message, None, items).by_chance(Chance::Known(1.0));
    }
    let mut ratings = sorted(pairs.iter().flat_map(|(first, second)| [first, second]));
    ratings.dedup();
    let category = |rating: &T| ratings.partition_point(|other| *other < rating);
    let places = pairs.iter().map(|(first, second)| (category(first), category(second)));
    let influence = Ratings::new(ratings.len(), places.collect()).kappa();
    let kappa = influence.as_ref().map(|kappa| kappa.value);
    let (level, meaning) = match kappa {
        None => (Level::Ok, " Both gave one rating throughout, so their agreement shows little."),
        Some(..POOR_KAPPA) => (Level::Fail, " They hardly agree beyond chance, so trust at most one."),
        Some(..FAIR_KAPPA) => (Level::Warn, " A result may not hold under the other judge."),
        Some(_) => (Level::Ok, ""),
    };
    let kappa = kappa.unwrap_or(1.0);
    let message = format!("The two judges have Cohen's κ {kappa:.3} on {items} items.{meaning}");
    let too_low = influence.filter(|_| kappa < FAIR_KAPPA);
    let chance =
        too_low.and_then(|kappa| kappa.p_value(&Sampling::independent(items), FAIR_KAPPA)).unwrap_or(1.0);
    Check::new(level, CODE, message, Some(kappa), items).by_chance(Chance::Known(chance))
}

/// ⑰ The share of scores on the commonest one. How many scores are distinct is not held against a judge:
/// its scale sets that, however many items there are.
pub fn score_sanity<T: PartialOrd>(scores: impl IntoIterator<Item = Option<T>>) -> Check {
    const CODE: Code = Code::JudgeScoreSanity;
    let scores = sorted(scores.into_iter().flatten());
    let counts: Vec<_> = scores.chunk_by(|a, b| a == b).map(<[T]>::len).collect();
    let Some(&count) = counts.iter().max() else { return Check::without_input(CODE, "no parsed score") };
    let modal = Share { count, of: scores.len() };
    let (level, meaning) = match counts.len() {
        1 => (Level::Fail, "the judge tells no item from another".into()),
        _ if modal.value() > MOST_ON_ONE_SCORE => (Level::Warn, "the judge hardly tells items apart".into()),
        distinct => (Level::Ok, format!("the judge gave {distinct} different ones")),
    };
    Check::of_share(level, CODE, format!("{modal} verdicts are the commonest one: {meaning}."), modal)
        // The first verdict may be any, and the others must match it.
        .by_chance(Chance::AllAlike(modal.of - 1))
}

fn sorted<T: PartialOrd>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut values: Vec<_> = values.collect();
    values.sort_by(|a, b| a.partial_cmp(b).expect("readers refuse NaN"));
    values
}
