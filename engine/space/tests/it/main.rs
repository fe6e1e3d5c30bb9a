mod geometry;
mod motion;
mod place;
mod terrain;
