//! trec_eval's layout: a measure, a query or `all`, and a value on each line.

use falsum_commands::eval::Report;
use falsum_commands::inputs::runs::{Aggregation, ByMeasure, Measure};

use super::figure;

pub(super) fn print(report: &Report) -> String {
    let name =
        |measure: &Measure| measure.trec_name(report.relevance_level).unwrap_or_else(|| measure.to_string());
    let names: Vec<_> = report.measures.iter().map(name).collect();
    let lines = |scope: &str, values: &ByMeasure<f64>, is_one_query: bool| -> String {
        let named = names.iter().zip(values.iter());
        let is_for_runs = |name: &str, measure: &Measure| {
            name == "num_q" || measure.aggregation() == Aggregation::GeometricMean
        };
        let shown = named.filter(|(name, (measure, _))| !(is_one_query && is_for_runs(name, measure)));
        shown.map(|(name, (measure, &value))| line(name, scope, &figure(measure, value).shown())).collect()
    };
    // trec_eval names the run only in its standard sets, which are also the ones that count queries.
    let names_runs = report.runs.len() > 1 || names.iter().any(|name| name == "num_q");
    let mut text = String::new();
    for run in &report.runs {
        text.extend(run.per_query.iter().flatten().map(|(query, scores)| lines(query, scores, true)));
        if names_runs {
            let tag = run.tag.as_ref().filter(|_| report.runs.len() == 1);
            text += &line("runid", "all", tag.unwrap_or(&run.name));
        }
        text += &lines("all", &run.figures.means, false);
        text.extend(
            run.slices.iter().map(|slice| lines(&slice.key.to_string(), &slice.figures.means, false)),
        );
    }
    text
}

/// A tab or a line break in a user's id would start another field.
fn line(name: &str, scope: &str, value: &str) -> String {
    let [scope, value] = [scope, value].map(|text| text.replace(char::is_control, " "));
    format!("{name:22}\t{scope}\t{value}\n")
}
