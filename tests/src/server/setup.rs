//! What a test decides about its server.

use std::sync::Arc;

use landfall_host::Host;
use landfall_protocol::{DatIteration, Password, VERSION};
use landfall_space::Place;

use super::network::Network;
use super::world;

pub struct ServerSetup {
    /// A login with any other name makes an account.
    pub accounts: Vec<Account>,
    pub network: Network,
    /// Of the game, as clients must give it.
    pub version: &'static str,
    /// The server's own DAT files. One that is not listed is not compared.
    pub dat_iterations: Vec<DatIteration>,
    /// Where characters enter the world.
    pub start: Place,
    /// Makes the world of a player who enters at a place.
    pub new_host: Arc<dyn Fn(Place) -> Box<dyn Host> + Send + Sync>,
}

/// The town square of the peopled world, on a perfect network.
impl Default for ServerSetup {
    fn default() -> Self {
        Self {
            accounts: Vec::new(),
            network: Network::PERFECT,
            version: VERSION,
            dat_iterations: Vec::new(),
            start: world::place("town-square"),
            new_host: Arc::new(world::new_host),
        }
    }
}

#[derive(Clone)]
pub struct Account {
    pub name: String,
    pub password: Password,
    pub characters: Vec<String>,
    pub is_banned: bool,
    /// Every login is told so, as if someone else always got in first.
    pub is_in_use: bool,
}

impl Account {
    pub fn new(name: &str, password: &str) -> Self {
        let password = Password::new(password.to_owned());
        Self { name: name.to_lowercase(), password, characters: Vec::new(), is_banned: false, is_in_use: false }
    }

    pub fn with_character(mut self, name: &str) -> Self {
        self.characters.push(name.to_owned());
        self
    }
}
