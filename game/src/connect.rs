//! Logging in to a server, and off again.

use crate::{
    cli::ServerArguments,
    error::{Error, OrBadInput, Result},
    files::WorldFiles,
    stop,
};
use anyhow::anyhow;
use landfall_archive::Source;
use landfall_dat::FileKind;
use landfall_host::{
    CharacterChoice, Connection, DatIteration, GameFiles, Login, Phase, ServerControl, ServerHost, ServerStatus,
};
use std::{sync::Arc, time::Duration};

/// How soon a wait for the server notices a request to stop.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
/// A server takes about six seconds, and longer for a player killer who has just fought.
const LOG_OFF_WAIT: Duration = Duration::from_secs(25);

/// Starts to log in, and returns at once.
pub fn start(
    login: &Login,
    choice: Option<CharacterChoice>,
    files: &WorldFiles,
    source: Arc<dyn Source>,
) -> (Connection, ServerControl) {
    let versions = files.dats().files().filter_map(|file| match (file.kind(), file.iteration()?) {
        (FileKind::Portal, total) => Some(DatIteration::portal(total)),
        (FileKind::Cell, total) => Some(DatIteration::cell(total)),
        (FileKind::Highres, total) => Some(DatIteration::high_resolution(total)),
        _ => None,
    });
    let (host, control) = ServerHost::connect(login, choice, GameFiles { source, versions: versions.collect() });
    (Connection::new(host), control)
}

/// The login that the command line gives, for a command that has no screen to complete it on.
pub fn login(arguments: &ServerArguments) -> Result<Option<Login>> {
    let Some(server) = arguments.server.clone() else { return Ok(None) };
    let account = arguments.account.as_deref().ok_or_else(|| Error::bad_input("--server needs --account"))?;
    let no_password =
        || Error::bad_input("set LANDFALL_PASSWORD: there is no terminal on which to ask for the password");
    Login::new(server, account, arguments.password.clone().ok_or_else(no_password)?).map(Some).or_bad_input()
}

/// Waits until the character that was chosen is in the world.
pub fn await_entry(control: &ServerControl) -> Result<()> {
    loop {
        stop::check()?;
        let status = control.wait_for(POLL_INTERVAL, |status| status.phase == Phase::InWorld);
        if status.phase == Phase::InWorld {
            log::info!("{} is in the world of {}.", status.character.unwrap_or_default(), status.server_name);
            return Ok(());
        } else if let Some(cause) = cause_of_end(&status) {
            return Err(anyhow!(cause).into());
        }
    }
}

/// Why the character that was chosen is not in the world, nor on its way there.
pub fn cause_of_end(status: &ServerStatus) -> Option<String> {
    match &status.phase {
        Phase::Failed(failure) => Some(failure.to_string()),
        Phase::Closed => Some("the connection was closed".into()),
        _ => status.refusal.as_ref().map(ToString::to_string),
    }
}

/// Takes the character out of the world, if it is there, and disconnects. A first request to stop does not cut it short.
pub fn leave(control: &ServerControl) {
    if control.status().phase == Phase::InWorld {
        log::info!("Logging off.");
        control.log_off();
        match control.wait_for(LOG_OFF_WAIT, |status| status.phase == Phase::Choosing).phase {
            Phase::Choosing => {}
            Phase::Failed(failure) => log::warn!("while logging off, {failure}"),
            _ => log::warn!("the server has not confirmed the log-off within {LOG_OFF_WAIT:?}"),
        }
    }
    control.disconnect();
}
