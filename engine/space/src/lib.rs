//! Ids, positions and the text forms of a place.
