//! Places as players paste and type them.

use crate::{BLOCK_SIDE, BlockId, CELL_SIDE, CellId, Heading, MapCoordinates, Position};
use glam::{Quat, Vec2, Vec3};
use std::{fmt, str::FromStr};

/// Several times the longest line of chat that holds a location.
const TEXT_BYTES_MAX: usize = 1024;
/// The width of the whole map. No room or summit lies farther from its landblock.
const COORDINATE_MAX: f32 = 255.0 * BLOCK_SIDE;

/// Somewhere to stand, and a way to face.
///
/// ```
/// use landfall_space::Place;
///
/// let pasted: Place = "Your location is: 0xA9B40019 [84 7.1 94] 1 0 0 0".parse().unwrap();
/// let typed: Place = "42.1n 33.6e".parse().unwrap();
/// assert_eq!(pasted.cell, typed.cell);
/// assert_eq!((pasted.height, typed.height), (Some(94.0), None));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Place {
    pub cell: CellId,
    /// Relative to the corner of the cell's landblock.
    pub xy: Vec2,
    /// `None` stands on the ground. A place read from text always has a height indoors.
    pub height: Option<f32>,
    pub heading: Heading,
}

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

impl PlaceError {
    pub(crate) fn malformed(text: &str, cause: &'static str) -> Self {
        Self::Malformed { text: excerpt(text), cause }
    }

    fn ambiguous(text: &str, cause: &'static str) -> Self {
        Self::Ambiguous { text: excerpt(text), cause }
    }

    pub(crate) fn off_the_map(text: &str, cause: &'static str) -> Self {
        Self::OffTheMap { text: excerpt(text), cause }
    }
}

/// As much of the text as a message should repeat, on one line.
fn excerpt(text: &str) -> String {
    text.trim().chars().take(160).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

impl Place {
    pub fn new(position: Position, heading: Heading) -> Self {
        Self { cell: position.cell, xy: position.local.truncate(), height: Some(position.local.z), heading }
    }

    /// On the ground at a point of `block`, facing north.
    pub fn on_ground(block: BlockId, xy: Vec2) -> Self {
        Self { cell: CellId::outdoor(block, xy), xy, height: None, heading: Heading::NORTH }
    }

    /// The position, at `ground_height` if the place has no height of its own.
    pub fn position(&self, ground_height: f32) -> Position {
        Position { cell: self.cell, local: self.xy.extend(self.height.unwrap_or(ground_height)) }
    }

    /// The coordinates that the game's map shows, which rooms do not have.
    pub fn map(&self) -> Option<MapCoordinates> {
        self.position(0.0).map()
    }
}

/// Writes the game's `/loc` text, leaving out a height that is not known.
impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "0x{} [{:.6} {:.6}", self.cell, self.xy.x, self.xy.y)?;
        if let Some(height) = self.height {
            write!(f, " {height:.6}")?;
        }
        let rotation = self.heading.to_quat();
        write!(f, "] {:.6} 0.000000 0.000000 {:.6}", rotation.w, rotation.z + 0.0)
    }
}

impl FromStr for Place {
    type Err = PlaceError;

    fn from_str(text: &str) -> Result<Self, PlaceError> {
        if text.len() > TEXT_BYTES_MAX {
            return Err(PlaceError::malformed(text, "it is longer than 1,024 bytes"));
        }
        // Web pages and word processors replace the minus sign.
        let lower = text.to_lowercase().replace(['\u{2212}', '\u{2013}'], "-");
        let body = without_preamble(&lower);
        let unmarked = body.strip_prefix("0x").unwrap_or(body);
        let (digits, rest) =
            unmarked.split_at(unmarked.find(|c: char| !c.is_ascii_hexdigit()).unwrap_or(unmarked.len()));
        let is_whole_word = !rest.starts_with(|c: char| c.is_alphabetic() || matches!(c, '.' | '-' | '_'));
        match (digits.len(), u32::from_str_radix(digits, 16)) {
            (8, Ok(id)) if is_whole_word => from_loc(text, CellId(id), rest),
            (4, Ok(block)) if rest.is_empty() => from_loc(text, CellId(block << 16), rest),
            (4, Ok(block)) if rest.trim_start().starts_with('[') => from_loc(text, CellId(block << 16), rest),
            _ if body.starts_with("0x") => {
                Err(PlaceError::malformed(text, "a cell id has eight hex digits, and a landblock four"))
            }
            _ => from_map(text, body),
        }
    }
}

/// Drops what surrounds a pasted place: a timestamp, "Your location is:", a chat command, quotes, a full stop.
fn without_preamble(text: &str) -> &str {
    let starts_word = |at: &usize| !text[..*at].ends_with(char::is_alphanumeric);
    let text = match text.match_indices("0x").map(|(at, _)| at).find(starts_word) {
        Some(at) => &text[at..],
        None => match text.rsplit_once(':') {
            // The colon was a timestamp's, whose last digits follow it, unless those go on as a coordinate does.
            Some((before, rest))
                if before.ends_with(char::is_numeric)
                    && rest.starts_with(char::is_numeric)
                    && let after = rest.trim_start_matches(char::is_numeric)
                    && !after.starts_with(|c: char| c == '.' || c.is_alphabetic())
                    && !after.strip_prefix(',').is_some_and(|decimals| decimals.starts_with(char::is_numeric)) =>
            {
                after.trim_start_matches(']')
            }
            Some((_, rest)) => rest,
            None => text,
        },
    };
    let is_wrapping = |c: char| c.is_whitespace() || "\"'`()<>\u{feff}\u{201c}\u{201d}".contains(c);
    let text = text.trim_matches(is_wrapping).trim_end_matches(['.', ',', ';']).trim_end_matches(is_wrapping);
    let text = text.strip_prefix("your location is").unwrap_or(text);
    let command = text.strip_prefix(['/', '@']);
    command.map_or(text, |rest| rest.trim_start_matches(char::is_alphabetic)).trim_start()
}

