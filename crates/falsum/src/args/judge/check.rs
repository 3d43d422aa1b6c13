use falsum_commands::inputs::Condition;
use falsum_commands::judge::{self, CheckRequest, Swapped};

use super::pair;
use crate::args::flags::labels::range;
use crate::args::flags::tables::TableFlags;
use crate::args::prelude::*;

/// Probe a judge's recorded verdicts for noise, position bias, sameness and circles; any FAIL exits 10
#[derive(FromNamed, clap::Args)]
#[command(after_help = "\
Without --verdict or --rating, the columns that `judge run` writes are read.

Example:
  falsum judge check verdicts.csv --verdict winner,winner_again --swapped-answer winner_swapped")]
pub struct Args {
    /// One row an item
    table: TableInput,
    /// A pairwise judge's verdicts (A, B or tie; 0 and 1; 1 and 2), one column for each time it was asked
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    verdict: Vec<String>,
    /// Its verdicts with the answers swapped, where A is whichever was then shown first
    #[arg(long, value_name = "COLUMN", conflicts_with = "swapped_answer")]
    swapped_place: Option<String>,
    /// Its verdicts with the answers swapped, where A is still the same answer as before
    #[arg(long, value_name = "COLUMN")]
    swapped_answer: Option<String>,
    /// The values that mean the first answer and the second, if they aren't usual ones
    #[arg(long, value_name = "FIRST,SECOND", value_delimiter = ',', allow_hyphen_values = true)]
    winner_values: Vec<String>,
    /// The values that mean a tie, if they aren't usual ones
    #[arg(long, value_name = "VALUE", value_delimiter = ',', allow_negative_numbers = true)]
    tie_value: Vec<String>,
    /// The columns that name the system behind the first answer and the second
    #[arg(long, value_name = "FIRST,SECOND", value_delimiter = ',')]
    systems: Vec<String>,
    /// A rating judge's scores, one column for each time it was asked
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    rating: Vec<String>,
    /// Its scores for another system on the same items
    #[arg(long, value_name = "COLUMN")]
    rival: Option<String>,
    /// The lowest and the highest rating; others count as unparsed
    #[arg(long, value_name = "LOW..HIGH", allow_hyphen_values = true, value_parser = range)]
    scale: Option<[f64; 2]>,
    /// A second judge's verdicts or ratings
    #[arg(long, value_name = "COLUMN")]
    other_judge: Option<String>,
    /// Also give the figures for each value of this column, or each combination of several
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    by: Vec<String>,
    /// Keep only the rows with this value
    #[arg(long, value_name = "COLUMN=VALUE")]
    r#where: Vec<Condition>,
    #[command(flatten)]
    tables: TableFlags,
}

impl Args {
    pub fn prepare(self, context: &Context) -> Result<Work> {
        let mut request = CheckRequest::new(self.tables.input(self.table));
        (request.verdicts, request.ratings) = (self.verdict, self.rating);
        request.swapped = self.swapped_place.map(Swapped::Place).or(self.swapped_answer.map(Swapped::Answer));
        request.winner_values = pair("--winner-values", self.winner_values)?;
        (request.tie_values, request.conditions) = (self.tie_value, self.r#where.into_iter().collect());
        request.systems = pair("--systems", self.systems)?;
        (request.rival, request.scale, request.other_judge) = (self.rival, self.scale, self.other_judge);
        (request.by, request.settings) = (self.by, context.settings());
        Work::of(move || judge::check(&request))
    }
}
