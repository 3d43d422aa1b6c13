//! Finds a figure in a JSON result by its path.

use serde_json::Value;

/// A report on one comparison or one critic needn't say which.
const SUBJECTS: [&str; 2] = ["comparisons", "critics"];
/// The fields by which an item of a list can be named.
const NAMES: [&str; 4] = ["name", "run", "measure", "collection"];

/// The value at a path such as `runs.bm25.means.nDCG@10`, `ci.low` or `scores[0]`, or at a JSON
/// pointer. The error lists what there is where the path ran out.
pub(super) fn find<'a>(result: &'a Value, path: &str) -> Result<&'a Value, Vec<String>> {
    if path.starts_with('/') {
        return result.pointer(path).ok_or_else(|| keys(result));
    }
    if let Some(value) = result.get(path) {
        return Ok(value);
    }
    let path = path.replace('[', ".").replace(']', "");
    let path = path.trim_start_matches(['$', '.']);
    descend(result, path).or_else(|mut choices| match only_subject(result) {
        Some(subject) => descend(subject, path).map_err(|mut inner| {
            inner.append(&mut choices);
            inner
        }),
        None => Err(choices),
    })
}

fn only_subject(result: &Value) -> Option<&Value> {
    match SUBJECTS.iter().find_map(|key| result.get(key))? {
        Value::Array(items) => {
            // A suite's subject is its macro average.
            let mut subjects = items.iter().filter(|item| item["collection"].is_null());
            subjects.next().filter(|_| subjects.next().is_none())
        }
        Value::Object(fields) if fields.len() == 1 => fields.values().next(),
        _ => None,
    }
}

/// A key may itself hold dots, as `ndcg_cut.10` does, so the longest one that exists is taken.
fn descend<'a>(mut value: &'a Value, mut path: &str) -> Result<&'a Value, Vec<String>> {
    // What is under an undefined figure, such as an end of its interval, is undefined too.
    while !path.is_empty() && !value.is_null() {
        let mut ends = std::iter::once(path.len()).chain(path.rmatch_indices('.').map(|(at, _)| at));
        let (end, next) =
            ends.find_map(|end| Some((end, child(value, &path[..end])?))).ok_or_else(|| keys(value))?;
        (value, path) = (next, path.get(end + 1..).unwrap_or_default());
    }
    Ok(value)
}

fn child<'a>(value: &'a Value, key: &str) -> Option<&'a Value> {
    let Value::Array(items) = value else { return value.get(key) };
    match (key, key.parse::<usize>()) {
        (_, Ok(index)) => items.get(index),
        ("low" | "lower", _) if items.len() == 2 => items.first(),
        ("high" | "upper", _) if items.len() == 2 => items.last(),
        _ => {
            let mut named = items.iter().filter(|item| NAMES.iter().any(|field| item[field] == key));
            named.next().filter(|_| named.next().is_none())
        }
    }
}

fn keys(value: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) => fields.keys().cloned().collect(),
        Value::Array(items) => (0..items.len()).map(|index| index.to_string()).collect(),
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_path_crosses_lists_names_and_dotted_keys() {
        let result =
            json!({ "runs": [{ "name": "a.b", "means": { "ndcg_cut.10": 0.5 } }], "ci": [1, 2], "x": null });
        for path in ["runs.a.b.means.ndcg_cut.10", "$.runs[0].means.ndcg_cut.10", "/runs/0/means/ndcg_cut.10"]
        {
            assert_eq!(find(&result, path), Ok(&json!(0.5)), "{path}");
        }
        assert_eq!(find(&result, "ci.high"), Ok(&json!(2)));
        assert_eq!(find(&result, "x.low"), Ok(&Value::Null));
        assert_eq!(find(&result, "runs.0.maens"), Err(vec!["name".into(), "means".into()]));
    }

    #[test]
    fn a_name_that_fits_two_items_finds_neither() {
        let two = json!({ "comparisons": [{ "run": "a", "p": 1 }, { "run": "a", "p": 2 }] });
        assert!(find(&two, "p").is_err() && find(&two, "comparisons.a.p").is_err());
        assert_eq!(find(&json!({ "comparisons": [{ "p": 1 }] }), "p"), Ok(&json!(1)));
    }
}
