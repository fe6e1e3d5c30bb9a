//! Assets: the archives that landblocks share.

use landfall_space::Isometry;
use rkyv::string::ArchivedString;
use rkyv::{Archive, Deserialize, Serialize};

use crate::{
    ArchivedEffectTable, ArchivedIndexedImage, ArchivedLook, ArchivedMesh, ArchivedModel, ArchivedMotionTable,
    ArchivedPalette, ArchivedRegion, ArchivedShape, ArchivedSoundTable, ArchivedTexture, ArchivedWave, AssetId,
    AssetKey, Damage, EffectTable, IndexedImage, Look, Mesh, Model, MotionTable, Palette, PoseBlend, Region, Root,
    Shape, SoundTable, Texture, Wave,
};

#[derive(Archive, Serialize, Deserialize, Debug)]
pub enum Asset {
    Region(Region),
    Model(Model),
    Motions(MotionTable),
    Sounds(SoundTable),
    Effects(EffectTable),
    Look(Look),
    Shape(Shape),
    Mesh(Mesh),
    Texture(Texture),
    IndexedImage(IndexedImage),
    Palette(Palette),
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
        look: Look -> ArchivedLook,
        shape: Shape -> ArchivedShape,
        mesh: Mesh -> ArchivedMesh,
        texture: Texture -> ArchivedTexture,
        indexed_image: IndexedImage -> ArchivedIndexedImage,
        palette: Palette -> ArchivedPalette,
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
            Self::Look(look) => &look.needs,
            _ => &[],
        }
    }

    /// The frames that a [`PoseBlend`] for this asset counts, in two runs. Only a model and a motion table have any.
    #[inline]
    pub fn frames(&self) -> [&[Isometry]; 2] {
        match self {
            Self::Model(model) => [&model.poses, &model.placed],
            Self::Motions(table) => [&table.frames, &[]],
            _ => [&[], &[]],
        }
    }

    /// Where a part is in `pose`, in its object's space and without any scale. The vertex shader does the same.
    #[inline]
    pub fn part_frame(&self, pose: PoseBlend, part: usize) -> Option<Isometry> {
        let [first, second] = self.frames();
        let (rotation, origin) = match pose.from.checked_sub(first.len() as u32) {
            None => pose.part(first, part),
            Some(from) => PoseBlend { from, to: pose.to - first.len() as u32, ..pose }.part(second, part),
        }?;
        Some(Isometry::new(origin, rotation))
    }

    /// What the builder left out. What a mesh lacks is listed by the landblock or the model that uses it.
    pub(crate) fn warnings(&self) -> &[ArchivedString] {
        match self {
            Self::Region(region) => &region.warnings,
            Self::Model(model) => &model.warnings,
            Self::Motions(table) => &table.warnings,
            Self::Effects(table) => &table.warnings,
            _ => &[],
        }
    }
}

impl Root for Asset {
    fn check(asset: &ArchivedAsset) -> Result<(), Damage> {
        // Only regions and looks need models, and nothing needs those or a table, so no asset can wait for itself.
        let may_need = |id: &AssetId| match id.key() {
            None | Some(AssetKey::Region | AssetKey::Motions(_) | AssetKey::Sounds(_) | AssetKey::Effects(_)) => false,
            Some(AssetKey::Look { .. }) => false,
            Some(AssetKey::Model(_)) => matches!(asset, ArchivedAsset::Region(_) | ArchivedAsset::Look(_)),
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
            ArchivedAsset::Look(look) => look.check(),
            ArchivedAsset::Palette(palette) => palette.check(),
            ArchivedAsset::IndexedImage(_) | ArchivedAsset::Wave(_) => Ok(()),
        }
    }
}
