// The camera and the atmosphere.

const TAU = 6.2831853;
const BLOCK_SIDE = 192.0;

// Stands for a neighbour, or a texture, that is not there.
const NONE = 0xFFFFFFFFu;

// A row of the region's grounds, and the same row of its masks.
struct Ground {
    layer: u32,
    tiling: f32,
    color: u32,
    mask_layer: u32,
}

// A sphere within which the sun's shadows are known.
struct Cascade {
    to_clip: mat4x4f,
    center: vec3f,
    radius: f32,
}

struct View {
    to_clip: mat4x4f,
    eye: vec3f,
    // Wraps every ten minutes, so each animation has a whole number of cycles in that time.
    time: f32,
    forward: vec3f,
    fog_start: f32,
    right: vec3f,
    fog_end: f32,
    up: vec3f,
    horizon: f32,
    sun_direction: vec3f,
    tunnel_time: f32,
    sun_color: vec3f,
    tunnel_opacity: f32,
    ambient: vec3f,
    aspect: f32,
    fog_color: vec4f,
    zenith: vec4f,
    anchor: vec2u,
    shadow_strength: f32,
    unused: f32,
    cascades: array<Cascade, 2>,
    grounds: array<Ground, 64>,
    // The detail textures of buildings and of cells' walls.
    details: array<Ground, 2>,
}

@group(0) @binding(0) var<uniform> view: View;

// The colour of the fog along a unit ray. It is brighter towards the sun.
fn fog_along(ray: vec3f) -> vec3f {
    let towards = max(dot(ray, view.sun_direction), 0.0);
    let squared = towards * towards;
    let glow = squared * squared * squared;
    return view.fog_color.rgb + (1.0 - view.fog_color.rgb) * view.sun_color * 0.4 * glow;
}

// The sky's gradient. At the horizon and below it has the fog's colour, so that fogged land meets it without a line.
fn sky(ray: vec3f) -> vec3f {
    let low = 1.0 - saturate(ray.z);
    return mix(view.zenith.rgb, fog_along(ray), low * low * low);
}

// From 0 to 1, and the same on every adapter.
fn hash(cell: vec2i) -> f32 {
    var bits = bitcast<u32>(cell.x) * 0x9E3779B1u + bitcast<u32>(cell.y) * 0x85EBCA77u;
    bits = (bits ^ (bits >> 15u)) * 0x2C1B3C6Du;
    return f32((bits ^ (bits >> 13u)) >> 8u) / 16777216.0;
}

// Smooth noise from 0 to 1, which repeats after `period` cells, a power of two.
fn noise(point: vec2f, period: vec2i) -> f32 {
    let low = vec2i(floor(point)) & (period - 1);
    let high = (low + 1) & (period - 1);
    let blend = smoothstep(vec2f(0.0), vec2f(1.0), fract(point));
    let south = mix(hash(low), hash(vec2i(high.x, low.y)), blend.x);
    let north = mix(hash(vec2i(low.x, high.y)), hash(high), blend.x);
    return mix(south, north, blend.y);
}

// For passes that write only depth or stencil.
@fragment
fn no_color() -> @location(0) vec4f {
    return vec4f(0.0);
}
