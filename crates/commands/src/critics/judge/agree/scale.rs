//! Which grades count. One off the scale is named, and never becomes a category of its own.

use falsum_calibration::grades;
use falsum_evidence::wording::{listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};

use super::AgreeRequest;
use super::read::Rater;
use crate::judge::check_scale;
use crate::judge::grade::Grade;

/// Enough for 0 to 100.
const MOST_GRADES: usize = 101;
/// With more different fractions than this, a column holds measurements and not grades.
const MOST_FRACTIONS: usize = 20;

pub(super) struct Scale {
    /// Empty if the reference is continuous.
    pub grades: Vec<Grade>,
    pub is_ordered: bool,
}

impl Scale {
    pub fn new(request: &AgreeRequest, reference: &Rater) -> Result<Self> {
        check_scale(request.scale)?;
        let seen = Grade::distinct(reference.grades.iter().flatten());
        let numbers: Vec<_> = seen.iter().filter_map(Grade::number).collect();
        let refused =
            |has: String, remedy: &str| Error::input(format!("{} {has}", quoted(&reference.name)), remedy);
        let ordered = |grades| Ok(Self { grades, is_ordered: true });
        match (request.scale, &numbers[..]) {
            _ if seen.is_empty() => Err(refused("has no grade".into(), "Name the reference's grades.")),
            _ if !request.order.is_empty() => ordered(typed_order(request)?),
            _ if are_measurements(&seen) => ordered(Vec::new()),
            (Some(ends), _) => ordered(between(ends, &numbers)),
            (None, []) if seen.len() <= MOST_GRADES => Ok(Self { grades: seen, is_ordered: false }),
            (None, []) => {
                Err(refused(format!("has {} different values", seen.len()), "Name a column of grades."))
            }
            (None, _) if numbers.len() < seen.len() => Err(refused(
                format!(
                    "mixes numbers with {}",
                    listed(seen[numbers.len()..].iter().map(ToString::to_string))
                ),
                "Say which grades count, with --scale 0..3 or --grades bad,fair,good.",
            )),
            (None, _) => ordered(between([numbers[0], numbers[numbers.len() - 1]], &numbers)),
        }
    }

    pub fn kind(&self) -> grades::Scale {
        match self.grades.len() {
            0 => grades::Scale::Measured,
            count if self.is_ordered => grades::Scale::Ordinal(count),
            count => grades::Scale::Nominal(count),
        }
    }

    /// A grade's place, or a measurement as it is.
    pub fn value(&self, grade: &Grade) -> Option<f64> {
        if self.grades.is_empty() { grade.number() } else { self.place(grade).map(|place| place as f64) }
    }

    /// A grade's place on the scale.
    pub fn place(&self, grade: &Grade) -> Option<usize> {
        self.grades.iter().position(|other| other == grade)
    }
}

/// Warns of a highest grade that is given once and lies far above the rest, as a row of totals does.
pub(super) fn stray_grade(request: &AgreeRequest, reference: &Rater) -> Option<Finding> {
    let seen = Grade::distinct(reference.grades.iter().flatten());
    let numbers: Vec<_> = seen.iter().filter_map(Grade::number).collect();
    let &[low, .., next, high] = &numbers[..] else { return None };
    let given = reference.grades.iter().flatten().filter(|grade| grade.number() == Some(high)).count();
    let message = format!(
        "{} gives {high} once, and otherwise {low} to {next}. It counts as a grade: if it is a total or a slip, \
         remove it, or give --scale {low}..{next}.",
        quoted(&reference.name)
    );
    let is_stray =
        given == 1 && high - next > next - low && request.scale.is_none() && request.order.is_empty();
    is_stray.then(|| Finding::warn(Code::StrayGrade, message))
}

/// Whether these different values are too many to be the grades of a scale.
pub(super) fn are_measurements(distinct: &[Grade]) -> bool {
    let numbers = || distinct.iter().filter_map(Grade::number);
    numbers().count() > MOST_GRADES
        || numbers().filter(|number| number.fract() != 0.0).count() > MOST_FRACTIONS
}

/// The reference's own numbers between the ends, and the whole numbers that it happens not to use.
fn between([low, high]: [f64; 2], used: &[f64]) -> Vec<Grade> {
    let whole =
        (0..MOST_GRADES).map(|step| low.ceil() + step as f64).filter(|_| high - low < MOST_GRADES as f64);
    let numbers = whole.chain(used.iter().copied()).filter(|number| (low..=high).contains(number));
    Grade::distinct(&numbers.map(Grade::Number).collect::<Vec<_>>())
}

fn typed_order(request: &AgreeRequest) -> Result<Vec<Grade>> {
    let grades: Vec<_> = request.order.iter().map(|text| Grade::typed(text)).collect();
    if request.scale.is_some() {
        Err(Error::usage("--scale and --grades both give the scale", "Keep one."))
    } else if Grade::distinct(&grades).len() < grades.len() || !(2..=MOST_GRADES).contains(&grades.len()) {
        let remedy = format!("List 2 to {MOST_GRADES} different grades, from lowest to highest.");
        Err(Error::usage(format!("--grades is {}", listed(&request.order)), remedy))
    } else {
        Ok(grades)
    }
}
