//! Makes flags from the library's tables of options and limits, so that the names cannot drift.

use std::ffi::OsStr;

use clap::builder::{PossibleValue, StringValueParser, TypedValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, FromArgMatches};
use glovebox::{Error, Limits, Operation, Options, Setting, SettingKind};

fn flag(setting: &'static Setting) -> Arg {
    let flag = Arg::new(setting.name).long(setting.name).help(setting.help);
    let valued = |flag: Arg| flag.value_name(setting.value_name).allow_negative_numbers(true);
    match setting.kind {
        SettingKind::Switch => flag.action(ArgAction::Set).num_args(0).default_missing_value("true"),
        SettingKind::SwitchOrText => valued(flag).num_args(0..=1).require_equals(true).default_missing_value("true"),
        SettingKind::Choice(words) => valued(flag).value_parser(Suggesting(words)),
        SettingKind::List => valued(flag).action(ArgAction::Append),
        _ => valued(flag),
    }
}

/// Offers words to the help and the shell, but lets any text through: the library knows more
/// spellings, such as `JPG`.
#[derive(Clone)]
struct Suggesting(&'static [&'static str]);

impl TypedValueParser for Suggesting {
    type Value = String;

    fn parse_ref(&self, command: &Command, flag: Option<&Arg>, value: &OsStr) -> Result<String, clap::Error> {
        StringValueParser::new().parse_ref(command, flag, value)
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(self.0.iter().map(PossibleValue::new)))
    }
}

/// The names and values of the flags that were given for `settings`.
fn given(settings: impl Iterator<Item = &'static Setting>, matches: &ArgMatches) -> Vec<(&'static str, String)> {
    let values = |name| matches.try_get_many::<String>(name).ok().flatten().into_iter().flatten();
    settings.flat_map(|setting| values(setting.name).map(|value| (setting.name, value.clone()))).collect()
}

/// A flag for each option that bears on the command: the operation of that name, or else `convert`.
pub struct OptionFlags(Vec<(&'static str, String)>);

impl OptionFlags {
    pub fn parse(&self) -> Result<Options, Error> {
        let mut options = Options::default();
        self.0.iter().try_for_each(|(name, value)| options.set(name, value))?;
        Ok(options)
    }
}

impl FromArgMatches for OptionFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(given(Options::settings(), matches)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| self.0.extend(given.0))
    }
}

impl clap::Args for OptionFlags {
    fn augment_args(command: Command) -> Command {
        let operation = command.get_name().parse().unwrap_or(Operation::Convert);
        let settings = Options::settings().filter(|setting| setting.applies_to(operation));
        command.args(settings.map(|setting| flag(setting).help_heading("What to make")))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

/// A flag and a `GLOVEBOX_*` variable for each limit.
pub struct LimitFlags(Vec<(&'static str, String)>);

impl LimitFlags {
    pub fn parse(&self) -> Result<Limits, Error> {
        let mut limits = Limits::default();
        self.0.iter().try_for_each(|(name, value)| limits.set(name, value))?;
        Ok(limits)
    }
}

impl FromArgMatches for LimitFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(given(Limits::settings(), matches)))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| self.0.extend(given.0))
    }
}

impl clap::Args for LimitFlags {
    fn augment_args(command: Command) -> Command {
        let variable = |name: &str| format!("GLOVEBOX_{}", name.to_uppercase().replace('-', "_"));
        command.args(Limits::settings().map(|limit| flag(limit).env(variable(limit.name)).help_heading("Limits")))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}
