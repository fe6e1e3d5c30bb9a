//! How long the GPU took over a frame's uploads, and over each of its passes: for reports, and as zones for Tracy.
//!
//! The boundaries between zones are the timestamps of empty passes, which every adapter with timestamps can write.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use landfall_jobs::telemetry;
use landfall_jobs::telemetry::tracy_client::{Client, GpuContext, GpuContextType, GpuSpan};
use wgpu::BufferUsages;

use crate::Device;
use crate::fences::LATENCY_FRAMES;

/// The parts of a frame that the GPU is timed in, in the order in which a frame records them.
pub const GPU_PASSES: [&str; 4] = ["uploads", "shadows", "world", "overlay"];
const TIMESTAMPS: u32 = GPU_PASSES.len() as u32 + 1;
const BYTES: u64 = TIMESTAMPS as u64 * wgpu::QUERY_SIZE as u64;

/// More frames than are ever in flight. If all are in use, a frame is not timed.
const READBACKS: usize = 4;

/// The GPU's time in one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GpuTimes {
    /// Times are read back two or more frames after the one that they are of.
    pub frames_ago: u32,
    /// For each of [`GPU_PASSES`].
    pub passes: [Duration; GPU_PASSES.len()],
}

/// One frame's timestamps, while they are read back from the GPU.
struct Readback {
    buffer: wgpu::Buffer,
    is_mapped: Arc<AtomicBool>,
    frame: u64,
    /// Empty unless a viewer was attached when the frame began.
    spans: Vec<GpuSpan>,
    written: u32,
}

pub(crate) struct GpuZones {
    /// `None` unless Tracy has been started.
    tracy: Option<GpuContext>,
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    nanoseconds_per_tick: f32,
    frame: u64,
    idle: Vec<Readback>,
    open: Option<Readback>,
    /// Oldest first, which is how Tracy wants its timestamps.
    in_flight: VecDeque<Readback>,
    /// Those that were read back in the last frame.
    pub times: Option<GpuTimes>,
}

