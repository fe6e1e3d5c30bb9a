//! Sorts the pieces of live objects into runs, without making an instance for each.
//!
//! People in a crowd share most of their pieces. So a batch notes who has each piece, as one bit for each object, and
//! then picks levels of detail for whole sets of objects. They are numbered from near to far, which makes each level a
//! range of bits. Instances are made from the bits only when they are written to the GPU's memory.
//!
//! ```text
//! objects, near to far    0 1 2 3 4 5
//! have the red sleeve     x . x x . x
//! its first level         x . x            one run
//! its second level              x . x      another
//! ```

use arrayvec::ArrayVec;
use landfall_space::set_bits;
use landfall_world::{clear_to_refill, make_room};

use super::batch::{BatchSummary, BinKey, Blended, DrawnIn, PlaceInRun};
use super::instance::{Instance, PieceBits};
use super::small_map::{KEYS_MAX, SmallMap};
use crate::residency::{Lighting, Lod, Meshes, PieceRow};

pub(super) const OBJECTS_MAX: usize = u128::BITS as usize;

/// An object that is in view.
#[derive(Clone, Copy)]
pub(super) struct VisibleObject<'a> {
    pub pieces: &'a [PieceRow],
    /// What the instances of all its pieces have in common.
    pub instance: Instance,
    pub class: ObjectClass,
    pub distance_squared: f32,
    /// The squared distance that decides its levels of detail.
    pub lod_distance: f32,
    /// While it fades in or out, all its pieces are blended.
    pub is_fading: bool,
}

impl VisibleObject<'_> {
    /// Adds its blended pieces in the order of its look. They are all at one distance, so sorting keeps that order.
    fn add_blended(&self, summary: &mut BatchSummary, meshes: &Meshes) {
        let Self { instance, class, distance_squared, lod_distance, is_fading, .. } = *self;
        for &piece in self.pieces.iter().filter(|piece| is_fading || piece.is_blended()) {
            let lod = meshes.lod(piece.slot, lod_distance, class.is_large);
            // A live object collides with walls, so what of it is indoors has come through a door.
            let blended =
                Blended { slot: lod.slot(), page: class.page, is_fading, is_beyond_exits: false, distance_squared };
            summary.add_blended(blended, instance.of_piece(PieceBits::new(piece.part(), lod.billboard_mode())));
            summary.stats.drawn += parts_drawn(piece, lod, meshes);
        }
    }
}

/// A part counts once, however many pieces it has.
fn parts_drawn(piece: PieceRow, lod: Lod, meshes: &Meshes) -> u64 {
    (piece.is_first_of_part() && meshes.get(lod.slot()).is_some()).into()
}

/// What objects must have in common to be in one run, besides a piece and its level of detail.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ObjectClass {
    /// The page of records that has its poses.
    pub page: u16,
    pub lighting: Lighting,
    pub is_near_enough_to_cast: bool,
    pub is_large: bool,
}

/// Some of the objects of a batch, as one bit for each. It is two words because setting a bit of a `u128` writes both
/// halves, which is slower.
#[derive(Clone, Copy, Default)]
struct ObjectSet([u64; 2]);

impl ObjectSet {
    fn from_bits(bits: u128) -> Self {
        Self([bits as u64, (bits >> 64) as u64])
    }

    fn bits(self) -> u128 {
        u128::from(self.0[1]) << 64 | u128::from(self.0[0])
    }

    #[inline]
    fn insert(&mut self, number: usize) {
        self.0[number / 64] |= 1 << (number % 64);
    }

    #[inline]
    fn iter(self) -> impl Iterator<Item = usize> {
        set_bits(self.0[0]).chain(set_bits(self.0[1]).map(|number| 64 + number))
    }
}

/// One piece of several objects, at one level of detail.
#[derive(Clone, Copy)]
struct PieceRun {
    objects: ObjectSet,
    piece: PieceBits,
}

/// The instances of a batch of objects.
#[derive(Default)]
pub(super) struct PieceRuns {
    /// For each object, from near to far.
    instances: Vec<Instance>,
    /// One for each run of the batch's summary.
    runs: Vec<PieceRun>,
}

impl PieceRuns {
    /// Makes room for objects with this many pieces together. It must then be filled again.
    pub fn reserve(&mut self, pieces: usize) {
        make_room(&mut self.instances, OBJECTS_MAX);
        make_room(&mut self.runs, pieces);
    }

    pub fn clear(&mut self) {
        clear_to_refill(&mut self.instances);
        clear_to_refill(&mut self.runs);
    }

    pub fn is_empty(&self) -> bool {
        self.runs.is_empty()
    }

