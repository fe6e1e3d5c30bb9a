//! Hair, beards and hats, which are one part that moves with the head.

use glam::{Vec3, vec2, vec3};

use super::dyes::Fabrics;
use super::figure::{HEAD_CENTRE, HEAD_RADII};
use crate::kit::{Corner, Material, Mesh};
use crate::math::{Pose, compass, mix, ramp};

#[derive(Clone, Copy)]
enum Hair {
    Short,
    Bearded,
    Long,
    Bun,
    Plaits,
}

#[derive(Clone, Copy)]
enum Hat {
    None,
    /// With a feather.
    Cap,
    Straw,
    Pointed,
    Hood,
    Garland,
}

#[derive(Clone, Copy)]
pub struct Style(Hair, Hat);

/// The world's description swaps them in by their numbers, so keep their order.
pub const STYLES: [Style; 12] = [
    Style(Hair::Short, Hat::None),
    Style(Hair::Short, Hat::Cap),
    Style(Hair::Short, Hat::Straw),
    Style(Hair::Short, Hat::Hood),
    Style(Hair::Bearded, Hat::None),
    Style(Hair::Bearded, Hat::Cap),
    Style(Hair::Bearded, Hat::Pointed),
    Style(Hair::Long, Hat::None),
    Style(Hair::Long, Hat::Garland),
    Style(Hair::Long, Hat::Straw),
    Style(Hair::Bun, Hat::None),
    Style(Hair::Plaits, Hat::Garland),
];

/// Covers the head, `gap` metres off it, from the crown down to so many degrees at the face and at the back.
fn cover(mesh: &mut Mesh, material: Material, sides: usize, gap: f32, [front, back]: [f32; 2]) {
    let rows = sides / 3 + 1;
    mesh.sheet(material, sides, rows, |column, row| {
        let uv = vec2(column as f32 / sides as f32, 1.0 - row as f32 / rows as f32);
        let around = compass(-360.0 * uv.x);
        let latitude = compass(uv.y * mix(front, back, ramp(0.9, -0.5, around.y)));
        let normal = (around * latitude.x).extend(latitude.y);
        Corner { position: normal * (HEAD_RADII + gap), normal, uv }
    });
}

impl Style {
    pub fn mesh(self, fabrics: &Fabrics, sides: usize) -> Mesh {
        let Fabrics { hair, hat, trim, straw, .. } = *fabrics;
        let (mut mesh, few) = (Mesh::default(), sides / 2 + 1);
        let round = |radius: f32, z: f32| vec3(radius, radius * 1.06, z);
        cover(&mut mesh, hair, sides, 0.016, [60.0, 128.0]);
        match self.0 {
            Hair::Short => {}
            Hair::Bearded => _ = mesh.ball(hair, vec3(0.0, 0.06, -0.135), vec3(0.085, 0.07, 0.065), few),
            Hair::Long => {
                let rings = [vec3(0.11, 0.15, -0.32), vec3(0.15, 0.155, -0.14), vec3(0.14, 0.15, 0.03)];
                mesh.partial_shell(hair.two_sided(), few, 0.2..0.8, &rings);
            }
            Hair::Bun => _ = mesh.ball(hair, vec3(0.0, -0.125, 0.11), Vec3::splat(0.07), few),
            Hair::Plaits => {
                for side in [-1.0, 1.0] {
                    let at = |x: f32, y, z| vec3(side * x, y, z);
                    let plait =
                        [(at(0.11, 0.13, -0.42), 0.012), (at(0.13, 0.08, -0.2), 0.034), (at(0.115, -0.03, 0.0), 0.04)];
                    mesh.tube(hair, few - 2, &plait);
                }
            }
        }
        match self.1 {
            Hat::None => {}
            Hat::Cap => {
                mesh.shell(hat, sides, &[round(0.13, 0.08), round(0.18, 0.135), round(0.12, 0.19), round(0.0, 0.2)]);
                let feather =
                    [(vec3(0.14, 0.02, 0.13), 0.008), (vec3(0.17, -0.07, 0.25), 0.028), (vec3(0.17, -0.2, 0.31), 0.0)];
                mesh.tube(trim, 4, &feather);
            }
            Hat::Straw => {
                let rings = [round(0.27, 0.06), round(0.135, 0.105), round(0.11, 0.2), round(0.0, 0.215)];
                mesh.shell(straw.two_sided(), sides, &rings).shell(
                    hat,
                    sides,
                    &[round(0.142, 0.1), round(0.132, 0.14)],
                );
            }
            Hat::Pointed => {
                _ = mesh.shell(
                    hat.two_sided(),
                    sides,
                    &[round(0.23, 0.08), round(0.125, 0.115), round(0.07, 0.27), round(0.0, 0.44)],
                )
            }
            Hat::Hood => {
                cover(&mut mesh, hat.two_sided(), sides, 0.04, [50.0, 160.0]);
                mesh.tube(
                    hat,
                    few - 2,
                    &[(vec3(0.0, -0.27, -0.12), 0.0), (vec3(0.0, -0.22, 0.02), 0.04), (vec3(0.0, -0.1, 0.08), 0.09)],
                );
            }
            Hat::Garland => {
                for flower in 0..sides {
                    let at = (compass(360.0 * flower as f32 / sides as f32) * vec2(0.122, 0.132)).extend(0.095);
                    mesh.ball([hat, trim][flower % 2], at, Vec3::splat(0.036), 4);
                }
            }
        }
        Mesh::default().add(&mesh, Pose::at(HEAD_CENTRE)).clone()
    }
}
