//! Names the outputs of a batch, alike for files and for keys in a store, and finds clashes
//! between them before any work is done.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::{Converted, Error, ErrorKind, Format, Options, Output};

/// The names of one input's outputs: `STEM[-VARIANT][-PAGE].EXTENSION`.
#[derive(Debug)]
pub struct Naming {
    base: PathBuf,
    options: Options,
}

impl Naming {
    /// Outputs named after `base`, whose extension gives the format if `options` do not.
    pub fn like(base: PathBuf, options: &Options) -> Self {
        let options = match (options.output_format(), format_of(&base)) {
            (None, Some(format)) if !options.is_auto_format() => options.clone().format(format),
            _ => options.clone(),
        };
        Self { base, options }
    }

    /// Outputs that mirror the input `name` in `folder`. With no format in `options`, a name that says
    /// JPEG, PNG, WebP, GIF or AVIF keeps that format, and for any other the picture decides.
    pub fn in_folder(folder: &Path, name: &Path, options: &Options) -> Self {
        let kept = format_of(name).filter(|format| format.can_write() && !format.writing().pages);
        let base = |format: Format| with_ending(&folder.join(name), "", format.extension());
        match options.output_format().or(kept.filter(|_| !options.is_auto_format())) {
            Some(format) => Self::like(base(format), options),
            None => Self { base: base(Format::Jpeg), options: options.clone().auto_format() },
        }
    }

    /// [`in_folder`](Self::in_folder) for each of a batch's inputs. One that could take another's name keeps its own
    /// extension: `IMG_1.HEIC.jpg`. The plain name goes to the input that has the output's format already, if only one has.
    pub fn for_batch(folder: &Path, names: &[&Path], options: &Options) -> Vec<Self> {
        let mut namings: Vec<_> = names.iter().map(|name| Self::in_folder(folder, name, options)).collect();
        for spares_own_format in [true, false] {
            let mut takers = HashMap::<_, usize>::new();
            for pattern in namings.iter().flat_map(Self::patterns) {
                *takers.entry(pattern).or_default() += 1;
            }
            for (naming, name) in namings.iter_mut().zip(names) {
                let format = naming.options.output_format();
                let is_spared = spares_own_format && format.is_some() && format == format_of(name);
                if !is_spared && naming.patterns().iter().any(|pattern| takers.get(pattern) > Some(&1)) {
                    naming.base = folder.join(name).with_added_extension(format.unwrap_or(Format::Jpeg).extension());
                }
            }
        }
        namings
    }

    /// The name of an output that has neither variant nor page number.
    pub fn base(&self) -> &Path {
        &self.base
    }

    /// The options, with the format settled.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// The name of one output.
    pub fn of(&self, converted: &Converted, output: &Output) -> PathBuf {
        self.path(&converted.suffix(output), output.format)
    }

    fn path(&self, suffix: &str, format: Format) -> PathBuf {
        let spelt = self.base.extension().and_then(|extension| extension.to_str());
        match spelt.filter(|_| format_of(&self.base) == Some(format)) {
            Some(extension) => with_ending(&self.base, suffix, extension),
            None if suffix.is_empty() && !self.options.is_auto_format() => self.base.clone(),
            None => with_ending(&self.base, suffix, format.extension()),
        }
    }

    /// Every name that may be written, with `<page>` for a page number.
    pub fn patterns(&self) -> Vec<PathBuf> {
        self.names_with(ANY_PAGE).concat()
    }

    /// Whether each output's first file is there already, by `exists`.
    pub fn is_written(&self, exists: impl Fn(&Path) -> bool) -> bool {
        let pages = self.options.get("pages").unwrap_or_default();
        let first: u32 = pages.split([',', '-']).next().and_then(|page| page.parse().ok()).unwrap_or(1);
        // A number has as many digits as the document's last page.
        let widths = if pages.is_empty() { 1..=1 } else { 1..=10 };
        let is_there = |names: &Vec<PathBuf>| names.iter().any(|name| exists(name));
        widths.into_iter().any(|width| self.names_with(&format!("{first:0width$}")).iter().all(is_there))
    }

