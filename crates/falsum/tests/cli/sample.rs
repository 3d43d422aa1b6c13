//! `falsum sample`, and the commands that read its sheet.

use falsum_data::table::{ReadOptions, Table};
use falsum_stats::Rng;
use falsum_testkit::assert_close;
use serde_json::Value;

use crate::support::{Scratch, number, repository};

const READ: &str = "--id id --critic judge";

/// A version's answers, of which about `rate` say "wrong". Its judge is good, but off by `bias`.
pub fn answers(rows: usize, rate: f64, bias: f64, seed: u64) -> String {
    let mut rng = Rng::new(seed);
    let row = |row: usize| {
        let is_bad = rng.chance(rate);
        let score = 1.0 / (1.0 + (2.0 - bias - 3.0 * f64::from(is_bad) - rng.normal()).exp());
        let answer = format!("=Answer {row} is {} in {seed}", if is_bad { "wrong" } else { "right" });
        format!("{row:04},What of {row}?,{answer},{score:.6},Sentence {row} looks odd,t{}\n", row % 2)
    };
    "id,question,answer,judge,judge_sentence,topic\n".to_owned() + &(0..rows).map(row).collect::<String>()
}

fn table(scratch: &Scratch, name: &str) -> Table {
    Table::read(&scratch.path(name), &ReadOptions::default()).unwrap()
}

fn texts(table: &Table, column: &str) -> Vec<String> {
    table.column(column).unwrap().texts().map(Into::into).collect()
}

/// Labels a sheet as a person would, by reading its answers.
pub fn label(scratch: &Scratch, name: &str) {
    let mut sheet = table(scratch, name);
    let labels =
        texts(&sheet, "answer").into_iter().map(|text| if text.contains("wrong") { "stop" } else { "pass" });
    sheet.set_texts("stop", labels).unwrap();
    std::fs::remove_file(scratch.path(name)).unwrap();
    sheet.write(&scratch.path(name)).unwrap();
}

fn labelled() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("t.csv", answers(2000, 0.1, 0.0, 1));
    scratch.run(&format!("sample t.csv {READ} -n 200 -o s.csv")).exits(0);
    label(&scratch, "s.csv");
    scratch
}

fn estimate(scratch: &Scratch, more: &str) -> Value {
    scratch.run(&format!("estimate t.csv {READ} --json {more}")).exits(0).json()
}

/// Rewrites the lines of `s.csv` under its header, as `e.csv`.
fn edit(scratch: &Scratch, change: impl FnOnce(&mut Vec<String>)) {
    let mut lines: Vec<String> = scratch.read("s.csv").lines().map(Into::into).collect();
    let header = lines.remove(0);
    change(&mut lines);
    scratch.write("e.csv", format!("{header}\n{}\n", lines.join("\n")));
}

#[test]
fn the_sheet_shows_the_texts_and_nothing_of_the_judge() {
    let scratch = Scratch::new();
    scratch.write("t.csv", answers(2000, 0.1, 0.0, 1));
    for (name, more) in [("a.csv", ""), ("b.csv", "--threads 1"), ("c.csv", "--seed 1")] {
        scratch
            .run(&format!("sample t.csv {READ} -o {name} {more}"))
            .exits(0)
            .prints("Drew 100 of 2000 rows");
    }
    assert!(scratch.read("a.csv") == scratch.read("b.csv") && scratch.read("a.csv") != scratch.read("c.csv"));
    let sheet = table(&scratch, "a.csv");
    assert_eq!(sheet.names(), ["id", "question", "answer", "stop", "design"]);
    assert!(!texts(&sheet, "id").is_sorted() && texts(&sheet, "stop").iter().all(String::is_empty));
    assert!(scratch.read("a.csv").contains(",'=Answer"));
    scratch.run(&format!("sample t.csv {READ} --show judge -o d.csv")).is_refused(&["can't be shown"]);
}

