//! `--sheet` and `--rows` are given once, and apply to each file of a command that has that sheet or key.

use falsum_data::input::{Input, Kind};
use falsum_evidence::{ErrorKind, Result};

use crate::inputs::tables::TableInput;

type Field = fn(&mut TableInput) -> &mut Option<String>;

/// The main table and the joined ones, each with the main one's sheet and path of rows if it has them.
/// Where no file has them they stay, so that reading says so.
pub(super) fn share<'a>(
    main: &TableInput,
    joined: impl Iterator<Item = Option<&'a TableInput>>,
) -> Result<(TableInput, Vec<Option<TableInput>>)> {
    let (mut main, mut joined) =
        (main.clone(), joined.map(Option::<&TableInput>::cloned).collect::<Vec<_>>());
    share_one(&mut main, &mut joined, |file| &mut file.sheet, |input| input.kind() == Kind::Workbook)?;
    share_one(&mut main, &mut joined, |file| &mut file.rows, Input::looks_like_json)?;
    Ok((main, joined))
}

fn share_one(
    main: &mut TableInput,
    joined: &mut [Option<TableInput>],
    field: Field,
    takes_it: fn(&Input) -> bool,
) -> Result<()> {
    let Some(place) = field(main).clone() else { return Ok(()) };
    let mut takers = Vec::new();
    // The main file is joined to itself for the sake of another of its sheets or lists.
    for file in joined.iter_mut().flatten().filter(|file| file.as_file() != main.as_file()) {
        if field(file).is_none() && is_such(file, takes_it)? {
            *field(file) = Some(place.clone());
            takers.push(file);
        }
    }
    if takers.is_empty() {
        return Ok(());
    } else if is_such(main, takes_it)? {
        takers.push(main);
    } else if !is_piped(main) {
        *field(main) = None;
    }
    if takers.len() > 1 {
        let lacks_it = |file: &TableInput| {
            let first = file.batches(&[]).and_then(|mut batches| batches.next().transpose());
            first.is_err_and(|error| error.kind() == ErrorKind::Usage)
        };
        let (lacking, having): (Vec<_>, Vec<_>) = takers.into_iter().partition(|file| lacks_it(file));
        lacking.into_iter().filter(|_| !having.is_empty()).for_each(|file| *field(file) = None);
    }
    Ok(())
}

/// A pipe can't be looked at and then read.
fn is_piped(file: &TableInput) -> bool {
    file.path().is_some_and(|path| path.as_os_str() == "-" || path.exists() && !path.is_file())
}

fn is_such(file: &TableInput, takes_it: fn(&Input) -> bool) -> Result<bool> {
    let file = file.as_file().filter(|_| !is_piped(file));
    file.map_or(Ok(false), |file| file.open().map(|input| takes_it(&input)))
}
