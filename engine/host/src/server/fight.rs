//! Melee. The player only names a target: this draws the weapon first, and puts it away after the fight.
//!
//! One request starts a series of blows, which the server goes on with until the target is dead or it is cancelled.

use std::time::Duration;

use landfall_protocol::{ClientMessage, ServerMessage};
use landfall_space::LiveId;

/// The key of the player's combat mode among their whole numbers.
const COMBAT_MODE: u32 = 40;
const PEACE: u32 = 1;
const MELEE: u32 = 2;
const MIDDLE_HEIGHT: u32 = 2;
const HALF_POWER: f32 = 0.5;
/// After this long without the server's word that the weapon is drawn or the last series is over, the blow is tried anyway.
const READY_WAIT: Duration = Duration::from_secs(3);
const PEACE_AFTER: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Fight {
    is_in_melee_mode: bool,
    state: State,
}

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Peace,
    /// Waiting for the weapon to be drawn, or for the series against the last target to end.
    Preparing {
        target: LiveId,
        since: Duration,
        is_cancelling: bool,
    },
    Attacking {
        target: LiveId,
        since: Duration,
    },
    OnGuard {
        since: Duration,
    },
}

impl Fight {
    pub fn attack(&mut self, now: Duration, target: LiveId, out: &mut Vec<ClientMessage>) {
        self.state = match self.state {
            State::Preparing { since, is_cancelling, .. } => State::Preparing { target, since, is_cancelling },
            State::Attacking { target: same, since } if same == target && now < since + READY_WAIT => return,
            // A server ignores a new target during a series.
            State::Attacking { target: other, .. } if other != target => {
                out.push(ClientMessage::CancelAttack);
                State::Preparing { target, since: now, is_cancelling: true }
            }
            _ => {
                out.extend((!self.is_in_melee_mode).then_some(ClientMessage::SetCombatMode { mode: MELEE }));
                State::Preparing { target, since: now, is_cancelling: false }
            }
        };
    }

    pub fn stop(&mut self, now: Duration, out: &mut Vec<ClientMessage>) {
        match self.state {
            State::Attacking { .. } => out.push(ClientMessage::CancelAttack),
            State::Preparing { .. } => {}
            State::Peace | State::OnGuard { .. } => return,
        }
        self.state = State::OnGuard { since: now };
    }

    pub fn receive(&mut self, now: Duration, message: &ServerMessage) {
        match (message, &mut self.state) {
            (&ServerMessage::OwnInt { key: COMBAT_MODE, value, .. }, _) => {
                self.is_in_melee_mode = value == MELEE as i32
            }
            (ServerMessage::AttackDone { error: 1.. }, State::Preparing { is_cancelling, .. }) => {
                *is_cancelling = false
            }
            (ServerMessage::AttackDone { error: 1.. }, State::Attacking { .. })
            | (ServerMessage::WasHit { .. } | ServerMessage::Evaded { .. }, State::OnGuard { .. }) => {
                self.state = State::OnGuard { since: now };
            }
            _ => {}
        }
    }

    pub fn tick(&mut self, now: Duration, out: &mut Vec<ClientMessage>) {
        match self.state {
            State::Preparing { target, since, is_cancelling }
                if (self.is_in_melee_mode && !is_cancelling) || now >= since + READY_WAIT =>
            {
                out.push(ClientMessage::MeleeAttack { target, height: MIDDLE_HEIGHT, power: HALF_POWER });
                self.state = State::Attacking { target, since: now };
            }
            State::OnGuard { since } if now >= since + PEACE_AFTER => {
                out.extend(self.is_in_melee_mode.then_some(ClientMessage::SetCombatMode { mode: PEACE }));
                self.state = State::Peace;
            }
            _ => {}
        }
    }
}
