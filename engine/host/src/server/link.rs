//! The transport on a socket.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::thread;
use std::time::{Duration, Instant};

use landfall_protocol::{ClientEnd, DATAGRAM_BYTES_MAX, Port, Statistics};

/// The longest that a command or a timer waits while no datagrams come.
pub(super) const TICK: Duration = Duration::from_millis(5);

/// The socket to one server, with the state of the protocol on it.
pub(super) struct Link {
    socket: UdpSocket,
    /// The server's first port, and its second.
    addresses: [SocketAddr; 2],
    pub end: ClientEnd,
    /// Datagrams from any other address.
    strays: u64,
}

impl Link {
    pub fn open(server: SocketAddr, end: ClientEnd) -> io::Result<Self> {
        let ours = if server.ip().is_loopback() { Ipv4Addr::LOCALHOST } else { Ipv4Addr::UNSPECIFIED };
        let socket = UdpSocket::bind((ours, 0))?;
        socket.set_read_timeout(Some(TICK))?;
        let second = SocketAddr::new(server.ip(), server.port().wrapping_add(1));
        Ok(Self { socket, addresses: [server, second], end, strays: 0 })
    }

    pub fn send(&mut self, now: Duration) {
        while let Some((port, datagram)) = self.end.poll_datagram(now) {
            // To the transport this is a lost datagram, which it sends again or gives up on in time.
            if let Err(error) = self.socket.send_to(&datagram, self.addresses[usize::from(port == Port::Second)]) {
                log::debug!("a datagram could not be sent: {error}");
            }
        }
    }

    /// A datagram from another address counts as received and dropped.
    pub fn statistics(&self) -> Statistics {
        let counts = self.end.statistics();
        Statistics { received: counts.received + self.strays, dropped: counts.dropped + self.strays, ..counts }
    }

    /// Waits up to a tick for one datagram.
    pub fn receive(&mut self, started: Instant) {
        let mut buffer = [0; DATAGRAM_BYTES_MAX];
        match self.socket.recv_from(&mut buffer) {
            Ok((length, sender)) => match self.addresses.iter().position(|address| *address == sender) {
                Some(index) => {
                    self.end.receive(started.elapsed(), [Port::First, Port::Second][index], &buffer[..length])
                }
                None => self.strays += 1,
            },
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {}
            // Windows reports here that an earlier datagram found the port closed, or that this one was too long.
            Err(error) => {
                log::debug!("a datagram could not be received: {error}");
                thread::sleep(Duration::from_millis(1));
            }
        }
    }
}
