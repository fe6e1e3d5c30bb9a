//! Any bytes either are refused as a message, or are one that survives being written. Read as datagrams, each after its
//! length, they make a client neither panic nor send without end.
#![no_main]

use landfall_protocol::*;
use landfall_space::LiveId;
use std::time::Duration;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(message) = ServerMessage::decode(bytes) {
        assert_eq!(ServerMessage::decode(&message.clone().encode(LiveId(1), &mut 0)), Ok(message));
    }
    if let Ok(message) = ClientMessage::decode(bytes) {
        assert!(ClientMessage::decode(&message.encode(&mut 0)).is_ok());
    }
    receive(bytes);
});

fn receive(mut bytes: &[u8]) {
    let (mut now, mut keys) = (Duration::ZERO, KeyStream::new(0));
    let mut client = ClientEnd::new(Login::new("a", Password::new("b".into())).unwrap(), now);
    client.poll_datagram(now);
    let mut request = Packet { connect_request: Some(ConnectRequest::default()), ..Packet::default() };
    client.receive(now, Port::First, &request.encode(0));

    while let Some((&len, rest)) = bytes.split_first() {
        let datagram;
        (datagram, bytes) = rest.split_at(rest.len().min(len.into()));
        now += Duration::from_millis(20) * len.into();
        // A fuzzer would never guess a checksum, so a packet of the right shape is given one. The lowest bit of the
        // old checksum says whether it is keyed.
        match Packet::decode(datagram) {
            Some((mut packet, _)) => {
                packet.is_keyed = datagram[8] & 1 == 0;
                let key = if packet.is_keyed { keys.next_key() } else { 0 };
                client.receive(now, Port::Second, &packet.encode(key));
            }
            None => client.receive(now, Port::Second, datagram),
        }
        while client.poll_message().is_some() {}
        assert!(std::iter::from_fn(|| client.poll_datagram(now)).take(300).count() < 300);
    }
}
