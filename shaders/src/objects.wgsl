// Everything that has a mesh.

// A material's flags.
const CLIPPED = 1u;
const ALPHA = 2u;
const INVERSE_ALPHA = 4u;
const ADDITIVE = 8u;
const REPEATS = 16u;
const TEXTURED = 256u;
const PLAIN_COLOR = 512u;
const BLACK_HOLES = 1024u;
// Added by the vertex shader.
const BUILDING_WALL = 2048u;
const CELL_WALL = 4096u;

// The least alpha of a clip map that is drawn: the game's in the first mip level, and the builder's in the others.
const NEAR_CUT = 199.5 / 255.0;
const FAR_CUT = 127.5 / 255.0;

// A detail texture has faded out at this many metres.
const DETAIL_RANGE = 10.0;

// Where an instance's transform is.
const PART = 0u;
const POSED_MESH = 1u;
const SHELL = 2u;
const POSED_OBJECT = 3u;

// The words in a part's frame: an origin, and then a rotation.
const FRAME_WORDS = 7u;

// These low bits of the instance index are the instance within the draw. The bits above are the draw.
const INSTANCE_BITS = 12u;

// Whether alpha decides which of a pixel's samples are covered.
override HAS_COVERAGE = false;

struct Instance {
    // For an object, its part is in the top eight bits.
    row: u32,
    // From the lowest bit: its block east and north of the anchor (10 each), billboard mode (3), lighting (2),
    // transform source (2), and whether it is a building.
    packed: u32,
}

struct Draw {
    scale: vec3f,
    color: u32,
    layer: u32,
    luminosity: f32,
    flags: u32,
    first_instance: u32,
}

// For a mesh, `x`, `y` and `z` are the top three rows of its matrix. For an object they are its rotation; its origin and
// scale; and where its two poses start, their blend, and where its palettes are listed.
struct Posed {
    x: vec4u,
    y: vec4u,
    z: vec4u,
    opacity: f32,
    luminosity: f32,
    scroll: vec2f,
}

@group(0) @binding(2) var<storage> instances: array<Instance>;
@group(0) @binding(3) var<storage> draws: array<Draw>;
@group(0) @binding(4) var<storage> posed_meshes: array<Posed>;
@group(0) @binding(8) var region_textures: texture_2d_array<f32>;
// The top three rows of parts' matrices, and the frames of poses.
@group(1) @binding(0) var<storage> records: array<vec4f>;
@group(3) @binding(2) var<uniform> cascade: vec4u;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) @interpolate(flat, either) color: vec4f,
    // Luminosity, and a posed mesh's opacity.
    @location(4) @interpolate(flat, either) factors: vec2f,
    // The texture's layer, the material's flags, the lighting, and where an object's palettes are listed.
    @location(5) @interpolate(flat, either) ids: vec4u,
}

// `vector` at unit length without its part along `axis`, or `fallback` if nothing is left.
fn perpendicular(vector: vec3f, axis: vec3f, fallback: vec3f) -> vec3f {
    let rest = vector - axis * dot(vector, axis);
    return select(normalize(rest), fallback, dot(rest, rest) < 1e-8);
}

// Turns a model's axes so that its front, which looks along -Y, faces the eye. `to_model` is the unit ray to the model.
// Mode 2 turns freely, and 3, 4 and 5 turn about the model's own X, Y and Z, and point its Z, X and Y along the ray.
fn face_viewer(axes: mat3x3f, to_model: vec3f, billboard_mode: u32) -> mat3x3f {
    let scale = vec3f(length(axes[0]), length(axes[1]), length(axes[2]));
    var x = axes[0] / scale.x;
    var y = axes[1] / scale.y;
    var z = axes[2] / scale.z;
    if billboard_mode == 2u {
        z = perpendicular(vec3f(0.0, 0.0, 1.0), to_model, normalize(view.up));
        y = to_model;
        x = cross(y, z);
    } else if billboard_mode == 3u {
        z = perpendicular(to_model, x, z);
        y = cross(z, x);
    } else if billboard_mode == 4u {
        x = perpendicular(to_model, y, x);
        z = cross(x, y);
    } else {
        y = perpendicular(to_model, z, y);
        x = cross(y, z);
    }
    return mat3x3f(x * scale.x, y * scale.y, z * scale.z);
}

