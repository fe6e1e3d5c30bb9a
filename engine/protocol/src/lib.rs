//! The wire format of Asheron's Call's servers, and both ends of a connection.
//!
//! ```text
//!                send                 poll_datagram    receive              poll_message
//! ClientMessage ------> ClientEnd ---------------------------> ServerEnd -------------> ClientMessage
//! ServerMessage <------           <---------------------------           <------------- ServerMessage
//!             poll_message              receive    poll_datagram               send
//! ```
//!
//! Each end is a state machine: the caller owns the sockets and the clock, and passes in datagrams and the time.
//! Messages come out complete, once and in order, whatever the network loses, repeats or reorders. All that an end
//! holds has a limit, and a peer that exceeds one ends the connection.
//!
//! ```
//! use landfall_protocol::*;
//! use std::time::Duration;
//!
//! let now = Duration::ZERO;
//! let mut client = ClientEnd::new(Login::new("ann", Password::new("secret".into()))?, now);
//! let (_, datagram) = client.poll_datagram(now).unwrap();
//! assert_eq!(LoginRequest::from_datagram(&datagram).unwrap().account, "ann");
//!
//! let mut server = ServerEnd::new(ConnectRequest { cookie: 7, ..Default::default() }, now);
//! server.send(ServerMessage::DddEnd);
//! for _ in 0..2 {
//!     while let Some((port, datagram)) = server.poll_datagram(now) {
//!         client.receive(now, port, &datagram);
//!     }
//!     while let Some((port, datagram)) = client.poll_datagram(now) {
//!         server.receive(now, port, &datagram);
//!     }
//! }
//! assert_eq!(client.state(), State::Connected);
//! assert_eq!(client.poll_message(), Some(ServerMessage::DddEnd));
//! # Ok::<(), LoginError>(())
//! ```

#[macro_use]
mod codec;
mod client;
mod login;
mod message;
mod server;
mod transport;

pub use client::ClientEnd;
pub use codec::{DecodeError, Table};
pub use login::{Login, LoginError, LoginRequest, Password, VERSION};
pub use message::*;
pub use server::ServerEnd;
pub use transport::{ConnectRequest, DATAGRAM_BYTES_MAX, End, Fragment, KeyStream, Packet, Port, State, Statistics};
