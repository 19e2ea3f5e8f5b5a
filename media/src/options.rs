//! The one table of options.
//!
//! A row gives the flag, the query parameter, the JSON key, the builder and, for the workers, a field of
//! [`Target`](super::Target) or [`Encoding`](super::Encoding). It reads:
//!
//! ```text
//! /// The help.
//! name: Type = default, parser, { how it differs from the usual option };
//! ```
//!
//! With no default, the field is an `Option`. `by_hand` behind the name means that the library has a builder
//! of another shape. The parsers and the words in braces are the library's, in its `options` module.

/// Hands the table to the macro `$generate`.
#[macro_export]
macro_rules! with_options {
    ($generate:ident) => {
        $generate! {
            // What the pipeline does, in the decoder.
            target {
                /// The width of the box to fit, in pixels
                width: u32, parse::side, { value: "N", kind: SIDE };
                /// The height of the box to fit, in pixels
                height: u32, parse::side, { value: "N", kind: SIDE };
                /// How the picture meets a box that has both sides (default: inside)
                fit: Fit = Fit::Inside, parse::fit, { value: "FIT", kind: Choice(FITS), needs: Needs::BothSides };
                /// Let inside and contain enlarge a raster picture
                enlarge: bool = false, parse::switch, { needs: Needs::Side };
                /// Keep cover and fill from enlarging a raster picture: the box shrinks, and keeps its shape
                no_enlarge: bool = false, parse::switch, { needs: Needs::CoverOrFill };
                /// The point that cover keeps in view, as fractions of width and height: 0.5,0.3
                focus by_hand: [f32; 2], parse::focus, { value: "X,Y", kind: Text, needs: Needs::CoverOrContain };
                /// The part to keep, in pixels, after rotate and flip and before fitting
                crop by_hand: Rect, parse::crop, { value: "X,Y,W,H", kind: Text };
                /// Cut off the borders that have the colour of the top left corner
                trim: bool = false, parse::switch, {};
                /// Turn the upright picture clockwise
                rotate: i32 = 0, parse::degrees, { value: "DEGREES", kind: Choice(&["0", "90", "180", "270"]) };
                /// Mirror the picture, after rotate
                flip by_hand: [bool; 2] = [false; 2], parse::flip, { value: "AXIS", kind: Choice(FLIPS) };
                /// The colour behind the picture and in padding: white, #rgb, #rrggbb or #rrggbbaa
                background: [u8; 4], parse::colour, { value: "COLOUR", kind: Text };
                /// Take the colour out of the picture
                greyscale: bool = false, parse::switch, { operations: WRITERS };
                /// Blur the picture; the sigma is in the output's pixels
                blur: f32 = 0.0, parse::sigma, { value: "SIGMA", kind: Number { min: 0.0, max: parse::MAX_SIGMA } };
                /// Sharpen the picture; a greater sigma works on coarser detail (default: 1)
                sharpen: f32 = 0.0, parse::sharpness, { value: "SIGMA", kind: SwitchOrText };
                /// Lay this watermark on the picture: one of the operator's by its name or, for the command, a file
                watermark by_hand: String, parse::text, { value: "NAME", kind: Text, operations: WRITERS };
                /// Where the watermark goes (default: southeast)
                watermark_position: Position = Position::SouthEast, parse::position, {
                    value: "SIDE", kind: Choice(POSITIONS), needs: Needs::Watermark, operations: WRITERS
                };
                /// The share of the output's width and height that it fits in; 0 keeps its own size (default: 0.25)
                watermark_scale: f32 = 0.25, parse::fraction, {
                    value: "N", kind: FRACTION, needs: Needs::Watermark, operations: WRITERS
                };
                /// How much it covers, from 0 to 1 (default: 1)
                watermark_opacity: f32 = 1.0, parse::fraction, {
                    value: "N", kind: FRACTION, needs: Needs::Watermark, operations: WRITERS
                };
                /// Its distance from the edges, or between tiles: pixels, or below 1 a share of the side (default: 2% of the shorter side)
                watermark_margin by_hand: [f32; 2], parse::margin, {
                    value: "X[,Y]", kind: Text, needs: Needs::Watermark, operations: WRITERS
                };
            }
            // What the encoder does.
            encoding {
                /// The quality of a lossy format (default: 80)
                quality: u8 = 80, |text| parse::within(text, 1, 100), {
                    value: "Q", kind: Integer { min: 1, max: 100 }, needs: Needs::Loss, operations: WRITERS
                };
                /// From 0, the fastest, to 9, the smallest files (default: 4)
                effort: u8 = 4, |text| parse::within(text, 0, 9), {
                    value: "N", kind: Integer { min: 0, max: 9 }, operations: WRITERS
                };
                /// Write WebP or PDF without loss
                lossless: bool = false, parse::switch, { needs: Needs::Format(|can| can.lossless), operations: WRITERS };
                /// Write progressive JPEG
                progressive: bool = false, parse::switch, { needs: Needs::Format(|can| can.progressive) };
                /// Reduce a PNG to 256 colours, or to fewer below quality 80
                palette: bool = false, parse::switch, { needs: Needs::Palette };
                /// Put each page of a PDF on this paper, upright or sideways as suits it
                paper: Paper, parse::paper, {
                    value: "PAPER", kind: Choice(PAPERS), needs: Needs::Format(|can| can.pages), operations: WRITERS
                };
                /// The colour space; p3 keeps wide gamut, except in GIF (default: srgb)
                gamut: Gamut = Gamut::Srgb, parse::gamut, {
                    value: "GAMUT", kind: Choice(GAMUTS), needs: Needs::Format(|can| can.wide_gamut)
                };
                /// Lower the quality until each file is no larger, such as 100kB
                max_bytes: u64, parse::size, { value: "SIZE", kind: Text };
            }
            // What the library's plan reads.
            plan {
                /// The output format; auto leaves it to the picture
                format by_hand: OutputFormat, parse::format, { value: "FORMAT", kind: Choice(FORMATS.as_slice()) };
                /// What cover keeps, or where contain puts the picture; smart looks for the subject (default: center)
                gravity by_hand: Gravity, parse::gravity, {
                    value: "SIDE", kind: Choice(GRAVITIES), needs: Needs::CoverOrContain
                };
                /// Make a still of an animation's first frame
                first_frame: bool = false, parse::switch, {};
                /// The pages or frames to take: 2, 1,3-5, 4- or all (default: 1 for a picture, else all)
                pages by_hand: Pages, parse::pages, { value: "PAGES", kind: Text, shared: true, operations: PAGED };
                /// Pixels per inch to draw a PDF page or an SVG at, and for the output to state (default: 150 for PDF, 72 for SVG)
                dpi: f32, |text| parse::within(text, 1.0, 2400.0), {
                    value: "N", kind: Number { min: 1.0, max: 2400.0 }, needs: Needs::Resolution, shared: true, operations: WRITERS
                };
                /// Leave the invisible text layer out of a PDF
                no_text: bool = false, parse::switch, { needs: Needs::Format(|can| can.pages), shared: true, operations: WRITERS };
                /// Keep a document's http, https and mailto links in a PDF
                keep_links: bool = false, parse::switch, { needs: Needs::Format(|can| can.pages), shared: true, operations: WRITERS };
                /// The metadata to write into the output (default: none)
                keep: Keep = Keep::None, parse::keep, { value: "WHAT", kind: Choice(KEEPS), shared: true, operations: WRITERS };
                /// Convert what there is of a picture that is cut short, with a warning
                allow_partial: bool = false, parse::switch, { shared: true, operations: WRITERS };
                /// Read the words of pictures and of pages that have none, in these languages: eng+deu (default: eng)
                ocr by_hand: Ocr = Ocr::Off, parse::ocr, { value: "LANGS", kind: SwitchOrText, needs: Needs::Words, shared: true, operations: PAGED };
                /// The time of a video's poster: 2.5, 90s or 1:30 (default: the first frame that is not black)
                at: Duration, parse::time, { value: "TIME", kind: Text, needs: Needs::Video, shared: true, operations: WRITERS };
                /// Also compute a BlurHash, a ThumbHash and the dominant colour
                placeholders: bool = false, parse::switch, { shared: true };
                /// Start from these of the operator's presets, separated by commas. Other options win over them
                preset by_hand: String, parse::text, { value: "NAMES", kind: Text, shared: true, operations: PAGED };
            }
        }
    };
}
