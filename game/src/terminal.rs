//! Results go to standard output, and everything else to standard error and the log file.
//!
//! All text leaves through [`print`] or the `log` macros, and both escape it. So a name in a file cannot send commands
//! to the terminal, or reorder the text around it.

use crate::{error::Result, log_file};
use anyhow::Context;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use log::{Level, LevelFilter};
use std::{
    fmt::{self, Write as _},
    io::{self, Write},
};

/// Displays text with its control and direction characters written as in `\u001b`, except for line ends and tabs.
/// That is JSON's form too, so JSON keeps its meaning.
pub struct Escaped<'a>(pub &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        self.0.chars().try_for_each(|character| match character {
            '\n' | '\t' => f.write_char(character),
            _ if character.is_control() || changes_layout(character) => write!(f, "\\u{:04x}", u32::from(character)),
            _ => f.write_char(character),
        })
    }
}

/// Someone else's text as the window shows it: [`Escaped`], with line ends and tabs written out too.
pub fn on_one_line(text: &str) -> String {
    Escaped(&landfall_profiles::printable(text)).to_string()
}

/// Unicode's `Bidi_Control` characters, and its separators of lines and paragraphs.
fn changes_layout(character: char) -> bool {
    matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// Writes a result and a line end. A reader that has gone, as `head` does, is no error.
pub fn print(result: impl fmt::Display) -> Result<()> {
    let mut output = io::BufWriter::new(io::stdout().lock());
    match writeln!(output, "{}", Escaped(&result.to_string())).and_then(|()| output.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => Ok(outcome.context("cannot write to standard output")?),
    }
}

/// A bar of `len` steps, which is drawn only on a terminal and clears itself when dropped.
pub fn progress(label: &'static str, len: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}%, {eta} left").expect("the template is valid");
    ProgressBar::new(len as u64).with_style(style).with_message(label).with_finish(ProgressFinish::AndClear)
}

/// Shows our own crates' messages. `LANDFALL_LOG` takes a filter such as `debug` or `wgpu=warn`.
pub fn start_logging() {
    env_logger::Builder::from_env(env_logger::Env::new().filter_or("LANDFALL_LOG", "landfall=info"))
        // No filter hides why the program ended.
        .filter_module("landfall::fatal", LevelFilter::Warn)
        .format(|output, record| {
            let message = record.args().to_string();
            let message = Escaped(&message);
            let entry = match record.level() {
                Level::Error => format!("error: {message}"),
                Level::Warn => format!("warning: {message}"),
                Level::Info => message.to_string(),
                Level::Debug | Level::Trace => format!("{}: {message}", record.target()),
            };
            log_file::append(&entry);
            writeln!(output, "{entry}")
        })
        .init();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn control_and_direction_characters_are_escaped_and_other_text_is_not() {
        let escaped = Escaped("\x1b[2J\r\x07\x7f\u{9b}\u{202e}\u{2067}").to_string();
        assert_eq!(escaped, r"\u001b[2J\u000d\u0007\u007f\u009b\u202e\u2067");
        let plain = "C:\\Turbine\tcafe\u{301} \u{5317}\u{4eac} \u{5e9}\u{5dc}\u{5d5}\u{5dd}\nnext line";
        assert_eq!(Escaped(plain).to_string(), plain);
    }

    #[test]
    fn escaped_json_means_the_same() {
        let text = String::from_iter('\0'..'\u{3000}');
        let json = Escaped(&serde_json::to_string(&text).unwrap()).to_string();
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }
}
