//! Where to log in, and as whom.

use std::fmt;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::str::FromStr;

use landfall_protocol::{self as protocol, LoginError, Password};

const DEFAULT_PORT: u16 = 9000;

/// A server as players name it: `HOST` or `HOST:PORT`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ServerAddress {
    pub host: String,
    /// The server also uses the next port.
    pub port: u16,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error("give the server as a name or an IPv4 address, with a port if it is not 9000, as in play.example.org:9050")]
    Host,
    #[error("the server's port must be a number from 1 to 65534")]
    Port,
}

impl ServerAddress {
    /// Looks the name up, which can take seconds. Servers listen on IPv4 only.
    pub(super) fn resolve(&self) -> io::Result<SocketAddr> {
        let mut addresses = (&*self.host, self.port).to_socket_addrs()?;
        addresses.find(SocketAddr::is_ipv4).ok_or_else(|| io::Error::other("it has no IPv4 address"))
    }
}

impl FromStr for ServerAddress {
    type Err = AddressError;

    fn from_str(text: &str) -> Result<Self, AddressError> {
        let (host, port) = text.rsplit_once(':').map_or((text, None), |(host, port)| (host, Some(port.trim())));
        let (host, is_allowed) = (host.trim(), |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
        if host.is_empty() || !host.bytes().all(is_allowed) || text.contains('/') {
            return Err(AddressError::Host);
        }
        let port = port.map_or(Ok(DEFAULT_PORT), str::parse).ok().filter(|port| (1..u16::MAX).contains(port));
        Ok(Self { host: host.to_ascii_lowercase(), port: port.ok_or(AddressError::Port)? })
    }
}

impl fmt::Display for ServerAddress {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}", self.host, self.port)
    }
}

/// A server, with an account and a password that it can read.
#[derive(Clone, Debug)]
pub struct Login {
    pub server: ServerAddress,
    pub account: String,
    pub(super) credentials: protocol::Login,
}

impl Login {
    /// Spaces around the account's name are dropped. Those around the password are part of it.
    pub fn new(server: ServerAddress, account: &str, password: Password) -> Result<Self, LoginError> {
        let account = account.trim();
        Ok(Self { server, account: account.to_owned(), credentials: protocol::Login::new(account, password)? })
    }
}
