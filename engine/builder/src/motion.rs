//! Motion tables, each with the animations that it plays.

use glam::Vec3;
use landfall_archive::{Clip, Column, CycleRules, MotionEntry, MotionTable, Plain, Pose, PoseHook, Run};
use landfall_dat::records::{self, Animation, Motion};
use landfall_space::{AnimationId, Isometry, MotionCommand, MotionKey, MotionTableId};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::limits;
use crate::mesh::Meshes;
use crate::numbers::{is_usable, is_usable_point};
use crate::script::ScriptBuilder;
use crate::warnings::WarningKind;

/// A clip of fewer poses a second than this holds its first pose.
const RATE_MIN: f32 = 0.01;

pub(crate) fn build(meshes: &Meshes, id: MotionTableId) -> Result<Option<MotionTable>> {
    let Some(record) = meshes.records.get(id)? else { return Ok(None) };
    let scripts = ScriptBuilder::for_table(meshes);
    let mut builder = TableBuilder { meshes, id, scripts, table: MotionTable::default(), read: FxHashMap::default() };

    let cycles = builder.entries(record.cycles.iter().map(|(key, motion)| (key, MotionCommand::ANY, motion)))?;
    let modifiers = builder.entries(record.modifiers.iter().map(|(key, motion)| (key, MotionCommand::ANY, motion)))?;
    let links = record.links.iter().flat_map(|(key, links)| links.iter().map(move |(to, motion)| (key, to, motion)));
    let links = builder.entries(links)?;

    let rest = record.default_states.get(record.default_stance);
    if rest.and_then(|&rest| record.cycles.get(MotionKey::new(record.default_stance, rest))).is_none() {
        meshes.records.warn(
            WarningKind::Missing,
            id,
            "has no cycle for its default stance; its objects start without one",
        );
    }
    let mut default_states: Column<_> = record.default_states.iter().map(|(stance, &state)| [stance, state]).collect();
    default_states.sort_unstable();
    let (scripts, needs) = builder.scripts.finish()?;
    Ok(Some(MotionTable {
        needs,
        default_stance: Plain(record.default_stance),
        default_states,
        cycles,
        modifiers,
        links,
        reach: Plain(builder.table.frames.iter().map(|frame| frame.origin.length()).fold(0.0, f32::max)),
        scripts,
        warnings: meshes.records.take_warnings(),
        ..builder.table
    }))
}

struct TableBuilder<'a> {
    meshes: &'a Meshes<'a>,
    id: MotionTableId,
    scripts: ScriptBuilder<'a>,
    table: MotionTable,
    /// The poses of each animation that has been read. One that was left out has none.
    read: FxHashMap<AnimationId, Run>,
}

impl TableBuilder<'_> {
    fn entries<'m>(
        &mut self,
        motions: impl Iterator<Item = (MotionKey, MotionCommand, &'m Motion)>,
    ) -> Result<Column<MotionEntry>> {
        let mut entries =
            motions.map(|(key, to, motion)| self.entry(key, to, motion)).collect::<Result<Column<_>>>()?;
        entries.sort_by_key(|entry| (entry.key, entry.to));
        Ok(entries)
    }

    fn entry(&mut self, key: MotionKey, to: MotionCommand, motion: &Motion) -> Result<MotionEntry> {
        let clips = motion.clips.iter().filter_map(|clip| self.clip(clip).transpose()).collect::<Result<Vec<_>>>()?;
        // A body that has lost its animation stands still, rather than gliding.
        let has_lost_clips = clips.is_empty() && !motion.clips.is_empty();
        let [velocity, turning] = [motion.velocity, motion.turning].map(|stored| match stored {
            Some(stored) if !is_usable_point(stored) => {
                self.meshes.records.warn(
                    WarningKind::Damaged,
                    self.id,
                    "is damaged: a velocity is out of range, and counts as zero",
                );
                Vec3::ZERO
            }
            Some(stored) if !has_lost_clips => stored,
            _ => Vec3::ZERO,
        });
        let rules = CycleRules::from_bits_truncate(motion.rules.bits().into());
        Ok(MotionEntry { key, to, rules, clips: self.table.clips.append_run(clips), velocity, turning })
    }

    fn clip(&mut self, stored: &records::Clip) -> Result<Option<Clip>> {
        if !is_usable(stored.rate) {
            self.meshes.records.warn(
                WarningKind::Damaged,
                self.id,
                "is damaged: a clip's rate is out of range, and the clip is left out",
            );
            return Ok(None);
        }
        let poses = self.poses_of(stored.animation)?;
        let Some(last) = poses.len.checked_sub(1) else { return Ok(None) };
        let low = u32::try_from(stored.low).unwrap_or(0).min(last);
        let high = u32::try_from(stored.high).unwrap_or(last).clamp(low, last);
        let rate = if stored.rate.abs() < RATE_MIN { 0.0 } else { stored.rate };
        Ok(Some(Clip { poses: Run { start: poses.start + low, len: high - low + 1 }, rate }))
    }

    fn poses_of(&mut self, id: AnimationId) -> Result<Run> {
        if let Some(&poses) = self.read.get(&id) {
            return Ok(poses);
        }
        let records = self.meshes.records;
        if let Err(limit) = limits::TABLE_ANIMATIONS.check(self.read.len() + 1) {
            records.warn(WarningKind::Damaged, self.id, format_args!("{limit}; the rest are left out"));
            return Ok(Run::default());
        }
        let animation = records
            .get(id)?
            .filter(|animation| self.check(animation).map_err(|problem| records.leave_out(id, problem)).is_ok());
        let poses = animation.map(|animation| self.append(&animation)).transpose()?.unwrap_or_default();
        self.read.insert(id, poses);
        Ok(poses)
    }

    fn check(&self, animation: &Animation) -> std::result::Result<(), String> {
        let count = animation.poses.len() * animation.part_count.max(1) as usize;
        let stored = self.table.frames.len().max(self.table.poses.len());
        let within = limits::POSE_FRAMES.check(count).and(limits::TABLE_FRAMES.check(stored + count));
        within.map_err(|limit| limit.to_string())?;
        let mut frames = animation.poses.iter().flat_map(|pose| &pose.frames).chain(&animation.root_motion);
        if animation.poses.is_empty() {
            Err("is damaged: it has no poses".into())
        } else if !frames.all(|frame| is_usable_point(frame.origin)) {
            Err("is damaged: it places a part nowhere".into())
        } else {
            Ok(())
        }
    }

    fn append(&mut self, animation: &Animation) -> Result<Run> {
        let normalized = |frame: &Isometry| Isometry::new(frame.origin, frame.rotation());
        let first = self.table.poses.len();
        for (index, pose) in animation.poses.iter().enumerate() {
            let mut hooks = Vec::new();
            for hook in &pose.hooks {
                let effect = self.scripts.add_effect(hook.effect)?;
                hooks.extend(effect.map(|effect| PoseHook { direction: hook.direction, effect }));
            }
            self.table.poses.push(Pose {
                frames: self.table.frames.append_run(pose.frames.iter().map(normalized)),
                hooks: self.table.hooks.append_run(hooks),
                root: animation.root_motion.get(index).map(normalized).unwrap_or_default(),
            });
        }
        Ok(Run::from(first..self.table.poses.len()))
    }
}
