//! The renderer against archives made here. The tests in `drawing` need a real adapter, which may be a software one.

mod drawing;
mod residency;
mod shapes;
mod test_scene;
