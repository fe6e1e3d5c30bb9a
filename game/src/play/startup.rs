//! What the client loads before it opens a window: the settings, the world and the place.

use super::{
    game::Game,
    notices::{Notice, Notices},
    session_recording::SessionRecording,
    text::sentence,
    ui::{LoginForm, LoginScreen},
    user_files::UserFiles,
};
use crate::{
    cli::{EngineArguments, PlayArguments, ServerArguments},
    error::Result,
    files::WorldFiles,
    folders,
    settings::LastView,
};
use landfall_host::Login;

/// It is prepared first, so that bad input is refused before a window appears.
pub struct Startup {
    pub game: Game,
    pub user_files: UserFiles,
    pub notices: Notices,
    pub login: LoginScreen,
}

impl Startup {
    pub fn prepare(arguments: &PlayArguments) -> Result<Self> {
        let mut notices = Notices::default();
        let user_files = UserFiles::load(&folders::settings(), &mut notices);
        let mut profile = arguments.engine.profile()?;
        if let EngineArguments { quality: None, profile: None, near, far, .. } = arguments.engine {
            profile.radii = user_files.settings.graphics.radii()?.with(near, far)?;
        }
        let saved = user_files.settings.world.game_folder.as_deref();
        let (files, passed_over) = WorldFiles::open_to_play(&arguments.world, saved)?;
        notices.extend(passed_over.map(Notice::warning));
        let recording = match &arguments.engine.record {
            Some(path) => Some(SessionRecording::start_in(path, &files)?),
            None => SessionRecording::start(&files),
        };
        let (workers, slow) = (arguments.engine.workers.map(usize::from), arguments.engine.slow.clone());
        let mut game = Game::new(files, profile, workers, slow, recording);
        let mut login = LoginScreen::new(LoginForm::new(&arguments.server, &user_files.history));
        match (&arguments.server, &arguments.at) {
            (ServerArguments { server: None, .. }, Some(text)) => {
                game.play_offline(LastView::at(game.files.place(text)?))
            }
            (ServerArguments { server: None, .. }, None) => game.play_offline(user_files.first_view(&game.files)),
            (
                named @ ServerArguments {
                    server: Some(server), account: Some(account), password: Some(password), ..
                },
                _,
            ) => {
                // A launcher shows no terminal, so the player is told on the login screen.
                match Login::new(server.clone(), account, password.clone()) {
                    Ok(credentials) => game.log_in(&credentials, named.choice()),
                    Err(error) => login.error = Some(sentence(error)),
                }
            }
            // The login screen asks for the rest.
            _ => {}
        }
        Ok(Self { game, user_files, notices, login })
    }
}
