//! Reads the signed part of a URL: `/OPTION:ARGUMENT:.../plain/SOURCE@EXTENSION`, or with `BASE64.EXTENSION` at its end.

use std::str::FromStr;

use data_encoding::BASE64URL_NOPAD;
use glovebox::{Error, Options, Result};
use percent_encoding::percent_decode_str;

use super::geometry::{Anchor, Crop, Geometry, Resizing};
use crate::terms::usage;

const SUPPORTED: &str = "resize, size, resizing_type, width, height, dpr, enlarge, gravity, crop, quality, format, \
                         background, blur, sharpen, watermark, preset, page, expires and cachebuster";
/// imgproxy's names for the sides, and ours.
const SIDES: [(&str, &str); 9] = [
    ("nowe", "northwest"),
    ("no", "north"),
    ("noea", "northeast"),
    ("we", "west"),
    ("ce", "center"),
    ("ea", "east"),
    ("sowe", "southwest"),
    ("so", "south"),
    ("soea", "southeast"),
];

#[derive(Default)]
pub(super) struct Url {
    pub source: String,
    pub geometry: Geometry,
    /// Those that mean the same here as there.
    pub options: Options,
    pub has_watermark: bool,
    /// In seconds since 1970.
    pub expires: Option<u64>,
}

impl Url {
    pub fn parse(path: &str) -> Result<Self> {
        let mut url = Self::default();
        let mut rest = path.trim_start_matches('/');
        while let Some((option, behind)) = rest.split_once('/')
            && let Some((name, arguments)) = option.split_once(':')
        {
            let arguments = percent_decode_str(arguments).decode_utf8_lossy();
            let read = url.set(name, Arguments(arguments.split(':').collect()));
            read.map_err(|why| usage(format_args!("the option `{option:.80}` cannot be used: {why}")))?;
            rest = behind;
        }
        let extension;
        (url.source, extension) = source(rest)?;
        extension.into_iter().try_for_each(|extension| url.set_format(extension))?;
        Ok(url)
    }

    fn set(&mut self, name: &str, mut given: Arguments) -> Result<()> {
        let geometry = &mut self.geometry;
        match name {
            "resize" | "rs" | "size" | "s" => {
                if name.starts_with('r') {
                    geometry.resizing = given.next(resizing)?.or(geometry.resizing);
                }
                geometry.size = [given.number()?.or(geometry.size[0]), given.number()?.or(geometry.size[1])];
                geometry.enlarge = given.next(switch)?.or(geometry.enlarge);
                geometry.extend = given.next(switch)?.unwrap_or(geometry.extend);
                given.next(|side| if side == "ce" { Ok(()) } else { Err(usage("extend has no gravity but ce")) })?;
            }
            "resizing_type" | "rt" => geometry.resizing = given.next(resizing)?,
            "width" | "w" => geometry.size[0] = given.number()?,
            "height" | "h" => geometry.size[1] = given.number()?,
            "dpr" => {
                geometry.dpr =
                    Some(given.number()?.filter(|dpr: &f64| dpr.is_normal() && *dpr > 0.0).ok_or_else(not_a_number)?)
            }
            "enlarge" | "el" => geometry.enlarge = given.next(switch)?,
            "gravity" | "g" => geometry.gravity = given.anchor()?,
            "crop" | "c" => geometry.crop = Some(Crop { size: given.pair()?, gravity: given.anchor()? }),
            // 0 stands for the default.
            "quality" | "q" => given
                .number::<u8>()?
                .filter(|quality| *quality > 0)
                .iter()
                .try_for_each(|quality| self.options.set("quality", &quality.to_string()))?,
            "format" | "f" | "ext" => given.next(|format| self.set_format(format)).map(drop)?,
            "background" | "bg" => match std::mem::take(&mut given.0)[..] {
                [""] => self.options.set("background", "transparent")?,
                [hex] => self.options.set("background", &format!("#{hex}"))?,
                [red, green, blue] => self.options.set("background", &format!("rgb({red},{green},{blue})"))?,
                _ => return Err(usage("expected R:G:B or a colour in hex")),
            },
            "blur" | "bl" => given.next(|sigma| self.options.set("blur", sigma)).map(drop)?,
            "sharpen" | "sh" => given.next(|sigma| self.options.set("sharpen", sigma)).map(drop)?,
            "watermark" | "wm" => self.set_watermark(&mut given)?,
            "preset" | "pr" => {
                let names = self.options.get("preset").into_iter().chain(given.0.drain(..).map(str::to_owned));
                self.options.set("preset", &names.collect::<Vec<_>>().join(","))?;
            }
            // Counted from 0. The first is the default, with which an animation stays one.
            "page" | "pg" => given
                .number::<u16>()?
                .filter(|page| *page > 0)
                .iter()
                .try_for_each(|page| self.options.set("pages", &(u32::from(*page) + 1).to_string()))?,
            "expires" | "exp" => self.expires = given.number()?.filter(|time| *time > 0),
            "cachebuster" | "cb" => given.0.clear(),
            _ => return Err(usage(format_args!("those that can are {SUPPORTED}"))),
        }
        if given.0.iter().all(|left| left.is_empty()) { Ok(()) } else { Err(usage("it has too many arguments")) }
    }

