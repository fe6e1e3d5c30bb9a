use super::*;
use std::{collections::BTreeMap, fs};

fn read(bytes: &[u8]) -> Result<TextFile, FileError> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("file"), bytes).unwrap();
    TextFile::read(&folder.path().join("file"))
}

/// The text that an error points at, and its message.
fn pointed_at(error: &FileError) -> (&str, String) {
    (&error.file.text[error.span.clone().unwrap()], error.to_string())
}

#[test]
fn a_byte_order_mark_decides_the_encoding() {
    let marked = "\u{feff}name = 'Café'";
    let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [marked.as_bytes(), &little, &big] {
        assert_eq!(read(bytes).unwrap().text(), "name = 'Café'");
    }
}

#[test]
fn a_file_that_cannot_be_text_is_refused_with_the_cause() {
    let error = read(b"\nname = 'Caf\xE9'").unwrap_err();
    assert!(error.line() == Some(2) && error.to_string().contains("save the file as UTF-8"), "{error}");
    assert!(read(&vec![b'#'; (1 << 20) + 1]).unwrap_err().to_string().contains("limit of 1 MiB"));
    assert_eq!(TextFile::read_if_present(Path::new("no such file")), Ok(None));
}

#[test]
fn an_error_shows_its_line_and_points_into_it() {
    let error = TextFile::new("mine.toml", "a = 1\nb = 2,5\n").toml::<toml::Table>().unwrap_err();
    let lines =
        ["mine.toml, line 2: this is a decimal comma", "  |", "2 | b = 2,5", "  |      ^ type a point, as in 0.5"];
    assert_eq!(error.to_string(), lines.join("\n"));
}

#[test]
fn a_typo_in_toml_is_pointed_at_and_named() {
    for (line, character, words) in [
        ("to\u{a0}= 'Mill'", "\u{a0}", "no-break space"),
        ("to =\u{a0}\"Mill\"", "\u{a0}", "no-break space"),
        ("\u{a0}\u{a0}to = 1", "\u{a0}", "no-break space"),
        ("to = “Old Mill”", "“", "curly quote"),
        ("to = ‘Mill’", "‘", "curly quote"),
        ("step = [{ do = \"wait”, name = \"x\" }]", "”", "curly quote"),
        ("step = [{ speed = 1,25, seconds = 2 }]", ",", "decimal comma"),
        ("step = [{ seconds = -1,25 }]", ",", "decimal comma"),
        ("heading = \u{2212}90", "\u{2212}", "hyphen"),
        ("to = \u{200b}1", "\u{200b}", "U+200B"),
        (r#"folder = "D:\Old\Games""#, "\\", r"\\ or /"),
        (r#"folder = "C:\Users\me""#, "\\", r"\\ or /"),
        (r#"folder = "C:\""#, "\\", r"\\ or /"),
        ("<<<<<<< ours", "<<<<<<<", "merge conflict"),
        ("```toml", "```", "Markdown"),
        ("  // note", "//", "start it with #"),
        ("a = 1\rb = 2", "\r", "line ends"),
        ("t\0o\0 \0=\0", "\0", "UTF-16"),
    ] {
        let error = TextFile::new("mine.toml", &format!("# é\r\n{line}\r\nz = 1")).toml::<toml::Table>().unwrap_err();
        let (pointed, message) = pointed_at(&error);
        assert!(error.line() == Some(2) && pointed == character && message.contains(words), "{message}");
    }
}

#[test]
fn a_character_that_is_not_the_cause_is_not_blamed() {
    for line in ["name = \"World’s\u{a0}End\" oops", "size = [800,600", r#"path = "C:\\Games" oops"#, "a = # “b”"]
    {
        let error = TextFile::new("mine.toml", line).toml::<toml::Table>().unwrap_err();
        assert_eq!(error.remedy, None, "{error}");
    }
}

#[test]
fn an_error_in_json_is_shown_likewise() {
    for (line, character, words) in [
        ("“a”: 1", "“", "curly quote"),
        ("\"a\": 1,5", ",", "decimal comma"),
        ("=======", "=======", "merge conflict"),
        ("\"é\": true", "e", "expected f64"),
    ] {
        let error = TextFile::new("mine.json", &format!("{{\n{line}\n}}")).json::<BTreeMap<String, f64>>().unwrap_err();
        let (pointed, message) = pointed_at(&error);
        assert!(error.line() == Some(2) && pointed == character && message.contains(words), "{message}");
    }
}

#[test]
fn a_bad_item_of_a_json_array_costs_no_other() {
    let items = TextFile::new("mine.json", "[1,\n\"two\",\n3]").json_items::<u32>().unwrap();
    assert_eq!((&items[0], &items[2]), (&Ok(1), &Ok(3)));
    assert_eq!(pointed_at(items[1].as_ref().unwrap_err()).0, "\"two\"");
}

#[test]
fn an_escape_code_in_a_file_is_shown_and_not_passed_on() {
    let file = TextFile::new("mine.toml", "name = '\u{1b}[2J'");
    let message = file.error_at(0..4, "`\u{1b}[2J` is unknown").to_string();
    assert!(message.contains(r"`\u001b[2J`") && !message.contains('\u{1b}'), "{message}");
}

#[test]
fn every_error_can_be_shown_wherever_the_text_is_cut() {
    let text = "é = “1,5”\r\n\u{feff}[{\"我\": \"\\\u{1b}\r\0\t\n\n";
    for (start, _) in text.char_indices() {
        for (end, _) in text.char_indices().filter(|&(end, _)| end >= start) {
            let file = TextFile::new("cut", &text[start..end]);
            let errors = [file.toml::<toml::Table>().err(), file.json::<serde_json::Value>().err()];
            assert!(errors.iter().flatten().all(|error| error.to_string().starts_with("cut, line ")));
        }
    }
}
