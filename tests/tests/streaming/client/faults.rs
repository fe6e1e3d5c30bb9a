//! Faults that a test scripts, with a record of what streaming asked for.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard};

use landfall_archive::Request;
use landfall_jobs::Step;
use landfall_stream::{BuildFault, Faults, StepFault};

type OnBuild = Box<dyn FnMut(Request, u32) -> Option<BuildFault> + Send>;
type OnStep = Box<dyn FnMut(&Step, u32) -> Option<StepFault> + Send>;

#[derive(Default)]
pub struct Script {
    pub on_build: Option<OnBuild>,
    pub on_step: Option<OnStep>,
    /// Every attempt at a build, in order, with the failures before it.
    pub attempts: Vec<(Request, u32)>,
    /// How the failed steps that the client has not yet read failed.
    pub failures: VecDeque<StepFault>,
}

#[derive(Clone, Default)]
pub struct ScriptedFaults(Arc<Mutex<Script>>);

impl ScriptedFaults {
    pub fn script(&self) -> MutexGuard<'_, Script> {
        self.0.lock().unwrap()
    }

    pub fn on_build(&self, decide: impl FnMut(Request, u32) -> Option<BuildFault> + Send + 'static) {
        self.script().on_build = Some(Box::new(decide));
    }

    pub fn on_step(&self, decide: impl FnMut(&Step, u32) -> Option<StepFault> + Send + 'static) {
        self.script().on_step = Some(Box::new(decide));
    }

    pub fn stop(&self) {
        let mut script = self.script();
        (script.on_build, script.on_step) = (None, None);
    }
}

impl Faults for ScriptedFaults {
    fn build(&mut self, request: Request, attempt: u32) -> Option<BuildFault> {
        let mut script = self.script();
        script.attempts.push((request, attempt));
        script.on_build.as_mut()?(request, attempt)
    }

    fn step(&mut self, step: &Step, attempt: u32) -> Option<StepFault> {
        let mut script = self.script();
        let fault = script.on_step.as_mut()?(step, attempt)?;
        script.failures.push_back(fault);
        Some(fault)
    }
}
