//! One datagram: a header, the optional headers that its flags announce, and fragments.

use std::ops::Range;

use super::fragments::{self, Fragment};
use crate::codec::{Alphabet, Codec, Flags, Layout, Result, bit, flag, flags, then_unused, value, when};
use crate::login::LoginRequest;

/// Receive into a buffer of this size. The longest datagram that a server is known to send has 852 bytes.
pub const DATAGRAM_BYTES_MAX: usize = 2048;
/// The most that is sent after the header.
pub const BODY_BYTES_MAX: usize = fragments::HEADER_BYTES + fragments::DATA_BYTES_MAX;

const HEADER_BYTES: usize = 20;
const FLAGS: Range<usize> = 4..8;
const CHECKSUM: Range<usize> = 8..12;
const SIZE: Range<usize> = 16..18;
/// Any other flag announces a header whose length is not known.
const KNOWN_FLAGS: u32 = 0x0F4D_F007;
/// Stands in the checksum's place while the header is hashed.
const CHECKSUM_PLACEHOLDER: u32 = 0xBADD_70DD;

layouts! {
    pub struct Packet {
        pub sequence: u32,
        let has = flags(0);
        pub is_resent: bool as flag(has, 0x1),
        /// A key is mixed into its checksum.
        pub is_keyed: bool as flag(has, 0x2),
        let _checksum = value(0_u32);
        /// The sender's.
        pub id: u16,
        let _time_and_size = value([0_u16; 2]);
        let _iteration = value(u16::from(login.is_none()));
        /// Packets that are wanted again.
        pub request: Option<Vec<u32>> as when(has, 0x1000),
        /// Packets that were asked for and will never come.
        pub reject: Option<Vec<u32>> as when(has, 0x2000),
        /// Every packet up to this one has arrived.
        pub ack: Option<u32> as when(has, 0x4000),
        pub is_disconnect: bool as flag(has, 0x8000),
        pub login: Option<LoginRequest> as when(has, 0x1_0000),
        pub connect_request: Option<ConnectRequest> as when(has, 0x4_0000),
        /// The cookie of the request.
        pub connect_response: Option<u64> as when(has, 0x8_0000),
        /// The game's own client sends this to keep the second port open.
        pub command: Option<[u32; 2]> as when(has, 0x40_0000),
        /// The world's clock, in seconds.
        pub time_sync: Option<f64> as when(has, 0x100_0000),
        /// The client's clock, in seconds since it connected.
        pub echo_request: Option<f32> as when(has, 0x200_0000),
        /// The time of the request, and how far the server's clock is ahead of that.
        pub echo_response: Option<(f32, f32)> as when(has, 0x400_0000),
        /// Bytes received, and the interval in which they were.
        pub flow: Option<(u32, u16)> as when(has, 0x800_0000),
        pub fragments: Vec<Fragment> as until_the_end(has, 0x4),
    }

    /// A server's answer to a login request, which it sends before it has checked the password.
    #[derive(Copy)]
    pub struct ConnectRequest {
        /// The world's clock, in seconds.
        pub server_time: f64,
        pub cookie: u64,
        pub client_id: u32,
        /// Of the keys in the server's packets.
        pub server_seed: u32,
        pub client_seed: u32 as then_unused,
    }
}

fn until_the_end(codec: &mut Codec, fragments: &mut Vec<Fragment>, has: Flags, mask: u32) -> Result {
    if bit(codec, has, mask, !fragments.is_empty()) {
        fragments.iter_mut().try_for_each(|fragment| fragment.layout(codec))?;
        while codec.remaining().is_some_and(|remaining| remaining > 0) {
            fragments.push(value(codec, Fragment::default())?);
        }
    }
    Ok(())
}

impl Packet {
    /// The key is zero unless the packet is keyed.
    pub fn encode(&mut self, key: u32) -> Vec<u8> {
        let mut bytes = Codec::written(Alphabet::Ascii, |codec| self.layout(codec));
        let size = (bytes.len() - HEADER_BYTES) as u16;
        bytes[SIZE].copy_from_slice(&size.to_le_bytes());
        let (head, body) = self.hashes(&bytes);
        bytes[CHECKSUM].copy_from_slice(&head.wrapping_add(body ^ key).to_le_bytes());
        bytes
    }

    /// The packet, and the key that its checksum implies. Only the receiver can tell whether that key is right, so a
    /// damaged packet is refused here only if it is not keyed or has the wrong shape.
    pub fn decode(datagram: &[u8]) -> Option<(Self, u32)> {
        let (header, body) = datagram.split_first_chunk::<HEADER_BYTES>()?;
        let number = |range: Range<usize>| header[range].iter().rfold(0, |sum, &byte| sum << 8 | u32::from(byte));
        if datagram.len() > DATAGRAM_BYTES_MAX
            || number(SIZE) as usize != body.len()
            || number(FLAGS) & !KNOWN_FLAGS != 0
        {
            return None;
        }
        let mut codec = Codec::reading(datagram);
        let packet = value(&mut codec, Self::default()).ok().filter(|_| codec.remaining() == Some(0))?;
        let (head, body) = packet.hashes(datagram);
        let key = number(CHECKSUM).wrapping_sub(head) ^ body;
        (packet.is_keyed || key == 0).then_some((packet, key))
    }

    /// The hashes of the header and of the rest of this packet's own bytes.
    fn hashes(&self, bytes: &[u8]) -> (u32, u32) {
        let mut header = [0; HEADER_BYTES];
        header.copy_from_slice(&bytes[..HEADER_BYTES]);
        header[CHECKSUM].copy_from_slice(&CHECKSUM_PLACEHOLDER.to_le_bytes());

        let (mut before, mut body) = (&bytes[HEADER_BYTES..], 0_u32);
        for fragment in self.fragments.iter().rev() {
            let last;
            (before, last) = before.split_at(before.len() - fragment.size());
            body = body.wrapping_add(hash(&last[..fragments::HEADER_BYTES])).wrapping_add(hash(&fragment.data));
        }
        (hash(&header), body.wrapping_add(hash(before)))
    }
}

/// The sum of the length, shifted up, of the whole words, and of the last bytes as a big-endian word.
fn hash(bytes: &[u8]) -> u32 {
    let (words, tail) = bytes.as_chunks();
    let tail = tail.iter().zip([24, 16, 8]).map(|(&byte, shift)| u32::from(byte) << shift);
    words.iter().map(|&word| u32::from_le_bytes(word)).chain(tail).fold((bytes.len() as u32) << 16, u32::wrapping_add)
}

impl LoginRequest {
    /// The request in a datagram, if that is the first of a connection.
    pub fn from_datagram(datagram: &[u8]) -> Option<Self> {
        Packet::decode(datagram).filter(|(packet, _)| !packet.is_keyed)?.0.login
    }
}

#[cfg(test)]
mod tests {
    use super::hash;

    #[test]
    fn a_hash_adds_the_length_the_words_and_the_tail() {
        assert_eq!(hash(&[]), 0);
        assert_eq!(hash(&[1, 2, 3, 4]), 0x0004_0000 + 0x0403_0201);
        assert_eq!(hash(&[1, 0, 0, 0, 5, 6, 7]), 0x0007_0000 + 1 + 0x0506_0700);
        assert_eq!(hash(&[0xFF; 8]), 0x0008_0000 - 2);
    }
}
