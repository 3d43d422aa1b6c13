use super::{GEOMETRIC_FLOOR, Gain, Kind, Measure};

/// The smoothing in infAP's estimate of precision, from Yilmaz and Aslam 2006.
const INFERRED_SMOOTHING: f64 = 1e-5;

/// A judged document's place in a ranking.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct RankedHit {
    /// Counted from 1.
    pub rank: usize,
    /// The document's grade.
    pub grade: f64,
}

/// A measure together with what it needs to know of one gold, ready to score any ranking against it.
#[derive(Debug, Clone, Copy)]
pub struct Scorer {
    measure: Measure,
    relevant: usize,
    nonrelevant: usize,
    top_grade: f64,
    ideal_dcg: f64,
}

impl Measure {
    /// Prepares to score against a gold with these grades, in any order. Grades under the relevance
    /// level may be left out, unless the measure [reads them](Self::reads_nonrelevant_judgements).
    /// Grades don't tell [subtopics](Self::reads_subtopics), so here each document has one of its own.
    pub fn scorer(&self, grades: impl IntoIterator<Item = impl Into<f64>>) -> Scorer {
        let mut scorer =
            Scorer { measure: *self, relevant: 0, nonrelevant: 0, top_grade: 1.0, ideal_dcg: 0.0 };
        let mut ideal = Vec::new();
        for grade in grades.into_iter().map(Into::<f64>::into) {
            if self.is_relevant(grade) {
                scorer.relevant += 1;
                scorer.top_grade = scorer.top_grade.max(grade);
                if matches!(self.kind, Kind::Ndcg(_) | Kind::AlphaNdcg { .. }) {
                    ideal.push(grade);
                }
            } else if grade >= 0.0 {
                scorer.nonrelevant += 1;
            }
        }
        ideal.sort_unstable_by(|a, b| b.total_cmp(a));
        ideal.truncate(self.cutoff.unwrap_or(usize::MAX));
        scorer.ideal_dcg =
            scorer.dcg(ideal.into_iter().zip(1..).map(|(grade, rank)| RankedHit { rank, grade }));
        scorer
    }
}

impl Scorer {
    /// How many documents of the gold are relevant.
    pub fn relevant(&self) -> usize {
        self.relevant
    }

    /// The divisor of nDCG: the discounted gain of the best possible ranking. Zero for other measures.
    pub fn ideal_dcg(&self) -> f64 {
        self.ideal_dcg
    }

    /// What a grade is worth: nDCG's gain, RBP's utility, ERR's chance of stopping, and otherwise 1
    /// if it is relevant.
    pub fn gain(&self, grade: f64) -> f64 {
        let exponential = || grade.exp2() - 1.0;
        match self.measure.kind {
            _ if !self.measure.is_relevant(grade) => 0.0,
            Kind::Ndcg(Gain::Linear) => grade,
            Kind::Ndcg(Gain::Exponential) => exponential(),
            Kind::ExpectedReciprocalRank { max_grade } => exponential() / f64::from(max_grade).exp2(),
            Kind::Rbp { .. } if self.measure.level.is_none() => grade / self.top_grade,
            _ => 1.0,
        }
    }

    /// Scores a ranking of `length` documents from its judged `hits`, which are in rank order. Hits
    /// that aren't relevant may be left out on the same terms as the gold's grades.
    pub fn score(&self, hits: &[RankedHit], length: usize) -> f64 {
        if !self.measure.judged_only {
            return self.score_as_ranked(hits, length);
        }
        let condensed: Vec<_> =
            assessed(hits).zip(1..).map(|(&hit, rank)| RankedHit { rank, ..hit }).collect();
        self.score_as_ranked(&condensed, condensed.len())
    }

