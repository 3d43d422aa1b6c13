//! `falsum study` and `falsum report`, and the files that they keep in the repository.

use falsum::report::Research;
use falsum::study::{Figure, Measured};

use crate::support::{Ran, Scratch, number, repository};

fn research() -> Research {
    Research::read(&repository()).unwrap().unwrap()
}

/// A committed figure, by its `study/part/row/column`.
fn committed<'a>(research: &'a Research, name: &str) -> &'a Figure {
    let [study, part, row, column] = name.split('/').collect::<Vec<_>>()[..] else {
        panic!("{name} names no figure")
    };
    research.studies[study].parts[part]
        .sheet
        .get(row, column)
        .unwrap_or_else(|| panic!("{name} isn't committed"))
}

fn without_data(scratch: &Scratch, line: &str) -> Ran {
    Ran::of(scratch.command().args(line.split(' ')).env_remove("FALSUM_DATA"))
}

#[test]
fn a_study_prints_its_figures_beside_the_published_ones() {
    let scratch = Scratch::new();
    let report = scratch.run("study transfer --part domains --json").exits(0).json();
    assert_eq!(number(&report, "/parts/domains/figures/all five/over-claims/value"), 4.0);
    scratch.run("study transfer").exits(2).prints("BLOCKED").prints("published");
    scratch.run("study latice").is_refused(&["Did you mean `lattice`?"]);
}

#[test]
fn a_pure_study_gives_the_committed_bytes_on_any_number_of_threads() {
    let expected = std::fs::read_to_string(repository().join("reports/coverage.json")).unwrap();
    let scratch = Scratch::new();
    scratch.run("report coverage --threads 3").exits(0);
    assert!(scratch.read("reports/coverage.json") == expected);
}

#[test]
fn the_check_names_a_figure_that_moved() {
    let scratch = Scratch::new();
    scratch.run("report lattice").exits(0);
    scratch.run("report lattice --check").exits(0).prints("of which 0 moved");
    scratch.write(
        "reports/lattice.json",
        scratch.read("reports/lattice.json").replacen("\"value\": 0", "\"value\": 1", 1),
    );
    let ran = scratch.run("report lattice --check --json");
    assert_eq!(ran.exits(3).json()["moved"][0]["figure"], "lattice/laws/the order is reflexive/violations");
    assert!(ran.finding("stale-artifact").is_some());
}

#[test]
fn absent_data_keeps_the_committed_figures_and_fails_only_a_strict_check() {
    let scratch = Scratch::new();
    let spam = std::fs::read_to_string(repository().join("reports/spam.json")).unwrap();
    scratch.write("reports/spam.json", &spam);
    without_data(&scratch, "report spam").exits(0).prints("BLOCKED");
    assert!(scratch.read("reports/spam.json") == spam);
    without_data(&scratch, "report spam --check").exits(0).prints("BLOCKED");
    without_data(&scratch, "report spam --check --strict").exits(2);
}

#[test]
fn a_part_committed_as_blocked_fails_no_check() {
    let scratch = Scratch::new();
    scratch.run("report transfer").exits(0);
    scratch.run("report transfer --check --strict").exits(0).prints("committed as BLOCKED");
}

#[test]
fn a_study_of_format_1_still_opens() {
    let scratch = Scratch::new();
    scratch.write("reports/snli.json", include_str!("../samples/study-1.json"));
    scratch.run("report lattice").exits(0);
    let gathered = Research::read(&scratch.path("")).unwrap().unwrap();
    let sample: serde_json::Value = serde_json::from_str(include_str!("../samples/study-1.json")).unwrap();
    assert_eq!(serde_json::to_value(&gathered.studies["snli"]).unwrap(), sample);
}

#[test]
fn the_committed_pages_are_current() {
    for (extension, page) in falsum_render::research_pages(&research()) {
        let path = Research::path(&repository()).with_extension(extension);
        assert!(
            std::fs::read_to_string(&path).unwrap() == page,
            "{} is stale: run `falsum report lattice`",
            path.display()
        );
    }
}