#[test]
fn the_estimate_weighs_each_label_by_its_stratum() {
    let scratch = labelled();
    let drawn = scratch.run(&format!("sample t.csv {READ} -n 200 -o again.csv --json")).json();
    let (all, sheet) = (table(&scratch, "t.csv"), table(&scratch, "s.csv"));
    let scores = all.column("judge").unwrap().numbers().unwrap();
    let weight = |id: &String| {
        let score = scores[id.parse::<usize>().unwrap()].unwrap();
        let own =
            drawn["strata"].as_array().unwrap().iter().find(|own| score <= number(own, "/scores/1")).unwrap();
        number(own, "/rows") / number(own, "/drawn")
    };
    let (ids, labels) = (texts(&sheet, "id"), texts(&sheet, "stop"));
    let stops: Vec<_> =
        ids.iter().zip(&labels).filter(|(_, label)| *label == "stop").map(|(id, _)| weight(id)).collect();
    let report = estimate(&scratch, "--labels s.csv");
    assert_close(number(&report, "/labels_only"), stops.iter().sum::<f64>() / 2000.0, 1e-12);
    assert!(stops.len() > 28, "bad rows are drawn more often than their tenth");
    assert!(number(&report, "/ci/0") < 0.1 && 0.1 < number(&report, "/ci/1"));
    assert!(
        number(&report, "/effective_labels") > 350.0 && number(&report, "/unlabelled") == 1800.0,
        "{report}"
    );
}

#[test]
fn the_design_survives_sorting_copied_rows_and_ids_that_became_numbers() {
    let scratch = labelled();
    edit(&scratch, |lines| {
        lines.push(lines[0].clone());
        lines.sort();
        lines.iter_mut().for_each(|line| *line = line.trim_start_matches('0').to_owned());
    });
    assert_eq!(estimate(&scratch, "--labels e.csv")["ci"], estimate(&scratch, "--labels s.csv")["ci"]);
}

#[test]
fn rows_left_blank_or_deleted_widen_the_interval() {
    let scratch = labelled();
    let width = |report: &Value| number(report, "/ci/1") - number(report, "/ci/0");
    let whole = estimate(&scratch, "--labels s.csv");
    edit(&scratch, |lines| {
        lines[100..].iter_mut().for_each(|line| *line = line.replace(",stop,", ",,").replace(",pass,", ",,"))
    });
    let blank = estimate(&scratch, "--labels e.csv");
    assert!(
        width(&blank) > width(&whole) && blank["findings"].to_string().contains("100 rows without a label")
    );
    edit(&scratch, |lines| lines.truncate(100));
    assert_close(
        number(&estimate(&scratch, "--labels e.csv"), "/estimate"),
        number(&blank, "/estimate"),
        0.005,
    );
}

#[test]
fn a_damaged_sheet_is_refused_with_its_line() {
    let scratch = labelled();
    let refused =
        |words: &[&str]| scratch.run(&format!("estimate t.csv {READ} --labels e.csv")).is_refused(words);
    edit(&scratch, |lines| lines[2] = lines[2].replace("s1-", "s1-0"));
    refused(&["e.csv", "4", "altered"]);
    edit(&scratch, |lines| lines[0] = format!("{}{}", &lines[1][..4], &lines[0][4..]));
    refused(&["another row's design"]);
    edit(&scratch, |lines| {
        lines.push(lines.iter().find(|own| own.contains(",pass,")).unwrap().replace(",pass,", ",stop,"))
    });
    refused(&["another label"]);
    scratch.run(&format!("sample t.csv {READ} -n 30 --seed 5 -o other.csv")).exits(0);
    edit(&scratch, |lines| lines.extend(scratch.read("other.csv").lines().skip(1).map(str::to_owned)));
    refused(&["another sample"]);
}

