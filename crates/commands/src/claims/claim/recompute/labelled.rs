//! The requests of `calibrate` and `route fit`.

use falsum_evidence::wording::{did_you_mean, quoted};
use falsum_evidence::{Error, Result};

use super::arguments::Arguments;
use crate::inputs::labels::{CriticColumn, LabelledTable, same_name};
use crate::inputs::tables::TableInput;
use crate::{calibrate, route};

pub(super) fn calibrate(arguments: &mut Arguments) -> Result<calibrate::Request> {
    let mut request = calibrate::Request::new(labelled_table(arguments)?);
    arguments.set("bins", &mut request.bins)?;
    arguments.set("cluster", &mut request.cluster)?;
    (request.by, request.settings) = (arguments.words("by")?, arguments.settings()?);
    Ok(request)
}

pub(super) fn route(arguments: &mut Arguments) -> Result<route::FitRequest> {
    let mut request = route::FitRequest::new(labelled_table(arguments)?, arguments.required("max_error")?);
    request.settings = arguments.settings()?;
    request.promise.confidence = 1.0 - request.settings.alpha;
    arguments.set("max_missed", &mut request.promise.max_missed)?;
    request.costs = arguments.by_name("cost")?.into_iter().collect();
    arguments.set("defer_cost", &mut request.defer_cost)?;
    arguments.set("learn_share", &mut request.learn_share)?;
    arguments.set("cluster", &mut request.cluster)?;
    arguments.set("fallback", &mut request.fallback)?;
    if let Some(name) = &request.fallback {
        include(&mut request.input, name);
    }
    Ok(request)
}

/// Every file but the `table` holds the scores of a critic, which its role names.
fn labelled_table(arguments: &mut Arguments) -> Result<LabelledTable> {
    let mut table = TableInput::file(arguments.required_file("table")?);
    arguments.set("rows", &mut table.rows)?;
    arguments.set("sheet", &mut table.sheet)?;
    let label: Option<String> = arguments.optional("label")?;
    let mut input = LabelledTable::new(table, label.unwrap_or("stop".into()), arguments.words("critic")?);
    for (name, file) in arguments.other_files() {
        include(&mut input, &name);
        critic(&mut input, &name)?.joined = Some(TableInput::file(file));
    }
    for name in arguments.words("higher_is_better")? {
        critic(&mut input, &name)?.reading.higher_is_better = true;
    }
    for (name, range) in arguments.by_name("scale")? {
        critic(&mut input, &name)?.reading.scale = Some(range);
    }
    (input.stop_labels, input.pass_labels) = (arguments.words("stop_label")?, arguments.words("pass_label")?);
    arguments.set("label_threshold", &mut input.label_threshold)?;
    arguments.set("id", &mut input.id)?;
    arguments.set("where", &mut input.conditions)?;
    arguments.set("disagreement", &mut input.disagreement)?;
    arguments.set("score_words", &mut input.score_words)?;
    Ok(input)
}

fn include(input: &mut LabelledTable, name: &str) {
    if critic(input, name).is_err() {
        input.critics.push(CriticColumn::new(name));
    }
}

fn critic<'a>(input: &'a mut LabelledTable, name: &str) -> Result<&'a mut CriticColumn> {
    let remedy = did_you_mean(name, input.critics.iter().map(|critic| &critic.name));
    let found = input.critics.iter_mut().find(|critic| same_name(&critic.name, name));
    found.ok_or_else(|| Error::input(format!("{} is no critic", quoted(name)), remedy))
}