fn record_words(first: u32) -> vec4f {
    let at = first + vec4u(0u, 1u, 2u, 3u);
    let row = at / 4u;
    let lane = at % 4u;
    return vec4f(records[row.x][lane.x], records[row.y][lane.y], records[row.z][lane.z], records[row.w][lane.w]);
}

// The quaternion need not have unit length.
fn rotation_matrix(rotation: vec4f) -> mat3x3f {
    let q = rotation * sqrt(2.0 / dot(rotation, rotation));
    return mat3x3f(
        vec3f(1.0 - q.y * q.y - q.z * q.z, q.x * q.y + q.w * q.z, q.x * q.z - q.w * q.y),
        vec3f(q.x * q.y - q.w * q.z, 1.0 - q.x * q.x - q.z * q.z, q.y * q.z + q.w * q.x),
        vec3f(q.x * q.z + q.w * q.y, q.y * q.z - q.w * q.x, 1.0 - q.x * q.x - q.y * q.y),
    );
}

// The axes and the origin of a part, between its object's two poses. `PoseBlend::part` does the same on the CPU.
fn pose_part(object: Posed, part: u32) -> mat4x3f {
    let frames = object.z.xy + FRAME_WORDS * part;
    let blend = bitcast<f32>(object.z.z);
    let origin = mix(record_words(frames.x).xyz, record_words(frames.y).xyz, blend);
    let before = record_words(frames.x + 3u);
    let after = record_words(frames.y + 3u);
    let rotation = mix(before, select(after, -after, dot(before, after) < 0.0), blend);

    let placement = bitcast<vec4f>(object.y);
    let whole = rotation_matrix(bitcast<vec4f>(object.x)) * placement.w;
    let axes = whole * rotation_matrix(rotation);
    return mat4x3f(axes[0], axes[1], axes[2], whole * origin + placement.xyz);
}

struct Vertex {
    @builtin(instance_index) instance: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec4f,
    @location(2) uv: vec2f,
}

fn transform_vertex(vertex: Vertex) -> Fragment {
    let index = vertex.instance;
    let draw = draws[index >> INSTANCE_BITS];
    let instance = instances[draw.first_instance + (index & ((1u << INSTANCE_BITS) - 1u))];
    let packed = bitcast<i32>(instance.packed);
    let block = vec2i((packed << 22u) >> 22u, (packed << 12u) >> 22u);
    let billboard_mode = (instance.packed >> 20u) & 7u;
    let lighting = (instance.packed >> 23u) & 3u;
    let source = (instance.packed >> 25u) & 3u;
    let is_building = (instance.packed >> 27u) != 0u;

    var posed = Posed(vec4u(), vec4u(), vec4u(), 1.0, 0.0, vec2f(0.0));
    var frame = mat4x3f(vec3f(1.0, 0.0, 0.0), vec3f(0.0, 1.0, 0.0), vec3f(0.0, 0.0, 1.0), vec3f(0.0));
    if source == PART {
        let first = 3u * instance.row;
        frame = transpose(mat3x4f(records[first], records[first + 1u], records[first + 2u]));
    } else if source == POSED_MESH {
        posed = posed_meshes[instance.row];
        frame = transpose(mat3x4f(bitcast<vec4f>(posed.x), bitcast<vec4f>(posed.y), bitcast<vec4f>(posed.z)));
    } else if source == POSED_OBJECT {
        posed = posed_meshes[instance.row & 0xFFFFFFu];
        frame = pose_part(posed, instance.row >> 24u);
    }
    var axes = mat3x3f(frame[0] * draw.scale.x, frame[1] * draw.scale.y, frame[2] * draw.scale.z);
    var origin = frame[3];
    if lighting != SKY {
        origin += vec3f(vec2f(block) * BLOCK_SIDE, 0.0) - view.eye;
    }
    if billboard_mode != 0u {
        axes = face_viewer(axes, normalize(origin), billboard_mode);
    }

    var out: Fragment;
    // An opening in a building shrinks to a point.
    let is_opening = is_building && (draw.flags & PLAIN_COLOR) != 0u;
    out.position = axes * select(vertex.position, vec3f(0.0), is_opening) + origin;
    out.clip = view.to_clip * vec4f(out.position, 1.0);
    // The cofactors keep a normal perpendicular to its surface under any scale.
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    out.normal = cofactors * vertex.normal.xyz;
    out.uv = vertex.uv + posed.scroll;
    out.color = unpack4x8unorm(draw.color);
    out.factors = vec2f(draw.luminosity + posed.luminosity, posed.opacity);
    let wall = select(0u, BUILDING_WALL, is_building) | select(0u, CELL_WALL, source == SHELL);
    out.ids = vec4u(draw.layer, draw.flags | wall | select(0u, REPEATS, any(posed.scroll != vec2f(0.0))), lighting, posed.z.w);
    return out;
}

