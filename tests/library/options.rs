//! Options and limits, from text and as JSON.

use std::time::Duration;

use glovebox::units::{parse_bytes, parse_duration};
use glovebox::{ErrorKind, Format, Gamut, Gravity, Keep, Limits, Operation, Options, Paper, Position};
use serde_json::json;

#[test]
fn every_option_has_a_builder_and_survives_json_and_pairs() {
    let variant = Options::new(Format::Jpeg).focus(0.25, 1.0).crop(1, 2, 3, 4).progressive(true);
    let options = Options::new(Format::Webp).contain(30, 20).enlarge(true).gravity(Gravity::NorthEast).rotate(-90);
    let options =
        options.flip(true, false).background([1, 2, 3, 4]).quality(70).effort(7).lossless(true).gamut(Gamut::P3);
    let options = options.max_bytes(900).first_frame(true).pages("1,3-").dpi(96.5).no_text(true).placeholders(true);
    let options = options.keep_links(true).allow_partial(true).ocr("eng+deu").at(Duration::from_millis(2500));
    let options =
        options.no_enlarge(true).trim(true).greyscale(true).blur(0.5).sharpen(2.0).palette(true).preset("a,b");
    let options = options.watermark("logo").watermark_position(Position::Tile).watermark_margin(0.5, -3.0);
    let options = options.watermark_scale(0.1).watermark_opacity(0.9).paper(Paper::A4).keep(Keep::Copyright);
    let options = options.limits(&Limits::default().timeout(Duration::from_millis(1500))).variant("v", variant.clone());
    options.check(Operation::Convert).unwrap();
    for setting in Options::settings() {
        assert!(options.pairs().chain(variant.pairs()).any(|(name, _)| name == setting.name), "{}", setting.name);
    }

    let json = serde_json::to_value(&options).unwrap();
    assert_eq!((&json["width"], &json["lossless"], &json["fit"]), (&json!(30), &json!(true), &json!("contain")));
    assert_eq!(serde_json::from_value::<Options>(json).unwrap(), options);
    let mut parsed = Options::default();
    options.pairs().try_for_each(|(name, value)| parsed.set(&name.replace('-', "_"), &value)).unwrap();
    assert_eq!(parsed, options);
}

#[test]
fn a_bad_value_or_name_is_a_usage_error_that_names_the_option() {
    let bad = "width=0 width=-1 height=1e3 quality=101 format=tiff fit=squeeze gravity=up focus=2,0 focus=NaN,0 \
               crop=0,0,0,5 crop=4294967295,0,2,2 rotate=45 flip=x background=#12 background=é12 lossless=maybe \
               max-bytes=0 pages=0 pages=3-2 pages=1,,2 dpi=NaN dpi=9999 timeout=-1 max-pixels=0 accept=exe ocr=../x at=soon \
               blur=-1 blur=NaN sharpen=999 watermark= watermark-scale=2 watermark-margin=1,2,3 paper=a0 keep=exif widht=5 \
               variant=../x:width=5 variant=a:pages=2 variant=a:width=0 variant=a:variant=b password=secret";
    for (name, value) in bad.split(' ').map(|pair| pair.split_once('=').unwrap()) {
        let error = Options::default().set(name, value).expect_err(value);
        assert_eq!(error.kind(), ErrorKind::Usage);
        assert!(error.message().contains(&format!("`{name}`")) && !error.message().contains("secret"), "{error}");
    }
    assert!(serde_json::from_value::<Options>(json!({ "widht": 5 })).unwrap_err().to_string().contains("widht"));
}

#[test]
fn options_that_do_not_fit_together_are_refused_before_any_work() {
    let (png, plain) = (|| Options::new(Format::Png), Options::default);
    let refused = [
        (plain(), "`format`"),
        (png().quality(0), "`quality`"),
        (Options::new(Format::Jpeg).lossless(true), "`lossless`"),
        (png().variant("a", plain()).variant("a", plain()), "twice"),
        (png().variant("a/b", plain()), "a name of letters"),
        (png().variant("a", plain().dpi(72.0)), "`dpi`"),
    ];
    for (options, reason) in refused {
        assert!(options.check(Operation::Convert).unwrap_err().message().contains(reason), "{options:?}");
    }
}

#[test]
fn a_password_is_never_printed_or_serialised() {
    let options = Options::new(Format::Png).password("hunter2");
    let shown = format!("{options:?} {} {:?}", json!(options), options.pairs().collect::<Vec<_>>());
    assert!(shown.contains("png") && !shown.contains("hunter2"), "{shown}");
}

#[test]
fn sizes_and_times_take_units() {
    let sizes = ["12", "64MiB", "64m", "1.5 kB", "1_000B", "-1", "1XB", "", "99999999999GiB"]
        .map(|text| parse_bytes(text).ok());
    assert_eq!(sizes, [Some(12), Some(64 << 20), Some(64 << 20), Some(1500), Some(1000), None, None, None, None]);
    let times =
        ["30", "0.5", "500ms", "2m", "inf", "1d"].map(|text| parse_duration(text).ok().map(|time| time.as_millis()));
    assert_eq!(times, [Some(30_000), Some(500), Some(500), Some(120_000), None, None]);
}

#[test]
fn an_option_of_another_operation_is_a_warning() {
    let inspected =
        crate::actors::glovebox().inspect(crate::actors::script(&[]), &Options::default().width(5)).unwrap();
    let [warning] = &inspected.warnings[..] else { panic!("{:?}", inspected.warnings) };
    assert_eq!(warning.message, "`width` had no effect: it is not an option of inspect");
}
