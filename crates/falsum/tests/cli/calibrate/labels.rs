//! Labels and scores as people really have them.

use falsum_testkit::assert_close;

use super::{calibrate, simulated};
use crate::support::{Ran, number};

fn labelled([bad, good, also_good]: [&str; 3]) -> String {
    format!("verdict,judge\n{bad},0.9\n{good},0.2\n{also_good},0.6\n{bad},0.7\n")
}

fn judge(ran: &Ran, figure: &str) -> f64 {
    number(&ran.exits(0).json(), &format!("/critics/judge/{figure}"))
}

#[test]
fn labels_in_any_words_give_the_same_figures() {
    let figures = |labels, flags: &str| {
        calibrate(&labelled(labels), &format!("--label Verdict --critic judge {flags}")).exits(0).json()["critics"].clone()
    };
    let clean = figures(["1", "0", "0"], "--stop-label 1");
    assert_eq!(clean["judge"]["accuracy"], 0.75);
    for (labels, flags) in [
        (["0", "1.0", "1"], "--pass-label 1"),
        (["TRUE", "false", "False"], "--stop-label true"),
        (["no", "Yes.", " yes "], "--pass-label yes"),
        (["-1", "1", "1"], "--stop-label -1"),
        (["Hallucinated", "fine", "good"], "--stop-label hallucinated"),
        (["bad", "fine", "good"], "--stop-label bad --pass-label fine,good"),
        (["2", "3", "4.5"], "--label-threshold 3 --pass-label high"),
        (["0.5", "0.1", "0"], "--label-threshold 0.5 --stop-label 1"),
    ] {
        assert_eq!(figures(labels, flags), clean, "{labels:?}");
    }
}

#[test]
fn the_meaning_of_labels_is_never_guessed() {
    let run = |labels, flags: &str| {
        calibrate(&labelled(labels), &format!("--label verdict --critic judge {flags}"))
    };
    run(["1", "0", "0"], "").is_refused(&["`1`, `0`", "--stop-label", "--pass-label"]);
    run(["1", "4", "5"], "--label-threshold 3").is_refused(&["`low`, `high`", "--stop-label"]);
    run(["bad", "ok", "ok"], "--stop-label badd").is_refused(&["Did you mean `bad`?"]);
    run(["bad", "ok", "ko"], "--stop-label bad --pass-label ok").is_refused(&["t.csv, line 4", "`ko`"]);
    run(["1", "0", "0"], "--stop-label 1 --pass-label true").is_refused(&["both"]);
    assert!(
        run(["bad", "ok", "ko"], "--stop-label bad").finding("labels-merged").unwrap().contains("`ok`, `ko`")
    );
}

#[test]
fn a_column_named_stop_speaks_for_itself() {
    assert_eq!(
        judge(&calibrate("Stop,judge\nyes,0.9\n0,0.2\n", "--label stop --critic judge"), "accuracy"),
        1.0
    );
    calibrate("stop,judge\n1,0.9\nmaybe,0.2\n", "--critic judge").is_refused(&["line 3", "`maybe`"]);
}

#[test]
fn missing_and_unparsed_scores_are_counted_apart() {
    let ran =
        calibrate("stop,judge\n1,0.9\n0,0.3\n1,\n0,NaN\n1,null\n0,I cannot say\n,0.4\n", "--critic judge");
    assert_eq!([judge(&ran, "n"), judge(&ran, "unscored"), judge(&ran, "accuracy")], [2.0, 4.0, 1.0]);
    assert_close(judge(&ran, "brier"), 0.05, 1e-12);
    assert!(ran.finding("unparsed-scores").unwrap().contains("`I cannot say` (first on line 7)"));
    assert!(ran.finding("unscored-rows").is_some() && ran.finding("unlabelled-rows").is_some());
    calibrate("stop,judge\n1,\n0,\n", "--critic judge").is_refused(&["`judge` is empty on every row"]);
    calibrate("stop,judge\n1,\n,0.5\n", "--critic judge").is_refused(&["no row has both"]);
}

#[test]
fn verdicts_in_words_are_votes() {
    assert_eq!(judge(&calibrate("stop,judge\n1,FAIL\n0,pass\n1,true\n", "--critic judge"), "brier"), 0.0);
    let quality =
        calibrate("stop,judge\n1,FAIL\n0,pass\n0,true\n", "--critic judge --higher-is-better judge");
    assert_eq!(judge(&quality, "brier"), 0.0);
}

#[test]
fn inspects_letters_are_qualities_and_other_words_are_given_scores() {
    for flags in ["", "--higher-is-better judge"] {
        let ran = calibrate("stop,judge\n0,C\n1,I\n1,N\n1,P\n", &format!("--critic judge {flags}"));
        assert_eq!([judge(&ran, "n"), judge(&ran, "brier")], [4.0, 0.0625]);
    }
    let own = "stop,judge\n0,sound\n1,Shaky\n1,shaky\n0,no\n1,crashed\n";
    calibrate(own, "--critic judge").is_refused(&["`sound`", "--score-words"]);
    let ran = calibrate(own, "--critic judge --score-words sound=0,shaky=1,crashed=none");
    assert_eq!([judge(&ran, "n"), judge(&ran, "unscored"), judge(&ran, "brier")], [4.0, 1.0, 0.0]);
}