    /// Fills this and `summary`, which are empty, with all pieces of up to [`OBJECTS_MAX`] objects.
    pub fn fill(&mut self, objects: &[VisibleObject<'_>], summary: &mut BatchSummary, meshes: &Meshes) {
        let sorted = NearToFar::new(objects);
        self.instances.extend(sorted.objects.iter().map(|object| object.instance));
        let (mut owners, mut with_blended) = (SmallMap::<PieceRow, ObjectSet>::new(), 0);
        for (number, object) in sorted.objects.iter().enumerate() {
            if object.is_fading {
                with_blended |= 1 << number;
                continue;
            }
            for pieces in object.pieces.chunks(KEYS_MAX) {
                if owners.as_slice().len() + pieces.len() > KEYS_MAX {
                    with_blended |= self.add_runs(&owners, &sorted, summary, meshes);
                    owners.clear();
                }
                // A mesh may be worn on several parts, and any large odd factor gives each of those its own hash.
                let hash = |piece: PieceRow| piece.slot.index() + 409 * usize::from(piece.part());
                pieces.iter().for_each(|&piece| owners.entry(piece, hash(piece)).1.insert(number));
            }
        }
        with_blended |= self.add_runs(&owners, &sorted, summary, meshes);
        ObjectSet::from_bits(with_blended)
            .iter()
            .for_each(|number| sorted.objects[number].add_blended(summary, meshes));
    }

    /// Divides the owners of each piece by their class and their level of detail. Blended pieces are in no run, and it
    /// returns their owners.
    fn add_runs(
        &mut self,
        owners: &SmallMap<PieceRow, ObjectSet>,
        sorted: &NearToFar<'_>,
        summary: &mut BatchSummary,
        meshes: &Meshes,
    ) -> u128 {
        let mut with_blended = 0;
        for &(piece, owners) in owners.as_slice() {
            let mut rest = owners.bits();
            if piece.is_blended() {
                with_blended |= rest;
                continue;
            }
            while rest != 0 {
                let nearest = rest.trailing_zeros() as usize;
                let (class, members) = sorted.classes[usize::from(sorted.class_of[nearest])];
                let (lod, limit) = meshes.lod_and_limit(piece.slot, sorted.lod_distances[nearest], class.is_large);
                let farthest = nearest + sorted.lod_distances[nearest + 1..].partition_point(|&next| next < limit);
                let alike = rest & members.bits() & u128::MAX >> (OBJECTS_MAX - 1 - farthest);
                rest &= !alike;

                let drawn_in = DrawnIn::of_visible(class.is_near_enough_to_cast, class.lighting, lod);
                let bits = PieceBits::new(piece.part(), lod.billboard_mode());
                self.runs.push(PieceRun { objects: ObjectSet::from_bits(alike), piece: bits });
                summary.runs.push((BinKey::new(lod.slot(), class.page, drawn_in), alike.count_ones() as u16));
                summary.stats.drawn += parts_drawn(piece, lod, meshes) * u64::from(alike.count_ones());
            }
        }
        with_blended
    }

    /// Fills `rows` with consecutive instances of one run.
    #[inline]
    pub fn read(&self, from: PlaceInRun, rows: &mut [Instance]) {
        let PieceRun { objects, piece } = self.runs[from.run as usize];
        let mut rows = rows.iter_mut();
        objects.iter().skip(from.offset as usize).for_each(|number| {
            if let Some(row) = rows.next() {
                *row = self.instances[number].of_piece(piece);
            }
        });
    }
}

/// The objects of a batch, numbered by the distance that decides their levels of detail.
struct NearToFar<'a> {
    objects: ArrayVec<&'a VisibleObject<'a>, OBJECTS_MAX>,
    lod_distances: ArrayVec<f32, OBJECTS_MAX>,
    /// For each object, its place in `classes`.
    class_of: ArrayVec<u8, OBJECTS_MAX>,
    /// Each with its members. There are seldom more than a few.
    classes: ArrayVec<(ObjectClass, ObjectSet), OBJECTS_MAX>,
}

impl<'a> NearToFar<'a> {
    fn new(objects: &'a [VisibleObject<'a>]) -> Self {
        // Positive floats order as their bits do.
        let key = |(object, place): (&VisibleObject<'_>, u64)| u64::from(object.lod_distance.to_bits()) << 8 | place;
        let mut keys: ArrayVec<_, OBJECTS_MAX> = objects.iter().zip(0..).map(key).collect();
        keys.sort_unstable();
        let objects: ArrayVec<_, OBJECTS_MAX> = keys.iter().map(|&key| &objects[usize::from(key as u8)]).collect();

        let (mut class_of, mut classes) = (ArrayVec::new(), ArrayVec::<(_, ObjectSet), OBJECTS_MAX>::new());
        for (number, object) in objects.iter().enumerate() {
            let place = classes.iter().position(|(class, _)| *class == object.class).unwrap_or_else(|| {
                classes.push((object.class, ObjectSet::default()));
                classes.len() - 1
            });
            classes[place].1.insert(number);
            class_of.push(place as u8);
        }
        Self { lod_distances: objects.iter().map(|object| object.lod_distance).collect(), objects, class_of, classes }
    }
}

#[cfg(test)]
mod tests {
    use bytemuck::{Zeroable, cast};
    use fastrand::Rng;
    use landfall_archive::Level;
    use landfall_space::GfxObjId;

    use super::*;
    use crate::residency::MeshSlot;

