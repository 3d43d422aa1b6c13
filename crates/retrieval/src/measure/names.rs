//! The names of each family of measures, and how a measure is written.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Gain, Kind, Measure};
use crate::Grade;

/// trec_eval's default. The default of ir_measures is 0.8, so RBP's name always shows it.
const PERSISTENCE: f64 = 0.9;
/// The top grade of the TREC Web track's `gdeval`, which ir_measures uses for ERR.
const WEB_TRACK_TOP_GRADE: Grade = 4;
/// The default of the TREC Web track's `ndeval`.
const ALPHA: f64 = 0.5;
pub(super) const TREC_CUTOFFS: &str = "5,10,15,20,30,100,200,500,1000";

/// What may follow a family's `@`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum At {
    Nothing,
    Optional,
    /// Without a value, the name stands for one measure at each of these, as in trec_eval.
    Defaults(&'static str),
}

/// Whether a family takes `rel=`.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Relevance {
    Binary,
    /// It is graded until a level is given.
    Either,
    NoLevel,
}

pub(super) struct Family {
    /// With its default parameters.
    pub kind: Kind,
    /// The ir_measures name, or ours where it has none.
    pub name: &'static str,
    /// trec_eval's names without and with a value after `@`. Empty where it has none.
    pub trec: [&'static str; 2],
    pub aliases: &'static [&'static str],
    pub at: At,
    pub relevance: Relevance,
}

#[rustfmt::skip]
pub(super) const FAMILIES: &[Family] = {
    use {At::*, Kind::*, Relevance::*};
    const fn family(
        kind: Kind, name: &'static str, trec: [&'static str; 2], aliases: &'static [&'static str], at: At,
        relevance: Relevance,
    ) -> Family {
        Family { kind, name, trec, aliases, at, relevance }
    }
    const RECALLS: At = Defaults("0,0.1,0.2,0.3,0.4,0.5,0.6,0.7,0.8,0.9,1");
    &[
        family(Ndcg(Gain::Linear), "nDCG", ["ndcg", "ndcg_cut"], &[], Optional, NoLevel),
        family(Ndcg(Gain::Exponential), "nDCG", ["", ""], &["ndcg_exp", "ndcg_burges"], Optional, NoLevel),
        family(AlphaNdcg { alpha: ALPHA }, "alpha_nDCG", ["", ""], &["alpha-nDCG"], Defaults("5,10,20"), Binary),
        family(AveragePrecision, "AP", ["map", "map_cut"], &[], Optional, Binary),
        family(GeometricAveragePrecision, "GMAP", ["gm_map", ""], &[], Optional, Binary),
        family(InferredAveragePrecision, "infAP", ["infAP", ""], &[], Nothing, Binary),
        family(ReciprocalRank, "RR", ["recip_rank", ""], &["MRR"], Optional, Binary),
        family(Precision, "P", ["", "P"], &["Precision"], Defaults(TREC_CUTOFFS), Binary),
        family(Recall, "R", ["", "recall"], &[], Defaults(TREC_CUTOFFS), Binary),
        family(Success, "Success", ["", "success"], &["hit_rate"], Defaults("1,5,10"), Binary),
        family(RPrecision, "Rprec", ["Rprec", ""], &["R-precision"], Nothing, Binary),
        family(Bpref, "Bpref", ["bpref", ""], &[], Nothing, Binary),
        family(InterpolatedPrecision { recall: 0.0 }, "IPrec", ["", "iprec_at_recall"], &[], RECALLS, Binary),
        family(Judged, "Judged", ["", ""], &[], Optional, NoLevel),
        family(Unjudged, "Unjudged", ["", "unj"], &[], Defaults("5,10,20"), NoLevel),
        family(Rbp { persistence: PERSISTENCE }, "RBP", ["rbp", ""], &[], Optional, Either),
        family(RbpResidual { persistence: PERSISTENCE }, "RBPResidual", ["rbp_resid", ""], &[], Optional, NoLevel),
        family(ExpectedReciprocalRank { max_grade: WEB_TRACK_TOP_GRADE }, "ERR", ["", ""], &[], Optional, NoLevel),
        family(SetPrecision, "SetP", ["set_P", ""], &[], Nothing, Binary),
        family(SetRecall, "SetR", ["set_recall", ""], &[], Nothing, Binary),
        family(SetF { beta: 1.0 }, "SetF", ["set_F", ""], &[], Nothing, Binary),
        family(QueryCount, "NumQ", ["num_q", ""], &[], Nothing, NoLevel),
        family(RetrievedCount, "NumRet", ["num_ret", ""], &[], Nothing, NoLevel),
        family(RelevantCount, "NumRel", ["num_rel", ""], &[], Nothing, Binary),
        family(RelevantRetrievedCount, "NumRelRet", ["num_rel_ret", ""], &[], Nothing, Binary),
    ]
};

