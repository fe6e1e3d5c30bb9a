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

const ONE_FRAME: u8 = 0;
/// For a replay that is left alone. Pauses would make it slower than a rival that had none.
const TO_THE_END: u8 = 1;

pub(super) fn is_invited() -> bool {
    env::var_os(VARIABLE).is_some()
}

/// Ends this replay's turn and waits for its next. Returns whether that one ends too, and fails if the process that
/// gives the turns has gone.
pub(super) fn pass() -> io::Result<bool> {
    let mut turn = [0];
    io::stdout().write_all(&turn)?;
    io::stdout().flush()?;
    io::stdin().read_exact(&mut turn)?;
    Ok(turn == [ONE_FRAME])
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
        let turn = if playing.len() > 1 { ONE_FRAME } else { TO_THE_END };
        playing.retain_mut(|(go, done)| go.write_all(&[turn]).and_then(|()| done.read_exact(&mut [0])).is_ok());
    }
}
