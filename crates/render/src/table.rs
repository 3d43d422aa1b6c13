use crate::Tone;

/// What every format shows for a figure that is undefined.
const UNDEFINED: &str = "n/a";

/// Rows of [`Cell`]s under a header. Columns of numbers are aligned to the right.
#[derive(Debug, Clone)]
pub struct Table {
    pub(crate) header: Vec<String>,
    pub(crate) rows: Vec<Vec<Cell>>,
    pub(crate) note: Option<String>,
    pub(crate) is_main: bool,
}

impl Table {
    /// A table without rows.
    pub fn new<S: Into<String>>(header: impl IntoIterator<Item = S>) -> Self {
        Self {
            header: header.into_iter().map(Into::into).collect(),
            rows: Vec::new(),
            note: None,
            is_main: false,
        }
    }

    /// Adds a row. A short one is filled with empty cells.
    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) -> &mut Self {
        let mut row: Vec<_> = cells.into_iter().collect();
        row.resize(self.header.len(), Cell::text(""));
        self.rows.push(row);
        self
    }

    /// Sets the line under the table, which explains its marks or intervals.
    pub fn note(&mut self, text: impl Into<String>) -> &mut Self {
        self.note = Some(text.into());
        self
    }

    /// Makes this the table that CSV and LaTeX print, in place of the document's first.
    pub fn mark_as_main(&mut self) -> &mut Self {
        self.is_main = true;
        self
    }

    pub(crate) fn column(&self, index: usize) -> impl Iterator<Item = &Cell> {
        self.rows.iter().map(move |row| &row[index])
    }

    pub(crate) fn is_numeric(&self, column: usize) -> bool {
        self.column(column).any(|cell| !matches!(cell.value, Value::Text(_)))
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Notation {
    Fixed,
    Percent,
    /// Fixed, unless that would show a figure above zero as zero.
    Small,
}

#[derive(Debug, Clone)]
pub(crate) enum Value {
    Text(String),
    Count(u64),
    Figure(Option<f64>),
}

/// One value of a table. People see it rounded; CSV keeps every digit.
#[derive(Debug, Clone)]
pub struct Cell {
    pub(crate) value: Value,
    pub(crate) interval: Option<[f64; 2]>,
    pub(crate) spread: Option<f64>,
    pub(crate) mark: String,
    pub(crate) tone: Tone,
    pub(crate) is_strong: bool,
    notation: Notation,
    decimals: usize,
    is_signed: bool,
}

impl Cell {
    fn new(value: Value, notation: Notation, decimals: usize) -> Self {
        let (mark, tone) = (String::new(), Tone::Plain);
        Self {
            value,
            interval: None,
            spread: None,
            mark,
            tone,
            is_strong: false,
            notation,
            decimals,
            is_signed: false,
        }
    }

    /// Plain text, which may be a user's.
    pub fn text(text: impl ToString) -> Self {
        Self::new(Value::Text(text.to_string()), Notation::Fixed, 0)
    }

    /// A whole number.
    pub fn count(count: usize) -> Self {
        Self::new(Value::Count(count as u64), Notation::Fixed, 0)
    }

    /// A figure to four decimals. `None` is undefined.
    pub fn figure(value: impl Into<Option<f64>>) -> Self {
        Self::new(Value::Figure(value.into()), Notation::Fixed, 4)
    }

    /// A share in [0, 1], shown as a percentage.
    pub fn percent(share: impl Into<Option<f64>>) -> Self {
        Self::new(Value::Figure(share.into()), Notation::Percent, 1)
    }

    /// A figure that may be tiny, such as a p-value, and must not be shown as zero.
    pub fn small(value: impl Into<Option<f64>>) -> Self {
        Self::new(Value::Figure(value.into()), Notation::Small, 4)
    }

    /// Shows this many decimals.
    #[must_use]
    pub fn decimals(self, decimals: usize) -> Self {
        Self { decimals, ..self }
    }

    /// Shows a plus sign too, as differences need.
    #[must_use]
    pub fn signed(self) -> Self {
        Self { is_signed: true, ..self }
    }

    /// Shows an interval beside the figure. CSV gives its ends two more columns.
    #[must_use]
    pub fn within(self, interval: impl Into<Option<[f64; 2]>>) -> Self {
        Self { interval: interval.into(), ..self }
    }

    /// Shows a standard deviation beside the figure. CSV gives it one more column.
    #[must_use]
    pub fn spread(self, spread: Option<f64>) -> Self {
        Self { spread, ..self }
    }

    /// Adds a significance mark, as a superscript where the format has them.
    #[must_use]
    pub fn marked(self, mark: impl Into<String>) -> Self {
        Self { mark: mark.into(), ..self }
    }

    /// Colours the cell.
    #[must_use]
    pub fn toned(self, tone: impl Into<Tone>) -> Self {
        Self { tone: tone.into(), ..self }
    }

    /// Sets the cell in bold.
    #[must_use]
    pub fn strong(self) -> Self {
        Self { is_strong: true, ..self }
    }

    /// The cell as people see it, without its mark. Views use it to put a figure in a sentence.
    pub fn shown(&self) -> String {
        match self.shown_apart() {
            (value, Some(interval)) => format!("{value} {interval}"),
            (value, None) => value,
        }
    }

    /// The value, and its interval.
    pub(crate) fn shown_apart(&self) -> (String, Option<String>) {
        let value = match &self.value {
            Value::Text(text) => text.clone(),
            Value::Count(count) => count.to_string(),
            Value::Figure(figure) => self.rounded(figure.unwrap_or(f64::NAN)),
        };
        let value = self.spread.map(|spread| format!("{value} ± {}", self.rounded(spread))).unwrap_or(value);
        (value, self.interval.map(|[low, high]| format!("[{}, {}]", self.rounded(low), self.rounded(high))))
    }

    fn rounded(&self, figure: f64) -> String {
        if figure.is_nan() {
            return UNDEFINED.into();
        }
        let decimals = self.decimals;
        let digits = match self.notation {
            Notation::Percent => format!("{:.decimals$}%", 100.0 * figure.abs()),
            Notation::Small if figure != 0.0 && figure.abs() < 0.99 * 0.1f64.powi(decimals as i32) => {
                format!("{:.1e}", figure.abs())
            }
            _ => format!("{:.decimals$}", figure.abs()),
        };
        let sign = match (figure < 0.0, self.is_signed) {
            (true, _) => "-",
            (false, true) => "+",
            (false, false) => "",
        };
        format!("{sign}{digits}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn figures_are_rounded_for_reading() {
        assert_eq!(
            Cell::figure(0.03614).signed().within([-0.001, 0.07]).shown(),
            "+0.0361 [-0.0010, +0.0700]"
        );
        assert_eq!(Cell::percent(0.8421).shown(), "84.2%");
        assert_eq!(Cell::figure(None).shown(), "n/a");
        assert_eq!(Cell::figure(-0.0).shown(), "0.0000");
    }

    #[test]
    fn a_tiny_figure_is_never_shown_as_zero() {
        assert_eq!(Cell::small(7.09e-6).shown(), "7.1e-6");
        assert_eq!(Cell::small(0.0001).shown(), "0.0001");
        assert_eq!(Cell::small(0.0).shown(), "0.0000");
    }
}
