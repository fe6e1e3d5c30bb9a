//! Reads the command line, in a launcher's form too, and the password, which is no option of ours: any user of the
//! machine can read a program's options.

use crate::cli::{Cli, Command};
use clap::{CommandFactory, Parser, error::ErrorKind};
use landfall_host::Password;
use std::{
    env,
    ffi::OsString,
    io::{self, IsTerminal},
};

const PASSWORD_VARIABLE: &str = "LANDFALL_PASSWORD";
const LAUNCHER_FORM: &str = "launchers start Landfall with: -a ACCOUNT -v PASSWORD -h HOST:PORT -rodat on|off";

/// Call it before any thread starts. On bad usage it ends the process.
pub fn read_command() -> Command {
    let from_environment = take_password_variable();
    let (cli, password) = parse(env::args_os().collect()).unwrap_or_else(|error| error.exit());
    let password = password.or(from_environment);
    let mut command = cli.command.unwrap_or(Command::Play(cli.play));
    match &mut command {
        Command::Play(arguments) => arguments.server.password = password,
        Command::Run(arguments) => {
            let server = &mut arguments.server;
            server.password =
                password.or_else(|| ask_for_password(server.server.as_ref().and(server.account.as_deref())?));
        }
        _ => {}
    }
    command
}

/// Removes the variable, so that no program that we start inherits it.
#[allow(unsafe_code)]
fn take_password_variable() -> Option<Password> {
    let password = env::var_os(PASSWORD_VARIABLE)?;
    // SAFETY: no other thread exists yet.
    unsafe { env::remove_var(PASSWORD_VARIABLE) };
    // A secret that was read from a file often keeps the file's line end.
    let password = password.to_string_lossy().trim_end_matches(['\r', '\n']).to_owned();
    (!password.is_empty()).then(|| Password::new(password))
}

/// `None` without a terminal.
fn ask_for_password(account: &str) -> Option<Password> {
    let ask = || rpassword::prompt_password(format!("Password for {}: ", account.escape_debug())).ok();
    io::stderr().is_terminal().then(ask)?.map(Password::new)
}

fn parse(words: Vec<OsString>) -> Result<(Cli, Option<Password>), clap::Error> {
    let options = words.get(1 + usize::from(words.get(1).is_some_and(|word| word == "play"))..).unwrap_or_default();
    let is_launcher = options.first().is_some_and(|first| first.as_encoded_bytes().starts_with(b"-"))
        && options.iter().any(|word| word == "-a" || word == "-v");
    if !is_launcher {
        return Ok((Cli::try_parse_from(words)?, None));
    }
    // Any word may be a piece of the password, so no error repeats one.
    let refuse = |cause: &str| Cli::command().error(ErrorKind::InvalidValue, format!("{cause}; {LAUNCHER_FORM}"));
    let (mut ours, mut password) = (vec![OsString::from("landfall"), "play".into()], None);
    let mut options = options.iter().peekable();
    while let Some(word) = options.next() {
        let Some(flag @ ("-a" | "-v" | "-h" | "-p" | "-rodat")) = word.to_str() else {
            ours.push(word.clone());
            continue;
        };
        let mut value =
            options.next().ok_or_else(|| refuse("an option lacks its value"))?.to_string_lossy().into_owned();
        // Launchers do not quote, so a value with spaces comes as several words.
        while let Some(more) = options.next_if(|word| !word.as_encoded_bytes().starts_with(b"-")) {
            value = format!("{value} {}", more.to_string_lossy());
        }
        match flag {
            // That emulator is given its password as `-a ACCOUNT:PASSWORD`, and its port apart.
            "-a" | "-p" if flag == "-p" || value.contains(':') => {
                return Err(refuse("these options are for a GDLE server, and Landfall connects only to ACE"));
            }
            "-a" => ours.push(format!("--account={value}").into()),
            "-h" => ours.push(format!("--server={value}").into()),
            "-v" => password = Some(Password::new(value)),
            // The DAT files are only ever read.
            _ => {}
        }
    }
    match Cli::try_parse_from(ours) {
        Ok(cli) => Ok((cli, password)),
        Err(error) => Err(refuse(error.kind().as_str().unwrap_or("the options cannot be read"))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(line: &str) -> Result<(Cli, Option<Password>), clap::Error> {
        parse(line.split(' ').map(OsString::from).collect())
    }

    #[test]
    fn a_launchers_flags_mean_play_on_that_server() {
        for (line, expected) in [
            ("landfall -a ann -v secret -h Example.org:9050 -rodat on --demo", "secret"),
            ("landfall -h example.org:9050 -rodat off -v -two words -a ann", "-two words"),
            ("landfall play --demo -a ann -v -h -h example.org:9050", "-h"),
        ] {
            let (Cli { command: Some(Command::Play(play)), .. }, password) = parsed(line).unwrap() else {
                panic!("{line}")
            };
            assert_eq!(play.server.server.unwrap().to_string(), "example.org:9050");
            assert_eq!((play.server.account.as_deref(), password), (Some("ann"), Some(Password::new(expected.into()))));
        }
        assert_eq!(parsed("landfall -h").unwrap_err().kind(), ErrorKind::DisplayHelp);
    }

    #[test]
    fn no_usage_error_shows_a_piece_of_the_password() {
        for line in [
            "landfall -a ann -v my --hunter2 -h host",
            "landfall -a ann -v my -h hunter2!",
            "landfall -h host -p 9000 -a ann:hunter2",
            "landfall -a ann:hunter2 -h host",
            "landfall -a ann -v hunter2 -h",
            "landfall run tour -v hunter2",
            "landfall run tour --server host --password=hunter2",
        ] {
            let error = parsed(line).unwrap_err();
            assert!(error.exit_code() == 2 && !error.to_string().contains("hunter2"), "{line}: {error}");
        }
    }
}
