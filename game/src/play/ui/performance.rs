//! The performance overlay: frames against the budget, the lanes, the last overruns, and the state of each landblock.

use super::{
    UiModel,
    theme::{BORDER, FAINT, GOLD, TEXT, WARNING, anchored_area, faint, with_background},
};
use crate::{
    play::performance_monitor::{LANES, PerformanceMonitor, StreamingSnapshot},
    report::TERMS,
};
use egui::{
    Align2, Color32, Context, FontId, Grid, Mesh, Rect, Sense, Stroke, TextStyle, TextWrapMode, Ui, Vec2, pos2, vec2,
};
use indicatif::{HumanBytes, HumanCount};
use landfall_jobs::Lane;
use landfall_measure::{Event, EventKind, FrameTimes, RECENT_FRAMES};
use landfall_render::GPU_PASSES;
use landfall_space::BlockId;
use landfall_stream::{BlockStatus, Progress, lanes};
use std::time::Duration;

const GRAPH: Vec2 = vec2(RECENT_FRAMES as f32, 64.0);
const MINIMAP_SIDE: f32 = 124.0;
const BUILDING: Color32 = Color32::from_rgb(96, 100, 116);
const FAILED: Color32 = Color32::from_rgb(230, 50, 60);

pub fn show(context: &Context, model: &UiModel) {
    let monitor = model.monitor;
    anchored_area("performance", Align2::LEFT_TOP).show(context, |ui| {
        with_background(ui, |ui| {
            ui.style_mut().override_text_style = Some(TextStyle::Small);
            ui.style_mut().wrap_mode = Some(TextWrapMode::Extend);
            ui.spacing_mut().item_spacing.y = 2.0;
            ui.spacing_mut().interact_size.y = 0.0;
            ui.label(faint(&model.status.adapter));
            frame_lines(ui, monitor);
            gpu_lines(ui, monitor);
            graph(ui, monitor);
            lane_table(ui, monitor);
            ui.horizontal(|ui| minimap(ui, &monitor.streaming, model.status.location.place().cell.block()));
            if monitor.flight.overruns().is_empty() {
                ui.label(faint("No step has overrun"));
            }
            for overrun @ &Event { name, kind, .. } in monitor.flight.overruns().iter().rev() {
                let EventKind::Step { lane, subject, .. } = kind else { continue };
                let (subject, us) = ((TERMS.describe)(name, subject), overrun.cost().as_micros());
                ui.colored_label(WARNING, format!("{name} of {subject} took {us} us in lane {lane}"));
            }
        })
    });
}

fn milliseconds(time: Duration) -> f32 {
    time.as_secs_f32() * 1e3
}

/// The mean and the maximum over the frames that are kept, in milliseconds.
fn mean_and_max(monitor: &PerformanceMonitor, time: impl Fn(&FrameTimes<LANES>) -> Duration) -> (f32, f32) {
    let times = monitor.flight.frames().iter().map(|frame| milliseconds(time(frame)));
    (times.clone().sum::<f32>() / monitor.flight.frames().len().max(1) as f32, times.fold(0.0, f32::max))
}

fn frame_lines(ui: &mut Ui, monitor: &PerformanceMonitor) {
    let rate = 1e3 / mean_and_max(monitor, |times| times.interval).0.max(0.01);
    let (mean, max) = mean_and_max(monitor, |times| times.frame);
    ui.label(format!("{rate:.0} frames a second; frame {mean:.2} ms, at most {max:.2}"));
    let (work, span) = (mean_and_max(monitor, |times| times.work).0, mean_and_max(monitor, |times| times.span).0);
    ui.label(format!("work {work:.2} ms over span {span:.2} ms is {:.1}", work / span.max(0.001)));
}

/// These explain a low frame rate when the frame's own time does not.
fn gpu_lines(ui: &mut Ui, monitor: &PerformanceMonitor) {
    let (times, draws) = (&monitor.gpu_times, monitor.draws);
    let wait = mean_and_max(monitor, |times| times.gpu_wait).0;
    if times.is_empty() {
        ui.label(format!("GPU not timed; waiting for it or the display {wait:.2} ms"));
    } else {
        let mean =
            |pass: usize| times.iter().map(|passes| milliseconds(passes[pass])).sum::<f32>() / times.len() as f32;
        let total: f32 = (0..GPU_PASSES.len()).map(mean).sum();
        ui.label(format!("GPU {total:.2} ms; waiting for it or the display {wait:.2} ms"));
        let passes = GPU_PASSES.iter().enumerate().map(|(pass, name)| format!("{name} {:.2}", mean(pass)));
        ui.label(faint(Vec::from_iter(passes).join(", ")));
    }
    ui.label(format!("{} draw calls, {} triangles", HumanCount(draws.calls.into()), HumanCount(draws.triangles)));
    ui.label(format!(
        "world's data {}, and {} on the GPU",
        HumanBytes(monitor.cpu_bytes),
        HumanBytes(monitor.gpu_bytes)
    ));
}

