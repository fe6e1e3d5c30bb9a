//! The program's allocator. It counts the frame's allocations, and pages memory in before the frame needs it.
//!
//! The first touch of a page costs microseconds, so a step that fills a fresh table spends most of its time in the
//! kernel. That cost is paid before frame 0 instead.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use landfall_runtime::{Engine, EngineBuilder};
use landfall_space::Radii;

/// Twice what streaming allocates for a block of a dense town, since its earlier copy may still be retiring.
const HEAP_BYTES_PER_NEAR_BLOCK: usize = 128 << 10;

/// The smallest page of any platform.
const PAGE_BYTES: usize = 4096;

/// glibc caches freed blocks up to this size for each thread, so the frame may be given one from a builder's heap.
/// Resizing it would take that heap's lock, and the frame could wait for the builder. Such blocks are copied instead.
const SMALL_BYTES: usize = 1032;

static COUNT: AtomicU64 = AtomicU64::new(0);

thread_local! {
    // Constant and without a destructor, so that reading it never allocates and never fails.
    static IS_PAGING_IN: Cell<bool> = const { Cell::new(false) };
}

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

/// The system's allocator, with a count.
struct CountingAllocator;

fn count_allocation() {
    if landfall_runtime::is_frame_work() {
        COUNT.fetch_add(1, Relaxed);
    }
}

/// Pages a new block in, if this thread has been asked to.
///
/// # Safety
/// `block` is null, or `size` writable bytes that are zero or not yet initialised.
unsafe fn page_in(block: *mut u8, size: usize) -> *mut u8 {
    if IS_PAGING_IN.get() && !block.is_null() {
        // SAFETY: every offset is within the block, and a zero changes nothing that its owner may read.
        (0..size).step_by(PAGE_BYTES).for_each(|offset| unsafe { block.add(offset).write_volatile(0) });
    }
    block
}

// SAFETY: every block comes from `System` and goes back to it, under the caller's own guarantees, and only a block that
// `System` has just made is paged in.
unsafe impl GlobalAlloc for CountingAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count_allocation();
        // SAFETY: as for the impl.
        unsafe { page_in(System.alloc(layout), layout.size()) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count_allocation();
        // SAFETY: as for the impl.
        unsafe { page_in(System.alloc_zeroed(layout), layout.size()) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if layout.size() > SMALL_BYTES {
            count_allocation();
            // SAFETY: as for the impl.
            return unsafe { System.realloc(block, layout, size) };
        }
        // SAFETY: the caller promises that `size` is valid at this alignment, and that `block` has `layout`.
        unsafe {
            let moved = self.alloc(Layout::from_size_align_unchecked(size, layout.align()));
            if !moved.is_null() {
                moved.copy_from_nonoverlapping(block, layout.size().min(size));
                self.dealloc(block, layout);
            }
            moved
        }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as for the impl.
        unsafe { System.dealloc(block, layout) }
    }
}

/// How many allocations the frames so far have made, on any of their threads, outside wgpu and egui.
pub fn frame_allocations() -> u64 {
    COUNT.load(Relaxed)
}

/// Builds an engine whose tables are paged in, with spare heap for streaming within `radii`.
pub fn build_engine(builder: EngineBuilder, radii: Radii) -> Engine {
    let near_blocks = (2 * radii.near as usize + 1).pow(2);
    paged_in(near_blocks * HEAP_BYTES_PER_NEAR_BLOCK, || builder.build())
}

/// Runs `make` with all that it allocates paged in, and leaves `spare_bytes` of paged-in heap for the steps to come.
fn paged_in<T>(spare_bytes: usize, make: impl FnOnce() -> T) -> T {
    /// Small enough for every allocator to take from its heap, and not straight from the system.
    const PIECE_BYTES: usize = 64 << 10;

    keep_freed_memory();
    IS_PAGING_IN.set(true);
    let made = make();
    let spare: Vec<Vec<u8>> = (0..spare_bytes / PIECE_BYTES).map(|_| Vec::with_capacity(PIECE_BYTES)).collect();
    drop(std::hint::black_box(spare));
    IS_PAGING_IN.set(false);
    made
}

/// Changes three defaults of glibc, which otherwise hands freed memory back to the system inside whichever step frees
/// it, maps each large block afresh, and grows a heap a few pages at a time. Each growth is a system call that can wait
/// for a builder which is mapping a file.
fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes plain values, and locks the heap itself.
    unsafe {
        libc::mallopt(libc::M_TRIM_THRESHOLD, 256 << 20);
        libc::mallopt(libc::M_MMAP_THRESHOLD, 4 << 20);
        libc::mallopt(libc::M_TOP_PAD, 64 << 20);
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;
    use std::sync::{Arc, mpsc};

    use glam::UVec2;
    use landfall_builder::Builder;
    use landfall_dat::Dats;
    use landfall_host::{Connection, LocalHost, Population};
    use landfall_jobs::ClockKind;
    use landfall_profiles::Profile;
    use landfall_render::{Device, Renderer};
    use landfall_runtime::{Driver, Intent, Settings, render_settings};
    use landfall_world::{Plugin, Snapshot};

    use super::*;

    /// Allocates in each of four ways, and says of each whether the count rose.
    fn counted_allocations() -> [bool; 4] {
        let is_counted = |capacity: usize, allocate: fn(&mut Vec<u8>)| {
            let mut bytes = Vec::with_capacity(capacity);
            let before = frame_allocations();
            allocate(black_box(&mut bytes));
            frame_allocations() > before
        };
        [
            is_counted(0, |new| new.push(1)),
            is_counted(0, |zeroed| *zeroed = vec![0; 8]),
            is_counted(8, |small| small.reserve(16)),
            is_counted(2 * SMALL_BYTES, |large| large.reserve(4 * SMALL_BYTES)),
        ]
    }

    /// A plugin that calls [`counted_allocations`] inside the frame.
    struct Allocating(mpsc::Sender<[bool; 4]>);

    impl Plugin for Allocating {
        fn name(&self) -> &str {
            "allocating"
        }

        fn spawned(&mut self, _: &Snapshot) {
            self.0.send(counted_allocations()).unwrap();
        }

        fn removed(&mut self, _: &Snapshot) {}
    }

    #[test]
    fn allocations_are_counted_inside_a_frame_and_not_outside() {
        let dats = Dats::open(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/fixtures/sample-world")).unwrap();
        let (mut profile, (sender, results)) = (Profile::default(), mpsc::channel());
        profile.radii = Radii::new(0, 0).unwrap();
        let settings = Settings::new(UVec2::new(64, 36), profile.radii);
        let renderer = Renderer::new(Device::noop(), &render_settings(&profile, &settings));
        let source = Arc::new(Builder::new(Arc::new(dats)));
        let builder = EngineBuilder::new(source.clone(), renderer, profile, ClockKind::Virtual);
        let mut engine = build_engine(builder.workers(Some(1)).plugin(Allocating(sender)), profile.radii);
        let host = LocalHost::new(&Population::default(), "A9B4".parse().unwrap(), source);
        let mut driver = Driver::new(ClockKind::Virtual, Connection::new(host));
        while !engine.view().has_caught_up() {
            driver.frame(&mut engine, Intent::default(), settings, |_| {}).unwrap();
        }

        let inside = Vec::from_iter(results.try_iter());
        assert!(!inside.is_empty() && inside.iter().all(|&counted| counted == [true; 4]), "{inside:?}");
        // The frames of other tests add to the same count, so one try is not enough.
        assert!((0..1000).any(|_| counted_allocations() == [false; 4]));
    }
}
