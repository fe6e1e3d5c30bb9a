// Images of palette indices, in the colours of whoever wears them. A sampler would blend the indices, so each texel is
// looked up first and the filtering is done here. `IndexedImage` describes the layout.

// The words in a unit of a page of indexed images.
const INDEXED_UNIT = 64u;
const PALETTE_COLORS = 2048u;

// Palettes, and for each look the start of the palette of each group of eight indices.
@group(0) @binding(7) var<storage> colors: array<u32>;
@group(2) @binding(1) var<storage> indexed: array<u32>;

// A colour multiplied by its alpha, so that holes do not darken what is blended with them.
fn palette_color(look: u32, index: u32) -> vec4f {
    let inside = index % PALETTE_COLORS;
    let color = unpack4x8unorm(colors[colors[look + inside / 8u] + inside]);
    // A colour without any alpha still shows on an opaque surface.
    return vec4f(color.rgb, 1.0) * select(0.0, max(color.a, 0.001), index == inside);
}

fn indexed_texel(start: u32, at: u32, level: u32, look: u32) -> vec4f {
    if level == 0u {
        return palette_color(look, (indexed[start + at / 2u] >> (16u * (at & 1u))) & 4095u);
    }
    let word = indexed[start + at];
    return mix(palette_color(look, word & 4095u), palette_color(look, (word >> 12u) & 4095u), f32(word >> 24u) / 255.0);
}

fn level_size(image: u32, level: u32) -> vec2u {
    let word = indexed[image + 2u + 2u * level];
    return vec2u(word & 0xFFFFu, word >> 16u);
}

// Trilinear filtering. `slopes` are those of `uv` across and down the screen.
fn sample_indexed(unit: u32, look: u32, uv: vec2f, slopes: mat2x2f, repeats: bool) -> vec4f {
    let image = unit * INDEXED_UNIT;
    let full = vec2f(level_size(image, 0u));
    let footprint = max(length(slopes[0] * full), length(slopes[1] * full));
    let depth = min(log2(max(footprint, 1.0)), f32(indexed[image]));
    let inside = select(saturate(uv), fract(uv), repeats);
    var sum = vec4f(0.0);
    for (var level = u32(depth); level <= u32(ceil(depth)); level++) {
        let size = level_size(image, level);
        let start = image + indexed[image + 1u + 2u * level];
        // One texel is added, so that the texel before the first is not negative.
        let at = inside * vec2f(size) + 0.5;
        let after = vec2u(at);
        let high = select(min(after, size - 1u), after % size, repeats);
        let low = select(max(after, vec2u(1u)) - 1u, (after + size - 1u) % size, repeats);
        for (var tap = 0u; tap < 4u; tap++) {
            let is_high = vec2u(tap & 1u, tap >> 1u) == vec2u(1u);
            let texel = select(low, high, is_high);
            let weights = select(1.0 - fract(at), fract(at), is_high);
            let weight = weights.x * weights.y * (1.0 - abs(depth - f32(level)));
            sum += weight * indexed_texel(start, texel.y * size.x + texel.x, level, look);
        }
    }
    return vec4f(sum.rgb / max(sum.a, 1e-6), sum.a);
}
