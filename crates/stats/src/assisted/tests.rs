use falsum_testkit::assert_close;

use super::*;
use crate::{MeanEstimate, Rng, wilson};

/// Labels on the first rows, and the scores of a judge that is too alarmed.
fn draw(rate: f64, labelled: usize, rows: usize, rng: &mut Rng) -> (Vec<Option<f64>>, Vec<Option<f64>>) {
    let row = |row| {
        let label = f64::from(rng.chance(rate));
        ((row < labelled).then_some(label), Some(1.0 / (1.0 + (1.0 - 3.0 * label - rng.normal()).exp())))
    };
    (0..rows).map(row).unzip()
}

#[test]
fn verdicts_without_a_judge_get_wilsons_interval() {
    for (stops, rows) in [(10, 20), (12, 300), (250, 300)] {
        let labels: Vec<_> = (0..rows).map(|row| Some(f64::from(row < stops))).collect();
        let found = AssistedMean::new(Arm::new(&labels, &[]), Labels::Shares, None).unwrap();
        for (end, expected) in found.interval(0.05).unwrap().into_iter().zip(wilson(stops, rows, 0.05)) {
            assert_close(end, expected, 1e-12);
        }
    }
}

#[test]
fn numbers_without_a_judge_get_the_paired_t_test() {
    let mut rng = Rng::new(1);
    let [old, new] = [0.0, 0.4].map(|shift| (0..30).map(|_| Some(shift + rng.normal())).collect::<Vec<_>>());
    let found = AssistedMean::difference(Arm::new(&old, &[]), Arm::new(&new, &[]), Labels::Unbounded, None);
    let gains: Vec<_> = old.iter().zip(&new).map(|(old, new)| new.unwrap() - old.unwrap()).collect();
    let expected = MeanEstimate::new(&gains, &Clusters::singletons(30)).unwrap();
    assert_close(found.unwrap().p_value().unwrap(), expected.p_value(), 1e-9);
}

#[test]
fn the_interval_reaches_zero_at_the_p_value() {
    for seed in 0..20 {
        let mut rng = Rng::new(seed);
        let (old, new) = (draw(0.4, 60, 400, &mut rng), draw(0.2, 60, 400, &mut rng));
        let (old, new) = (Arm::new(&old.0, &old.1), Arm::new(&new.0, &new.1));
        let found = AssistedMean::difference(old, new, Labels::Shares, None).unwrap();
        let [low, high] = found.interval(found.p_value().unwrap()).unwrap();
        assert_close(low.abs().min(high.abs()), 0.0, 1e-6);
        let turned = AssistedMean::difference(new, old, Labels::Shares, None).unwrap();
        assert_close(turned.interval(0.05).unwrap()[0], -found.interval(0.05).unwrap()[1], 1e-9);
    }
}

#[test]
fn pairs_that_all_agree_leave_room_for_some_that_dont() {
    let (labels, scores) = draw(0.3, 50, 400, &mut Rng::new(2));
    let arm = Arm::new(&labels, &scores);
    let found = AssistedMean::difference(arm, arm, Labels::Shares, None).unwrap();
    let [low, high] = found.interval(0.05).unwrap();
    assert!(found.mean == 0.0 && low < -0.05 && high > 0.05 && high < 0.12, "{low} {high}");
    assert_close(found.p_value().unwrap(), 1.0, 1e-9);
}

#[test]
fn one_cluster_or_one_number_gives_no_interval() {
    let labels = [Some(1.0), Some(0.0), None];
    let together = Clusters::from_labels([0, 0, 1]);
    let found = AssistedMean::new(Arm::new(&labels, &[]), Labels::Shares, Some(&together)).unwrap();
    assert_eq!((found.mean, found.interval(0.05)), (0.5, None));
    let alone = AssistedMean::new(Arm::new(&labels[1..], &[]), Labels::Unbounded, None).unwrap();
    assert_eq!(alone.p_value(), None);
    assert_eq!(AssistedMean::new(Arm::new(&labels[2..], &[]), Labels::Shares, None), None);
}

/// The authors' own package gives the same mean, λ and standard error, also with weights and for pairs.
#[test]
fn the_estimates_are_ppi_pys() {
    const SCRIPT: &str = "import sys, json, numpy as np\n\
        from ppi_py import ppi_mean_ci, ppi_mean_pointestimate as point\n\
        y, f, y2, f2, w, c = (np.array(x, float) for x in json.loads(sys.argv[1]))\n\
        n = 150; y, y2, w, c = y[:n], y2[:n], w[:n], c * (1 - n / len(f))\n\
        def at_one(y, g, **weights):\n\
        \x20   low, high = ppi_mean_ci(y, g[:n], g[n:], alpha=0.31731, lam=1, **weights)\n\
        \x20   return [float(low[0] + high[0]) / 2, float(high[0] - low[0]) / 2]\n\
        own = float(point(y, f[:n], f[n:])[0])\n\
        full = c[3] / (1 - n / len(f)) * f\n\
        weighted = float(point(y, full[:n], full, lam=1, w=w)[0])\n\
        print(json.dumps([own, *at_one(y, c[0] * f), *at_one(y2 - y, c[2] * f2 - c[1] * f), weighted]))";
    let mut rng = Rng::new(3);
    let (old, new) = (draw(0.3, 150, 1000, &mut rng), draw(0.2, 150, 1000, &mut rng));
    let design = Design { weights: (0..1000).map(|row| f64::from(1 + row % 3)).collect(), strata: None };
    let arm = Arm::new(&old.0, &old.1);
    let one = AssistedMean::new(arm, Labels::Shares, None).unwrap();
    let pair = AssistedMean::difference(arm, Arm::new(&new.0, &new.1), Labels::Shares, None).unwrap();
    let weighted = AssistedMean::new(Arm { design: Some(&design), ..arm }, Labels::Shares, None).unwrap();
    let coefficients = [&one, &pair, &weighted].map(|found| found.coefficients.clone()).concat();
    let given = serde_json::json!([old.0, old.1, new.0, new.1, design.weights, coefficients]).to_string();
    let Some(printed) = falsum_testkit::python(["-c", SCRIPT, &given]) else { return };
    let theirs: Vec<f64> = serde_json::from_str(&printed).unwrap();
    for (ours, theirs) in [(&one, theirs[0]), (&one, theirs[1]), (&pair, theirs[3]), (&weighted, theirs[5])] {
        assert_close(ours.mean, theirs, 1e-9);
    }
    // Ours allows for the fitted coefficients, which makes it about 1% larger.
    for (ours, theirs) in [(&one, theirs[2]), (&pair, theirs[4])] {
        assert_close(ours.standard_error().unwrap() / theirs, 1.01, 0.015);
    }
}
