//! Sound and effect tables.

use landfall_archive::{ArchivedEffect, AssetId, SoundChoice};
use landfall_dat::records::{Effect, Hook, PhysicsScript, PhysicsScriptTable, ScriptChoice, ScriptStep};
use landfall_space::{EffectRequest, ScriptId, ScriptTableId, SoundTableId, WaveId};

use crate::*;

#[test]
fn a_sound_table_needs_the_waves_of_its_kinds() {
    let asset = peopled(AssetKey::Sounds(SoundTableId(0x2000_0022)));
    let waves = |kind| Vec::from_iter(asset.sounds().unwrap().choices(kind).iter().map(|choice| choice.wave.0));
    assert_eq!([0x42, 0x43, 0x44].map(waves), [vec![0x0A00_0404], vec![0x0A00_0405], vec![]]);
    assert_eq!(asset.needs(), [0x0A00_0404, 0x0A00_0405].map(|wave| AssetId::from(AssetKey::Wave(WaveId(wave)))));
}

#[test]
fn an_effect_plays_the_first_script_that_reaches_its_intensity() {
    let (id, mut portal) = (ScriptTableId(0x3400_0001), DatWriter::new(FileKind::Portal));
    let choices = [(0.5, 0x3300_0002), (1.0, 0x3300_0001)].map(|(modifier, script)| {
        let effect = Effect::Sound { wave: WaveId(script - 0x2900_0000) };
        let steps = vec![ScriptStep { start_seconds: 0.0, hook: Hook { direction: 0, effect } }];
        portal.insert(ScriptId(script), &PhysicsScript { steps }).unwrap();
        ScriptChoice { modifier, script: ScriptId(script) }
    });
    let effects = [(0x51, choices.to_vec()), (0x04, vec![choices[1]])].into_iter().collect();
    portal.insert(id, &PhysicsScriptTable { effects }).unwrap();
    let asset = build(&builder_of(&portal).0, AssetKey::Effects(id)).unwrap();
    let (table, set) = (asset.effects().unwrap(), &asset.effects().unwrap().scripts);
    let wave = |(number, intensity)| {
        let script = set.scripts[table.script(EffectRequest { number, intensity })? as usize];
        let ArchivedEffect::Sound(choices) = &script.of(&set.effects)[0].effect else { panic!("it plays a sound") };
        Some(choices.of(&set.sounds)[0].wave.0 & 0xFF)
    };
    let asked = [(0x51, 0.0), (0x51, 0.5), (0x51, 0.6), (0x51, 1.0), (0x51, 1.5), (0x04, 0.0), (0x05, 0.0)];
    assert_eq!(asked.map(wave), [Some(2), Some(2), Some(1), Some(1), None, Some(1), None]);
    assert_eq!(asset.needs().len(), 2);
}

#[test]
fn a_tweaked_sound_stores_its_probability_before_its_priority() {
    let (table, script, mut portal) = (ScriptTableId(0x3400_0001), 0x3300_0001, DatWriter::new(FileKind::Portal));
    // One step at time zero, of hook 21 in either direction.
    let words = [script, 1, 0, 0, 21, 0, 0x0A00_0001].into_iter().chain([1.0, 0.0, 0.05].map(f32::to_bits));
    portal.insert_bytes(script, words.flat_map(u32::to_le_bytes).collect(), landfall_dat::Packing::Plain).unwrap();
    let effects = [(1, vec![ScriptChoice { modifier: 1.0, script: ScriptId(script) }])].into_iter().collect();
    portal.insert(table, &PhysicsScriptTable { effects }).unwrap();
    let asset = build(&builder_of(&portal).0, AssetKey::Effects(table)).unwrap();
    let always = SoundChoice { wave: WaveId(0x0A00_0001), probability: 1.0, volume: 0.05 };
    assert_eq!(asset.effects().unwrap().scripts.sounds[..], [always]);
}
