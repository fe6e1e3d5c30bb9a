//! Animates the player's own body. The keys say how it moves, and the host gives its stance, its blows and its death.

use landfall_space::{LiveId, MotionCommand, MotionUpdate};

use crate::motion::MotionPlayer;
use crate::{BodyMotion, Player};

pub(super) struct PlayerBody {
    id: Option<LiveId>,
    stance: MotionCommand,
    is_dead: bool,
    /// What the animation was last told of the keys.
    motion: BodyMotion,
}

impl Default for PlayerBody {
    fn default() -> Self {
        Self { id: None, stance: MotionCommand::NON_COMBAT, is_dead: false, motion: BodyMotion::default() }
    }
}

impl PlayerBody {
    /// The id of the latest body, which may have been destroyed since.
    pub fn body(&self) -> Option<LiveId> {
        self.id
    }

    /// Starts afresh with a new body, and returns the one before.
    pub fn replace_body(&mut self, id: LiveId) -> Option<LiveId> {
        std::mem::replace(self, Self { id: Some(id), ..Self::default() }).id
    }

    /// Plays an update from the host, on top of what the keys do.
    pub fn obey(&mut self, update: &MotionUpdate, animation: Option<MotionPlayer<'_>>) {
        self.stance = update.stance;
        self.is_dead = update.forward.is_some_and(|forward| forward.command == MotionCommand::DEAD);
        let Some(mut animation) = animation else { return };
        // A blow may come as the forward command. It plays once, and a body that is walking then walks on.
        animation.update(&MotionUpdate { actions: update.actions.clone(), forward: update.forward, ..self.by_keys() });
        if self.motion.forward.is_some() {
            animation.update(&self.by_keys());
        }
    }

    pub fn follow(&mut self, player: &Player, animation: Option<MotionPlayer<'_>>) {
        let before = std::mem::replace(&mut self.motion, player.motion());
        let Some(mut animation) = animation.filter(|_| before != self.motion) else { return };
        if before.is_falling != self.motion.is_falling {
            animation.set_falling(self.motion.is_falling);
        }
        if !self.is_dead {
            animation.update(&self.by_keys());
        }
    }

    fn by_keys(&self) -> MotionUpdate {
        let BodyMotion { forward, sidestep, turn, .. } = self.motion;
        match self.is_dead {
            true => MotionUpdate { forward: Some(MotionCommand::DEAD.at(1.0)), ..MotionUpdate::in_stance(self.stance) },
            false => MotionUpdate { forward, sidestep, turn, ..MotionUpdate::in_stance(self.stance) },
        }
    }
}
