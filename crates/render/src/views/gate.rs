use falsum_commands::gate::{Null, Reason, Report, Reranking, Rule, Ruling};
use falsum_evidence::Verdict;
use falsum_evidence::wording::counted;

use crate::{Cell, Chart, Document, Table, Tone, View};

impl View for Report {
    fn document(&self) -> Document {
        let ruling = &self.ruling;
        let queries = counted(ruling.queries, "query", "queries");
        let mut document = Document::new(format!("Gate: {}, {} on {queries}", self.system, self.measure));
        document.verdict(ruling.verdict, ruling.verdict, reason(self)).table(table(self));
        document.paragraph(shuffle_test(self));
        if let Some(reranking) = &ruling.candidates {
            document.table(candidates_table(self, reranking));
        }
        if ruling.verdict == Verdict::Fail {
            for meaning in meanings(&ruling.failed_nulls) {
                document.paragraph(meaning);
            }
        }
        document.paragraph(next_step(self)).plot(chart(self));
        document
    }
}

fn reason(report: &Report) -> String {
    let Report { ruling, tau, measure, .. } = report;
    let caught = format!("Caught by {}.", named(&ruling.failed_nulls));
    match ruling.reason {
        Reason::BeatsEveryNull | Reason::MarginsAlone if ruling.candidates.is_some() => format!(
            "The reranker improves on its candidates' own order, and beats all five nulls by at least τ = {tau}."
        ),
        Reason::NoBetterThanShuffled => {
            format!("Caught by null E. The reranker doesn't beat a shuffle of its candidates by τ = {tau}.")
        }
        Reason::NoBetterThanCandidates => {
            "The reranker does no better than its candidates' own order.".into()
        }
        Reason::NoRoomToRerank => format!(
            "No reranker could pass here: on {measure}, even the candidates' best order doesn't beat a random one by τ = {tau}."
        ),
        Reason::RerankingCouldBeLuck => {
            "The reranker beats its candidates, shuffled and in their own order, but that could be luck."
                .into()
        }
        Reason::BeatsEveryNull => {
            format!("The score comes from reading the query: it beats all four nulls by at least τ = {tau}.")
        }
        Reason::MarginsAlone => format!(
            "It beats all four nulls by at least τ = {tau}, which is all that the published rule asks."
        ),
        Reason::CouldBeLuck => {
            format!("It beats all four nulls by at least τ = {tau}, but that could be luck.")
        }
        Reason::MarginOutOfReach => format!(
            "No run could pass here: on {measure}, even a perfect one beats the hardest null by only {}, and τ is {tau}.",
            Cell::figure(ruling.perfect_delta).shown()
        ),
        Reason::ReadsTooLittle => {
            format!("{caught} The system does read the query, but gains less than τ = {tau} by it.")
        }
        _ => format!("{caught} Nothing shows that the system reads the query."),
    }
}

/// `null D`, or `nulls A, B and D`.
fn named(nulls: &[Null]) -> String {
    let letters: Vec<_> = nulls.iter().map(Null::to_string).collect();
    match letters.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("nulls {} and {last}", rest.join(", ")),
        _ => format!("null {}", letters.concat()),
    }
}

fn label(null: Null) -> &'static str {
    match null {
        Null::Permuted => "A permuted",
        Null::Uniform => "B uniform",
        Null::Random => "C random",
        Null::Marginal => "D marginal",
    }
}

fn scored(null: Null, ruling: &Ruling) -> String {
    match null {
        Null::Permuted => "the golds, relabelled at random".into(),
        Null::Uniform => "a random gold, all equally likely".into(),
        Null::Random => format!("{} of {} documents, at random", ruling.random_depth, ruling.pool_size),
        Null::Marginal => "a random gold, common ones more often".into(),
    }
}

fn table(report: &Report) -> Table {
    let ruling = &report.ruling;
    let has_spread = Null::ALL.iter().any(|&null| ruling.null_spreads[null].is_some());
    let mut table = Table::new(
        ["null", "scored with", "mean", "Δ", "result"].into_iter().chain(has_spread.then_some("SD")),
    );
    table.row([
        Cell::text("real").strong(),
        Cell::text("each query's own gold"),
        Cell::figure(ruling.real_mean).strong(),
    ]);
    for null in Null::ALL {
        let result = match (ruling.failed_nulls.contains(&null), ruling.verdict) {
            (false, _) => Cell::text("✓ beaten").toned(Tone::Good),
            (true, Verdict::Fail) => Cell::text("✗ caught").toned(Tone::Bad).strong(),
            (true, _) => Cell::text("Δ under τ").toned(Tone::Doubtful),
        };
        let figures =
            [Cell::small(ruling.null_means[null]), Cell::figure(ruling.deltas[null]).signed(), result];
        let spread = ruling.null_spreads[null].map(Cell::small);
        table.row(
            [label(null).into(), scored(null, ruling)]
                .map(Cell::text)
                .into_iter()
                .chain(figures)
                .chain(spread),
        );
    }
    let method = match ruling.trials {
        None => "The nulls are exact.".into(),
        Some(trials) => {
            format!("Sampled in {}: {}.", counted(trials, "trial", "trials"), named(&ruling.sampled_nulls))
        }
    };
    table.note(format!(
        "A query's gold is its right answer. A null is the score once the link between query and gold is cut, \
         and Δ is the real mean less that. {method}"
    ));
    table
}

