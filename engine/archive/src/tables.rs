//! The tables in which a live object looks up its sounds and its effects.

use bytemuck::{Pod, Zeroable};
use landfall_space::EffectRequest;
use rkyv::{Archive, Deserialize, Serialize};

use crate::{AssetId, Column, Damage, Run, ScriptSet, SoundChoice};

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct SoundTable {
    /// Its waves, in id order.
    pub needs: Column<AssetId>,
    /// In order of kind.
    pub kinds: Column<SoundKind>,
    pub sounds: Column<SoundChoice>,
}

/// An occasion for a sound, such as a footstep.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct SoundKind {
    pub kind: u32,
    pub sounds: Run,
}

impl ArchivedSoundTable {
    /// The sounds of which one is chosen at random.
    pub fn choices(&self, kind: u32) -> &[SoundChoice] {
        let row = self.kinds.binary_search_by_key(&kind, |entry| entry.kind);
        row.map_or(&[], |row| self.kinds[row].sounds.of(&self.sounds))
    }

    pub(crate) fn check(&self) -> Result<(), Damage> {
        Damage::unless(self.kinds.iter().all(|entry| entry.sounds.fits(&self.sounds)), "sounds")
    }
}

#[derive(Archive, Serialize, Deserialize, Debug, Default)]
pub struct EffectTable {
    /// Every mesh, texture and wave that its scripts can use, in id order.
    pub needs: Column<AssetId>,
    /// In order of number, and within a number in the order of the files.
    pub choices: Column<EffectChoice>,
    pub scripts: ScriptSet,
    /// What the builder left out, and why.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct EffectChoice {
    pub number: u32,
    pub intensity_max: f32,
    /// A row of the table's scripts. Any other number plays nothing.
    pub script: u32,
}

impl ArchivedEffectTable {
    /// The row of the script that plays: that of the first choice which reaches the intensity.
    pub fn script(&self, request: EffectRequest) -> Option<u32> {
        let first = self.choices.partition_point(|choice| choice.number < request.number);
        let mut choices = self.choices[first..].iter().take_while(|choice| choice.number == request.number);
        let chosen = choices.find(|choice| choice.intensity_max >= request.intensity)?;
        Some(chosen.script).filter(|&row| (row as usize) < self.scripts.scripts.len())
    }
}
