//! Where the sentences of a plain text are.

use std::ops::Range;

/// The splitter looks for closing quotes and brackets, so it is given a bounded stretch at a time.
const STRETCH: usize = 4096;

/// The sentences, without surrounding space. One of more than `longest` bytes is cut at its pauses.
pub(super) fn split(text: &str, longest: usize) -> Vec<Range<usize>> {
    let mut sentences = Vec::new();
    for line in lines(text) {
        let mut start = line.start;
        while start < line.end {
            let end = start + cut(&text[start..line.end], STRETCH);
            let mut starts = sentence_starts(&text[start..end]);
            // The last sentence of a stretch may go on in the next.
            let taken = if end < line.end && starts.len() > 1 { starts.pop() } else { None };
            starts.push(taken.unwrap_or(end - start));
            for pair in starts.windows(2) {
                push_pieces(text, start + pair[0]..start + pair[1], longest, &mut sentences);
            }
            start += starts[starts.len() - 1];
        }
    }
    sentences
}

/// All of a line but the space after each sentence. It is cut only where there is such space.
pub(super) fn of_line(line: &str) -> Vec<&str> {
    let starts = split(line, usize::MAX).into_iter().skip(1).map(|sentence| sentence.start);
    let cuts = starts.filter(|&start| line[..start].ends_with(char::is_whitespace));
    let cuts: Vec<_> = [0].into_iter().chain(cuts).chain([line.len()]).collect();
    cuts.windows(2)
        .map(|pair| line[pair[0]..pair[1]].trim_end())
        .filter(|sentence| !sentence.is_empty())
        .collect()
}

/// The first is always 0.
fn sentence_starts(text: &str) -> Vec<usize> {
    // What is left of line breaks only wraps a sentence.
    let unwrapped = text.replace(['\r', '\n'], " ");
    let found = sentencex::get_sentence_boundaries("en", &unwrapped);
    // The splitter leaves a quote that opens a sentence at the end of the one before.
    let start = |at: usize| at - usize::from(unwrapped[..at].ends_with(" \""));
    let mut starts: Vec<_> =
        [0].into_iter().chain(found.iter().map(|sentence| start(sentence.start_byte))).collect();
    starts.dedup();
    starts
}

/// A line break ends a sentence, as in a list without full stops, unless it only wraps one.
fn lines(text: &str) -> Vec<Range<usize>> {
    let (mut lines, mut start) = (Vec::<Range<usize>>::new(), 0);
    let mut previous = "";
    for line in text.split_inclusive('\n') {
        let range = start..start + line.len();
        match lines.last_mut().filter(|_| wraps(previous, line.trim())) {
            Some(last) => last.end = range.end,
            None => lines.push(range),
        }
        (previous, start) = (line.trim(), start + line.len());
    }
    lines
}

fn wraps(line: &str, next: &str) -> bool {
    let is_open = line.ends_with(|last: char| !".!?:".contains(last));
    let awaits_more = || {
        let last_word = line.rsplit(' ').next().unwrap_or_default();
        line.ends_with(',')
            || last_word.chars().all(char::is_lowercase) && super::words::is_function_word(last_word)
    };
    is_open
        && (next.starts_with(char::is_lowercase) || next.starts_with(char::is_alphanumeric) && awaits_more())
}

fn push_pieces(text: &str, mut rest: Range<usize>, longest: usize, pieces: &mut Vec<Range<usize>>) {
    while !rest.is_empty() {
        // Equal shares, so that the last piece isn't a scrap.
        let share = if rest.len() > longest { longest.min(rest.len() * 2 / 3) } else { longest };
        let piece = &text[rest.start..][..cut(&text[rest.clone()], share)];
        let start = rest.start + piece.len() - piece.trim_start().len();
        pieces.extend(piece.contains(char::is_alphanumeric).then(|| start..start + piece.trim().len()));
        rest.start += piece.len();
    }
}

/// The length of a start of `text` with at most `most` bytes, which ends at the best pause in its second half.
fn cut(text: &str, most: usize) -> usize {
    if text.len() <= most {
        return text.len();
    }
    let (half, end) = (text.floor_char_boundary(most / 2), text.floor_char_boundary(most));
    let after = |pause: &&str| Some(half + text[half..end].rfind(pause)? + pause.len());
    [". ", "。", "; ", ", ", "，", " "].iter().find_map(after).unwrap_or(end)
}
