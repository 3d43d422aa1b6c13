use super::axis::Axis;
use super::{Drawing, label, segment};
use crate::escape_markup;

const WIDTH: f64 = 500.0;
const LEFT: f64 = 62.0;
const RIGHT: f64 = WIDTH - 20.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 300.0;
const LEGEND_ROW: f64 = 18.0;
/// Okabe and Ito's colours, which stay distinct under colour blindness.
const COLOURS: [&str; 7] = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c8c8c"];

/// Series on two linear axes. Series with one name share a colour and a line of the legend.
#[derive(Debug, Clone)]
pub struct Chart {
    pub(super) title: String,
    x_label: String,
    y_label: String,
    series: Vec<Series>,
    /// The names of the places 0, 1 and so on, where x is no quantity.
    categories: Vec<String>,
}

#[derive(Debug, Clone)]
struct Series {
    name: String,
    shape: Shape,
    points: Vec<[f64; 2]>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Shape {
    Line,
    Dots,
    Bars,
    Area,
    Guide,
    /// Widens the axes and draws nothing.
    Extent,
}

impl Chart {
    /// A chart without series.
    pub fn new(title: impl Into<String>, x_label: impl Into<String>, y_label: impl Into<String>) -> Self {
        let (series, categories) = Default::default();
        Self { title: title.into(), x_label: x_label.into(), y_label: y_label.into(), series, categories }
    }

    /// Draws a bar of each height at 0, 1 and so on, with its name under it.
    pub fn named_bars<'a>(&mut self, bars: impl IntoIterator<Item = (&'a str, f64)>) -> &mut Self {
        let (names, heights): (Vec<_>, Vec<_>) = bars.into_iter().unzip();
        self.categories = names.into_iter().map(Into::into).collect();
        self.bars("", (0..).zip(heights).map(|(place, height)| [f64::from(place), height]))
    }

    /// Joins `[x, y]` points with a line. A series with an empty name stays out of the legend.
    pub fn line(&mut self, name: &str, points: impl IntoIterator<Item = [f64; 2]>) -> &mut Self {
        self.add(name, Shape::Line, points)
    }

    /// Marks each `[x, y]` point.
    pub fn dots(&mut self, name: &str, points: impl IntoIterator<Item = [f64; 2]>) -> &mut Self {
        self.add(name, Shape::Dots, points)
    }

    /// Draws a bar from zero to each `[x, y]` point. Bars stand at whole numbers.
    pub fn bars(&mut self, name: &str, points: impl IntoIterator<Item = [f64; 2]>) -> &mut Self {
        let points: Vec<_> = points.into_iter().collect();
        let feet: Vec<_> = points.iter().flat_map(|&[x, _]| [[x - 0.5, 0.0], [x + 0.5, 0.0]]).collect();
        self.add("", Shape::Extent, feet).add(name, Shape::Bars, points)
    }

    /// Shades the band through `[x, low, high]` points.
    pub fn band(&mut self, name: &str, points: impl IntoIterator<Item = [f64; 3]>) -> &mut Self {
        let (lower, upper): (Vec<_>, Vec<_>) =
            points.into_iter().map(|[x, low, high]| ([x, low], [x, high])).unzip();
        self.add(name, Shape::Area, lower.into_iter().chain(upper.into_iter().rev()))
    }

    /// Draws a dashed line to read the series against, such as the diagonal or a bound.
    pub fn guide(&mut self, from: [f64; 2], to: [f64; 2]) -> &mut Self {
        self.add("", Shape::Guide, [from, to])
    }

    /// Widens the axes to hold an `[x, y]` point.
    pub fn include(&mut self, point: [f64; 2]) -> &mut Self {
        self.add("", Shape::Extent, [point])
    }

    fn add(&mut self, name: &str, shape: Shape, points: impl IntoIterator<Item = [f64; 2]>) -> &mut Self {
        let points = points.into_iter().filter(|point| point.iter().all(|value| value.is_finite())).collect();
        self.series.push(Series { name: name.to_owned(), shape, points });
        self
    }

    pub(super) fn draw(&self) -> Drawing {
        let points = || self.series.iter().flat_map(|series| &series.points);
        let x = Axis::covering(points().map(|point| point[0]), [LEFT, RIGHT]);
        let y = Axis::covering(points().map(|point| point[1]), [BOTTOM, TOP]);
        let mut shapes = self.frame(&x, &y);

        let mut names: Vec<&str> = Vec::new();
        for series in &self.series {
            if !series.name.is_empty() && !names.contains(&series.name.as_str()) {
                names.push(&series.name);
            }
            let index = names.iter().position(|name| *name == series.name).unwrap_or(0);
            shapes += &series.draw(&x, &y, COLOURS[index % COLOURS.len()]);
        }
        let mut height = BOTTOM + 44.0;
        for (name, colour) in names.iter().zip(COLOURS.iter().cycle()) {
            shapes += &format!(
                "<rect x=\"{LEFT}\" y=\"{height}\" width=\"12\" height=\"12\" fill=\"{colour}\"/>\n"
            );
            shapes += &label(LEFT + 18.0, height + 10.0, "start", name, 58);
            height += LEGEND_ROW;
        }
        Drawing { width: WIDTH, height, shapes }
    }

    fn frame(&self, x: &Axis, y: &Axis) -> String {
        let mut shapes = String::new();
        for (place, name) in (0..).zip(&self.categories) {
            shapes += &label(x.place(f64::from(place)), BOTTOM + 16.0, "middle", name, 12);
        }
        for (pixel, text) in x.ticks().filter(|_| self.categories.is_empty()) {
            shapes += &segment("grid", [pixel, TOP], [pixel, BOTTOM]);
            shapes += &label(pixel, BOTTOM + 16.0, "middle", &text, 12);
        }
        for (pixel, text) in y.ticks() {
            shapes += &segment("grid", [LEFT, pixel], [RIGHT, pixel]);
            shapes += &label(LEFT - 6.0, pixel + 4.0, "end", &text, 12);
        }
        shapes += &label((LEFT + RIGHT) / 2.0, BOTTOM + 34.0, "middle", &self.x_label, 60);
        let (middle, y_label) = ((TOP + BOTTOM) / 2.0, escape_markup(&self.y_label));
        shapes
            + &format!(
                "<text transform=\"translate(14 {middle}) rotate(-90)\" text-anchor=\"middle\">{y_label}</text>\n"
            )
    }
}

