//! Lets a test read the warnings of its own thread.

use std::cell::RefCell;

thread_local! {
    static LOGGED: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

/// Keeps each thread's messages in [`LOGGED`].
struct Logger;

impl log::Log for Logger {
    fn enabled(&self, _: &log::Metadata<'_>) -> bool {
        true
    }

    fn log(&self, record: &log::Record<'_>) {
        LOGGED.with_borrow_mut(|lines| lines.push(record.args().to_string()));
    }

    fn flush(&self) {}
}

/// The warnings since the last call. Call it once first, to start listening.
pub fn logged() -> Vec<String> {
    log::set_logger(&Logger).ok();
    log::set_max_level(log::LevelFilter::Warn);
    LOGGED.take()
}