@vertex
fn vertex_main(vertex: Vertex) -> Fragment {
    return transform_vertex(vertex);
}

@vertex
fn shadow_vertex(vertex: Vertex) -> Fragment {
    var out = transform_vertex(vertex);
    out.clip = view.cascades[cascade.x].to_clip * vec4f(out.position, 1.0);
    return out;
}

// What a surface is painted with at one pixel.
struct Paint {
    color: vec4f,
    // How far the texture's alpha is above the cut of a clip map.
    above_cut: f32,
}

// `size` is that of the texture's first level.
fn paint(in: Fragment, texel: vec4f, size: vec2f, slopes: mat2x2f) -> Paint {
    // The shorter axis, since that picks the level where filtering is anisotropic.
    let texels_per_pixel = min(length(slopes[0] * size), length(slopes[1] * size));
    return Paint(in.color * texel, texel.a - mix(NEAR_CUT, FAR_CUT, saturate(texels_per_pixel - 1.0)));
}

fn texture_paint(in: Fragment) -> Paint {
    let slopes = mat2x2f(dpdx(in.uv), dpdy(in.uv));
    let size = vec2f(textureDimensions(textures));
    // A texture has one sampler under OpenGL, so clamping is done here: by half a texel of the level that is read.
    let margin = min(max(max(abs(slopes[0]), abs(slopes[1])), 1.0 / size), vec2f(1.0)) / 2.0;
    let uv = select(clamp(in.uv, margin, 1.0 - margin), in.uv, (in.ids.y & REPEATS) != 0u);
    var texel = textureSampleGrad(textures, filtering, uv, in.ids.x, slopes[0], slopes[1]);
    if (in.ids.y & BLACK_HOLES) != 0u && (in.ids.y & (CLIPPED | ALPHA)) != 0u {
        texel = vec4f(texel.rgb / max(texel.a, 0.01), texel.a);
    }
    texel = select(vec4f(1.0), texel, (in.ids.y & TEXTURED) != 0u);
    return paint(in, vec4f(texel.rgb * wall_detail(in, slopes), texel.a), size, slopes);
}

fn indexed_paint(in: Fragment) -> Paint {
    let slopes = mat2x2f(dpdx(in.uv), dpdy(in.uv));
    let texel = sample_indexed(in.ids.x, in.ids.w, in.uv, slopes, (in.ids.y & REPEATS) != 0u);
    return paint(in, texel, vec2f(level_size(in.ids.x * INDEXED_UNIT, 0u)), slopes);
}

