// The ground. A block has no mesh: its vertices are read from its archive, which lies in a page of records as it is.
//
//     | 81 heights | 81 terrain words of 16 bits, and the block's id | 64 blends of 6 words |

const WORDS_START = 81u;
const BLENDS_START = 122u;
const CELL_SIDE = 24.0;

struct Patch {
    // West, east, south and north.
    neighbours: vec4u,
    offset: vec2f,
    record: u32,
    unused: u32,
}

@group(0) @binding(5) var<storage> patches: array<Patch>;
@group(1) @binding(0) var<storage> records: array<u32>;

struct Fragment {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    // Across the cell, from its north-west corner. Then how much of the ground here is water, and its shade.
    @location(2) surface: vec4f,
    // The cell's blend: its base and count, and then five overlays.
    @location(3) @interpolate(flat, either) blend_head: vec3u,
    @location(4) @interpolate(flat, either) blend_tail: vec3u,
}

fn height(record: u32, vertex: vec2i) -> f32 {
    return bitcast<f32>(records[record + u32(vertex.x * 9 + vertex.y)]);
}

// The height one vertex along, which may be a neighbour's. Without that neighbour the slope goes straight on.
fn height_beside(record: u32, neighbour: u32, vertex: vec2i, along: vec2i) -> f32 {
    let beside = vertex + along;
    if all(beside >= vec2i(0)) && all(beside <= vec2i(8)) {
        return height(record, beside);
    }
    if neighbour == NONE {
        return 2.0 * height(record, vertex) - height(record, vertex - along);
    }
    return height(neighbour, beside - 8 * along);
}

fn wetness(record: u32, vertex: vec2i) -> f32 {
    let index = u32(vertex.x * 9 + vertex.y);
    let word = records[record + WORDS_START + index / 2u] >> (16u * (index & 1u));
    let kind = (word >> 2u) & 31u;
    return f32(kind >= 16u && kind <= 20u && (word & 3u) == 0u);
}

@vertex
fn vertex_main(@builtin(vertex_index) index: u32, @builtin(instance_index) row: u32) -> Fragment {
    let block = patches[row];
    let cell = index / 6u;
    let blend = block.record + BLENDS_START + 6u * cell;
    let head = records[blend];

    // The six corners of the two triangles, first in the lowest bits. Bit 0 of each is east and bit 1 north.
    let corners = select(0x123210u, 0x230310u, ((head >> 16u) & 1u) == 1u);
    let corner = vec2i(vec2u(corners >> (4u * (index % 6u))) >> vec2u(0u, 1u)) & vec2i(1);
    let vertex = vec2i(vec2u(cell / 8u, cell % 8u)) + corner;

    let here = height(block.record, vertex);
    let west = height_beside(block.record, block.neighbours.x, vertex, vec2i(-1, 0));
    let east = height_beside(block.record, block.neighbours.y, vertex, vec2i(1, 0));
    let south = height_beside(block.record, block.neighbours.z, vertex, vec2i(0, -1));
    let north = height_beside(block.record, block.neighbours.w, vertex, vec2i(0, 1));

    // Hollows are darker than ridges, and no two vertices are quite alike, which hides the textures' repeats.
    let relief = clamp((here - (west + east + south + north) / 4.0) * 0.02, -0.1, 0.06);
    let on_map = 8 * (vec2i(view.anchor) + vec2i(round(block.offset / BLOCK_SIDE))) + vertex;
    let shade = 0.95 + 0.1 * hash(on_map) + relief;

    var out: Fragment;
    // The sum is of whole numbers, so two blocks place their shared vertex to the bit and no crack opens.
    out.position = vec3f(block.offset + vec2f(vertex) * CELL_SIDE, here) - view.eye;
    out.clip = view.to_clip * vec4f(out.position, 1.0);
    out.normal = normalize(vec3f(west - east, south - north, 2.0 * CELL_SIDE));
    out.surface = vec4f(f32(corner.x), f32(1 - corner.y), wetness(block.record, vertex), shade);
    out.blend_head = vec3u(head, records[blend + 1u], records[blend + 2u]);
    out.blend_tail = vec3u(records[blend + 3u], records[blend + 4u], records[blend + 5u]);
    return out;
}

