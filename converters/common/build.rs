//! Compiles the C shim around libjpeg, against the headers that `turbojpeg-sys` built.

fn main() {
    println!("cargo:rerun-if-changed=src/libjpeg/shim.c");
    let includes = std::env::var("DEP_TURBOJPEG_INCLUDE").unwrap_or_default();
    cc::Build::new()
        .file("src/libjpeg/shim.c")
        .includes(includes.split(',').filter(|path| !path.is_empty()))
        .compile("glovebox_libjpeg_shim");
}
