//! Messages against bytes that are written out field by field.

use glam::{Quat, Vec3};
use landfall_protocol::*;
use landfall_space::*;

use crate::bytes;

const PLAYER: LiveId = LiveId(0x5000_0007);
const THING: LiveId = LiveId(0x8000_0102);

#[track_caller]
fn from_server(message: ServerMessage, bytes: Vec<u8>) {
    assert_eq!(ServerMessage::decode(&bytes).as_ref(), Ok(&message));
    assert_eq!(message.encode(PLAYER, &mut 8), bytes);
}

#[track_caller]
fn event(message: ServerMessage, bytes: Vec<u8>) {
    from_server(message, bytes![0xF7B0, PLAYER.0, 9, &bytes]);
}

#[track_caller]
fn from_client(message: ClientMessage, bytes: Vec<u8>) {
    assert_eq!(ClientMessage::decode(&bytes).as_ref(), Ok(&message));
    assert_eq!(message.encode(&mut 0), bytes);
}

#[track_caller]
fn action(message: ClientMessage, bytes: Vec<u8>) {
    from_client(message, bytes![0xF7B1, 1, &bytes]);
}

fn location() -> (Location, Vec<u8>) {
    let position = Position { cell: CellId(0x1234_0005), local: Vec3::new(1.0, 2.0, 3.0) };
    let bytes = bytes![0x1234_0005, 1.0, 2.0, 3.0, 0.8, 0.0, 0.0, 0.6];
    (Location { position, rotation: Quat::from_xyzw(0.0, 0.0, 0.6, 0.8) }, bytes)
}

#[test]
fn logging_in() {
    use ServerMessage::*;
    let ann = Character { id: PLAYER, name: "Ann".into(), is_being_deleted: false };
    let list = landfall_protocol::CharacterList {
        characters: vec![ann.clone()],
        slots: 11,
        account: "ab".into(),
        has_chat_rooms: true,
        has_expansion: false,
    };
    from_server(CharacterList(list), bytes![0xF658, 0, 1, PLAYER.0, 3_u16, "Ann\0\0\0", 0, 0, 11, 2_u16, "ab", 1, 0]);
    from_server(ServerName { players: 3, capacity: -1, name: "".into() }, bytes![0xF7E1, 3, -1, 0]);
    from_server(CharacterCreated { result: 3, character: None }, bytes![0xF643, 3]);
    from_server(
        CharacterCreated { result: 1, character: Some(ann) },
        bytes![0xF643, 1, PLAYER.0, 3_u16, "Ann\0\0\0", 0],
    );
    from_server(Booted { reason: None }, bytes![0xF7DC]);
    from_server(Banned { seconds_left: 60, reason: Some("no".into()) }, bytes![0xF7C1, 60, 2_u16, "no"]);
    from_server(PlayerTeleport { teleport: Stamp(4) }, bytes![0xF751, 4_u16, 0_u16]);
    from_server(DddBegin { total_bytes: 5, revisions: vec![1, 2, 3] }, bytes![0xF7E7, 5, &[1, 2, 3]]);

    let files = vec![DatIteration::portal(12), DatIteration::cell(0)];
    from_client(
        ClientMessage::DddResponse { language: 1, files },
        bytes![0xF7E6, 1, 2, 0, 1, 12, -12, 1, 1, 2, 0, 0, 0],
    );
    from_client(
        ClientMessage::EnterWorld { character: PLAYER, account: "ab".into() },
        bytes![0xF657, PLAYER.0, 2_u16, "ab"],
    );
    action(ClientMessage::LoginComplete, bytes![0xA1]);
}

#[test]
fn a_new_character() {
    let character = Box::new(NewCharacter {
        heritage: 1,
        sex: 2,
        template: 3,
        attributes: [10, 20, 30, 40, 50, 60],
        skills: vec![0, 2],
        name: "Bo".into(),
        start_area: 4,
        check: Some(9),
        ..NewCharacter::default()
    });
    let looks = [0; 6 * 4 + 8 * 4 + 6 * 8];
    let body = bytes![1, 1, 2, &looks, 3, 10, 20, 30, 40, 50, 60, 0, 0, 2, 0, 2, 2_u16, "Bo", 4, 0, 0, 9];
    from_client(ClientMessage::CharacterCreate { account: "ab".into(), character }, bytes![0xF656, 2_u16, "ab", &body]);
}

