use glam::{Vec2, vec2};
use landfall_space::*;

fn place(text: &str) -> Place {
    text.parse().unwrap_or_else(|error| panic!("{error}"))
}

#[test]
fn loc_text_is_read_however_it_was_pasted() {
    let expected =
        Place { cell: CellId(0xA9B4_0019), xy: vec2(84.0, 7.1), height: Some(94.5), heading: Heading::NORTH };
    for text in [
        "Your location is: 0xA9B40019 [84.000000 7.100000 94.500000] 1.000000 0.000000 0.000000 0.000000",
        "[12:04:59] Your location is: 0xA9B40019 [84 7.1 94.5] 1 0 0 0\r\n",
        "12:04:59 YOUR LOCATION IS: 0XA9B40019 [84 7.1 94.5]",
        "your location is a9b40019 84 7.1 94.5 1 0 0 0",
        "@teleloc 0xA9B40019 84 7.1 94.5",
        "/teleloc A9B40019[ 84\t7.1  94.5 ]1 0 0 0",
        "\u{feff}\"0xA9B40019\u{a0}[84, 7.1, 94.5]\"",
        "0xA9B40019, 84,7.1,94.5",
        "0xA9B40019 (84, 7.1, 94.5).",
        "0xA9B40019 [84,000000 7,100000 94,500000] 1,000000 0,000000 0,000000 0,000000",
        "0xA9B40001 [84 7.1 94.5]",
        "0xA8B40039 [276 7.1 94.5]",
        "A9B4 [84 7.1 94.5]",
        "/* @teleloc 0xA9B40019 [84 7.1 94.5] 1 0 0 0 */",
        "Ana says, \"I am at 0xA9B40019 [84 7.1 94.5], come by 8pm\"",
        "42.1N, 33.6E (0xA9B40019 [84 7.1 94.5] 1 0 0 0)",
        "(0xA9B40019, 84, 7.1, 94.5, 1, 0, 0, 0) /* 0xA9B40019 [84.0 7.1 94.5] */",
        "0xA9B40019 [8.4e1 7.1 94.5] 0 0 0 0",
    ] {
        assert_eq!(place(text), expected, "{text}");
    }
}

#[test]
fn the_rotation_comes_w_first_and_rooms_keep_negative_coordinates() {
    let outside = place("0x7D640014 [67.197197 95.557037 12.004999] -0.521528 0.000000 0.000000 0.853234");
    assert!((outside.heading.0 - 117.13).abs() < 0.01);
    assert_eq!(outside.map().unwrap().to_string(), "21.6S, 1.7W");
    let inside = place("0x7F0401AD [12.319900 \u{2212}28.482000 0.005000] -0.338946 0.000000 0.000000 -0.940806");
    assert!((inside.heading.0 - 219.63).abs() < 0.01);
    assert_eq!((inside.cell, inside.xy, inside.map()), (CellId(0x7F04_01AD), vec2(12.3199, -28.482), None));
}

#[test]
fn a_rotation_is_read_in_the_order_that_stands_upright() {
    for (rotation, degrees) in [
        ("0.866025 0 0 -0.5", 60.0),
        ("0 0 -0.5 0.866025", 60.0),
        ("-0.000000 0.000000 1 0", 180.0),
        ("0 0 0 1", 180.0),
        // Facing east and looking down, which is upright in neither order.
        ("0.683013 -0.183013 0.183013 -0.683013", 90.0),
    ] {
        assert!((place(&format!("0xA9B40019 [1 2 3] {rotation}")).heading.0 - degrees).abs() < 0.01, "{rotation}");
    }
}

#[test]
fn any_text_is_read_or_refused_without_a_panic() {
    let parts = ["0x", "A9B4", "0019", "1", ".5", ",", " ", "N", "e", "-", "[", "]", ":", "/", "é", "’", "\u{b0}"];
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..5000 {
        let text: String = (0..random.usize(..12)).map(|_| parts[random.usize(..parts.len())]).collect();
        if let Ok(read) = text.parse::<Place>() {
            assert_eq!(place(&read.to_string()).cell, read.cell, "{text}");
        }
    }
}

#[test]
fn map_coordinates_name_the_centre_of_a_cell() {
    for text in [
        "42.1N, 33.6E",
        "42.1n33.6e",
        " 42.1 N , 33.6 E. ",
        "(33.6E 42.1N)",
        "[42.1N][33.6E]",
        "42,1N,33,6E",
        "N42.1 E33.6",
        "42.1 North, 33.6 East",
        "Town: 42.1N/33.6E",
        "/tele 42.1N, 33.6E",
        "0xA9B40019",
        "\"A9B40019\".",
        "see you at 42.1N, 33.6E in 5 minutes",
        "it's 33.6E 42.1N",
        "go north 33.6E 42.1N",
        "20240131 12:30 N42.1 E33.6",
        "42.1\u{b0}N - 33.6\u{b0}E",
        "42.1N\u{200b}, 33.6E, yes 42.1N 33.6E!",
    ] {
        let read = place(text);
        assert!(read.xy.abs_diff_eq(vec2(84.0, 12.0), 1e-3), "{text}");
        assert_eq!((read.cell, read.height), (CellId(0xA9B4_0019), None), "{text}");
    }
    assert_eq!(place("0x7F7F001C [84 84 0]").map().unwrap().to_string(), "0.0N, 0.0E");
    assert_eq!([place("101.9S 101.9W").cell, place("102N 102E").cell], [CellId(1), CellId(0xFEFE_0040)]);
}

