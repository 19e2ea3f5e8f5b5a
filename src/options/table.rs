//! What the library makes of the table of options: their typed values, their builders, and a row for each
//! that reads and shows it as text.

use std::sync::LazyLock;
use std::time::Duration;

use glovebox_media::{Encoding, Rect, Target};

use super::Options;
use super::ignored::Needs;
use super::parse::{self, FITS, FLIPS, FORMATS, FRACTION, GAMUTS, GRAVITIES, KEEPS, PAPERS, POSITIONS, SIDE};
use super::values::{Gravity, Keep, Ocr, OutputFormat, Pages, Show};
use crate::Operation::{self, Convert, Sanitize};
use crate::SettingKind::{self, Choice, Integer, List, Number, Switch, SwitchOrText, Text};
use crate::{Fit, Gamut, Paper, Position, Result, Setting};

const WRITERS: &[Operation] = &[Convert, Sanitize];
const PAGED: &[Operation] = &[Convert, Operation::Text, Sanitize];

/// What a row of the table may say in its braces.
struct About {
    /// What stands for the value in a usage line.
    value: &'static str,
    kind: SettingKind,
    operations: &'static [Operation],
    /// Whether all variants have it alike, since they share one decode.
    shared: bool,
    needs: Needs,
}

const USUAL: About = About { value: "", kind: Switch, operations: &[Convert], shared: false, needs: Needs::Nothing };

pub(super) struct Row {
    pub setting: Setting,
    pub needs: Needs,
    read: fn(&mut Values, &str) -> Result<()>,
    pub unset: fn(&mut Values),
    /// The value as text, if it is set.
    pub show: fn(&Values) -> Option<String>,
    /// Whether it is set to what it would be anyway.
    pub is_default: fn(&Values) -> bool,
}

impl Row {
    pub fn read(&self, values: &mut Values, text: &str) -> Result<()> {
        (self.read)(values, text.trim()).map_err(|why| self.setting.refuse(text, &why))
    }

    /// Builders check nothing, so a value is held to the rules for its text.
    pub fn check(&self, values: &Values) -> Result<()> {
        match (self.show)(values) {
            Some(text) => self.read(&mut Values::default(), &text),
            None => Ok(()),
        }
    }
}

pub(super) fn row(name: &str) -> Option<&'static Row> {
    TABLE.iter().find(|row| row.setting.is_called(name))
}

macro_rules! builder {
    ($(#[$help:meta])* $name:ident by_hand : $type:ty) => {};
    ($(#[$help:meta])* $name:ident : $type:ty) => {
        $(#[$help])*
        #[must_use]
        pub fn $name(mut self, value: $type) -> Self {
            self.values.$name = Some(value);
            self
        }
    };
}

macro_rules! define_values {
    ($($(#[doc = $help:literal])* $name:ident $($by_hand:ident)? : $type:ty $(= $default:expr)?,
        $parse:expr, { $($about:tt : $says:expr),* };)*) => {
        /// The options that have been set.
        #[derive(Clone, Default, PartialEq)]
        pub(super) struct Values {
            $(pub $name: Option<$type>,)*
        }

        impl Values {
            /// These values, and those of `base` that they leave unset.
            pub fn or(&self, base: &Self) -> Self {
                Self { $($name: self.$name.as_ref().or(base.$name.as_ref()).cloned(),)* }
            }
        }

        impl Options {
            $(builder!($(#[doc = $help])* $name $($by_hand)? : $type);)*
        }

        pub(super) static TABLE: LazyLock<Vec<Row>> = LazyLock::new(|| vec![$({
            #[allow(clippy::needless_update, reason = "a row may give every field")]
            let About { value, kind, operations, shared, needs } = About { $($about: $says,)* ..USUAL };
            let name = stringify!($name).replace('_', "-").leak();
            let help = concat!($($help),*).trim();
            Row {
                setting: Setting { name, value_name: value, kind, help, varies: !shared, operations },
                needs,
                read: |values, text| ($parse as fn(&str) -> Result<$type>)(text).map(|value| values.$name = Some(value)),
                unset: |values| values.$name = None,
                show: |values| values.$name.as_ref().map(Show::show),
                is_default: |_values| false $(|| _values.$name == Some($default))?,
            }
        }),*]);
    };
}

/// A method that fills the workers' struct from the values that are set.
macro_rules! define_conversion {
    ($method:ident -> $struct:ident:
        $($(#[$_help:meta])* $name:ident $(by_hand)? : $_type:ty $(= $default:expr)?, $_parse:expr, $_about:tt;)*) => {
        impl Values {
            pub fn $method(&self) -> $struct {
                let values = self.clone();
                $struct { $($name: values.$name $(.unwrap_or($default))?,)* ..$struct::default() }
            }
        }
    };
}

macro_rules! define_all {
    (target { $($target:tt)* } encoding { $($encoding:tt)* } plan { $($plan:tt)* }) => {
        define_values!($($target)* $($encoding)* $($plan)*);
        define_conversion!(target -> Target: $($target)*);
        define_conversion!(encoding -> Encoding: $($encoding)*);
    };
}

glovebox_media::with_options!(define_all);

impl Values {
    /// A variant's values, with those that it inherits from `base`.
    pub fn inheriting(&self, base: &Self) -> Self {
        let mut values = self.or(base);
        // Two ways to say one thing: the variant's own wins.
        if self.gravity.is_some() || self.focus.is_some() {
            (values.gravity, values.focus) = (self.gravity, self.focus);
        }
        // Inherited, it is meant for those variants that can honour it.
        if matches!(values.format, Some(OutputFormat::Named(format)) if !format.writing().lossless) {
            values.lossless = self.lossless;
        }
        values
    }
}

pub(super) static VARIANT: Setting = Setting {
    name: "variant",
    value_name: "NAME:OPTIONS",
    kind: List,
    help: "One of several outputs from one decode, such as thumb:width=128,format=webp. It inherits the other options",
    varies: false,
    operations: &[Convert],
};
