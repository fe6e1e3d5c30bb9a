//! The background thread that makes pages and tables, and drops what is too slow to drop in a frame.

use landfall_jobs::{Background, BackgroundOptions, Priority, Ticket};

use crate::pages::{Page, PageLayouts};
use crate::passes::{TableLayout, Tables};
use crate::residency::{GrowthRequest, PageCount, PagePlan};
use crate::{Device, DeviceError};

/// There is only ever one job. The rest is for values to be dropped, of which a frame has one or two.
const QUEUE_CAPACITY: usize = 256;

pub(crate) enum NewMemory {
    Page(PagePlan, Page),
    Tables(Box<Tables>),
}

/// All that it takes to make a page or tables, on any thread.
#[derive(Clone)]
struct Factory {
    device: wgpu::Device,
    queue: wgpu::Queue,
    pages: PageLayouts,
    tables: TableLayout,
}

impl Factory {
    /// wgpu zeroes memory in the first submission that uses it. Submitting that here keeps it out of a frame.
    fn make(&self, requests: Vec<GrowthRequest>) -> Vec<NewMemory> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let make = |request| match request {
            GrowthRequest::Page(plan) => {
                NewMemory::Page(plan, Page::new(&self.device, &self.pages, plan, &mut encoder))
            }
            GrowthRequest::Tables(rows) => {
                NewMemory::Tables(Box::new(Tables::new(&self.device, &self.tables, rows, &mut encoder)))
            }
        };
        let made = requests.into_iter().map(make).collect();
        self.queue.submit([encoder.finish()]);
        made
    }
}

pub(crate) struct PageMaker {
    factory: Factory,
    background: Background<Vec<NewMemory>>,
    making: Option<Ticket>,
    /// These two are equal unless a batch is being made.
    started: PageCount,
    received: PageCount,
}

impl PageMaker {
    pub fn new(device: &Device, pages: PageLayouts, tables: TableLayout) -> Self {
        let mut options = BackgroundOptions::new(1);
        options.capacity = QUEUE_CAPACITY;
        Self {
            factory: Factory { device: device.device.clone(), queue: device.queue.clone(), pages, tables },
            background: Background::with_options(options),
            making: None,
            started: PageCount::default(),
            received: PageCount::default(),
        }
    }

    pub fn start(&mut self, requests: Vec<GrowthRequest>) {
        assert!(self.making.is_none(), "batches are made one at a time");
        self.started.0 += requests.len() as u64;
        let factory = self.factory.clone();
        self.making = self.background.submit(Priority::default(), "make_page", 0, move |_| factory.make(requests)).ok();
    }

    /// How many pages have been made by now.
    pub fn poll(&self) -> PageCount {
        if self.making.is_some_and(|ticket| self.background.is_finished(ticket)) { self.started } else { self.received }
    }

    /// Waits for the batch that is being made, if there is one.
    pub fn wait(&mut self) -> PageCount {
        if let Some(ticket) = self.making {
            self.background.wait_until_finished(ticket);
        }
        self.poll()
    }

    /// Takes the new batch, if `made` says that it is finished. If making it panicked, marks the device as failed.
    pub fn receive(&mut self, made: PageCount, device: &Device) -> Option<Vec<NewMemory>> {
        let ticket = self.making.take_if(|_| made > self.received)?;
        self.received = self.started;
        self.background.wait(ticket)?.map_err(|panic| device.fail(DeviceError::Call(panic.to_string()))).ok()
    }

    pub fn discard(&mut self, value: impl Send + 'static) {
        self.background.discard(value);
    }
}
