//! The bodies and clothes that the world's description names.

use landfall_dat::records::{Effect, MotionTable, Setup};
use landfall_space::{
    Appearance, GfxObjId, ModelId, MotionCommand, MotionKey, RUN_PACE, SIDESTEP_PACE, SurfaceTextureId, WALK_PACE,
};

use crate::WORLD;
use crate::description::description;

const PEACE: MotionCommand = MotionCommand::NON_COMBAT;

fn setup(model: ModelId) -> Setup {
    WORLD.get(model.as_setup().unwrap()).unwrap().unwrap()
}

fn motions(model: ModelId) -> MotionTable {
    WORLD.get(setup(model).motion_table).unwrap().unwrap()
}

fn has_link(table: &MotionTable, stance: MotionCommand, from: MotionCommand, to: MotionCommand) -> bool {
    table.links.get(MotionKey::new(stance, from)).is_some_and(|links| links.get(to).is_some())
}

#[test]
fn every_character_can_fight_and_die_and_has_a_sound_for_each_hook() {
    let description = description();
    for model in description.creatures.iter().map(|group| group.model).chain([description.player_model]) {
        let (setup, table) = (setup(model), motions(model));
        let fights =
            |stance, blows: &[_]| blows.iter().all(|&blow| has_link(&table, stance, MotionCommand::READY, blow));
        assert!(fights(MotionCommand::HAND_COMBAT, &MotionCommand::PUNCHES));
        assert!(fights(MotionCommand::SWORD_COMBAT, &MotionCommand::SWORD_STROKES));
        assert!(has_link(&table, PEACE, MotionCommand::ANY, MotionCommand::DEAD) && !setup.spheres.is_empty());

        let sounds = WORLD.get(setup.sound_table).unwrap().unwrap().sounds;
        let links = table.links.values().flat_map(|links| links.values());
        for clip in table.cycles.values().chain(links).flat_map(|motion| &motion.clips) {
            for pose in WORLD.get(clip.animation).unwrap().unwrap().poses {
                assert_eq!(pose.frames.len(), setup.parts.len());
                assert!(
                    pose.frames.iter().all(|frame| frame.origin.is_finite() && frame.stored_rotation().is_normalized())
                );
                let is_heard =
                    |effect| matches!(effect, Effect::SoundTable { sound_type } if sounds.get(sound_type).is_some());
                assert!(pose.hooks.iter().all(|hook| is_heard(hook.effect)));
            }
        }
    }
    for group in description.creatures.iter().filter(|group| group.holds.weapon.is_some()) {
        assert!(!setup(group.model).holding_locations.is_empty(), "{}", group.name);
    }
}

#[test]
fn the_human_travels_at_the_games_paces_and_a_foot_on_the_ground_does_not_slide() {
    const RIGHT_FOOT: usize = 12;
    let table = motions(description().player_model);
    for (state, pace) in [
        (MotionCommand::WALK_FORWARD, WALK_PACE),
        (MotionCommand::RUN_FORWARD, RUN_PACE),
        (MotionCommand::SIDESTEP_RIGHT, SIDESTEP_PACE),
    ] {
        let clip = table.cycles.get(MotionKey::new(PEACE, state)).unwrap().clips[0];
        let animation = WORLD.get(clip.animation).unwrap().unwrap();
        let step = animation.root_motion[0].origin;
        assert!((step.length() * clip.rate - pace).abs() < 1e-3, "{state:?}");
        let foot = |pose: usize| animation.poses[pose].frames[RIGHT_FOOT].origin;
        assert!((foot(1) + step).distance(foot(0)) < 0.005, "{state:?}: {} to {}", foot(0), foot(1));
        assert_eq!(animation.poses.iter().map(|pose| pose.hooks.len()).sum::<usize>(), 2);
    }
}

#[test]
fn every_garment_and_dye_changes_something() {
    let body = &description().bodies[0];
    let (plain, textures_of) = (setup(body.model), |mesh: GfxObjId| -> Vec<SurfaceTextureId> {
        let surfaces = WORLD.get(mesh).unwrap().unwrap().surfaces;
        surfaces.into_iter().map(|surface| WORLD.get(surface).unwrap().unwrap().texture).collect()
    });
    assert_eq!(body.motions, plain.motion_table);
    for Appearance { parts, textures, .. } in body.garments.iter().flatten() {
        let mut meshes = plain.parts.clone();
        for swap in parts {
            assert!(WORLD.get(swap.mesh).unwrap().unwrap().degrade.is_some(), "{swap:?} names a simpler level");
            assert_ne!(std::mem::replace(&mut meshes[usize::from(swap.part)], swap.mesh), swap.mesh);
        }
        for swap in textures {
            assert!(textures_of(meshes[usize::from(swap.part)]).contains(&swap.old), "{swap:?}");
            assert!(WORLD.contains(swap.new).unwrap());
        }
    }
    for dye in &body.dyes {
        let colour = |&id| {
            WORLD.get(id).unwrap().map(|it: landfall_dat::records::Palette| it.colors[8 * usize::from(dye.offset) + 32])
        };
        let colours: Vec<_> = dye.palettes.iter().map(colour).map(Option::unwrap).collect();
        assert!(colours.windows(2).all(|pair| pair[0] != pair[1]), "{dye:?}");
    }
}
