//! One network of roads: each settlement in turn takes the easiest way to the roads that exist already.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use glam::IVec2;

use super::grid::{COARSE, COARSE_SIDE, Grid, NEIGHBOURS, SIDE};
use crate::layout::{SITES, SiteKind, is_street};
use landfall_space::CELL_SIDE;

pub fn generate(heights: &Grid<f32>, rivers: &Grid<bool>, hamlets: &[IVec2]) -> Grid<bool> {
    let mut paved = Grid::filled(SIDE, false);
    let mut settlements = Vec::new();
    // In a settlement a road keeps to the streets, which run along the compass.
    let mut built_up = Grid::filled(COARSE_SIDE, false);
    for site in &SITES {
        let centre = site.vertex();
        match site.kind {
            SiteKind::Town(radius) => paved.stamp(centre.as_vec2(), radius / CELL_SIDE, |paved, vertex, _| {
                *paved = is_street(vertex - centre, radius);
            }),
            SiteKind::Hub => paved.stamp(centre.as_vec2(), 1.0, |paved, _, _| *paved = true),
            SiteKind::Fair | SiteKind::Glade | SiteKind::Lookout => continue,
        }
        settlements.push((centre / COARSE, site.level_radius()));
    }
    settlements.extend(hamlets.iter().map(|&vertex| (vertex / COARSE, 0.0)));
    for &(node, radius) in &settlements {
        built_up.stamp(node.as_vec2(), radius / COARSE as f32 + 0.1, |built_up, _, _| *built_up = true);
    }

    let cost = |node: IVec2, step: IVec2| {
        let diagonal = step.x != 0 && step.y != 0;
        if diagonal && (built_up[node] || built_up[node + step]) {
            return None;
        }
        let stretch = |along: i32| {
            let (from, to) = (node * COARSE + step * along, node * COARSE + step * (along + 1));
            let climb = heights[to].max(0.0) - heights[from].max(0.0);
            let wading = if heights[to] <= 0.0 || rivers[to] { 150.0 } else { 0.0 };
            (if diagonal { 14.0 } else { 10.0 }) + climb * climb + wading
        };
        Some((0..COARSE).map(stretch).sum::<f32>() as u32)
    };
    let mut network = Grid::filled(COARSE_SIDE, false);
    network[settlements[0].0] = true;
    for &(start, _) in &settlements[1..] {
        for pair in cheapest_path(start, &network, cost).windows(2) {
            network[pair[1]] = true;
            (0..=COARSE).for_each(|along| paved[pair[0] * COARSE + (pair[1] - pair[0]) * along] = true);
        }
    }
    paved
}

/// Dijkstra's search from `start` to any node of `network`. The path is returned from the network outwards.
fn cheapest_path(start: IVec2, network: &Grid<bool>, cost: impl Fn(IVec2, IVec2) -> Option<u32>) -> Vec<IVec2> {
    let mut came_from = Grid::filled(COARSE_SIDE, None);
    let mut best = Grid::filled(COARSE_SIDE, u32::MAX);
    best[start] = 0;
    let mut frontier = BinaryHeap::from([Reverse((0, start.to_array()))]);
    while let Some(Reverse((so_far, key))) = frontier.pop() {
        let node = IVec2::from(key);
        if network[node] {
            return std::iter::successors(Some(node), |&node| came_from[node]).collect();
        }
        if so_far > best[node] {
            continue;
        }
        for step in NEIGHBOURS.into_iter().filter(|&step| network.contains(node + step)) {
            if let Some(total) = cost(node, step).map(|cost| so_far + cost).filter(|&total| total < best[node + step]) {
                best[node + step] = total;
                came_from[node + step] = Some(node);
                frontier.push(Reverse((total, (node + step).to_array())));
            }
        }
    }
    unreachable!("every node has a way along the compass to every other")
}
