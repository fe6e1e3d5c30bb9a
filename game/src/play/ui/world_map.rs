//! The world map, on which a click portals.

use super::{
    UiModel,
    theme::{self, BACKGROUND, GOLD, PORTAL, TEXT, arrow, faint},
};
use crate::{
    play::{
        map_image::{self, BLOCKS_PER_TILE, Tile},
        notices::Notice,
        status::UiCommand,
        text::place_label,
    },
    settings::Action,
};
use egui::{
    Align2, Color32, FontId, Painter, Pos2, Rect, Response, Sense, TextureHandle, TextureOptions, Ui, Vec2, pos2, vec2,
};
use landfall_space::{BLOCK_SIDE, BlockId, Place};
use rustc_hash::FxHashSet;
use std::sync::{
    Arc,
    mpsc::{self, Receiver},
};

const MAP_BLOCKS: f32 = 255.0;
/// At this zoom four landblocks fill the view, and the picture has no finer detail.
const ZOOM_MAX: f32 = 64.0;
/// A click within this many points of a marker goes to the marker's place.
const MARKER_REACH: f32 = 8.0;
/// Of the markers within a square of this many points, only the first is drawn.
const MARKER_SPACING: f32 = 8.0;
/// Laying a label out is the costly part of a marker. Zooming in shows those of the others.
const LABELS_TRIED_MAX: usize = 64;

/// The tiles of the map that have been painted and uploaded so far.
pub struct MapTextures {
    arriving: Receiver<Tile>,
    tiles: Vec<(BlockId, TextureHandle)>,
}

impl MapTextures {
    pub fn new(model: &mut UiModel) -> Self {
        let first = model.status.location.place().cell.block();
        let (sender, arriving) = mpsc::channel();
        if let Err(error) = map_image::paint(Arc::clone(model.files.dats()), first, sender) {
            model.notices.push(Notice::warning(format!("cannot start a thread to paint the map: {error}")));
        }
        Self { arriving, tiles: Vec::new() }
    }
}

/// The part of the map that shows. Points of the map are in landblocks, east and north.
pub struct WorldView {
    center: Vec2,
    zoom: f32,
}

impl Default for WorldView {
    fn default() -> Self {
        Self { center: Vec2::splat(MAP_BLOCKS / 2.0), zoom: 1.0 }
    }
}

impl WorldView {
    pub fn show(&mut self, ui: &mut Ui, textures: &mut MapTextures, model: &mut UiModel) {
        for Tile { south_west, image } in textures.arriving.try_iter().take(2) {
            textures.tiles.push((south_west, ui.ctx().load_texture("map", image, TextureOptions::LINEAR)));
        }
        let size = (ui.available_size() - vec2(0.0, 22.0)).max(Vec2::splat(50.0));
        let (response, painter) = ui.allocate_painter(size, Sense::click_and_drag());
        self.pan_and_zoom(ui, &response);

        let area = response.rect;
        painter.rect_filled(area, 0, theme::VOID);
        for (corner, texture) in &textures.tiles {
            let corner = vec2(corner.x().into(), corner.y().into());
            let [from, to] = [corner, corner + Vec2::splat(BLOCKS_PER_TILE.into())].map(|at| self.on_screen(area, at));
            painter.image(
                texture.id(),
                Rect::from_two_pos(from, to),
                Rect::from_min_max(Pos2::ZERO, pos2(1.0, 1.0)),
                Color32::WHITE,
            );
        }
        let marker = self.markers(&painter, &response, model);
        let here = model.status.location.place();
        painter.add(arrow(self.on_screen(area, on_map(&here)), here.heading.degrees()));

        let pointed = marker.or_else(|| {
            let place = ground_at(self.map_point(area, response.hover_pos()?))?;
            Some((place_label(&place), place))
        });
        match pointed {
            Some((name, _)) if !model.allows(Action::GoTo) => drop(ui.label(name)),
            None if !model.allows(Action::GoTo) => drop(ui.label(faint("Scroll to zoom, drag to move"))),
            Some((name, place)) => {
                ui.label(format!("Click to portal to {name}"));
                model.commands.extend(response.clicked().then_some(UiCommand::Portal(place)));
            }
            None => drop(ui.label(faint("Click to portal, scroll to zoom, drag to move"))),
        }
    }

