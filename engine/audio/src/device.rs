//! The thread that keeps a device playing. Whenever there is none, or it is lost, the thread looks for one again.
//!
//! Opening a device can take seconds, so the frame has no part in it: it only reads a flag.

use std::error::Error;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, Thread};
use std::time::Duration;
use std::{io, mem};

use crate::backend::SampleStream;

const RETRY_INTERVAL: Duration = Duration::from_secs(1);

/// How playing on one device ended: `Ok` because the thread was told to stop, or else why the device failed.
pub(crate) type PlayResult = Result<(), Box<dyn Error>>;

/// What the frame and the thread share. Neither flag guards other memory, so `Relaxed` is enough.
#[derive(Default)]
pub(crate) struct DeviceState {
    is_playing: AtomicBool,
    should_stop: AtomicBool,
}

impl DeviceState {
    /// To be called once a device has begun to take samples.
    pub fn set_playing(&self) {
        if !self.is_playing.swap(true, Relaxed) {
            log::info!("Sound is on.");
        }
    }

    pub fn should_stop(&self) -> bool {
        self.should_stop.load(Relaxed)
    }
}

/// Dropping it tells the thread to close the device, and does not wait for that.
pub(crate) struct DeviceThread {
    state: Arc<DeviceState>,
    thread: Thread,
}

impl DeviceThread {
    /// `play` opens a device, and plays on it until that fails or [`DeviceState::should_stop`].
    pub fn spawn(
        samples: SampleStream,
        play: impl Fn(&SampleStream, &DeviceState) -> PlayResult + Send + 'static,
    ) -> io::Result<Self> {
        let state = Arc::<DeviceState>::default();
        let shared = Arc::clone(&state);
        let keep_playing = move || {
            let mut is_first_attempt = true;
            while !shared.should_stop()
                && let Err(cause) = play(&samples, &shared)
            {
                let was_playing = shared.is_playing.swap(false, Relaxed);
                if mem::take(&mut is_first_attempt) || was_playing {
                    log::info!("Sound is off until there is a device: {cause}");
                }
                // Receives the waves that the frame has sent meanwhile, so that they do not pile up.
                samples.fill(&mut [], 2);
                thread::park_timeout(RETRY_INTERVAL);
            }
        };
        let thread = thread::Builder::new().name("sound".into()).spawn(keep_playing)?.thread().clone();
        Ok(Self { state, thread })
    }

    pub fn is_playing(&self) -> bool {
        self.state.is_playing.load(Relaxed)
    }
}

impl Drop for DeviceThread {
    fn drop(&mut self) {
        self.state.should_stop.store(true, Relaxed);
        self.thread.unpark();
    }
}
