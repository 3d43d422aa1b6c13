//! How to read runs and judgements, and how to group their queries.

use std::path::PathBuf;

use falsum::inputs::Condition;
use falsum::inputs::runs::{
    Duplicates, Missing, NoAnswer, Pairs, QueryGroups, RankBy, RunOptions, ScorePrecision,
};

use crate::cli::Context;

const READING: &str = "Reading runs and qrels";
const GROUPING: &str = "Groups of queries";

#[derive(clap::Args)]
pub struct RunFlags {
    /// Keep only the top N documents of each ranking
    #[arg(short = 'M', long, value_name = "N", help_heading = READING)]
    depth: Option<usize>,
    /// What to do about a judged query that a run lacks
    #[arg(long, value_enum, ignore_case = true, default_value = "zero", value_name = "WHAT", help_heading = READING)]
    missing: MissingName,
    /// What to do about a judged query that has no relevant document
    #[arg(long, value_enum, ignore_case = true, default_value = "zero", value_name = "WHAT", help_heading = READING)]
    no_answer: NoAnswerName,
    /// What to do about a document that a ranking has twice
    #[arg(long, value_enum, ignore_case = true, default_value = "error", value_name = "WHAT", help_heading = READING)]
    duplicates: DuplicatesName,
    /// What ranks a run whose ranks or lists contradict its scores
    #[arg(long, value_enum, ignore_case = true, value_name = "WHAT", help_heading = READING)]
    rank_by: Option<RankByName>,
    /// The scores are distances
    #[arg(long, help_heading = READING)]
    lower_is_better: bool,
    /// Find the document's id in each chunk's id, and keep its best chunk: '^[^#]+' maps faq.md#3 to faq.md
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, help_heading = READING)]
    doc_id: Option<String>,
    /// Drop a document whose id is its query's
    #[arg(long, help_heading = READING)]
    drop_self_hits: bool,
    /// How finely scores are told apart: f64 as in trec_eval 10, f32 as in trec_eval 9 and pytrec_eval
    #[arg(long, value_enum, ignore_case = true, default_value = "f64", value_name = "TYPE", help_heading = READING)]
    score_precision: PrecisionName,
    /// The column of query ids, if its name isn't a usual one
    #[arg(long, value_name = "COLUMN", help_heading = READING)]
    query_column: Option<String>,
    /// The column of document ids or of lists of them, or the id's field in a list of objects
    #[arg(long, value_name = "COLUMN", help_heading = READING)]
    doc_column: Option<String>,
    /// The same for the qrels alone, as when one file holds both them and the run
    #[arg(long, value_name = "COLUMN", help_heading = READING)]
    gold_column: Option<String>,
    /// The same for runs alone
    #[arg(long, value_name = "COLUMN", help_heading = READING)]
    retrieved_column: Option<String>,
    /// The column or field of scores
    #[arg(long, value_name = "COLUMN", help_heading = READING)]
    score_column: Option<String>,
    /// The column or field of grades
    #[arg(long, value_name = "COLUMN", help_heading = READING)]
    grade_column: Option<String>,
    /// Take any fraction in the qrels as a grade, though a run could have the same form
    #[arg(long, help_heading = READING)]
    fractional_grades: bool,
    /// What a list inside a list of documents is, such as ["manual.pdf", 3]
    #[arg(long, value_enum, ignore_case = true, value_name = "WHAT", help_heading = READING)]
    pairs: Option<PairsName>,
    /// The characters between the ids of a typed list, or none [default: told from the content]
    #[arg(long, value_name = "CHARACTERS", help_heading = READING)]
    separator: Option<String>,
    /// Keep only the rows with this value, in each file that has the column; a TREC run's sixth is tag
    #[arg(long, value_name = "COLUMN=VALUE", help_heading = READING)]
    r#where: Vec<Condition>,
    /// The rows or the rankings in a JSON document, as a dotted path such as data.items
    #[arg(long, value_name = "PATH", help_heading = READING)]
    rows: Option<String>,
    /// The sheet of an xlsx workbook [default: the one that has the columns]
    #[arg(long, value_name = "NAME", help_heading = READING)]
    sheet: Option<String>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MissingName {
    Zero,
    Skip,
    Error,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum DuplicatesName {
    Error,
    Best,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PrecisionName {
    F64,
    F32,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum NoAnswerName {
    Zero,
    Skip,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RankByName {
    /// The scores
    Score,
    /// The ranks, or without any the order of the lists and rows
    Rank,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PairsName {
    /// An id with its grade or score
    Value,
    /// An id with something to ignore
    First,
    /// The parts of one id, as a file and its page are
    Joined,
    /// Several ids
    Ids,
}

impl RunFlags {
    pub fn options(&self) -> RunOptions {
        let mut options = RunOptions::default();
        options.depth = self.depth;
        options.missing = match self.missing {
            MissingName::Zero => Missing::Zero,
            MissingName::Skip => Missing::Skip,
            MissingName::Error => Missing::Error,
        };
        options.duplicates = match self.duplicates {
            DuplicatesName::Error => Duplicates::Error,
            DuplicatesName::Best => Duplicates::Best,
        };
        options.score_precision = match self.score_precision {
            PrecisionName::F64 => ScorePrecision::F64,
            PrecisionName::F32 => ScorePrecision::F32,
        };
        options.no_answer = match self.no_answer {
            NoAnswerName::Zero => NoAnswer::Zero,
            NoAnswerName::Skip => NoAnswer::Skip,
        };
        options.rank_by = self.rank_by.map(|name| match name {
            RankByName::Score => RankBy::Score,
            RankByName::Rank => RankBy::Rank,
        });
        options.pairs = self.pairs.map(|name| match name {
            PairsName::Value => Pairs::Value,
            PairsName::First => Pairs::First,
            PairsName::Joined => Pairs::Joined,
            PairsName::Ids => Pairs::Ids,
        });
        options.conditions = self.r#where.iter().cloned().collect();
        options.fractional_grades = self.fractional_grades;
        options.separator.clone_from(&self.separator);
        options.gold_column.clone_from(&self.gold_column);
        options.retrieved_column.clone_from(&self.retrieved_column);
        options.lower_is_better = self.lower_is_better;
        options.drop_self_hits = self.drop_self_hits;
        options.doc_id.clone_from(&self.doc_id);
        options.query_column.clone_from(&self.query_column);
        options.doc_column.clone_from(&self.doc_column);
        options.score_column.clone_from(&self.score_column);
        options.grade_column.clone_from(&self.grade_column);
        options.rows.clone_from(&self.rows);
        options.sheet.clone_from(&self.sheet);
        options
    }
}

#[derive(clap::Args)]
pub struct GroupFlags {
    /// A table with one row a query, which has the columns of --by and --cluster
    #[arg(long, value_name = "TABLE", help_heading = GROUPING)]
    queries: Option<PathBuf>,
    /// That table's sheet [default: the one of --sheet]
    #[arg(long, value_name = "NAME", requires = "queries", help_heading = GROUPING)]
    query_sheet: Option<String>,
    /// That table's list of rows, in a JSON document
    #[arg(long, value_name = "PATH", requires = "queries", help_heading = GROUPING)]
    query_rows: Option<String>,
    /// Also give the results for each value of this column
    #[arg(long, value_name = "COLUMN", help_heading = GROUPING)]
    by: Option<String>,
    /// Resample the queries that share a value of this column together
    #[arg(long, value_name = "COLUMN", help_heading = GROUPING)]
    cluster: Option<String>,
}

impl GroupFlags {
    pub fn groups(&self, reading: &RunFlags, context: &Context) -> QueryGroups {
        let mut groups = QueryGroups::default();
        groups.queries = self.queries.clone().map(|queries| context.table(queries));
        if let Some(table) = &mut groups.queries {
            table.sheet = self.query_sheet.clone().or_else(|| reading.sheet.clone());
            table.rows.clone_from(&self.query_rows);
        }
        groups.by.clone_from(&self.by);
        groups.cluster.clone_from(&self.cluster);
        groups
    }
}