/// Reads what follows the id in `/loc` text: nothing, a position, or a position and a rotation.
fn from_loc(text: &str, cell: CellId, rest: &str) -> Result<Place, PlaceError> {
    let off_the_map = || PlaceError::off_the_map(text, "landblocks run from 0000 to FEFE");
    let block = BlockId::from_raw(cell.block().raw()).ok_or_else(off_the_map)?;
    let (is_indoors, centre) = match cell.low() {
        0 | 0xFFFE | 0xFFFF => (false, Vec2::splat(BLOCK_SIDE / 2.0)),
        low @ 1..=64 => (false, (Vec2::new(((low - 1) / 8).into(), ((low - 1) % 8).into()) + 0.5) * CELL_SIDE),
        CellId::FIRST_INTERIOR.. => (true, Vec2::ZERO),
        _ => return Err(PlaceError::malformed(text, "outdoor cells end in 0001 to 0040, and rooms start at 0100")),
    };

    // A comma may part two numbers or be a decimal mark. Usually only one reading has the right count of numbers.
    let (position, rotation) = match (loc_numbers(&rest.replace(',', " ")), loc_numbers(&with_decimal_commas(rest))) {
        (Some(parted), Some(decimal)) if parted != decimal => {
            return Err(PlaceError::ambiguous(text, "its commas could be decimal marks; write decimals with a point"));
        }
        (Some(numbers), _) | (None, Some(numbers)) => numbers,
        (None, None) => {
            return Err(PlaceError::malformed(
                text,
                "after the cell id come [x y z] and, if wanted, a rotation w x y z",
            ));
        }
    };
    if position.iter().any(|metres| metres.abs() > COORDINATE_MAX) {
        return Err(PlaceError::off_the_map(text, "a coordinate is more than 48,960 m from its landblock"));
    }
    let heading = match rotation[..] {
        [w, x, y, z] => Heading::from_quat(Quat::from_xyzw(x, y, z, w)),
        _ => Heading::NORTH,
    };
    let xy = position.first_chunk().map_or(centre, |&xy| Vec2::from_array(xy));
    let height = position.get(2).copied();
    if !is_indoors {
        let Position { cell, local } = Position::outdoors(block, Vec3::from((xy, 0.0))).ok_or_else(off_the_map)?;
        Ok(Place { cell, xy: local.truncate(), height, heading })
    } else if height.is_some() {
        Ok(Place { cell, xy, height, heading })
    } else {
        Err(PlaceError::malformed(text, "a place indoors needs all of [x y z]"))
    }
}

/// The numbers of the position and those of the rotation, if there are the right count of each.
fn loc_numbers(text: &str) -> Option<(Vec<f32>, Vec<f32>)> {
    let numbers = |text: &str| -> Option<Vec<f32>> {
        let words = text.split(|c: char| c.is_whitespace() || "[]();".contains(c)).filter(|word| !word.is_empty());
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

/// Reads two numbers, each with its compass letter before or after it, in either order.
fn from_map(text: &str, body: &str) -> Result<Place, PlaceError> {
    let mut letters = with_decimal_commas(body).replace(['[', ']', ';', '/', '\u{b0}'], " ");
    for word in ["north", "south", "east", "west"] {
        letters = letters.replace(word, &word[..1]);
    }
    let is_coordinate_text = |c: char| c.is_ascii_digit() || c.is_whitespace() || "nsew.+-".contains(c);
    if !letters.contains(|c: char| c.is_ascii_digit()) || !letters.chars().all(is_coordinate_text) {
        return Err(PlaceError::NotCoordinates(excerpt(text)));
    }
    let points: Vec<char> = letters.chars().filter(char::is_ascii_alphabetic).collect();
    let words: Vec<&str> =
        letters.split(|c: char| c.is_alphabetic() || c.is_whitespace()).filter(|word| !word.is_empty()).collect();
    let numbers: Option<Vec<f64>> = words.iter().map(|word| word.parse().ok()).collect();
    let (first, second, north_first) = match (numbers.as_deref(), &points[..]) {
        (_, []) => return Err(PlaceError::ambiguous(text, "add N or S and E or W, or the cell id of a /loc")),
        (Some(&[first, second]), ['n' | 's', 'e' | 'w']) => (first, second, true),
        (Some(&[first, second]), ['e' | 'w', 'n' | 's']) => (first, second, false),
        _ => return Err(PlaceError::malformed(text, "map coordinates are one number N or S and one E or W")),
    };
    if letters.contains('-') {
        return Err(PlaceError::ambiguous(text, "it has both a minus sign and a compass letter; drop the sign"));
    }
    let (north, east) = if north_first { (first, second) } else { (second, first) };
    let signed = |units: f64, negative: char| if points.contains(&negative) { -units } else { units };
    let position = MapCoordinates { north: signed(north, 's'), east: signed(east, 'w') }.position();
    let position =
        position.ok_or_else(|| PlaceError::off_the_map(text, "it runs from 101.9S, 101.9W to 102.0N, 102.0E"))?;
    Ok(Place::on_ground(position.block(), position.local.truncate()))
}