    /// The mesh, the page, the passes or else none if it is blended, and the instance.
    type Drawn = (usize, u16, Option<usize>, u64);

    /// Each has up to eight levels, in any order. Some draw nothing, and some are billboards.
    fn random_meshes(rng: &mut Rng, count: u32) -> (Meshes, Vec<MeshSlot>) {
        let mut meshes = Meshes::default();
        let slots = Vec::from_iter((1..=count).map(|id| meshes.slot_for(GfxObjId(id))));
        for &slot in &slots {
            let levels = Vec::from_iter((0..rng.u8(..=8)).map(|_| Level {
                mesh: GfxObjId(rng.u32(..4)),
                distance: 10.0 * f32::from(rng.u8(..8)),
                mode: rng.u32(..4),
            }));
            meshes.set_levels(slot, &levels);
        }
        (meshes, slots)
    }

    fn random_object<'a>(rng: &mut Rng, row: u32, pieces: &'a [PieceRow]) -> VisibleObject<'a> {
        let class = ObjectClass {
            page: rng.u16(..2),
            lighting: if rng.u8(..8) == 0 { Lighting::Building } else { Lighting::Outdoors },
            is_near_enough_to_cast: rng.bool(),
            is_large: rng.bool(),
        };
        // Many stand exactly where a level ends. A scale of zero makes the last two.
        let distance = match rng.u8(..20) {
            0..9 => f32::from(10 * rng.u8(..14)),
            9..18 => 140.0 * rng.f32(),
            18 => f32::INFINITY,
            _ => f32::NAN,
        };
        let (instance, lod_distance) = (cast([row, 0]), distance * distance);
        VisibleObject { pieces, instance, class, distance_squared: 0.0, lod_distance, is_fading: rng.u8(..16) == 0 }
    }

    fn drawn_one_by_one(objects: &[VisibleObject<'_>], meshes: &Meshes) -> Vec<Drawn> {
        let pieces = objects.iter().flat_map(|object| object.pieces.iter().map(move |piece| (object, piece)));
        let draw = |(&VisibleObject { instance, class, lod_distance, is_fading, .. }, piece): (_, &PieceRow)| {
            let lod = meshes.lod(piece.slot, lod_distance, class.is_large);
            let passes = DrawnIn::of_visible(class.is_near_enough_to_cast, class.lighting, lod) as usize;
            let passes = (!is_fading && !piece.is_blended()).then_some(passes);
            let instance = instance.of_piece(PieceBits::new(piece.part(), lod.billboard_mode()));
            (lod.slot().index(), class.page, passes, cast(instance))
        };
        pieces.map(draw).collect()
    }

    fn drawn_in_runs(objects: &[VisibleObject<'_>], meshes: &Meshes) -> Vec<Drawn> {
        let (mut runs, mut summary) = (PieceRuns::default(), BatchSummary::default());
        runs.fill(objects, &mut summary, meshes);
        let blended = summary.blended.iter().zip(&summary.blended_instances);
        let mut drawn = Vec::from_iter(blended.map(|(it, &instance)| (it.slot.index(), it.page, None, cast(instance))));
        for (run, &(key, length)) in (0..).zip(&summary.runs) {
            let mut rows = vec![Instance::zeroed(); length.into()];
            for (offset, rows) in (0..).step_by(3).zip(rows.chunks_mut(3)) {
                runs.read(PlaceInRun { run, run_start: 0, offset }, rows);
            }
            drawn.extend(rows.into_iter().map(|row| (key.slot.index(), key.page(), Some(key.passes()), cast(row))));
        }
        drawn
    }

    #[test]
    fn each_piece_is_drawn_once_and_as_it_would_be_by_itself() {
        let mut rng = Rng::with_seed(1);
        // In the last two, a batch and then a single object have more different pieces than the map holds.
        for (count, parts, choices) in
            [(OBJECTS_MAX, 20, 3), (1, 5, 1), (70, 0, 1), (OBJECTS_MAX, 200, 50), (2, 5000, 1)]
        {
            let (meshes, slots) = random_meshes(&mut rng, parts * choices);
            let mut random_look = || {
                let piece = |part| {
                    let choice: u32 = part * choices + rng.u32(..choices);
                    PieceRow::new(slots[choice as usize], part as u8, choice.is_multiple_of(7), true)
                };
                Vec::from_iter((0..parts).map(piece))
            };
            let looks = Vec::from_iter((0..count).map(|_| random_look()));
            let objects = Vec::from_iter((0..).zip(&looks).map(|(row, look)| random_object(&mut rng, row, look)));
            let mut both = [drawn_in_runs(&objects, &meshes), drawn_one_by_one(&objects, &meshes)];
            // An object's blended pieces keep their order. That of all others does not matter.
            let order =
                |drawn: &Drawn| (bytemuck::cast::<_, [u32; 2]>(drawn.3)[0] & 0xFF_FFFF, drawn.2.map(|_| *drawn));
            both.iter_mut().for_each(|drawn| drawn.sort_by_key(order));
            assert!(both[0] == both[1], "{count} objects of {parts} parts");
        }
    }
}
