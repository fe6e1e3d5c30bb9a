//! What the scheduler's lanes hold.

use std::collections::VecDeque;

use landfall_jobs::{Lane, Next, Operation, Retry, Step};
use landfall_world::Assets;

use crate::owners::Owners;
use crate::recurring::RecurringTask;
use crate::state::State;
use crate::task::Task;

pub(crate) enum LaneItem {
    Recurring(RecurringTask),
    Task(Task),
}

/// All that a step can read and change.
pub(crate) struct Context<'a, 'owners> {
    pub state: &'a mut State,
    pub owners: &'a mut Owners<'owners>,
    /// Tasks that steps have created. They enter their lanes after the scheduler's pass.
    pub new_tasks: &'a mut VecDeque<Task>,
}

impl LaneItem {
    pub fn lane(&self, state: &State, assets: &Assets) -> Lane {
        match self {
            Self::Recurring(task) => task.lane(),
            Self::Task(task) => task.lane(state, assets),
        }
    }
}

impl Operation<Context<'_, '_>> for LaneItem {
    fn next(&mut self, Context { state, owners, .. }: &Context<'_, '_>) -> Next {
        match self {
            Self::Recurring(task) => task.next(state, &owners.world.assets, owners.live),
            Self::Task(task) => task.next(state, owners),
        }
    }

    fn perform(&mut self, step: &Step, attempt: u32, context: &mut Context<'_, '_>) -> Result<(), Retry> {
        let Context { state, owners, new_tasks } = context;
        match self {
            Self::Recurring(task) => {
                task.perform(step, state, owners, new_tasks);
                Ok(())
            }
            Self::Task(task) => task.perform(step, attempt, state, owners),
        }
    }

    fn finish(self, context: &mut Context<'_, '_>) {
        if let Self::Task(task) = self {
            task.finish(context.state);
        }
    }
}
