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
fn labels_on_deferred_items_only_get_a_warning() {
    let ran = traffic(|_, score| (0.5..0.7).contains(&score)).run("estimate t.csv --critic judge --json");
    assert!(ran.finding("labels-not-random").unwrap().contains("at random"));
}

#[test]
fn no_bad_label_still_gives_an_interval_with_width() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "stop,judge\n".to_owned() + &"0,0.1\n,0.2\n".repeat(50));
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