fn ground(row: u32, uv: vec2f, slopes: mat2x2f) -> vec3f {
    let entry = view.grounds[row & 63u];
    let tiled = slopes * entry.tiling;
    let texel = textureSampleGrad(textures, filtering, uv * entry.tiling, entry.layer, tiled[0], tiled[1]);
    return select(texel.rgb, unpack4x8unorm(entry.color).rgb, entry.layer == NONE);
}

// How much of what lies beneath an overlay is kept.
fn mask(overlay: u32, uv: vec2f, slopes: mat2x2f) -> f32 {
    let layer = view.grounds[(overlay >> 8u) & 63u].mask_layer;
    let turns = overlay >> 16u;
    let quarter = select(vec2f(1.0, 0.0), vec2f(0.0, 1.0), (turns & 1u) == 1u) * select(1.0, -1.0, (turns & 2u) == 2u);
    let turn = mat2x2f(quarter, vec2f(-quarter.y, quarter.x));
    // The sampler repeats, so keep a texel away from the edge, where the far side would bleed in.
    let margin = clamp(max(length(slopes[0]), length(slopes[1])), 1.0 / 1024.0, 0.5);
    let at = clamp(turn * (uv - 0.5) + 0.5, vec2f(margin), vec2f(1.0 - margin));
    let weight = textureSampleGrad(textures, filtering, at, layer, turn * slopes[0], turn * slopes[1]).g;
    return select(weight, 1.0, layer == NONE);
}

// The slope of one train of waves. It has whole numbers of crests along a block's sides, and of cycles in ten minutes.
fn wave(at: vec2f, crests: vec2f, cycles: f32) -> vec2f {
    return normalize(crests) * cos(TAU * (dot(at, crests) / BLOCK_SIDE + view.time * cycles / 600.0));
}

// Water is only a kind of ground, so its ripples and reflections are only shading.
fn water(color: vec3f, position: vec3f) -> vec3f {
    let dist = length(position);
    let ray = position / dist;
    let at = position.xy + view.eye.xy;
    let swell = wave(at, vec2f(17.0, 7.0), 110.0) + wave(at, vec2f(-11.0, 29.0), 140.0);
    let chop = wave(at + swell, vec2f(83.0, -47.0), 260.0) + wave(at - swell, vec2f(59.0, 131.0), 330.0);
    // Ripples smaller than a pixel would only sparkle.
    let normal = normalize(vec3f(swell * 0.03 / (1.0 + dist / 120.0) + chop * 0.04 / (1.0 + dist / 30.0), 1.0));
    let mirrored = reflect(ray, normal);
    let glancing = pow(1.0 - saturate(-dot(ray, normal)), 4.0);
    let glint = pow(max(dot(mirrored, view.sun_direction), 1e-4), 160.0);
    return mix(color, sky(mirrored) * 0.9, 0.06 + 0.55 * glancing) + view.sun_color * glint;
}

@fragment
fn shade_terrain(in: Fragment) -> @location(0) vec4f {
    let uv = in.surface.xy;
    let slopes = mat2x2f(dpdx(uv), dpdy(uv));
    var color = ground(in.blend_head.x, uv, slopes);
    var overlays = array(in.blend_head.y, in.blend_head.z, in.blend_tail.x, in.blend_tail.y, in.blend_tail.z);
    for (var number = 0u; number < min((in.blend_head.x >> 8u) & 255u, 5u); number++) {
        color = mix(ground(overlays[number], uv, slopes), color, mask(overlays[number], uv, slopes));
    }

    let wet = smoothstep(0.55, 0.95, in.surface.z);
    color *= mix(in.surface.w, 1.0, wet) * illumination(in.position, normalize(in.normal), OUTDOORS);
    if wet > 0.0 {
        color = mix(color, water(color, in.position), wet);
    }
    let fog_here = fog(in.position, OUTDOORS);
    // A fogged mountain still shows against the sky, so the last of the land fades out before it ends.
    let opacity = 1.0 - smoothstep(0.85 * view.horizon, view.horizon, length(in.position.xy));
    return vec4f(mix(color, fog_here.rgb, fog_here.a), 1.0) * opacity;
}
