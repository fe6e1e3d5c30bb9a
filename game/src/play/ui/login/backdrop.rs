//! A coast at dusk, which hides the world behind the login screen.

use egui::{Color32, Context, LayerId, Mesh, pos2};

/// The sky's colours, each at its share of the window's height.
const SKY: [(f32, Color32); 4] = [
    (0.0, Color32::from_rgb(7, 10, 24)),
    (0.45, Color32::from_rgb(28, 34, 72)),
    (0.68, Color32::from_rgb(104, 70, 98)),
    (0.8, Color32::from_rgb(214, 138, 96)),
];
/// The ridges from the farthest, each with its mean height and its colour.
const RIDGES: [(f32, Color32); 3] = [
    (0.74, Color32::from_rgb(58, 48, 82)),
    (0.81, Color32::from_rgb(30, 30, 56)),
    (0.9, Color32::from_rgb(12, 15, 30)),
];
const STARS: usize = 120;
const RIDGE_COLUMNS: u32 = 160;

pub fn show(context: &Context) {
    let (window, painter) = (context.content_rect(), context.layer_painter(LayerId::background()));
    let at = |x: f32, y: f32| window.lerp_inside(egui::vec2(x, y));
    painter.rect_filled(window, 0, SKY[SKY.len() - 1].1);
    painter.add(strip(SKY.map(|(y, color)| ([at(0.0, y), at(1.0, y)], color))));

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..STARS {
        let (x, y, brightness) = (random.f32(), random.f32(), random.f32());
        painter.circle_filled(
            at(x, 0.6 * y),
            0.5 + 0.7 * brightness,
            Color32::WHITE.gamma_multiply(brightness * (1.0 - y)),
        );
    }
    for (height, color) in RIDGES {
        let phases = [(); 4].map(|()| random.f32() * std::f32::consts::TAU);
        let rise = |x: f32| {
            let waves = phases.iter().zip([5.0, 11.0, 23.0, 53.0]);
            waves.map(|(phase, frequency)| (x * frequency + phase).sin() * 0.16 / frequency).sum::<f32>()
        };
        let tops = Vec::from_iter(
            (0..=RIDGE_COLUMNS).map(|column| column as f32 / RIDGE_COLUMNS as f32).map(|x| at(x, height - rise(x))),
        );
        painter.add(strip(tops.iter().map(|&top| ([top, pos2(top.x, window.bottom())], color))));
        // A mesh has hard edges, and a line has smooth ones.
        painter.line(tops, (1.5, color));
    }
}

/// Joins each pair of points to the next.
fn strip(pairs: impl IntoIterator<Item = ([egui::Pos2; 2], Color32)>) -> Mesh {
    let mut mesh = Mesh::default();
    pairs.into_iter().for_each(|(pair, color)| pair.into_iter().for_each(|point| mesh.colored_vertex(point, color)));
    (2..mesh.vertices.len() as u32).for_each(|last| mesh.add_triangle(last - 2, last - 1, last));
    mesh
}
