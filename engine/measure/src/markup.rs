//! Keeps text from being read as markup, or as more than one line.

use std::fmt::{self, Write};

/// Displays text safely in an element or a quoted attribute of HTML, SVG or XML.
pub struct Escaped<T>(pub T);

impl<T: fmt::Display> fmt::Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            // XML has no way at all to write most control characters.
            _ if c.is_control() && c != '\n' => f.write_char(char::REPLACEMENT_CHARACTER),
            _ => f.write_char(c),
        })
    }
}

/// A line end in a name must not look like a line of the report around it.
pub(crate) fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ")
}
