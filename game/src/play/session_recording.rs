//! The recording that the client always keeps, from which F4 and the capture of hitches save theirs.

use crate::{error::Result, files::WorldFiles, folders, recording};
use landfall_runtime::Recording;
use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

/// Eight hours at the mebibyte a minute that play stays under. A recording cannot lose its start, so it stops here.
const BYTES_MAX: u64 = 512 << 20;
/// A client takes the older of these, so the recording of a session that crashed survives the next start. More are used
/// only while more clients run at once.
const FILES_IN_TURN: usize = 2;
const NAME: &str = "play";

pub struct SessionRecording {
    pub recording: Recording,
    /// Held while the recording's file is ours. It is a file of its own, since on Windows a lock also bars readers.
    lock: Option<File>,
}

impl SessionRecording {
    /// In the file that `--record` names, which has no limit.
    pub fn start_in(path: &Path, files: &WorldFiles) -> Result<Self> {
        Ok(Self { recording: recording::start_in_named_file(path, NAME, files)?, lock: None })
    }

    /// `None`, with a warning, if it cannot be kept. The game goes on without one.
    pub fn start(files: &WorldFiles) -> Option<Self> {
        let folder = folders::recordings();
        let started = claim_file(&folder).and_then(|(path, lock)| {
            Ok(Self { recording: recording::start(&path, BYTES_MAX, NAME, files)?, lock: Some(lock) })
        });
        started.inspect_err(|error| log::warn!("the session cannot be recorded in {}: {error}", folder.display())).ok()
    }

    /// Call it once the engine is closed. It fails if a file that the player asked for is incomplete.
    pub fn finish(self) -> Result<()> {
        match self.recording.finish() {
            Err(error) if self.lock.is_none() => Err(anyhow::anyhow!("the recording is incomplete: {error}").into()),
            _ => Ok(()),
        }
    }
}

fn claim_file(folder: &Path) -> std::io::Result<(PathBuf, File)> {
    fs::create_dir_all(folder)?;
    let path = |number: usize| folder.join(format!("session-{number}.rec"));
    let mut in_turn = Vec::from_iter((1..=FILES_IN_TURN).map(path));
    in_turn.sort_by_cached_key(|path| path.metadata().and_then(|file| file.modified()).ok());
    let mut paths = in_turn.into_iter().chain((FILES_IN_TURN + 1..).map(path));
    loop {
        let path = paths.next().expect("numbers do not run out");
        let lock = File::create(path.with_extension("lock"))?;
        match lock.try_lock() {
            Err(fs::TryLockError::WouldBlock) => {}
            locked => return Ok(locked.map(|()| (path, lock))?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_takes_neither_a_running_clients_file_nor_the_latest_sessions() {
        let folder = tempfile::tempdir().unwrap();
        let claim = || claim_file(folder.path()).unwrap();
        fs::write(folder.path().join("session-1.rec"), "crashed").unwrap();
        let claims = [claim(), claim(), claim()];
        let names = claims.each_ref().map(|(path, _)| path.file_name().unwrap());
        assert_eq!(names, ["session-2.rec", "session-1.rec", "session-3.rec"]);
    }
}
