//! Looks: a model with its parts swapped, then its textures, then its colours.
//!
//! A crowd asks for thousands at once, so all that is read from the files is kept, and a look only combines it.

use landfall_archive::{AssetId, AssetKey, Look, LookRequest, MaterialFlags, ModelPart, Palette, Piece};
use landfall_dat::records::Surface;
use landfall_space::{Appearance, GfxObjId, ModelId, PaletteId, SetupId, SurfaceTextureId};

use crate::error::Result;
use crate::mesh::Meshes;
use crate::once_table::OnceTable;
use crate::records::{RecordTable, Records};
use crate::{geometry, limits, model};

/// What looks read of each record, shared by all builds.
#[derive(Default)]
pub(crate) struct LookTables {
    parts: RecordTable<Vec<ModelPart>>,
    palette_lengths: RecordTable<usize>,
    /// `None` for an image that is not paletted. Textures have too many ids for one table, so their high half picks one.
    own_palettes: OnceTable<RecordTable<PaletteId>>,
}

/// One build's access to those.
pub(crate) struct Looks<'a> {
    pub meshes: &'a Meshes<'a>,
    pub tables: &'a LookTables,
}

impl Looks<'_> {
    /// `None` if the model is missing or damaged.
    pub fn build(&self, LookRequest { model, appearance }: &LookRequest) -> Result<Option<Look>> {
        let Some(parts) = self.parts(*model)? else { return Ok(None) };
        let mut look = Look::default();
        *look.colors = self.colors(appearance)?.unwrap_or_default();
        look.needs.push(AssetKey::Model(*model).into());
        look.needs.extend(look.colors.chunk_by(PartialEq::eq).map(|run| AssetId::from(AssetKey::Palette(run[0]))));
        for (number, part) in (0..=u8::MAX).zip(&parts) {
            self.add_part(&mut look, number, part, appearance)?;
            if let Err(limit) = limits::PIECES.check(look.pieces.len()) {
                self.meshes.records.leave_out(SetupId(model.0), limit);
                return Ok(None);
            }
        }
        look.needs.sort_unstable();
        look.needs.dedup();
        Ok(Some(look))
    }

    fn parts(&self, model: ModelId) -> Result<Option<Vec<ModelPart>>> {
        if let Some(mesh) = model.as_gfx_obj() {
            return Ok(self.meshes.gfx_obj(mesh)?.map(|_| vec![model::only_part(mesh)]));
        }
        let (records, id) = (self.meshes.records, SetupId(model.0));
        let read = || Ok(records.get(id)?.map(|setup| model::resting_parts(records, id, &setup)));
        Ok(records.cached(&self.tables.parts, id, read)?.cloned())
    }

    fn add_part(&self, look: &mut Look, number: u8, part: &ModelPart, appearance: &Appearance) -> Result<()> {
        let mesh = appearance.parts.iter().rfind(|swap| swap.part == number).map_or(part.mesh, |swap| swap.mesh);
        let Some(summary) = self.meshes.summary(mesh)? else { return Ok(()) };
        // The model needs all that its own parts show.
        if mesh != part.mesh {
            look.needs.extend(summary.needs.iter().filter(|id| !id.is_image()));
        }
        let finest = summary.levels.first().and_then(|level| level.mesh.some()).unwrap_or(mesh);
        let surfaces = self.swapped_surfaces(finest, number, appearance)?;
        let is_recolored = !look.colors.is_empty() && self.first_palette(&surfaces)? == Some(appearance.base_palette);
        for (index, surface) in surfaces {
            let mut material = geometry::material(&surface, index);
            if material.flags.contains(MaterialFlags::ALPHA) && material.color[3] == 0 {
                continue;
            }
            if let Some(AssetKey::Texture(texture, usage)) = material.texture.key() {
                if is_recolored && self.own_palette(texture)?.is_some() {
                    let is_clip_map = usage.has_holes();
                    material.texture = AssetKey::IndexedImage { texture, is_clip_map }.into();
                }
                if mesh != part.mesh || summary.needs.binary_search(&material.texture).is_err() {
                    look.needs.push(material.texture);
                }
            }
            look.pieces.push(Piece { material, mesh, scale: part.scale });
            look.parts.push(number);
        }
        Ok(())
    }

    /// The surfaces of `mesh` as part number `part` shows them, each with its place in the mesh's list.
    fn swapped_surfaces(&self, mesh: GfxObjId, part: u8, appearance: &Appearance) -> Result<Vec<(u32, Surface)>> {
        let mut surfaces = Vec::new();
        for (index, &id) in (0..).zip(self.meshes.gfx_obj(mesh)?.map_or(&[][..], |gfx_obj| &gfx_obj.surfaces)) {
            let Some(&stored) = self.meshes.records.surface(id)? else { continue };
            let swap = appearance.textures.iter().rfind(|swap| (swap.part, swap.old) == (part, stored.texture));
            let texture = swap.filter(|_| stored.is_textured()).map_or(stored.texture, |swap| swap.new);
            surfaces.push((index, Surface { texture, ..stored }));
        }
        Ok(surfaces)
    }

    /// The own palette of the first surface that has one.
    fn first_palette(&self, surfaces: &[(u32, Surface)]) -> Result<Option<PaletteId>> {
        surfaces.iter().find_map(|(_, surface)| self.own_palette(surface.texture).transpose()).transpose()
    }

    fn own_palette(&self, texture: SurfaceTextureId) -> Result<Option<PaletteId>> {
        let (records, Some(texture)) = (self.meshes.records, texture.some()) else { return Ok(None) };
        let table = self
            .tables
            .own_palettes
            .get_or_try((texture.0 >> 16 & 0xFF) as u16, || Result::Ok(RecordTable::default()))?;
        let read = || Ok(records.image(texture, |image, palette| Ok(palette.map(|_| image.palette)))?.flatten());
        Ok(records.cached(table, texture, read)?.copied())
    }

    /// The palette of each group of colours. One range that cannot be copied leaves every colour as it is.
    fn colors(&self, appearance: &Appearance) -> Result<Option<Vec<PaletteId>>> {
        if appearance.colours.is_empty() {
            return Ok(None);
        }
        let base_groups = self.groups_in(appearance.base_palette)?;
        let mut colors = vec![appearance.base_palette; Palette::GROUPS];
        for range in &appearance.colours {
            let start = usize::from(range.offset);
            let end = start + if range.length == 0 { Palette::GROUPS } else { range.length.into() };
            if end > base_groups.min(self.groups_in(range.palette)?) {
                return Ok(None);
            }
            colors[start..end].fill(range.palette);
        }
        Ok(Some(colors))
    }

    /// Zero for a palette that is missing.
    fn groups_in(&self, id: PaletteId) -> Result<usize> {
        let records = self.meshes.records;
        let read = || Ok(records.get(id)?.map(|palette| palette.colors.len().min(Palette::COLORS)));
        Ok(records.cached(&self.tables.palette_lengths, id, read)?.map_or(0, |colors| colors / Palette::GROUP_COLORS))
    }
}

/// A palette that is too short is filled up with clear black, as when an image is decoded with it.
pub(crate) fn palette(records: &Records, id: PaletteId) -> Result<Option<Palette>> {
    Ok(records.get(id)?.map(|palette| {
        let colors = palette.colors.iter().map(|color| color.rgba()).chain(std::iter::repeat([0; 4]));
        Palette { colors: colors.take(Palette::COLORS).collect() }
    }))
}
