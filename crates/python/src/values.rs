//! Between Python's values and JSON's.

use falsum::Error;
use falsum_evidence::wording::quoted;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyDict, PyFloat, PyInt, PyList, PyString};
use serde_json::{Map, Value};

use crate::error::raised;

/// JSON's own parser stops here too. A list that holds itself would otherwise overflow the stack.
const DEEPEST: usize = 128;

/// What becomes of NaN, which JSON lacks. An infinity is always spelt out.
#[derive(Clone, Copy, PartialEq)]
pub enum NotFinite {
    /// In an argument, a null would silently give the default.
    Spelt,
    /// In a table, it marks a missing value.
    Missing,
}

/// Any type that JSON lacks goes through `falsum._plain.simplified`.
pub fn to_json(value: &Bound<PyAny>, nan: NotFinite) -> PyResult<Value> {
    nested(value, nan, 0)
}

fn nested(value: &Bound<PyAny>, nan: NotFinite, depth: usize) -> PyResult<Value> {
    if depth > DEEPEST {
        let cause = format!("a value is nested more than {DEEPEST} deep");
        return Err(raised(Error::input(cause, "Check that no list or dict holds itself.")));
    }
    let inner = |item: Bound<PyAny>| nested(&item, nan, depth + 1);
    Ok(if let Ok(text) = value.cast::<PyString>() {
        text.to_str()?.into()
    } else if let Ok(float) = value.cast::<PyFloat>() {
        match float.value() {
            float if float.is_finite() || float.is_nan() && nan == NotFinite::Missing => float.into(),
            float => float.to_string().into(),
        }
    } else if let Ok(flag) = value.cast::<PyBool>() {
        flag.is_true().into()
    } else if value.is_instance_of::<PyInt>() {
        // Past 64 bits it is an id, and a float would lose its digits.
        let digits = |_| Ok::<_, PyErr>(value.str()?.to_str()?.into());
        value
            .extract::<i64>()
            .map(Value::from)
            .or_else(|_| value.extract::<u64>().map(Value::from))
            .or_else(digits)?
    } else if value.is_none() {
        Value::Null
    } else if let Ok(items) = value.cast::<PyList>() {
        items.iter().map(inner).collect::<PyResult<_>>()?
    } else if let Ok(members) = value.cast::<PyDict>() {
        let mut object = Map::new();
        for pair in members.items() {
            let name = key(&pair.get_item(0)?)?;
            if object.contains_key(&name) {
                let cause = format!("a dict has two keys that are both {} as text", quoted(&name));
                return Err(raised(Error::input(cause, "Give every id the same type.")));
            }
            object.insert(name, inner(pair.get_item(1)?)?);
        }
        Value::Object(object)
    } else {
        inner(value.py().import("falsum._plain")?.call_method1("simplified", (value,))?)?
    })
}

fn key(key: &Bound<PyAny>) -> PyResult<String> {
    match key.is_exact_instance_of::<PyString>() || key.is_exact_instance_of::<PyInt>() {
        true => key.str()?.extract(),
        false => key.py().import("falsum._plain")?.call_method1("key_text", (key,))?.extract(),
    }
}

/// The value as `json.loads` would give it.
pub fn from_json<'py>(py: Python<'py>, value: &Value) -> PyResult<Bound<'py, PyAny>> {
    match value {
        Value::Null => Ok(py.None().into_bound(py)),
        Value::Bool(flag) => flag.into_bound_py_any(py),
        Value::Number(number) => match number.as_i128() {
            Some(whole) => whole.into_bound_py_any(py),
            None => number.as_f64().into_bound_py_any(py),
        },
        Value::String(text) => text.into_bound_py_any(py),
        Value::Array(items) => {
            items.iter().map(|item| from_json(py, item)).collect::<PyResult<Vec<_>>>()?.into_bound_py_any(py)
        }
        Value::Object(members) => {
            let dict = PyDict::new(py);
            members.iter().try_for_each(|(name, member)| dict.set_item(name, from_json(py, member)?))?;
            Ok(dict.into_any())
        }
    }
}
