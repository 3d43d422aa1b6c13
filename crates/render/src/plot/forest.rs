use super::axis::Axis;
use super::{Drawing, label, segment};
use crate::Tone;
use crate::formats::class;

const ROW_HEIGHT: f64 = 26.0;
const PLOT_WIDTH: f64 = 440.0;
const LONGEST_NAME: usize = 56;
/// A generous average for 12 px text, since SVG can't measure it.
const CHARACTER_WIDTH: f64 = 8.5;

/// Estimates, one a row, each with its interval, against a line at zero or at another level.
#[derive(Debug, Clone)]
pub struct Forest {
    pub(super) title: String,
    x_label: String,
    level: f64,
    rows: Vec<Row>,
}

#[derive(Debug, Clone)]
struct Row {
    name: String,
    estimate: f64,
    interval: [f64; 2],
    tone: Tone,
}

impl Forest {
    /// A plot without rows.
    pub fn new(title: impl Into<String>, x_label: impl Into<String>) -> Self {
        Self { title: title.into(), x_label: x_label.into(), level: 0.0, rows: Vec::new() }
    }

    /// Draws the line at this level, such as chance or a bar to clear.
    pub fn against(&mut self, level: f64) -> &mut Self {
        self.level = level;
        self
    }

    /// Adds an estimate under the earlier ones.
    pub fn row(
        &mut self,
        name: impl Into<String>,
        estimate: f64,
        interval: [f64; 2],
        tone: Tone,
    ) -> &mut Self {
        self.rows.push(Row { name: name.into(), estimate, interval, tone });
        self
    }

    pub(super) fn draw(&self) -> Drawing {
        let longest = self.rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0);
        let left = 24.0 + CHARACTER_WIDTH * longest.min(LONGEST_NAME + 1) as f64;
        let bottom = ROW_HEIGHT * (self.rows.len() as f64 + 1.0);
        let figures = self.rows.iter().flat_map(|row| [row.estimate, row.interval[0], row.interval[1]]);
        let axis = Axis::covering(figures.chain([self.level]), [left, left + PLOT_WIDTH]);

        let mut shapes = String::new();
        for (x, text) in axis.ticks() {
            shapes += &segment("grid", [x, 8.0], [x, bottom]);
            shapes += &label(x, bottom + 16.0, "middle", &text, 12);
        }
        shapes += &segment("guide", [axis.place(self.level), 8.0], [axis.place(self.level), bottom]);
        for (index, row) in self.rows.iter().enumerate() {
            let y = ROW_HEIGHT * (index as f64 + 1.0);
            let class = format!("estimate {}", class(row.tone));
            shapes += &label(left - 12.0, y + 4.0, "end", &row.name, LONGEST_NAME);
            shapes += &segment(&class, [axis.place(row.interval[0]), y], [axis.place(row.interval[1]), y]);
            shapes += &format!(
                "<circle class=\"{class}\" cx=\"{:.1}\" cy=\"{y}\" r=\"3.5\"/>\n",
                axis.place(row.estimate)
            );
        }
        shapes += &label(left + PLOT_WIDTH / 2.0, bottom + 36.0, "middle", &self.x_label, 64);
        Drawing { width: left + PLOT_WIDTH + 24.0, height: bottom + 44.0, shapes }
    }
}
