//! Presets and named watermarks, from the config file.

use crate::support::{assert_pixel, pixels};
use crate::with_pictures;

const CONFIG: &str = r#"
max-input = "1MiB"
[presets]
thumb = { format = "webp", width = 20, height = 20, fit = "cover" }
wide = { width = 30, max-pixels = 900 }
sizes = { variant = ["s:width=4", "l:width=8"] }
marked = { watermark = "logo", watermark-scale = 1, greyscale = true }
[watermarks]
logo = "a.png"
"#;

#[test]
fn preset_gives_options_and_limits_and_flags_win_over_it() {
    let scratch = with_pictures(&["a.png"]);
    scratch.write("c.toml", CONFIG);
    let run = |flags: &str| scratch.line(&format!("convert a.png -o out/ --config c.toml --preset {flags}"));
    for (flags, size) in
        [("thumb", (20, 20)), ("thumb --width 10", (10, 20)), ("thumb,wide", (30, 20)), ("wide,thumb", (20, 20))]
    {
        run(flags).ok();
        assert_eq!(scratch.size_of("out/a.webp"), size, "{flags}");
    }
    run("thumb,wide --height 40").exits(3);
    run("sizes").ok();
    assert_eq!(scratch.size_of("out/a-l.png"), (8, 4));
    run("marked").ok();
    assert_pixel(&pixels(&scratch.read("out/a.png")), [9, 9], [200, 40, 40, 255], 0);
    assert!(run("thumbs").exits(2).stderr.contains("`thumbs`; there are marked, sizes, thumb, wide"));
}

#[test]
fn fault_in_a_preset_names_the_preset_and_the_option() {
    let scratch = with_pictures(&["a.png"]);
    scratch.write("c.toml", "[presets.thumb]\nwidht = 5");
    let complaint = scratch.line("convert a.png -o b.png --config c.toml").exits(2).stderr;
    assert!(complaint.contains("widht") && complaint.contains("presets.thumb"), "{complaint}");
}
