//! Connects egui to the window, the clipboard and the GPU.

use super::{fonts, text_box::TypeAhead, theme};
use egui::{ClippedPrimitive, Context, OutputCommand, Shape, TextureId, ViewportId, epaint::ClippedShape};
use egui_wgpu::{RendererOptions, ScreenDescriptor};
use landfall_render::{Device, Overlay};
use landfall_space::Position;
use winit::{event::WindowEvent, window::Window};

/// A shape that belongs to a point in the world. The interface is laid out before the frame has moved the camera, so the
/// shape is moved to where that point then shows, and does not trail behind it when the view turns.
pub struct PinnedShape {
    pub point: Position,
    /// Where `point` was taken to show, from -1 to 1 rightwards and upwards.
    pub on_screen: glam::Vec2,
    pub shape: Shape,
}

/// It is replaced with the device, which holds egui's textures.
pub struct EguiBackend {
    state: egui_winit::State,
    renderer: egui_wgpu::Renderer,
    device: wgpu::Device,
    queue: wgpu::Queue,
    type_ahead: TypeAhead,
    primitives: Vec<ClippedPrimitive>,
    /// They go beneath the rest.
    pinned: Vec<PinnedShape>,
    /// Textures to free once the frame that last drew them has been submitted.
    to_free: Vec<TextureId>,
}

impl EguiBackend {
    pub fn new(window: &Window, device: &Device) -> Self {
        let context = Context::default();
        theme::apply(&context);
        fonts::use_system_fonts(&context);
        let (scale, side_max) = (window.scale_factor() as f32, device.raw().limits().max_texture_dimension_2d as usize);
        let mut state = egui_winit::State::new(context, ViewportId::ROOT, window, Some(scale), None, Some(side_max));
        // The event that said so may have gone to an earlier session. Without it, no text box shows a caret.
        state.egui_input_mut().focused = window.has_focus();
        Self {
            state,
            renderer: egui_wgpu::Renderer::new(device.raw(), device.color_format(), RendererOptions::default()),
            device: device.raw().clone(),
            queue: device.queue().clone(),
            type_ahead: TypeAhead::default(),
            primitives: Vec::new(),
            pinned: Vec::new(),
            to_free: Vec::new(),
        }
    }

    pub fn context(&self) -> &Context {
        self.state.egui_ctx()
    }

    pub fn on_event(&mut self, window: &Window, event: &WindowEvent) {
        let _ = self.state.on_window_event(window, event);
    }

    /// Whether a click at this pixel lands on the interface.
    pub fn covers(&self, pixel: glam::Vec2) -> bool {
        let point = egui::pos2(pixel.x, pixel.y) / self.context().pixels_per_point();
        self.context().layer_id_at(point).is_some_and(|layer| layer != egui::LayerId::background())
    }

    /// Sets what the next paste inserts.
    pub fn set_pasted(&mut self, text: String) {
        self.state.set_clipboard_text(text);
    }

    /// Lays out one frame of interface. Returns the text that the player has copied in it, if any.
    pub fn run(
        &mut self,
        window: &Window,
        has_text_box: bool,
        mut show: impl FnMut(&Context) -> Vec<PinnedShape>,
    ) -> Option<String> {
        let mut input = self.state.take_egui_input(window);
        self.type_ahead.filter(&mut input, self.state.egui_ctx(), has_text_box);
        let mut output = self.state.egui_ctx().run_ui(input, |ui| self.pinned = show(ui.ctx()));
        self.primitives = self.context().tessellate(output.shapes, output.pixels_per_point);

        self.to_free.drain(..).for_each(|id| self.renderer.free_texture(&id));
        self.to_free.extend(output.textures_delta.free.drain());
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.renderer.update_texture(&self.device, &self.queue, id, delta));
        }

        let copied = output.platform_output.commands.iter().find_map(|command| match command {
            OutputCommand::CopyText(text) => Some(text.clone()),
            _ => None,
        });
        self.state.handle_platform_output(window, output.platform_output);
        copied
    }

    pub fn paint(&mut self, Overlay { device, queue, encoder, target, size, camera, .. }: Overlay) {
        let context = self.state.egui_ctx();
        let clip_rect = context.content_rect();
        let moved = self.pinned.drain(..).filter_map(|PinnedShape { point, on_screen, mut shape }| {
            let shift = (camera.on_screen(point)? - on_screen) / 2.0;
            shape.translate(egui::vec2(shift.x, -shift.y) * clip_rect.size());
            Some(ClippedShape::new(clip_rect, shape))
        });
        self.primitives.splice(..0, context.tessellate(moved.collect(), context.pixels_per_point()));

        let model =
            ScreenDescriptor { size_in_pixels: size.into(), pixels_per_point: self.context().pixels_per_point() };
        // Only paint callbacks make command buffers of their own, and there are none.
        self.renderer.update_buffers(device, queue, encoder, &self.primitives, &model);
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let attachment = wgpu::RenderPassColorAttachment { view: target, depth_slice: None, resolve_target: None, ops };
        let pass = wgpu::RenderPassDescriptor { color_attachments: &[Some(attachment)], ..Default::default() };
        self.renderer.render(&mut encoder.begin_render_pass(&pass).forget_lifetime(), &self.primitives, &model);
    }
}
