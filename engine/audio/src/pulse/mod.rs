//! Plays through the user's sound server, over its local socket. PulseAudio and PipeWire both speak this protocol.
//!
//! No C library is involved, so the program builds and starts on a system that has no sound software at all.

use std::env;
use std::error::Error;
use std::fs;
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use pulseaudio::protocol::stream::{BufferAttr, StreamFlags};
use pulseaudio::protocol::{self, AuthParams, AuthReply, Command, CommandReply, CreatePlaybackStreamReply};
use pulseaudio::protocol::{
    ChannelMap, PlaybackStreamParams, Prop, Props, SampleFormat, SampleSpec, SetClientNameReply,
};

use crate::backend::SampleStream;
use crate::device::{DeviceState, PlayResult};

const CHANNELS: u16 = 2;
const BYTES_PER_SECOND: u32 = SampleStream::DEFAULT_RATE * CHANNELS as u32 * size_of::<f32>() as u32;
/// From mixing a sample to hearing it, 50 ms: enough for this thread to be kept waiting for a few frames.
const LATENCY_BYTES: u32 = BYTES_PER_SECOND / 20;
/// A server that says nothing for this long has hung or suspended its device. A wireless one takes seconds to wake.
const TIMEOUT: Duration = Duration::from_secs(5);
/// The server wants a cookie of this length even from a client that it admits without one.
const COOKIE_BYTES: usize = 256;

/// Plays on the default device of the server that the environment names.
pub(crate) fn play(samples: &SampleStream, state: &DeviceState) -> PlayResult {
    let socket = sockets(|name| env::var(name).ok()).find(|socket| socket.exists());
    play_through(&socket.ok_or("neither PipeWire nor PulseAudio is running")?, samples, state)
}

/// Where a server on this machine may listen, in the order in which PulseAudio's own clients look.
fn sockets(variable: impl Fn(&str) -> Option<String>) -> impl Iterator<Item = PathBuf> {
    let named = variable("PULSE_SERVER").map(|server| PathBuf::from(server.strip_prefix("unix:").unwrap_or(&server)));
    let under = |name, rest| variable(name).map(|folder| Path::new(&folder).join(rest));
    let usual = [under("PULSE_RUNTIME_PATH", "native"), under("XDG_RUNTIME_DIR", "pulse/native")];
    [named].into_iter().chain(usual).flatten().filter(|socket| socket.is_absolute())
}

fn play_through(socket: &Path, samples: &SampleStream, state: &DeviceState) -> PlayResult {
    let mut server = Connection::open(socket).map_err(|error| format!("{}: {error}", socket.display()))?;
    let stream: CreatePlaybackStreamReply = server
        .call(&Command::CreatePlaybackStream(stream_parameters()))
        .map_err(|error| format!("the sound server has none to play on ({error})"))?;
    let (mut buffer, mut wanted_bytes) = (Vec::new(), stream.requested_bytes);
    while !state.should_stop() {
        let frames = wanted_bytes.min(BYTES_PER_SECOND) as usize / size_of::<[f32; CHANNELS as usize]>();
        if frames > 0 {
            buffer.resize(frames * usize::from(CHANNELS), 0.0);
            samples.fill(&mut buffer, CHANNELS);
            protocol::write_memblock(&mut server.socket, stream.channel, bytemuck::cast_slice(&buffer), 0)?;
        }
        wanted_bytes = 0;
        match server.receive_event().map_err(|error| format!("the sound server has stopped answering ({error})"))? {
            Some(Command::Request(request)) => wanted_bytes = request.length,
            Some(Command::Started(_)) => state.set_playing(),
            Some(Command::PlaybackStreamKilled(_)) => return Err("the sound server has closed the stream".into()),
            _ => {}
        }
    }
    Ok(())
}

/// It names no device and no volume, which leaves both to the server and to what the user has chosen there.
fn stream_parameters() -> PlaybackStreamParams {
    let format = if cfg!(target_endian = "little") { SampleFormat::Float32Le } else { SampleFormat::Float32Be };
    let mut props = Props::new();
    props.set(Prop::MediaName, c"World sound");
    props.set(Prop::MediaRole, c"game");
    PlaybackStreamParams {
        sample_spec: SampleSpec { format, channels: CHANNELS as u8, sample_rate: SampleStream::DEFAULT_RATE },
        channel_map: ChannelMap::stereo(),
        buffer_attr: BufferAttr { target_length: LATENCY_BYTES, ..BufferAttr::default() },
        flags: StreamFlags { adjust_latency: true, ..StreamFlags::default() },
        props,
        ..PlaybackStreamParams::default()
    }
}

struct Connection {
    socket: UnixStream,
    version: u16,
}

impl Connection {
    fn open(path: &Path) -> Result<Self, Box<dyn Error>> {
        let socket = UnixStream::connect(path)?;
        socket.set_read_timeout(Some(TIMEOUT))?;
        socket.set_write_timeout(Some(TIMEOUT))?;
        let mut connection = Self { socket, version: protocol::MAX_VERSION };

        let mut cookie = pulseaudio::cookie_path_from_env().and_then(|path| fs::read(path).ok()).unwrap_or_default();
        cookie.resize(COOKIE_BYTES, 0);
        let auth = AuthParams { version: connection.version, supports_shm: false, supports_memfd: false, cookie };
        let reply: AuthReply = connection.call(&Command::Auth(auth))?;
        connection.version = connection.version.min(reply.version);

        let mut props = Props::new();
        props.set(Prop::ApplicationName, c"Landfall");
        let _: SetClientNameReply = connection.call(&Command::SetClientName(props))?;
        Ok(connection)
    }

    /// Sends a command and waits for its reply. Only one is ever outstanding, so they need no serial numbers.
    fn call<R: CommandReply>(&mut self, command: &Command) -> Result<R, Box<dyn Error>> {
        protocol::write_command_message(&mut self.socket, 0, command, self.version)?;
        Ok(protocol::read_reply_message(&mut &self.receive()?[..], self.version)?.1)
    }

    /// The next message, or `None` if the crate cannot parse it.
    fn receive_event(&mut self) -> Result<Option<Command>, Box<dyn Error>> {
        Ok(protocol::read_command_message(&mut &self.receive()?[..], self.version).ok().map(|(_, command)| command))
    }

    /// Reads one whole message, so that whatever the parser leaves unread is not taken for the start of the next.
    fn receive(&mut self) -> Result<Vec<u8>, Box<dyn Error>> {
        let mut message = vec![0; protocol::DESCRIPTOR_SIZE];
        self.socket.read_exact(&mut message)?;
        let length = protocol::read_descriptor(&mut &message[..])?.length;
        (&self.socket).take(length.into()).read_to_end(&mut message)?;
        Ok(message)
    }
}

#[cfg(test)]
mod tests;
