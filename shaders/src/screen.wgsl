// What is drawn without a mesh: the sky's colour, the stencil marks of entrances, and the tunnel.

struct Fragment {
    @builtin(position) clip: vec4f,
    // From -1 to 1, rightwards and upwards.
    @location(0) screen: vec2f,
}

// One triangle over the whole screen, infinitely far away.
@vertex
fn fullscreen_vertex(@builtin(vertex_index) index: u32) -> Fragment {
    let screen = vec2f(vec2u(index & 1u, index >> 1u)) * 4.0 - 1.0;
    return Fragment(vec4f(screen, 0.0, 1.0), screen);
}

@vertex
fn opening_vertex(@location(0) position: vec3f) -> @builtin(position) vec4f {
    return view.to_clip * vec4f(position, 1.0);
}

// Less than one level of noise, which keeps a slow gradient from showing bands.
fn dither(pixel: vec2f) -> f32 {
    return (hash(vec2i(pixel)) - 0.5) / 255.0;
}

@fragment
fn shade_backdrop(in: Fragment) -> @location(0) vec4f {
    let ray = normalize(view.forward + in.screen.x * view.right + in.screen.y * view.up);
    return vec4f(sky(ray) + dither(in.clip.xy), 1.0);
}

// A winding tube of violet cloud and bright threads, which rush past towards a light.
@fragment
fn shade_tunnel(in: Fragment) -> @location(0) vec4f {
    let time = view.tunnel_time;
    let flat = in.screen * vec2f(view.aspect, 1.0);
    // The far end sways and the mouth does not, which bends the tube.
    let sway = 0.22 * vec2f(sin(time * TAU / 5.0), sin(time * TAU / 7.5 + 1.0));
    let point = flat - sway * exp(-1.6 * length(flat));
    let radius = max(length(point), 0.001);
    let depth = 1.0 / (radius + 0.08);
    // Turns around the tube, and a distance along it of which 64 pass in 20 seconds.
    let wall = vec2f(atan2(point.y, point.x) / TAU + 0.06 * depth + time / 12.0, depth + 3.2 * time);

    let billow = noise(wall * vec2f(8.0, 1.0), vec2i(8, 64));
    let wisp = noise(wall * vec2f(16.0, 2.0) + vec2f(2.0 * billow, 0.0), vec2i(16, 128));
    let grain = noise(wall * vec2f(64.0, 2.0) + vec2f(5.0 * wisp, 0.0), vec2i(64, 128));
    let cloud = 0.5 * billow + 0.35 * wisp + 0.15 * grain;
    let thread = pow(1.0 - abs(2.0 * wisp - 1.0) * 0.999, 14.0) * billow;
    let spark = smoothstep(0.86, 1.0, noise(wall * vec2f(128.0, 1.0), vec2i(128, 64)));

    var color = mix(vec3f(0.02, 0.01, 0.10), vec3f(0.20, 0.12, 0.62), smoothstep(0.2, 0.55, cloud));
    color = mix(color, vec3f(0.66, 0.32, 0.92), smoothstep(0.5, 0.9, cloud));
    color += vec3f(0.35, 0.70, 1.0) * (0.7 * thread + 0.5 * spark);
    color *= 1.0 / (0.8 + 0.3 * radius * radius);
    color = mix(color, vec3f(0.55, 0.62, 1.0), exp(-7.0 * radius)) + exp(-16.0 * radius);

    // It closes in from the edges, and opens again from the middle.
    let outwards = length(flat) / length(vec2f(view.aspect, 1.0));
    let alpha = smoothstep(0.0, 1.0, 2.0 * view.tunnel_opacity - 1.0 + outwards * (0.6 + 0.4 * cloud));
    return vec4f(color + dither(in.clip.xy), 1.0) * alpha;
}
