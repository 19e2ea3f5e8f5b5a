//! Settles where each input's outputs go, and refuses a plan that would lose a file.

use std::collections::HashSet;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use glovebox::naming::{Claims, Naming, over_input};
use glovebox::{Converted, Error, Format, Operation, Options, Output};

use crate::sources::{FileId, Shown, Source, is_dash};
use crate::usage;

/// What `-o` stands for.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Stdout,
    File,
    Folder,
}

impl Kind {
    pub fn of(path: &Path) -> Self {
        if is_dash(path) || path == Path::new("/dev/stdout") {
            Self::Stdout
        } else if path.as_os_str().as_bytes().ends_with(b"/") || path.is_dir() {
            Self::Folder
        } else {
            Self::File
        }
    }
}

/// The files that must not be written over.
pub struct Inputs(HashSet<FileId>);

impl Inputs {
    pub fn of(sources: &[Source]) -> Self {
        Self(sources.iter().filter_map(Source::id).collect())
    }

    pub fn spare(&self, path: &Path) -> Result<(), Error> {
        let is_input = FileId::at(path).is_some_and(|id| self.0.contains(&id));
        if is_input && path.is_file() { Err(over_input(path)) } else { Ok(()) }
    }
}

pub struct Destination<'a> {
    pub kind: Kind,
    path: &'a Path,
    /// For each source in a folder, and else for all together: the names of the outputs, and the options that make them.
    pub namings: Vec<Naming>,
    inputs: Inputs,
}

impl<'a> Destination<'a> {
    /// Checks all that can be known without reading an input.
    pub fn plan(operation: Operation, path: &'a Path, options: Options, sources: &[Source]) -> Result<Self, Error> {
        let kind = Kind::of(path);
        let options = if operation == Operation::Sanitize { options.format(Format::Pdf) } else { options };
        let names: Vec<_> = sources.iter().map(|source| source.name.as_path()).collect();
        let namings = match kind {
            Kind::Folder => Naming::for_batch(path, &names, &options),
            Kind::File | Kind::Stdout => vec![Naming::like(path.into(), &options)],
        };
        let destination = Self { kind, path, namings, inputs: Inputs::of(sources) };
        match kind {
            Kind::Folder => destination.check_folder(operation, &options, sources)?,
            Kind::File | Kind::Stdout => destination.check_single(operation, sources.len())?,
        }
        Ok(destination)
    }

    /// Where `output` goes.
    pub fn path(&self, naming: &Naming, converted: &Converted, output: &Output) -> Result<PathBuf, Error> {
        let path = if self.kind == Kind::Folder { naming.of(converted, output) } else { self.path.into() };
        // A numbered name is known only now, and it may be a link to an input.
        self.spare_inputs(&path)?;
        Ok(path)
    }

    fn spare_inputs(&self, path: &Path) -> Result<(), Error> {
        if self.kind == Kind::Stdout { Ok(()) } else { self.inputs.spare(path) }
    }

    /// Whether all inputs go into one PDF.
    pub fn is_one_pdf(&self) -> bool {
        self.kind != Kind::Folder && self.namings[0].options().output_format() == Some(Format::Pdf)
    }

    /// Whether the outputs that `naming` names are there already.
    pub fn is_written(&self, naming: &Naming) -> bool {
        match self.kind {
            Kind::Stdout => false,
            Kind::File => self.path.is_file(),
            Kind::Folder => naming.is_written(Path::is_file),
        }
    }

    fn check_single(&self, operation: Operation, inputs: usize) -> Result<(), Error> {
        let needs_folder = |what| Err(usage(format_args!("{what} need a folder: end -o with a slash, as in -o out/")));
        if inputs == 0 {
            return Err(usage("there is no input"));
        }
        if inputs > 1 && !self.is_one_pdf() {
            return needs_folder("several inputs, unless they become one PDF,");
        }
        let naming = &self.namings[0];
        let options = naming.options();
        if options.variants().count() > 1 {
            return needs_folder("several variants");
        }
        if options.is_auto_format() || options.variants().any(|(_, own)| own.is_auto_format()) {
            return needs_folder("outputs whose format is left to the picture");
        }
        let Some(format) = options.variants().find_map(|(_, own)| own.output_format()).or(options.output_format())
        else {
            let name = if self.kind == Kind::Stdout { "stdout".to_owned() } else { Shown(self.path).to_string() };
            return Err(usage(format_args!("cannot tell which format to write to {name}: pass --format")));
        };
        options.check(operation)?;
        if !format.writing().pages && options.get("pages").is_some_and(|pages| pages.parse::<u32>().is_err()) {
            return needs_folder("several pages");
        }
        if self.kind == Kind::Stdout && io::stdout().is_terminal() {
            return Err(usage("stdout is a terminal: redirect it, or give -o a file"));
        }
        self.spare_inputs(self.path)
    }

    fn check_folder(&self, operation: Operation, options: &Options, sources: &[Source]) -> Result<(), Error> {
        let mut claims = Claims::default();
        for (source, naming) in sources.iter().zip(&self.namings) {
            naming.options().check(operation)?;
            naming.patterns().iter().try_for_each(|path| self.spare_inputs(path))?;
            claims.add(&source.path, naming)?;
        }
        for source in sources {
            let name = self.path.join(&source.name);
            if let Some(other) = name.ancestors().skip(1).find_map(|folder| claims.owner(folder)) {
                let other = Shown(other);
                let input = Shown(&source.path);
                return Err(usage(format_args!(
                    "the output of {other} would have the name of a folder that {input} needs"
                )));
            }
        }
        // Inputs inside the folder may have the names that pages will get.
        let Some(folder) = options.get("pages").and_then(|_| self.path.canonicalize().ok()) else { return Ok(()) };
        let mut inputs = sources.iter().filter_map(|source| source.path.canonicalize().ok());
        inputs.try_for_each(|input| {
            input.strip_prefix(&folder).map_or(Ok(()), |name| claims.spare(&self.path.join(name)))
        })
    }
}
