//! What the whole world shares.

use landfall_archive::{AssetId, AssetKey, Column, Detail, Ground, Plain, Region, TextureUse};
use landfall_dat::records;
use landfall_space::SurfaceTextureId;

use crate::error::Result;
use crate::mesh::Meshes;
use crate::{sky, terrain};

/// The items of the list of terrain textures whose detail textures are laid over walls.
const BUILDING_DETAIL: usize = 1;
const CELL_DETAIL: usize = 2;

pub(crate) fn build(meshes: &Meshes) -> Result<Region> {
    let record = meshes.records.region()?;
    let grounds: Column<Ground> = (0..=terrain::ROAD).map(|terrain_type| ground(record, terrain_type)).collect();
    let maps = terrain::mask_lists(&record.blending).into_iter().flatten();
    let masks: Column<AssetId> = maps.map(|map| texture(map.texture, TextureUse::BlendMask)).collect();
    let details = Plain([BUILDING_DETAIL, CELL_DETAIL].map(|item| detail(record, item)));

    let mut needs: Vec<AssetId> = grounds.iter().map(|ground| ground.texture).chain(masks.iter().copied()).collect();
    needs.extend(details.map(|detail| detail.texture));
    let (sky_cycle, ambience) =
        (sky::sky_cycle(meshes, record, &mut needs)?, sky::ambience(meshes.records, record, &mut needs)?);
    needs.retain(|&id| id != AssetId::NONE);
    needs.sort_unstable();
    needs.dedup();
    Ok(Region {
        needs: Column(needs),
        grounds,
        masks,
        details,
        sky_cycle,
        ambience,
        warnings: meshes.records.take_warnings(),
    })
}

/// A terrain type that the region has no texture for takes the first.
fn ground(region: &records::Region, terrain_type: u8) -> Ground {
    let textures = &region.blending.textures;
    let stored = textures.iter().find(|texture| texture.terrain_type == u32::from(terrain_type)).or(textures.first());
    let map_color = region.terrain_types.get(usize::from(terrain_type)).map(|kind| kind.map_color.rgba());
    Ground {
        texture: stored.map_or(AssetId::NONE, |stored| texture(stored.texture, TextureUse::Ground)),
        tiling: stored.map_or(1, |stored| stored.tiling.max(1)) as f32,
        color: map_color.unwrap_or(ROAD_MAP_COLOR),
    }
}

fn detail(region: &records::Region, item: usize) -> Detail {
    region.blending.textures.get(item).map_or_else(Detail::default, |stored| Detail {
        texture: texture(stored.detail_texture, TextureUse::Detail),
        tiling: stored.detail_tiling.max(1) as f32,
        unused: 0,
    })
}

/// The region gives every terrain type a colour for maps, but not the road.
const ROAD_MAP_COLOR: [u8; 4] = [150, 135, 110, 255];

fn texture(id: SurfaceTextureId, usage: TextureUse) -> AssetId {
    id.some().map_or(AssetId::NONE, |id| AssetKey::Texture(id, usage).into())
}