impl GpuZones {
    /// `None` unless the adapter has timestamps.
    pub fn new(device: &Device) -> Option<Self> {
        if !device.device.features().contains(wgpu::Features::TIMESTAMP_QUERY) {
            return None;
        }
        let buffer = |usage| {
            let descriptor =
                wgpu::BufferDescriptor { label: Some("zones"), size: BYTES, usage, mapped_at_creation: false };
            device.device.create_buffer(&descriptor)
        };
        let readback = |_| Readback {
            buffer: buffer(BufferUsages::COPY_DST | BufferUsages::MAP_READ),
            is_mapped: Arc::default(),
            frame: 0,
            spans: Vec::with_capacity(GPU_PASSES.len()),
            written: 0,
        };
        let ty = wgpu::QueryType::Timestamp;
        let mut zones = Self {
            tracy: None,
            queries: device.device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count: TIMESTAMPS }),
            resolved: buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC),
            nanoseconds_per_tick: device.queue.get_timestamp_period(),
            frame: 0,
            idle: (0..READBACKS).map(readback).collect(),
            open: None,
            in_flight: VecDeque::with_capacity(READBACKS),
            times: None,
        };
        zones.tracy = Client::running().and_then(|client| zones.tracy_context(client, device));
        Some(zones)
    }

    /// Tracy lines the GPU's clock up with its own from one timestamp taken now.
    fn tracy_context(&mut self, client: Client, device: &Device) -> Option<GpuContext> {
        let (mut encoder, readback) = (device.device.create_command_encoder(&Default::default()), &mut self.idle[0]);
        (0..TIMESTAMPS).for_each(|_| readback.write_timestamp(&mut encoder, &self.queries));
        readback.resolve(&mut encoder, &self.queries, &self.resolved);
        device.queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely());
        let Some([.., now]) = readback.read() else {
            self.idle.swap_remove(0);
            return None;
        };
        let kind = match device.info.backend {
            wgpu::Backend::Vulkan => GpuContextType::Vulkan,
            wgpu::Backend::Dx12 => GpuContextType::Direct3D12,
            wgpu::Backend::Gl => GpuContextType::OpenGL,
            _ => GpuContextType::Invalid,
        };
        client.new_gpu_context(Some(&device.info.name), kind, now, self.nanoseconds_per_tick).ok()
    }

    /// Takes the times of an earlier frame, and begins this frame's first zone.
    pub fn begin(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.frame += 1;
        self.times = self.read_oldest();
        self.open = self.idle.pop().map(|readback| Readback { frame: self.frame, ..readback });
        self.next(encoder);
    }

    /// It leaves a frame until the virtual clock would have waited for it, so that every replay reads it in the same frame.
    fn read_oldest(&mut self) -> Option<GpuTimes> {
        let ticks = self.in_flight.front_mut().filter(|oldest| oldest.frame + LATENCY_FRAMES <= self.frame)?.read()?;
        let mut readback = self.in_flight.pop_front()?;
        for (span, ticks) in readback.spans.drain(..).zip(ticks.windows(2)) {
            span.upload_timestamp_start(ticks[0]);
            span.upload_timestamp_end(ticks[1]);
        }
        let nanoseconds = |pass: usize| ticks[pass + 1].wrapping_sub(ticks[pass]) as f32 * self.nanoseconds_per_tick;
        let passes = std::array::from_fn(|pass| Duration::from_nanos(nanoseconds(pass) as u64));
        let frames_ago = (self.frame - readback.frame) as u32;
        self.idle.push(readback);
        Some(GpuTimes { frames_ago, passes })
    }

    /// Ends a zone and begins the next. After the last, it starts reading the timestamps back.
    pub fn next(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let Some(readback) = &mut self.open else { return };
        // A frame has all its zones in Tracy, or none.
        let is_traced = if readback.written == 0 { telemetry::is_connected() } else { !readback.spans.is_empty() };
        readback.spans.last_mut().map(GpuSpan::end_zone);
        let name = GPU_PASSES.get(readback.written as usize);
        readback.write_timestamp(encoder, &self.queries);
        match (name, self.tracy.as_ref().filter(|_| is_traced)) {
            (Some(name), Some(tracy)) => readback.spans.extend(tracy.span_alloc(name, "", "", 0)),
            (Some(_), None) => {}
            (None, _) => {
                readback.resolve(encoder, &self.queries, &self.resolved);
                self.in_flight.extend(self.open.take());
            }
        }
    }
}

impl Readback {
    fn write_timestamp(&mut self, encoder: &mut wgpu::CommandEncoder, query_set: &wgpu::QuerySet) {
        let timestamp_writes = Some(wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: None,
            end_of_pass_write_index: Some(self.written),
        });
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label: None, timestamp_writes });
        self.written += 1;
    }

    fn resolve(&self, encoder: &mut wgpu::CommandEncoder, queries: &wgpu::QuerySet, resolved: &wgpu::Buffer) {
        encoder.resolve_query_set(queries, 0..TIMESTAMPS, resolved, 0);
        encoder.copy_buffer_to_buffer(resolved, 0, &self.buffer, 0, BYTES);
        let is_mapped = Arc::clone(&self.is_mapped);
        // Relaxed is enough: wgpu itself synchronises access to the buffer.
        let on_mapped = move |mapping: Result<(), _>| is_mapped.store(mapping.is_ok(), Ordering::Relaxed);
        encoder.map_buffer_on_submit(&self.buffer, wgpu::MapMode::Read, .., on_mapped);
    }

    /// The timestamps, if they have been read back. It can then be used for another frame.
    fn read(&mut self) -> Option<[i64; TIMESTAMPS as usize]> {
        if !self.is_mapped.swap(false, Ordering::Relaxed) {
            return None;
        }
        let times = bytemuck::pod_read_unaligned(&self.buffer.get_mapped_range(..).ok()?);
        self.buffer.unmap();
        self.written = 0;
        Some(times)
    }
}
