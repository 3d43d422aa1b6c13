use falsum_testkit::assert_close;

use super::*;

fn names(list: &str) -> String {
    let names: Vec<_> = Measure::parse_list([list]).unwrap().iter().map(Measure::to_string).collect();
    names.join(" ")
}

#[test]
fn both_naming_schemes_are_read_in_any_case() {
    assert_eq!(names("NDCG_CUT.10,ndcg_cut_10,ndcg@10"), "nDCG@10");
    assert_eq!(names("map, MAP@100, mrr@10, recip_rank, P_10"), "AP AP@100 RR@10 RR P@10");
    assert_eq!(
        names("ap(REL=2),r(rel=2)@1000,P@5(rel=3),AP(rel=1)"),
        "AP(rel=2) R(rel=2)@1000 P(rel=3)@5 AP"
    );
    assert_eq!(names("iprec_at_recall_0.10,iprec_at_recall..5,1"), "IPrec@0.1 IPrec@0.5 IPrec@1.0");
    assert_eq!(names("rbp,rbp.p=0.95,rbp_resid"), "RBP(p=0.9) RBP(p=0.95) RBPResidual(p=0.9)");
    assert_eq!(names("ndcg_exp@5,nDCG(dcg=\"exp-log2\")@5"), "nDCG(dcg='exp-log2')@5");
    assert_eq!(names("set_F.0.5,NumRet(rel=2)"), "SetF(beta=0.5) NumRelRet(rel=2)");
}

#[test]
fn lists_keep_parameters_and_cutoffs_together() {
    assert_eq!(
        names("RBP(p=0.8,rel=2),P.5,10,success"),
        "RBP(p=0.8,rel=2) P@5 P@10 Success@1 Success@5 Success@10"
    );
}

#[test]
fn every_name_that_is_printed_reads_back() {
    let more = "ERR(max_grade=3)@20,Judged,ndcg_exp,RBP(rel=1)@7,SetF(beta=2,rel=3),GMAP@5,IPrec@0.125";
    for measure in Measure::parse_list(["all_trec", more]).unwrap() {
        assert_eq!(measure.to_string().parse(), Ok(measure));
        assert!(measure.trec_name(1).is_none_or(|name| name.parse() == Ok(measure)), "{measure}");
    }
}

#[test]
fn bad_names_are_refused_with_a_remedy() {
    for (name, words) in [
        ("ndgc@10", "Did you mean `nDCG@10`"),
        ("P@0", "from 1 up"),
        ("AP@", "from 1 up"),
        ("nDCG(rel=2)@10", "leave `rel` out"),
        ("Bpref@10", "takes no cutoff"),
        ("RBP(p=1)", "between 0 and 1"),
        ("rbp.80", "`RBP(p=0.80)`"),
        ("map-l2", "`AP(rel=2)`"),
        ("AP(rel=2", "is unknown"),
        ("AP(judged_only=perhaps)", "has no parameter"),
        ("Bpref(judged_only=True)", "its own rule"),
        ("alpha_nDCG(alpha=2)@5", "from 0 to 1"),
        ("IPrec@nan", "from 0 to 1"),
        ("P", "stands for 9 measures"),
        ("é@é(", "is unknown"),
    ] {
        let message = name.parse::<Measure>().unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
}

/// Ranks 1 to 4 hold grade 2, an unjudged document, grade 0 and grade 1; a grade 3 wasn't retrieved.
fn score(name: &str) -> f64 {
    let hits = [(1, 2.0), (3, 0.0), (4, 1.0)].map(|(rank, grade)| RankedHit { rank, grade });
    name.parse::<Measure>().unwrap().scorer([2, 0, 1, 3]).score(&hits, 4)
}

#[test]
fn measures_that_trec_eval_lacks_match_their_formulas_worked_out() {
    let ideal = 7.0 + 3.0 / 3f64.log2() + 0.5;
    assert_close(score("ndcg_exp@4"), (3.0 + 1.0 / 5f64.log2()) / ideal, 1e-15);
    assert_close(score("ERR@4"), 3.0 / 16.0 + 13.0 / 16.0 / 16.0 / 4.0, 1e-15);
    assert_close(score("ERR(max_grade=3)@3"), 3.0 / 8.0, 1e-15);
    assert_close(score("RBP(p=0.5)"), 0.5 * 2.0 / 3.0 + 0.0625 / 3.0, 1e-15);
    assert_close(score("RBP(p=0.5,rel=1)"), 0.5625, 1e-15);
    assert_close(score("RBPResidual(p=0.5)"), 0.25 + 0.0625, 1e-15);
    assert_eq!([score("Judged@2"), score("Judged@10"), score("RR(rel=3)@4")], [0.5, 0.75, 0.0]);
}

#[test]
fn nothing_to_find_or_nothing_found_scores_a_plain_zero() {
    for measure in Measure::parse_list(["all_trec,ERR,Judged"]).unwrap() {
        for gold in [&[][..], &[0], &[1]] {
            let score = measure.scorer(gold.iter().copied()).score(&[], 0);
            assert!(measure.aggregation() != Aggregation::Mean || score.to_bits() == 0, "{measure}: {score}");
        }
    }
}

#[test]
fn grades_beyond_a_scale_are_refused() {
    let qrels = Qrels::from_grades([("q", "d", 5)]).unwrap();
    let error = "ERR@20".parse::<Measure>().unwrap().check(&qrels).unwrap_err();
    assert!(error.remedy().contains("max_grade=5"));
}
