//! From cells to Polars' typed columns, which it writes as Parquet.

use std::io::Cursor;

use polars::prelude::{DataType, JsonFormat, JsonReader, NamedFrom, SerReader, Series};
use serde_json::Value;

use super::{Cells, Type};

/// Whole numbers from here up don't all fit in a float.
const EXACT_INTEGERS: f64 = 9_007_199_254_740_992.0;

/// Cells as the narrowest Polars type that loses nothing. `types` has one type a cell.
pub(super) fn from_cells(name: &str, cells: &Cells, types: &[Type]) -> Series {
    let texts = || cells.texts().zip(types).map(|(text, kind)| (*kind != Type::Null).then_some(text));
    let all = |wanted: Type| {
        types.contains(&wanted) && types.iter().all(|kind| [wanted, Type::Null].contains(kind))
    };
    let typed = if all(Type::Number) {
        let is_exact =
            |text: &str, float: f64| float.abs() < EXACT_INTEGERS || text.contains(['.', 'e', 'E', 'i']);
        parsed(texts(), |text| text.parse::<i64>().ok())
            .map(|integers| Series::new(name.into(), integers))
            .or_else(|| {
                let floats =
                    parsed(texts(), |text| text.parse::<f64>().ok().filter(|float| is_exact(text, *float)));
                floats.map(|floats| Series::new(name.into(), floats))
            })
    } else if all(Type::Boolean) {
        parsed(texts(), |text| text.parse::<bool>().ok()).map(|booleans| Series::new(name.into(), booleans))
    } else if all(Type::Nested) {
        nested(&parsed(texts(), |text| serde_json::from_str::<Value>(text).ok()).unwrap_or_default())
            .map(|series| series.with_name(name.into()))
    } else {
        None
    };
    typed.unwrap_or_else(|| Series::new(name.into(), texts().collect::<Vec<_>>()))
}

fn parsed<'a, T>(
    texts: impl Iterator<Item = Option<&'a str>>,
    parse: impl Fn(&str) -> Option<T>,
) -> Option<Vec<Option<T>>> {
    texts.map(|text| text.map_or(Some(None), |text| parse(text).map(Some))).collect()
}

/// Lists and structs, if every value has one shape. Otherwise the column stays JSON text.
fn nested(values: &[Option<Value>]) -> Option<Series> {
    let mut present = values.iter().flatten();
    let shape = present.clone().find(|value| !value.as_array().is_some_and(Vec::is_empty))?;
    present.all(|value| has_shape(value, shape)).then_some(())?;
    let rows: Value = values.iter().map(|value| serde_json::json!({ "value": value })).collect();
    let reader =
        JsonReader::new(Cursor::new(rows.to_string().into_bytes())).with_json_format(JsonFormat::Json);
    let frame = reader.infer_schema_len(None).finish().ok()?;
    let series = frame.columns().first()?.as_materialized_series();
    (*series.dtype() != DataType::String).then(|| series.clone())
}

fn has_shape(value: &Value, shape: &Value) -> bool {
    match (value, shape) {
        (Value::Null, _) | (Value::Bool(_), Value::Bool(_)) | (Value::String(_), Value::String(_)) => true,
        (Value::Number(value), Value::Number(shape)) => {
            value.is_f64() && shape.is_f64() || value.is_i64() && shape.is_i64()
        }
        (Value::Array(items), Value::Array(shapes)) => {
            shapes.first().is_some_and(|shape| items.iter().all(|item| has_shape(item, shape)))
        }
        // Parquet has no struct without fields.
        (Value::Object(fields), Value::Object(shapes)) => {
            !fields.is_empty()
                && fields.keys().eq(shapes.keys())
                && fields.values().zip(shapes.values()).all(|(field, shape)| has_shape(field, shape))
        }
        _ => false,
    }
}
