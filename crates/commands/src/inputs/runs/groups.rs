use std::collections::BTreeMap;

use falsum_data::runs::query_columns;
use falsum_data::table::{Column, Table};
use falsum_evidence::wording::{counted, listed, quoted};
use falsum_evidence::{Code, Error, Finding, Result};
use falsum_retrieval::Qrels;
use falsum_stats::Clusters;

use crate::inputs::few_clusters::few_clusters;
use crate::inputs::slices;
use crate::inputs::tables::TableInput;

/// The name of the slice for queries that have no value.
const NO_VALUE: &str = "(none)";

/// Groups of queries, from the columns of a table with one row a query.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct QueryGroups {
    /// The table. Its query ids are in whichever column matches the qrels best.
    pub queries: Option<TableInput>,
    /// The column to break results down by.
    pub by: Option<String>,
    /// The column that marks related queries, which are resampled together.
    pub cluster: Option<String>,
}

/// A column's value for each query of the qrels, by its number.
type Labels = Vec<Option<String>>;

#[derive(Default)]
pub(crate) struct Groups {
    by: Option<Labels>,
    cluster: Option<Labels>,
}

impl QueryGroups {
    pub(crate) fn are_given(&self) -> bool {
        self.queries.is_some() || self.by.is_some() || self.cluster.is_some()
    }

    pub(crate) fn read(&self, qrels: &Qrels, findings: &mut Vec<Finding>) -> Result<Groups> {
        let wanted: Vec<_> = self.by.iter().chain(&self.cluster).map(String::as_str).collect();
        let input = match (&self.queries, wanted.is_empty()) {
            (None, true) => return Ok(Groups::default()),
            (Some(input), false) => input,
            (None, false) => {
                let cause =
                    format!("there is no table of queries to take the column {} from", quoted(wanted[0]));
                return Err(Error::usage(
                    cause,
                    "Give one with --queries FILE, which may be the golden set itself.",
                ));
            }
            (Some(_), true) => {
                let remedy = "Name one of its columns with --by or --cluster, or leave it out.";
                return Err(Error::usage("nothing is asked of the table of queries", remedy));
            }
        };
        let table = input.read_expecting(&[&wanted[..], &["query_id", "qid", "query", "id"]].concat())?;
        findings.extend_from_slice(table.findings());
        let ids = id_column(&table, qrels)?;
        let mut read = |name: &Option<String>, effect: &str| -> Result<Option<Labels>> {
            let Some(name) = name else { return Ok(None) };
            let labels = labels(&ids, &table.column(name)?, qrels)?;
            let lacking = qrels.queries().iter().zip(&labels).filter(|(_, label)| label.is_none());
            let lacking: Vec<_> = lacking.map(|(query, _)| query).collect();
            if !lacking.is_empty() {
                let (file, column) = (input.name(), quoted(name));
                let count = counted(lacking.len(), "judged query", "judged queries");
                let message = format!("{file} gives no {column} for {count} ({}). {effect}", listed(lacking));
                findings.push(Finding::warn(Code::UngroupedQueries, message));
            }
            Ok(Some(labels))
        };
        let groups = Groups {
            by: read(&self.by, &format!("They are shown as {NO_VALUE}."))?,
            cluster: read(&self.cluster, "Each is resampled by itself.")?,
        };
        if let Some((column, labels)) = self.by.as_ref().zip(groups.by.as_ref()) {
            findings.extend(slices::lookalikes(column, labels.iter().flatten().map(String::as_str)));
        }
        let balance = || groups.clusters(&Vec::from_iter(0..qrels.queries().len())).balance();
        findings.extend(self.cluster.as_ref().and_then(|column| few_clusters(column, balance())));
        Ok(groups)
    }
}

/// Of the columns with a usual name, or else the first, the one that holds the most judged queries.
fn id_column(table: &Table, qrels: &Qrels) -> Result<Column> {
    let mut columns = query_columns(table, None)?;
    columns.push(table.column_at(0)?);
    let found = listed(columns[0].texts().take(3));
    let matches =
        |column: &Column| column.texts().filter(|id| qrels.queries().find(id.trim()).is_some()).count();
    columns.into_iter().rev().max_by_key(matches).filter(|column| matches(column) > 0).ok_or_else(|| {
        let cause = format!(
            "it has ids such as {found}, and none of the judged queries, such as {}",
            listed(qrels.queries().iter().take(3))
        );
        Error::input(cause, "Put the qrels' query ids in a column named `query_id`.").in_file(table.name())
    })
}

fn labels(ids: &Column, values: &Column, qrels: &Qrels) -> Result<Labels> {
    let mut labels: Labels = vec![None; qrels.queries().len()];
    for (row, (id, value)) in ids.texts().map(str::trim).zip(values.texts().map(str::trim)).enumerate() {
        let Some(query) = qrels.queries().find(id).filter(|_| !value.is_empty()) else { continue };
        let earlier = labels[query as usize].get_or_insert_with(|| value.to_owned());
        if earlier != value {
            let cause = format!("query {} is in both {} and {}", quoted(id), quoted(earlier), quoted(value));
            return Err(values.error(row, cause, "Give each query one value."));
        }
    }
    Ok(labels)
}

impl Groups {
    /// Each value of `--by`, in order, with the positions in `queries` that have it.
    pub fn slices(&self, queries: &[usize]) -> Vec<(String, Vec<usize>)> {
        let Some(labels) = &self.by else { return Vec::new() };
        let mut slices = BTreeMap::<_, Vec<_>>::new();
        for (position, &query) in queries.iter().enumerate() {
            slices.entry(labels[query].as_deref().unwrap_or(NO_VALUE)).or_default().push(position);
        }
        slices.into_iter().map(|(value, positions)| (value.to_owned(), positions)).collect()
    }

    /// The positions in `queries` that are resampled together.
    pub fn clusters(&self, queries: &[usize]) -> Clusters {
        match &self.cluster {
            Some(labels) => {
                Clusters::from_labels(queries.iter().map(|&query| labels[query].as_ref().ok_or(query)))
            }
            None => Clusters::from_labels(queries),
        }
    }
}