#[test]
fn a_landblock_names_its_middle() {
    let block = BlockId::from_raw(0xA9B4).unwrap();
    for text in ["A9B4", "0xa9b4", " a9b4ffff "] {
        assert_eq!(place(text), Place::on_ground(block, Vec2::splat(96.0)));
        assert_eq!(text.parse(), Ok(block));
    }
    assert!(["A9B", "+9B4", "FF00", "A9B40019"].iter().all(|text| text.parse::<BlockId>().is_err()));
}

#[test]
fn a_refusal_names_its_cause() {
    for (text, cause) in [
        ("150N, 20E", "`150N, 20E` is off the map"),
        ("0xFF010001", "off the map"),
        ("0x00000001 [-5 5 5]", "off the map"),
        ("0x01D90100 [0 0 1e9]", "off the map"),
        ("42.1, 33.6", "ambiguous: add N or S"),
        ("-42.1N, 33.6E", "ambiguous: it has both a minus sign"),
        ("0xA9B40019 [84,7 94]", "ambiguous: its commas"),
        ("42.1N, 33.6S", "one number N or S and one E or W"),
        ("42.1N", "one number N or S and one E or W"),
        ("0xA9B4001 [1 2 3]", "eight hex digits"),
        ("0xA9B40050 [1 2 3]", "outdoor cells end in"),
        ("0x01D90100", "indoors needs"),
        ("0xA9B40019 [1 2 nan]", "[x y z]"),
        ("0xA9B40019 [1 2 3] 1 0", "[x y z]"),
        ("0xA9B40019 84 7.1 nan", "[x y z]"),
        ("0xA9B40019 84 7.1 94.5m", "[x y z]"),
        ("0xA9B40019 x=84 y=7 z=94", "[x y z]"),
        ("0xA9B40019 [1 2 3] facing 0.7 0 0 0.7", "[x y z]"),
        ("42, 1N 33,6E", "a space in it"),
        ("from 1N, 2E to 1.1N, 2E", "more than one place"),
        ("0xA9B40019 [1 2 3] 0xA9B40019 [1 2 4]", "more than one place"),
        ("0xA9B40019 [1 2 3] 1 0 0 0 or 1N, 2E", "more than one place"),
        ("1N, 2E or A9B40019 84 7 94", "more than one place"),
        (&"9".repeat(2000), "longer than"),
    ] {
        let message = text.parse::<Place>().unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn anything_else_may_be_a_name() {
    for name in [
        "Holtburg",
        "town-a9b4",
        "town-3032",
        "West End",
        "dead end",
        "face-off",
        "3rd floor",
        "news",
        "West 1",
        "New 2",
        "",
    ] {
        assert_eq!(name.parse::<Place>(), Err(PlaceError::NotCoordinates(name.into())));
    }
}

#[test]
fn written_places_read_back() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..5000 {
        let block = BlockId::new(random.u8(..255), random.u8(..255)).unwrap();
        // Whole metres fall on the edges of cells, where rounding would show.
        let scale = if random.bool() { 1 } else { 1000 };
        let xy = Vec2::from([(); 2].map(|()| random.u32(..192 * scale) as f32 / scale as f32));
        let mut written = Place { heading: Heading(random.f32() * 359.0), ..Place::on_ground(block, xy) };
        assert_eq!(place(&written.map().unwrap().to_string()).cell, written.cell, "{written}");
        if random.bool() {
            written.height = Some(random.i32(-800..5600) as f32 / 8.0);
            if random.bool() {
                (written.cell, written.xy) = (CellId::interior(block, random.u16(0x100..0xFFFE)), xy * -5.0);
            }
        }
        let read = place(&written.to_string());
        assert_eq!((read.cell, read.height), (written.cell, written.height));
        assert!(read.xy.abs_diff_eq(written.xy, 1e-6), "{written}");
        assert!(read.heading.forward().abs_diff_eq(written.heading.forward(), 1e-5), "{written}");
    }
}

#[test]
fn a_timestamp_before_map_coordinates_is_dropped() {
    let plain = "42.1N, 33.6E".parse::<Place>().unwrap();
    for text in [
        "[12:30:01] 42.1N, 33.6E",
        "12:30 42.1N, 33.6E",
        "[12:30:01] Meet at:42.1N, 33.6E",
        "Town 1:42.1N, 33.6E",
        "Town 1:42,1N 33,6E",
        "<12:30> 42.1N, 33.6E",
        "12:30, 42.1N, 33.6E",
        "12:30\n42.1N, 33.6E",
    ] {
        assert_eq!(text.parse(), Ok(plain), "{text}");
    }
}

#[test]
fn a_number_may_end_in_its_decimal_point() {
    for (typed, clean) in
        [("42.N 33.E", "42N 33E"), ("0x7F7F0025 [100.5 100. 50.] 1. 0. 0. 0.", "0x7F7F0025 [100.5 100 50] 1 0 0 0")]
    {
        assert_eq!(typed.parse::<Place>(), Ok(clean.parse().unwrap()));
    }
}
