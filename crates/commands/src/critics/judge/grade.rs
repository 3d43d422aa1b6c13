//! A judge's grade as a table holds it.

use std::fmt;

use falsum_data::table::Column;

use crate::inputs::labels::truth;

/// Numbers come before words, and are never NaN.
#[derive(Debug, Clone, PartialEq, PartialOrd)]
pub(crate) enum Grade {
    Number(f64),
    /// In lower case.
    Word(String),
}

impl Grade {
    /// Each row's grade. `None` is an empty cell.
    pub fn column(column: &Column) -> Vec<Option<Self>> {
        let grade = |row| {
            let text = column.value(row)?;
            let number = column.number(row).ok().flatten().filter(|number| number.is_finite());
            Some(number.map_or_else(|| Self::Word(text.to_lowercase()), Self::Number))
        };
        (0..column.len()).map(grade).collect()
    }

    /// A grade that the user typed.
    pub fn typed(text: &str) -> Self {
        let number = text.trim().parse::<f64>().ok().filter(|number| number.is_finite());
        number.map_or_else(|| Self::Word(text.trim().to_lowercase()), Self::Number)
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            Self::Word(_) => None,
        }
    }

    /// Where raters write yes and no in different ways, as `True` beside `1`, makes them all 1 and 0.
    /// Beside any other number, 1 is a grade and not a yes.
    pub fn unify_truths(raters: &mut [&mut Vec<Option<Self>>]) {
        let as_truth = |grade: &Self| match grade {
            Self::Number(number) => [0.0, 1.0].contains(number).then_some(*number == 1.0),
            Self::Word(word) => truth(word),
        };
        let mut spellings = [None; 2];
        let mut is_mixed = false;
        for grade in raters.iter().flat_map(|grades| grades.iter().flatten()) {
            match as_truth(grade) {
                Some(truth) => is_mixed |= *spellings[usize::from(truth)].get_or_insert(grade) != grade,
                None if grade.number().is_some_and(|number| number != -1.0) => return,
                None => {}
            }
        }
        for grade in raters.iter_mut().filter(|_| is_mixed).flat_map(|grades| grades.iter_mut().flatten()) {
            if let Some(truth) = as_truth(grade) {
                *grade = Self::Number(truth.into());
            }
        }
    }

    /// The different grades, in order.
    pub fn distinct<'a>(grades: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let mut grades: Vec<_> = grades.into_iter().collect();
        grades.sort_by(|a, b| a.partial_cmp(b).expect("no grade is NaN"));
        grades.dedup();
        grades.into_iter().cloned().collect()
    }
}

impl fmt::Display for Grade {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(f),
            Self::Word(word) => word.fmt(f),
        }
    }
}
