use falsum_testkit::{assert_close, python};
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::*;

/// The published votes of four critics on 8 items to stop, then 8 faithful ones.
fn votes(stops: usize) -> Vec<usize> {
    (0..16).map(|item| usize::from(item < stops)).collect()
}

#[test]
fn the_published_votes_give_the_published_kappas() {
    let [keywords, nli, llm, red] = [3, 7, 8, 16].map(votes);
    let kappa = |a: &[usize], b: &[usize]| {
        Confusion::of(2, a.iter().copied().zip(b.iter().copied())).cohen_kappa().unwrap()
    };
    assert_close(kappa(&keywords, &nli), 0.4576, 5e-5);
    assert_close(kappa(&keywords, &llm), 0.375, 1e-12);
    assert_close(kappa(&nli, &llm), 0.875, 1e-12);
    for other in [&keywords, &nli, &llm] {
        assert_eq!(kappa(other, &red), 0.0);
    }
    let items = (0..16).map(|item| [keywords[item], nli[item], llm[item], red[item]]);
    assert_close(fleiss_kappa(2, items).unwrap(), 0.1634, 5e-5);
}

#[test]
fn one_category_or_no_items_gives_no_figure() {
    for confusion in [Confusion::new(2), Confusion::of(2, [(1, 1); 5])] {
        assert_eq!(confusion.cohen_kappa(), None);
        assert_eq!(confusion.coincidences().fleiss_kappa(), None);
        assert_eq!(confusion.coincidences().krippendorff_alpha(Metric::Ordinal), None);
    }
    assert_eq!(kendall_tau(&[1.0, 2.0], &[0.0, -0.0]), None);
    assert_eq!(spearman_rho(&[1.0, 2.0], &[0.0, -0.0]), None);
    assert_eq!(kendall_tau(&[], &[]), None);
}

#[test]
fn counted_pairs_give_the_figures_of_the_whole_matrix() {
    let (pairs, counts) = ([(0, 0), (0, 3), (3, 2), (2, 2), (5, 3), (4, 4)], [7, 2, 1, 5, 3, 0]);
    let mut confusion = Confusion::new(7);
    pairs.iter().zip(counts).for_each(|(&(first, second), count)| confusion.add(first, second, count));
    for metric in [Metric::Nominal, Metric::Ordinal] {
        let whole = [confusion.cohen_kappa(), confusion.coincidences().krippendorff_alpha(metric)];
        assert_eq!(kappa_and_alpha(7, &pairs, &counts, metric), whole);
        assert_eq!(kappa_and_alpha(7, &[(3, 3)], &[9], metric), [None, None]);
    }
}

const PEERS: &str = "
import json, sys, krippendorff, numpy, scipy.stats, sklearn.metrics
def figures(items):
    a, b, c = numpy.array(items, dtype=float).T
    c[c == 5] = numpy.nan
    alphas = [krippendorff.alpha([a, b, c], level_of_measurement=m) for m in ('nominal', 'ordinal')]
    orders = [scipy.stats.kendalltau(a, b).statistic, scipy.stats.spearmanr(a, b).statistic]
    return [sklearn.metrics.cohen_kappa_score(a, b), *alphas, *orders]
print(json.dumps([figures(items) for items in json.loads(sys.argv[1])]))";

#[test]
fn figures_equal_those_of_scikit_learn_scipy_and_krippendorff() {
    // The third rater's 5 stands for a missing rating.
    let item = (0..5usize, 0..3usize, 0..6usize).prop_map(|(a, step, c)| [a, (a + step) % 5, c]);
    let cases = prop::collection::vec(prop::collection::vec(item, 12..120), 25);
    let cases = cases.new_tree(&mut TestRunner::deterministic()).unwrap().current();
    let Some(printed) = python(["-c", PEERS, &serde_json::to_string(&cases).unwrap()]) else { return };
    let expected: Vec<[f64; 5]> = serde_json::from_str(&printed).unwrap();
    assert_eq!(expected.len(), cases.len());

    for (items, expected) in cases.iter().zip(expected) {
        let mut coincidences = Coincidences::new(5);
        items.iter().for_each(|item| coincidences.add(&item[..if item[2] == 5 { 2 } else { 3 }], 1));
        let pairs = || items.iter().map(|item| (item[0], item[1]));
        let (a, b): (Vec<_>, Vec<_>) = pairs().map(|(a, b)| (a as f64, b as f64)).unzip();
        let ours = [
            Confusion::of(5, pairs()).cohen_kappa(),
            coincidences.krippendorff_alpha(Metric::Nominal),
            coincidences.krippendorff_alpha(Metric::Ordinal),
            kendall_tau(&a, &b),
            spearman_rho(&a, &b),
        ];
        ours.into_iter().zip(expected).for_each(|(ours, theirs)| assert_close(ours.unwrap(), theirs, 1e-9));
    }
}