    fn score_as_ranked(&self, hits: &[RankedHit], length: usize) -> f64 {
        let cutoff = self.measure.cutoff.unwrap_or(usize::MAX);
        let hits = &hits[..hits.partition_point(|hit| hit.rank <= cutoff)];
        let length = length.min(cutoff);
        let mut relevant = hits.iter().copied().filter(|hit| self.is_relevant(hit));
        let found = relevant.clone().count() as f64;
        let wanted = self.relevant as f64;
        match self.measure.kind {
            Kind::Ndcg(_) | Kind::AlphaNdcg { .. } => ratio(self.dcg(relevant), self.ideal_dcg),
            Kind::AveragePrecision => ratio(total(precisions(relevant)), wanted),
            Kind::GeometricAveragePrecision => {
                ratio(total(precisions(relevant)), wanted).max(GEOMETRIC_FLOOR)
            }
            Kind::InferredAveragePrecision => ratio(self.inferred_precisions(hits), wanted),
            Kind::ReciprocalRank => relevant.next().map_or(0.0, |first| 1.0 / first.rank as f64),
            Kind::Precision => found / cutoff as f64,
            Kind::Recall | Kind::SetRecall => ratio(found, wanted),
            Kind::Success => found.min(1.0),
            Kind::RPrecision => {
                ratio(relevant.filter(|hit| hit.rank <= self.relevant).count() as f64, wanted)
            }
            Kind::Bpref => ratio(self.preferences(hits), wanted),
            Kind::InterpolatedPrecision { recall } => {
                // trec_eval 10 rounds to the nearest document. Earlier versions round up from 0.1.
                let needed = (recall * wanted).round() as usize;
                precisions(relevant).skip(needed.saturating_sub(1)).fold(0.0, f64::max)
            }
            Kind::Judged => ratio(hits.len() as f64, length as f64),
            Kind::Unjudged => (length - assessed(hits).count()) as f64 / cutoff as f64,
            Kind::Rbp { persistence } => {
                total(relevant.map(|hit| self.gain(hit.grade) * rbp_weight(persistence, hit.rank)))
            }
            Kind::RbpResidual { persistence } => rbp_residual(persistence, hits, length),
            Kind::ExpectedReciprocalRank { .. } => self.expected_reciprocal_rank(relevant),
            Kind::SetPrecision => ratio(found, length as f64),
            Kind::SetF { beta } => ratio((beta + 1.0) * found, beta * wanted + length as f64),
            Kind::QueryCount => 1.0,
            Kind::RetrievedCount => length as f64,
            Kind::RelevantCount => wanted,
            Kind::RelevantRetrievedCount => found,
        }
    }

    fn is_relevant(&self, hit: &RankedHit) -> bool {
        self.measure.is_relevant(hit.grade)
    }

    fn dcg(&self, hits: impl Iterator<Item = RankedHit>) -> f64 {
        total(hits.map(|hit| self.gain(hit.grade) / (hit.rank as f64 + 1.0).log2()))
    }

    fn expected_reciprocal_rank(&self, hits: impl Iterator<Item = RankedHit>) -> f64 {
        let mut still_reading = 1.0;
        total(hits.map(|hit| {
            let stops_here = still_reading * self.gain(hit.grade);
            still_reading -= stops_here;
            stops_here / hit.rank as f64
        }))
    }

    /// Each relevant hit earns the share of the first R judged non-relevant documents that it beats.
    fn preferences(&self, hits: &[RankedHit]) -> f64 {
        let rivals = self.nonrelevant.min(self.relevant) as f64;
        let (mut sum, mut above) = (0.0, 0);
        for hit in assessed(hits) {
            match self.is_relevant(hit) {
                true => sum += 1.0 - ratio(self.relevant.min(above) as f64, rivals),
                false => above += 1,
            }
        }
        sum
    }

    /// Above each relevant hit, the pooled documents are taken to be relevant as often as the assessed
    /// ones are. A negative grade marks a document that was pooled but not assessed.
    fn inferred_precisions(&self, hits: &[RankedHit]) -> f64 {
        let (mut sum, mut relevant, mut assessed) = (0.0, 0.0, 0.0);
        for (pooled, hit) in hits.iter().enumerate().filter(|(_, hit)| hit.grade >= 0.0) {
            if self.is_relevant(hit) {
                let share = (relevant + INFERRED_SMOOTHING) / (assessed + 2.0 * INFERRED_SMOOTHING);
                sum += (1.0 + pooled as f64 * share) / hit.rank as f64;
                relevant += 1.0;
            }
            assessed += 1.0;
        }
        sum
    }
}

fn assessed(hits: &[RankedHit]) -> impl Iterator<Item = &RankedHit> {
    hits.iter().filter(|hit| hit.grade >= 0.0)
}

/// The precision at each relevant hit.
fn precisions(relevant: impl Iterator<Item = RankedHit>) -> impl Iterator<Item = f64> {
    relevant.zip(1u32..).map(|(hit, found)| f64::from(found) / hit.rank as f64)
}

fn rbp_weight(persistence: f64, rank: usize) -> f64 {
    (1.0 - persistence) * persistence.powf(rank as f64 - 1.0)
}

/// The weights of all ranks sum to 1, so what the assessed ranks leave is the unjudged ranks and the
/// unseen tail. Like trec_eval, this leaves the tail out when nothing retrieved is unjudged.
fn rbp_residual(persistence: f64, hits: &[RankedHit], length: usize) -> f64 {
    if assessed(hits).count() == length {
        return 0.0;
    }
    (1.0 - total(assessed(hits).map(|hit| rbp_weight(persistence, hit.rank)))).max(0.0)
}

/// `Iterator::sum` gives −0 for no terms, which would be printed with its sign.
pub(super) fn total(terms: impl Iterator<Item = f64>) -> f64 {
    terms.fold(0.0, |sum, term| sum + term)
}

/// A query with nothing to find, or with nothing retrieved, scores 0.
pub(super) fn ratio(part: f64, whole: f64) -> f64 {
    if whole > 0.0 { part / whole } else { 0.0 }
}