impl Series {
    fn draw(&self, x: &Axis, y: &Axis, colour: &str) -> String {
        let mut pixels: Vec<_> =
            self.points.iter().map(|point| [x.place(point[0]), y.place(point[1])]).collect();
        // A long series has many points to a pixel, and the page needs only one of them.
        pixels.dedup_by(|next, kept| (next[0] - kept[0]).abs() < 0.5 && (next[1] - kept[1]).abs() < 0.5);
        let each =
            |draw: &dyn Fn(f64, f64) -> String| pixels.iter().map(|&[x, y]| draw(x, y)).collect::<String>();
        let outline = || each(&|x, y| format!("{x:.1},{y:.1} "));
        match self.shape {
            Shape::Line => {
                format!(
                    "<polyline points=\"{}\" fill=\"none\" stroke=\"{colour}\" stroke-width=\"2\"/>\n",
                    outline()
                )
            }
            Shape::Area => format!("<polygon points=\"{}\" fill=\"{colour}\" opacity=\"0.2\"/>\n", outline()),
            Shape::Guide => format!("<polyline class=\"guide\" points=\"{}\"/>\n", outline()),
            Shape::Dots => {
                each(&|x, y| format!("<circle cx=\"{x:.1}\" cy=\"{y:.1}\" r=\"3\" fill=\"{colour}\"/>\n"))
            }
            Shape::Bars => {
                let at = self.points.first().map_or(0.0, |point| point[0]);
                let width = (0.8 * (x.place(at + 0.5) - x.place(at - 0.5))).max(1.0);
                let path = each(&|x, top| format!("M{x:.1} {:.1}V{top:.1}", y.place(0.0)));
                format!("<path d=\"{path}\" stroke=\"{colour}\" stroke-width=\"{width:.1}\"/>\n")
            }
            Shape::Extent => String::new(),
        }
    }
}
