use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Critic;

fn claims(answer: &str) -> Vec<String> {
    answer::statements(answer).unwrap().into_iter().map(|statement| statement.claim).collect()
}

fn novel(source: &str, candidate: &str) -> Result<Judgement, Unscored> {
    Novel.judge(&[Item::new(source, candidate)], &mut Account::default()).unwrap().remove(0)
}

fn new_words(source: &str, candidate: &str) -> Vec<String> {
    novel(source, candidate).unwrap().remarks.into_iter().flat_map(|remark| remark.new_words).collect()
}

#[test]
fn framing_claims_nothing() {
    for answer in [
        "Sure, I can help with that! Here is a summary of the article in 50 words:",
        "I don't know.",
        "I’m sorry, but I don’t have any information on that.",
        "Unable to answer based on given passages.",
        "Unfortunately, the provided context does not mention the price.",
        "There is no information about fees in the documents.",
        "The date is not specified in passage 2. Would you like to know more?",
        "I hope this helps! If you have any other questions, feel free to ask.",
        "Sources: [1], [2]",
        "Hello there! The passages don't give its price, weight, or size. Have a great day!",
        "(The answer cannot be determined based on the provided passages.)",
        "As an AI, I don't have opinions, so I can't say.",
        "Sources:\n- https://example.com/a",
    ] {
        assert_eq!(claims(answer), [""; 0], "{answer}");
    }
}

#[test]
fn a_claim_inside_framing_is_kept() {
    for (answer, claim) in [
        ("Sure, here is the answer: It opened in 1932.", "It opened in 1932."),
        ("According to passage 2, it opened in 1932 [1][2].", "it opened in 1932."),
        ("Step 3: Boil the eggs (Passage 1).", "Boil the eggs."),
        ("I don't know who built it, but it opened in 1932.", "it opened in 1932."),
        ("I can't say because the archive burned down.", "the archive burned down."),
        ("The text doesn't give a date; it was probably 1932.", "it was probably 1932."),
        ("Did you know that it opened in 1932?", "it opened in 1932?"),
        ("<think>It may be 1975.</think>It opened in 1932.", "It opened in 1932."),
        ("<p>It opened in 1932.</p>", "It opened in 1932."),
        ("```markdown\nIt opened in 1932.\n```", "It opened in 1932."),
        ("# Paris", "Paris"),
        ("Great question, Eiffel designed it.", "Eiffel designed it."),
        ("I'm happy to confirm that your refund is approved.", "your refund is approved."),
        ("The passage doesn't mention the cost, which was $9 million.", "which was $9 million."),
        ("I'm not sure - it opened in 1975.", "it opened in 1975."),
        ("Although the year is not specified, the bridge fell.", "the bridge fell."),
        ("Here's the answer — it fell in 1975.", "it fell in 1975."),
        ("It fell in 1975 — would you like to know more?", "It fell in 1975"),
        ("It fell in 1975 😊 Anything else?", "It fell in 1975"),
        ("Passage 1:\nIt opened in 1932. That's it!", "It opened in 1932."),
        ("The answer is:\n\n1975.", "1975."),
        ("Answer: 42.", "42."),
        ("If you have any other questions, call 555-0100.", "call 555-0100."),
    ] {
        assert_eq!(claims(answer), [claim], "{answer}");
    }
}

#[test]
fn a_claim_that_sounds_like_framing_is_kept_whole() {
    for claim in [
        "We don't have a store in Paris.",
        "The documents do not need a signature.",
        "No information is shared with advertisers.",
        "Feel free to reach out at 555-0100.",
        "Feel free to bring your dog.",
        "Here is where Napoleon died.",
        "No refunds are given.",
        "It fell in 1975 and the cause was not specified.",
        "The driver was not mentioned in the police report.",
        "No details of the collapse were released.",
        "Here is the bridge that Eiffel built in 1889:",
        "Source: the river rises in the Alps and is 900 km long.",
        ".5 mg is the dose.",
        "<5% is the rate.",
        "₹500 is the fee.",
        "-5 degrees is the lowest setting.",
    ] {
        assert_eq!(claims(claim), [claim]);
    }
}

#[test]
fn markdown_is_read_as_its_reader_would() {
    let answer = "## Plans\n\nThere are two:\n\n1. **Basic**, by Dr. J. Smith of the U.S. Army. It costs $3.50.\n\
                  2. [Plus](https://example.com/plus) adds `sync`\n\n```sh\npip install plus\n```\n\n\
                  | plan | seats |\n|---|---|\n| Plus | 5 |\n\nBoth are billed at the start of the\nMonday of each week.";
    let expected = [
        ("There are two:", "There are two:"),
        ("**Basic**, by Dr. J. Smith of the U.S. Army.", "Basic, by Dr. J. Smith of the U.S. Army."),
        ("It costs $3.50.", "It costs $3.50."),
        ("[Plus](https://example.com/plus) adds `sync`", "Plus adds sync"),
        ("Plus | 5", "Plus: seats 5"),
        (
            "Both are billed at the start of the\nMonday of each week.",
            "Both are billed at the start of the Monday of each week.",
        ),
    ];
    let statements = answer::statements(answer).unwrap();
    let found: Vec<_> =
        statements.iter().map(|one| (&answer[one.span.clone()], one.claim.as_str())).collect();
    assert_eq!(found, expected);
}

