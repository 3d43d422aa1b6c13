use falsum_evidence::{Code, Finding};

use crate::{Cell, Chart, Document, Forest, Format, Table, Tone};

const AWKWARD: &str = "=<b>a</b>|[x](y) `<i>` \\input{z} \u{1b}[2J";

/// A document with a user's text in every place that can hold some.
fn awkward() -> Document {
    let mut table = Table::new([AWKWARD, "figure"]);
    table
        .row([Cell::text(AWKWARD).marked(AWKWARD), Cell::figure(0.123456).within([-0.5, 0.5])])
        .note(AWKWARD);
    let mut chart = Chart::new(AWKWARD, AWKWARD, AWKWARD);
    chart.line(AWKWARD, [[0.0, 0.0], [1.0, f64::NAN]]);
    let mut forest = Forest::new(AWKWARD, AWKWARD);
    forest.row(AWKWARD, 0.0, [-1.0, 1.0], Tone::Plain);
    let mut document = Document::new(AWKWARD);
    document.heading(AWKWARD).paragraph(AWKWARD).verdict(Tone::Bad, AWKWARD, AWKWARD).table(table);
    document.plot(chart).plot(forest).findings([&Finding::warn(Code::Code, AWKWARD)]);
    document
}

#[test]
fn a_users_text_is_markup_in_no_format() {
    for (format, markup) in [
        (Format::Html, &["<b>a", "<i>", "NaN"][..]),
        (Format::Markdown, &["<b>", "<i>", "[x](y)", ";|"]),
        (Format::Latex, &["\\input"]),
        (Format::Text, &["\u{1b}[2J"]),
    ] {
        let printed = awkward().print(format);
        assert!(markup.iter().all(|markup| !printed.contains(markup)), "{printed}");
    }
}

#[test]
fn csv_keeps_every_digit_and_defuses_formulas() {
    let printed = awkward().print(Format::Csv);
    let row = printed.lines().nth(1).unwrap();
    assert!(row.starts_with("'=") && row.ends_with(",0.123456,-0.5,0.5"), "{row}");
}

#[test]
fn csv_spells_out_control_characters() {
    assert!(awkward().print(Format::Csv).contains(r"\u{1b}[2J"));
}

#[test]
fn markdown_mentions_nobody_and_links_nowhere() {
    let mut document = Document::new("");
    document
        .paragraph("Ask @ann/team (a@b.test) at https://a.test/x_y, www.a.test or #12. nDCG@10 of faq.md#3.");
    let expected =
        "Ask `@ann/team` (`a@b.test`) at `https://a.test/x_y`, `www.a.test` or `#12`. nDCG@10 of faq.md#3.";
    assert!(document.print(Format::Markdown).contains(expected));
}

#[test]
fn a_plain_name_in_backticks_is_code() {
    let mut document = Document::new("");
    document.paragraph("Try `make report`, not `a*b` or ` this.");
    assert!(document.print(Format::Markdown).contains(r"Try `make report`, not \`a\*b\` or \` this."));
    assert!(document.print(Format::Html).contains("Try <code>make report</code>, not `a*b` or ` this."));
}

#[test]
fn verbatim_lines_cannot_close_their_fence() {
    let mut document = Document::new("");
    document.verbatim(["```", "# not a heading"]);
    assert!(document.print(Format::Markdown).ends_with("````\n```\n# not a heading\n````\n"));
}

#[test]
fn intervals_go_under_their_figures_only_where_a_line_would_be_too_long() {
    let printed = |measures: usize| {
        let mut table = Table::new(vec!["m"; measures]);
        table.row(vec![Cell::figure(0.5).within([0.4, 0.6]); measures]);
        Document::new("").table(table).print(Format::Text)
    };
    assert!(printed(4).contains("0.5000 [0.4000, 0.6000]"));
    let wide = printed(5);
    let lines: Vec<_> = wide.lines().rev().collect();
    assert_eq!(lines[0], "  [0.4000, 0.6000]".repeat(5));
    assert_eq!(lines[1], "            0.5000".repeat(5));
}

#[test]
fn a_page_opens_with_the_answer_then_the_picture_then_the_examples() {
    let mut document = Document::new("SUBJECT");
    document.paragraph("DETAIL").page_examples("EXAMPLES", Table::new(["id"]));
    document
        .plot(Forest::new("PLOT", ""))
        .picture(Forest::new("PICTURE", ""))
        .page_answer(Tone::Good, "ANSWER");
    let is_in_order = |document: &Document, parts: &[&str]| {
        let page = document.print(Format::Html);
        let body = page.split_once("<main>").unwrap().1;
        parts.iter().map(|part| body.find(part).unwrap()).is_sorted()
    };
    assert!(is_in_order(&document, &["ANSWER", "PICTURE", "EXAMPLES", "SUBJECT", "DETAIL", "PLOT"]));
    assert!(is_in_order(document.titled(Some("<OWN>")), &["<h1>&lt;OWN&gt;", "ANSWER", "SUBJECT"]));
    let text = document.print(Format::Text);
    assert!(text.contains("<OWN>") && !text.contains("ANSWER") && !text.contains("EXAMPLES"));
}
