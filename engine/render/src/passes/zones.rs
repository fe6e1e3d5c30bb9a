//! GPU zones for Tracy: how long the GPU took over a frame's uploads, and over each of its passes.
//!
//! The boundaries between zones are the timestamps of empty passes, which every adapter with timestamps can write.
//! They are recorded only while a viewer is attached.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use landfall_jobs::telemetry::tracy_client::{Client, GpuContext, GpuContextType, GpuSpan};
use wgpu::BufferUsages;

use crate::Device;

/// In the order in which a frame records them.
const NAMES: [&str; 4] = ["uploads", "shadows", "world", "overlay"];
const TIMESTAMPS: u32 = NAMES.len() as u32 + 1;
const BYTES: u64 = TIMESTAMPS as u64 * wgpu::QUERY_SIZE as u64;

/// More frames than are ever in flight. If all are in use, a frame gets no zones.
const READBACKS: usize = 4;

/// One frame's timestamps, while they are read back from the GPU.
struct Readback {
    buffer: wgpu::Buffer,
    is_mapped: Arc<AtomicBool>,
    spans: Vec<GpuSpan>,
    written: u32,
}

pub(crate) struct GpuZones {
    context: GpuContext,
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    idle: Vec<Readback>,
    open: Option<Readback>,
    /// Oldest first, which is how Tracy wants its timestamps.
    in_flight: VecDeque<Readback>,
}

impl GpuZones {
    /// `None` unless Tracy has been started and the adapter has timestamps.
    pub fn new(device: &Device) -> Option<Self> {
        let client =
            Client::running().filter(|_| device.device.features().contains(wgpu::Features::TIMESTAMP_QUERY))?;
        let buffer = |usage| {
            let descriptor =
                wgpu::BufferDescriptor { label: Some("zones"), size: BYTES, usage, mapped_at_creation: false };
            device.device.create_buffer(&descriptor)
        };
        let ty = wgpu::QueryType::Timestamp;
        let queries = device.device.create_query_set(&wgpu::QuerySetDescriptor { label: None, ty, count: TIMESTAMPS });
        let resolved = buffer(BufferUsages::QUERY_RESOLVE | BufferUsages::COPY_SRC);
        let readback = |_| Readback {
            buffer: buffer(BufferUsages::COPY_DST | BufferUsages::MAP_READ),
            is_mapped: Arc::default(),
            spans: Vec::with_capacity(NAMES.len()),
            written: 0,
        };
        let mut idle: Vec<_> = (0..READBACKS).map(readback).collect();

        // Tracy lines the GPU's clock up with its own from one timestamp taken now.
        let mut encoder = device.device.create_command_encoder(&Default::default());
        (0..TIMESTAMPS).for_each(|_| idle[0].write_timestamp(&mut encoder, &queries));
        idle[0].resolve(&mut encoder, &queries, &resolved);
        device.queue.submit([encoder.finish()]);
        device.poll(wgpu::PollType::wait_indefinitely());
        let [.., now] = idle[0].read()?;
        let kind = match device.info.backend {
            wgpu::Backend::Vulkan => GpuContextType::Vulkan,
            wgpu::Backend::Dx12 => GpuContextType::Direct3D12,
            wgpu::Backend::Gl => GpuContextType::OpenGL,
            _ => GpuContextType::Invalid,
        };
        let period = device.queue.get_timestamp_period();
        let context = client.new_gpu_context(Some(&device.info.name), kind, now, period).ok()?;
        Some(Self { context, queries, resolved, idle, open: None, in_flight: VecDeque::with_capacity(READBACKS) })
    }

    /// Reports the frames that have been read back, and begins this frame's first zone.
    pub fn begin(&mut self, encoder: &mut wgpu::CommandEncoder) {
        while let Some(times) = self.in_flight.front_mut().and_then(Readback::read) {
            let mut readback = self.in_flight.pop_front().expect("it has just been read");
            for (span, times) in readback.spans.drain(..).zip(times.windows(2)) {
                span.upload_timestamp_start(times[0]);
                span.upload_timestamp_end(times[1]);
            }
            self.idle.push(readback);
        }
        self.open = self.idle.pop_if(|_| landfall_jobs::telemetry::is_connected());
        self.next(encoder);
    }

    /// Ends a zone and begins the next. After the last, it starts reading the timestamps back.
    pub fn next(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let Some(readback) = &mut self.open else { return };
        readback.spans.last_mut().map(GpuSpan::end_zone);
        let name = NAMES.get(readback.written as usize);
        readback.write_timestamp(encoder, &self.queries);
        match name {
            Some(name) => readback.spans.extend(self.context.span_alloc(name, "", "", 0)),
            None => {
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