#[test]
fn the_tables_of_a_description_are_not_in_the_order_of_their_bits() {
    let mut description = Box::<PlayerDescription>::default();
    let PlayerDescription { qualities, abilities, settings } = &mut *description;
    (qualities.ints, qualities.longs, qualities.bools) =
        (Table(vec![(25, -3)]), Table(vec![(1, 5)]), Table(vec![(4, true)]));
    abilities.skills = Table(vec![(24, Skill { raises: 6, training: 2, start: 5, ..Skill::default() })]);
    let spell = LayeredSpell { spell: 666, layer: 1 };
    let kind = EnchantmentKind::VITAE;
    abilities.enchantments.vitae =
        Some(Enchantment { spell, kind, amount: 0.95, spell_set: Some(2), ..Default::default() });
    (settings.options, settings.tail) = (2, SettingsTail::Unread(vec![7; 3]));

    let one = bytes![1_u16, 32_u16];
    let qualities = bytes![0x83, 0, &one, 25, -3, &one, 1, 5_u64, &one, 4, 1];
    let vitae = bytes![666_u16, 1_u16, 0_u16, 1_u16, &[0; 40], 0x80_0000, 0, 0.95, 2];
    let abilities = bytes![0x202, 0, &one, 24, 6_u16, 1_u16, 2, 0, 5, 0, 0_u64, 0x4, &vitae];
    let settings = bytes![0x660, 2, &[0; 8 * 4], 0, 0, &[7; 3]];
    event(ServerMessage::PlayerDescription(description), bytes![0x13, &qualities, &abilities, &settings]);
}

#[test]
fn an_object_with_packed_ids_and_both_words_of_flags() {
    let (location, location_bytes) = location();
    let model = Appearance {
        base_palette: PaletteId(0x0400_0010),
        colours: vec![ColourRange { palette: PaletteId(0x0401_0002), offset: 3, length: 4 }],
        textures: vec![TextureSwap { part: 5, old: SurfaceTextureId(0x0500_7FFF), new: SurfaceTextureId(0) }],
        parts: vec![PartSwap { part: 6, mesh: GfxObjId(0x0100_8000) }],
    };
    let colours = bytes![0x10_u16, 0x8001_u16, 2_u16, &[3, 4]];
    let model_bytes = bytes![&[0x11, 1, 1, 1], &colours, 5_u8, 0x7FFF_u16, 0_u16, 6_u8, 0x8000_u16, 0x8000_u16, 0_u16];

    let order = Order::Steady { motion: SteadyMotion { forward: Some(0xB), ..Default::default() }, stuck_to: None };
    let physics = Physics {
        state: 0x404,
        motion: Some((Motion { stance: 0x3D, is_crouched: false, order }, true)),
        location: Some(location),
        motion_table: MotionTableId(0x0900_0001),
        setup: ModelId(0x0200_0001),
        parent: Some((PLAYER, HoldingLocation(1))),
        scale: Some(1.5),
        stamps: Stamps { position: Stamp(1), teleport: Stamp(5), instance: Stamp(9), ..Stamps::default() },
        ..Physics::default()
    };
    let motion = bytes![12, 0_u16, 0x3D_u16, 0x2, 0xB_u16, 0_u16, 1];
    let stamps = bytes![1, 0, 5, 0, 9];
    let physics_bytes =
        bytes![0x1_80A3, 0x404, &motion, &location_bytes, 0x0900_0001, 0x0200_0001, PLAYER.0, 1, 1.5, &stamps];

    let weenie = Weenie {
        name: "Door".into(),
        class: 0x1_0001,
        icon: 0x0600_0002,
        item_type: 0x80,
        traits: Traits::DOOR,
        use_radius: Some(2.0),
        ammunition: Some(7),
        underlay: 0x0600_0003,
        material: Some(8),
        ..Weenie::default()
    };
    let head = bytes![0x8000_0120_u32, 4_u16, "Door\0\0", 0x8001_u16, 1_u16, 2_u16, 0x80, 0x400_1000, 0_u16];
    let weenie_bytes = bytes![&head, 0x1, 7_u16, 2.0, 3_u16, 8];

    let object = Box::new(Object { id: THING, model, physics, weenie });
    from_server(
        ServerMessage::CreateObject(object),
        bytes![0xF745, THING.0, &model_bytes, &physics_bytes, &weenie_bytes],
    );
}

