//! The figures, against scikit-learn and published ones, and how they are shown.

use falsum_testkit::assert_close;

use super::{calibrate, scikit_learn, simulated};
use crate::support::{Scratch, number};

const CRITICS: [(&str, f64); 3] = [("weak", 0.5), ("fair", 1.5), ("sharp", 3.0)];

#[test]
fn every_figure_equals_scikit_learns() {
    // Three decimals give ties, scores on the edges of bins, and certain mistakes.
    let scratch = Scratch::new();
    scratch.write("t.csv", simulated(1, 3_000, 0.3, &CRITICS));
    let Some(theirs) = scikit_learn(&scratch, &["weak,fair,sharp"]) else { return };
    let ours = scratch.run("calibrate t.csv --critic weak,fair,sharp --json").exits(0).json();
    let critics = CRITICS.map(|(name, _)| (&ours["critics"][name], &theirs["critics"][name]));
    for (ours, theirs) in critics.into_iter().chain([(&ours["panel"]["naive"], &theirs["naive"])]) {
        for (figure, expected) in theirs.as_object().unwrap() {
            let value = number(ours, &format!("/{figure}"));
            assert_close(value, expected.as_f64().unwrap(), 1e-9);
            let [low, high] = [0, 1].map(|end| number(ours, &format!("/ci/{figure}/{end}")));
            assert!(low <= value && value <= high && low < high, "{figure}");
        }
    }
    for pair in 0..3 {
        let kappa = number(&ours, &format!("/panel/agreement/pairs/{pair}/cohen_kappa/value"));
        assert_close(kappa, number(&theirs, &format!("/pairs/{pair}")), 1e-9);
    }
}

#[test]
fn the_published_votes_of_four_critics_give_the_published_figures() {
    let row =
        |item: usize| [8, 3, 7, 8, 16].map(|stopped| u8::from(item < stopped).to_string()).join(",") + "\n";
    let table = format!("stop,keywords,nli,llm,red\n{}", (0..16).map(row).collect::<String>());
    let ran = calibrate(&table, "--critic keywords,nli,llm,red --bins 5");
    let report = ran.exits(0).json();
    for (critic, accuracy, interval, precision, recall) in [
        ("keywords", 0.6875, [0.444, 0.858], 1.0, 0.375),
        // The published 0.989 is plain Wilson's, which a true 0.99 exceeds 15% of the time.
        ("nli", 0.9375, [0.717, 0.997], 1.0, 0.875),
        ("llm", 1.0, [0.806, 1.0], 1.0, 1.0),
        ("red", 0.5, [0.280, 0.720], 0.5, 1.0),
    ] {
        let figure = |name: &str| number(&report, &format!("/critics/{critic}/{name}"));
        assert_eq!(["accuracy", "precision", "recall"].map(figure), [accuracy, precision, recall]);
        assert_close(figure("ci/accuracy/0"), interval[0], 5e-4);
        assert_close(figure("ci/accuracy/1"), interval[1], 5e-4);
    }
    let panel = |name: &str| number(&report, &format!("/panel/{name}"));
    assert_close(panel("agreement/fleiss_kappa/value"), 0.1634, 5e-5);
    for (pair, kappa) in [0.4576, 0.375, 0.0, 0.875, 0.0, 0.0].into_iter().enumerate() {
        assert_close(panel(&format!("agreement/pairs/{pair}/cohen_kappa/value")), kappa, 5e-5);
    }
    assert_eq!(report["panel"]["best"]["critic"], "llm");
    // 1 − 2·Brier is 0.375, 0.875, 1 and 0.
    assert_close(panel("weighted/weights/0"), 0.375 / 2.25, 1e-12);
    assert_eq!(panel("weighted/weights/3"), 0.0);
    assert!(ran.finding("ece-underpowered").is_some());
}

#[test]
fn a_slice_has_the_figures_of_its_rows_alone() {
    let table = simulated(2, 300, 0.4, &CRITICS);
    let own: Vec<_> = table.lines().filter(|line| !line.contains(",t0,") && !line.contains(",t2,")).collect();
    let alone = calibrate(&own.join("\n"), "--critic fair").json();
    let slice = &calibrate(&table, "--critic fair --by topic").json()["slices"][1];
    assert_eq!(slice["value"], "t1");
    for figure in ["n", "accuracy", "brier", "auroc"] {
        assert_eq!(slice["critics"]["fair"][figure], alone["critics"]["fair"][figure]);
    }
}

