//! Places that have names, and finding one from what a player typed.

use crate::text_file::printable;
use landfall_space::{Place, PlaceError};
use std::collections::{HashMap, HashSet};
use unicode_normalization::UnicodeNormalization;

/// A longer list of names would make a message hard to read.
const NAMES_LISTED_MAX: usize = 16;
/// Coordinates this many landblocks from a named place, or fewer, count as a spot in that place.
const SAME_PLACE_BLOCKS: u32 = 2;
/// In a sentence, a name is taken as the destination only after one of these. "North Gullhaven" is not Gullhaven.
const WORDS_BEFORE_A_NAME: [&str; 3] = ["at", "in", "to"];

/// A place with a name.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedPlace {
    pub name: String,
    pub place: Place,
}

/// Why typed text names no place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FindError {
    #[error(transparent)]
    Coordinates(PlaceError),
    #[error("{cause}, or one of this world's places: {}", known.join(", "))]
    Unknown { cause: PlaceError, known: Vec<String> },
    #[error("`{}` is ambiguous: it could be {}", printable(text), candidates.join(" or "))]
    Ambiguous { text: String, candidates: Vec<String> },
}

/// Finds the one place in `text`. It tries, in order: a whole name, coordinates in any form, the start of a name, the
/// start of a later word of a name, and a name in a sentence.
pub fn find_place(places: &[NamedPlace], text: &str) -> Result<Place, FindError> {
    let names: Vec<Name> = places.iter().map(Name::new).collect();
    let matching = |matches: &dyn Fn(&Name) -> bool| Vec::from_iter(names.iter().filter(|name| matches(name)));
    let ambiguous = |candidates| FindError::Ambiguous { text: text.trim().to_owned(), candidates };
    let (whole, message) = (name_key(text), Words::new(message_in(text)));
    let keys = [&whole, &message.key].into_iter().filter(|key| !key.is_empty());
    let called = |key: &String| names.iter().find(|name| name.words.key == *key).map(|name| name.named_place.place);
    if let Some(place) = keys.clone().next().and_then(called) {
        return Ok(place);
    }

    let cause = match text.parse::<Place>() {
        Ok(place) => {
            let is_far =
                |name: &Name| name.named_place.place.cell.block().distance(place.cell.block()) > SAME_PLACE_BLOCKS;
            let mut mentioned = mentions(&names, &message).into_iter().map(|mention| mention.name);
            // A dungeon's landblock says nothing of where on the map its entrance is.
            return match mentioned.find(|name| !name.named_place.place.cell.is_indoors() && is_far(name)) {
                Some(name) => Err(ambiguous(vec![name.named_place.name.clone(), coordinates(place)])),
                None => Ok(place),
            };
        }
        Err(cause) => cause,
    };
    let may_be_a_name = matches!(cause, PlaceError::NotCoordinates(_));
    for key in keys {
        let searches: [&dyn Fn(&Name) -> bool; 3] =
            [&|name| name.words.key == *key, &|name| name.words.key.starts_with(key), &|name| {
                may_be_a_name && name.words.starts.iter().any(|&start| name.words.key[start..].starts_with(key))
            }];
        match searches.into_iter().map(matching).find(|found| !found.is_empty()).as_deref() {
            Some([name]) => return Ok(name.named_place.place),
            Some(several) => return Err(ambiguous(listed(several.iter().copied()))),
            None => {}
        }
    }
    match &mentions(&names, &message)[..] {
        _ if !may_be_a_name || names.is_empty() => Err(FindError::Coordinates(cause)),
        [mention] if mention.is_destination => Ok(mention.name.named_place.place),
        [] | [_] => Err(FindError::Unknown { cause, known: listed(names.iter()) }),
        several => Err(ambiguous(listed(several.iter().map(|mention| mention.name)))),
    }
}