fn candidates_table(report: &Report, reranking: &Reranking) -> Table {
    let mut table = Table::new(["the candidates", "mean", "Δ", "p", "result"]);
    let result = |is_ahead: bool, p_value: f64| match (is_ahead, p_value <= report.settings.alpha) {
        (true, true) => Cell::text("✓ beaten").toned(Tone::Good),
        (true, false) => Cell::text("could be luck").toned(Tone::Doubtful),
        (false, _) => Cell::text("✗ not beaten").toned(Tone::Bad).strong(),
    };
    let &Reranking { shuffled_mean, delta, p_value, own_order_mean, gain, gain_p_value, .. } = reranking;
    for (order, mean, lead, p_value, is_ahead) in [
        ("E shuffled", shuffled_mean, delta, p_value, reranking.beats_shuffled),
        ("in their own order", own_order_mean, gain, gain_p_value, gain > 0.0),
    ] {
        let figures = [Cell::figure(mean), Cell::figure(lead).signed(), Cell::small(p_value)];
        table.row([Cell::text(order)].into_iter().chain(figures).chain([result(is_ahead, p_value)]));
    }
    table.row([Cell::text("in their best order"), Cell::figure(reranking.best_order_mean)]);
    table.note(format!(
        "Null E shuffles the top {} of {} for each query, and its mean is {}. Each p is one-sided.",
        reranking.depth,
        report.first_stage.as_deref().unwrap_or("the candidates"),
        if reranking.is_exact { "exact" } else { "sampled" }
    ));
    table
}

fn shuffle_test(report: &Report) -> String {
    let Report { ruling, settings, .. } = report;
    let reading = match ruling.p_value <= settings.alpha {
        _ if report.rule == Rule::Published => "The published rule ignores it.".into(),
        true => format!("That is at most α = {}, so luck doesn't explain the score.", settings.alpha),
        false => format!("That is above α = {}, so luck could explain the score.", settings.alpha),
    };
    format!(
        "Shuffle test: with the golds dealt to the queries at random, the score is as high with p = {} ({}). {reading}",
        Cell::small(ruling.p_value).shown(),
        counted(ruling.shuffles, "shuffle", "shuffles")
    )
}

/// What it means to be caught by each null. A and B have one expectation, and so one meaning.
fn meanings(failed: &[Null]) -> impl Iterator<Item = String> {
    let meanings: [(&[Null], &str); 3] = [
        (
            &[Null::Marginal],
            "the rankings score about as well on other queries' golds as on their own. That is the mark of a \
             system that returns popular answers whatever it is asked, or of a run joined to the wrong queries.",
        ),
        (&[Null::Permuted, Null::Uniform], "the rankings score about as well on any gold, common or rare."),
        (&[Null::Random], "documents drawn at random score about as well as the rankings, or better."),
    ];
    meanings.into_iter().filter_map(|(nulls, meaning)| {
        let caught: Vec<_> = nulls.iter().copied().filter(|null| failed.contains(null)).collect();
        (!caught.is_empty()).then(|| format!("Under {}, {meaning}", named(&caught)))
    })
}

fn next_step(report: &Report) -> String {
    match (report.ruling.reason, report.ruling.queries_needed) {
        (Reason::CouldBeLuck, Some(needed)) => {
            format!("If the margin is real, about {needed} queries would show it.")
        }
        (Reason::CouldBeLuck, None) => "More queries, or more shuffles, would settle it.".into(),
        (Reason::MarginOutOfReach, _) => {
            "Choose a measure with more room, such as nDCG or a smaller cutoff, or a smaller --tau.".into()
        }
        (Reason::NoBetterThanShuffled, _) => {
            "Check that the query reaches the reranker, and that a higher score means a better document."
                .into()
        }
        (Reason::NoBetterThanCandidates, _) => {
            "Check that the reranker's scores set the order. If they do, it isn't worth running here.".into()
        }
        (Reason::NoRoomToRerank, _) => {
            "Choose a measure that the order changes, such as nDCG@10, or rerank more candidates.".into()
        }
        (Reason::RerankingCouldBeLuck, _) => {
            "`falsum compare --require better` on the two runs says how many queries would settle it.".into()
        }
        (Reason::ReadsTooLittle, _) => {
            "If so small a gain matters to you, say so beforehand with --tau.".into()
        }
        (Reason::NoSignOfReading, _) => {
            "Check that the query reaches the system, and that each ranking is filed under its own query."
                .into()
        }
        _ => "A pass is necessary, not sufficient. To catch a regression, use `falsum compare --require`."
            .into(),
    }
}

fn chart(report: &Report) -> Chart {
    let ruling = &report.ruling;
    let mut chart =
        Chart::new("The real mean and the nulls, which must stay under the dashed line", "", &report.measure);
    let nulls = Null::ALL.map(|null| (label(null), ruling.null_means[null]));
    let shuffled = ruling.candidates.as_ref().map(|reranking| ("E shuffled", reranking.shuffled_mean));
    chart.named_bars([("real", ruling.real_mean)].into_iter().chain(nulls).chain(shuffled));
    let highest_allowed = ruling.real_mean - report.tau;
    chart.guide([-0.5, highest_allowed], [if shuffled.is_some() { 5.5 } else { 4.5 }, highest_allowed]);
    chart
}
