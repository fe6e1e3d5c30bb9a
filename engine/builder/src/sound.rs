//! Waves, and the choices among them.

use landfall_archive::{AssetId, AssetKey, Column, Plain, Run, SoundChoice, SoundKind, SoundTable, Wave};
use landfall_dat::records::{self, SoundEntry, WaveFormat};
use landfall_space::{SoundTableId, WaveId};

use crate::error::Result;
use crate::numbers::{fraction_or, usable_or};
use crate::records::Records;
use crate::warnings::WarningKind;

/// Higher than that of any real recording.
const SAMPLE_RATE_MAX: u32 = 384_000;

/// Mixes the channels into one, since the listener's position decides what each ear gets.
pub(crate) fn wave(records: &Records, id: WaveId) -> Result<Option<Wave>> {
    let Some(record) = records.get(id)? else { return Ok(None) };
    let is_playable = |format: &WaveFormat| {
        format.encoding == WaveFormat::PCM
            && matches!(
                (format.bits_per_sample, format.channels, format.sample_rate),
                (8 | 16, 1.., 1..=SAMPLE_RATE_MAX)
            )
    };
    let Some(format) = record.format().filter(is_playable) else {
        records.warn(WarningKind::Missing, id, "is not 8-bit or 16-bit PCM; it is not played");
        return Ok(None);
    };
    let (width, channels) = (usize::from(format.bits_per_sample / 8), format.channels);
    let sample = |bytes: &[u8]| match *bytes {
        [low, high] => i32::from(i16::from_le_bytes([low, high])),
        _ => (i32::from(bytes[0]) - 128) << 8,
    };
    let mix = |frame: &[u8]| (frame.chunks_exact(width).map(sample).sum::<i32>() / i32::from(channels)) as i16;
    let samples = record.samples.chunks_exact(width * usize::from(channels)).map(mix).collect();
    Ok(Some(Wave { sample_rate: Plain(format.sample_rate), samples }))
}

pub(crate) fn table(records: &Records, id: SoundTableId) -> Result<Option<SoundTable>> {
    let Some(record) = records.get(id)? else { return Ok(None) };
    let mut table = SoundTable::default();
    for (kind, choices) in record.sounds.iter() {
        table
            .kinds
            .push(SoundKind { kind, sounds: add_choices(&choices.entries, &mut table.sounds, &mut table.needs) });
    }
    table.kinds.sort_by_key(|entry| entry.kind);
    table.needs.sort_unstable();
    table.needs.dedup();
    Ok(Some(table))
}

/// What a table has for one type of sound.
pub(crate) fn entries(table: Option<&records::SoundTable>, sound_type: u32) -> &[SoundEntry] {
    table.and_then(|table| table.sounds.get(sound_type)).map_or(&[], |choices| &choices.entries)
}

/// Appends the entries to `choices`, and their waves to `needs`.
pub(crate) fn add_choices(entries: &[SoundEntry], choices: &mut Column<SoundChoice>, needs: &mut Vec<AssetId>) -> Run {
    let entries = entries.iter().filter(|entry| entry.wave.some().is_some());
    needs.extend(entries.clone().map(|entry| AssetId::from(AssetKey::Wave(entry.wave))));
    choices.append_run(entries.map(|entry| SoundChoice {
        wave: entry.wave,
        probability: fraction_or(entry.probability, 1.0),
        volume: usable_or(entry.volume, 1.0).max(0.0),
    }))
}
