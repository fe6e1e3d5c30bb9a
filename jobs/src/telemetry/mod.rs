//! Tracy, on demand. Until [`start`] there is no socket and no thread, and everything here does nothing.
//! Without the `tracy` feature it does nothing after that either.
//!
//! Jobs, steps and background jobs get their zones by themselves. The rest is for the program to call.

#[cfg(not(feature = "tracy"))]
mod absent;
#[cfg(feature = "tracy")]
mod location;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

#[cfg(not(feature = "tracy"))]
pub(crate) use absent::ZoneLocation;
#[cfg(not(feature = "tracy"))]
use absent::{Client, Frame, FrameName, PlotName, Span};
#[cfg(feature = "tracy")]
pub(crate) use location::ZoneLocation;
#[cfg(feature = "tracy")]
pub use tracy_client;
#[cfg(feature = "tracy")]
use tracy_client::{Client, Frame, FrameName, PlotName, Span};

/// The Tracy viewers that speak this build's protocol.
pub const VIEWER_VERSION: &str = "0.14.x";

/// Tracy's own thread looks for work about this often, so asking more often learns nothing.
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// Tracy cannot say when its queue is empty. This is many times what it needs to send a frame's events and to
/// answer the viewer's questions about names.
const LINGER_TIME: Duration = Duration::from_millis(500);

static IS_MUTED: AtomicBool = AtomicBool::new(false);

/// Listens for a viewer on loopback, at the port in `TRACY_PORT` or else 8086. Nothing is kept while none is attached.
///
/// Call it before making an [`Executor`](crate::Executor) or a [`Background`](crate::Background), so that their
/// threads have names.
pub fn start() {
    Client::start();
    name_thread("main");
}

/// While muted, a viewer counts as absent. It gets only the ends of frames, so that later ones keep their numbers.
pub fn set_muted(is_muted: bool) {
    IS_MUTED.store(is_muted, Relaxed);
}

/// Whether a viewer is attached now.
#[inline]
pub fn is_connected() -> bool {
    Client::is_running() && Client::is_connected() && !IS_MUTED.load(Relaxed)
}

/// The client, while a viewer is attached.
#[inline]
pub(crate) fn viewer() -> Option<Client> {
    Client::running().filter(|_| Client::is_connected() && !IS_MUTED.load(Relaxed))
}

/// Blocks until a viewer attaches. False if none did within `timeout`, or if Tracy was not started.
pub fn wait_for_viewer(timeout: Duration) -> bool {
    let since = Instant::now();
    while Client::is_running() && !Client::is_connected() && since.elapsed() < timeout {
        std::thread::sleep(POLL_INTERVAL);
    }
    is_connected()
}

/// Gives an attached viewer time to receive the last events. Call it before the program exits.
pub fn linger() {
    let since = Instant::now();
    while is_connected() && since.elapsed() < LINGER_TIME {
        std::thread::sleep(POLL_INTERVAL);
    }
}

/// Names the calling thread in the viewer.
pub fn name_thread(name: &str) {
    if let Some(client) = Client::running() {
        client.set_thread_name(name);
    }
}

/// Ends a frame.
pub fn frame_mark() {
    if let Some(client) = Client::running() {
        client.frame_mark();
    }
}

/// Puts a line on the timeline. It is formatted only while a viewer is attached: `message(format_args!(..))`.
pub fn message(text: std::fmt::Arguments<'_>) {
    if let Some(client) = viewer() {
        let text = text.to_string();
        // Tracy keeps a message's length in 16 bits.
        client.message(&text[..text.floor_char_boundary(usize::from(u16::MAX) - 1)], 0);
    }
}

/// A stretch of one thread's time, which ends when this is dropped.
#[must_use = "the zone ends when it is dropped"]
pub struct Zone(Option<Span>);

/// Begins a zone.
#[inline]
pub fn zone(name: &str) -> Zone {
    Zone(viewer().map(|client| client.span_alloc(Some(name), "", "", 0, 0)))
}

impl Zone {
    /// Colours the zone, as `0xRRGGBB`.
    #[inline]
    pub fn color(self, color: u32) -> Self {
        if let Some(span) = &self.0 {
            span.emit_color(color);
        }
        self
    }

    /// Attaches a number. A step's is its subject in the high half and its cursor in the low half.
    #[inline]
    pub fn value(self, value: u64) -> Self {
        if let Some(span) = &self.0 {
            span.emit_value(value);
        }
        self
    }
}

/// A named graph of one value over time. Make each once: its name is never freed.
#[derive(Clone, Copy)]
pub struct Plot(Option<PlotName>);

impl Plot {
    /// A plot, which stays silent if Tracy has not been started by now.
    pub fn new(name: &str) -> Self {
        Self(Client::is_running().then(|| PlotName::new_leak(name.to_owned())))
    }

    /// Adds a point.
    pub fn set(self, value: f64) {
        if let (Some(name), Some(client)) = (self.0, viewer()) {
            client.plot(name, value);
        }
    }
}

/// A named row of frames with gaps between them, such as one for each portal. Make each once.
pub struct FrameSet {
    name: Option<FrameName>,
    open: Option<Frame>,
}

impl FrameSet {
    /// A frame set, which stays silent if Tracy has not been started by now.
    pub fn new(name: &str) -> Self {
        Self { name: Client::is_running().then(|| FrameName::new_leak(name.to_owned())), open: None }
    }

    /// Begins a frame, ending the one before if it is still open.
    pub fn begin(&mut self) {
        self.end();
        self.open = self.name.zip(viewer()).map(|(name, client)| client.non_continuous_frame(name));
    }

    /// Ends the open frame, if there is one.
    pub fn end(&mut self) {
        self.open = None;
    }
}
