//! Physics trees: space is divided by the planes of the polygons themselves, until each leaf is all air or all matter.

use glam::Vec3;
use landfall_dat::records::{BspNode, BspTag, BspTree};
use landfall_space::{Aabb, Plane};

use super::mesh::normal_of;

/// Points nearer to a plane than this lie in it.
const THICKNESS: f32 = 1e-3;

/// The part of a polygon that lies within a node.
struct Fragment {
    key: u16,
    points: Vec<Vec3>,
    /// Its plane, until an ancestor of the node has divided space by it.
    plane: Option<Plane>,
}

/// The tree of `polygons`, which are keyed by position and face the air.
pub fn physics_tree(polygons: &[Vec<Vec3>]) -> BspTree {
    let whole = |(key, points): (u16, &Vec<Vec3>)| Fragment {
        key,
        points: points.clone(),
        plane: Some(Plane::through(points[0], normal_of(points))),
    };
    let mut tree = divide((0..).zip(polygons).map(whole).collect(), false);
    let leaves = tree.nodes.iter_mut().filter(|node| node.tag == BspTag::LEAF);
    (0..).zip(leaves).for_each(|(index, leaf)| leaf.leaf_index = index);
    tree
}

fn divide(fragments: Vec<Fragment>, is_solid: bool) -> BspTree {
    let points = || fragments.iter().flat_map(|fragment| fragment.points.iter().copied());
    let sphere = if fragments.is_empty() { Default::default() } else { Aabb::from_points(points()).bounding_sphere() };
    let Some(plane) = fragments.iter().find_map(|fragment| fragment.plane) else {
        let polygons = fragments.iter().map(|fragment| fragment.key).collect();
        return BspTree { nodes: vec![BspNode { sphere, polygons, is_solid, ..BspNode::default() }] };
    };
    let (mut front, mut back) = (Vec::new(), Vec::new());
    for fragment in fragments {
        if fragment.points.iter().all(|&point| plane.distance(point).abs() < THICKNESS) {
            // A polygon belongs with the matter behind it.
            let faces_back = normal_of(&fragment.points).dot(plane.normal) < 0.0;
            if faces_back { front.push(fragment) } else { back.push(Fragment { plane: None, ..fragment }) }
        } else {
            front.extend(fragment.in_front_of(plane));
            back.extend(fragment.in_front_of(plane.flipped()));
        }
    }
    let root = BspNode { tag: BspTag::BOTH, plane, sphere, ..BspNode::default() };
    BspTree::join(root, Some(divide(front, false)), Some(divide(back, true)))
}

impl Fragment {
    fn in_front_of(&self, plane: Plane) -> Option<Self> {
        let mut points = Vec::new();
        for (&from, &to) in self.points.iter().zip(self.points.iter().cycle().skip(1)) {
            let (near, far) = (plane.distance(from), plane.distance(to));
            if near > -THICKNESS {
                points.push(from);
            }
            if near.min(far) <= -THICKNESS && near.max(far) >= THICKNESS {
                points.push(from.lerp(to, near / (near - far)));
            }
        }
        points.iter().any(|&point| plane.distance(point) >= THICKNESS).then_some(Self { points, ..*self })
    }
}

#[cfg(test)]
mod tests {
    use glam::vec3;

    use super::*;
    use crate::kit::Mesh;

    #[test]
    fn leaves_are_solid_inside_matter_and_list_every_polygon() {
        let mut mesh = Mesh::default();
        mesh.obstacle(Vec3::ZERO, Vec3::splat(2.0)).obstacle(vec3(5.0, 0.5, 0.0), vec3(2.0, 2.0, 4.0));
        let tree = physics_tree(&mesh.hull);
        let is_solid = |point| {
            let child = |node: &&BspNode| if node.plane.distance(point) > 0.0 { node.positive } else { node.negative };
            std::iter::successors(tree.root(), |node| Some(&tree.nodes[child(node)? as usize])).last().unwrap().is_solid
        };
        assert!(is_solid(vec3(0.0, 0.0, 1.0)) && is_solid(vec3(5.0, 1.2, 3.0)));
        assert!(!is_solid(vec3(2.5, 0.0, 1.0)) && !is_solid(vec3(0.0, 0.0, 3.0)));
        assert!((0..12).all(|key| tree.nodes.iter().any(|node| node.polygons.contains(&key))));
    }
}
