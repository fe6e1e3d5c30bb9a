//! Two replays that take turns, a frame each.
//!
//! A shared machine's speed wanders by a fifth within one second, so two replays that follow each other meet different
//! machines. Two that alternate with every frame meet the same one. A replay ends its turn by writing a byte, and
//! begins the next when it has read one.

use std::{
    env,
    io::{self, Read, Write},
    process::{Child, Command, Stdio},
};

/// Not a flag, which a build from before it would refuse. Such a build plays its whole route as one turn.
const VARIABLE: &str = "LANDFALL_TAKE_TURNS";

pub(super) fn is_invited() -> bool {
    env::var_os(VARIABLE).is_some()
}

/// Ends this replay's turn and waits for its next. Fails if the process that gives the turns has gone.
pub(super) fn pass() -> io::Result<()> {
    io::stdout().write_all(&[0])?;
    io::stdout().flush()?;
    io::stdin().read_exact(&mut [0])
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
