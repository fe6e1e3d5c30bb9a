//! A buffer that the CPU fills and the GPU copies from, again and again.

#[derive(Clone, PartialEq)]
pub(crate) struct MappedBuffer(wgpu::Buffer);

impl MappedBuffer {
    /// It starts out mapped, with every page touched, which keeps page faults out of the frames.
    pub fn new(device: &wgpu::Device, bytes: u64) -> Self {
        let buffer = Self(device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("staging"),
            size: bytes,
            usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
            mapped_at_creation: true,
        }));
        if let Some(mut view) = buffer.view(0..bytes) {
            view.slice(..).fill(0);
        }
        buffer
    }

    pub fn bytes(&self) -> u64 {
        self.0.size()
    }

    /// `None` while the GPU has the buffer, and once the device is lost. Any thread may hold a view, and views that
    /// exist together must not overlap.
    pub fn view(&self, range: std::ops::Range<u64>) -> Option<wgpu::BufferViewMut> {
        self.0.get_mapped_range_mut(range).ok()
    }

    /// No view of it may exist meanwhile.
    pub fn is_mapped(&self) -> bool {
        self.view(0..wgpu::COPY_BUFFER_ALIGNMENT).is_some()
    }

    /// The buffer, for `encoder` to copy from. It must be unmapped before those commands are submitted, and is mapped
    /// again by the poll that finds them complete.
    pub fn lend_to(&self, encoder: &mut wgpu::CommandEncoder) -> &wgpu::Buffer {
        // An error is ignored here: `view` then returns `None`.
        encoder.map_buffer_on_submit(&self.0, wgpu::MapMode::Write, .., |_| {});
        &self.0
    }

    pub fn unmap(&self) {
        self.0.unmap();
    }
}