#[test]
fn a_position_leaves_out_the_zeros_of_its_rotation() {
    let (instance, position, teleport, force) = (Stamp(1), Stamp(2), Stamp(3), Stamp(4));
    let (location, placement) = (location().0, Some(PlacementId(101)));
    let update =
        PositionUpdate { is_on_ground: true, location, velocity: None, placement, instance, position, teleport, force };
    let bytes = bytes![0xF748, THING.0, 0x36, 0x1234_0005, 1.0, 2.0, 3.0, 0.8, 0.6, 101, 1_u16, 2_u16, 3_u16, 4_u16];
    from_server(ServerMessage::UpdatePosition { object: THING, update }, bytes);
}

#[test]
fn each_kind_of_order() {
    let check = |order, kind: [u8; 2], body: Vec<u8>| {
        let motion = Motion { stance: 0x3C, is_crouched: kind[1] & 2 != 0, order };
        let (instance, movement, control) = (Stamp(1), Stamp(2), Stamp(3));
        from_server(
            ServerMessage::UpdateMotion { object: THING, instance, movement, control, is_autonomous: true, motion },
            bytes![0xF74C, THING.0, 1_u16, 2_u16, 3_u16, &[1, 0], &kind, 0x3C_u16, &body],
        );
    };
    let actions = vec![MotionAction { command: 0x62, counter: 0x8001, speed: 2.0 }];
    let motion = SteadyMotion { turn: Some(0xD), forward_speed: Some(1.5), actions, ..Default::default() };
    let body = bytes![0xA4, 0xD_u16, 1.5, 0x62_u16, 0x8001_u16, 2.0, 0_u16, PLAYER.0];
    check(Order::Steady { motion, stuck_to: Some(PLAYER) }, [0, 3], body);

    let go_to = GoTo {
        goal: location().0.position,
        manner: Manner::MAY_RUN,
        stop_distance: 0.5,
        min_distance: 0.25,
        fail_distance: 99.0,
        speed: 1.0,
        run_beyond: 15.0,
        heading: Heading(90.0),
        run_rate: 2.5,
    };
    let body = bytes![0x1234_0005, 1.0, 2.0, 3.0, 2, 0.5, 0.25, 99.0, 1.0, 15.0, 90.0, 2.5];
    check(Order::GoToObject(PLAYER, go_to), [6, 0], bytes![PLAYER.0, &body]);
    check(Order::GoToPlace(go_to), [7, 0], body);

    let turn_to = TurnTo { manner: Manner::STICKS, speed: 1.5, heading: Heading(45.0) };
    check(Order::TurnToObject(PLAYER, Heading(10.0), turn_to), [8, 0], bytes![PLAYER.0, 10.0, 0x80, 1.5, 45.0]);
    check(Order::TurnToHeading(turn_to), [9, 0], bytes![0x80, 1.5, 45.0]);
}

#[test]
fn reports_of_movement() {
    let (location, place) = location();
    let stamps = OwnStamps { instance: Stamp(1), control: Stamp(2), teleport: Stamp(3), force: Stamp(4) };
    let place = bytes![&place, 1_u16, 2_u16, 3_u16, 4_u16];
    let keys =
        Keys { gait: Some(2), forward: Some(MotionCommand::WALK_FORWARD), turn_speed: Some(1.5), ..Keys::default() };
    let contact = Contact::ON_GROUND;
    action(
        ClientMessage::MoveToState { keys, location, stamps, contact },
        bytes![0xF61C, 0x405, 2, 0x4500_0005, 1.5, &place, 1],
    );
    action(ClientMessage::AutonomousPosition { location, stamps, contact }, bytes![0xF753, &place, 1]);
    action(
        ClientMessage::Jump { power: 0.5, velocity: Vec3::Z, location, stamps },
        bytes![0xF61B, 0.5, 0.0, 0.0, 1.0, &place],
    );
}

