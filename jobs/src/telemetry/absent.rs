//! Stands in for `tracy-client` without the `tracy` feature. No client is ever running, so none of these has a value.

pub(crate) enum Never {}

pub(crate) use Never as Client;
pub(super) use {Never as Frame, Never as Span};

impl Never {
    pub(super) fn start() {}

    pub(super) fn running() -> Option<Self> {
        None
    }

    pub(super) fn is_running() -> bool {
        false
    }

    pub(super) fn is_connected() -> bool {
        false
    }

    pub(super) fn set_thread_name(&self, _: &str) {}

    pub(super) fn frame_mark(&self) {}

    pub(super) fn message(&self, _: &str, _: u16) {}

    pub(super) fn plot(&self, _: Name, _: f64) {}

    pub(super) fn emit_color(&self, _: u32) {}

    pub(super) fn emit_value(&self, _: u64) {}

    pub(super) fn span_alloc(self, _: Option<&str>, _: &str, _: &str, _: u32, _: u16) -> Span {
        self
    }

    pub(super) fn non_continuous_frame(self, _: Name) -> Frame {
        self
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Name;

pub(crate) use Name as ZoneLocation;
pub(super) use {Name as FrameName, Name as PlotName};

impl Name {
    pub(crate) fn new(_: &str, _: u32) -> Self {
        Self
    }

    pub(super) fn new_leak(_: String) -> Self {
        Self
    }

    pub(crate) fn enter(self, client: Client, _: u64) -> Span {
        client
    }
}
