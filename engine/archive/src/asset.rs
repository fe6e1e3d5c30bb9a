//! Assets: the archives that landblocks share.

use rkyv::string::ArchivedString;
use rkyv::{Archive, Deserialize, Serialize};

use crate::{
    ArchivedMesh, ArchivedModel, ArchivedRegion, ArchivedShape, ArchivedTexture, ArchivedWave, AssetId, AssetKey,
    Damage, Mesh, Model, Region, Root, Shape, Texture, Wave,
};

#[derive(Archive, Serialize, Deserialize, Debug)]
pub enum Asset {
    Region(Region),
    Model(Model),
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
            Self::Shape(_) | Self::Mesh(_) | Self::Texture(_) | Self::Wave(_) => &[],
        }
    }

    /// What the builder left out. What a mesh lacks is listed by the landblock or the model that uses it.
    pub(crate) fn warnings(&self) -> &[ArchivedString] {
        match self {
            Self::Region(region) => &region.warnings,
            Self::Model(model) => &model.warnings,
            Self::Shape(_) | Self::Mesh(_) | Self::Texture(_) | Self::Wave(_) => &[],
        }
    }
}

impl Root for Asset {
    fn check(asset: &ArchivedAsset) -> Result<(), Damage> {
        // Only a region needs models, and nothing needs a region, so no asset can wait for itself.
        let may_need = |id: &AssetId| match id.key() {
            None | Some(AssetKey::Region) => false,
            Some(AssetKey::Model(_)) => asset.region().is_some(),
            Some(_) => true,
        };
        Damage::unless(asset.needs().iter().all(may_need), "needs")?;
        match asset {
            ArchivedAsset::Region(region) => region.check(),
            ArchivedAsset::Model(model) => model.check(),
            ArchivedAsset::Shape(shape) => shape.check(),
            ArchivedAsset::Mesh(mesh) => mesh.check(),
            ArchivedAsset::Texture(texture) => texture.check(),
            ArchivedAsset::Wave(_) => Ok(()),
        }
    }
}
