//! An upload as a stream of bytes, and how it is divided into steps.

use bytemuck::{bytes_of, cast_slice};
use landfall_archive::{ArchivedAsset, ArchivedGeometry, Asset, AssetId, AssetKey, Blob, Near, Terrain, TextureLayout};
use landfall_space::BlockId;
use landfall_world::Upload;

use super::page_kind::PageKind;

/// Classifying a part costs several times what copying it does, so a step takes no more than this many.
const STEP_PARTS_MAX: u32 = 512;

/// However narrow a texture is, each row takes 256 bytes of staging. So many of them fit even the smallest buffer.
const STEP_ROWS_MAX: u32 = 1024;

/// An [`Upload`] that keeps its archive alive.
pub(crate) enum OwnedUpload {
    Terrain(BlockId, Blob<Terrain>),
    Parts(BlockId, Blob<Near>),
    Shells(BlockId, Blob<Near>),
    Asset(AssetId, Blob<Asset>),
}

impl OwnedUpload {
    pub fn borrow(&self) -> Upload<'_> {
        match self {
            Self::Terrain(block, terrain) => Upload::Terrain(*block, terrain),
            Self::Parts(block, near) => Upload::Parts(*block, near),
            Self::Shells(block, near) => Upload::Shells(*block, near),
            Self::Asset(id, asset) => Upload::Asset(*id, asset),
        }
    }
}

impl From<Upload<'_>> for OwnedUpload {
    fn from(upload: Upload<'_>) -> Self {
        match upload {
            Upload::Terrain(block, terrain) => Self::Terrain(block, terrain.clone()),
            Upload::Parts(block, near) => Self::Parts(block, near.clone()),
            Upload::Shells(block, near) => Self::Shells(block, near.clone()),
            Upload::Asset(id, asset) => Self::Asset(id, asset.clone()),
        }
    }
}

pub(crate) struct UploadData<'a> {
    pub kind: PageKind,
    /// The stream is these two, concatenated.
    halves: [&'a [u8]; 2],
    step_bytes_max: u32,
}

/// Consecutive rows of blocks in one mip level.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rows {
    pub level: u32,
    /// Of that level alone.
    pub layout: TextureLayout,
    pub first: u32,
    pub count: u32,
    /// Where they begin in the stream.
    pub cursor: u32,
}

impl Rows {
    pub fn row_bytes(self) -> u32 {
        self.layout.row_bytes()
    }

    /// The distance between rows in a staging buffer.
    pub fn pitch(self) -> u32 {
        self.row_bytes().next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
    }

    pub fn bytes(self) -> u32 {
        self.count * self.row_bytes()
    }
}

