//! Assets: the archives that landblocks share.

use rkyv::string::ArchivedString;
use rkyv::{Archive, Deserialize, Serialize};

use crate::{
    ArchivedEffectTable, ArchivedMesh, ArchivedModel, ArchivedMotionTable, ArchivedRegion, ArchivedShape,
    ArchivedSoundTable, ArchivedTexture, ArchivedWave, AssetId, AssetKey, Damage, EffectTable, Mesh, Model,
    MotionTable, Region, Root, Shape, SoundTable, Texture, Wave,
};

#[derive(Archive, Serialize, Deserialize, Debug)]
pub enum Asset {
    Region(Region),
    Model(Model),
    Motions(MotionTable),
    Sounds(SoundTable),
    Effects(EffectTable),
    Shape(Shape),
    Mesh(Mesh),
    Texture(Texture),
    Wave(Wave),
}

macro_rules! accessors {
    ($($name:ident: $variant:ident -> $archived:ty),*) => {$(
        #[inline]
        pub fn $name(&self) -> Option<&$archived> {
            if let Self::$variant(inner) = self { Some(inner) } else { None }
        }
    )*};
}

impl ArchivedAsset {
    accessors! {
        region: Region -> ArchivedRegion,
        model: Model -> ArchivedModel,
        motions: Motions -> ArchivedMotionTable,
        sounds: Sounds -> ArchivedSoundTable,
        effects: Effects -> ArchivedEffectTable,
        shape: Shape -> ArchivedShape,
        mesh: Mesh -> ArchivedMesh,
        texture: Texture -> ArchivedTexture,
        wave: Wave -> ArchivedWave
    }

    /// Everything else that must be ready before this asset is. The list is empty for a mesh: any list
    /// that has a mesh also has its textures and levels of detail, so that all of them are requested at once.
    pub fn needs(&self) -> &[AssetId] {
        match self {
            Self::Region(region) => &region.needs,
            Self::Model(model) => &model.needs,
            Self::Motions(table) => &table.needs,
            Self::Sounds(table) => &table.needs,
            Self::Effects(table) => &table.needs,
            Self::Shape(_) | Self::Mesh(_) | Self::Texture(_) | Self::Wave(_) => &[],
        }
    }

    /// What the builder left out. What a mesh lacks is listed by the landblock or the model that uses it.
    pub(crate) fn warnings(&self) -> &[ArchivedString] {
        match self {
            Self::Region(region) => &region.warnings,
            Self::Model(model) => &model.warnings,
            Self::Motions(table) => &table.warnings,
            Self::Effects(table) => &table.warnings,
            Self::Sounds(_) | Self::Shape(_) | Self::Mesh(_) | Self::Texture(_) | Self::Wave(_) => &[],
        }
    }
}

impl Root for Asset {
    fn check(asset: &ArchivedAsset) -> Result<(), Damage> {
        // Only a region needs models, and nothing needs a region or a table, so no asset can wait for itself.
        let may_need = |id: &AssetId| match id.key() {
            None | Some(AssetKey::Region | AssetKey::Motions(_) | AssetKey::Sounds(_) | AssetKey::Effects(_)) => false,
            Some(AssetKey::Model(_)) => asset.region().is_some(),
            Some(_) => true,
        };
        Damage::unless(asset.needs().iter().all(may_need), "needs")?;
        match asset {
            ArchivedAsset::Region(region) => region.check(),
            ArchivedAsset::Model(model) => model.check(),
            ArchivedAsset::Motions(table) => table.check(),
            ArchivedAsset::Sounds(table) => table.check(),
            ArchivedAsset::Effects(table) => table.scripts.check(),
            ArchivedAsset::Shape(shape) => shape.check(),
            ArchivedAsset::Mesh(mesh) => mesh.check(),
            ArchivedAsset::Texture(texture) => texture.check(),
            ArchivedAsset::Wave(_) => Ok(()),
        }
    }
}
