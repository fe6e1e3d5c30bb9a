//! Starts Tracy, having made sure that it can listen. Tracy itself says nothing when its port is taken.

use crate::{
    error::{Error, Result},
    stop,
};
use landfall_jobs::telemetry;
use std::{
    env,
    fs::{self, File, TryLockError},
    net::{Ipv4Addr, TcpListener},
    num::NonZeroU16,
    path::PathBuf,
    time::Duration,
};

const DEFAULT_PORT: u16 = 8086;
/// How soon the wait for a viewer notices a request to stop.
const VIEWER_POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Keep it at least until a viewer has attached, which shows that Tracy has bound the port.
pub struct TracyListener {
    port: u16,
    lock: Option<(File, PathBuf)>,
}

pub fn listen() -> Result<TracyListener> {
    let port = match env::var_os("TRACY_PORT") {
        None => DEFAULT_PORT,
        Some(text) => {
            let port = text.to_str().and_then(|text| text.trim().parse::<NonZeroU16>().ok());
            port.ok_or_else(|| Error::bad_input(format!("TRACY_PORT is {text:?}, and not from 1 to 65535")))?.get()
        }
    };
    let taken = |cause: &dyn std::fmt::Display| {
        Error::bad_input(format!("Tracy's port {port} is taken or not allowed: {cause}. Set TRACY_PORT to another."))
    };
    // Tracy binds the port some time after it starts. In that time only this lock shows that the port is reserved.
    let path = env::temp_dir().join(format!("landfall-tracy-{port}.lock"));
    let file = File::create_new(&path).or_else(|_| File::open(&path)).ok();
    if let Some(Err(TryLockError::WouldBlock)) = file.as_ref().map(File::try_lock) {
        return Err(taken(&"another Landfall is using it"));
    }
    let listening = TracyListener { port, lock: file.map(|file| (file, path)) };
    TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| taken(&error))?;
    telemetry::start();
    Ok(listening)
}

impl TracyListener {
    pub fn await_viewer(self) -> Result<()> {
        log::info!("Waiting for a Tracy {} viewer to attach to 127.0.0.1:{}.", telemetry::VIEWER_VERSION, self.port);
        while !telemetry::wait_for_viewer(VIEWER_POLL_INTERVAL) {
            stop::check()?;
        }
        Ok(())
    }
}

impl Drop for TracyListener {
    fn drop(&mut self) {
        _ = self.lock.as_ref().map(|(_, path)| fs::remove_file(path));
    }
}
