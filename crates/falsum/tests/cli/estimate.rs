//! `falsum estimate`.

use falsum_stats::{Rng, wilson};
use falsum_testkit::assert_close;

use crate::support::{Scratch, number};

/// 3,000 rows of which about a fifth are bad, scored by a critic that is far too alarmed.
/// `is_labelled` is given each row's number and score.
fn traffic(is_labelled: impl Fn(usize, f64) -> bool) -> Scratch {
    let mut rng = Rng::new(5);
    let row = |row: usize| {
        let stop = rng.chance(0.2);
        let score = 0.25 + 0.3 * rng.uniform() + 0.4 * f64::from(stop);
        let label = if is_labelled(row, score) { u8::from(stop).to_string() } else { String::new() };
        format!("{label},{score},{},{}\n", if row < 2900 { "web" } else { "app" }, row / 1000)
    };
    let scratch = Scratch::new();
    scratch.write("t.csv", "stop,judge,channel,day\n".to_owned() + &(0..3000).map(row).collect::<String>());
    scratch
}

#[test]
fn the_critic_narrows_the_interval_without_lending_its_bias() {
    let scratch = traffic(|row, _| row < 200);
    let ran = scratch.run("estimate t.csv --label stop --critic judge --json");
    let report = ran.exits(0).json();
    let [low, high, own_low, own_high] =
        ["/ci/0", "/ci/1", "/labels_only_ci/0", "/labels_only_ci/1"].map(|pointer| number(&report, pointer));
    assert!(low < 0.2 && 0.2 < high && high - low < 0.8 * (own_high - own_low), "{report}");
    assert!(number(&report, "/critic_mean") > 0.45);
    assert_close(
        own_low,
        wilson((200.0 * number(&report, "/labels_only")).round() as usize, 200, 0.05)[0],
        1e-12,
    );
    assert_eq!(report["findings"], serde_json::json!([]));

    scratch
        .run("estimate t.csv --critic judge --html page.html")
        .exits(0)
        .prints("200 labels are worth about");
    assert!(scratch.read("page.html").contains("<svg"));
}

#[test]
fn labels_on_deferred_items_only_are_inconclusive() {
    let ran = traffic(|_, score| (0.5..0.7).contains(&score)).run("estimate t.csv --critic judge --json");
    assert!(ran.finding("labels-not-random").unwrap().contains("at random"));
    let report = ran.exits(2).json();
    assert!(report["verdict"] == "INCONCLUSIVE" && report["estimate"].is_null() && report["ci"].is_null());
}

#[test]
fn a_design_of_ones_own_is_weighed_and_checked() {
    let scratch = traffic(|row, score| row % if score > 0.6 { 3 } else { 30 } == 0);
    let line = |line: &str| match line.split(',').nth(1).unwrap().parse::<f64>() {
        Ok(score) => format!("{line},{}\n", if score > 0.6 { "3,0.333" } else { "30,0.0333" }),
        Err(_) => format!("{line},weight,chance\n"),
    };
    scratch.write("t.csv", scratch.read("t.csv").lines().map(line).collect::<String>());
    let report = scratch.run("estimate t.csv --critic judge --weight weight --json").exits(0).json();
    assert!(number(&report, "/ci/0") < 0.2 && 0.2 < number(&report, "/ci/1"), "{report}");
    scratch.run("estimate t.csv --critic judge").exits(2).prints("INCONCLUSIVE");
    scratch.run("estimate t.csv --critic judge --weight chance").exits(2).prints("INCONCLUSIVE");
    scratch.run("estimate t.csv --critic judge --weight day").is_refused(&["positive weight"]);
}

#[test]
fn labels_in_a_table_of_their_own_give_the_same_figures() {
    let scratch = traffic(|row, _| row < 200);
    let numbered = scratch
        .read("t.csv")
        .lines()
        .zip(0..)
        .map(|(line, row)| match row {
            0 => format!("id,{line}\n"),
            _ => format!("r{row},{line}\n"),
        })
        .collect::<Vec<_>>();
    scratch.write("all.csv", numbered.concat().replacen("stop", "unread", 1));
    scratch.write("labels.csv", numbered[..=200].concat() + "gone,1,0.5,web,0\n");
    let joined = scratch.run("estimate all.csv --critic judge --labels labels.csv --json");
    assert_eq!(joined.json()["ci"], scratch.run("estimate t.csv --critic judge --json").json()["ci"]);
    assert!(joined.finding("unmatched-rows").unwrap().contains("gone"));
}

#[test]
fn a_bar_is_decided_by_the_interval() {
    let scratch = traffic(|row, _| row < 200);
    let run = |more: &str| scratch.run(&format!("estimate t.csv --critic judge {more}"));
    let report = run("--json").json();
    let [low, high] = ["/ci/0", "/ci/1"].map(|pointer| number(&report, pointer));
    run(&format!("--max {}", high + 1e-6)).exits(0).prints("PASS");
    run(&format!("--max {}", low - 1e-6)).exits(10).prints("FAIL");
    run(&format!("--max {}", high - 1e-6)).exits(2).prints("--round");
    run(&format!("--max {} --round 2", high + 1e-6)).exits(2).prints("97.5%");
    run("--max 10").is_refused(&["between 0 and 1"]);
}

#[test]
fn no_bad_label_still_gives_an_interval_with_width() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "stop,judge\n".to_owned() + &"0,0.1\n,0.1\n0,0.2\n,0.2\n".repeat(25));
    let ran = scratch.run("estimate t.csv --critic judge --json");
    assert_eq!((number(&ran.json(), "/estimate"), number(&ran.json(), "/ci/0")), (0.0, 0.0));
    assert!(number(&ran.json(), "/ci/1") > 0.07 && ran.finding("scarce-class").is_some());
}

#[test]
fn undefined_figures_are_null_with_the_reason() {
    let scratch = traffic(|row, _| row < 200);
    let sliced = scratch.run("estimate t.csv --critic judge --by channel --json");
    assert!(sliced.json()["slices"][1]["ci"].is_array() && sliced.json()["slices"][0]["estimate"].is_null());
    assert!(sliced.finding("slice-undefined").unwrap().contains("channel=app"));
    let clustered = scratch.run("estimate t.csv --critic judge --cluster day --json");
    assert!(clustered.json()["ci"].is_null() && clustered.finding("no-interval").is_some());
}

#[test]
fn it_takes_some_labels_and_one_critic() {
    traffic(|_, _| false).run("estimate t.csv --critic judge").is_refused(&["label"]);
    traffic(|_, _| true).run("estimate t.csv --critic judge,day").is_refused(&["one critic"]);
}

#[test]
fn a_sheet_of_ones_own_obeys_where_and_replaces_the_tables_labels_aloud() {
    let scratch = Scratch::new();
    let answers = (0..100).map(|row| format!("{row},a,0.5,{}\n", if row >= 95 { "1" } else { "" }));
    let labels = (0..60).map(|row| format!("{row},{}\n", if row < 30 { "a,0" } else { "b,1" }));
    scratch.write("t.csv", "id,model,judge,stop\n".to_owned() + &answers.collect::<String>());
    scratch.write("s.csv", "id,model,stop\n".to_owned() + &labels.collect::<String>());
    let ran = scratch.run("estimate t.csv --id id --critic judge --labels s.csv --where model=a --json");
    let report = ran.exits(0).json();
    assert!(report["labelled"] == 30 && number(&report, "/labels_only") == 0.0, "{report}");
    assert!(ran.finding("unmatched-rows").unwrap().contains("5 labels"));
}