#[test]
fn the_report_is_the_same_on_any_number_of_threads() {
    let table = simulated(3, 500, 0.4, &CRITICS);
    let flags = "--critic weak,fair,sharp --by topic --cluster topic --recalibrate platt,isotonic --threads";
    let [one, eight] = [1, 8].map(|threads| calibrate(&table, &format!("{flags} {threads}")));
    assert_eq!(one.exits(0).stdout, eight.stdout);
}

#[test]
fn the_page_has_the_plots_and_the_worst_mistakes_as_text() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "stop,<i>,answer\n0,0.6,mild\n0,0.99,<script>x</script>\n1,0.8,right\n");
    scratch
        .run("calibrate t.csv --critic <i> --text answer --mistakes 1 --html t.html")
        .exits(0)
        .prints("<i> 3 0.9900 pass");
    let page = scratch.read("t.html");
    for part in ["Reliability of &lt;i&gt;", "<polygon", "Risk against coverage", "&lt;script&gt;x"] {
        assert!(page.contains(part), "{part}");
    }
    assert!(!page.contains("<script>x") && !page.contains("mild"));
}

#[test]
fn senseless_requests_are_refused() {
    let table = "stop,judge\n1,0.9\n0,0.1\n";
    calibrate(table, "--critic jugde").is_refused(&["t.csv", "Did you mean `judge`?"]);
    calibrate(table, "").is_refused(&["--critic"]);
    calibrate(table, "--critic judge,Judge").is_refused(&["twice"]);
    calibrate(table, "--critic judge --higher-is-better jugde").is_refused(&["Did you mean `judge`?"]);
    for bins in ["0", "99999999999"] {
        calibrate(table, &format!("--critic judge --bins {bins}")).is_refused(&["--bins"]);
    }
}

#[test]
fn several_columns_slice_by_each_combination_as_they_do_in_estimate() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "stop,judge,a,b\n1,0.9,x,p\n0,0.2,x,q\n0,0.1,y,p\n1,0.8,x,p\n");
    for command in ["calibrate", "estimate"] {
        let report = scratch.run(&format!("{command} t.csv --critic judge --by a,b --json")).json();
        let values: Vec<_> =
            report["slices"].as_array().unwrap().iter().map(|slice| &slice["value"]).collect();
        assert_eq!(values, ["x / p", "x / q", "y / p"]);
        assert_eq!(report["slices"][0]["column"], "a / b");
    }
}

#[test]
fn a_useless_critic_is_called_so_and_not_sent_for_recalibration() {
    // `blind` is far too sure, and its scores don't follow the labels. Bad answers are the longer ones.
    let row = |row: usize| {
        let is_bad = row.is_multiple_of(4);
        let (blind, sure) = (0.9 + (row / 4 % 10) as f64 / 100.0, if is_bad { 0.99 } else { 0.6 });
        format!("{is_bad},{blind},{sure},{}\n", "é".repeat(if is_bad { 9 } else { 3 + row % 8 }))
    };
    let table = format!("stop,blind,sure,answer\n{}", (0..200).map(row).collect::<String>());
    let blind = calibrate(&table, "--critic blind --candidate answer");
    assert!(blind.exits(0).finding("chance-level").unwrap().contains("chance"));
    assert_eq!(blind.finding("miscalibrated"), None);
    assert!(blind.finding("outdone-by-length").unwrap().contains("`blind`"));
    assert_eq!(number(&blind.json(), "/baselines/always_pass/value"), 0.75);
    // A sixth of the good answers are longer than the bad ones, and a sixth as long.
    assert_close(number(&blind.json(), "/baselines/length/0/auroc/value"), 0.75, 1e-12);

    let sure = calibrate(&table, "--critic sure");
    assert!(sure.finding("chance-level").is_none() && sure.finding("miscalibrated").is_some());
}