    /// Draws the named places and the bookmarks. Returns the one that is pointed at.
    fn markers(&self, painter: &Painter, response: &Response, model: &UiModel) -> Option<(String, Place)> {
        let places = model.files.places().iter().map(|named| (&named.name, named.place, GOLD));
        let bookmarks =
            model.bookmarks.list.iter().filter_map(|bookmark| Some((&bookmark.name, bookmark.coordinates()?, PORTAL)));
        let (area, pointer, mut squares) = (response.rect, response.hover_pos(), FxHashSet::default());
        let located = places
            .chain(bookmarks)
            .map(|(name, place, color)| (self.on_screen(area, on_map(&place)), name, place, color));
        let square = |at: Pos2| [at.x, at.y].map(|points| (points / MARKER_SPACING) as i32);
        let shown = Vec::from_iter(located.filter(|&(at, ..)| area.contains(at) && squares.insert(square(at))));
        for &(at, .., color) in &shown {
            painter.circle_filled(at, 4.5, Color32::BLACK);
            painter.circle_filled(at, 3.5, color);
        }
        let mut labels = Vec::<Rect>::new();
        for &(at, name, ..) in shown.iter().take(LABELS_TRIED_MAX) {
            let text = painter.layout_no_wrap(name.clone(), FontId::proportional(12.0), TEXT);
            let side =
                if at.x + 10.0 + text.size().x < area.right() { Align2::LEFT_CENTER } else { Align2::RIGHT_CENTER };
            let label = side.anchor_size(at - side.to_sign() * 10.0, text.size());
            let label = Rect::from_min_size(label.min.min(area.max - label.size()).max(area.min), label.size());
            if !labels.iter().any(|earlier| earlier.intersects(label)) {
                painter.rect_filled(label.expand2(vec2(3.0, 0.0)), 3, BACKGROUND);
                painter.galley(label.min, text, TEXT);
                labels.push(label);
            }
        }
        let pointer = pointer?;
        let nearest = shown.into_iter().min_by(|a, b| pointer.distance_sq(a.0).total_cmp(&pointer.distance_sq(b.0)));
        nearest.filter(|&(at, ..)| pointer.distance(at) < MARKER_REACH).map(|(_, name, place, _)| (name.clone(), place))
    }

    /// Zooming keeps the point under the pointer where it is.
    fn pan_and_zoom(&mut self, ui: &Ui, response: &Response) {
        let area = response.rect;
        if let Some(pointer) = response.hover_pos() {
            let before = self.map_point(area, pointer);
            self.zoom = (self.zoom * theme::wheel_zoom(ui)).clamp(1.0, ZOOM_MAX);
            self.center += before - self.map_point(area, pointer);
        }
        self.center -= response.drag_delta() / self.scale(area);
        let reach = Vec2::splat(MAP_BLOCKS / 2.0 / self.zoom);
        self.center = self.center.max(reach).min(Vec2::splat(MAP_BLOCKS) - reach);
    }

    /// Points of the screen for each landblock. The y is negative because north is up.
    fn scale(&self, area: Rect) -> Vec2 {
        vec2(1.0, -1.0) * area.size().min_elem() * self.zoom / MAP_BLOCKS
    }

    fn on_screen(&self, area: Rect, point: Vec2) -> Pos2 {
        area.center() + (point - self.center) * self.scale(area)
    }

    fn map_point(&self, area: Rect, pointer: Pos2) -> Vec2 {
        self.center + (pointer - area.center()) / self.scale(area)
    }
}

/// A dungeon's rooms may lie far from their landblock, so they are shown at its edge.
fn on_map(place: &Place) -> Vec2 {
    let (block, within) = (place.cell.block(), (place.xy / BLOCK_SIDE).clamp(glam::Vec2::ZERO, glam::Vec2::ONE));
    vec2(f32::from(block.x()) + within.x, f32::from(block.y()) + within.y)
}

fn ground_at(point: Vec2) -> Option<Place> {
    let block = BlockId::default().offset(point.x.floor() as i32, point.y.floor() as i32)?;
    Some(Place::on_ground(block, glam::Vec2::new(point.x, point.y).fract() * BLOCK_SIDE))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_click_on_a_place_leads_to_that_place() {
        let (view, area) = (
            WorldView { center: vec2(160.0, 170.0), zoom: 8.0 },
            Rect::from_min_size(pos2(40.0, 30.0), vec2(600.0, 400.0)),
        );
        let at = view.on_screen(area, on_map(&"42.1N, 33.6E".parse().unwrap()));
        assert!(at.x > area.center().x && at.y < area.center().y, "it lies to the north-east");
        assert_eq!(place_label(&ground_at(view.map_point(area, at)).unwrap()), "42.1N, 33.6E");
        assert_eq!([vec2(-0.1, 9.0), vec2(9.0, 255.0)].map(ground_at), [None; 2]);
    }
}
