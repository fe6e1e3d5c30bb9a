//! The system's fonts, for the characters that the built-in ones lack.

use egui::{Context, FallbackRequest, FontData, FontInsert, FontPriority, epaint::text::InsertFontFamily};
use fontdb::{Database, FaceInfo, Style, Weight};
use skrifa::{FontRef, MetadataProvider};
use std::{
    sync::{Arc, LazyLock},
    thread,
};

static SYSTEM_FONTS: LazyLock<Vec<(String, FontData)>> = LazyLock::new(load);

pub fn use_system_fonts(context: &Context) {
    // Listing them takes longer than a frame. With no thread to be had, the first character that needs one waits.
    thread::Builder::new().name("font lister".into()).spawn(|| _ = LazyLock::force(&SYSTEM_FONTS)).ok();
    context.add_font_provider(Arc::new(|request: &FallbackRequest| font_for(request, &SYSTEM_FONTS)));
}

/// Upright faces of ordinary weight, those without serifs first.
fn load() -> Vec<(String, FontData)> {
    let mut database = Database::new();
    database.load_system_fonts();
    let is_plain = |face: &&FaceInfo| face.style == Style::Normal && face.weight.0.abs_diff(Weight::NORMAL.0) <= 100;
    let mut faces =
        Vec::from_iter(database.faces().filter(is_plain).map(|face| (face.post_script_name.clone(), face.id)));
    faces.sort_by_key(|(name, _)| (!name.contains("Sans"), name.clone()));
    let mapped = faces.into_iter().filter_map(|(name, id)| {
        #[allow(unsafe_code)]
        // SAFETY: a font that is updated is replaced and not written over, so its mapping does not change.
        let (bytes, index) = unsafe { database.make_shared_face_data(id) }?;
        Some((name, FontData::from_blob(bytes, index)))
    });
    mapped.collect()
}

/// The first of `fonts` that can draw a character. egui asks once for each character.
fn font_for(request: &FallbackRequest, fonts: &[(String, FontData)]) -> Option<FontInsert> {
    let character = request.cluster.chars().next()?;
    let can_draw = |data: &FontData| {
        let font = FontRef::from_index(data.bytes(), data.index).ok()?;
        font.outline_glyphs().get(font.charmap().map(character)?).map(drop)
    };
    let (name, data) = fonts.iter().find(|(_, data)| can_draw(data).is_some())?.clone();
    let families = vec![InsertFontFamily { family: request.family.clone(), priority: FontPriority::Lowest }];
    Some(FontInsert { name, data, families })
}

#[cfg(test)]
mod tests {
    use super::*;
    use egui::{FontDefinitions, FontId};

    #[test]
    fn a_missing_character_is_drawn_in_the_font_that_has_it() {
        // Of the built-in fonts only the monospaced one has Armenian, so it can stand for one of the system's.
        let is_drawn_with = |names: &[&str]| {
            let (context, built_in) = (Context::default(), FontDefinitions::default().font_data);
            let fonts = Vec::from_iter(names.iter().map(|&name| (format!("System {name}"), (*built_in[name]).clone())));
            context.add_font_provider(Arc::new(move |request: &FallbackRequest| font_for(request, &fonts)));
            context.run_ui(Default::default(), |ui| _ = ui.label("\u{531}")).drop_without_applying_deltas();
            context.fonts_mut(|fonts| fonts.has_glyph(&FontId::default(), '\u{531}'))
        };
        assert!(!is_drawn_with(&["Ubuntu-Light"]));
        assert!(is_drawn_with(&["Ubuntu-Light", "Hack"]));
    }
}
