//! The scripts of models and tables, with every record that they name looked up.

use glam::{Vec2, Vec3};
use landfall_archive::{
    AssetId, Column, Effect, EffectChoice, EffectTable, Emitter, Fade, Model, Plain, Ramp, Run, ScriptSet, Spread,
    TimedEffect, WHOLE_OBJECT,
};
use landfall_dat::records::{self, Animation, Hook, OverLife, RandomVector, Setup, SoundEntry, SoundTable};
use landfall_space::{EmitterId, GfxObjId, Isometry, ScriptId, ScriptTableId};

use crate::error::Result;
use crate::limits::Limit;
use crate::mesh::Meshes;
use crate::numbers::{fraction_or, is_usable_point, usable_or};
use crate::{limits, sound};

/// The rate of the game's physics.
const TICKS_PER_SECOND: f32 = 30.0;

/// The game emits at most one particle in a tick, however short the interval.
const BIRTH_INTERVAL_MIN: f32 = 1.0 / Model::POSES_PER_SECOND;
/// The emitter type that counts metres travelled rather than seconds.
const BY_DISTANCE: u32 = 2;

/// Adds the default script, all that it can call, and the hooks of the default animation.
pub(crate) fn add(meshes: &Meshes, setup: &Setup, animation: Option<&Animation>, model: &mut Model) -> Result<()> {
    let sounds = meshes.records.get(setup.sound_table)?;
    let mut builder = ScriptBuilder { sounds, limit: limits::SCRIPTS, ..ScriptBuilder::for_table(meshes) };
    model.initial_scripts.extend(builder.row_of(setup.script));

    let poses = animation.map_or(&[][..], |animation| &animation.poses);
    let poses = &poses[..model.poses.len().checked_div(model.parts.len()).unwrap_or(0)];
    let time = |pose: usize| pose as f32 / Model::POSES_PER_SECOND;
    let hooks = poses.iter().enumerate().flat_map(|(row, pose)| pose.hooks.iter().map(move |&hook| (time(row), hook)));
    let mut looping = builder.effects(hooks)?;

    let (mut set, needs) = builder.finish()?;
    if !looping.is_empty() {
        let script = set.scripts.len() as u32;
        let again = Effect::Call { script: Plain(script), pause: Plain(0.0) };
        looping.push(TimedEffect { at: Plain(time(poses.len())), effect: again });
        append(&mut set, looping);
        model.initial_scripts.push(script);
    }
    model.scripts = set;
    model.needs.extend(needs.iter());
    Ok(())
}

pub(crate) fn effect_table(meshes: &Meshes, id: ScriptTableId) -> Result<Option<EffectTable>> {
    let Some(record) = meshes.records.get(id)? else { return Ok(None) };
    let (mut builder, mut choices) = (ScriptBuilder::for_table(meshes), Column::default());
    for (number, stored) in record.effects.iter() {
        choices.extend(stored.iter().map(|choice| EffectChoice {
            number,
            intensity_max: choice.modifier,
            script: builder.row_of(choice.script).unwrap_or(u32::MAX),
        }));
    }
    choices.sort_by_key(|choice| choice.number);
    let (scripts, needs) = builder.finish()?;
    Ok(Some(EffectTable { needs, choices, scripts, warnings: meshes.records.take_warnings() }))
}

fn append(set: &mut ScriptSet, effects: Vec<TimedEffect>) {
    set.scripts.push(Run::from(set.effects.len()..set.effects.len() + effects.len()));
    set.effects.extend(effects);
}

pub(crate) struct ScriptBuilder<'a> {
    meshes: &'a Meshes<'a>,
    /// A model's own table.
    sounds: Option<SoundTable>,
    /// On the number of scripts.
    limit: Limit,
    set: ScriptSet,
    needs: Vec<AssetId>,
    /// The script of each row.
    called: Vec<ScriptId>,
}

impl<'a> ScriptBuilder<'a> {
    pub fn for_table(meshes: &'a Meshes<'a>) -> Self {
        let (set, needs, called) = Default::default();
        Self { meshes, sounds: None, limit: limits::TABLE_SCRIPTS, set, needs, called }
    }

    /// Adds an effect that is part of no script, and returns its row.
    pub fn add_effect(&mut self, hook: records::Effect) -> Result<Option<u32>> {
        Ok(self.effect(hook)?.map(|effect| {
            self.set.effects.push(TimedEffect { at: Plain(0.0), effect });
            self.set.effects.len() as u32 - 1
        }))
    }

