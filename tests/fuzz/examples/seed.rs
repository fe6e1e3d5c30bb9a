//! Writes a starting corpus for each target, from the sample world.

use landfall_archive::{AssetId, BlockRequest, Product, Request, Source};
use landfall_dat::{DatWriter, Dats, FileKind, Packing, RecordKind};
use landfall_protocol::{Fragment, Packet, ServerMessage};
use std::{error::Error, fs, path::Path, sync::Arc};

/// Small inputs run fast, and the larger records hold nothing that the small ones lack.
const SEED_BYTES_MAX: usize = 40_000;

fn main() -> Result<(), Box<dyn Error>> {
    let here = Path::new(env!("CARGO_MANIFEST_DIR"));
    let save = |target: &str, name: String, bytes: &[u8]| {
        let folder = here.join("corpus").join(target);
        fs::create_dir_all(&folder)?;
        if bytes.len() <= SEED_BYTES_MAX { fs::write(folder.join(name), bytes) } else { Ok(()) }
    };

    let dats = Dats::open(here.join("../fixtures/sample-world"))?;
    for file in dats.files() {
        for entry in file.list().entries {
            let Some(kind) = RecordKind::of(file.kind(), entry.id) else { continue };
            let choice = RecordKind::ALL.iter().take_while(|&&other| other != kind).count() as u8;
            let bytes = [vec![choice], file.read_entry(&entry)?].concat();
            // Records of one type and size are much alike.
            save("records", format!("{kind:?}-{}", bytes.len()), &bytes)?;
        }
    }

    let builder = landfall_builder::Builder::new(Arc::new(dats));
    let mut assets = vec![AssetId::REGION];
    for block in ["A7B3", "AAB4", "0000", "2030"].map(str::parse) {
        let block = block?;
        let request = BlockRequest::near(block);
        let product = builder.build(Request::Block(request), &|| false)?.product;
        let Product::Landblock { terrain, near: Some(near) } = product else { continue };
        save("archive", format!("terrain-{block}"), &[&[0], terrain.bytes()].concat())?;
        save("archive", format!("near-{block}"), &[&[1], near.bytes()].concat())?;
        assets.extend_from_slice(&near.assets);
    }
    for id in assets {
        if let Product::Asset(asset) = builder.build(Request::Asset(id), &|| false)?.product {
            save("archive", format!("asset-{}", asset.bytes().len()), &[&[2], asset.bytes()].concat())?;
        }
    }

    for (count, packing) in [(2, Packing::Plain), (2, Packing::Zlib), (62, Packing::Plain)] {
        let (mut writer, mut bytes) = (DatWriter::new(FileKind::Cell), Vec::new());
        for id in 0..count {
            writer.insert_bytes(id, vec![7; 1200 / count as usize], packing)?;
        }
        writer.write(&mut bytes)?;
        save("container", format!("{count}-{packing:?}"), &bytes)?;
    }

    let places =
        ["Your location is: 0xA9B40019 [84 7.1 94] 1 0 0 0", "01D90100 -1,5 2,5 0", "42.1N, 33.6 west", "A9B4"];
    for (index, text) in places.iter().enumerate() {
        save("place", index.to_string(), text.as_bytes())?;
    }

    // The fuzzer would take long to guess the codes of messages.
    let event = [0xF7B0_u32, 0, 0].map(u32::to_le_bytes).concat();
    for code in 0..=0xFFFF_u32 {
        for (kind, prefix) in [("plain", &[][..]), ("event", &event)] {
            let message = [prefix, &code.to_le_bytes(), &[0; 180]].concat();
            if ServerMessage::decode(&message).is_ok() {
                save("protocol", format!("{kind}-{code:04X}"), &message)?;
                let fragments = vec![Fragment { count: 1, data: message, ..Fragment::default() }];
                let datagram = Packet { sequence: 2, is_keyed: true, fragments, ..Packet::default() }.encode(0);
                save(
                    "protocol",
                    format!("packet-{kind}-{code:04X}"),
                    &[&[datagram.len() as u8], &datagram[..]].concat(),
                )?;
            }
        }
    }
    Ok(())
}
