//! Two replays that take turns, a few frames at a time.
//!
//! A shared machine's speed wanders by a fifth within one second, so two replays that follow each other meet different
//! machines. Two that alternate every few milliseconds meet the same one. A replay ends its turn by writing a byte, and
//! begins the next when it has read one.

use std::{
    env,
    io::{self, Read, Write},
    process::{Child, Command, Stdio},
};

/// Not a flag, which a build from before it would refuse. Such a build plays its whole route as one turn.
const VARIABLE: &str = "LANDFALL_TAKE_TURNS";

/// A turn's first frame finds the caches cold, so it should be one of many.
const FRAMES_PER_TURN: u64 = 16;

/// The replay's side.
pub(super) struct Turns {
    frames: u64,
}

impl Turns {
    /// `None` unless this process was started to take turns.
    pub fn join() -> Option<Self> {
        env::var_os(VARIABLE).map(|_| Self { frames: 0 })
    }

    /// Fails if the process that gives the turns has gone.
    pub fn after_frame(&mut self) -> io::Result<()> {
        if self.frames.is_multiple_of(FRAMES_PER_TURN) {
            io::stdout().write_all(&[0])?;
            io::stdout().flush()?;
            io::stdin().read_exact(&mut [0])?;
        }
        self.frames += 1;
        Ok(())
    }
}

pub(super) fn invite(replay: &mut Command) -> &mut Command {
    replay.env(VARIABLE, "1").stdin(Stdio::piped()).stdout(Stdio::piped())
}

/// Gives [invited](invite) replays their turns until all have ended, well or not.
pub(super) fn give<'a>(replays: impl IntoIterator<Item = &'a mut Child>) {
    let mut playing: Vec<_> =
        replays.into_iter().filter_map(|replay| replay.stdin.take().zip(replay.stdout.take())).collect();
    playing.retain_mut(|(_, done)| done.read_exact(&mut [0]).is_ok());
    while !playing.is_empty() {
        playing.retain_mut(|(go, done)| go.write_all(&[0]).and_then(|()| done.read_exact(&mut [0])).is_ok());
    }
}
