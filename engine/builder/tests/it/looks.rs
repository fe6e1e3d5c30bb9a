use glam::{Quat, Vec3};
use landfall_space::{
    Appearance, ColourRange, GfxObjId, HoldingLocation, ModelId, PaletteId, PartSwap, PlacementId, SurfaceTextureId,
    TextureSwap,
};

use crate::*;

const HUMAN: ModelId = ModelId(0x0200_0001);

fn peopled() -> Builder {
    open(&fixture("peopled-world"))
}

fn cases(section: &str) -> Vec<Value> {
    let all: Value =
        serde_json::from_slice(&std::fs::read(fixture("peopled-world/appearances.json")).unwrap()).unwrap();
    all[section].as_array().unwrap().clone()
}

fn id(value: &Value) -> u32 {
    hex(value.as_str().unwrap())
}

/// An object description as a server sends it, in hex.
struct Description<'a>(&'a str);

impl Description<'_> {
    fn byte(&mut self) -> u8 {
        let (first, rest) = self.0.split_at(2);
        self.0 = rest;
        hex(first) as u8
    }

    fn id(&mut self, kind: u32) -> u32 {
        let mut word = || u32::from(u16::from_le_bytes([self.byte(), self.byte()]));
        let first = word();
        kind << 24 | if first & 0x8000 == 0 { first } else { (first & 0x3FFF) << 16 | word() }
    }

    fn appearance(mut self) -> Appearance {
        let [_, ranges, textures, parts] = [(); 4].map(|()| self.byte());
        let base_palette = PaletteId(if ranges > 0 { self.id(4) } else { 0 });
        let range = |_| ColourRange { palette: PaletteId(self.id(4)), offset: self.byte(), length: self.byte() };
        let colours = (0..ranges).map(range).collect();
        let swap =
            |_| TextureSwap { part: self.byte(), old: SurfaceTextureId(self.id(5)), new: SurfaceTextureId(self.id(5)) };
        let textures = (0..textures).map(swap).collect();
        let parts = (0..parts).map(|_| PartSwap { part: self.byte(), mesh: GfxObjId(self.id(1)) }).collect();
        Appearance { parts, textures, base_palette, colours }
    }
}

fn dress(builder: &Builder, model: ModelId, appearance: Appearance) -> Option<Blob<Asset>> {
    match builder.dress(&LookRequest { model, appearance: Arc::new(appearance) }).unwrap() {
        Product::Asset(look) => Some(look),
        _ => None,
    }
}

/// The checksum of the colours that the shader finds, in the byte order of the files.
fn palette_crc(builder: &Builder, look: &ArchivedLook) -> Option<u32> {
    let group = |(number, &palette): (usize, &PaletteId)| {
        assert!(look.needs.contains(&AssetKey::Palette(palette).into()));
        asset(builder, AssetKey::Palette(palette)).palette().unwrap().colors[8 * number..][..8].to_vec()
    };
    let colors = look.colors.iter().enumerate().flat_map(group);
    let bytes = Vec::from_iter(colors.flat_map(|[red, green, blue, alpha]| [blue, green, red, alpha]));
    (!bytes.is_empty()).then(|| crc32fast::hash(&bytes))
}

#[test]
fn each_description_gives_its_meshes_textures_and_colours() {
    const STEEL: u32 = 0x0500_1201;
    let (builder, cases) = (peopled(), cases("descriptions"));
    assert_eq!(cases.len(), 10);
    for case in cases {
        let (name, model) = (&case["name"], ModelId(id(&case["setup"])));
        let look = dress(&builder, model, Description(case["hex"].as_str().unwrap()).appearance()).unwrap();
        let (look, model) = (look.look().unwrap(), asset(&builder, AssetKey::Model(model)));
        let is_needed = |id: AssetId| look.needs.contains(&id) || model.needs().contains(&id);
        assert_eq!(palette_crc(&builder, look), case["palette_crc"].as_str().map(hex), "{name}");

        for (number, part) in (0..).zip(case["parts"].as_array().unwrap()) {
            let mut textures = Vec::new();
            for (piece, _) in look.pieces.iter().zip(look.parts.iter()).filter(|(_, part)| **part == number) {
                let mesh = asset(&builder, AssetKey::Mesh(piece.mesh));
                let finest = mesh.mesh().unwrap().levels.first().map_or(piece.mesh, |level| level.mesh);
                assert_eq!([piece.mesh.0, finest.0], [id(&part[0]), id(&part[1])], "{name}, part {number}");
                let texture = piece.material.texture;
                assert!(is_needed(AssetKey::Mesh(finest).into()) && (texture == AssetId::NONE || is_needed(texture)));
                let is_indexed = matches!(texture.key(), Some(AssetKey::IndexedImage { .. }));
                assert_eq!(
                    is_indexed,
                    part[3] == true && ![0, STEEL].contains(&texture.record()),
                    "{name}, part {number}"
                );
                textures.extend(texture.key().map(|_| texture.record()));
            }
            assert_eq!(textures, Vec::from_iter(part[2].as_array().unwrap().iter().map(id)), "{name}, part {number}");
        }
    }
}

#[test]
fn a_plain_look_has_no_invisible_part_and_needs_only_its_model() {
    let look = dress(&peopled(), HUMAN, Appearance::default()).unwrap();
    let look = look.look().unwrap();
    assert_eq!((look.parts.iter().max(), &look.needs[..]), (Some(&16), &[AssetKey::Model(HUMAN).into()][..]));
}

#[test]
fn a_missing_model_has_no_look_and_a_missing_mesh_leaves_out_its_part() {
    let builder = peopled();
    assert!(dress(&builder, ModelId(0x0200_FFFF), Appearance::default()).is_none());
    let parts = vec![PartSwap { part: 3, mesh: GfxObjId(0x0100_FFFF) }];
    let look = dress(&builder, HUMAN, Appearance { parts, ..Appearance::default() }).unwrap();
    assert_eq!(look.look().unwrap().parts[..4], [0, 1, 2, 4]);
}

#[test]
fn a_placement_that_a_model_lacks_is_its_default_one_and_never_the_resting_one() {
    let builder = peopled();
    let sword = asset(&builder, AssetKey::Model(ModelId(0x0200_0065)));
    let [default, held, lacking, resting] = [0, 1, 3, 101].map(|id| sword.model().unwrap().placement(PlacementId(id)));
    assert!(lacking == default && held != default && resting != default);
    let posed = sword.part_frame(sword.model().unwrap().placement_pose(PlacementId(1)), 1).unwrap();
    assert!(posed.origin.abs_diff_eq(held[1].origin, 1e-6) && posed.rotation().abs_diff_eq(held[1].rotation(), 1e-6));
    assert!(posed.origin != Vec3::ZERO || posed.rotation() != Quat::IDENTITY);

    let human = asset(&builder, AssetKey::Model(HUMAN));
    let holds = (0..10).filter(|&location| human.model().unwrap().holding(HoldingLocation(location)).is_some());
    assert_eq!(Vec::from_iter(holds), [1, 2, 3, 4, 5, 8]);
}