/// trec_eval's names for sets of measures, in its order. Its `all_trec` has more than we offer.
pub(super) const SETS: &[(&str, &str)] = &[
    ("official", "num_q,num_ret,num_rel,num_rel_ret,map,gm_map,Rprec,bpref,recip_rank,iprec_at_recall,P"),
    (
        "all_trec",
        "official,recall,infAP,ndcg,ndcg_cut,map_cut,success,set_P,set_recall,set_F,rbp,rbp_resid,unj",
    ),
];

impl Family {
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        [self.name]
            .into_iter()
            .chain(self.trec)
            .chain(self.aliases.iter().copied())
            .filter(|name| !name.is_empty())
    }
}

impl Measure {
    fn family(&self) -> &'static Family {
        let is_it =
            |family: &&Family| std::mem::discriminant(&family.kind) == std::mem::discriminant(&self.kind);
        FAMILIES.iter().find(is_it).expect("every kind has a family")
    }

    /// The name that trec_eval prints for this measure when it is run with `-l level`, if it has one.
    pub fn trec_name(&self, level: Grade) -> Option<String> {
        let family = self.family();
        let [whole, cut] = family.trec.map(|name| (!name.is_empty()).then_some(name));
        if self.judged_only || self.level != (family.relevance == Relevance::Binary).then_some(level) {
            return None;
        }
        match (self.kind, self.cutoff) {
            (Kind::InterpolatedPrecision { recall }, _) => {
                let shown = format!("{recall:.2}");
                cut.filter(|_| shown.parse() == Ok(recall)).map(|name| format!("{name}_{shown}"))
            }
            (kind, _) if kind != family.kind => None,
            (_, Some(cutoff)) => cut.map(|name| format!("{name}_{cutoff}")),
            (_, None) => whole.map(str::to_owned),
        }
    }
}

impl fmt::Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let family = self.family();
        let own = match self.kind {
            Kind::Rbp { persistence } | Kind::RbpResidual { persistence } => Some(format!("p={persistence}")),
            kind if kind == family.kind => None,
            Kind::Ndcg(_) => Some("dcg='exp-log2'".into()),
            Kind::AlphaNdcg { alpha } => Some(format!("alpha={alpha:?}")),
            Kind::ExpectedReciprocalRank { max_grade } => Some(format!("max_grade={max_grade}")),
            Kind::SetF { beta } => Some(format!("beta={beta:?}")),
            _ => None,
        };
        let level = self.level.filter(|&level| level != 1 || family.relevance == Relevance::Either);
        let level = level.map(|level| format!("rel={level}"));
        let judged_only = self.judged_only.then(|| "judged_only=True".to_owned());
        let parameters: Vec<_> = [own, level, judged_only].into_iter().flatten().collect();
        f.write_str(family.name)?;
        if !parameters.is_empty() {
            write!(f, "({})", parameters.join(","))?;
        }
        match (self.kind, self.cutoff) {
            (Kind::InterpolatedPrecision { recall }, _) => write!(f, "@{recall:?}"),
            (_, Some(cutoff)) => write!(f, "@{cutoff}"),
            (_, None) => Ok(()),
        }
    }
}

impl Serialize for Measure {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