    /// For each output, the names that its file for `page` may have.
    fn names_with(&self, page: &str) -> Vec<Vec<PathBuf>> {
        let mut outputs: Vec<_> = self.options.variants().map(|(name, own)| (Some(name), own)).collect();
        if outputs.is_empty() {
            outputs.push((None, &self.options));
        }
        let names = |(variant, own): (Option<&str>, &Options)| {
            let options = if own.get("format").is_some() { own } else { &self.options };
            // What a picture can decide on.
            let may_be_picked = |format: &Format| options.is_auto_format() && format.writing().universal;
            let formats = Format::ALL.iter().copied().filter(may_be_picked).chain(options.output_format());
            let is_numbered = |format: Format| self.options.get("pages").is_some() && !format.writing().pages;
            formats.map(|format| self.path(&suffix(variant, is_numbered(format).then_some(page)), format)).collect()
        };
        outputs.into_iter().map(names).collect()
    }
}

/// The names in `folder` for the texts of a batch's inputs. Inputs that would share one keep their own extensions.
/// Fails if two would share one even so.
pub fn for_texts(folder: &Path, names: &[&Path], extension: &str) -> Result<Vec<PathBuf>, Error> {
    let plain = |name: &Path| with_ending(&folder.join(name), "", extension);
    let mut takers = HashMap::<_, usize>::new();
    for name in names {
        *takers.entry(plain(name)).or_default() += 1;
    }
    let mut claims = Claims::default();
    let mut paths = Vec::new();
    for name in names {
        let path =
            if takers[&plain(name)] > 1 { folder.join(name).with_added_extension(extension) } else { plain(name) };
        claims.claim(name, path.clone())?;
        paths.push(path);
    }
    Ok(paths)
}

/// Stands for a page number in a pattern.
const ANY_PAGE: &str = "<page>";

/// What follows the stem in an output's name.
pub(crate) fn suffix(variant: Option<&str>, page: Option<&str>) -> String {
    variant.into_iter().chain(page).flat_map(|part| ["-", part]).collect()
}

fn format_of(path: &Path) -> Option<Format> {
    path.extension()?.to_str()?.parse().ok()
}

/// Only an extension that names a format is replaced: `scan.1` and `scan.2` must stay apart.
fn with_ending(path: &Path, suffix: &str, extension: &str) -> PathBuf {
    let stem = if format_of(path).is_some() { path.with_extension("") } else { path.to_owned() };
    let mut name = OsString::from(stem);
    name.push(format!("{suffix}.{extension}"));
    name.into()
}

/// Which input each output name of a batch belongs to.
#[derive(Debug, Default)]
pub struct Claims<'a>(HashMap<PathBuf, &'a Path>);

impl<'a> Claims<'a> {
    /// Takes the names of `input`'s outputs, or says which other input has one of them.
    pub fn add(&mut self, input: &'a Path, naming: &Naming) -> Result<(), Error> {
        naming.patterns().into_iter().try_for_each(|pattern| self.claim(input, pattern))
    }

    fn claim(&mut self, input: &'a Path, pattern: PathBuf) -> Result<(), Error> {
        let Some(other) = self.0.insert(pattern.clone(), input) else { return Ok(()) };
        let [other, input, pattern] = [other, input, &pattern].map(Path::display);
        let message = format_args!("{other} and {input} would both be written to {pattern}; convert them apart");
        Err(Error::new(ErrorKind::Usage, message))
    }

    /// The input that may have an output called `name`.
    pub fn owner(&self, name: &Path) -> Option<&'a Path> {
        self.0.get(name).or_else(|| self.0.get(&page_pattern(name)?)).copied()
    }

    /// Fails if the input called `name` among the outputs would be written over.
    pub fn spare(&self, name: &Path) -> Result<(), Error> {
        self.owner(name).map_or(Ok(()), |_| Err(over_input(name)))
    }
}

/// The error for an output that would replace an input.
pub fn over_input(name: &Path) -> Error {
    Error::new(
        ErrorKind::Usage,
        format_args!("{} is an input, and is never written over; choose another output", name.display()),
    )
}

/// The pattern that `name` fits, if it ends in a page number.
fn page_pattern(name: &Path) -> Option<PathBuf> {
    let (stem, number) = name.file_stem()?.to_str()?.rsplit_once('-')?;
    number.parse::<u32>().ok()?;
    Some(name.with_file_name(format!("{stem}-{ANY_PAGE}.{}", name.extension()?.to_str()?)))
}