/// What follows a timestamp, a speaker or a label, and a chat command such as `/telepoi`.
fn message_in(text: &str) -> &str {
    let is_label_end = |&(at, _): &(usize, &str)| !text[at + 1..].starts_with(char::is_numeric);
    let label_end = text.rmatch_indices(':').find(is_label_end).map(|(at, _)| at);
    // The game writes chat as `Ana says, "..."`.
    let start = label_end.max(text.find(", \"")).map_or(0, |at| at + 1);
    let message = text[start..].trim_start_matches(|c: char| !c.is_alphabetic());
    let is_command = text[..text.len() - message.len()].ends_with(['/', '@']);
    if is_command { message.trim_start_matches(char::is_alphabetic) } else { &text[start..] }
}

/// The [`name_key`] of some text, and where in it each word starts.
struct Words {
    key: String,
    starts: Vec<usize>,
}

impl Words {
    fn new(text: &str) -> Self {
        let (mut key, mut starts) = (String::new(), Vec::new());
        let is_in_word = |c: char| c.is_alphanumeric() || matches!(c, '\'' | '\u{2019}');
        for word in fold(text).split(|c| !is_in_word(c)).map(name_key).filter(|word| !word.is_empty()) {
            starts.push(key.len());
            key.push_str(&word);
        }
        Self { key, starts }
    }
}

struct Name<'a> {
    named_place: &'a NamedPlace,
    words: Words,
}

impl<'a> Name<'a> {
    fn new(named_place: &'a NamedPlace) -> Self {
        Self { named_place, words: Words::new(&named_place.name) }
    }
}

/// A name that a sentence holds as whole words.
struct Mention<'a> {
    name: &'a Name<'a>,
    /// Whether the sentence surely means this place, and not one whose name only includes this name.
    is_destination: bool,
}

/// The different names in a sentence. Where one name begins another, the longer is taken.
fn mentions<'a>(names: &'a [Name], sentence: &Words) -> Vec<Mention<'a>> {
    let Words { key, starts } = sentence;
    let (mut found, mut end) = (Vec::<Mention>::new(), 0);
    for (index, &start) in starts.iter().enumerate() {
        let ends_a_word =
            |length: usize| start + length == key.len() || starts[index + 1..].contains(&(start + length));
        let here =
            names.iter().filter(|name| key[start..].starts_with(&name.words.key) && ends_a_word(name.words.key.len()));
        let Some(name) = here.max_by_key(|name| name.words.key.len()).filter(|_| start >= end) else { continue };
        end = start + name.words.key.len();
        let is_introduced = index > 0 && WORDS_BEFORE_A_NAME.contains(&&key[starts[index - 1]..start]);
        let is_longer =
            |other: &Name| other.words.key != name.words.key && other.words.key.starts_with(&name.words.key);
        let may_be_mistyped = end < key.len() && names.iter().any(is_longer);
        if found.iter().all(|other| other.name.named_place != name.named_place) {
            found.push(Mention { name, is_destination: is_introduced && !may_be_mistyped });
        }
    }
    found
}

fn listed<'a>(names: impl ExactSizeIterator<Item = &'a Name<'a>>) -> Vec<String> {
    let others = (names.len() > NAMES_LISTED_MAX).then(|| "others".to_owned());
    names.take(NAMES_LISTED_MAX).map(|name| name.named_place.name.clone()).chain(others).collect()
}

/// Map coordinates, or the cell id of a room.
fn coordinates(place: Place) -> String {
    place.map().map_or_else(|| place.cell.to_string(), |map| map.to_string())
}

/// Drops repeated entries, and adds its coordinates to each name that several places share, so that every place has a
/// name of its own to be listed and typed by.
pub fn with_distinct_names(mut places: Vec<NamedPlace>) -> Vec<NamedPlace> {
    let mut seen = HashSet::new();
    places.retain(|named_place| seen.insert((name_key(&named_place.name), named_place.place.to_string())));
    // Places in the same cell have the same coordinates too, so a second pass numbers them.
    let suffixes: [fn(Place, usize) -> String; 2] =
        [|place, _| format!(" ({})", coordinates(place)), |_, number| format!(" #{number}")];
    for suffix in suffixes {
        let mut rows_by_name = HashMap::<String, Vec<usize>>::new();
        for (row, named_place) in places.iter().enumerate() {
            rows_by_name.entry(name_key(&named_place.name)).or_default().push(row);
        }
        for rows in rows_by_name.into_values().filter(|rows| rows.len() > 1) {
            for (number, row) in (1..).zip(rows) {
                let NamedPlace { name, place } = &mut places[row];
                name.push_str(&suffix(*place, number));
            }
        }
    }
    places
}

