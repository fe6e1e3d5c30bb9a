//! Requests from outside to stop: Ctrl+C, TERM, HUP, and the closing of a Windows console.
//!
//! The first request only sets a flag. Whatever takes long asks for that flag and returns, so that what can be saved is
//! saved and temporary files are removed. A second request ends the process at once.

use anyhow::Context;
use std::{
    error::Error,
    fmt, panic,
    sync::{
        LazyLock,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

/// Requests this close together count as one. A terminal that closes, `timeout` and systemd each send two at once.
const SAME_REQUEST_MILLIS: u64 = 250;
const POLL_INTERVAL: Duration = Duration::from_millis(10);
const NEVER: u64 = u64::MAX;

static START: LazyLock<Instant> = LazyLock::new(Instant::now);
/// In milliseconds from [`START`]. It publishes nothing else, so it needs no ordering.
static FIRST_REQUEST: AtomicU64 = AtomicU64::new(NEVER);

/// The error of work that was left unfinished on request.
#[derive(Debug)]
pub struct Stopped;

impl fmt::Display for Stopped {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("stopped on request, before the work was finished")
    }
}

impl Error for Stopped {}

/// Call it once, first of all. Until then a request ends the process at once.
pub fn listen() {
    LazyLock::force(&START);
    platform::listen();
}

pub fn is_requested() -> bool {
    FIRST_REQUEST.load(Relaxed) != NEVER
}

pub fn check() -> Result<(), Stopped> {
    if is_requested() { Err(Stopped) } else { Ok(()) }
}

/// Runs `work` on another thread and waits for it, unless a stop is requested first. The thread is then left to end with
/// the process, so `work` must have nothing to finish or to clean up.
pub fn unless_requested<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> anyhow::Result<T> {
    let thread = thread::Builder::new().spawn(work).context("cannot start a thread")?;
    while !thread.is_finished() {
        check()?;
        thread::sleep(POLL_INTERVAL);
    }
    Ok(thread.join().unwrap_or_else(|panic| panic::resume_unwind(panic)))
}

enum Request {
    First,
    Second,
}

/// Neither locks nor allocates, since a signal handler calls it.
fn record_request() -> Request {
    let now = START.elapsed().as_millis() as u64;
    let first = FIRST_REQUEST.fetch_min(now, Relaxed).min(now);
    if now - first < SAME_REQUEST_MILLIS { Request::First } else { Request::Second }
}

#[cfg(unix)]
#[allow(unsafe_code)]
mod platform {
    use super::{Request, record_request};
    use libc::{SIG_DFL, SIG_IGN, SIGHUP, SIGINT, SIGTERM, c_int, sighandler_t};

    pub fn listen() {
        let handler = on_signal as extern "C" fn(c_int) as sighandler_t;
        // SAFETY: the handler does only what is allowed in one.
        unsafe {
            libc::signal(SIGINT, handler);
            libc::signal(SIGTERM, handler);
            // Under `nohup` it is ignored already, and has to stay so.
            if libc::signal(SIGHUP, SIG_IGN) != SIG_IGN {
                libc::signal(SIGHUP, handler);
            }
        }
    }

    extern "C" fn on_signal(signal: c_int) {
        if let Request::Second = record_request() {
            // SAFETY: both calls take plain values, and are allowed in a signal handler.
            unsafe {
                libc::signal(signal, SIG_DFL);
                libc::raise(signal);
            }
        }
    }
}

#[cfg(windows)]
#[allow(unsafe_code)]
mod platform {
    use super::{Request, record_request};
    use windows_sys::{
        Win32::Foundation::{FALSE, TRUE},
        Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler},
        core::BOOL,
    };

    pub fn listen() {
        // SAFETY: the handler is a function, so it lives as long as the process.
        unsafe { SetConsoleCtrlHandler(Some(on_event), TRUE) };
    }

    /// Windows calls it on a new thread. `FALSE` leaves the event to the default handler, which ends the process.
    extern "system" fn on_event(event: u32) -> BOOL {
        match (record_request(), event) {
            (Request::Second, _) => FALSE,
            (Request::First, CTRL_C_EVENT | CTRL_BREAK_EVENT) => TRUE,
            // The console is closing. Windows ends the process when this returns, or else after five seconds.
            (Request::First, _) => loop {
                std::thread::park();
            },
        }
    }
}
