// How a surface is lit and fogged.

// The kinds of lighting.
const OUTDOORS = 0u;
const BUILDING = 1u;
const DUNGEON = 2u;
const SKY = 3u;

const SLAB_DEPTH = 4.0;

// The ambient light indoors, which is enough to see by without any point light.
const INDOOR_AMBIENT = vec3f(0.42, 0.40, 0.39);
// Rooms have no sun. A faint light from this direction makes their walls differ in brightness.
const INDOOR_LIGHT_DIRECTION = vec3f(0.36, 0.48, 0.8);
// A dungeon fades to black over this many metres.
const DUNGEON_FOG_DEPTH = 160.0;

struct Light {
    position: vec3f,
    reach: f32,
    color: vec3f,
    intensity: f32,
}

// Each slab of space has a bit for every light that reaches it.
struct Lights {
    east: array<vec4u, 128>,
    north: array<vec4u, 128>,
    // Outdoors, and then indoors.
    up: array<vec4u, 64>,
    all: array<Light, 128>,
}

@group(0) @binding(1) var<uniform> lights: Lights;
@group(0) @binding(6) var filtering: sampler;
@group(2) @binding(0) var textures: texture_2d_array<f32>;
@group(3) @binding(0) var shadow_map: texture_depth_2d;
@group(3) @binding(1) var shadow_test: sampler_comparison;

// How much of the sun a point sees, by one cascade. The cascades lie side by side in the map.
fn cascade_visibility(number: u32, position: vec3f, normal: vec3f) -> f32 {
    let texel = 1.0 / vec2f(textureDimensions(shadow_map));
    // Offsetting the point by the size of a texel keeps a surface out of its own shadow.
    let lift = 2.0 * view.cascades[number].radius * texel.y * (normal + view.sun_direction) + 0.02 * view.sun_direction;
    let clip = view.cascades[number].to_clip * vec4f(position + lift, 1.0);
    let at = vec2f(0.25 + 0.5 * f32(number), 0.5) + clip.xy * vec2f(0.25, -0.5);
    var sum = 0.0;
    for (var tap = 0u; tap < 4u; tap++) {
        let corner = vec2f(vec2u(tap & 1u, tap >> 1u)) - 0.5;
        sum += textureSampleCompareLevel(shadow_map, shadow_test, at + corner * texel, clip.z);
    }
    return sum / 4.0;
}

// Uses the sharpest cascade that contains the point. Near its edge that fades into the next, or into no shadow.
fn sun_visibility(position: vec3f, normal: vec3f) -> f32 {
    var remaining = view.shadow_strength;
    var shade = 0.0;
    for (var number = 0u; number < 2u && remaining > 0.0; number++) {
        let out = distance(position, view.cascades[number].center) / view.cascades[number].radius;
        let weight = remaining * saturate((0.98 - out) / 0.15);
        if weight > 0.0 {
            shade += weight * (1.0 - cascade_visibility(number, position, normal));
            remaining -= weight;
        }
    }
    return 1.0 - shade;
}

// The game's own formula for a point light. It also lights surfaces that face away, so here it is cut off a metre
// behind a surface. Otherwise a lamp in the next room would draw a ring on the wall.
fn point_light(light: Light, position: vec3f, normal: vec3f) -> vec3f {
    let to_light = light.position - position;
    let dist = max(length(to_light), 0.001);
    let spread = 1.5 * dist * max(dist * dist, 1.0);
    let height = dot(normal, to_light);
    let facing = max(height + dist / 2.0, 0.0) * smoothstep(-1.0, 0.0, height);
    return light.color * saturate(light.intensity * (1.0 - dist / light.reach) * facing / spread);
}

fn point_lights(position: vec3f, normal: vec3f, lighting: u32) -> vec3f {
    let slab = bitcast<vec3u>(vec3i(floor(position / SLAB_DEPTH)));
    let side = select(32u, 0u, lighting == OUTDOORS);
    var bits = lights.east[slab.x & 127u] & lights.north[slab.y & 127u] & lights.up[side + (slab.z & 31u)];
    var sum = vec3f(0.0);
    var first = 0u;
    while any(bits != vec4u(0u)) {
        if bits.x == 0u {
            bits = vec4u(bits.yzw, 0u);
            first += 32u;
        } else {
            sum += point_light(lights.all[first + firstTrailingBit(bits.x)], position, normal);
            bits.x &= bits.x - 1u;
        }
    }
    return sum;
}

// All the light that falls on a surface.
fn illumination(position: vec3f, normal: vec3f, lighting: u32) -> vec3f {
    var general: vec3f;
    if lighting == OUTDOORS {
        var sunlight = view.sun_color * max(dot(normal, view.sun_direction), 0.0);
        if any(sunlight > vec3f(0.0)) {
            sunlight *= sun_visibility(position, normal);
        }
        // More of the sky is seen from above than from below, which gives shape to what the sun does not reach.
        general = view.ambient * (0.9 + 0.18 * normal.z) + sunlight;
        // The game clamps at 1. A shallow slope above 1 keeps the shading of sunlit surfaces visible.
        general = min(general, 0.7 + 0.3 * general);
    } else {
        let daylight = select(0.0, 0.3, lighting == BUILDING) * view.ambient;
        general = (INDOOR_AMBIENT + daylight) * (0.9 + 0.2 * dot(normal, INDOOR_LIGHT_DIRECTION));
    }
    // Point lights add only what is missing to full light, so they are faint at noon and never overexpose.
    let point_lighting = 1.0 - exp(-1.5 * point_lights(position, normal, lighting));
    return general + point_lighting * max(1.15 - general, vec3f(0.0));
}

// The colour of the fog in front of a point, and how much of the point it hides.
fn fog(position: vec3f, lighting: u32) -> vec4f {
    let dist = length(position);
    if lighting == DUNGEON {
        return vec4f(0.0, 0.0, 0.0, 1.0 - exp(-dist / DUNGEON_FOG_DEPTH));
    }
    return vec4f(fog_along(position / dist), saturate((dist - view.fog_start) / (view.fog_end - view.fog_start)));
}
