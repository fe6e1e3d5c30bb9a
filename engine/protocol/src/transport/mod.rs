//! What both ends share: messages are cut into fragments, which travel in numbered packets.

mod channel;
mod fragments;
mod keys;
mod packet;

pub use channel::Channel;
pub use fragments::{Fragment, cut};
pub use keys::KeyStream;
pub use packet::{ConnectRequest, DATAGRAM_BYTES_MAX, Packet};

/// The number of the first message in each direction.
pub const FIRST_FROM_CLIENT: u32 = 1;
pub const FIRST_FROM_SERVER: u32 = 0;

/// A server listens on two ports in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    /// The one that players name. It takes everything from a client but its answer in the handshake.
    First,
    /// One higher. After the handshake, the server sends from here.
    Second,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum State {
    Connecting,
    Connected,
    Ended(End),
}

/// Why a connection is over. The texts are for the player.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum End {
    /// A server discards a half-made connection if the request is repeated, so try again from a new socket.
    #[error("the server does not answer")]
    NoAnswer,
    #[error("the server has stopped answering")]
    Silent,
    #[error("packets were lost, and sending them again has not worked")]
    PacketsLost,
    #[error("the server sent more than the connection can hold, or pieces that make no message")]
    Overflow,
    /// One of the ends chose to.
    #[error("the connection was closed")]
    Disconnected,
}

/// Counts of packets, but for the last.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Statistics {
    pub sent: u64,
    pub received: u64,
    /// Of those sent, the ones that were sent before.
    pub resent: u64,
    /// How often the other end was asked for a missing packet.
    pub requested: u64,
    /// Of those received, the ones that were damaged, repeated or out of place.
    pub dropped: u64,
    /// Messages that were unknown or too short.
    pub skipped: u64,
}