/// The letters and digits of a name, in lower case. Two names are the same if their keys are.
pub fn name_key(name: &str) -> String {
    fold(name).chars().filter(|c| c.is_alphanumeric()).collect()
}

/// Lower case, with one spelling for characters that Unicode has several for: accents, spaces, full-width letters.
pub fn fold(text: &str) -> String {
    text.nfkc().flat_map(char::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn places(rows: &[(&str, &str)]) -> Vec<NamedPlace> {
        rows.iter().map(|(name, at)| NamedPlace { name: name.to_string(), place: at.parse().unwrap() }).collect()
    }

    fn coast() -> Vec<NamedPlace> {
        places(&[
            ("Saltby", "10N, 10E"),
            ("Saltby Light", "11N, 10E"),
            ("Wrecker's Cove", "30N, 10E"),
            ("The Old Mine", "0x01D90100 [0 0 0]"),
            ("Cafe\u{301} Row", "40N, 10E"),
        ])
    }

    #[test]
    fn a_name_is_found_however_it_is_typed() {
        let places = coast();
        for (text, row) in [
            ("saltby", 0),
            ("see you in Saltby!", 0),
            ("go to Saltby Light, and hurry", 1),
            (" WRECKER\u{2019}S  COVE\n", 2),
            ("wreckerscove", 2),
            ("\"wreck\"", 2),
            ("cove", 2),
            ("/telepoi Wrecker's Cove", 2),
            ("[12:30:01] @telepoi wreck", 2),
            ("Ana says: meet at Wreckers Cove at 9:30", 2),
            ("old mine", 3),
            ("Ana tells you, \"Old Mine\"", 3),
            ("Ｓａｌｔｂｙ", 0),
            ("CAF\u{c9} ROW", 4),
            ("cafe\u{301}\u{a0}row", 4),
        ] {
            assert_eq!(find_place(&places, text), Ok(places[row].place), "{text}");
        }
    }

    #[test]
    fn coordinates_win_over_a_name_that_only_labels_them() {
        let spot: Place = "10.2N, 10.1E".parse().unwrap();
        for label in ["", "Saltby ", "Wrecker's Cove: ", "The Old Mine is at "] {
            assert_eq!(find_place(&coast(), &format!("{label}10.2N, 10.1E")), Ok(spot), "{label}");
        }
    }

    #[test]
    fn text_that_names_no_one_place_is_refused_with_its_cause() {
        for (text, cause) in [
            ("salt", "`salt` is ambiguous: it could be Saltby or Saltby Light"),
            ("from Saltby to Wrecker's Cove", "it could be Saltby or Wrecker's Cove"),
            ("at Saltby or 50N, 3E", "it could be Saltby or 50.0N, 3.0E"),
            ("Atlantis", "this world's places: Saltby, Saltby Light"),
            ("North Saltby", "is not a place"),
            ("go to Saltby Lihgt", "is not a place"),
            ("", "is not a place"),
            ("200N, 3E", "off the map"),
        ] {
            let message = find_place(&coast(), text).unwrap_err().to_string();
            assert!(message.contains(cause), "{text}: {message}");
        }
    }

    #[test]
    fn places_of_one_name_get_names_that_can_be_typed() {
        let rows =
            ["10N, 10E", "10N, 10E", "20S, 5W", "0x01D90100 [0 0 0]", "0x01D90100 [1 0 0]"].map(|at| ("Ford", at));
        let places = with_distinct_names(places(&rows));
        let Err(FindError::Ambiguous { candidates, .. }) = find_place(&places, "ford") else {
            panic!("one was chosen")
        };
        assert_eq!(
            candidates,
            ["Ford (10.0N, 10.0E)", "Ford (20.0S, 5.0W)", "Ford (01D90100) #1", "Ford (01D90100) #2"]
        );
        for (choice, named_place) in candidates.iter().zip(&places) {
            assert_eq!(find_place(&places, choice), Ok(named_place.place));
        }
    }
}
