//! Turns the description of a body into one that the files can show.

use landfall_dat::records::MotionTable;
use landfall_host::{Body, Paces, Wardrobe};
use landfall_profiles::{BodyDescription, Dye};
use landfall_space::{Appearance, ColourRange, MotionCommand, MotionKey};

use super::records::Records;

/// A cycle that is slower than this many metres a second does not count as moving its body.
const PACE_MIN: f32 = 0.1;

/// `None` if the model is missing. Missing tables and clothes are left out.
pub(super) fn body(records: Records, described: &BodyDescription) -> Option<Body> {
    let &BodyDescription { model, motions, sounds, scripts, .. } = described;
    let motions = if records.has(motions) { motions } else { Default::default() };
    let table = motions.some().or_else(|| Some(records.get(model.as_setup()?)?.motion_table));
    records.has_model(model).then(|| Body {
        model,
        motions,
        sounds: if records.has(sounds) { sounds } else { Default::default() },
        scripts: if records.has(scripts) { scripts } else { Default::default() },
        paces: table.and_then(|id| paces(records, &records.get(id)?)),
        wardrobe: wardrobe(records, described),
    })
}

fn paces(records: Records, table: &MotionTable) -> Option<Paces> {
    let pace = |state| {
        let cycle = table.cycles.get(MotionKey::new(table.default_stance, state))?;
        let clip = cycle.clips.last()?;
        let steps = records.get(clip.animation)?.root_motion;
        let step = steps.iter().map(|step| step.origin.y).sum::<f32>() / steps.len().max(1) as f32;
        let pace = cycle.velocity.unwrap_or_default().y + step * clip.rate;
        (pace.is_finite() && pace >= PACE_MIN).then_some(pace)
    };
    Some(Paces { walk: pace(MotionCommand::WALK_FORWARD)?, run: pace(MotionCommand::RUN_FORWARD)? })
}

fn wardrobe(records: Records, described: &BodyDescription) -> Wardrobe {
    let is_present = |choice: &Appearance| {
        choice.parts.iter().all(|swap| records.has(swap.mesh))
            && choice.textures.iter().all(|swap| records.has(swap.new))
            && choice.colours.iter().all(|range| records.has(range.palette) && records.has(described.palette))
    };
    let colours = |&Dye { offset, length, ref palettes }| {
        let range =
            |&palette| Appearance { colours: vec![ColourRange { palette, offset, length }], ..Default::default() };
        palettes.iter().map(range).collect()
    };
    let mut choices: Vec<Vec<Appearance>> = described.garments.clone();
    choices.extend(described.dyes.iter().map(colours));
    choices.iter_mut().for_each(|list| list.retain(is_present));
    choices.retain(|list| list.iter().any(|choice| *choice != Appearance::default()));
    Wardrobe { palette: described.palette, choices }
}