fn color(lane: Lane) -> Color32 {
    let [_, red, green, blue] = lane.color().to_be_bytes();
    Color32::from_rgb(red, green, blue)
}

/// A bar for each frame, with the lanes stacked at its foot so that they can be read against the budget.
fn graph(ui: &mut Ui, monitor: &PerformanceMonitor) {
    let (response, painter) = ui.allocate_painter(GRAPH, Sense::hover());
    let (area, budget) = (response.rect, milliseconds(monitor.streaming.budget));
    let top = mean_and_max(monitor, |frame| frame.frame).1.clamp(1.5 * budget, 5.0 * budget);
    let height = |milliseconds: f32| area.bottom() - area.height() * (milliseconds / top).min(1.0);

    let mut bars = Mesh::default();
    for (age, frame) in monitor.flight.frames().iter().rev().enumerate() {
        let right = area.right() - age as f32;
        let mut bar = |from, to, color| {
            bars.add_colored_rect(Rect::from_x_y_ranges(right - 1.0..=right, height(to)..=height(from)), color)
        };
        bar(0.0, milliseconds(frame.frame), BORDER);
        let mut below = 0.0;
        for (lane, time) in lanes::ALL.into_iter().zip(frame.lanes.map(milliseconds)) {
            bar(below, below + time, color(lane));
            below += time;
        }
    }
    painter.rect_filled(area, 0, Color32::from_black_alpha(120));
    painter.add(bars);
    painter.hline(area.x_range(), height(budget), Stroke::new(1.0, GOLD));
    let label = format!("streaming budget, {budget} ms");
    painter.text(pos2(area.left() + 2.0, height(budget)), Align2::LEFT_BOTTOM, label, FontId::proportional(10.0), GOLD);
}

fn lane_table(ui: &mut Ui, monitor: &PerformanceMonitor) {
    Grid::new("lanes").min_col_width(52.0).min_row_height(0.0).show(ui, |ui| {
        ["lane", "mean, ms", "most, ms", "backlog"].into_iter().for_each(|title| drop(ui.label(faint(title))));
        ui.end_row();
        for (index, lane) in lanes::ALL.into_iter().enumerate() {
            let (mean, most) = mean_and_max(monitor, |frame| frame.lanes[index]);
            ui.colored_label(color(lane), lane.name());
            ui.label(format!("{mean:.3}"));
            ui.label(format!("{most:.3}"));
            ui.label(monitor.streaming.backlogs[index].to_string());
            ui.end_row();
        }
    });
}

/// North is up. A square's colour shows a block's progress, and its tier once it is ready.
fn minimap(ui: &mut Ui, streaming: &StreamingSnapshot, here: BlockId) {
    let (response, painter) = ui.allocate_painter(Vec2::splat(MINIMAP_SIDE), Sense::hover());
    let reach = streaming.blocks.iter().map(|(block, _)| block.distance(here)).max().unwrap_or(0) + 1;
    let side = MINIMAP_SIDE / (2 * reach + 1) as f32;
    let square = |block: BlockId| {
        let offset = vec2(f32::from(block.x()) - f32::from(here.x()), f32::from(here.y()) - f32::from(block.y()));
        Rect::from_center_size(response.rect.center() + offset * side, Vec2::splat(side * 0.85))
    };
    let wanted = streaming.blocks.iter().filter_map(|(block, status)| Some((*block, stage_color(status)?)));
    let mut squares = Mesh::default();
    for (block, color) in wanted.chain(streaming.retiring.iter().map(|&block| (block, color(lanes::RETIRE)))) {
        squares.add_colored_rect(square(block), color);
    }
    painter.rect_filled(response.rect, 0, Color32::from_black_alpha(120));
    painter.add(squares);
    painter.circle_filled(response.rect.center(), 2.0, TEXT);

    ui.vertical(|ui| {
        ui.colored_label(color(lanes::NEAR), "Near");
        ui.colored_label(color(lanes::FAR), "Far");
        ui.colored_label(FAINT, format!("building ({} in flight)", streaming.builds_in_flight));
        ui.colored_label(TEXT, "queued");
        ui.colored_label(GOLD, "publishing");
        ui.colored_label(color(lanes::RETIRE), format!("retiring ({})", streaming.retiring.len()));
        ui.colored_label(FAILED, "failed");
    });
}

fn stage_color(status: &BlockStatus) -> Option<Color32> {
    match status.near.unwrap_or(status.terrain) {
        Progress::Building => Some(BUILDING),
        Progress::Queued => Some(TEXT),
        Progress::Publishing => Some(GOLD),
        Progress::Ready => Some(color(if status.near.is_some() { lanes::NEAR } else { lanes::FAR })),
        Progress::Absent => None,
        Progress::Failed => Some(FAILED),
    }
}