#[test]
fn one_label_can_be_set_against_any_amount_of_free_text() {
    let table = (0..300)
        .fold("notes,judge\nfine,0.1\n".to_owned(), |table, row| table + &format!("fault {row},0.9\n"));
    assert_eq!(judge(&calibrate(&table, "--label notes --pass-label fine --critic judge"), "accuracy"), 1.0);
    calibrate(&table, "--label notes --critic judge").is_refused(&["over 50", "--pass-label"]);
}

#[test]
fn a_list_has_each_annotators_label_and_a_rule_settles_their_disputes() {
    let agreed = "votes\tjudge\n['ok', 'OK']\t0.1\n['bad']\t0.9\n[]\t0.5\n";
    let run = |table: &str, flags: &str| {
        calibrate(table, &format!("--label votes --pass-label ok --critic judge {flags}"))
    };
    assert_eq!(["n", "accuracy"].map(|figure| judge(&run(agreed, ""), figure)), [2.0, 1.0]);
    let disputed = format!("{agreed}['ok', 'bad', 'ok']\t0.2\n['ok', 'bad']\t0.8\n");
    run(&disputed, "").is_refused(&["line 5", "--disagreement", "votes.0"]);
    for (rule, figures) in [("majority", [3.0, 1.0]), ("stop", [4.0, 0.75]), ("skip", [2.0, 1.0])] {
        let ran = run(&disputed, &format!("--disagreement {rule}"));
        assert_eq!(["n", "accuracy"].map(|figure| judge(&ran, figure)), figures);
    }
}

#[test]
fn where_keeps_the_rows_with_any_of_a_columns_values() {
    let table = "stop,judge,lang,round\n1,0.9,en,1\n0,0.9,de,1\n0,0.1,FR,1.0\n1,0.1,en,2\n";
    let ran = calibrate(table, "--critic judge --where lang=en --where lang=fr --where round=1");
    assert_eq!([judge(&ran, "n"), judge(&ran, "accuracy")], [2.0, 1.0]);
    calibrate(table, "--critic judge --where lang=es").is_refused(&["t.csv", "`lang=es`", "`de`"]);
    calibrate(table, "--critic judge --where lng=en").is_refused(&["`lng`", "`lang`"]);
}

#[test]
fn certain_scores_fall_in_the_end_bins() {
    assert_close(judge(&calibrate("stop,judge\n1,0.95\n0,1\n", "--critic judge"), "ece"), 0.475, 1e-12);
    assert_close(judge(&calibrate("stop,judge\n0,0.05\n1,0\n", "--critic judge"), "ece"), 0.475, 1e-12);
}

#[test]
fn rounding_is_clamped_and_a_real_excursion_is_refused() {
    assert_eq!(
        judge(&calibrate("stop,judge\n1,1.0000000000000002\n0,-1e-17\n", "--critic judge"), "brier"),
        0.0
    );
    for score in ["1.01", "-0.2", "inf"] {
        calibrate(&format!("stop,judge\n0,0.5\n1,{score}\n"), "--critic judge")
            .is_refused(&["line 3", "--scale"]);
    }
}

#[test]
fn a_grade_outside_the_scale_is_counted_and_named() {
    for scale in ["judge=1..5", "1:5", "1-5"] {
        let flags = format!("--critic judge --higher-is-better judge --scale {scale}");
        let ran = calibrate("stop,judge\n1,1\n0,4\n0,7\n", &flags);
        assert_eq!([judge(&ran, "unscored"), judge(&ran, "brier")], [1.0, 0.03125]);
        assert!(ran.finding("off-scale").unwrap().contains("`7`"));
    }
    calibrate("stop,judge\n1,1\n", "--critic judge --scale 5..1").is_refused(&["from 5 to 1"]);
}

#[test]
fn with_one_class_brier_is_defined_and_auroc_and_kappa_are_not() {
    let ran = calibrate("verdict,judge\nok,0.1\nok,0.7\n", "--label verdict --stop-label bad --critic judge");
    assert_close(judge(&ran, "brier"), 0.25, 1e-12);
    let critic = &ran.json()["critics"]["judge"];
    assert!(critic["auroc"].is_null() && critic["kappa"].is_null());
    assert!(ran.finding("one-class").unwrap().contains("labelled pass"));
}

#[test]
fn a_reversed_critic_is_pointed_out() {
    let table = simulated(4, 200, 0.5, &[("judge", -2.0)]);
    assert!(
        calibrate(&table, "--critic judge")
            .finding("critic-reversed")
            .unwrap()
            .contains("--higher-is-better judge")
    );
    let turned = calibrate(&table, "--critic judge --higher-is-better judge");
    assert!(turned.finding("critic-reversed").is_none() && judge(&turned, "auroc") > 0.85);
}

#[test]
fn repeated_ids_suggest_clusters_which_restore_the_interval() {
    let once = simulated(5, 100, 0.5, &[("judge", 1.5)]);
    let repeated = once.clone() + &once.split_once('\n').unwrap().1.repeat(3);
    let width = |ran: &Ran| judge(ran, "ci/accuracy/1") - judge(ran, "ci/accuracy/0");
    let (naive, clustered) =
        (calibrate(&repeated, "--critic judge"), calibrate(&repeated, "--critic judge --cluster id"));
    assert!(naive.finding("repeated-ids").unwrap().contains("--cluster id"));
    assert!(clustered.finding("repeated-ids").is_none());
    assert_close(width(&clustered) / width(&calibrate(&once, "--critic judge")), 1.0, 0.03);
    assert_close(width(&naive) / width(&clustered), 0.5, 0.03);
}