    /// Reads every script that has been named. Returns the set, and the assets that it needs in id order.
    pub fn finish(mut self) -> Result<(ScriptSet, Column<AssetId>)> {
        // Calls may form a cycle, so each script gets a row when it is first named, and is read once.
        while let Some(&id) = self.called.get(self.set.scripts.len()) {
            let script = self.meshes.records.get(id)?.unwrap_or_default();
            let effects = self.effects(script.steps.iter().map(|step| (step.start_seconds as f32, step.hook)))?;
            append(&mut self.set, effects);
        }
        self.needs.sort_unstable();
        self.needs.dedup();
        Ok((self.set, Column(self.needs)))
    }

    fn row_of(&mut self, id: ScriptId) -> Option<u32> {
        if !self.called.contains(&id.some()?) {
            match self.limit.check(self.called.len() + 1) {
                Ok(()) => self.called.push(id),
                Err(limit) => self.meshes.records.leave_out(id, limit),
            }
        }
        self.called.iter().position(|&called| called == id).map(|row| row as u32)
    }

    fn effects(&mut self, hooks: impl Iterator<Item = (f32, Hook)>) -> Result<Vec<TimedEffect>> {
        let mut effects = Vec::new();
        // Nothing here is ever played backwards.
        for (at, hook) in hooks.filter(|(_, hook)| hook.direction >= 0) {
            effects.extend(self.effect(hook.effect)?.map(|effect| TimedEffect { at: Plain(seconds(at)), effect }));
        }
        effects.sort_by(|a, b| a.at.total_cmp(&b.at));
        Ok(effects)
    }

    /// `None` for a hook that names something missing, or that the client does not show.
    fn effect(&mut self, hook: records::Effect) -> Result<Option<Effect>> {
        use records::Effect as Hook;
        let opacity = |part, ramp| Effect::Opacity { part: Plain(part), ramp: ramp_of(ramp, |clear| 1.0 - clear) };
        let luminosity = |part, ramp| Effect::Luminosity { part: Plain(part), ramp: ramp_of(ramp, |glow| glow) };
        let scroll = |part, velocity: Vec2| Effect::Scroll {
            part: Plain(part),
            velocity: Plain(usable(velocity.extend(0.0)).truncate()),
        };
        let call = |script, pause| Effect::Call { script: Plain(script), pause: Plain(seconds(pause)) };
        let mut choices =
            |entries: &[SoundEntry]| Plain(sound::add_choices(entries, &mut self.set.sounds, &mut self.needs));
        let mut sound = |entry| Some(choices(&[entry])).filter(|choices| choices.len > 0).map(Effect::Sound);
        Ok(match hook {
            Hook::Sound { wave } => sound(SoundEntry { wave, priority: 0.0, probability: 1.0, volume: 1.0 }),
            Hook::SoundTweaked { wave, probability, priority, volume } => {
                sound(SoundEntry { wave, priority, probability, volume })
            }
            Hook::SoundTable { sound_type } => {
                let own = choices(sound::entries(self.sounds.as_ref(), sound_type));
                Some(Effect::TableSound { kind: Plain(sound_type), own })
            }
            Hook::CreateParticle { emitter, part, offset, handle } => {
                self.emit(emitter, part, offset, handle, false)?
            }
            Hook::CreateBlockingParticle { emitter, part, offset, handle } => {
                self.emit(emitter, part, offset, handle, true)?
            }
            Hook::StopParticle { handle } => Some(Effect::StopEmitter(Plain(handle))),
            Hook::DestroyParticle { handle } => Some(Effect::DestroyEmitter(Plain(handle))),
            Hook::CallScript { script, pause } => self.row_of(script).map(|row| call(row, pause)),
            Hook::DefaultScript => Some(Effect::DefaultEffect { part: Plain(WHOLE_OBJECT) }),
            Hook::DefaultScriptPart { part } => Some(Effect::DefaultEffect { part: Plain(part) }),
            Hook::Ethereal { is_on } => Some(Effect::Ethereal(is_on)),
            Hook::SetLight { is_on } => Some(Effect::Lights(is_on)),
            // The stored value is the turn in one of the game's ticks, and not in a second.
            Hook::SetOmega { omega } => Some(Effect::Spin(Plain(usable(omega * TICKS_PER_SECOND)))),
            Hook::Scale { end, seconds: over } => {
                Some(Effect::Scale { to: Plain(usable_or(end, 1.0)), seconds: Plain(seconds(over)) })
            }
            Hook::Transparent { ramp } => Some(opacity(WHOLE_OBJECT, ramp)),
            Hook::TransparentPart { part, ramp } => Some(opacity(part, ramp)),
            Hook::Luminous { ramp } => Some(luminosity(WHOLE_OBJECT, ramp)),
            Hook::LuminousPart { part, ramp } => Some(luminosity(part, ramp)),
            Hook::TextureVelocity { velocity } => Some(scroll(WHOLE_OBJECT, velocity)),
            Hook::TextureVelocityPart { part, velocity } => Some(scroll(part, velocity)),
            Hook::NoDraw { is_on } => Some(Effect::Hide(is_on)),
            Hook::ReplaceObject { replacement } => {
                let (part, mesh) = (Plain(replacement.part.into()), Plain(replacement.model));
                self.need(replacement.model)?.then_some(Effect::Replace { part, mesh })
            }
            _ => None,
        })
    }

