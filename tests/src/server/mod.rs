//! A game server on loopback: the local host behind the real protocol.
//!
//! Each player has a host, and so a world, of their own. The server shows the players to one another.

mod network;
mod objects;
mod player;
mod session;
mod setup;
mod world;

use std::collections::{BTreeMap, VecDeque};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use landfall_protocol::{ClientMessage, LoginRequest, Port, ServerEnd, ServerMessage, State};

pub use network::Network;
use network::Sockets;
use session::Session;
pub use setup::{Account, ServerSetup};

const TICK: Duration = Duration::from_millis(8);
const HEARD_MAX: usize = 10_000;

/// It runs on a thread of its own, and stops when it is dropped.
pub struct TestServer {
    address: SocketAddr,
    server: Arc<Mutex<Server>>,
    thread: Option<JoinHandle<()>>,
}

struct Server {
    setup: ServerSetup,
    sockets: Sockets,
    sessions: BTreeMap<SocketAddr, Session>,
    heard: VecDeque<ClientMessage>,
    is_stopped: bool,
}

impl TestServer {
    pub fn start(setup: ServerSetup) -> Self {
        let sockets = Sockets::bind(setup.network);
        let address = sockets.address();
        let server = Server { setup, sockets, sessions: BTreeMap::new(), heard: VecDeque::new(), is_stopped: false };
        let server = Arc::new(Mutex::new(server));
        let (shared, start) = (Arc::clone(&server), Instant::now());
        let thread = thread::spawn(move || {
            while shared.lock().unwrap().tick(start.elapsed()) {
                thread::sleep(TICK);
            }
        });
        Self { address, server, thread: Some(thread) }
    }

    /// Of the first port.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// The latest messages from all clients, oldest first.
    pub fn heard(&self) -> Vec<ClientMessage> {
        self.lock().heard.iter().cloned().collect()
    }

    /// Where the open connections come from.
    pub fn clients(&self) -> Vec<SocketAddr> {
        self.lock().sessions.keys().copied().collect()
    }

    pub fn send_to_all(&self, message: ServerMessage) {
        self.with_each_connection(|connection| connection.send(message.clone()));
    }

    pub fn with_each_connection(&self, mut act: impl FnMut(&mut ServerEnd)) {
        self.lock().sessions.values_mut().for_each(|session| act(&mut session.connection));
    }

    /// Sends any bytes to each client, from the port that it listens to.
    pub fn send_datagram(&self, datagram: &[u8]) {
        let server = self.lock();
        server.sessions.keys().for_each(|&client| server.sockets.send_now(Port::Second, client, datagram));
    }

    /// From now on it answers nothing. Its ports stay taken, so that no other test gets them.
    pub fn vanish(&self) {
        self.lock().is_stopped = true;
    }

    fn lock(&self) -> MutexGuard<'_, Server> {
        self.server.lock().expect("the server has not panicked")
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        if let Ok(mut server) = self.server.lock() {
            server.is_stopped = true;
        }
        let has_panicked = self.thread.take().is_some_and(|thread| thread.join().is_err());
        assert!(!has_panicked || thread::panicking(), "the server panicked");
    }
}

impl Server {
    /// Returns whether to go on.
    fn tick(&mut self, now: Duration) -> bool {
        if self.is_stopped {
            return false;
        }
        for (port, client, datagram) in self.sockets.exchange(now) {
            match (self.sessions.get_mut(&client), LoginRequest::from_datagram(&datagram)) {
                (Some(session), _) => session.connection.receive(now, port, &datagram),
                (None, Some(request)) => self.log_in(now, client, &request),
                (None, None) => {}
            }
        }
        for session in self.sessions.values_mut() {
            while let Some(message) = session.connection.poll_message() {
                self.heard.push_back(message.clone());
                session.obey(now, message, &mut self.setup);
            }
        }
        self.heard.drain(..self.heard.len().saturating_sub(HEARD_MAX));

        let players: Vec<_> =
            self.sessions.values_mut().filter_map(|session| session.update(now, &self.setup)).collect();
        for (&client, session) in &mut self.sessions {
            session.show(&players);
            while let Some((port, datagram)) = session.connection.poll_datagram(now) {
                self.sockets.send(now, port, client, datagram);
            }
        }
        self.sessions.retain(|_, session| !matches!(session.connection.state(), State::Ended(_)));
        true
    }

    fn log_in(&mut self, now: Duration, client: SocketAddr, request: &LoginRequest) {
        if request.version != self.setup.version {
            let refusal = session::booted("this server needs another version of the game");
            return self.sockets.send_now(Port::First, client, &ServerEnd::refuse_version(refusal));
        }
        let session = Session::new(now, request, &mut self.setup, self.sessions.values_mut());
        self.sessions.insert(client, session);
    }
}
