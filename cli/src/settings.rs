//! The operator's flags, which every command that starts workers shares.

use std::path::PathBuf;

use clap::ValueHint;
use glovebox::{Builder, Config, Error, Glovebox, Helper, Layer, Options};

use crate::flags::LimitFlags;
use crate::named::Named;
use crate::sources::Shown;
use crate::usage;

/// The layers of confinement to insist on.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Sandbox {
    /// A TOML file whose keys are named as the flags. Flags come first, then GLOVEBOX_* variables
    #[arg(long, env = "GLOVEBOX_CONFIG", value_name = "FILE", value_hint = ValueHint::FilePath, help_heading = "Sandbox")]
    config: Option<PathBuf>,
    /// Refuse to work without these layers: namespaces, landlock, unprivileged, cgroup
    #[arg(long, env = "GLOVEBOX_REQUIRE", value_name = "LAYERS", value_delimiter = ',', help_heading = "Sandbox")]
    pub require: Vec<Layer>,
    /// A delegated cgroup v2 folder in which to cap each worker
    #[arg(long, env = "GLOVEBOX_CGROUP", value_name = "DIR", value_hint = ValueHint::DirPath, help_heading = "Sandbox")]
    pub cgroup: Option<PathBuf>,
}

impl Sandbox {
    pub fn apply(&self, config: Config) -> Config {
        let config = config.require(self.require.iter().copied());
        match &self.cgroup {
            Some(folder) => config.cgroup(folder),
            None => config,
        }
    }
}

/// The helpers to turn on.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Helpers {
    /// Let these programs read uploads, in a wider box: libreoffice (pages), ffmpeg (video), tesseract (--ocr)
    #[arg(
        long = "helpers",
        env = "GLOVEBOX_HELPERS",
        value_name = "NAMES",
        value_delimiter = ',',
        help_heading = "Sandbox"
    )]
    names: Vec<String>,
}

impl Helpers {
    /// An empty name is none, so that a flag can undo a variable or a file.
    pub fn parse(&self) -> Result<Vec<Helper>, Error> {
        self.names.iter().filter(|name| !name.trim().is_empty()).map(|name| name.parse()).collect()
    }
}

/// Limits, fonts, helpers and layers.
#[derive(clap::Args)]
#[command(about = None, long_about = None)]
pub struct Settings {
    #[command(flatten)]
    limits: LimitFlags,
    #[command(flatten)]
    sandbox: Sandbox,
    #[command(flatten)]
    helpers: Helpers,
    /// Grant workers the fonts in this folder, in place of the system's; repeat it for several
    #[arg(long, env = "GLOVEBOX_FONT_DIR", value_name = "DIR", value_delimiter = ':', value_hint = ValueHint::DirPath)]
    #[arg(help_heading = "Sandbox")]
    font_dir: Vec<PathBuf>,
    /// Grant workers no fonts
    #[arg(long, env = "GLOVEBOX_NO_FONTS", value_parser = clap::builder::BoolishValueParser::new())]
    #[arg(help_heading = "Sandbox")]
    no_fonts: bool,
}

impl Settings {
    /// The config file's presets and watermarks.
    pub fn named(&self) -> Result<Named, Error> {
        Named::read(self.sandbox.config.as_deref())
    }

    /// A builder for a long-running process. It has the config file's watermarks, and those of `more`.
    pub fn daemon_builder(&self, config: Config, more: &[(String, PathBuf)]) -> Result<Builder, Error> {
        let Named { presets, mut watermarks } = self.named()?;
        watermarks.extend(more.iter().cloned());
        for (name, options) in presets.iter() {
            presets.apply(&Options::default().preset(name))?;
            if let Some(missing) = options.watermarks().find(|mark| !watermarks.contains_key(*mark)) {
                return Err(usage(format_args!(
                    "the preset `{name}` asks for the watermark `{missing}`, and none has that name"
                )));
            }
        }
        let builder = self.builder(config)?.presets(presets);
        Ok(watermarks.into_iter().fold(builder, |builder, (name, file)| builder.watermark(&name, file)))
    }

    /// A builder with these settings on top of `config`.
    pub fn builder(&self, config: Config) -> Result<Builder, Error> {
        let builder = Glovebox::builder()
            .config(self.sandbox.apply(config))
            .limits(self.limits.parse()?)
            .helpers(self.helpers.parse()?);
        if let Some(missing) = self.font_dir.iter().find(|folder| !folder.is_dir()) {
            return Err(usage(format_args!("--font-dir: {} is not a folder", Shown(missing))));
        }
        Ok(match (self.no_fonts, self.font_dir.is_empty()) {
            (true, _) => builder.font_folders(Vec::<PathBuf>::new()),
            (false, true) => builder,
            (false, false) => builder.font_folders(self.font_dir.clone()),
        })
    }
}

/// How many jobs run at once: as `--jobs` says, or one for each core.
pub fn jobs_or_cores(jobs: Option<usize>) -> usize {
    jobs.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, usize::from))
}
