//! Packets, checksums and keys.

use landfall_protocol::*;

use crate::bytes;

#[test]
fn the_keys_of_a_seed_are_those_that_servers_use() {
    let mut stream = KeyStream::new(0x00C0_FFEE);
    let keys: Vec<_> = (0..600).map(|_| stream.next_key()).collect();
    assert_eq!(
        [0, 1, 255, 256, 599].map(|index| keys[index]),
        [0x620C_9376, 0x1CF5_2CE6, 0x5278_310E, 0x8FF3_603B, 0xFF28_9F34]
    );
}

#[test]
fn a_checksum_is_the_head_plus_the_keyed_body() {
    let fragment = Fragment { number: 3, count: 1, index: 0, queue: 9, data: vec![1, 0, 0, 0, 2] };
    let mut packet =
        Packet { sequence: 5, is_keyed: true, id: 7, ack: Some(4), fragments: vec![fragment], ..Packet::default() };

    let head = (20 << 16) + 5 + 0x4006 + 0xBADD_70DD_u32 + 7 + 0x1_0019;
    let (ack, header, data) =
        ((4 << 16) + 4, (16 << 16) + 3 + 0x8000_0000 + 0x15_0001 + 0x9_0000, (5 << 16) + 1 + (2 << 24));
    let checksum = head.wrapping_add((ack + header + data) ^ 0x1234_5678);
    let fragment = bytes![3, 0x8000_0000_u32, 1_u16, 21_u16, 0_u16, 9_u16, &[1, 0, 0, 0, 2]];
    let datagram = bytes![5, 0x4006, checksum, 7_u16, 0_u16, 25_u16, 1_u16, 4, &fragment];

    assert_eq!(packet.encode(0x1234_5678), datagram);
    assert_eq!(Packet::decode(&datagram), Some((packet, 0x1234_5678)));
}

#[test]
fn optional_headers_are_in_the_order_of_their_flags() {
    let mut packet = Packet {
        request: Some(vec![1]),
        reject: Some(vec![2, 3]),
        connect_request: Some(ConnectRequest {
            server_time: 0.0,
            cookie: 4,
            client_id: 5,
            server_seed: 6,
            client_seed: 7,
        }),
        connect_response: Some(8),
        command: Some([9, 10]),
        time_sync: Some(0.0),
        echo_request: Some(1.5),
        echo_response: Some((2.5, 3.5)),
        flow: Some((11, 12)),
        ..Packet::default()
    };
    let datagram = packet.encode(0);
    assert_eq!(datagram[4..8], bytes![0x0F4C_3000]);
    assert_eq!(
        datagram[20..],
        bytes![1, 1, 2, 2, 3, 0_u64, 4_u64, 5, 6, 7, 0, 8_u64, 9, 10, 0_u64, 1.5, 2.5, 3.5, 11, 12_u16]
    );
    assert_eq!(Packet::decode(&datagram), Some((packet, 0)));
}

#[test]
fn no_flipped_bit_or_lost_byte_goes_unnoticed() {
    let fragments = vec![Fragment { count: 1, data: vec![9; 7], ..Fragment::default() }; 2];
    let datagram = Packet { is_keyed: true, ack: Some(1), fragments, ..Packet::default() }.encode(77);
    for bit in 0..datagram.len() * 8 {
        let mut damaged = datagram.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        assert!(Packet::decode(&damaged).is_none_or(|(_, key)| key != 77), "bit {bit}");
        assert_eq!(Packet::decode(&datagram[..bit / 8]), None);
    }
}

#[test]
fn a_login_request_holds_the_password_but_never_shows_it() {
    let login = Login::new("Ann", Password::new("hunter2".into())).unwrap();
    let datagram = Packet { login: Some(login.clone().into()), ..Packet::default() }.encode(0);
    assert_eq!(
        datagram[18..],
        bytes![0_u16, 4_u16, "1802\0\0", 36, 2, 0, 0, 3_u16, "Ann\0\0\0", 0, 8, 7_u8, "hunter2"]
    );
    let request = LoginRequest::from_datagram(&datagram).unwrap();
    assert_eq!(request, login.clone().into());
    assert_eq!(format!("{login:#?} {request:?}").matches("Password(..)").count(), 2);
}

#[test]
fn a_login_that_a_server_would_misread_is_refused() {
    let login = |account: &str, password: &str| Login::new(account, Password::new(password.into())).err();
    assert_eq!(login(&"a".repeat(50), &"p".repeat(127)), None);
    assert_eq!(login("", "p"), Some(LoginError::NoAccount));
    assert_eq!(login(&"a".repeat(51), "p"), Some(LoginError::LongAccount));
    assert_eq!(login("\u{E9}", "p"), Some(LoginError::AccountNotAscii));
    assert_eq!(login("a", ""), Some(LoginError::NoPassword));
    assert_eq!(login("a", &"p".repeat(128)), Some(LoginError::LongPassword));
    assert_eq!(login("a", "\u{E9}"), Some(LoginError::PasswordNotAscii));
}