    fn set_format(&mut self, format: &str) -> Result<()> {
        self.options.set("format", if format == "best" { "auto" } else { format })
    }

    fn set_watermark(&mut self, given: &mut Arguments) -> Result<()> {
        let opacity: f32 = given.number()?.ok_or_else(not_a_number)?;
        let position = given.next(|name| if name == "re" { Ok("tile") } else { Ok(SIDES[side(name)?].1) })?;
        self.geometry.watermark_offset = Some(given.pair()?);
        let scale: f32 = given.number()?.unwrap_or(0.0);
        self.has_watermark = opacity > 0.0;
        self.options.set("watermark-opacity", &opacity.to_string())?;
        self.options.set("watermark-position", position.unwrap_or("center"))?;
        self.options.set("watermark-scale", &scale.to_string())
    }
}

/// The source, and the extension behind it if there is one.
fn source(text: &str) -> Result<(String, Option<&str>)> {
    let split = |text, mark| str::rsplit_once(text, mark).map_or((text, None), |(source, end)| (source, Some(end)));
    let (bytes, extension) = match text.split_once('/') {
        Some(("enc", _)) => return Err(usage("an encrypted source cannot be used: give it plain or in base64")),
        Some(("plain", plain)) => {
            // The `@2x.png` of a name that was not escaped is no extension.
            let (source, extension) = Some(split(plain, '@'))
                .filter(|(_, end)| !end.unwrap_or("").contains(['.', '/']))
                .unwrap_or((plain, None));
            (percent_decode_str(source).collect(), extension)
        }
        _ => {
            let (encoded, extension) = split(text, '.');
            let decoded = BASE64URL_NOPAD.decode(encoded.replace(['/', '='], "").as_bytes());
            (decoded.map_err(|_| usage("the source is neither behind `plain/` nor in base64"))?, extension)
        }
    };
    let source = String::from_utf8(bytes).map_err(|_| usage("the source is not UTF-8"))?;
    Ok((source, extension.filter(|extension| !extension.is_empty())))
}

/// Those of an option that are still to be read. An empty one is left out.
struct Arguments<'a>(Vec<&'a str>);

impl Arguments<'_> {
    fn next<T>(&mut self, read: impl FnOnce(&str) -> Result<T>) -> Result<Option<T>> {
        let next = (!self.0.is_empty()).then(|| self.0.remove(0));
        next.filter(|text| !text.is_empty()).map(read).transpose()
    }

    fn number<T: FromStr>(&mut self) -> Result<Option<T>> {
        self.next(|text| text.parse().map_err(|_| not_a_number()))
    }

    fn pair(&mut self) -> Result<[f64; 2]> {
        let pair = [self.number()?, self.number()?].map(Option::unwrap_or_default);
        Some(pair).filter(|pair: &[f64; 2]| pair.iter().all(|number| number.is_finite())).ok_or_else(not_a_number)
    }

    fn anchor(&mut self) -> Result<Option<Anchor>> {
        let Some(kind) = self.next(|kind| Ok(kind.to_owned()))? else { return Ok(None) };
        Ok(Some(match kind.as_str() {
            "sm" => Anchor::Smart,
            "fp" => Anchor::Focus(self.pair()?),
            name => {
                let index = side(name)?;
                Anchor::Side { point: [index % 3, index / 3].map(|third| third as f64 / 2.0), offset: self.pair()? }
            }
        }))
    }
}

fn side(name: &str) -> Result<usize> {
    let found = SIDES.iter().position(|(theirs, _)| *theirs == name);
    found.ok_or_else(|| usage(format_args!("`{name:.20}` is no side, such as ce, no or soea")))
}

fn resizing(name: &str) -> Result<Resizing> {
    Ok(match name {
        "fit" => Resizing::Fit,
        "fill" => Resizing::Fill,
        "fill-down" => Resizing::FillDown,
        "force" => Resizing::Force,
        "auto" => Resizing::Auto,
        _ => return Err(usage("expected fit, fill, fill-down, force or auto")),
    })
}

fn switch(text: &str) -> Result<bool> {
    Ok(matches!(text.to_ascii_lowercase().as_str(), "1" | "t" | "true"))
}

fn not_a_number() -> Error {
    usage("an argument is not a number in its range")
}