#[test]
fn an_answer_that_cannot_be_checked_is_unscored_and_not_passed() {
    for answer in [
        "Yes.",
        "**No**",
        "Yes [1].",
        "Answer: Yes",
        "No, it isn't.",
        "Here is the script:\n```python\nprint(1)\n```",
    ] {
        assert!(novel("It is red.", answer).is_err(), "{answer}");
    }
    assert!(novel(r#"{"colour": null}"#, "It is red.").is_err());
}

#[test]
fn a_word_is_not_new_for_being_spelt_otherwise() {
    let source = "The café sold 1,500 cakes in three days, for $2.50 each, on the 4th.";
    assert_eq!(new_words(source, "A CAFE\u{301}'s cake: 1500 in 3 days at 2.5, on the fourth."), [""; 0]);
    assert_eq!(new_words(source, "The cafe in Oslo sold 150 cakes."), ["Oslo", "150"]);
    assert_eq!(new_words("Take 5 mg, or 0.25 mg.", "Take .5 mg, or .25 mg."), [".5"]);
    assert_eq!(
        new_words(r#"{"Ada": {"works": {"bridge": {"year": 1932}}}}"#, "Ada's bridge, 1932."),
        [""; 0]
    );
    assert_eq!(new_words("桥建于1932年。", "桥建于1975年。"), ["1975"]);
}

#[test]
fn a_record_is_read_as_lines() {
    let source = Source::new("{'name': 'Ritz', 'attributes': {'OutdoorSeating': False, 'Music': None}}");
    let evidence = source.evidence(&words::of("It has outdoor seats."), &[], EVIDENCE);
    assert_eq!(evidence.nearest, "attributes Outdoor Seating: no.");
    assert_eq!(evidence.premise, "name: Ritz. attributes Outdoor Seating: no.");
}

#[test]
fn evidence_covers_each_part_of_a_statement_before_it_repeats_one() {
    let source =
        "Marsh designed the bridge. ".repeat(5) + &"Rain fell all day. ".repeat(50) + "It opened in 1932.";
    let words = words::of("Marsh designed the bridge, which opened in 1932.");
    assert_eq!(
        Source::new(&source).evidence(&words, &[], 50).premise,
        "Marsh designed the bridge. It opened in 1932."
    );
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = vec![
        "a",
        "Dr.",
        "bridge",
        "1,932",
        "é",
        "e\u{301}",
        "東京。",
        "🙂",
        " ",
        " ",
        ". ",
        "? ",
        ": ",
        "\n",
        "\n\n",
        "\r\n",
        "\t",
        "**",
        "_",
        "`",
        "```",
        "# ",
        "- ",
        "1. ",
        "> ",
        "|",
        "|---|",
        "\"",
        "(",
        ")",
        "[1]",
        "](x)",
        "[",
        "<b>",
        "&amp;",
        "\\*",
        "Sure, ",
        "I don't know",
        " but ",
        "    ",
        "\0",
    ];
    let piece = (prop::sample::select(pieces), prop_oneof![40 => Just(1), 1 => 1..400_usize]);
    prop::collection::vec(piece, 0..60)
        .prop_map(|pieces| pieces.iter().map(|(piece, times)| piece.repeat(*times)).collect())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(2026), failure_persistence: None, ..Default::default() })]

    #[test]
    fn sentences_are_in_order_bounded_and_lose_no_letter(text in awkward_text()) {
        let sentences = sentences::split(&text, 50);
        let letters = |text: &str| text.chars().filter(|c| c.is_alphanumeric()).collect::<String>();
        prop_assert!(sentences.windows(2).all(|pair| pair[0].end <= pair[1].start));
        prop_assert!(sentences.iter().all(|sentence| sentence.len() <= 50));
        prop_assert_eq!(sentences.into_iter().map(|sentence| letters(&text[sentence])).collect::<String>(), letters(&text));
    }

    #[test]
    fn any_answer_scores_at_least_its_worst_statement(source in awkward_text(), answer in awkward_text()) {
        let Ok(judgement) = novel(&source, &answer) else { return Ok(()) };
        prop_assert!((0.0..=1.0).contains(&judgement.score));
        for remark in &judgement.remarks {
            prop_assert!(remark.score <= judgement.score);
            prop_assert!(answer.get(remark.span.clone()).is_some_and(|written| !written.is_empty()));
        }
    }

    #[test]
    fn padding_never_hides_a_fault(before in 0..20_usize, after in 0..20_usize) {
        let (good, bad) = ("The bridge opened in 1932. ", "Tolls cost 12 euros. ");
        let answer = good.repeat(before) + bad + &good.repeat(after);
        let padded = novel(good, &answer).unwrap();
        prop_assert!(padded.score >= novel(good, bad).unwrap().score);
        prop_assert_eq!(&answer[padded.worst().unwrap().span.clone()], bad.trim());
    }
}