    /// Adds the mesh to the needs if it can be drawn, and says whether it can.
    fn need(&mut self, mesh: GfxObjId) -> Result<bool> {
        Ok(self.meshes.summary(mesh)?.map(|summary| self.needs.extend(&summary.needs)).is_some())
    }

    fn emit(
        &mut self,
        id: EmitterId,
        part: i32,
        offset: Isometry,
        handle: u32,
        is_blocking: bool,
    ) -> Result<Option<Effect>> {
        let Some(info) = self.meshes.records.get(id)? else { return Ok(None) };
        let mesh = info.hardware_model;
        let (lifespan, lifespan_variation) = (seconds(info.lifespan as f32), seconds(info.lifespan_variation as f32));
        let (longest, interval) =
            (lifespan + lifespan_variation, seconds(info.birth_interval as f32).max(BIRTH_INTERVAL_MIN));
        if longest == 0.0 || !self.need(mesh)? {
            return Ok(None);
        }
        let count = |stored: i32| u32::try_from(stored).unwrap_or(0);
        let initial = count(info.initial_particles);
        // There is no use for more slots than there can be particles alive together.
        let slots = count(info.max_particles)
            .min(initial.saturating_add((longest / interval).ceil() as u32))
            .min(Emitter::SLOTS_MAX);
        let total = match count(info.total_particles) {
            _ if info.emitter_type == BY_DISTANCE => initial,
            0 => u32::MAX,
            total => total,
        };
        let lasts = seconds(info.total_seconds as f32);
        let period = longest.max(slots as f32 * interval);
        // One extra period, so that rounding cannot cut off the last particle.
        let ends = if total == u32::MAX { f32::INFINITY } else { (total.div_ceil(slots.max(1)) + 1) as f32 * period };
        self.set.emitters.push(Emitter {
            mesh,
            part: part as u32,
            // The game ignores the hook's rotation.
            origin: usable(offset.origin),
            handle,
            is_blocking: is_blocking.into(),
            follows_parent: info.follows_parent.into(),
            motion: info.particle_type,
            slots,
            initial,
            interval,
            period,
            total,
            seconds: if lasts > 0.0 { lasts.min(ends) } else { ends },
            lifespan,
            lifespan_variation,
            offset: spread(info.offset),
            a: spread(info.a),
            b: spread(info.b),
            c: spread(info.c),
            scale: fade(info.scale, |scale| scale),
            opacity: fade(info.translucency, |clear| 1.0 - clear),
        });
        Ok(Some(Effect::Emit(Plain(self.set.emitters.len() as u32 - 1))))
    }
}

fn seconds(stored: f32) -> f32 {
    usable_or(stored, 0.0).max(0.0)
}

fn usable(vector: Vec3) -> Vec3 {
    if is_usable_point(vector) { vector } else { Vec3::ZERO }
}

fn ramp_of(stored: records::Ramp, value: fn(f32) -> f32) -> Plain<Ramp> {
    let [from, to] = [stored.start, stored.end].map(|end| value(fraction_or(end, 0.0)));
    Plain(Ramp { from, to, seconds: seconds(stored.seconds) })
}

fn spread(stored: RandomVector) -> Spread {
    Spread { vector: usable(stored.vector), min: usable_or(stored.min, 0.0), max: usable_or(stored.max, 0.0) }
}

fn fade(stored: OverLife, value: fn(f32) -> f32) -> Fade {
    let [from, to] = [stored.start, stored.end].map(|end| value(usable_or(end, 0.0)));
    Fade { from, to, variation: usable_or(stored.variation, 0.0) }
}
