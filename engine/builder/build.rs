//! Links the C++ runtime, which `intel_tex_2` needs and does not ask for. MSVC's linker finds it by itself.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    match std::env::var("CARGO_CFG_TARGET_OS").as_deref() {
        Ok("linux") => println!("cargo::rustc-link-lib=stdc++"),
        Ok("macos") => println!("cargo::rustc-link-lib=c++"),
        _ => {}
    }
}
