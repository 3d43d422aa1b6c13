//! How to read runs and judgements, and how to group their queries.

use crate::args::prelude::*;
use falsum_commands::inputs::Condition;
use falsum_commands::inputs::runs::{
    Duplicates, Missing, NoAnswer, Pairs, QueryGroups, RankBy, RunOptions, ScorePrecision,
};

const READING: &str = "Reading runs and qrels";
const GROUPING: &str = "Groups of queries";

#[derive(FromNamed, clap::Args)]
pub struct RunFlags {
    /// Keep only the top N documents of each ranking
    #[arg(short = 'M', long, value_name = "N", help_heading = READING)]
    depth: Option<usize>,
    /// The column of query ids, if its name isn't a usual one
    #[arg(long, value_name = "COLUMN", help_heading = READING)]
    query_column: Option<String>,
    /// The column of document ids or of lists of them, or the id's field in a list of objects
    #[arg(long, value_name = "COLUMN", help_heading = READING)]
    doc_column: Option<String>,
    /// The rows or the rankings in a JSON document, as a dotted path such as data.items
    #[arg(long, value_name = "PATH", help_heading = READING)]
    rows: Option<String>,
    /// The sheet of an xlsx workbook [default: the one that has the columns]
    #[arg(long, value_name = "NAME", help_heading = READING)]
    sheet: Option<String>,
    #[command(flatten)]
    rankings: RankingFlags,
}

// Those that a command with a corpus has too. There, the others' names are the corpus's.
#[derive(FromNamed, clap::Args)]
pub struct RankingFlags {
    /// What to do about a judged query that a run lacks
    #[arg(long, value_enum, ignore_case = true, default_value = "zero", value_name = "WHAT", help_heading = READING)]
    missing: Missing,
    /// What to do about a judged query that has no relevant document
    #[arg(long, value_enum, ignore_case = true, default_value = "zero", value_name = "WHAT", help_heading = READING)]
    no_answer: NoAnswer,
    /// What to do about a document that a ranking has twice
    #[arg(long, value_enum, ignore_case = true, default_value = "error", value_name = "WHAT", help_heading = READING)]
    duplicates: Duplicates,
    /// What ranks a run whose ranks or lists contradict its scores
    #[arg(long, value_enum, ignore_case = true, value_name = "WHAT", help_heading = READING)]
    rank_by: Option<RankBy>,
    /// The scores are distances; in a table for `compare --scores`, they are faults or costs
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
    score_precision: ScorePrecision,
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
    pairs: Option<Pairs>,
    /// The characters between the ids of a typed list, or none [default: told from the content]
    #[arg(long, value_name = "CHARACTERS", help_heading = READING)]
    separator: Option<String>,
    /// Keep only the rows with this value, in each file that has the column; a TREC run's sixth is tag
    #[arg(long, value_name = "COLUMN=VALUE", help_heading = READING)]
    r#where: Vec<Condition>,
}

impl RunFlags {
    pub fn options(&self) -> RunOptions {
        let mut options = self.rankings.options();
        options.depth = self.depth;
        options.query_column.clone_from(&self.query_column);
        options.doc_column.clone_from(&self.doc_column);
        options.rows.clone_from(&self.rows);
        options.sheet.clone_from(&self.sheet);
        options
    }
}

impl RankingFlags {
    pub fn options(&self) -> RunOptions {
        let mut options = RunOptions::default();
        options.missing = self.missing;
        options.duplicates = self.duplicates;
        options.score_precision = self.score_precision;
        options.no_answer = self.no_answer;
        options.rank_by = self.rank_by;
        options.pairs = self.pairs;
        options.conditions = self.r#where.iter().cloned().collect();
        options.fractional_grades = self.fractional_grades;
        options.separator.clone_from(&self.separator);
        options.gold_column.clone_from(&self.gold_column);
        options.retrieved_column.clone_from(&self.retrieved_column);
        options.lower_is_better = self.lower_is_better;
        options.drop_self_hits = self.drop_self_hits;
        options.doc_id.clone_from(&self.doc_id);
        options.score_column.clone_from(&self.score_column);
        options.grade_column.clone_from(&self.grade_column);
        options
    }
}

#[derive(FromNamed, clap::Args)]
pub struct GroupFlags {
    /// A table with one row a query, which has the columns of --by and --cluster
    #[arg(long, value_name = "TABLE", help_heading = GROUPING)]
    queries: Option<TableInput>,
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
    pub fn groups(&self, reading: &RunFlags) -> QueryGroups {
        let mut groups = QueryGroups::default();
        groups.queries = self.queries.clone();
        if let Some(table) = &mut groups.queries {
            table.sheet = self.query_sheet.clone().or_else(|| reading.sheet.clone());
            table.rows.clone_from(&self.query_rows);
        }
        groups.by.clone_from(&self.by);
        groups.cluster.clone_from(&self.cluster);
        groups
    }
}