#[test]
fn the_committed_figures_match_what_others_measured_with_the_same_method() {
    let research = research();
    for (study, part, tolerance) in [
        ("retrieval", "dl19", 5e-5),
        ("retrieval", "scifact-bm25", 0.01),
        ("snli", "sample", 5e-4),
        ("critics", "begin-dev", 0.002),
        ("critics", "begin-test", 0.002),
        ("critics", "fever-test", 0.002),
    ] {
        let mut compared = 0;
        for (row, column, figure) in research.studies[study].parts[part].sheet.cells() {
            let published = match figure.published {
                Some(Measured::Number(number)) => number,
                Some(Measured::Count(count)) => count as f64,
                _ => continue,
            };
            assert!(
                (figure.as_number().unwrap() - published).abs() <= tolerance,
                "{part}/{row}/{column}: {figure:?}"
            );
            compared += 1;
        }
        assert!(compared > 0, "{study}/{part} has no published figure");
    }
    falsum_testkit::assert_close(
        committed(&research, "retrieval/scifact/MiniLM/nDCG@10").as_number().unwrap(),
        0.6451,
        5e-5,
    );
}

#[test]
fn the_committed_error_rates_of_eval_and_compare_meet_their_goals() {
    let research = research();
    let mut cells = 0;
    for part in ["comparisons", "means", "differences", "looks", "families", "trec-pairs"] {
        for (row, column, figure) in research.studies["error-rates"].parts[part].sheet.cells() {
            // These rows show what the defaults avoid.
            let is_a_baseline = row.contains("Tukey") || row.contains("without --sequential");
            // No interval that agrees with the test can allow for this. The bounds must.
            let is_beyond_tests = row.starts_with("a steady gain with") && column == "interval's error";
            if column.ends_with("error") && !is_a_baseline && !is_beyond_tests {
                assert!(figure.n >= 1000 && figure.as_number().unwrap() <= 0.075, "{part}/{row}/{column}");
                cells += 1;
            }
        }
    }
    assert!(cells > 400, "{cells}");
    for (row, column, figure) in research.studies["error-rates"].parts["families"].sheet.cells() {
        let must_find_it = row.ends_with(", 100") && column.ends_with("power");
        assert!(!must_find_it || figure.as_number().unwrap() >= 0.6, "{row}/{column}");
    }
    for (row, most_error, least_power) in [
        ("ablations", 0.06, 0.85),
        ("a rare loss from a weak run", 0.05, 0.75),
        ("a rare loss from a strong run", 0.05, 0.75),
        ("asking again", 0.05, 0.9),
    ] {
        let [error, power] = ["error", "power"].map(|column| {
            committed(&research, &format!("error-rates/comparisons/{row}/{column}")).as_number().unwrap()
        });
        assert!(error <= most_error && power >= least_power, "{row}: {error}, {power}");
    }
}

/// The docs quote a study as `0.904<!-- figure: study/part/row/column -->`, or with `%` after the digits.
#[test]
fn the_figures_that_the_docs_quote_are_the_committed_ones() {
    let research = research();
    let folders = [repository(), repository().join("docs")];
    let pages = folders
        .iter()
        .flat_map(|folder| std::fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path());
    let mut quotes = 0;
    for page in pages.filter(|page| page.extension().is_some_and(|extension| extension == "md")) {
        let text = std::fs::read_to_string(&page).unwrap();
        for (start, marker) in text.match_indices("<!-- figure: ") {
            let name = text[start + marker.len()..].split(" -->").next().unwrap();
            let quoted = text[..start].rsplit([' ', '(', '\n']).next().unwrap();
            let (digits, scale) = quoted.strip_suffix('%').map_or((quoted, 1.0), |digits| (digits, 100.0));
            let decimals = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
            let actual = format!("{:.decimals$}", scale * committed(&research, name).as_number().unwrap());
            assert_eq!(digits, actual, "{name} in {}", page.display());
            quotes += 1;
        }
    }
    assert!(quotes > 0);
}
