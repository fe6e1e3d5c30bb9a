//! Finds the typo behind a syntax error: what word processors, web pages, Windows paths and merges leave in a file.

use std::ops::Range;

/// How far from the parser's position a typo is looked for. A whole JSON file may be one line.
const REACH_BYTES: usize = 200;

pub(super) struct Typo {
    pub span: Range<usize>,
    pub cause: String,
    /// What to type instead.
    pub remedy: &'static str,
}

/// The typo that is nearest to the byte at which a parser stopped, on the same line.
pub(super) fn find(text: &str, stop: usize) -> Option<Typo> {
    let start = text[..stop].rfind('\n').map_or(0, |at| at + 1);
    let line = text[start..].lines().next()?;
    let stop = stop - start;
    let typo = foreign_line(line).or_else(|| {
        let near = line.char_indices().filter(|(at, _)| at.abs_diff(stop) <= REACH_BYTES);
        near.filter_map(|(at, character)| typo_at(line, at, character, stop))
            .min_by_key(|typo| typo.span.start.abs_diff(stop))
    })?;
    Some(Typo { span: start + typo.span.start..start + typo.span.end, ..typo })
}

/// A line that belongs to another format.
fn foreign_line(line: &str) -> Option<Typo> {
    let conflict = ["<<<<<<<", "|||||||", "=======", ">>>>>>>"];
    let kinds: [(&[&str], _, _); 3] = [
        (&conflict, "the mark of a merge conflict", "keep one side of the conflict, and delete the marks"),
        (&["```"], "a Markdown code fence", "delete this line"),
        (&["//", "/*"], "a comment of another format", "in TOML start it with #; JSON has no comments"),
    ];
    let start = line.len() - line.trim_start().len();
    kinds.into_iter().find_map(|(marks, what, remedy)| {
        let mark = marks.iter().find(|mark| line[start..].starts_with(**mark))?;
        Some(Typo { span: start..start + mark.len(), cause: format!("this is {what}"), remedy })
    })
}

fn typo_at(line: &str, at: usize, character: char, stop: usize) -> Option<Typo> {
    let (before, after) = (&line[..at], &line[at + character.len_utf8()..]);
    let has_open_quote = |text: &str| text.matches('"').count() % 2 == 1;
    // A string may hold any of these characters, unless it is one of them that failed to close it.
    let is_text = || has_open_quote(before) && after.contains('"') || !has_open_quote(before) && before.contains('#');
    let (what, remedy) = match character {
        '\\' if has_open_quote(before) && at <= stop && !before.ends_with('\\') && !after.starts_with('\\') => {
            ("a backslash, which starts an escape between double quotes", r"type \\ or / for each \")
        }
        ',' if is_decimal_comma(before, after, stop) => ("a decimal comma", "type a point, as in 0.5"),
        '\u{201c}'..='\u{201f}' | '\u{ab}' | '\u{bb}' | '\u{2033}' if !is_text() || has_open_quote(line) => {
            ("a curly quote", "type a straight one: \"")
        }
        '\0' => ("a zero byte, as in UTF-16 without a byte order mark", "save the file as UTF-8"),
        '\r' => ("a carriage return without a line feed", "save the file with LF or CRLF line ends"),
        _ if is_text() => return None,
        '\u{2018}'..='\u{201b}' => ("a curly quote", "type a straight one: \""),
        '\u{a0}' | '\u{202f}' => ("a no-break space", "type a plain space"),
        '\u{2000}'..='\u{200a}' | '\u{3000}' => ("a typographic space", "type a plain space"),
        '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}' => {
            ("an invisible character", "delete it")
        }
        '\u{2010}'..='\u{2015}' | '\u{2212}' => ("a dash", "type a hyphen: -"),
        '\u{ff01}'..='\u{ff5e}' => ("a full-width character", "type it with the input method turned off"),
        _ => return None,
    };
    let code = if character.is_ascii() { String::new() } else { format!(" (U+{:04X})", u32::from(character)) };
    Some(Typo { span: at..at + character.len_utf8(), cause: format!("this is {what}{code}"), remedy })
}

/// Whether a comma lies between the digits of a key's value, and the parser stopped at that value.
fn is_decimal_comma(before: &str, after: &str, stop: usize) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    let key = before.trim_end_matches(is_digit).trim_end_matches(['-', ' ', '\t']);
    let end = before.len() + 1 + after.len() - after.trim_start_matches(is_digit).trim_start().len();
    before.ends_with(is_digit)
        && after.starts_with(is_digit)
        && key.ends_with(['=', ':'])
        && (key.len()..=end).contains(&stop)
}
