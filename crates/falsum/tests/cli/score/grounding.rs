//! `ungrounded` and `novel`, with their explanations and their page.

use serde_json::{Value, json};

use super::{rows, scores};
use crate::support::Scratch;

const SOURCE: &str = "The Kestrel Bridge was finished in 1932. It was designed by Ada Marsh and built by Tom \
                      Weller. The bridge carries two railway tracks. Cyclists are not allowed on it.";
const SCORE: &str = "score items.jsonl --source source --candidate answer -o out.jsonl --json";

fn items(rows: impl IntoIterator<Item = (Value, &'static str)>) -> Scratch {
    let line = |(source, answer)| format!("{}\n", json!({ "source": source, "answer": answer }));
    let scratch = Scratch::new();
    scratch.write("items.jsonl", rows.into_iter().map(line).collect::<String>());
    scratch
}

#[test]
fn the_default_critic_stops_what_was_added_swapped_or_negated_and_names_the_sentence() {
    let cases = [
        ("Sure! Here is what I found:\n\n- Ada Marsh designed it [1].\n- It was **finished in 1932**.", None),
        ("I'm sorry, the passages don't say how long it is.", None),
        (
            "Voilà 🙂! It was finished in 1932. It draws 40,000 tourists a year.",
            Some("It draws 40,000 tourists a year."),
        ),
        ("It carries two railway tracks. Tom Weller designed it.", Some("Tom Weller designed it.")),
        (
            "1. It was finished in 1932.\n2. **Cyclists** are allowed on it.",
            Some("**Cyclists** are allowed on it."),
        ),
        (
            "I don't know its length, but it was finished in 1975.",
            Some("I don't know its length, but it was finished in 1975."),
        ),
    ];
    let scratch = items(cases.map(|(answer, _)| (json!(SOURCE), answer)));
    let ran = scratch.run(&format!("{SCORE} --explain"));
    if ran.was_blocked() {
        return;
    }
    assert_eq!(ran.exits(0).json()["critics"]["ungrounded"]["stopped"], 4);
    for (row, (answer, wrong)) in rows(&scratch).iter().zip(cases) {
        assert_eq!(row["ungrounded"].as_f64().unwrap() >= 0.5, wrong.is_some(), "{row}");
        let Some(wrong) = wrong else { continue };
        let [start, end] =
            ["start", "end"].map(|side| row[format!("ungrounded_{side}")].as_u64().unwrap() as usize);
        assert_eq!(row["ungrounded_sentence"], wrong);
        assert_eq!(answer.chars().take(end).skip(start).collect::<String>(), wrong);
        assert!(SOURCE.contains(row["ungrounded_evidence"].as_str().unwrap()));
    }
}

#[test]
fn support_is_found_in_text_passages_and_json_however_long() {
    let filler = |day| format!("On day {day} the clerk filed the usual reports and watered the plants.");
    let passages: Vec<_> =
        (0..20_000).map(filler).chain([SOURCE.to_owned()]).chain((0..9).map(filler)).collect();
    let sources = [
        json!(passages.join(" ")),
        json!([filler(1), SOURCE]),
        json!([{ "id": "a7", "page_content": SOURCE }]),
        json!({ "name": "Kestrel Bridge", "yearFinished": 1932, "length": null }).to_string().into(),
    ];
    let answers = ["The Kestrel Bridge was finished in 1932.", "The Kestrel Bridge was finished in 1975."];
    let scratch = items(sources.iter().flat_map(|source| answers.map(|answer| (source.clone(), answer))));
    if scratch.run(SCORE).was_blocked() {
        return;
    }
    let stops: Vec<_> = scores(&scratch, "ungrounded").iter().map(|score| score.unwrap() >= 0.5).collect();
    assert_eq!(stops, [false, true].repeat(4));
}

#[test]
fn the_page_shows_the_worst_answer_first_and_its_text_as_text() {
    let wrong = "It was finished in 1932. `<script>alert(1)</script>` costs 12 euros in Norway.";
    let source = json!(format!("{SOURCE} <b>Nothing</b> costs anything."));
    let scratch = items(
        ["It carries two railway tracks.", wrong, "```\nx = 1\n```"].map(|answer| (source.clone(), answer)),
    );
    let ran = scratch.run(&format!("{SCORE} --critic novel --html answers.html"));
    assert!(ran.exits(0).finding("unscored").unwrap().contains("code"));
    let page = scratch.read("answers.html");
    assert!(page.find("line 2, would stop").unwrap() < page.find("line 1, would pass").unwrap());
    assert!(
        page.contains("&lt;script&gt;alert(1)")
            && page.contains("&lt;b&gt;Nothing")
            && !page.contains("<script")
    );
    assert_eq!(page.matches("<mark").count(), 3);
}

#[test]
fn calibrate_finds_the_answers_that_score_judged() {
    let scratch = Scratch::new();
    scratch.write(
        "t.csv",
        "stop,source,reply\n0,It is red.,It is red.\n1,It is red.,It is a shade of turquoise.\n",
    );
    scratch.run("score t.csv --critic novel --source source --candidate reply -o scored.csv").exits(0);
    scratch
        .run("calibrate scored.csv --critic novel")
        .exits(0)
        .prints("always pass")
        .prints("length of reply");
}

#[test]
fn scoring_again_leaves_no_old_explanation() {
    let scratch = Scratch::new();
    scratch.write("t.csv", "old,new,reply\nIt is red.,It is blue.,It is blue.\n");
    scratch.run("score t.csv --critic novel --source old --candidate reply --explain -o t.csv").exits(0);
    scratch.run("score t.csv --critic novel --source new --candidate reply --replace -o out.jsonl").exits(0);
    assert_eq!(rows(&scratch)[0]["novel_evidence"], "It is blue.");
}
