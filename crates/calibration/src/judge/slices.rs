//! The checks of many slices as one family: among enough small ones, any judge fails somewhere.

use falsum_evidence::Level;
use falsum_stats::holm;

use super::{Chance, Check};

/// Turns a slice's FAIL into a WARN unless chance is ruled out at `alpha`, by Holm's adjustment over
/// the checks of all the slices.
pub fn allow_for_chance<'a>(overall: &[Check], slices: impl IntoIterator<Item = &'a mut Check>, alpha: f64) {
    let with_chance = |check: &'a mut Check| {
        let chance = match check.chance? {
            Chance::Known(chance) => chance,
            Chance::AllAlike(verdicts) => {
                let whole = overall.iter().find(|whole| whole.finding.code == check.finding.code);
                let share = whole.and_then(|whole| whole.figure).unwrap_or(1.0);
                if check.finding.level == Level::Fail { share.powf(verdicts as f64) } else { 1.0 }
            }
        };
        Some((check, chance))
    };
    let (checks, chances): (Vec<_>, Vec<_>) = slices.into_iter().filter_map(with_chance).unzip();
    for (check, adjusted) in checks.into_iter().zip(holm(&chances)) {
        if check.finding.level == Level::Fail && adjusted > alpha {
            check.finding.level = Level::Warn;
            check.finding.message = format!(
                "Among all the slices, chance could explain this (adjusted p = {adjusted:.3}). Taken alone: {}",
                check.finding.message
            );
        }
    }
}