impl<'a> UploadData<'a> {
    /// `None` for an asset that the GPU has no use for.
    pub fn of(upload: Upload<'a>) -> Option<Self> {
        let whole = |kind, halves| Self { kind, halves, step_bytes_max: u32::MAX };
        let geometry = |geometry: &'a ArchivedGeometry| {
            whole(PageKind::Geometry, [cast_slice(&geometry.vertices), cast_slice(&geometry.indices)])
        };
        Some(match upload {
            Upload::Terrain(_, terrain) => {
                whole(PageKind::Records, [bytes_of(&terrain.ground.0), cast_slice(&terrain.blends.0)])
            }
            Upload::Parts(_, near) => Self {
                step_bytes_max: STEP_PARTS_MAX * PageKind::Records.unit_bytes(),
                ..whole(PageKind::Records, [cast_slice(&near.parts.transforms), &[]])
            },
            Upload::Shells(_, near) => geometry(&near.shells),
            Upload::Asset(id, asset) => match &**asset {
                ArchivedAsset::Mesh(mesh) => geometry(&mesh.geometry),
                ArchivedAsset::Texture(texture) => {
                    let is_regional = matches!(id.key(), Some(AssetKey::Texture(_, usage)) if usage.is_regional());
                    let (layout, ground) = (texture.layout(), PageKind::Ground(texture.layout().format));
                    let kind =
                        if is_regional && ground.layout() == Some(layout) { ground } else { PageKind::Images(layout) };
                    whole(kind, [&texture.bytes, &[]])
                }
                ArchivedAsset::IndexedImage(image) => whole(PageKind::Indexed, [cast_slice(&image.words), &[]]),
                ArchivedAsset::Palette(palette) => whole(PageKind::Colors, [cast_slice(&palette.colors), &[]]),
                // The step replaces each palette's id with its place.
                ArchivedAsset::Look(look) => whole(PageKind::Colors, [cast_slice(&look.colors), &[]]),
                _ => match asset.frames() {
                    [[], []] => return None,
                    frames => whole(PageKind::Records, frames.map(cast_slice)),
                },
            },
        })
    }

    pub fn bytes(&self) -> u32 {
        (self.halves[0].len() + self.halves[1].len()) as u32
    }

    pub fn units(&self) -> u32 {
        self.bytes().div_ceil(self.kind.unit_bytes())
    }

    /// How far a step from `cursor` gets: whole rows or units, and at least one.
    pub fn step_bytes(&self, cursor: u32, bytes_max: u32) -> u32 {
        let bytes_max = bytes_max.min(self.step_bytes_max);
        match self.kind.layout() {
            Some(layout) => rows(layout, cursor, bytes_max).map(Rows::bytes).sum(),
            None => {
                let unit = self.kind.unit_bytes();
                ((bytes_max / unit).max(1) * unit).min(self.bytes() - cursor)
            }
        }
    }

    /// Part of the stream, in up to two pieces.
    pub fn slices(&self, cursor: u32, bytes: u32) -> [&'a [u8]; 2] {
        let ([first, second], start, end) = (self.halves, cursor as usize, (cursor + bytes) as usize);
        let seam = first.len();
        [&first[start.min(seam)..end.min(seam)], &second[start.saturating_sub(seam)..end.saturating_sub(seam)]]
    }
}

/// The rows of a texture from `cursor` on that fit `bytes_max`, or the first alone if none does.
pub(super) fn rows(layout: TextureLayout, cursor: u32, bytes_max: u32) -> impl Iterator<Item = Rows> {
    let (mut level_start, mut next, mut rows_left) = (0, cursor, STEP_ROWS_MAX);
    (0..).zip(layout.levels()).filter_map(move |(level, layout)| {
        let (start, row_bytes) = (level_start, layout.row_bytes());
        level_start += layout.rows() * row_bytes;
        if !(start..level_start).contains(&next) {
            return None;
        }
        let first = (next - start) / row_bytes;
        let fitting = (bytes_max.saturating_sub(next - cursor) / row_bytes).max(u32::from(next == cursor));
        let rows =
            Rows { level, layout, first, count: fitting.min(layout.rows() - first).min(rows_left), cursor: next };
        (next, rows_left) = (next + rows.bytes(), rows_left - rows.count);
        (rows.count > 0).then_some(rows)
    })
}

#[cfg(test)]
mod tests {
    use landfall_archive::TextureFormat::*;

    use super::*;

    #[test]
    fn steps_of_any_size_cover_each_row_of_each_level_once() {
        for (format, width, height, bytes_max) in [
            (Rgba8, 64, 64, 1),
            (Bc1, 32, 256, 100),
            (Bc1, 100, 76, 1000),
            (Rgba8, 1, 4096, 256 << 10),
            (Bc3, 2048, 32, 70_000),
            (Bc1, 512, 512, 256 << 10),
            (Rgba8, 2048, 2048, 256 << 10),
        ] {
            let (layout, mut cursor, mut seen) = (TextureLayout { format, width, height }, 0, Vec::new());
            while cursor < layout.bytes() {
                let step: Vec<_> = rows(layout, cursor, bytes_max).collect();
                let bytes = step.iter().map(|rows| rows.bytes()).sum();
                assert!(bytes <= bytes_max || (step.len(), step[0].count) == (1, 1));
                assert_eq!(rows(layout, cursor, bytes).collect::<Vec<_>>(), step, "a step's size names the same rows");
                seen.extend(step.iter().flat_map(|rows| (0..rows.count).map(|row| (rows.layout, rows.first + row))));
                cursor += bytes;
            }
            assert_eq!(
                seen,
                Vec::from_iter(layout.levels().flat_map(|level| (0..level.rows()).map(move |row| (level, row))))
            );
        }
    }
}