#[test]
fn fighting_and_vitals() {
    use ServerMessage::*;
    action(ClientMessage::MeleeAttack { target: THING, height: 2, power: 0.5 }, bytes![0x8, THING.0, 2, 0.5]);
    event(
        WasHit {
            attacker: "Ox".into(),
            damage_type: 4,
            fraction: 0.25,
            damage: 7,
            body_part: 3,
            is_critical: true,
            conditions: 8,
        },
        bytes![0x1B2, 2_u16, "Ox", 4, 0.25_f64.to_bits(), 7, 3, 1, 8_u64],
    );
    event(Health { target: THING, fraction: 0.75 }, bytes![0x1C0, THING.0, 0.75]);
    from_server(VitalNow { order: 9, vital: 2, current: 30 }, bytes![0x2E9, 9_u8, 2, 30]);
    from_server(
        ObjectLink { order: 1, object: THING, key: 3, value: PLAYER },
        bytes![0x2DA, 1_u8, THING.0, 3, PLAYER.0],
    );
    event(ExpiredMany { spells: vec![LayeredSpell { spell: 5, layer: 6 }] }, bytes![0x2C5, 1, 5_u16, 6_u16]);
}

#[test]
fn servers_write_windows_1252_and_clients_only_ascii() {
    let text = |text: &str| ServerMessage::SystemText { text: text.into(), kind: 5 };
    from_server(text("\u{20AC}\u{E9}"), bytes![0xF7E0, 2_u16, &[0x80, 0xE9], 5]);
    assert_eq!(text("\u{3042}!").encode(PLAYER, &mut 0), bytes![0xF7E0, 2_u16, "?!", 5]);
    let long = "x".repeat(0x1_0002);
    from_server(text(&long), bytes![0xF7E0, 0xFFFF_u16, 0x1_0002, &long, 5]);
    assert_eq!(ClientMessage::Say { text: "\u{E9}h".into() }.encode(&mut 0), bytes![0xF7B1, 1, 0x15, 2_u16, "?h"]);
    action(ClientMessage::Tell { text: "hi".into(), name: "Bo".into() }, bytes![0x5D, 2_u16, "hi", 2_u16, "Bo"]);
}

#[test]
fn spare_bytes_are_ignored_but_missing_ones_and_false_counts_are_not() {
    let decode = |bytes: Vec<u8>| ServerMessage::decode(&bytes);
    assert_eq!(decode(bytes![0xF746, PLAYER.0, 1, 2]), Ok(ServerMessage::PlayerCreate { player: PLAYER }));
    assert_eq!(decode(bytes![0xF746, 1_u16]), Err(DecodeError::EndsEarly));
    assert_eq!(decode(bytes![0xF658, 0, -1, 0, 0]), Err(DecodeError::EndsEarly));
    assert_eq!(decode(bytes![0xF7E0, 0xFFFF_u16, -1]), Err(DecodeError::EndsEarly));
    assert_eq!(decode(bytes![0xF7DE]), Err(DecodeError::Unknown(0xF7DE)));
    // The code of a plain message means nothing as an event's.
    assert_eq!(decode(bytes![0xF7B0, 0, 0, 0xF746, 1]), Err(DecodeError::Unknown(0xF746)));
}

#[test]
fn a_number_that_is_not_finite_reads_as_zero() {
    for number in [f32::NAN, f32::INFINITY] {
        let sound = ServerMessage::Sound { object: THING, sound: 1, volume: 0.0 };
        assert_eq!(ServerMessage::decode(&bytes![0xF750, THING.0, 1, number]), Ok(sound));
    }
}

#[test]
fn a_stamp_is_newer_for_half_the_way_round() {
    for (ahead, is_newer) in [(0, false), (1, true), (32_767, true), (32_768, false), (65_535, false)] {
        assert_eq!(Stamp(65_000_u16.wrapping_add(ahead)).is_newer_than(Stamp(65_000)), is_newer);
    }
}
