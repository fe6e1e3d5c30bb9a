//! Plays through the system's own interface, by way of cpal: WASAPI, Core Audio or ALSA.
//!
//! kira's backend for cpal is not used. It stays silent for good once the last device has gone, and its thread panics
//! if a new device fails to open.

use std::sync::mpsc::sync_channel;
use std::time::Duration;

use kira::backend::cpal::cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use kira::backend::cpal::cpal::{self, ErrorKind};

use crate::backend::SampleStream;
use crate::device::{DeviceState, PlayResult};

/// A device that asks for no samples for this long is opened again.
const TIMEOUT: Duration = Duration::from_secs(3);
/// The device's thread reports each buffer and each error without waiting. Past this many, reports are dropped.
const EVENTS_MAX: usize = 64;

/// Plays on the default device. If another becomes the default, cpal either follows it or reports an error.
pub(crate) fn play(samples: &SampleStream, state: &DeviceState) -> PlayResult {
    // Without a device, ALSA's library would print eight lines at every attempt. This sends them to a buffer.
    #[cfg(target_os = "linux")]
    alsa::Output::local_error_handler()?;
    let device = cpal::default_host().default_output_device().ok_or("the system has none")?;
    let config = device.default_output_config()?.config();
    samples.set_rate(config.sample_rate);
    let (samples, (events, received)) = (samples.clone(), sync_channel(EVENTS_MAX));
    let errors = events.clone();
    let fill = move |buffer: &mut [f32], _: &_| {
        samples.fill(buffer, config.channels);
        _ = events.try_send(Ok(()));
    };
    let report = move |error: cpal::Error| {
        // A stream often plays on after other errors. If it does not, it stops asking for samples, which times out.
        if matches!(error.kind(), ErrorKind::DeviceNotAvailable | ErrorKind::StreamInvalidated) {
            _ = errors.try_send(Err(error));
        }
    };
    let stream = device.build_output_stream(config, fill, report, None)?;
    stream.play()?;
    while !state.should_stop() {
        received.recv_timeout(TIMEOUT).map_err(|_| "the last one has stopped taking samples")??;
        state.set_playing();
    }
    Ok(())
}
