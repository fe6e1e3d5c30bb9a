//! Every message, made from seeded bytes and then damaged.

use std::fmt::Debug;

use fastrand::Rng;
use landfall_protocol::*;
use landfall_space::LiveId;

use crate::bytes;

/// Mostly zeros, so that counts are small and the bytes are often a whole message.
fn sparse_bytes(rng: &mut Rng) -> Vec<u8> {
    let rarity = rng.u8(2..24);
    (0..600).map(|_| [rng.u8(..), rng.u8(..10), 0][usize::from(rng.u8(..rarity).min(2))]).collect()
}

/// Returns how many kinds of message there are.
fn check_every_message<T: Clone + Debug + PartialEq>(
    prefix: &[u8],
    decode: fn(&[u8]) -> Result<T, DecodeError>,
    encode: fn(T) -> Vec<u8>,
) -> usize {
    let mut rng = Rng::with_seed(1);
    let mut heads: Vec<_> = (0..=0xFFFF).flat_map(|code| [bytes![code], bytes![prefix, code]]).collect();
    heads.retain(|head| !matches!(decode(head), Err(DecodeError::Unknown(_))) && !prefix.starts_with(head));
    let survives_a_round_trip = |bytes: &[u8]| {
        let message = decode(bytes).ok()?;
        let written = encode(message.clone());
        let again = decode(&written).unwrap_or_else(|error| panic!("{message:?}: {error}"));
        // A client's text outside ASCII is written as question marks.
        assert!(again == message || (prefix[0] == 0xB1 && written.contains(&b'?')), "{message:?} became {again:?}");
        Some(written)
    };
    for head in &heads {
        let inputs = (0..300).map(|_| bytes![head, &sparse_bytes(&mut rng)]);
        let messages: Vec<_> = inputs.filter_map(|bytes| survives_a_round_trip(&bytes)).collect();
        assert!(!messages.is_empty(), "no bytes made the message {head:X?}");
        for mut bytes in messages {
            survives_a_round_trip(&bytes[..rng.usize(..bytes.len())]);
            let at = rng.usize(..bytes.len());
            bytes[at] ^= 1 << rng.u8(..8);
            survives_a_round_trip(&bytes);
        }
    }
    heads.len()
}

#[test]
fn whatever_a_server_sends_is_refused_or_survives_a_round_trip() {
    let encode = |message: ServerMessage| message.encode(LiveId(1), &mut 0);
    assert_eq!(check_every_message(&bytes![0xF7B0, 1, 1], ServerMessage::decode, encode), 69);
}

#[test]
fn whatever_a_client_sends_is_refused_or_survives_a_round_trip() {
    let encode = |message: ClientMessage| message.encode(&mut 0);
    assert_eq!(check_every_message(&bytes![0xF7B1, 1], ClientMessage::decode, encode), 23);
}
