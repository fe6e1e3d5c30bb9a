// Everything that has a mesh.

// A material's flags.
const CLIPPED = 1u;
const ALPHA = 2u;
const INVERSE_ALPHA = 4u;
const ADDITIVE = 8u;
const REPEATS = 16u;
const TEXTURED = 256u;

// Where an instance's transform is.
const PART = 0u;
const POSED_MESH = 1u;

// These low bits of the instance index are the instance within the draw. The bits above are the draw.
const INSTANCE_BITS = 12u;

// Whether alpha decides which of a pixel's samples are covered.
override HAS_COVERAGE = false;

// The top three rows of an affine matrix.
struct Transform {
    x: vec4f,
    y: vec4f,
    z: vec4f,
}

struct Instance {
    row: u32,
    // From the lowest bit: its block east and north of the anchor (10 each), billboard mode (3), lighting (2)
    // and transform source (2).
    packed: u32,
}

struct Draw {
    color: u32,
    layer: u32,
    luminosity: f32,
    diffuse: f32,
    flags: u32,
    first_instance: u32,
}

struct PosedMesh {
    transform: Transform,
    opacity: f32,
    luminosity: f32,
    scroll: vec2f,
}

@group(0) @binding(2) var<storage> instances: array<Instance>;
@group(0) @binding(3) var<storage> draws: array<Draw>;
@group(0) @binding(4) var<storage> posed_meshes: array<PosedMesh>;
@group(1) @binding(0) var<storage> parts: array<Transform>;
@group(3) @binding(2) var<uniform> cascade: vec4u;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) uv: vec2f,
    @location(3) @interpolate(flat, either) color: vec4f,
    // Luminosity, the diffuse factor, and a posed mesh's opacity.
    @location(4) @interpolate(flat, either) factors: vec3f,
    // The texture's layer, the material's flags, and the lighting.
    @location(5) @interpolate(flat, either) ids: vec3u,
}

// `vector` at unit length without its part along `axis`, or `fallback` if nothing is left.
fn perpendicular(vector: vec3f, axis: vec3f, fallback: vec3f) -> vec3f {
    let rest = vector - axis * dot(vector, axis);
    return select(normalize(rest), fallback, dot(rest, rest) < 1e-8);
}

// Turns a model's axes so that its front, which looks along -Y, faces the eye. `to_model` is the unit ray to the model.
// Mode 2 turns freely, and 3, 4 and 5 turn about the model's own X, Y and Z.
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
        y = perpendicular(to_model, x, y);
        z = cross(x, y);
    } else if billboard_mode == 4u {
        z = perpendicular(-to_model, y, z);
        x = cross(y, z);
    } else {
        y = perpendicular(to_model, z, y);
        x = cross(y, z);
    }
    return mat3x3f(x * scale.x, y * scale.y, z * scale.z);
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
    let source = instance.packed >> 25u;

    let identity = Transform(vec4f(1.0, 0.0, 0.0, 0.0), vec4f(0.0, 1.0, 0.0, 0.0), vec4f(0.0, 0.0, 1.0, 0.0));
    var posed = PosedMesh(identity, 1.0, 0.0, vec2f(0.0));
    if source == PART {
        posed.transform = parts[instance.row];
    } else if source == POSED_MESH {
        posed = posed_meshes[instance.row];
    }
    let rows = posed.transform;
    var axes = transpose(mat3x3f(rows.x.xyz, rows.y.xyz, rows.z.xyz));
    var origin = vec3f(rows.x.w, rows.y.w, rows.z.w);
    if lighting != SKY {
        origin += vec3f(vec2f(block) * BLOCK_SIDE, 0.0) - view.eye;
    }
    if billboard_mode != 0u {
        axes = face_viewer(axes, normalize(origin), billboard_mode);
    }

    var out: Fragment;
    out.position = axes * vertex.position + origin;
    out.clip = view.to_clip * vec4f(out.position, 1.0);
    // The cofactors keep a normal perpendicular to its surface under any scale.
    let cofactors = mat3x3f(cross(axes[1], axes[2]), cross(axes[2], axes[0]), cross(axes[0], axes[1]));
    out.normal = cofactors * vertex.normal.xyz;
    out.uv = vertex.uv + posed.scroll;
    out.color = unpack4x8unorm(draw.color);
    out.factors = vec3f(draw.luminosity + posed.luminosity, draw.diffuse, posed.opacity);
    out.ids = vec3u(draw.layer, draw.flags | select(0u, REPEATS, any(posed.scroll != vec2f(0.0))), lighting);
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

fn albedo(in: Fragment) -> vec4f {
    let along_x = dpdx(in.uv);
    let along_y = dpdy(in.uv);
    // A texture has one sampler under OpenGL, so clamping is done here: by half a texel of the level that is read.
    let texel = max(max(abs(along_x), abs(along_y)), 1.0 / vec2f(textureDimensions(textures)));
    let margin = min(texel, vec2f(1.0)) / 2.0;
    let uv = select(clamp(in.uv, margin, 1.0 - margin), in.uv, (in.ids.y & REPEATS) != 0u);
    let texture = textureSampleGrad(textures, filtering, uv, in.ids.x, along_x, along_y);
    return in.color * select(vec4f(1.0), texture, (in.ids.y & TEXTURED) != 0u);
}

fn lit(in: Fragment, color: vec3f) -> vec3f {
    let normal = in.normal * inverseSqrt(max(dot(in.normal, in.normal), 1e-20));
    let light = illumination(in.position, normal, in.factors.y, in.ids.z);
    return color * min(light + max(in.factors.x, 0.0), max(light, vec3f(1.0)));
}

fn lit_and_fogged(in: Fragment, color: vec3f) -> vec3f {
    let fog_here = fog(in.position, in.ids.z);
    return mix(lit(in, color), fog_here.rgb, fog_here.a);
}

@fragment
fn shadow_opaque() {}

@fragment
fn shadow_clipped(in: Fragment) {
    if albedo(in).a < 0.5 {
        discard;
    }
}

@fragment
fn shade_opaque(in: Fragment) -> @location(0) vec4f {
    return vec4f(lit_and_fogged(in, albedo(in).rgb), 1.0);
}

@fragment
fn shade_clipped(in: Fragment) -> @location(0) vec4f {
    let color = albedo(in);
    // An edge one pixel wide, however far the texture is magnified.
    let edge = saturate((color.a - 0.5) / max(fwidth(color.a), 0.001) + 0.5);
    let coverage = select(1.0, edge, (in.ids.y & CLIPPED) != 0u);
    if coverage < select(0.5, 0.05, HAS_COVERAGE) {
        discard;
    }
    return vec4f(lit_and_fogged(in, color.rgb), coverage);
}

@fragment
fn shade_blended(in: Fragment) -> @location(0) vec4f {
    let color = albedo(in);
    let flags = in.ids.y;
    var alpha = select(1.0, color.a, (flags & (CLIPPED | ALPHA | ADDITIVE)) != 0u);
    alpha = select(alpha, 1.0 - color.a, (flags & INVERSE_ALPHA) != 0u) * in.factors.z;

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
