//! Plays through the system's own interface, by way of cpal: WASAPI, Core Audio or ALSA.
//!
//! kira's backend for cpal is not used. It stays silent for good once the last device has gone, and its thread panics
//! if a new device fails to open.

use std::sync::mpsc::{RecvTimeoutError, sync_channel};
use std::time::Duration;

use kira::backend::cpal::cpal::traits::{DeviceTrait, HostTrait, StreamTrait};
use kira::backend::cpal::cpal::{self, ErrorKind};

use crate::backend::SampleStream;
use crate::device::{DeviceState, PlayResult};

const STOP_CHECK_INTERVAL: Duration = Duration::from_millis(200);

/// Plays on the default device. If another becomes the default, cpal either follows it or reports an error.
pub(crate) fn play(samples: &SampleStream, state: &DeviceState) -> PlayResult {
    let device = cpal::default_host().default_output_device().ok_or("the system has none")?;
    let config = device.default_output_config()?.config();
    samples.set_rate(config.sample_rate);
    let (samples, (failed, failure)) = (samples.clone(), sync_channel(1));
    let fill = move |buffer: &mut [f32], _: &_| samples.fill(buffer, config.channels);
    let report = move |error: cpal::Error| {
        // The stream plays on after these.
        if !matches!(error.kind(), ErrorKind::Xrun | ErrorKind::DeviceChanged | ErrorKind::RealtimeDenied) {
            _ = failed.try_send(error);
        }
    };
    let stream = device.build_output_stream(config, fill, report, None)?;
    stream.play()?;
    state.set_playing();
    while !state.should_stop() {
        match failure.recv_timeout(STOP_CHECK_INTERVAL) {
            Ok(error) => return Err(error.into()),
            Err(RecvTimeoutError::Disconnected) => return Err("the device's thread has ended".into()),
            Err(RecvTimeoutError::Timeout) => {}
        }
    }
    Ok(())
}