// What the colour of a wall is multiplied by, for a fine grain from close by.
fn wall_detail(in: Fragment, slopes: mat2x2f) -> f32 {
    let detail = view.details[u32((in.ids.y & CELL_WALL) != 0u)];
    let strength = 1.0 - length(in.position) / DETAIL_RANGE;
    if (in.ids.y & (BUILDING_WALL | CELL_WALL)) == 0u || detail.layer == NONE || strength <= 0.0 {
        return 1.0;
    }
    let tiled = slopes * detail.tiling;
    let grain = textureSampleGrad(region_textures, filtering, in.uv * detail.tiling, detail.layer, tiled[0], tiled[1]);
    return mix(1.0, 2.0 * grain.g, strength);
}

fn lit(in: Fragment, color: vec3f) -> vec3f {
    let normal = in.normal * inverseSqrt(max(dot(in.normal, in.normal), 1e-20));
    let light = illumination(in.position, normal, in.ids.z);
    return color * min(light + max(in.factors.x, 0.0), max(light, vec3f(1.0)));
}

fn lit_and_fogged(in: Fragment, color: vec3f) -> vec3f {
    let fog_here = fog(in.position, in.ids.z);
    return mix(lit(in, color), fog_here.rgb, fog_here.a);
}

fn opaque(in: Fragment, surface: Paint) -> vec4f {
    return vec4f(lit_and_fogged(in, surface.color.rgb), 1.0);
}

fn clipped(in: Fragment, surface: Paint) -> vec4f {
    // An edge one pixel wide, however far the texture is magnified.
    let edge = saturate(surface.above_cut / max(fwidth(surface.above_cut), 0.001) + 0.5);
    let coverage = select(1.0, edge, (in.ids.y & CLIPPED) != 0u);
    if coverage < select(0.5, 0.05, HAS_COVERAGE) {
        discard;
    }
    return vec4f(lit_and_fogged(in, surface.color.rgb), coverage);
}

fn blended(in: Fragment, surface: Paint) -> vec4f {
    let flags = in.ids.y;
    let color = surface.color;
    if (flags & CLIPPED) != 0u && surface.above_cut < 0.0 {
        discard;
    }
    var alpha = select(1.0, color.a, (flags & ALPHA) != 0u);
    alpha = select(alpha, 1.0 - color.a, (flags & INVERSE_ALPHA) != 0u) * in.factors.y;

    var shade = color.rgb * saturate(view.ambient + in.factors.x);
    var fog_here = vec4f(0.0);
    if in.ids.z != SKY {
        shade = lit(in, color.rgb);
        fog_here = fog(in.position, in.ids.z);
    }
    if (flags & ADDITIVE) != 0u {
        return vec4f(shade * alpha * (1.0 - fog_here.a), 0.0);
    }
    return vec4f(mix(shade, fog_here.rgb, fog_here.a) * alpha, alpha);
}

@fragment
fn shadow_opaque() {}

@fragment
fn shadow_clipped(in: Fragment) {
    if texture_paint(in).above_cut < 0.0 {
        discard;
    }
}

@fragment
fn shade_opaque(in: Fragment) -> @location(0) vec4f {
    return opaque(in, texture_paint(in));
}

@fragment
fn shade_clipped(in: Fragment) -> @location(0) vec4f {
    return clipped(in, texture_paint(in));
}

@fragment
fn shade_blended(in: Fragment) -> @location(0) vec4f {
    return blended(in, texture_paint(in));
}

@fragment
fn shadow_clipped_indexed(in: Fragment) {
    if indexed_paint(in).above_cut < 0.0 {
        discard;
    }
}

@fragment
fn shade_opaque_indexed(in: Fragment) -> @location(0) vec4f {
    return opaque(in, indexed_paint(in));
}

@fragment
fn shade_clipped_indexed(in: Fragment) -> @location(0) vec4f {
    return clipped(in, indexed_paint(in));
}

@fragment
fn shade_blended_indexed(in: Fragment) -> @location(0) vec4f {
    return blended(in, indexed_paint(in));
}
