//! Places, names and errors as the player reads them.

use crate::terminal::on_one_line;
use landfall_space::Place;
use std::fmt::Display;

const NAME_CHARS_MAX: usize = 60;
const SENTENCE_CHARS_MAX: usize = 600;

/// Map coordinates, which there are none of indoors.
pub fn place_label(place: &Place) -> String {
    place.map().map_or_else(|| format!("Indoors in {}", place.cell.block()), |coordinates| coordinates.to_string())
}

/// A name from a host, cut to fit a label, with any control or direction character spelled out.
pub fn short_name(name: &str) -> String {
    on_one_line(&String::from_iter(name.chars().take(NAME_CHARS_MAX)))
}

/// An error's text with a capital and a full stop. It may quote a server, so it is cut and escaped as a name is.
pub fn sentence(error: impl Display) -> String {
    let text = error.to_string();
    let mut characters = text.trim_end_matches('.').chars().take(SENTENCE_CHARS_MAX);
    let capital = characters.next().into_iter().flat_map(char::to_uppercase);
    on_one_line(&String::from_iter(capital.chain(characters).chain(['.'])))
}
