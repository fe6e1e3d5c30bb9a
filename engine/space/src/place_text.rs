//! Finds the place in text that a player pasted or typed.
//!
//! The text may be a whole line of chat or of a script, so it is searched: first for map coordinates, then for `/loc`
//! text in what is left. All that is found must be the same place.

use crate::{
    grid::{BLOCK_SIDE, BlockId, CELL_SIDE, CellId, Position},
    isometry::Heading,
    map::MapCoordinates,
    place::Place,
};
use glam::{Quat, Vec2, Vec3};
use regex_lite::{Captures, Regex};
use std::{str::FromStr, sync::LazyLock};

/// Several times the longest line of chat that holds a location.
const TEXT_BYTES_MAX: usize = 1024;
/// The width of the whole map. No room or summit lies farther from its landblock.
const COORDINATE_MAX: f32 = 255.0 * BLOCK_SIDE;

const NO_SUCH_LANDBLOCK: ParseFailure = ParseFailure::OffTheMap("landblocks run from 0000 to FEFE");
const BAD_NUMBERS: ParseFailure =
    ParseFailure::Malformed("after the cell id come [x y z] and, if wanted, a rotation w x y z");

/// Why text names no place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PlaceError {
    /// The text has none of the forms of coordinates, so it may be a name.
    #[error("`{0}` is not a place: give /loc text, map coordinates such as 42.1N, 33.6E, or a landblock such as A9B4")]
    NotCoordinates(String),
    #[error("`{text}` is not a place: {cause}")]
    Malformed { text: String, cause: &'static str },
    #[error("`{text}` is ambiguous: {cause}")]
    Ambiguous { text: String, cause: &'static str },
    #[error("`{text}` is off the map: {cause}")]
    OffTheMap { text: String, cause: &'static str },
}

/// A [`PlaceError`] without the text that it is about.
#[derive(Clone, Copy)]
enum ParseFailure {
    NotCoordinates,
    Malformed(&'static str),
    Ambiguous(&'static str),
    OffTheMap(&'static str),
}

impl ParseFailure {
    fn about(self, text: &str) -> PlaceError {
        let text = text.trim().chars().take(160).map(|c| if c.is_control() { ' ' } else { c }).collect();
        match self {
            Self::NotCoordinates => PlaceError::NotCoordinates(text),
            Self::Malformed(cause) => PlaceError::Malformed { text, cause },
            Self::Ambiguous(cause) => PlaceError::Ambiguous { text, cause },
            Self::OffTheMap(cause) => PlaceError::OffTheMap { text, cause },
        }
    }
}

/// Reads `XXYY`, with or without `0x`, and the id of a block's own record, `XXYYFFFF`.
impl FromStr for BlockId {
    type Err = PlaceError;

    fn from_str(text: &str) -> Result<Self, PlaceError> {
        let lower = text.trim().to_ascii_lowercase();
        let digits = lower.strip_prefix("0x").unwrap_or(&lower);
        let digits = digits.strip_suffix("ffff").filter(|rest| rest.len() == 4).unwrap_or(digits);
        let raw = u16::from_str_radix(digits, 16).ok().filter(|_| digits.len() == 4 && !digits.starts_with('+'));
        let raw = raw.ok_or(ParseFailure::Malformed("a landblock is four hex digits, such as A9B4"));
        raw.and_then(|raw| Self::from_raw(raw).ok_or(NO_SUCH_LANDBLOCK)).map_err(|failure| failure.about(text))
    }
}

impl FromStr for Place {
    type Err = PlaceError;

    fn from_str(text: &str) -> Result<Self, PlaceError> {
        if text.len() > TEXT_BYTES_MAX {
            return Err(ParseFailure::Malformed("it is longer than 1,024 bytes").about(text));
        }
        the_place_in(&normalized(text)).map_err(|failure| failure.about(text))
    }
}

/// Lower case, with plain spaces and minus signs in place of those that web pages and word processors use.
fn normalized(text: &str) -> String {
    let plain = |c: char| match c {
        '\u{2010}'..='\u{2013}' | '\u{2212}' => Some('-'),
        '\u{200b}'..='\u{200f}' | '\u{feff}' => None,
        '\u{b0}' => Some(' '),
        _ => Some(if c.is_whitespace() { ' ' } else { c.to_ascii_lowercase() }),
    };
    text.chars().filter_map(plain).collect()
}

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the patterns are tested")
}

fn the_place_in(text: &str) -> Result<Place, ParseFailure> {
    let (mut places, mut rest) = (Vec::new(), text.to_owned());
    // A file may hold thousands of lines of plain /loc text, which have neither letter.
    let patterns = if text.contains(['n', 's']) { &MAP_COORDINATES[..] } else { &[] };
    for found in patterns.iter().flat_map(|pattern| pattern.captures_iter(text)) {
        places.push(from_map(text, &found)?);
        let span = found.name("place").expect("every pattern has it").range();
        rest.replace_range(span.clone(), &"|".repeat(span.len()));
    }
    find_locs(&rest, &mut places)?;
    let Some(&best) = places.iter().max_by_key(|place| place.height.is_some()) else {
        return from_whole_text(text);
    };
    // Tools often print a /loc together with its map coordinates, which are rounded to a cell.
    let is_rounded_best = |other: &Place| {
        let xy = other.position(0.0).relative_to(best.cell.block()).truncate();
        other.height.is_none() && best.height.is_some() && xy.abs_diff_eq(best.xy, CELL_SIDE)
    };
    if places.iter().all(|other| *other == best || is_rounded_best(other)) {
        Ok(best)
    } else {
        Err(ParseFailure::Ambiguous("it holds more than one place; give just one"))
    }
}

/// Two numbers, each with its compass point after it or each with it before, in either order.
static MAP_COORDINATES: LazyLock<[Regex; 4]> = LazyLock::new(|| {
    let (north, east) = ("(?<ns>north|south|n|s)", "(?<ew>east|west|e|w)");
    let [y, x] = ["y", "x"].map(|name| format!(r"(?<{name}>[-+]?(?:\d+(?:[.,]\d+|\.)?|\.\d+))"));
    let gap = r"(?:[ ,;/&\[\]]|and |- |\. )*";
    let point_last = |pair: String| regex(&format!(r"(?:^|[^\w.])(?<place>{pair})\b"));
    let point_first = |pair: String| regex(&format!(r"(?:^|[^\w'’])(?<place>{pair})(?:$|[^\w.,]|[.,](?:$|\D))"));
    [
        point_last(format!("{y} *{north}{gap}{x} *{east}")),
        point_last(format!("{x} *{east}{gap}{y} *{north}")),
        point_first(format!("{north}[ :]*{y}{gap}{east}[ :]*{x}")),
        point_first(format!("{east}[ :]*{x}{gap}{north}[ :]*{y}")),
    ]
});

fn from_map(text: &str, found: &Captures) -> Result<Place, ParseFailure> {
    /// As in `42, 1N 33.6E`, where the first number may be 1 or 42.1.
    static SPLIT_NUMBER: LazyLock<Regex> = LazyLock::new(|| regex(r"\d(?:[.,] +| +[.,] *)$"));
    let place = found.name("place").expect("every pattern has it");
    let is_whole_number = !place.as_str().trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(['.', ',']);
    if is_whole_number && place.as_str().starts_with(char::is_numeric) && SPLIT_NUMBER.is_match(&text[..place.start()])
    {
        return Err(ParseFailure::Ambiguous("its first number may have a space in it"));
    }
    let units = |number: &str, is_negative: bool| match number.replace(',', ".").parse::<f64>() {
        Ok(units) if units.is_sign_positive() => Ok(if is_negative { -units } else { units }),
        _ => Err(ParseFailure::Ambiguous("it has both a minus sign and a compass letter; drop the sign")),
    };
    let north = units(&found["y"], found["ns"].starts_with('s'))?;
    let east = units(&found["x"], found["ew"].starts_with('w'))?;
    let position = MapCoordinates { north, east }.position();
    let position = position.ok_or(ParseFailure::OffTheMap("it runs from 101.9S, 101.9W to 102.0N, 102.0E"))?;
    Ok(Place::on_ground(position.block(), position.local.truncate()))
}

/// Adds the place of each cell id and landblock id, with the numbers that follow it.
fn find_locs(mut text: &str, places: &mut Vec<Place>) -> Result<(), ParseFailure> {
    /// Without `0x`, only the numbers after an id tell it from a word or a date.
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        regex(
            r"\b0x(\w*)|(?:^|[^\w.-])(?:([0-9a-f]{8})[ ,;(\[]+[-+]?[\d.]+(?:$|[^:\d])|([0-9a-f]{4}) *\[ *[-+]?[\d.]+[ ,])",
        )
    });
    static NUMBERS: LazyLock<Regex> = LazyLock::new(|| {
        regex(r"^(?:[ ,;()\[\]]|[-+]?\d+\.(?:[ ,;)\]]|$)|[-+]?(?:\d+(?:\.\d+)?|\.\d+)(?:e[-+]?\d+)?\b)*")
    });
    while let Some(id) = ID.captures(text).and_then(|found| found.iter().skip(1).flatten().next()) {
        let numbers = NUMBERS.find(&text[id.end()..]).map_or("", |numbers| numbers.as_str());
        text = &text[id.end() + numbers.len()..];
        let words = &text[..ID.find(text).map_or(text.len(), |next| next.start())];
        places.push(from_loc(id.as_str(), numbers, words)?);
    }
    Ok(())
}

/// Reads text in which the search found nothing. It may be an id without `0x`, or coordinates that lack a part.
fn from_whole_text(text: &str) -> Result<Place, ParseFailure> {
    /// A timestamp, a speaker or a label, and then a chat command.
    static PREAMBLE: LazyLock<Regex> =
        LazyLock::new(|| regex(r#"^(?:.*:(?:\d\d(?:[\],> ]|$))?)?[ "'`(<“]*(?:your location is|[/@][a-z]+ )?"#));
    static PARTIAL_COORDINATES: LazyLock<Regex> = LazyLock::new(|| regex(r"^[nsew]?(?:[-+.,;/ \[\]\d]+[nsew]?)+$"));
    let body = PREAMBLE.replace(text, "");
    let body = body.trim_matches(|c| " \"'`()<>“”,;".contains(c)).trim_end_matches(|c| " \"')”.".contains(c));
    if matches!(body.len(), 4 | 8) && body.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        from_loc(body, "", "")
    } else if !body.contains(char::is_numeric) || !PARTIAL_COORDINATES.is_match(body) {
        Err(ParseFailure::NotCoordinates)
    } else if body.contains(char::is_alphabetic) {
        Err(ParseFailure::Malformed("map coordinates are one number N or S and one E or W"))
    } else {
        Err(ParseFailure::Ambiguous("add N or S and E or W, or the cell id of a /loc"))
    }
}

/// Reads `/loc` text from its id, its numbers (none, a position, or a position and a rotation) and the words after them.
fn from_loc(id: &str, numbers: &str, words: &str) -> Result<Place, ParseFailure> {
    let cell = match (id.len(), u32::from_str_radix(id, 16)) {
        (8, Ok(cell)) => CellId(cell),
        (4, Ok(block)) => CellId(block << 16),
        _ => return Err(ParseFailure::Malformed("a cell id has eight hex digits, and a landblock four")),
    };
    let block = BlockId::from_raw(cell.block().raw()).ok_or(NO_SUCH_LANDBLOCK)?;
    let (is_indoors, centre) = match cell.low() {
        0 | 0xFFFE | 0xFFFF => (false, Place::landblock(block).xy),
        low @ 1..=64 => (false, (Vec2::new(((low - 1) / 8).into(), ((low - 1) % 8).into()) + 0.5) * CELL_SIDE),
        CellId::FIRST_INTERIOR.. => (true, Vec2::ZERO),
        _ => return Err(ParseFailure::Malformed("outdoor cells end in 0001 to 0040, and rooms start at 0100")),
    };

    // A comma may separate two numbers or be a decimal mark. Usually only one reading has the right count of numbers.
    let (position, rotation) =
        match (split_numbers(&numbers.replace(',', " ")), split_numbers(&with_decimal_commas(numbers))) {
            (Some(separated), Some(decimal)) if separated != decimal => {
                return Err(ParseFailure::Ambiguous("its commas could be decimal marks; write decimals with a point"));
            }
            (Some(numbers), _) | (None, Some(numbers)) => numbers,
            (None, None) => return Err(BAD_NUMBERS),
        };
    // Words may follow, unless they could be the rest of the numbers, mistyped or in a form that is not known.
    let numbers_in_words = words.split([' ', ',']).filter(|word| word.contains(char::is_numeric)).count();
    let is_position_open = !numbers.contains([']', ')']) && (position.len() == 2 || numbers.contains('['));
    let is_mid_number = words.strip_prefix('.').is_some_and(|decimals| decimals.starts_with(char::is_numeric));
    if is_mid_number
        || is_position_open && words.contains(char::is_alphanumeric)
        || position.len() < 3 && numbers_in_words > 0
        || rotation.is_empty() && numbers_in_words >= 4
    {
        return Err(BAD_NUMBERS);
    }
    if position.iter().any(|metres| metres.abs() > COORDINATE_MAX) {
        return Err(ParseFailure::OffTheMap("a coordinate is more than 48,960 m from its landblock"));
    }

    let heading = rotation.first_chunk().copied().map_or(Heading::NORTH, heading_of);
    let xy = position.first_chunk().map_or(centre, |&xy| Vec2::from_array(xy));
    let height = position.get(2).copied();
    if !is_indoors {
        let Position { cell, local } = Position::outdoors(block, Vec3::from((xy, 0.0))).ok_or(NO_SUCH_LANDBLOCK)?;
        Ok(Place { cell, xy: local.truncate(), height, heading })
    } else if height.is_some() {
        Ok(Place { cell, xy, height, heading })
    } else {
        Err(ParseFailure::Malformed("a place indoors needs all of [x y z]"))
    }
}

/// The game writes a rotation as w x y z, and some tools as x y z w. Someone who stands upright has x and y of zero,
/// which tells the orders apart. `0 0 0 1` is upright in both, and is read in the game's.
fn heading_of([a, b, c, d]: [f32; 4]) -> Heading {
    let is_upright = |x: f32, y: f32| x.abs().max(y.abs()) < 1e-4;
    let is_w_last = is_upright(a, b) && !is_upright(b, c);
    Heading::from_quat(if is_w_last { Quat::from_xyzw(a, b, c, d) } else { Quat::from_xyzw(b, c, d, a) })
}

/// The numbers of the position and those of the rotation, if there are the right count of each.
fn split_numbers(text: &str) -> Option<(Vec<f32>, Vec<f32>)> {
    let numbers = |text: &str| -> Option<Vec<f32>> {
        let words = text.split([' ', '[', ']', '(', ')', ';']).filter(|word| !word.is_empty());
        words.map(|word| word.parse().ok().filter(|number: &f32| number.is_finite())).collect()
    };
    let mut position = numbers(text)?;
    let bracketed = text.split_once(']').and_then(|(inside, _)| numbers(inside)).map(|inside| inside.len());
    let rotation = position.split_off(bracketed.unwrap_or(usize::MAX).min(3).min(position.len()));
    matches!((position.len(), rotation.len()), (0, 0) | (2 | 3, 0 | 4)).then_some((position, rotation))
}

/// Turns each comma between two digits into a point, and any other into a space.
fn with_decimal_commas(text: &str) -> String {
    let is_digit = |c: char| c.is_ascii_digit();
    let replace = |(at, c): (usize, char)| match c {
        ',' if text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit) => '.',
        ',' => ' ',
        other => other,
    };
    text.char_indices().map(replace).collect()
}