#[test]
fn a_sheet_speaks_only_for_the_rows_that_it_was_drawn_from() {
    let scratch = labelled();
    let whole = estimate(&scratch, "--labels s.csv --by topic");
    assert_eq!(estimate(&scratch, "--labels s.csv --where topic=t1")["ci"], whole["slices"][1]["ci"]);
    scratch.write("t.csv", answers(2500, 0.1, 0.0, 1));
    let grown = estimate(&scratch, "--labels s.csv");
    assert!(grown["ci"] == whole["ci"] && grown["findings"].to_string().contains("500 rows added since"));
    scratch.write("t.csv", answers(2000, 0.1, 0.0, 2));
    assert!(estimate(&scratch, "--labels s.csv")["findings"].to_string().contains("scores-changed"));
    scratch.write("t.csv", answers(1500, 0.1, 0.0, 1));
    scratch.run(&format!("estimate t.csv {READ} --labels s.csv")).is_refused(&["drawn from 2000 rows"]);
}

#[test]
fn a_second_round_keeps_the_first_and_allows_for_asking_again() {
    let scratch = labelled();
    scratch.run(&format!("sample t.csv {READ} -o s.csv")).is_refused(&["holds labels"]);
    scratch.run(&format!("sample t.csv {READ} --labels s.csv -n 150 -o more.csv")).exits(0).prints("round 2");
    let (first, both) = (table(&scratch, "s.csv"), table(&scratch, "more.csv"));
    assert_eq!(texts(&both, "stop")[..200], texts(&first, "stop"));
    assert_eq!(texts(&both, "id").into_iter().collect::<std::collections::HashSet<_>>().len(), 350);
    label(&scratch, "more.csv");
    let (plain, barred) =
        (estimate(&scratch, "--labels more.csv"), estimate(&scratch, "--labels more.csv --max 0.2"));
    assert_eq!([&plain, &barred].map(|report| number(report, "/confidence")), [0.95, 0.975]);
    assert!(number(&barred, "/ci/1") > number(&plain, "/ci/1"));
    scratch.run("sample t.csv --id id --labels s.csv -o other.csv").is_refused(&["other scores"]);
}

#[test]
fn the_labels_that_a_width_needs_give_about_that_width() {
    let scratch = labelled();
    let unseen = scratch.run(&format!("sample t.csv {READ} --width 5% --json")).exits(0).json();
    let told =
        scratch.run(&format!("sample t.csv {READ} --width 5% --labels s.csv -o more.csv --json")).json();
    assert!(number(&told, "/forecast/labels") < number(&unseen, "/forecast/labels"));
    label(&scratch, "more.csv");
    let report = estimate(&scratch, "--labels more.csv");
    assert_close(number(&report, "/ci/1") - number(&report, "/ci/0"), 0.05, 0.008);
    scratch.run(&format!("sample t.csv {READ} --width 0.001")).exits(0).prints("more than the 2000 rows");
}

#[test]
fn a_workbook_wraps_its_text_offers_the_labels_and_survives_another_programs_saving() {
    const SCRIPT: &str = "import sys, openpyxl\n\
        book = openpyxl.load_workbook(sys.argv[1]); sheet = book.active\n\
        rule = sheet.data_validations.dataValidation[0]\n\
        print(rule.formula1, rule.sqref, sheet['C2'].alignment.wrap_text, sheet['C2'].data_type)\n\
        for row in range(2, 202): sheet.cell(row, 4).value = 'stop' if 'wrong' in sheet.cell(row, 3).value else 'pass'\n\
        book.save(sys.argv[1])";
    let scratch = labelled();
    scratch.run(&format!("sample t.csv {READ} -n 200 -o s.xlsx")).exits(0);
    let Some(printed) = falsum_testkit::python(["-c", SCRIPT, scratch.path("s.xlsx").to_str().unwrap()])
    else {
        return;
    };
    assert_eq!(printed.trim(), "\"stop,pass\" D2:D201 True s");
    assert_eq!(estimate(&scratch, "--labels s.xlsx")["ci"], estimate(&scratch, "--labels s.csv")["ci"]);
}

#[test]
fn a_sheet_of_the_first_format_still_opens() {
    let scratch = Scratch::new();
    let row = |row: u8| format!("r{row},{}\n", f64::from(row) / 200.0);
    scratch.write("t.csv", "id,judge\n".to_owned() + &(0..200).map(row).collect::<String>());
    let sheet = repository().join("crates/falsum/tests/samples/sheet-1.csv");
    let ran = scratch.run_with(&format!("estimate t.csv {READ} --json --labels"), [sheet]);
    let report = ran.exits(0).json();
    assert!(
        report["is_drawn"] == true && report["labelled"] == 30 && ran.finding("scores-changed").is_none()
    );
}

