mod geometry;
mod place;
mod terrain;
