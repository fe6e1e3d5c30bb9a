//! The renderer against archives made here. Those that check pixels need an adapter, which may be a software one.

mod drawing;
mod growth;
mod objects;
mod residency;
mod shapes;
mod surfaces;
mod test_scene;