#[test]
fn calibrate_gets_labels_with_equal_chances() {
    let scratch = labelled();
    let ran = scratch.run(&format!("calibrate t.csv {READ} --labels s.csv --json"));
    let kept = number(&ran.exits(0).json(), "/labelled");
    assert!((110.0..170.0).contains(&kept) && ran.finding("labels-evened-out").is_some(), "{kept}");
    scratch.run("sample t.csv --id id -n 200 -o even.csv").exits(0);
    label(&scratch, "even.csv");
    assert_eq!(
        scratch.run(&format!("calibrate t.csv {READ} --labels even.csv --json")).json()["labelled"],
        200
    );
}

#[test]
fn ids_must_be_named_and_differ() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "key,judge\na,0.1\nb,0.2\na,0.3\n");
    scratch.run("sample t.csv --critic judge -o s.csv").is_refused(&["--id"]);
    scratch.run("sample t.csv --critic judge --id key -o s.csv").is_refused(&["also the id on line 2"]);
    scratch.run("sample t.csv --critic judge --id judge -n 0 -o s.csv").is_refused(&["no row"]);
}

#[test]
fn route_fit_takes_a_sheet_and_counts_its_rounds_as_attempts() {
    let scratch = labelled();
    scratch.run(&format!("sample t.csv {READ} --labels s.csv -n 600 -o more.csv")).exits(0);
    label(&scratch, "more.csv");
    let ran = scratch.run(&format!("route fit t.csv {READ} --labels more.csv --max-error 0.15 --json"));
    assert!(ran.exits(0).json()["attempt"] == 2 && ran.finding("labels-evened-out").is_some());
}

#[test]
fn each_rater_has_a_column_which_is_never_overwritten() {
    let scratch = Scratch::new();
    scratch.write("t.csv", answers(300, 0.3, 0.0, 1));
    let draw = format!("sample t.csv {READ} -n 40 -o s.csv");
    scratch.run(&format!("{draw} --label ann,bo")).exits(0);
    assert_eq!(table(&scratch, "s.csv").names()[3..], ["ann", "bo", "design"]);
    scratch.write(
        "s.csv",
        scratch
            .read("s.csv")
            .replace("wrong in 1,,", "wrong in 1,,stop")
            .replace("right in 1,,", "right in 1,,pass"),
    );
    assert_eq!(estimate(&scratch, "--labels s.csv --label ann,bo --stop-label stop")["labelled"], 40);
    scratch.run(&format!("{draw} --label ann,bo")).is_refused(&["would be lost"]);
    scratch.run(&draw).is_refused(&["would be lost"]);
}

#[test]
fn a_sheet_in_which_only_the_bad_answers_are_marked_is_refused() {
    let scratch = labelled();
    edit(&scratch, |lines| lines.iter_mut().for_each(|line| *line = line.replace(",pass,", ",,")));
    scratch.run(&format!("estimate t.csv {READ} --labels e.csv")).is_refused(&["every label says stop"]);
}

#[test]
fn no_column_tells_the_labeller_whose_an_answer_is() {
    let scratch = Scratch::new();
    for (name, seed) in [("old", 1), ("new", 2)] {
        let line = |(at, line): (usize, &str)| match at {
            0 => format!("{line},prompt,trace,rules\n"),
            _ => format!(
                "{line},This is the {name} prompt and it is as long as any prose,{name}-{at},{}\n",
                "Be fair. ".repeat(6)
            ),
        };
        scratch.write(
            &format!("{name}.csv"),
            answers(50, 0.3, 0.0, seed).lines().enumerate().map(line).collect::<String>(),
        );
    }
    scratch.run(&format!("sample old.csv new.csv {READ} -n 20 -o s.csv")).exits(0);
    assert_eq!(table(&scratch, "s.csv").names(), ["id", "question", "answer", "rules", "stop", "design"]);
}
