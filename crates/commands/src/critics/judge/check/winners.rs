//! The ways in which pairwise judges name the answer that won.

use falsum_calibration::judge::Winner;
use falsum_evidence::wording::quoted;
use falsum_evidence::{Error, Result};

use super::CheckRequest;
use crate::judge::grade::Grade;

/// What a table's verdicts mean.
pub(super) struct Spelling {
    /// The values for the first answer and the second.
    ends: [Grade; 2],
    ties: Vec<Grade>,
}

impl Spelling {
    /// What the request says, and otherwise what these verdicts show.
    pub fn new<'a>(request: &CheckRequest, verdicts: impl Iterator<Item = &'a Grade>) -> Result<Self> {
        let ties: Vec<_> = request.tie_values.iter().map(|value| Grade::typed(value)).collect();
        let ends = match &request.winner_values {
            Some(values) => values.each_ref().map(|value| Grade::typed(value)),
            None => {
                let numbers = verdicts.filter(|grade| !ties.contains(grade)).filter_map(Grade::number);
                numbering(&numbers.collect::<Vec<_>>())?.map(Grade::Number)
            }
        };
        if ends[0] == ends[1] {
            return Err(Error::usage(
                "--winner-values gives both answers one value",
                "Give two different values.",
            ));
        }
        match ties.iter().find(|tie| request.winner_values.is_some() && ends.contains(tie)) {
            Some(both) => Err(Error::usage(
                format!("{} is said to mean both a winner and a tie", quoted(&both.to_string())),
                "Give it to one of --winner-values and --tie-value.",
            )),
            None => Ok(Self { ends, ties }),
        }
    }

    pub fn winner(&self, grade: &Grade) -> Option<Winner> {
        let [first, second] = &self.ends;
        match grade {
            _ if self.ties.contains(grade) => Some(Winner::Tie),
            _ if grade == first => Some(Winner::First),
            _ if grade == second => Some(Winner::Second),
            Grade::Word(word) => usual_word(word),
            // A number between the two is a weighted preference, as AlpacaEval's is.
            Grade::Number(number) => {
                match (number - first.number()?) / (second.number()? - first.number()?) {
                    0.5 => Some(Winner::Tie),
                    0.0..0.5 => Some(Winner::First),
                    0.5..1.0 => Some(Winner::Second),
                    _ => None,
                }
            }
        }
    }
}

/// Tools number the answers 0 and 1, or 1 and 2, so a 1 can be read only beside another number.
fn numbering(numbers: &[f64]) -> Result<[f64; 2]> {
    let has = |test: fn(f64) -> bool| numbers.iter().any(|&number| test(number));
    let is_weighted = has(|number| 0.0 < number && number < 1.0 && number != 0.5);
    let (is_low, is_high) =
        (has(|number| (0.0..1.0).contains(&number)), has(|number| 1.0 < number && number <= 2.0));
    let (seen, remedy) = match (is_low, is_high) {
        (false, true) => return Ok([1.0, 2.0]),
        (true, false) if is_weighted => (
            "are fractions between 0 and 1",
            "Give --winner-values 1,0 if they are the chance that the first answer wins, or 0,1 for the second's.",
        ),
        (false, false) if has(|number| number == 1.0) => ("are all 1", "Give --winner-values 0,1 or 1,2."),
        (true, true) => (
            "include both 0 and 2, or numbers near them",
            "Give --winner-values 0,1 or 1,2, and --tie-value if the third number is a tie.",
        ),
        (_, false) => return Ok([0.0, 1.0]),
    };
    let cause = format!("its numbered verdicts {seen}, so it isn't clear which means the first answer");
    Err(Error::input(cause, remedy))
}

/// Arena-Hard writes `[[A>>B]]` for a clear win, and MT-Bench `[[C]]` for a tie.
fn usual_word(word: &str) -> Option<Winner> {
    let bare: String = word.trim_end_matches('.').chars().filter(|c| !" _-[]()".contains(*c)).collect();
    match bare.as_str() {
        "a" | "first" | "left" | "modela" | "a>b" | "a>>b" | "b<a" | "b<<a" => Some(Winner::First),
        "b" | "second" | "right" | "modelb" | "b>a" | "b>>a" | "a<b" | "a<<b" => Some(Winner::Second),
        "tie" | "draw" | "same" | "equal" | "both" | "neither" | "bothgood" | "bothbad" | "tiebothbad"
        | "a=b" | "b=a" | "a~=b" => Some(Winner::Tie),
        "c" if word.starts_with("[[") => Some(Winner::Tie),
        _ => None,
    }
}
